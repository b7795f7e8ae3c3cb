"""Opening a study, its timing, its events, an option's file or a workspace; and saving one."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

import xarray as xr

import kinesep as ks

from ..work import steering
from ..work.document import Work
from ..work.files import Files, read_hints, read_one, read_runs
from ..work.study import Study, from_example, from_files
from ..work.workspace import is_workspace, read_work, write_work
from .downloads import file_name
from .look import STUDY_TAB
from .reader import Request
from .session import Session

_SCHEDULE = re.compile(r"\d[\w\s.,;+×*]{0,200}")
_READERS: dict[str, Callable[..., Any]] = {
    "mask": ks.read_mask,
    "image": ks.read_map,
    "curve": ks.read_input,
}
TIMING_HELP = "Frame lengths in seconds, like 30x2, 40x15, then Enter; or a table."

Given = ParamSpec("Given")
Step = Callable[Concatenate[Session, Given], None]


def _in_turn(step: Step[Given]) -> Step[Given]:
    """What is given while a study is being opened is meant for that study, not for the last."""

    @wraps(step)
    def wait(session: Session, /, *given: Given.args, **named: Given.kwargs) -> None:
        session.reader.in_turn(partial(step, session, *given, **named))

    return wait


def open_example(session: Session, label: str) -> None:
    if label in ks.phantoms.EXAMPLES:
        load = partial(_begun, session.work, partial(from_example, label))
        session.reader.dismiss()
        session.reader.submit(Request("study", load, partial(_adopt, session)))


def open_files(session: Session, files: Files) -> None:
    """The current study stays unless the new one can be fitted."""

    def adopt(work: Work) -> None:
        _adopt(session, work)
        # A misread file gives plausible sources, so the study itself is shown first.
        session.see(tab=STUDY_TAB, cine=True)

    if is_workspace(files):
        request = Request("workspace", partial(read_work, files), partial(_resume, session))
    else:
        read = partial(from_files, files, progress=session.reader.report)
        request = Request("study", partial(_begun, session.work, read), adopt)
    session.reader.dismiss()
    session.reader.submit(replace(request, path=files.path))


def _resume(session: Session, saved: tuple[Work, dict[str, Any]]) -> None:
    work, look = saved
    _adopt(session, work)
    session.steps, session.look = replace(session.steps, saved=True), session.look.as_saved(look)


def save_workspace(session: Session) -> None:
    steps = session.steps

    def note_saved() -> None:
        if session.steps.gesture is steps.gesture and session.steps.past is steps.past:
            session.steps = replace(session.steps, saved=True)

    name = file_name(steps.now.study, ks.WORKSPACE_SUFFIX)
    session.downloads.request(name, partial(write_work, steps.now, session.look.saved), note_saved)


def timing_request(session: Session) -> Request | None:
    """Reads the files that a timing would go to: refused for theirs, or open without their own."""
    request, study = session.reader.request, session.work.study
    if request and request.subject == "study" and session.reader.wants_timing:
        return request
    if study.untimed is None:
        return None

    def adopt(timed: Study) -> None:
        if session.work.study is study:
            session.do(steering.retime, timed)

    files, answers = study.untimed
    return Request("timing", partial(from_files, files), adopt, answers, files.path)


@_in_turn
def set_timing(session: Session, timing: str | Files) -> None:
    # The engine takes any text but a schedule for a path, which a remote visitor may not open.
    is_guarded = isinstance(timing, str) and not session.may_see_paths
    if is_guarded and not (_SCHEDULE.fullmatch(str(timing)) and not Path(str(timing)).exists()):
        raise ks.InputError(f"That is no timing. {TIMING_HELP}")
    if (request := timing_request(session)) is None:
        raise ks.InputError("The timing was not used: this study has its own.")
    if timing:
        session.reader.submit(request.given(timing=timing))


@_in_turn
def open_events(session: Session, files: Files) -> None:
    study = session.work.study

    def load(**answers: Any) -> xr.DataArray:
        events = read_runs(files, lambda paths: [ks.read_events(p, **answers) for p in paths])
        return ks.task_design(study.sequence, events)

    attach(session, "events", load, lambda work, task: replace(work, task=task))


@_in_turn
def open_option(session: Session, option: ks.Option, files: Files) -> None:
    """Hints add to those already there. A file that gives no fit changes nothing."""
    work = session.work

    def load(**answers: Any) -> Any:
        if option.kind == "masks":
            earlier = work.recipe.options.get(option.name, {})
            value = {**earlier, **read_hints(files, earlier, **answers)}
        elif option.kind == "table":
            value = read_runs(files, ks.read_confounds)
        else:
            value = read_one(files, _READERS[option.kind], **answers)
        steering.check(work.study, steering.set_option(work, option.name, value).recipe)
        return value

    attach(session, option.label.lower(), load, lambda w, v: steering.set_option(w, option.name, v))


@_in_turn
def attach(
    session: Session, subject: str, load: Callable[..., Any], change: Callable[[Work, Any], Work]
) -> None:
    """Read something for the current study, and then take a step with it."""
    study = session.work.study

    def adopt(value: Any) -> None:
        if session.work.study is study:
            session.do(change, value)

    session.reader.submit(Request(subject, load, adopt))


def _begun(last: Work, read: Callable[..., Study], **answers: Any) -> Work:
    study = read(**answers)
    return steering.begin(study, steering.recipe_for(study, last.recipe))


def _adopt(session: Session, work: Work) -> None:
    session.do(lambda _: work)
