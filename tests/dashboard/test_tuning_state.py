"""History, steering, regions and workspaces, with no browser."""

import threading
import warnings

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from dashboard.screen import npy, small_study
from dashboard.servers import eventually
from kinesep_dashboard import Explorer
from kinesep_dashboard.model import drawing, files, opening, steering
from kinesep_dashboard.model.shelf import MOST_FITS, Shelf
from kinesep_dashboard.tabs.composite import Composite

STUDY = small_study()
TRIANGLE = np.array([2.0, 20, 2]), np.array([2.0, 2, 18])


@pytest.fixture
def explorer():
    explorer = Explorer(STUDY, r_max=3)
    explorer.wait()
    return explorer


def assert_same(result, expected):
    for name in ("images", "curves"):
        xr.testing.assert_allclose(result[name], expected[name])


def settle(state):
    eventually(lambda: state.advance() or not state.reader.busy)


def test_the_shelf_is_bounded_in_count_and_memory_and_keeps_pinned_fits():
    fits = [ks.separate(STUDY, tol=0, max_iter=n + 1) for n in range(MOST_FITS + 3)]
    for shelf, loose in ((Shelf(), MOST_FITS), (Shelf(int(2.5 * fits[-1].nbytes)), 2)):
        shelf.keep(fits[0], ())
        shelf.change(1, pinned=True)
        for fit in [*fits, fits[-1].copy()]:
            shelf.keep(fit, ())
        kept = [fit.result.n_iter for fit in shelf.fits]
        assert kept == [1, *(fit.n_iter for fit in fits[-loose:])]


def test_a_restored_fit_brings_its_settings(explorer):
    state, first = explorer.state, explorer.result
    state.set_method("bss+")
    state.set_option("mask", STUDY[5] > 3)
    second = explorer.wait()
    state.restore(state.shelf[1])
    assert explorer.result is first
    assert (state.method, state.options) == (ks.DEFAULT_METHOD, {"r_max": 3})
    state.restore(state.shelf[2])
    steering.restart(state)
    assert_same(explorer.wait(), second)
    assert len(state.shelf.fits) == 2


def test_a_prior_continues_from_the_fit_but_a_crop_starts_afresh(explorer):
    state, first = explorer.state, explorer.result
    state.continuing = True
    for phi0 in (0.001, 0.01, 0.1):
        state.set_option("phi0", phi0)
    assert_same(explorer.wait(), ks.separate(STUDY, r_max=3, phi0=0.1, initial=first))
    state.set_option("time_range", [0, 20])
    assert_same(explorer.wait(), ks.separate(STUDY, r_max=3, phi0=0.1, time_range=[0, 20]))


def test_each_edit_is_the_engines_and_is_undone_in_turn(explorer):
    state, steps = explorer.state, [explorer.result]
    a, b, c = steps[0].source.values.tolist()
    for act, expected in (
        (lambda: steering.rename(state, a, "blood"), lambda r: ks.name_sources(r, {a: "blood"})),
        (lambda: steering.merge(state, [b, c]), lambda r: ks.merge_sources(r, [b, c])),
        (lambda: steering.refit(state), lambda r: ks.separate(STUDY, r_max=3, initial=r)),
        (lambda: steering.remove(state, [b]), lambda r: ks.remove_sources(r, [b])),
    ):
        act()
        steps.append(explorer.wait())
        assert_same(steps[-1], expected(steps[-2]))
    assert ks.source_names(steps[-1]) == ["blood"]
    for earlier in steps[-2::-1]:
        steering.undo(state)
        assert explorer.result is earlier
    assert state.options == {"r_max": 3}


def test_a_region_crops_and_hints_until_it_is_deleted(explorer):
    state, mask = explorer.state, ks.polygon_mask(STUDY.shape[1:], *TRIANGLE)
    state.set_method("bss+")
    drawing.add(state, *TRIANGLE)
    drawing.add(state, TRIANGLE[0] - 50, TRIANGLE[1])
    drawing.hint(state, "Region 1")
    drawing.rename(state, "Region 1", "heart")
    drawing.crop(state, "heart")
    assert list(state.regions) == ["heart"]
    expected = ks.separate(STUDY, "smooth-dc", r_max=3, mask=mask, hints={"heart": mask})
    assert_same(explorer.wait(), expected)
    drawing.delete(state, "heart")
    assert (state.options, state.regions, state.region) == ({"r_max": 3}, {}, "")


def test_a_workspace_reopens_whole(explorer, tmp_path):
    state, path = explorer.state, tmp_path / f"work{ks.WORKSPACE_SUFFIX}"
    first = explorer.result
    state.shelf.change(1, pinned=True, name="a/b <i>")
    drawing.add(state, *TRIANGLE)
    drawing.crop(state, "Region 1")
    steering.rename(state, int(explorer.wait().source[0]), "ledvina č. 1")
    state.extras = {"tab": {"choice": [1, 2]}}
    explorer.save_workspace(path)

    uploaded = Explorer(STUDY[::2])
    opening.open_files(uploaded.state, files.uploaded({path.name: path.read_bytes()}))
    settle(uploaded.state)
    for again in (Explorer(path), uploaded):
        assert_same(again.wait(), explorer.result)
        assert ks.source_names(again.result)[0] == "ledvina č. 1"
        assert (again.state.study.title, again.state.extras) == (state.study.title, state.extras)
        assert again.state.options.keys() == state.options.keys()
        assert drawing.is_crop(again.state, "Region 1")
        pinned = again.state.shelf[1]
        assert (pinned.name, pinned.pinned, pinned.options) == ("a/b <i>", True, {"r_max": 3})
        assert_same(pinned.result, first)


def test_a_scripts_workspace_opens_and_a_damaged_one_is_named(explorer, tmp_path):
    path, fit = tmp_path / f"work{ks.WORKSPACE_SUFFIX}", ks.separate(STUDY, "bss+", r_max=2)
    ks.save_workspace(ks.Workspace(ks.as_sequence(STUDY), fit), path)
    again = Explorer(path)
    steering.restart(again.state)
    assert_same(again.wait(), fit)
    opening.open_files(explorer.state, files.uploaded({path.name: path.read_bytes()[:500]}))
    settle(explorer.state)
    assert path.name in explorer.state.reader.problem and explorer.result is not None


def test_only_a_refused_timing_asks_for_another(explorer):
    state = explorer.state
    opening.open_files(state, files.uploaded({"timing.npy": b"not an array"}))
    settle(state)
    assert state.reader.problem and not opening.awaiting_timing(state)
    opening.open_files(state, files.uploaded({"study.npy": npy(STUDY)}))
    settle(state)
    opening.set_timing(state, "3x2")
    settle(state)
    assert "3 frames" in state.reader.problem and opening.awaiting_timing(state)


def test_a_slow_fit_is_announced_on_the_page_and_not_as_a_warning():
    study = small_study(frames=900)
    expected = ks.cost_warning(study, "s-bss-vecdc")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        state = Explorer(study, "s-bss-vecdc").state
    assert expected and state.cost == expected
    state.set_method("bss+")
    assert state.cost == ks.cost_warning(study, "bss+")


def test_200_rapid_moves_end_on_the_last_with_one_worker(explorer, monkeypatch):
    iterate, fitting, counts = ks.iterate, set(), []

    def counted(*arguments, **options):
        fitting.add(threading.current_thread())
        counts.append(sum(thread.is_alive() for thread in list(fitting)))
        yield from iterate(*arguments, **options)

    monkeypatch.setattr(ks, "iterate", counted)
    for phi0 in np.geomspace(1e-4, 0.1, 200):
        explorer.state.set_option("phi0", phi0)
        explorer.state.advance()
    assert_same(explorer.wait(), ks.separate(STUDY, r_max=3, phi0=phi0))
    assert max(counts) == 1


def test_a_volume_is_cut_three_ways_through_the_chosen_voxel():
    explorer = Explorer(small_study((5, 10, 12)), r_max=1)
    (image,) = explorer.wait().images.values
    explorer.state.advance()
    explorer.state.param.update(slice_index=1, pixel=(4, 7))
    view = Composite(explorer.state)
    view.refresh(0)
    cuts = view.layout.get_root().select_one({"name": "composite"}).data["image"]
    for cut, expected in zip(cuts, (image[1], image[:, :, 7].T, image[:, 4]), strict=True):
        np.testing.assert_allclose(cut & 0xFF, 0x56 * expected, atol=1)
