"""Offers the report, and the code and files that give the fit again."""

from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import panel as pn
import xarray as xr

import kinesep as ks

from .. import style
from ..controls.download import FileButton
from ..export.report import save_report
from ..model.choices import choices_of
from ..model.deliveries import file_name
from ..model.findings import Renal, for_report
from ..model.recipe import SAVED_RESULT, recipe
from ..model.state import State
from ..model.study import Study
from .finished import FinishedView

CODE = (
    "margin: 0; padding: 10px; border-radius: 6px; background: rgba(127, 138, 150, 0.12); "
    "white-space: pre-wrap; font-size: 12.5px; user-select: all"
)
REPORT = "One HTML file that opens offline, with the sources, their curves, notes and settings."
NO_TABLE = "To add a table of quantities, visit the Quantities tab first."
TABLE = "It also holds the table from the Quantities tab."
NEEDS_STUDY = "The code reads the study from this download. Put it in the folder where you run it."
NEEDS_RESULT = (
    "Masks, curves and starting sources cannot be written as code, so it takes them from the "
    f"saved result. Put {SAVED_RESULT} in the folder where you run it."
)


class Export(FinishedView):
    shows = (*FinishedView.shows, "extras")

    def __init__(self, state: State) -> None:
        super().__init__(state, "export")
        self.report = FileButton(state, "Download report")
        self.report.button.variant = "contained"
        self.study = FileButton(state, "Download study")
        self.fit = FileButton(state, f"Download {SAVED_RESULT}")
        self.python = style.text(css_classes=["export-python"])
        self.command = style.text(css_classes=["export-command"])
        self._contents = style.text()
        self.study_row = style.row(self.study.button, style.text(NEEDS_STUDY, align="center"))
        self.fit_row = style.row(self.fit.button, style.text(NEEDS_RESULT, align="center"))
        self.body.styles = {"gap": f"{style.GAP}px"}
        self.body.objects = [
            _section(style.heading("Report", ks.RESEARCH_USE), self._contents, self.report.button),
            _section(
                style.heading("Repeat this fit", "Click the code to select it"),
                self.study_row,
                self.fit_row,
                style.remark("In Python"),
                self.python,
                style.remark("In a shell"),
                self.command,
            ),
        ]
        self.report.button.align = "start"

    def draw_result(self, result: xr.Dataset) -> str:
        study, choices = self.state.study, choices_of(self.state)
        code = recipe(study, result, self.state.may_see_paths)
        self.python.object, self.command.object = (
            f'<pre style="{CODE}">{escape(lines)}</pre>' for lines in (code.python, code.command)
        )
        self.study_row.visible, self.fit_row.visible = code.needs_study, code.needs_result
        self._contents.object = f"{REPORT} {TABLE if choices else NO_TABLE}"
        self.report.offer(
            file_name(study, "-report.html"), partial(_report, study, result, choices)
        )
        self.study.offer(file_name(study, "-study.nc"), partial(ks.save, study.sequence))
        self.fit.offer(SAVED_RESULT, partial(ks.save, result))
        return ""


def _section(*content: Any) -> pn.Column:
    card = style.card(*content)
    card.param.update(styles={**card.styles, "gap": "6px", "padding": "10px"}, **style.WIDE)
    return card


def _report(study: Study, result: xr.Dataset, choices: dict[str, Any], path: Path) -> None:
    from ..views import kidneys

    found, view = for_report(result, study, choices), None
    if isinstance(found, Renal) and found.curves is not None and found.table is not None:
        view = kidneys(found.curves, **found.timing)
    table, basis = (None, found) if isinstance(found, str) else (found.table, found.basis)
    save_report(result, path, table, title=study.title, basis=basis, view=view)
