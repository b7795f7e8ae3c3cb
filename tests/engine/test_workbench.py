import shlex
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from kinesep.cli import main

BOX = [(32, 76), (28, 58)]


@pytest.fixture(scope="module")
def discs():
    return ks.phantoms.three_discs(2)


@pytest.fixture(scope="module")
def renogram():
    return ks.phantoms.renogram(rng=30)


@pytest.mark.parametrize("method", ["smooth-dc", "s-bss-vecdc", "s-bss-dc", "bss+", "faroi"])
def test_a_fit_continues_with_its_labels_and_names(discs, method):
    first = ks.name_sources(ks.separate(discs, method, r_max=3), {2: "liver"})
    first = first.isel(source=[2, 1, 0])
    start = next(ks.iterate(discs, method, initial=first))
    assert ks.source_names(start) == ["source 3", "liver", "source 1"]
    assert (xr.corr(start.curves, first.curves, "time") > 0.97).all()


def test_merging_two_halves_of_a_source_gives_it_back(discs):
    whole = ks.separate(discs, r_max=3)
    left = whole.images.x < 25
    halves = whole.sel(source=[1, 2, 3, 3]).assign_coords(source=[1, 2, 3, 4])
    halves["images"] = (
        halves.images * xr.concat([left | True, left | True, left, ~left], "source").values[:, None]
    )
    merged = ks.merge_sources(halves, [3, 4])
    np.testing.assert_allclose(ks.fitted(merged), ks.fitted(whole), atol=1e-5)
    assert not merged.converged
    assert ks.separate(discs, initial=ks.remove_sources(merged, [1])).source.values.tolist() == [
        2,
        3,
    ]
    with pytest.raises(ks.InputError, match="no source 9"):
        ks.remove_sources(whole, [9])


def test_results_of_different_methods_are_aligned(discs):
    fits = [ks.separate(discs, method, r_max=3) for method in ("smooth-dc", "bss+", "cam-cm")]
    matches = [ks.score(fit, discs).match.values.tolist() for fit in ks.align(fits)]
    assert matches[0] == matches[1] == matches[2]
    differing = ks.differing_settings(
        [fits[0], ks.separate(discs, r_max=3, phi0=0.1, mask=fits[0]["mask"])]
    )
    assert differing == {"phi0": [1e-10, 0.1], "mask": [None, "given"]}


def test_polygons_and_their_curves(discs):
    triangle = ks.polygon_mask((200, 200), [0, 200, 0], [0, 0, 100])
    assert triangle.sum() == pytest.approx(10_000, rel=0.01)
    assert triangle[10, 150] and not triangle[150, 10]
    square = ks.polygon_mask((50, 50), [10, 20, 20, 10], [12, 12, 16, 16])
    expected = discs.sequence[:, 12:16, 10:20].mean(("y", "x"))
    np.testing.assert_allclose(ks.roi_curve(discs, square), expected, atol=1e-5)
    separated = ks.source_curves(ks.separate(discs), square).sum("source")
    np.testing.assert_allclose(separated, expected, atol=0.3)


def test_each_cell_of_a_sweep_is_the_single_fit(renogram):
    grid = {"r_max": [2, 4], "scaling": ["measured", "correspondence"]}
    swept = ks.sweep(renogram, grid, box=BOX)
    assert swept.curves.dims == ("r_max", "scaling", "source", "time")
    for r_max in grid["r_max"]:
        for scaling in grid["scaling"]:
            cell = swept.sel(r_max=r_max, scaling=scaling).dropna("source", subset=["fit_label"])
            single = ks.separate(renogram, r_max=r_max, scaling=scaling, box=BOX)
            np.testing.assert_array_equal(
                cell.curves, single.curves.sel(source=cell.fit_label.values)
            )
            assert cell.n_sources == cell.sizes["source"] == r_max
    assert (swept.unexplained.diff("r_max") < 0).all()
    assert xr.corr(*swept.curves.sel(r_max=4), "time").min() > 0.9
    with ThreadPoolExecutor(2) as pool:
        xr.testing.assert_identical(ks.sweep(renogram, grid, box=BOX, executor=pool), swept)


def test_a_bad_sweep_is_refused_before_any_fit(discs):
    for grid, cause in (({"r_max": [3, 99]}, "not 99"), ({"r_max": []}, "list"), ({}, "cells")):
        with pytest.raises(ks.InputError, match=cause):
            ks.iterate_sweep(discs, grid)


def test_singular_values_suggest_the_true_rank(renogram):
    found = ks.singular_values(renogram)
    assert found.suggested_rank == 5
    assert found.singular_values[5] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("method", ["smooth-dc", "s-bss-vecdc"])
def test_the_residual_flags_too_few_sources(renogram, method):
    few = ks.residuals(renogram, ks.separate(renogram, method, r_max=3))
    assert (few.missing_sources, "2 more sources" in few.findings[0]) == (2, True)
    assert few.misfit > 1.3 and few.image.max() > 5


def test_the_residual_of_a_right_fit_is_noise_and_motion_shows(renogram):
    result = ks.separate(renogram)
    right = ks.residuals(renogram, result)
    assert (right.misfit.item(), right.findings) == (pytest.approx(1, abs=0.1), [])
    jolted = renogram.sequence.copy()
    jolted[60] = np.roll(jolted[60], 3, axis=0)
    assert "605 s" in ks.residuals(jolted, ks.separate(jolted, r_max=5)).findings[-1]


def test_a_source_that_was_forced_apart_is_unstable(discs):
    right, forced = (ks.stability(discs, ks.separate(discs, r_min=count)) for count in (3, 5))
    assert right.min() > 0.9 and forced.min() < 0.6


def test_true_sources_are_more_stable_than_spurious_ones(discs):
    result = ks.separate(discs, "s-bss-vecdc", r_max=5, r_min=5)
    scores = ks.stability(discs, result)
    true = scores.source.isin(ks.score(result, discs).match)
    assert scores[true].min() > scores[~true].max()


def test_the_weaker_part_of_a_split_source_scores_low(discs):
    result = ks.separate(discs, "bss+", r_max=3)
    left = (np.arange(50) < 20) * result.images.sel(source=[1])
    split = (
        result[["images", "curves"]].isel(source=[0, 0, 1, 2]).assign_coords(source=[1, 4, 2, 3])
    )
    split.images[0] -= left[0].values
    split.images[1] = left[0].values
    scores = ks.stability(discs, split.assign(mask=result.mask))
    assert scores.sel(source=[1, 4]).min() < 0.01 < 0.8 < scores.sel(source=[2, 3]).min()


@pytest.fixture
def guided(discs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("my study.npy", discs.sequence.values)
    sequence = ks.read("my study.npy", timing="50x2")
    options = {
        "box": [(2, 48), (0, 50)],
        "time_range": (None, 90),
        "psi0": 1e-5,
        "mask": np.tri(50, k=25),
        "hints": {"it's lower": discs.images[2]},
        "input_function": sequence.time.copy(data=discs.input_function.values),
    }
    return sequence, ks.separate(sequence, initial=ks.separate(sequence, **options), **options)


def test_exported_code_and_command_reproduce_the_fit(guided):
    _, result = guided
    ks.save(result, "fit.nc")
    names = {}
    exec(ks.as_python(result, "my study.npy", timing="50x2"), names)
    xr.testing.assert_identical(names["result"], result)
    assert main(shlex.split(ks.as_command(result, "my study.npy", timing="50x2"))[1:]) == 0
    xr.testing.assert_identical(ks.load("again.nc"), result)


def test_a_workspace_reopens_whole(guided):
    sequence, result = guided
    runs = {"a/b: <first>": ks.separate(sequence, "st-local", r_max=2), "second": result}
    ks.save_workspace(
        ks.Workspace(sequence, result, runs, {"left": np.eye(50) > 0}, {"tab": 2}), "w.kinesep"
    )
    again = ks.load_workspace("w.kinesep")
    xr.testing.assert_identical(again.sequence, sequence)
    xr.testing.assert_identical(again.result, result)
    for name, run in runs.items():
        xr.testing.assert_identical(again.runs[name], run)
    np.testing.assert_array_equal(again.regions["left"], np.eye(50))
    assert again.state == {"tab": 2}


def test_a_slow_fit_is_announced_with_a_way_forward():
    study = np.random.default_rng(0).random((900, 8, 8))
    with pytest.warns(ks.SlowFitWarning, match="minutes.*smooth-dc"):
        ks.iterate(study, "s-bss-vecdc", r_max=8, baseline="keep")
    assert not ks.cost_warning(study, "s-bss-vecdc", r_max=8, time_range=(0, 100))
