import weakref

import numpy as np
import pytest
from scipy.signal import lfilter

import kinesep as ks
from kinesep.analysis.scoring import correlations, match

EDGES = np.triu_indices(10, 1)


def test_one_window_over_a_session_is_the_ordinary_correlation():
    courses = np.random.default_rng(0).normal(size=(50, 10))
    windows = ks.sliding_windows(courses, window=50)
    np.testing.assert_allclose(np.tanh(windows), [np.corrcoef(courses.T)[EDGES]], atol=1e-6)


def test_windows_never_cross_sessions():
    first, second = np.random.default_rng(0).normal(size=(2, 60, 4))
    together = ks.sliding_windows([first, 100 + second], window=20)
    np.testing.assert_allclose(together[41:], ks.sliding_windows(second, window=20), atol=1e-6)


@pytest.mark.parametrize("start", ["time courses", "images"])
def test_planted_states_are_recovered(start):
    phantom = ks.phantoms.connectivity_sessions(3)
    if start == "images":
        found = ks.dynamic_connectivity(phantom.sequence, count=3, r_max=10)
        maps = (images.values.reshape(10, -1) for images in (phantom.images, found.maps))
        order = match(-correlations(*maps))
    else:
        found, order = ks.dynamic_connectivity(phantom.curves, count=3), np.arange(10)
    states = found.states.values[:, order][:, :, order]
    r = correlations(phantom.states.values[:, *EDGES], states[:, *EDGES])
    assert r.max(axis=1).min() > 0.9
    planted = phantom.active_state.sel(time=found.time, method="nearest").values
    assert (r.argmax(axis=1)[planted - 1] + 1 == found.active_state).mean() > 0.9
    assert found.occupancy.sum() == pytest.approx(1)
    assert found.transitions.sum() == found.sizes["time"] - 4
    assert ((found.dwell_time > 60) & (found.dwell_time < 180)).all()


def test_patterns_that_add_up_are_recovered():
    random = np.random.default_rng(0)
    windows = ks.sliding_windows(random.normal(size=(329, 30)), window=30)
    patterns = random.normal(size=(3, 435)) * (random.random((3, 435)) < 0.2)
    weights = np.sin(np.outer(np.arange(300), [0.05, 0.11, 0.2]))
    found = ks.connectivity_patterns(windows.copy(data=weights @ patterns) + 0.1 * windows, 3)
    r = correlations(patterns, found.patterns.values[:, *np.triu_indices(30, 1)])
    assert np.abs(r).max(axis=1).min() > 0.98


def test_dropped_regions_and_bad_windows():
    courses = np.random.default_rng(0).normal(size=(80, 5))
    assert ks.dynamic_connectivity([courses], drop=[1]).region.values.tolist() == [0, 2, 3, 4]
    with pytest.raises(ks.InputError, match="from 4 to 80"):
        ks.sliding_windows(courses, window=100)


@pytest.mark.parametrize("seed", range(6))
def test_noise_gives_no_states(seed):
    random = np.random.default_rng(seed)
    mixing = np.eye(12) + 0.3 * random.normal(size=(12, 12))
    sessions = lfilter([1], [1, -0.15 * seed], random.normal(size=(3, 250, 12)), axis=1) @ mixing
    found = ks.dynamic_connectivity(list(sessions))
    assert (found.sizes["state"], len(ks.state_table(found))) == (0, 0)
    assert "No states" in found.notes[0]
    assert ks.dynamic_connectivity(list(sessions), significance=1).sizes["state"] == 4


def test_states_tell_moments_apart_where_subjects_differ_more():
    phantom, random = ks.phantoms.connectivity_sessions(5), np.random.default_rng(0)
    windows = ks.sliding_windows(phantom.curves)
    found = ks.connectivity_states(windows + random.normal(size=(4, 45))[windows.run - 1], 3)
    plain = ks.connectivity_states(windows, 3)
    assert (found.active_state == plain.active_state).all()
    table = ks.state_table(found).set_index(["session", "state"])
    active = found.active_state.values[found.run == 2]
    visits = [
        len(part) for part in np.split(active, np.flatnonzero(np.diff(active)) + 1) if part[0] == 1
    ]
    assert table.loc[2, 1].tolist() == pytest.approx(
        [len(visits), np.mean(active == 1), 2 * np.mean(visits)]
    )


def test_real_subjects_pass_through_states(data_dir):
    files = sorted((data_dir / "fmri-rest").glob("*.mat"))
    found = ks.dynamic_connectivity([ks.read(file, frame_shape="94") for file in files])
    table = ks.state_table(found)
    assert table.occupancy.max() < 0.7
    assert (table.visits > 0).groupby(table.session).sum().min() >= 3


def standardised(session):
    return (session - session.mean("time")) / session.std("time")


def test_a_small_group_is_exactly_the_stacked_sessions():
    sessions = [
        ks.phantoms.fmri(rng=n, shape=(16, 16), frames=30, head=False).sequence for n in range(3)
    ]
    sessions[1][:, :2] = 0  # a field of view that misses some voxels
    stacked = ks.join_runs(standardised(each).fillna(0) for each in sessions)
    expected = ks.separate(stacked, "st-local", r_max=5, energy_split=1, binning=2)
    group = ks.separate_group(sessions, r_max=5, binning=2)
    for name in ("images", "curves", "time", "run"):
        np.testing.assert_allclose(group[name], expected[name], atol=5e-3)
    np.testing.assert_allclose(group.mean_image, ks.join_runs(sessions).mean("time"), rtol=1e-5)


def test_a_long_group_holds_few_sessions_and_finds_the_same_maps():
    phantom, alive, most = ks.phantoms.connectivity_sessions(sessions=8, frames=120), [], []

    def sessions():
        for _, session in phantom.sequence.groupby("run"):
            alive.append(weakref.ref(values := session.values.copy()))
            most.append(sum(each() is not None for each in alive))
            yield session.copy(data=values)

    group = ks.separate_group(sessions())
    assert max(most) <= 3
    assert group.sizes["source"] == 10
    stacked = ks.join_runs(standardised(s).fillna(0) for _, s in phantom.sequence.groupby("run"))
    assert (
        ks.score(group, ks.separate(stacked, "st-local", r_max=10, energy_split=1)).map_r.min()
        > 0.99
    )


def test_dual_regression_is_two_regressions_and_finds_a_subjects_own_map(tmp_path):
    phantom = ks.phantoms.connectivity_sessions(sessions=3, regions=4, frames=150)
    sessions = [session.copy() for _, session in phantom.sequence.groupby("run")]
    sessions[2][:, 19:22, 2:5] += phantom.curves.values[0, -150:, None, None]
    group = ks.separate_group(sessions, r_max=4)
    found, inside = ks.dual_regression(sessions, group), group["mask"].values
    data, maps = standardised(sessions[2]).values[:, inside], group.images.values[:, inside]
    courses = np.linalg.lstsq(np.column_stack([maps.T, np.ones(inside.sum())]), data.T)[0][:4]
    np.testing.assert_allclose(found.curves[:, 300:], courses, atol=1e-3)
    expected = np.linalg.lstsq((courses / courses.std(axis=1, keepdims=True)).T, data)[0]
    np.testing.assert_allclose(found.maps.values[2][:, inside], expected, atol=1e-3)
    own = found.maps.sel(source=ks.score(group, phantom).match[0].item())
    assert (own[:, 19:22, 2:5].mean(["y", "x"]) > 0.5).values.tolist() == [False, False, True]
    ks.save_maps(own.to_dataset("session"), tmp_path / "subjects.nii")


def test_artefacts_are_left_out_before_connectivity():
    phantom = ks.phantoms.fmri(sources=4, artefacts=True, frames=300)
    found = ks.dynamic_connectivity(phantom.sequence, count=2, r_max=7, drop="noise")
    assert found.sizes["region"] == 4
    maps = (each.values.reshape(len(each), -1) for each in (phantom.images[:4], found.maps))
    assert correlations(*maps).max(axis=1).min() > 0.6
