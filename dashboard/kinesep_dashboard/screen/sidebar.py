"""The study, the method and its options."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import kinesep as ks

from ..session import opening
from ..session.session import Session
from ..work import steering
from ..work.settings import INITIAL, belongs_to_study
from . import elements as ui
from .elements import Element
from .options import attachment, control

ALWAYS_VISIBLE = "sources"
GROUP_TITLES = {
    "prepare": "Preparation",
    "contrast": "MR signal to concentration",
    "guidance": "Hints and blood",
    "task": "Task",
    "images": "Image prior",
    "curves": "Curve prior",
    "kernels": "Kernel prior",
    "input": "Input prior",
    "noise": "Noise prior",
}
TASK_HELP = "A table of onsets and durations, or one for each run, to correlate the sources with."


def sidebar(session: Session) -> Element:
    method = ks.METHODS[session.work.recipe.method]
    titles = {method.title: name for name, method in ks.METHODS.items()}
    groups: dict[str, list[ks.Option]] = defaultdict(list, {"task": []} if method.signed else {})
    # Spans first: they are what most studies need.
    for option in sorted(method.options, key=lambda option: option.kind not in ("range", "box")):
        guides = belongs_to_study(option) and not option.prepares
        groups["guidance" if guides else option.group] += [option] * (option.name != INITIAL)
    folded = sorted(groups.keys() - {ALWAYS_VISIBLE}, key=[*GROUP_TITLES, *groups].index)
    return ui.box(
        "sidebar",
        _study(session),
        ui.select(
            "Method", titles, method.name, partial(session.do, steering.set_method), "method"
        ),
        ui.remark(method.summary),
        ui.box("", *_controls(session, groups[ALWAYS_VISIBLE])),
        ui.box("", *(_section(session, group, groups[group]) for group in folded)),
        ui.button("Reset to defaults", partial(session.do, steering.reset_options)),
    )


def _study(session: Session) -> Element:
    study, set_timing = session.work.study, partial(opening.set_timing, session)
    name = study.name if session.may_see_paths else study.title
    studies = {label: label for label in (*ks.phantoms.EXAMPLES, name)}
    timing = opening.timing_request(session) is not None and ui.box(
        "timing option",
        ui.row(ui.entry("Timing", "", set_timing, again=True), ui.upload("Table", set_timing)),
        ui.remark(opening.TIMING_HELP),
    )
    return ui.box(
        "stack",
        ui.select("Study", studies, name, partial(opening.open_example, session), "study"),
        ui.remark(study.summary, "summary"),
        ui.picker("study", partial(opening.open_files, session), session.may_see_paths),
        timing,
    )


def _controls(session: Session, options: list[ks.Option]) -> list[Element]:
    picture = session.playback.picture
    is_alike = picture is not None and picture.attrs["method"] == session.work.recipe.method
    settled = picture.attrs["options"] if picture is not None and is_alike else {}
    return [control(session, option, settled.get(option.name)) for option in options]


def _section(session: Session, group: str, options: list[ks.Option]) -> Element:
    title, is_open = GROUP_TITLES.get(group, group.capitalize()), group in session.look.unfolded
    fold = ui.button(
        title,
        lambda: session.see(unfolded=session.look.unfolded ^ {group}),
        css="fold",
        expanded=is_open,
    )
    body = _controls(session, options) if is_open else []
    if is_open and group == "task":
        on_files, clear = (
            partial(opening.open_events, session),
            partial(session.do, replace, task=None),
        )
        body.append(
            attachment(session, "task", "Events", TASK_HELP, session.work.task, on_files, clear)
        )
    if is_open and group == "prepare":
        body.append(ui.button("Reset preparation", partial(session.do, steering.reset_preparation)))
    return ui.box("section", fold, *body, key=group)
