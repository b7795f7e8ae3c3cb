"""Sends frames to the browser no faster than it paints them."""

import time
from collections.abc import Sequence
from typing import Any

import panel as pn

from .counter import Counter
from .model.runner import Run
from .model.state import State
from .notebook import one_message
from .view import View

TICK_MILLISECONDS = 10
FRAME_SECONDS = 1 / 36
FRAMES_IN_FLIGHT = 2
SILENCE_SECONDS = 1.0
SECONDARY_SECONDS = 0.4
LONG_START_SECONDS = 4
# Building ahead would hold up a slider, so it waits longest after one has moved.
REST_SECONDS, REST_AFTER_TUNING_SECONDS = 0.4, 6.0


class Stream:
    """Draws outdated views on the event loop, and stops the solver when nobody is looking."""

    def __init__(self, state: State, views: Sequence[View]) -> None:
        self._state, self._views = state, views
        self.sent = self._painted = 0
        self._sent_at = self._busy_until = 0.0
        self._run: Run | None = None
        self._run_since = 0  # the frame that first showed that run
        self._counter = Counter(self._greet, self.acknowledge)
        self.pane = self._counter.pane
        # In the background, so that the page does not announce each tick as being busy.
        self._clock = pn.io.PeriodicCallback(
            callback=self._on_clock, period=TICK_MILLISECONDS, log=False, background=True
        )

    def start(self) -> None:
        """Hold the fit at its first picture until a browser shows it."""
        self._state.playback.on_screen, self._state.painted = True, False
        self._set_seen(None)
        self._state.advance()
        self._draw(self._outdated(), 0.0)

    def stop(self) -> None:
        self._clock.stop()
        self._set_seen(None)

    def acknowledge(self, frame: int) -> None:
        self._painted = frame
        self._set_seen(self._run if frame >= self._run_since else None)
        playback = self._state.playback
        if playback.seen or playback.waited >= LONG_START_SECONDS:
            self._state.painted = True

    def tick(self, now: float) -> None:
        waited = now - self._sent_at
        loading = self._painted == 0 and self._run is None  # nothing worth holding back yet
        if self.sent > self._painted and waited > SILENCE_SECONDS:
            # The tab is closed or hidden, or a message was lost: idle, and keep asking.
            self._set_seen(None)
            self._send([], now)
        elif (loading or self.sent - self._painted < FRAMES_IN_FLIGHT) and waited >= FRAME_SECONDS:
            self._state.advance()
            playback = self._state.playback
            fresh = playback.phase != "starting" and playback.runner.run is not self._run
            rest = REST_AFTER_TUNING_SECONDS if fresh and self._run else REST_SECONDS
            if fresh:
                self._run, self._run_since = playback.runner.run, self.sent + 1
            if (due := self._due(now, fresh)) or fresh:
                self._send(due, now)
                self._busy_until = max(self._busy_until, now + rest)
            elif self._is_at_rest(now) and any(view.build_ahead() for view in self._showing()):
                self._send(self._outdated(), now)

    def start_clock(self) -> None:
        if not self._clock.running:
            self._clock.start()

    def _is_at_rest(self, now: float) -> bool:
        settled = self._state.painted and self._painted == self.sent
        is_busy = self._state.playback.moving or self._state.reader.busy
        return settled and not is_busy and now > self._busy_until

    def _greet(self) -> None:
        """Frames that went out with the page were never acknowledged, so ask again at once."""
        if not self._painted:
            self._sent_at = 0.0
        self.start_clock()

    def _on_clock(self) -> None:
        if not self.pane._models:
            self.stop()  # the cell's output was cleared
        elif not _is_mid_load():
            self.tick(time.monotonic())

    def _set_seen(self, run: Run | None) -> None:
        self._state.playback.seen = run
        self._state.playback.pace()

    def _send(self, views: list[View], now: float) -> None:
        self.sent, self._sent_at = self.sent + 1, now
        self._draw(views, now)

    def _draw(self, views: list[View], now: float) -> None:
        """In two messages: BokehJS paints half-updated glyphs if a layout changes beside them."""
        with pn.io.hold(), one_message(self.pane):
            for view in views:
                if not view.control:
                    view.refresh(now)
        with pn.io.hold(), one_message(self.pane):
            for view in views:
                if view.control:
                    view.refresh(now)
            for view in self._showing():
                view.arrange()
            self._counter.show(self.sent)

    def _showing(self) -> list[View]:
        return [view for top in self._views for view in top.family()]

    def _outdated(self) -> list[View]:
        return [view for view in self._showing() if view.outdated]

    def _due(self, now: float, fresh: bool) -> list[View]:
        outdated = self._outdated()
        playback = self._state.playback
        if not playback.moving:
            return outdated
        if playback.phase == "starting" and not playback.stale:
            return []  # the first picture is moments away: keep the browser free for it
        rested = [v for v in outdated if v.secondary and now - v.drawn_at > SECONDARY_SECONDS]
        # The status and the buttons go first, or they would still speak of the previous fit.
        rested.sort(key=lambda view: ("phase" not in view.shows, view.drawn_at))
        turn = [] if fresh else rested[:1]
        return [view for view in outdated if not view.secondary] + turn


def _is_mid_load() -> bool:
    """Panel drops changes made after a browser has fetched the page and before it has shown it."""
    context: Any = pn.state.curdoc and pn.state.curdoc.session_context
    return bool(context and context.session.connection_count and not pn.state.loaded)
