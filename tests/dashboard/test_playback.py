"""Iterations, the runner, playback and the stream, with no browser."""

import asyncio
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import xarray as xr

import kinesep as ks
from dashboard.desk import Desk, assert_same
from dashboard.screen import small_study
from dashboard.servers import eventually
from kinesep_dashboard.browser import stream
from kinesep_dashboard.session import kept
from kinesep_dashboard.session.iterations import Iterations
from kinesep_dashboard.session.runner import Runner
from kinesep_dashboard.work import steering

STUDY = small_study()
ENDLESS = {"tol": 0, "max_iter": 100_000}


def test_iterations_stay_within_their_budget_and_cover_the_whole_fit():
    iterations = Iterations(budget=40_000)
    for number in range(1, 1001):
        iterations.append(xr.Dataset({"images": ("x", np.zeros(125))}, attrs={"n_iter": number}))
    held = iterations.held
    assert (len(held), held[0], held[-1]) == (40, 1, 1000)
    assert np.diff(held)[0] < np.diff(held).max() < 100
    assert iterations.at(held[20] + 1).n_iter == held[20]
    assert iterations.after(held[20]) == held[21]


def test_a_burst_of_jobs_uses_one_thread_and_runs_only_the_last():
    runner, entered, release, ran = Runner(lambda: None), threading.Event(), threading.Event(), []

    def endless():
        ran.append(threading.current_thread())
        entered.set()
        release.wait()
        yield from itertools.count()

    runner.start("lane", endless)
    entered.wait()
    for number in range(200):
        job = runner.start("lane", lambda n: ran.append(threading.current_thread()) or n, number)
    release.set()
    eventually(lambda: job.done)
    assert (job.value, ran) == (199, ran[:1] * 2)


def test_200_rapid_moves_end_on_the_last():
    desk = Desk(STUDY, r_max=3)
    for phi0 in np.geomspace(1e-4, 0.1, 200):
        desk.session.do(steering.set_option, "phi0", phi0)
        desk.session.advance()
    assert_same(desk.fit(), ks.separate(STUDY, r_max=3, phi0=phi0))


def test_an_unexpected_failure_withdraws_the_result_and_is_logged(caplog, monkeypatch):
    desk = Desk(STUDY)
    fit = desk.fit()

    def failing(*given, every, **options):
        every()
        yield fit.assign_attrs(n_iter=1)
        raise ZeroDivisionError("inner detail")

    monkeypatch.setattr(ks, "iterate", failing)
    desk.click("Restart")
    desk.wait_for("No fit", "status")
    assert desk.explorer.result is None
    assert "inner detail" in caplog.text and "inner detail" not in desk.text()


def played(desk):
    """The iterations that come on the screen, in order, until the fit is at its end."""
    playback, shown = desk.session.playback, []

    def check():
        if playback.shown is not None:
            shown.append(playback.shown.n_iter)
        ended = playback.phase == "finished"
        desk.session.advance()
        return ended

    desk.until(check)
    return list(dict.fromkeys(shown))


def test_the_first_fit_a_replay_and_every_iteration_play_one_by_one():
    desk = Desk(STUDY, max_iter=9, tol=0)
    assert played(desk)[-8:] == list(range(2, 10))
    desk.session.do(steering.set_option, "phi0", 0.01)
    assert desk.session.playback.run.each_from == np.inf
    fit = desk.fit()
    desk.session.playback.resume()
    assert played(desk)[-8:] == list(range(2, 10)) and desk.explorer.result is fit
    desk.give("Every iteration", True)
    desk.session.do(steering.set_option, "phi0", 0.1)
    assert played(desk)[-8:] == list(range(2, 10))


def test_a_pause_outlasts_a_restart_and_each_step_computes_one_iteration():
    desk = Desk(STUDY, **ENDLESS)
    desk.click("Pause")
    desk.give("Most sources", 2)
    for expected in itertools.islice(ks.iterate(STUDY, r_max=2, **ENDLESS), 3):
        desk.wait_for(f"Paused · iteration {expected.n_iter} of {expected.n_iter}", "status")
        assert_same(desk.explorer.result, expected)
        desk.click("Step")
    desk.explorer.close()


class Browser:
    """Speaks as link.js does."""

    def __init__(self, desk, hello="", keeps=True):
        self.frames, self.number, self.hello = [], 0, hello
        self.stream = stream.Stream(desk.session, self.receive, keeps)
        self.send()

    def receive(self, packed):
        self.frames.append(json.loads(packed[8 : 8 + int.from_bytes(packed[:8], "little")]))

    def send(self, painted=0):
        self.number += 1
        self.stream.receive(
            {"browser": "a", "hello": self.hello, "number": self.number, "painted": painted}
        )


async def until(check):
    async with asyncio.timeout(90):
        while not check():
            await asyncio.sleep(0.01)


def on_a_loop(scenario):
    """Playwright keeps a loop of its own on the main thread."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, scenario()).result()


def test_a_slow_browser_gets_no_backlog_and_a_silent_one_stops_the_fit(monkeypatch):
    async def scenario():
        desk = Desk(STUDY, **ENDLESS)
        browser, run = Browser(desk), desk.session.playback.run
        await until(lambda: len(browser.frames) == stream.FRAMES_IN_FLIGHT)
        count = run.count
        await until(lambda: run.count > count + 100)  # the solver does not wait
        assert len(browser.frames) == stream.FRAMES_IN_FLIGHT
        monkeypatch.setattr(stream, "SILENCE_SECONDS", 0)
        browser.send(painted=1)
        await asyncio.sleep(0.3)
        count = run.count
        await asyncio.sleep(0.3)
        assert run.count <= count + 1 and len(browser.frames) == stream.FRAMES_IN_FLIGHT + 1
        monkeypatch.undo()
        browser.send(painted=2)
        await until(lambda: run.count > count + 5)
        desk.explorer.close()

    on_a_loop(scenario)


def test_work_is_kept_under_its_own_token_and_for_its_time_only(monkeypatch):
    async def scenario():
        first = Desk(STUDY)
        first.session.do(steering.set_option, "r_max", 2)
        token = (page := Browser(first)).frames[0]["token"]
        page.stream.close()
        Browser(guesser := Desk(STUDY), token[:-1])
        assert not guesser.work.recipe.options and guesser.session.problem == stream.LOST
        monkeypatch.setattr(kept, "KEPT_SECONDS", 0)
        page = Browser(back := Desk(STUDY), token)
        page.stream.close()
        assert back.work.recipe.options == {"r_max": 2} and page.frames[0]["token"] != token
        await asyncio.sleep(0.05)
        assert kept.take(token) is kept.take(page.frames[0]["token"]) is None

    on_a_loop(scenario)


def test_going_back_in_a_large_study_pictures_only_the_iterations_near(monkeypatch):
    monkeypatch.setattr("kinesep_dashboard.session.playback.MOST_LIVE_PIXELS", 1)
    desk = Desk(STUDY, r_max=3, tol=0, max_iter=60)
    desk.fit()
    playback, fits = desk.session.playback, list(ks.iterate(STUDY, r_max=3, tol=0, max_iter=60))
    playback.close()
    for wanted in (59, 58, 50, 49):
        playback.seek(wanted)
        desk.until(lambda wanted=wanted: getattr(playback.shown, "n_iter", 0) == wanted)
        assert_same(playback.shown, fits[wanted - 1])
        assert playback.run.each_from > 40
    playback.to_end()
    desk.click("Replay")
    desk.until(lambda: playback.run.iterations.held == list(range(1, 61)))
