"""Reads files in the background, and keeps the questions that come up."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import param

import kinesep as ks

from .messages import explain


@dataclass(frozen=True, eq=False)
class Request:
    """`load(**answers)` runs in the background, and `adopt` takes its outcome on the event loop."""

    subject: str
    load: Callable[..., Any]
    adopt: Callable[[Any], object]
    answers: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None  # where the files are the server's own

    def given(self, **answers: Any) -> "Request":
        return replace(self, answers={**self.answers, **answers})


class Reader(param.Parameterized):
    busy = param.Boolean()
    percent = param.Integer(None, allow_None=True, doc="None until the file reports progress.")
    question = param.ClassSelector(class_=ks.ChoiceNeeded, allow_None=True)
    problem = param.String(doc="Why the last file could not be used.")

    def __init__(self) -> None:
        super().__init__()
        self.request: Request | None = None  # while it is being read, asked about, or has failed
        self.refused_timing = False  # whether the problem is one that a timing would settle
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="kinesep-read")
        self._future: Future[Any] | None = None
        self._reported: int | None = None

    def submit(self, request: Request) -> None:
        self.dismiss()
        self.request, self._reported, self.busy = request, None, True
        self._future = self._thread.submit(request.load, **request.answers)

    def report(self, done: int, total: int) -> None:
        """Note the progress. Safe to call from the background."""
        self._reported = 100 * done // total

    def answer(self, choice: str) -> None:
        if self.request and self.question:
            self.submit(self.request.given(**{self.question.argument: choice}))

    def dismiss(self) -> None:
        if self._future:
            self._future.cancel()
        self.request = self._future = None
        self.refused_timing = False
        self.param.update(busy=False, percent=None, question=None, problem="")

    def advance(self) -> None:
        """Take in what the background has produced since the last frame."""
        future, request = self._future, self.request
        if not (future and request):
            return
        self.percent = self._reported
        if future.done():
            self._future, self.busy = None, False
            try:
                request.adopt(future.result())
                self.request = None
            except ks.ChoiceNeeded as needed:
                self.question = needed
            except Exception as error:
                self.refused_timing = isinstance(error, ks.TimingError) or (
                    "timing" in request.answers
                )
                self.problem = f"Could not open the {request.subject}: {explain(error)}"

    def close(self) -> None:
        self.dismiss()
        self._thread.shutdown(wait=False)
