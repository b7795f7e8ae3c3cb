"""A control for each of the engine's options, built from its declaration."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

import kinesep as ks

from ..session import opening
from ..session.session import Session
from ..work import steering, typed
from ..work.files import Files
from ..work.settings import FILE_KINDS
from . import elements as ui
from .elements import Act, Element

STEPS_PER_DECADE = 2
LINEAR_STEPS = 100
AXES = ("slices", "rows", "columns")


def control(session: Session, option: ks.Option, settled: Any) -> Element:
    """Shows the user's choice, or else the default, or else what the engine has `settled` on."""
    chosen, css = session.work.recipe.options.get(option.name), f"option-{option.name}"
    act = partial(session.do, steering.set_option, option.name, gesture=option.name)
    if option.kind in FILE_KINDS:
        naming = " Each mask is named after the organs in its file's name." * (
            option.kind == "masks"
        )
        on_files = partial(opening.open_option, session, option)
        return attachment(
            session,
            option.name,
            option.label,
            option.help + naming,
            chosen,
            on_files,
            partial(act, None),
        )
    if option.kind in ("range", "box"):
        spans = (
            _time_range(session, chosen, act)
            if option.kind == "range"
            else _crop(session, chosen, settled, act)
        )
        return ui.box(f"option {css}", *spans, key=option.name)
    value = next((v for v in (chosen, option.default, settled) if v is not None), None)
    label = f"{option.label} ({option.symbol})" if option.symbol else option.label
    if option.kind == "choice":
        shown = ui.select(
            label, dict(zip(option.choices, option.choices, strict=True)), value, act, css
        )
    elif option.kind == "indices":
        listed = ", ".join(map(str, chosen or ()))
        shown = ui.entry(label, listed, lambda words: act(typed.indices(words, label)), css)
        return ui.box("option", shown, ui.remark(option.help), key=option.name)
    elif option.kind == "flag":
        shown = ui.checkbox(label, value, act, css)
    elif option.slider:
        automatic = " (auto)" * (chosen is None and option.default is None)
        label += f": {'' if value is None else f'{value:.3g}'}{automatic}"
        shown = _slider(option, option.slider, label, value, act, css)
    else:
        shown = ui.number(label, option.default if chosen is None else chosen, act, css)
    auto = option.default is None and ui.button(
        "Auto", partial(act, None), enabled=chosen is not None, css="tiny"
    )
    return ui.box("option", ui.row(shown, auto), ui.remark(option.help), key=option.name)


def attachment(
    session: Session,
    name: str,
    label: str,
    help_line: str,
    value: Any,
    on_files: Callable[[Files], object],
    clear: Callable[[], object],
) -> Element:
    """A file picker that says what it holds, and can be emptied."""
    title = ui.text(label, _described(value), f"attached-{name} grow")
    return ui.box(
        "option",
        ui.row(title, value is not None and ui.button("Clear", clear, css="tiny")),
        ui.picker(name, on_files, session.may_see_paths),
        ui.remark(help_line),
        key=name,
    )


def _described(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, Mapping):
        return ", ".join(map(str, value))
    if "trial_type" in getattr(value, "dims", ()):
        return ", ".join(value["trial_type"].values[1:]) or "of one type"
    if "confound" in getattr(value, "dims", ()):
        return f"{value.sizes['confound']:,} columns"
    if np.ndim(value) > 1:
        return f"{np.count_nonzero(value):,} pixels"
    return f"{getattr(value, 'name', None) or 'a curve'}, {len(value):,} samples"


def _slider(
    option: ks.Option, span: tuple[float, float], label: str, value: Any, act: Act, css: str
) -> Element:
    low, high = span
    if not option.log:
        whole = option.kind == "int"
        step = 1 if whole else (high - low) / LINEAR_STEPS
        at = low if value is None else value
        return ui.slider(label, at, span, lambda at: act(round(at) if whole else at), css, step)
    # A default below the scale gets one more stop, so that it can be dragged back to.
    step, has_stop = 1 / STEPS_PER_DECADE, option.default is not None and option.default < low
    first, last = math.log10(low) - step * has_stop, math.log10(high)

    def choose(at: float) -> None:
        act(None if has_stop and at <= first else float(f"{10**at:.3g}"))

    at = math.log10(value) if value else first
    return ui.slider(label, max(at, first), (first, last), choose, css, step)


def _span(label: str, span: tuple[int, int], size: int, act: Act) -> Element:
    """Two handles, which pick the first and the last index."""
    look = {"label": label, "value": span, "min": 0, "max": size - 1}
    return Element(
        "span",
        look,
        acts={"input": lambda ends: act(sorted(np.clip(ends, 0, size - 1).astype(int).tolist()))},
    )


def _time_range(session: Session, chosen: Any, act: Act) -> list[Element]:
    """Steps by frames, so that short early frames can be picked as well as long late ones."""
    study = session.work.study
    times, whole = study.times, [0, len(study.times) - 1]
    first, stop = study.sequence.indexes["time"].slice_locs(*chosen or (None, None))
    first, last = np.clip((first, stop - 1), 0, len(times) - 1).tolist()
    label = f"Time range: {times[first]:.5g} to {times[last]:.5g} {study.time_units}"
    return [
        _span(
            label,
            (first, last),
            len(times),
            lambda ends: act(None if ends == whole else times[ends].tolist()),
        )
    ]


def _crop(session: Session, chosen: Any, settled: Any, act: Act) -> list[Element]:
    sizes = session.work.study.sequence.shape[1:]
    whole = [[0, size] for size in sizes]

    def spans() -> list[list[int]]:
        # A notebook may give slices or names, which the fit turns into pairs.
        now = session.work.recipe.options.get("box", whole)
        is_plain = isinstance(now, list) and all(isinstance(span, list) for span in now)
        return now if is_plain else settled or whole

    def choose(axis: int, ends: list[int]) -> None:
        box = [[ends[0], ends[1] + 1] if at == axis else span for at, span in enumerate(spans())]
        act(None if box == whole else box)

    sliders = []
    for axis, (name, size, (first, stop)) in enumerate(
        zip(AXES[-len(sizes) :], sizes, spans(), strict=True)
    ):
        name = "views" if name == "slices" and session.work.study.views else name
        start = int(name in ("slices", "views"))  # the slice slider counts from 1
        label = f"Crop {name}: {first + start} to {stop - 1 + start}"
        sliders += [_span(label, (first, stop - 1), size, partial(choose, axis))] * (size > 1)
    return sliders
