"""Controls for what comes from further files: masks, hints, a blood curve, a task."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import panel as pn

import kinesep as ks

from .. import style
from ..material import pmui
from ..model import files, opening
from ..model.reader import Request
from ..model.state import State
from .picker import picker

TASK_HELP = "A table of onsets and durations. Each time course is correlated with its response."


class Attachment:
    """A file picker that says what it holds, and can be emptied."""

    def __init__(
        self,
        name: str,
        label: str,
        help_line: str,
        on_files: Callable[[files.Files], object],
        on_clear: Callable[[], object],
    ) -> None:
        self._label = label
        self._title = style.text(align="center", css_classes=[f"attached-{name}"])
        self._clear = pmui.Button(label="Clear", on_click=lambda _: on_clear(), **style.TINY)
        self.layout = pn.Column(
            style.row(self._title, self._clear),
            picker(name, on_files),
            style.remark(help_line),
            margin=(6, 0),
            **style.WIDE,
        )

    def show(self, chosen: Any, resolved: Any = None) -> None:
        self._title.object = style.captioned(self._label, _describe(chosen))
        self._clear.visible = chosen is not None


def for_task(state: State) -> Attachment:
    clear = partial(state.param.update, task=None)
    return Attachment("task", "Events", TASK_HELP, partial(opening.open_events, state), clear)


def for_option(state: State, option: ks.Option) -> Attachment:
    naming = " Each mask is named after the organs in its file's name." * (option.kind == "masks")
    on_files, clear = partial(attach, state, option), partial(state.set_option, option.name, None)
    return Attachment(option.name, option.label, option.help + naming, on_files, clear)


def attach(state: State, option: ks.Option, given: files.Files) -> None:
    """Read the option's value in the background. Hints add to those already there."""

    def adopt(value: Any) -> None:
        if option.kind == "masks":
            value = {**state.options.get(option.name, {}), **value}
        state.set_option(option.name, value)

    read = ks.read_input if option.kind == "curve" else ks.read_mask
    load = partial(files.read_one, given, read)
    if option.kind == "masks":
        load = partial(files.read_hints, given, list(state.options.get(option.name, ())))
    state.reader.submit(Request(option.label.lower(), load, adopt))


def _describe(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, Mapping):
        return ", ".join(map(str, value))
    if np.ndim(value) > 1:
        return f"{np.count_nonzero(value):,} pixels"
    return f"{getattr(value, 'name', None) or 'a curve'}, {len(value):,} samples"
