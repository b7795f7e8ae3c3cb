"""Reads files in the background, and keeps the questions that come up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import kinesep as ks

from .runner import Job, Runner


@dataclass(frozen=True, eq=False)
class Request:
    """`load(**answers)` runs in the background, and `adopt` takes its outcome on the event loop."""

    subject: str
    load: Callable[..., Any]
    adopt: Callable[[Any], object]
    answers: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None  # where the files are the server's own

    @property
    def brings_a_study(self) -> bool:
        return self.subject in ("study", "workspace")

    def given(self, **answers: Any) -> "Request":
        return replace(self, answers={**self.answers, **answers})


class Reader:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.request: Request | None = None  # while it is being read, asked about, or has failed
        self.percent: int | None = None
        self._job: Job | None = None
        self._waiting: list[Callable[[], object]] = []

    @property
    def busy(self) -> bool:
        return bool(self._job and not self._job.problem)

    @property
    def question(self) -> ks.ChoiceNeeded | None:
        refusal = self._job and self._job.refusal
        return refusal if isinstance(refusal, ks.ChoiceNeeded) else None

    @property
    def problem(self) -> str:
        if not (self.request and self._job and self._job.problem) or self.question:
            return ""
        return f"Could not open the {self.request.subject}: {self._job.problem}"

    @property
    def wants_timing(self) -> bool:
        """Whether the problem is one that a timing would settle."""
        if not (self.problem and self.request and self._job):
            return False
        return isinstance(self._job.refusal, ks.TimingError) or "timing" in self.request.answers

    def in_turn(self, step: Callable[[], object]) -> None:
        """Take a step that reads something, once whatever is on its way has been opened."""
        if self.busy or (self.question and self.request and self.request.brings_a_study):
            self._waiting.append(step)
        else:
            self._waiting = []  # they were meant for something that could not be opened
            step()

    def submit(self, request: Request) -> None:
        self.request, self.percent = request, None
        self._job = self._runner.start(Reader, partial(request.load, **request.answers))

    def report(self, done: int, total: int) -> None:
        """Note the progress. Safe to call from the background."""
        self.percent = 100 * done // total

    def answer(self, choice: str) -> None:
        if self.request and self.question:
            self.submit(self.request.given(**{self.question.argument: choice}))

    def dismiss(self) -> None:
        self._runner.drop(Reader)
        self.request, self._job, self._waiting = None, None, []

    def advance(self) -> None:
        job, request, waiting = self._job, self.request, self._waiting
        if job and request and job.done and not job.problem:
            self.dismiss()
            request.adopt(job.value)
            for step in waiting:
                self.in_turn(step)
