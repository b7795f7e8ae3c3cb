"""History, runner, playback and stream, with no browser."""

import itertools
import threading

import numpy as np
import pytest
import xarray as xr

from dashboard.screen import small_study
from dashboard.servers import eventually
from kinesep_dashboard import Explorer
from kinesep_dashboard.model.history import History
from kinesep_dashboard.model.playback import Playback
from kinesep_dashboard.model.runner import Runner
from kinesep_dashboard.stream import FRAMES_IN_FLIGHT, Stream
from kinesep_dashboard.tabs.bar import TABS, Tabs
from kinesep_dashboard.view import View


def snapshots(count=None, **attrs):
    for n in itertools.islice(itertools.count(1), count):
        yield xr.Dataset({"images": ("x", np.zeros(125))}, attrs={"n_iter": n, **attrs})


def workers():
    return {thread for thread in threading.enumerate() if thread.name == "kinesep-fit"}


def wait_until_idle():
    eventually(lambda: not workers())


def test_history_stays_within_its_budget_and_covers_the_whole_fit():
    history = History(budget=40_000)
    for snapshot in snapshots(1000):
        history.append(snapshot)
    kept = history.iterations
    assert (len(kept), kept[0], kept[-1]) == (40, 1, 1000)
    assert np.diff(kept)[0] < np.diff(kept).max() < 100
    assert history.at(kept[20] + 1).n_iter == kept[20]
    assert history.after(kept[20]) == kept[21]


def test_history_keeps_its_count_when_iterations_are_left_out():
    history = History()
    for number in (1, 7, 9):
        history.append(xr.Dataset(attrs={"n_iter": number}))
    assert (history.length, history.after(1), history.at(8).n_iter) == (9, 7, 7)


def test_a_burst_of_restarts_uses_one_worker_and_ends_on_the_last():
    wait_until_idle()
    runner, entered, release = Runner(), threading.Event(), threading.Event()

    def slow():
        entered.set()
        release.wait()
        yield from snapshots(setting="old")

    runner.start(slow())
    entered.wait()
    for setting in range(200):
        runner.start(snapshots(3, setting=setting))
    assert len(workers()) == 1
    release.set()
    runner.finish()
    history = runner.run.history
    assert [history.at(n).setting for n in history.iterations] == [199] * 3


def test_an_unexpected_failure_withdraws_the_result_and_is_logged(caplog):
    def failing():
        yield from snapshots(2)
        raise ZeroDivisionError("inner detail")

    playback = Playback()
    playback.start(failing())
    playback.finish()
    playback.advance(0)
    assert (playback.phase, playback.stale, playback.result) == ("failed", True, None)
    assert "inner detail" not in playback.runner.run.error
    assert "inner detail" in caplog.text


def test_a_pause_outlasts_a_restart_and_each_step_computes_one_iteration():
    playback = Playback()
    playback.start(snapshots())
    playback.pause()
    playback.start(snapshots(5))
    for iteration in (1, 2, 3):
        wait_until_idle()
        playback.advance(0)
        assert (playback.phase, playback.snapshot.n_iter) == ("paused", iteration)
        assert playback.computed == iteration
        playback.step()


def test_replay_shows_every_iteration_in_order():
    playback = Playback()
    playback.start(snapshots(4))
    playback.finish()
    playback.advance(0)
    playback.resume()
    shown = []
    for _ in range(4):
        playback.advance(0)
        shown.append(playback.snapshot.n_iter)
    assert (shown, playback.phase) == ([1, 2, 3, 4], "finished")


class Counter(View):
    shows = ("frame",)
    draws = 0

    def draw(self):
        self.draws += 1


@pytest.fixture
def endless():
    explorer = Explorer(small_study(), tol=0, max_iter=100_000)
    yield explorer.state
    explorer.close()


def test_a_slow_browser_gets_no_backlog(endless):
    view = Counter(endless)
    stream = Stream(endless, [view])
    stream.start()
    wait_until_idle()
    for frame in range(1, 9):
        endless.frame = frame
        stream.tick(frame / 10)
    assert view.draws == 1 + FRAMES_IN_FLIGHT
    stream.acknowledge(FRAMES_IN_FLIGHT)
    stream.tick(0.9)
    assert view.draws == 2 + FRAMES_IN_FLIGHT


def test_hidden_tabs_are_built_at_rest_but_not_between_slider_moves():
    explorer = Explorer(small_study())
    tabs = Tabs(explorer.state)
    stream, built = Stream(explorer.state, [tabs]), []
    tabs.build = lambda name: built.append(name) or Counter(explorer.state)
    tabs.place = lambda: None
    stream.start()

    def play(start, end):
        explorer.wait()
        for now in np.arange(start, end, 0.1):
            stream.tick(now)
            stream.acknowledge(stream.sent)

    play(1, 1.3)
    explorer.state.set_option("r_max", 2)
    play(2, 7)
    assert built == ["Sources"]
    play(7, 10)
    assert sorted(built) == sorted(TABS)


def test_the_fit_stops_when_the_browser_falls_silent_and_goes_on_when_it_returns(endless):
    stream = Stream(endless, [Counter(endless)])
    stream.start()
    history = endless.playback.runner.run.history
    wait_until_idle()
    stream.tick(1)
    stream.acknowledge(1)
    eventually(lambda: history.length > 20)

    endless.frame += 1
    stream.tick(2)
    stream.tick(10)
    wait_until_idle()
    stopped_at = history.length
    assert stopped_at < 100_000

    stream.acknowledge(3)
    eventually(lambda: history.length > stopped_at)
