"""Computes fits in the background, one at a time."""

import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import xarray as xr

import kinesep as ks

from .history import History
from .messages import explain


@dataclass(eq=False)
class Run:
    """One fit. It owns its snapshots, so those of an abandoned fit can never reach the screen."""

    snapshots: Iterable[xr.Dataset]
    history: History = field(default_factory=History)
    started: float = field(default_factory=time.monotonic)
    limit: float = 1
    finished: bool = False
    error: str = ""
    suitable_methods: tuple[str, ...] = ()  # if the error is that the method does not suit

    def __post_init__(self) -> None:
        self._iterator = iter(self.snapshots)

    @property
    def has_work(self) -> bool:
        return not self.finished and self.history.length < self.limit

    def advance(self) -> None:
        try:
            self.history.append(next(self._iterator))
        except StopIteration:
            self.finished = True
        except Exception as error:
            if isinstance(error, ks.UnsuitableMethod):
                self.suitable_methods = error.methods
            self.error, self.finished = explain(error), True


class Runner:
    """At most one worker thread, which exists only while the current run has work."""

    def __init__(self) -> None:
        self.run = Run(())
        self.first_seconds = 0.0  # how long the last first iteration took
        self._working = False
        self._changed = threading.Condition()

    def start(self, snapshots: Iterable[xr.Dataset]) -> None:
        """Abandon the current run and compute the first iteration of a new one."""
        self.run = Run(snapshots)
        self.allow(1)

    def allow(self, iterations: float) -> None:
        """Let the current run compute up to this many iterations in all."""
        with self._changed:
            self.run.limit = iterations
            if self.run.has_work and not self._working:
                self._working = True
                threading.Thread(target=self._work, name="kinesep-fit", daemon=True).start()

    def finish(self) -> None:
        """Block until the current run has ended."""
        with self._changed:
            while not self.run.finished:
                self.allow(math.inf)
                self._changed.wait(0.1)

    def _work(self) -> None:
        if self.run.history.length:  # the first picture is wanted as soon as possible
            _give_way()
        while True:
            with self._changed:
                run = self.run
                if not run.has_work:
                    self._working = False
                    self._changed.notify_all()
                    return
            run.advance()
            if run.history.length == 1 and not run.finished:
                self.first_seconds = time.monotonic() - run.started


def _give_way() -> None:
    """Let the browser and the event loop go first. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(5)
