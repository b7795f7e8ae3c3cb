import numpy as np
import pytest
import xarray as xr

import kinesep as ks

QUICK = {"r_max": 3, "max_iter": 15, "tol": 0}


@pytest.fixture(scope="module")
def study():
    return ks.phantoms.renogram(rng=1, frames=40, size=32, counts=400).sequence


def assert_same_curves(a, b):
    np.testing.assert_allclose(a.curves, b.curves, atol=2e-3 * float(b.curves.max()))


def test_time_range_is_the_cut_study(study):
    result = ks.separate(study, time_range=(None, 300), **QUICK)
    assert_same_curves(result, ks.separate(study[:30], **QUICK))
    assert result.options["time_range"] == [None, 300]


def test_binning_is_the_coarse_study_on_the_fine_grid(study):
    study = study + np.linspace(0.01, 0.1, 40)[:, None, None]
    result = ks.separate(study, binning=2, **QUICK)
    coarse = ks.separate(study.coarsen(y=2, x=2).mean(), **QUICK)
    assert_same_curves(result, coarse)
    np.testing.assert_allclose(result.images[:, 1::2, ::2], coarse.images, atol=2e-3)


def test_the_automatic_mask_keeps_the_body_and_drops_the_air():
    phantom = ks.phantoms.renogram(counts=100)
    noisy = phantom.sequence + np.random.default_rng(0).normal(0, 0.02, phantom.sequence.shape)
    mask = ks.separate(noisy, auto_mask=True, max_iter=1, tol=0)["mask"]
    tissue = phantom.images.sel(source="tissue")
    assert mask.values[tissue > 0.5].all() and not mask.values[tissue == 0].any()


def test_a_baseline_is_found_removed_and_recorded(study):
    anatomy = np.random.default_rng(0).uniform(20, 60, (32, 32))
    enhanced = np.pad(study.values, ((4, 0), (0, 0), (0, 0))) + anatomy
    result = ks.separate(enhanced, **QUICK)
    assert (result.options["arrival"], result.options["baseline"]) == (4, "remove")
    # A baseline marks the study as MR, whose organs do not lie over each other.
    plain = ks.separate(study.values, edge_weight=result.options["edge_weight"], **QUICK)
    assert_same_curves(result.isel(time=slice(4, None)), plain)
    inside = result["mask"].values
    np.testing.assert_allclose(ks.fitted(result).values[0, inside], anatomy[inside], rtol=1e-5)
    assert "baseline" not in ks.separate(enhanced, baseline="keep", **QUICK)


@pytest.mark.parametrize("seed", range(5))
def test_no_baseline_is_found_in_a_kidney_that_fills_from_the_first_frame(seed):
    study = ks.phantoms.renogram(rng=seed, size=48, counts=10).sequence
    for part in (study, study[:, 12:30, 10:22], study[8:]):
        assert "baseline" not in ks.separate(part, max_iter=1, tol=0)


def test_decay_is_corrected_once_and_can_be_undone():
    coords = {"time": [600, 3599], "frame_duration": ("time", [1200, 1200])}
    pair = xr.DataArray(np.random.default_rng(0).random((2, 30)), coords, ("time", "x"))
    result = ks.separate(pair, "bss+", half_life=6586.2, r_max=2, r_min=2)
    assert result.decay_factor[1] == pytest.approx(1.4595, abs=1e-4)
    np.testing.assert_allclose(ks.fitted(result).sum("x"), pair.sum("x"), rtol=0.15)
    with pytest.raises(ks.InputError, match="already corrected"):
        ks.separate(pair.assign_attrs(decay_corrected=True), half_life=6586.2)
    with pytest.raises(ks.InputError, match="timing"):
        ks.separate(pair.values, half_life=6586.2)


def test_negative_values_are_fitted_as_they_are():
    phantom = ks.phantoms.three_discs(noise=0)
    inside = phantom.images.sum("source").values > 0
    noisy = phantom.sequence + np.random.default_rng(0).normal(0, 0.6, (50, 50, 50)) * inside
    fit = ks.fitted(ks.separate(noisy, r_max=3))
    assert noisy.clip(0).sum() > 1.08 * noisy.sum()
    assert fit.sum() == pytest.approx(float(noisy.sum()), rel=0.04)


@pytest.mark.parametrize(
    ("method", "seeds"), [("smooth-dc", 10), ("s-bss-vecdc", 3), ("s-bss-dc", 3)]
)
def test_unequal_frames_are_as_good_as_equal_ones_and_leave_no_step(method, seeds):
    errors = {"equal": [], "unequal": []}
    schedules = {"equal": [10] * 102, "unequal": np.repeat([2, 15, 60], [30, 40, 6])}
    for seed in range(seeds):
        for name, durations in schedules.items():
            phantom = ks.phantoms.renogram(rng=seed, durations=durations, size=96)
            result = ks.separate(phantom, method, r_max=5)
            score = ks.score(result, phantom).sel(source="parenchyma")
            errors[name].append(score.mse)
        found, true = result.curves.sel(source=score.match.item()), phantom.curves[0]
        residual = (found / found.max() - true / true.max()).values
        for edge in (30, 70):
            assert abs(residual[edge] - residual[edge - 3 : edge].mean()) < 0.06
    assert np.mean(errors["unequal"]) < 1.5 * np.mean(errors["equal"])
