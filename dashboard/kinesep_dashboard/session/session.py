"""One visitor's work, and everything that follows from it."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import xarray as xr

import kinesep as ks

from ..work import edits, sweeps
from ..work.document import Work
from .downloads import Downloads
from .look import STUDY_TAB, Look
from .messages import explain
from .playback import Playback
from .reader import Reader
from .runner import Job, Runner
from .steps import Steps

CINE_FRAMES_PER_SECOND = 10


class Session:
    """Only the event loop changes it. Background jobs leave their outcome, and call `on_news`."""

    def __init__(self, work: Work) -> None:
        self.steps, self.look = Steps(work), Look().on(work.study)
        self.on_news: Callable[[], None] = lambda: None
        self.problem = ""  # why the last action was refused
        self.may_see_paths = True  # false for a visitor from another machine
        self.closed = False
        self.remembered: dict[str, Any] = {}  # what tabs keep showing until the next is computed
        self._news = threading.Event()
        self._cine_beat = 0
        self.runner = Runner(self._tell)
        self.reader, self.downloads = Reader(self.runner), Downloads(self.runner)
        self.playback = Playback(self.runner, work)

    @property
    def work(self) -> Work:
        return self.steps.now

    @property
    def sweeping(self) -> Job | None:
        sweep = self.work.sweep
        if sweep is None or sweep.cells is not None:
            return None
        return self.runner.ask(sweeps.cells_so_far, self.work.study, sweep)

    @property
    def is_animated(self) -> bool:
        """Whether the next frame may differ, though nothing is computed and nothing is touched."""
        cine = self.look.cine and self.look.tab == STUDY_TAB
        return cine or self.playback.is_playing or self.downloads.is_ready

    def do(self, change: Callable[..., Work], *given: Any, gesture: str = "", **named: Any) -> None:
        """Take a step: `change(work, *given, **named)`. One `gesture` is undone as a whole."""
        if (work := change(self.work, *given, **named)) is not self.work:
            self.go_to(self.steps.then(work, gesture))

    def begin_again(self, work: Work, look: Mapping[str, Any]) -> None:
        self.go_to(Steps(work))
        self.look = self.look.as_saved(look)

    def undo(self) -> None:
        self.go_to(self.steps.undone())

    def redo(self) -> None:
        self.go_to(self.steps.redone())

    def see(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)

    def go_to(self, steps: Steps) -> None:
        before, self.steps, work = self.work, steps, steps.now
        if work.study is not before.study:
            self.look = self.look.on(work.study)
            self.remembered.clear()
        if work.recipe is not before.recipe or work.edits is not before.edits:
            labels = [] if work.result is None else work.result["source"].values.tolist()
            self.see(ticked=tuple(label for label in self.look.ticked if label in labels))
        if work.sweep is not before.sweep:
            self.runner.drop(sweeps.cells_so_far)
        self.playback.follow(work, self.look.every_iteration)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """What goes wrong in here is said on the page."""
        try:
            yield
        except Exception as error:
            self.problem = explain(error)

    def take_in(self) -> None:
        """Whatever the background has finished."""
        with self.guarded():
            self.reader.advance()
        if self.work.result is None and (fitted := self.playback.fitted) is not None:
            self.go_to(self.steps.amended(edits.settle(self.work, fitted)))
        if (job := self.sweeping) and job.done:
            self.go_to(self.steps.amended(sweeps.end(self.work, job.value, job.problem)))

    def advance(self) -> None:
        """Move on by one frame of the display."""
        self.take_in()
        self.playback.advance()
        beat = int(time.monotonic() * CINE_FRAMES_PER_SECOND)
        if self.look.cine and self.look.tab == STUDY_TAB and beat != self._cine_beat:
            self._cine_beat = beat
            self.see(frame=(self.look.frame + 1) % len(self.work.study.times))

    def finish(self) -> xr.Dataset:
        """Block until the fit has ended, and go to its end."""
        self.playback.hold(False)
        while not self.closed:
            self._news.clear()
            self.take_in()
            self.playback.to_end()
            if not self.reader.busy and self.playback.error:
                raise ks.InputError(self.playback.error)
            if not self.reader.busy and self.work.result is not None:
                return self.work.result
            self._news.wait(0.1)
        raise ks.InputError("The explorer is closed")

    def close(self) -> None:
        """Stop computing, and let go of the history."""
        self.closed, self.steps = True, Steps(replace(self.work, fits=()))
        self.playback.close()
        self.runner.drop()
        self.remembered.clear()

    def _tell(self) -> None:
        self._news.set()
        self.on_news()
