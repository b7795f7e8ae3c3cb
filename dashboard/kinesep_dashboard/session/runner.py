"""All work that is too slow for the event loop."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Any

import kinesep as ks

from .messages import explain


@dataclass(eq=False)
class Job:
    """Once it is `done`, it has a `value` or else a `problem`. A generator's is its latest."""

    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    value: Any = None
    problem: str = ""
    refusal: ks.InputError | None = None
    done: bool = False


class Runner:
    """A lane runs one job at a time. Of those given to it meanwhile, only the last is run."""

    def __init__(self, on_news: Callable[[], None]) -> None:
        self._on_news = on_news
        self._wanted: dict[Hashable, Job] = {}
        self._busy: set[Hashable] = set()
        self._lock = threading.Lock()

    def start(self, lane: Hashable, work: Callable[..., Any], *arguments: Any) -> Job:
        """A generator that was running in that lane ends at its next value."""
        with self._lock:
            self._wanted[lane] = job = Job(work, arguments)
            if lane not in self._busy:
                self._busy.add(lane)
                threading.Thread(target=self._run, args=[lane], name="kinesep", daemon=True).start()
        return job

    def ask(self, work: Callable[..., Any], *arguments: Any) -> Job:
        """The job for `work(*arguments)`, which starts unless it was the last one asked for."""
        job = self._wanted.get(work)
        if job and all(map(_same, job.arguments, arguments)):
            return job
        return self.start(work, work, *arguments)

    def drop(self, *lanes: Hashable) -> None:
        """Forget the jobs of these lanes, or else of all."""
        with self._lock:
            for lane in lanes or list(self._wanted):
                self._wanted.pop(lane, None)

    def _run(self, lane: Hashable) -> None:
        _give_way()
        while True:
            with self._lock:
                job = self._wanted.get(lane)
                if job is None or job.done:
                    self._busy.remove(lane)
                    return
            try:
                self._compute(lane, job)
            except Exception as error:
                job.refusal = error if isinstance(error, ks.InputError) else None
                job.problem = explain(error)
            job.done = True
            if self._wanted.get(lane) is job:
                self._on_news()

    def _compute(self, lane: Hashable, job: Job) -> None:
        outcome = job.work(*job.arguments)
        if not isinstance(outcome, Generator):
            job.value = outcome
            return
        for job.value in outcome:
            if self._wanted.get(lane) is not job:
                return outcome.close()
            self._on_news()


def _give_way() -> None:
    """Let the browser and the event loop go first. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(10)


def _same(old: Any, new: Any) -> bool:
    """Studies and results are told apart by identity, and plain choices by value."""
    return old is new or (isinstance(old, dict | list | str | int | float) and old == new)
