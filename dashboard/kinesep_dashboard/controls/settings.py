"""The method and its options."""

from collections import defaultdict
from functools import partial
from typing import Any

import panel as pn

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.fit_settings import FILE_KINDS, INITIAL, belongs_to_study
from ..model.state import State
from ..view import View
from . import attachments
from .option import OptionControl
from .spans import BoxControl, TimeRangeControl

ALWAYS_VISIBLE = "sources"
GROUP_TITLES = {
    "prepare": "Preparation",
    "guidance": "Hints and blood",
    "task": "Task",
    "images": "Image prior",
    "curves": "Curve prior",
    "kernels": "Kernel prior",
    "input": "Input prior",
    "noise": "Noise prior",
}
SPAN_CONTROLS = {"range": TimeRangeControl, "box": BoxControl}
FOLDS_STYLE = {
    "& .MuiAccordionSummary-root": {"minHeight": 30, "px": 0},
    "& .MuiAccordionSummary-content": {"my": 0},
    "& .MuiAccordionDetails-root": {"p": 0},
    "& .MuiTypography-subtitle2": {"fontWeight": 700},
}


class Settings(View):
    shows = ("study", "method", "options", "task", "snapshot", "phase", "painted")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        titles = {method.title: name for name, method in ks.METHODS.items()}
        self._method = pmui.Select(
            label="Method", options=titles, size="small", margin=(12, 0, 2, 0), **style.WIDE
        )
        self._method.css_classes = ["method"]
        self.on_input(self._method, state.set_method)
        self._built_for, self._study = "", state.study
        self._controls: dict[str, Any] = {}
        self._sections: dict[str, pn.Column] = {}
        self._open = {"images", "task"}
        self._ahead: set[str] = set()
        self._body = pn.Column(**style.WIDE)
        self.layout = pn.Column(self._method, self._body, **style.WIDE)

    def draw(self) -> None:
        state, playback, snapshot = self.state, self.playback, self.playback.snapshot
        added = []
        if is_new := state.method != self._built_for:
            unseen = playback.on_screen and playback.seen is not playback.runner.run
            if self._built_for and unseen and playback.moving and not playback.stale:
                self.invalidate()  # the new method's first picture goes before its controls
                return
            self._built_for = self._method.value = state.method
            added = self._build(ks.METHODS[state.method])
        if state.study is not self._study and "prepare" in self._sections:
            self._sections["prepare"].objects = []  # its sliders span the last study
            self._ahead -= {"prepare"}
        self._study = state.study
        # Sections fill when first opened or at rest, which keeps the page quick to load.
        if state.painted and not self._sections:
            added += self._build_folds()
        if added:
            self._body.objects = added if is_new else [*self._body, *added]
        for group, body in self._sections.items():
            if group in self._open | self._ahead and not body.objects:
                body.objects = self._fill(group)
        current = snapshot is not None and self.playback.phase not in ("starting", "failed")
        resolved = snapshot.attrs["options"] if current else {}
        chosen = {**state.options, "task": state.task}
        for name, control in self._controls.items():
            control.show(chosen.get(name), resolved.get(name))

    def build_ahead(self) -> bool:
        empty = [group for group, body in self._sections.items() if not body.objects]
        self._ahead.update(empty[:1])
        self.outdated |= bool(empty)
        return bool(empty)

    def _build(self, method: ks.Method) -> list[Any]:
        self._controls, self._sections, self._ahead = {}, {}, set()
        self._groups: dict[str, list[ks.Option]] = defaultdict(list)
        if method.signed:
            self._groups["task"] = []
        for option in method.options:
            if option.name == INITIAL:
                continue  # the drawer of sources sets it
            guides = belongs_to_study(option) and option.group != "prepare"
            self._groups["guidance" if guides else option.group].append(option)
        return [style.remark(method.summary), *self._fill(ALWAYS_VISIBLE)]

    def _build_folds(self) -> list[Any]:
        groups = [group for group in self._groups if group != ALWAYS_VISIBLE]
        order = sorted(groups, key=[*GROUP_TITLES, *groups].index)
        self._sections = {
            g: pn.Column(*self._fill(g) if g in self._open else (), **style.WIDE) for g in order
        }
        titles = [GROUP_TITLES.get(group, group.capitalize()) for group in order]
        folds = pmui.Accordion(
            *zip(titles, self._sections.values(), strict=True),
            active=[index for index, group in enumerate(order) if group in self._open],
            disable_gutters=True,
            elevation=0,
            title_variant="subtitle2",
            margin=(4, 0),
            sx=FOLDS_STYLE,
            **style.WIDE,
        )

        def note_open(event: Any) -> None:
            self._open = (self._open - set(order)) | {order[index] for index in event.new}
            self.invalidate()

        folds.param.watch(note_open, "active")
        return [folds, _button("Reset to defaults", self.state.reset_options)]

    def _fill(self, group: str) -> list[Any]:
        # Spans first: they are what most studies need.
        options = sorted(self._groups[group], key=lambda option: option.kind not in SPAN_CONTROLS)
        controls = {option.name: self._control(option) for option in options}
        if group == "task":
            controls["task"] = attachments.for_task(self.state)
        self._controls |= controls
        layouts = [control.layout for control in controls.values()]
        if group == "prepare":
            layouts.append(_button("Reset preparation", self.state.reset_preparation))
        return layouts

    def _control(self, option: ks.Option) -> Any:
        on_change = partial(self.state.set_option, option.name)
        if option.kind in FILE_KINDS:
            return attachments.for_option(self.state, option)
        if option.kind in SPAN_CONTROLS:
            return SPAN_CONTROLS[option.kind](option, self.state.study, on_change)
        return OptionControl(option, on_change)


def _button(label: str, act: Any) -> pmui.Button:
    return pmui.Button(label=label, variant="outlined", on_click=lambda _: act(), **style.FIELD)
