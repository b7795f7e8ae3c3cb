"""Chooses the study: an example, a path or an upload, and its timing if it has none."""

import re
from functools import partial
from pathlib import Path

import panel as pn

import kinesep as ks

from .. import style
from ..material import pmui
from ..model import opening
from ..model.state import State
from ..view import View
from .picker import picker, text_field, upload_button

SCHEDULE = re.compile(r"\d[\w\s.,;+×*]{0,200}")
TIMING_HELP = "Frame lengths in seconds, like 30x2, 40x15, then Enter; or a table."


class Opener(View):
    shows = ("study", "busy", "problem")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._studies = pmui.Select(label="Study", **style.FIELD)
        self.on_input(self._studies, self._open_example)
        self._summary = style.text(margin=(0, 0, 4, 0), css_classes=["summary"])
        self._timing = pn.Column(css_classes=["timing"], **style.WIDE)
        files = picker("study", partial(opening.open_files, state))
        self.layout = pn.Column(self._studies, self._summary, files, self._timing, **style.WIDE)

    def draw(self) -> None:
        state = self.state
        if state.reader.busy:
            return
        self._summary.object = style.captioned("", state.study.summary)
        name = state.study.name if self.state.may_see_paths else state.study.title
        self._studies.param.update(
            options=list(dict.fromkeys([*ks.phantoms.EXAMPLES, name])), value=name
        )
        if not opening.awaiting_timing(state):
            self._timing.objects = []
        elif not self._timing.objects:
            schedule = text_field("Timing", self._set_schedule)
            table = upload_button(partial(opening.set_timing, state), "Table")
            self._timing.objects = [style.row(schedule, table), style.remark(TIMING_HELP)]

    def _open_example(self, label: str) -> None:
        if label in ks.phantoms.EXAMPLES:
            opening.open_example(self.state, label)

    def _set_schedule(self, text: str) -> None:
        # The engine takes any other text for a path, which a remote visitor may not open.
        if self.state.may_see_paths or (SCHEDULE.fullmatch(text) and not Path(text).exists()):
            opening.set_timing(self.state, text)
        else:
            self.state.reader.problem = f"That is no timing. {TIMING_HELP}"
