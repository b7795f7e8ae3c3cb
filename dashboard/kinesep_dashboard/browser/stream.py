"""Takes a browser's inputs to the session, and sends it frames no faster than it paints them."""

import asyncio
import base64
import time
from collections.abc import Callable, Mapping
from typing import Any

import kinesep as ks

from ..screen.elements import Act
from ..screen.layout import page
from ..session import kept
from ..session.session import Session
from ..work.files import uploaded
from . import frames

FRAME_SECONDS = 1 / 30
# The browser confirms four at a time, and a notebook holds each of its messages for 50 ms.
FRAMES_IN_FLIGHT = 8
TURN_SECONDS = 0.4
SILENCE_SECONDS = 5
UPLOAD_LIMIT_BYTES = 2**30
LOST = "The work that this page had is no longer on the server, so it starts afresh."


class Stream:
    """Lives on the event loop, from the browser's first message on."""

    def __init__(self, session: Session, send: Callable[[bytes], None], keeps: bool) -> None:
        """One that `keeps` the work hands it to the page that comes back after a reload."""
        self._session, self._send, self._token = session, send, keeps and kept.new_token()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._browser, self._is_open = "", True
        self._looks: frames.Looks = {}
        self._acts: dict[str, Mapping[str, Act]] = {}
        self._uploads: dict[str, bytearray] = {}
        self._sent = self._painted = self._heard = self._answered = 0
        self._outdated, self._sent_at, self._turn = True, 0.0, 0
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def receive(self, message: Mapping[str, Any]) -> None:
        if not self._is_open:
            return
        self._loop, session = asyncio.get_running_loop(), self._session
        if message["browser"] != self._browser:
            if "hello" not in message:
                return
            self._greet(message["browser"], message["hello"])
        self._painted = max(self._painted, message["painted"])
        if message["number"] > self._heard:
            self._heard = message["number"]
            # A sign of life only moves the seconds and percentages on.
            self._outdated |= (
                "key" in message or session.reader.busy or session.playback.waited >= 1
            )
            with session.guarded():
                self._take(message)
        session.playback.hold(False)
        self._after("silence", SILENCE_SECONDS, lambda: session.playback.hold(True))
        self._draw()

    def close(self) -> None:
        self._is_open = False
        for timer in self._timers.values():
            timer.cancel()

    def _greet(self, browser: str, token: str) -> None:
        session, loop = self._session, asyncio.get_running_loop()
        if self._token and token and not self._browser:
            if found := kept.take(token):
                session.reader.dismiss()
                session.go_to(found[0])
                session.look = found[1]
            else:
                session.problem = LOST

        def on_news() -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(self._take_news)

        self._browser, self._looks, session.on_news = browser, {}, on_news
        self._sent = self._painted = self._heard = self._answered = 0
        self._outdated = True

    def _take(self, message: Mapping[str, Any]) -> None:
        if "part" in message:
            content = self._uploads.setdefault(message["name"], bytearray())
            content += base64.b64decode(message["part"])
            if sum(map(len, self._uploads.values())) > UPLOAD_LIMIT_BYTES:
                self._uploads = {}
                raise ks.InputError("An upload can be 1 GB at most.")
        elif "key" in message:
            value = message.get("value")
            if message["act"] == "files":
                value, self._uploads = uploaded(self._uploads), {}  # type: ignore[arg-type]
            if message["act"] != "point":
                self._session.problem = ""
            if act := self._acts.get(message["key"], {}).get(message["act"]):
                act(value)

    def _take_news(self) -> None:
        self._outdated = True
        self._draw()

    def _draw(self) -> None:
        session, wait = self._session, self._sent_at + FRAME_SECONDS - time.monotonic()
        if not self._is_open:
            return
        session.take_in()
        if self._token:
            kept.keep(self._token, session.steps, session.look)
        is_due, owes_answer = self._outdated or session.is_animated, self._heard != self._answered
        if self._sent - self._painted >= FRAMES_IN_FLIGHT:
            return
        if is_due and (wait <= 0 or owes_answer):
            self._send_frame()
        elif owes_answer:
            self._post({"changed": {}, "gone": []})
        if self._outdated or session.is_animated:
            self._after("frame", self._sent_at + FRAME_SECONDS - time.monotonic(), self._draw)

    def _send_frame(self) -> None:
        session, part = self._session, None
        self._outdated, self._sent_at = False, time.monotonic()
        if self._looks:  # the first frame shows the first iteration
            session.advance()
        with session.guarded():
            part = session.downloads.take()
        looks, self._acts = frames.flattened(page(session))
        if session.playback.is_moving:
            self._take_turns(looks)
        frame, self._looks = frames.differences(self._looks, looks), looks
        if frame["changed"] or part or self._heard != self._answered:
            self._post({**frame, "file": part})

    def _take_turns(self, looks: frames.Looks) -> None:
        """Minor plots mostly stay as they were, so that images and curves are fluid."""
        minor = [key for key, look in looks.items() if look.get("minor") and key in self._looks]
        turn = int(time.monotonic() / TURN_SECONDS)
        if minor and turn != self._turn:
            self._turn = turn
            del minor[turn % len(minor)]
        looks |= {key: self._looks[key] for key in minor}

    def _post(self, frame: dict[str, Any]) -> None:
        session, self._sent, self._answered = self._session, self._sent + 1, self._heard
        about = {"browser": self._browser, "number": self._sent, "heard": self._heard}
        about |= {
            "token": self._token,
            "moving": session.playback.is_moving,
        }
        about["unsaved"] = session.work.has_handwork and not session.steps.saved
        self._send(frames.packed(frame | about))

    def _after(self, purpose: str, seconds: float, act: Callable[[], None]) -> None:
        if purpose in self._timers:
            self._timers[purpose].cancel()
        if self._loop:
            self._timers[purpose] = self._loop.call_later(seconds, act)
