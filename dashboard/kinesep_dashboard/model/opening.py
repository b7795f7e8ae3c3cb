"""Opening a study, its timing, its events or a workspace, in the background."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from .files import Files, read_one
from .fit_settings import accepted, belongs_to_study, iterate, iterate_later, where
from .reader import Request
from .state import STUDY_TAB, Opened, State
from .study import Study, from_example, from_files
from .workspace import is_workspace, read_work


def awaiting_timing(state: State) -> Request | None:
    """The files that a timing would go to: refused for theirs, or open without their own."""
    request = state.reader.request
    if request and request.subject == "study" and state.reader.refused_timing:
        return request
    return state.untimed


def open_study(state: State, load: Callable[..., Study]) -> None:
    """Read a study in the background. The current one stays unless the new one can be fit."""
    state.reader.submit(Request("study", partial(_load, state, load), state.adopt))


def open_example(state: State, label: str) -> None:
    open_study(state, partial(from_example, label))


def open_files(state: State, files: Files) -> None:
    if is_workspace(files):
        state.reader.submit(
            Request("workspace", partial(read_work, files), state.resume, path=files.path)
        )
    else:
        state.reader.submit(_request_for(state, files))


def offer_timing(state: State, files: Files) -> None:
    """Say where the current study came from, so that it can be read again with a timing."""
    state.untimed = _request_for(state, files)


def open_events(state: State, files: Files) -> None:
    load = partial(read_one, files, ks.read_events)
    state.reader.submit(Request("events", load, partial(_adopt_events, state)))


def set_timing(state: State, timing: str | Files) -> None:
    """Read the study again with a schedule or a table."""
    if request := awaiting_timing(state):
        state.reader.submit(request.given(timing=timing))


def _request_for(state: State, files: Files) -> Request:
    load = partial(from_files, files, progress=state.reader.report)
    return Request(
        "study", partial(_load, state, load), partial(_adopt_files, state), path=files.path
    )


def _method_for(state: State, study: Study) -> str:
    if study.method:
        return state.method if state.signed == ks.METHODS[study.method].signed else study.method
    # A signed method that came with an example goes with it, and suits no tracer phantom.
    leaves = state.signed and (state.study.method or study.truth is not None)
    return ks.DEFAULT_METHOD if leaves else state.method


def _load(state: State, load: Callable[..., Study], **answers: Any) -> Opened:
    study = load(**answers)
    method = _method_for(state, study)
    general = where(state.method, state.options, lambda option: not belongs_to_study(option))
    options = accepted(method, general)
    # Settings tuned for the last study, such as a large r_max, must not lock this one out.
    if options:
        with suppress(ks.InputError):
            return study, method, options, iterate(study.sequence, method, **options)
    try:
        return study, method, {}, iterate(study.sequence, method)
    except ks.UnsuitableMethod:
        # The study opens, and the refusal on the page offers the methods that suit it.
        return study, method, {}, iterate_later(study.sequence, method)


def _adopt_files(state: State, opened: Opened) -> None:
    """A misread file gives plausible sources, so the study itself is shown first."""
    state.adopt(opened)
    request = state.reader.request
    if request and (state.study.time_units == "frames" or "timing" in request.answers):
        # The unit that was chosen for one table says nothing of the next timing.
        answers = {k: answer for k, answer in request.answers.items() if k != "time_units"}
        state.untimed = replace(request, answers=answers)
    state.param.update(tab=STUDY_TAB, cine=True)


def _adopt_events(state: State, events: xr.Dataset) -> None:
    if state.study.time_units != "s":
        raise ks.InputError("they are in seconds, and the study has no timing yet")
    times = state.study.times
    response = ks.task_regressor(times, events["onset"], events["duration"])
    if not np.ptp(response):
        raise ks.InputError("none of them falls within the study")
    state.task = xr.DataArray(response, {"time": times})
