from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import kinesep as ks

QUICK = {"r_max": 3, "max_iter": 15, "tol": 0}


@pytest.fixture(scope="module")
def study():
    return ks.phantoms.renogram(rng=1, frames=40, size=32, counts=200).sequence


def assert_same_curves(a, b, factor=1):
    np.testing.assert_allclose(a.curves * factor, b.curves, atol=2e-3 * float(b.curves.max()))


@pytest.mark.parametrize("scaling", ["none", "correspondence", "standardize"])
def test_images_times_curves_is_the_study_in_its_own_units(scaling):
    phantom = ks.phantoms.three_discs(noise=0.02)
    result = ks.separate(phantom.sequence * 750, r_max=3, scaling=scaling)
    fit, truth = (xr.dot(part.images, part.curves, dim="source") for part in (result, phantom))
    assert float(abs(fit - 750 * truth).mean() / (750 * truth).mean()) < 0.02
    np.testing.assert_allclose(result.images.max(("y", "x")), 1)


def test_iterate_ends_on_what_separate_returns_and_never_alters_a_snapshot(study):
    steps = ks.iterate(study, **QUICK)
    first = next(steps)
    kept = first.copy(deep=True)
    *_, last = steps
    xr.testing.assert_identical(first, kept)
    xr.testing.assert_identical(last, ks.separate(study, **QUICK))
    assert (first.n_iter, last.n_iter, last.converged) == (1, 15, False)


def test_simultaneous_fits_each_give_the_same_result():
    study = ks.phantoms.renogram(frames=90).sequence
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: ks.separate(study, **QUICK | {"r_max": 5}), range(4)))
    for result in results:
        xr.testing.assert_identical(result, ks.separate(study, **QUICK | {"r_max": 5}))


def test_recorded_options_reproduce_the_fit(study):
    result = ks.separate(study, box={"y": (4, 20)})
    assert result.converged and result.change[-1] < result.options["tol"]
    xr.testing.assert_identical(result, ks.separate(study, result.method, **result.options))


def test_an_unsettled_fit_warns(study):
    with pytest.warns(ks.ConvergenceWarning, match="3 iterations"):
        ks.separate(study, max_iter=3)


def test_any_dimension_order_and_plain_arrays(study):
    before = study.copy(deep=True)
    reference = ks.separate(study, **QUICK)
    renamed = ks.separate(study.rename(y="row").transpose("row", "time", "x"), **QUICK)
    assert renamed.images.dims == ("source", "row", "x")
    assert_same_curves(renamed, reference)
    plain = ks.separate(study.values, **QUICK)
    assert plain.time.units == "frames"
    assert_same_curves(plain, reference)
    xr.testing.assert_identical(study, before)


@pytest.mark.parametrize("factor", [1e-6, 1e6, 1e60])
def test_units_do_not_matter(study, factor):
    scaled = ks.separate(study.astype(float) * factor, **QUICK)
    assert_same_curves(ks.separate(study, **QUICK), scaled, factor)


def test_box_mask_and_crop_agree(study):
    cropped = ks.separate(study[:, 5:22, 3:17], **QUICK)
    mask = np.zeros((32, 32), bool)
    mask[5:22, 3:17] = True
    for region in ({"box": [(5, 22), (3, 17)]}, {"mask": mask}):
        result = ks.separate(study, **QUICK, **region)
        assert_same_curves(result, cropped)
        assert not result.images.values[:, ~mask].any()


def test_dead_pixels_and_empty_first_frames_are_left_out_and_put_back(study):
    padded = np.pad(study.values, ((3, 0), (8, 8), (8, 8)))
    padded[:, 0, 0], padded[7, 0, 1], padded[7, 0, 2] = 5, np.nan, np.inf
    result, reference = ks.separate(padded, **QUICK), ks.separate(study.values, **QUICK)
    assert not result.curves[:, :3].any()
    assert_same_curves(result.isel(time=slice(3, None)), reference)
    np.testing.assert_allclose(result.images[:, 8:-8, 8:-8], reference.images, atol=2e-3)


def test_more_sources_than_the_rank_gives_fewer_and_says_why():
    result = ks.separate(ks.phantoms.three_discs(noise=0), r_max=6, max_iter=20, tol=0)
    assert result.sizes["source"] == 3
    assert "rank 3" in result.notes[0]


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (np.ones((1, 4, 4)), "only one frame"),
        (np.zeros((5, 4, 4)), "all zeros"),
        (np.ones((5, 4, 4)), "changes over time"),
        (np.full((5, 4, 4), np.nan), "NaN"),
        (np.ones(5), "axes of space"),
        (np.ones((5, 4, 4), complex), "real numbers"),
        (np.random.default_rng(0).normal(size=(20, 9, 9)), "mean had been removed"),
        (xr.DataArray(np.ones((5, 4)), dims=("t", "x")), "named 'time'"),
        (xr.DataArray(np.eye(3), {"time": [0, 2, 1]}, ("time", "x")), "rise"),
        ("study.dcm", "kinesep.read"),
    ],
)
def test_bad_studies_are_refused_with_the_cause(study, message):
    with pytest.raises(ks.InputError, match=message):
        ks.iterate(study)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"r_max": 0}, "r_max must be a whole number from 1 to 12, not 0"),
        ({"r_max": 2.5}, "whole number"),
        ({"r_max": 2, "r_min": 3}, "r_min"),
        ({"phi0": -1}, "phi0"),
        ({"tol": float("nan")}, "tol"),
        ({"scaling": "log"}, "'correspondence'"),
        ({"rmax": 3}, "Did you mean 'r_max'"),
        ({"method": "pca"}, "'s-bss-vecdc'"),
        ({"mask": np.ones((3, 3))}, r"shape \(3, 3\)"),
        ({"mask": np.zeros((32, 32))}, "empty"),
        ({"box": [(0, 99), (0, 5)]}, "box"),
        ({"arrival": 39}, "arrival"),
    ],
)
def test_bad_options_are_refused_with_the_legal_values(study, options, message):
    with pytest.raises(ks.InputError, match=message):
        ks.iterate(study, **options)


def test_frame_lengths_come_from_the_middles_in_their_units():
    durations = np.repeat([15.0, 30, 300], [4, 3, 2])
    minutes = ("time", (np.cumsum(durations) - durations / 2) / 60, {"units": "min"})
    sequence = ks.as_sequence(xr.DataArray(np.ones((9, 2)), {"time": minutes}, ("time", "x")))
    np.testing.assert_allclose(sequence.frame_duration, durations)


def test_iterating_seldom_gives_the_first_and_the_last():
    study = ks.phantoms.three_discs()
    first, last = ks.iterate(study, every=3600)
    assert first.n_iter == 1
    xr.testing.assert_identical(last, ks.separate(study))
