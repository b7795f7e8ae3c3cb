"""From a renogram's fit to its table."""

from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr
from bokeh.models import ColumnDataSource
from bokeh.palettes import Greys256

import kinesep as ks

from ... import style
from ...controls.download import FileButton
from ...material import pmui
from ...model.choices import choices_of
from ...model.deliveries import file_name
from ...model.findings import Renal, fingerprint, renal
from ...model.state import State
from ...plots import handles
from ...plots.chart import Chart
from ...plots.kidneys import COLOURS, Box, KidneyPicture
from ...plots.naming import titles
from ...plots.scaled import ScaledTiles
from .page import Page

GRID = """
:host {
  grid-template-rows: minmax(0, 1fr) minmax(0, 1.15fr);
  grid-template-columns: minmax(0, 1fr) minmax(0, 1.6fr);
}
"""
LEGEND = "Blue is left, orange right; solid is the kidney, dotted its parenchyma, dashed the ROI."


class RenalPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state, "renal")
        self.found: Renal | None = None
        self.picture = KidneyPicture(self._move_box, self._move_pelvis)
        kidneys = style.card(
            style.heading("1. Kidneys", "Drag a box or its edges"),
            self.picture.pane,
            style.remark("Sides are the patient's. Green is parenchyma, yellow pelvis."),
            style.row(
                pmui.Button(label="Swap sides", on_click=lambda _: self.swap(), **style.TINY),
                pmui.Button(label="Propose again", on_click=lambda _: self.reset(), **style.TINY),
                margin=(4, 0),
            ),
        )

        self._sources = ScaledTiles(state, "renal_sources", Greys256, self.invalidate)
        self.blood = pmui.CheckButtonGroup(css_classes=["role-blood"], **style.BUTTON)
        self.blood.param.update(margin=(1, 0), sx={"& .MuiToggleButton-root": {"py": 0, "px": 1}})
        self.on_input(self.blood, lambda _: self._keep_roles(confirmed=None))
        self._confirm = pmui.Button(
            disable_elevation=True, on_click=lambda _: self.confirm(), **style.BUTTON
        )
        self._confirm.margin = (4, 0)
        roles = style.card(
            style.heading("3. Roles", "Which source is the blood"),
            self._sources.pane,
            style.row(style.text("Blood", width=48, sizing_mode=None, align="center"), self.blood),
            self._confirm,
        )

        hint = "Drag time zero (red line) and the uptake window (green)"
        self._chart = chart = Chart(state, "renogram", "2. Timing", hint)
        self.curves = ColumnDataSource(
            {"x": [], "y": [], "colour": [], "dash": []}, name="renogram"
        )
        chart.figure.multi_line(
            "x", "y", color="colour", line_dash="dash", line_width=1.5, source=self.curves
        )
        self.window = handles.band(chart.figure, "uptake_window", self._drag_window)
        self.time_zero = handles.line(chart.figure, "time_zero", self._set_time_zero)
        chart.footnote(LEGEND)
        self._fields = [
            self.number("Time zero (s)", self._set_time_zero),
            self.number("Uptake from (s)", partial(self._set_window_end, 0)),
            self.number("Uptake to (s)", partial(self._set_window_end, 1)),
        ]
        self.furosemide = self.number(
            "Furosemide (s)", lambda at: self.choose(furosemide=at or None)
        )
        self.furosemide.description = "On the study's clock; 0 for none"
        chart.card.append(style.row(*self._fields, self.furosemide, margin=(4, 0, 0, 0)))
        self.curves_csv = FileButton(state, "Download curves")
        self.table_head.append(self.curves_csv.button)
        self.arrange_cards(GRID, kidneys, chart.card, roles, self.table_card)

    def swap(self) -> None:
        boxes = self._chosen("boxes")
        other = {"left": "right", "right": "left"}
        self.choose(
            boxes={other[side]: box for side, box in boxes.items()},
            pelves={other[side]: box for side, box in self._chosen("pelves").items()},
            confirmed=None,
        )

    def reset(self) -> None:
        self.choose(boxes=None, pelves=None, roles=None, confirmed=None)

    def confirm(self) -> None:
        self._keep_roles(confirmed=True)

    def draw_result(self, result: xr.Dataset) -> str:
        study = self.state.study
        task, reason = self.computed(renal, result, study, choices_of(self.state))
        self.curves_csv.withdraw()
        if task.value is None:
            return reason
        self.found = found = task.value
        self.picture.show(found)
        labels = result["source"].values.tolist()
        self._sources.show(study.planes(result["images"], 0), titles(result), labels)
        self.blood.param.update(options={str(n): n for n in labels}, value=found.roles["blood"])
        self._confirm.param.update(
            label="Confirmed" if found.confirmed else "Confirm sides and roles",
            disabled=found.confirmed,
        )
        self._draw_timing(found)
        if found.table is None or found.curves is None:
            self.show_table(None, found.basis)
        else:
            self.show_table(found.table, found.basis, found.described(found.table))
            self.curves_csv.offer(
                file_name(study, "-renogram.csv"), partial(_save_curves, found.curves, found.timing)
            )
        return ""

    def _draw_timing(self, found: Renal) -> None:
        self.time_zero.place(found.time_zero)
        self.window.place(*(found.time_zero + end for end in found.window))
        for field, value in zip(self._fields, (found.time_zero, *found.window), strict=True):
            field.value = value
        self.furosemide.value = found.furosemide or 0
        self._chart.span_the_study()
        if found.curves is None:
            self.curves.data = {name: [] for name in self.curves.data}
            return
        kidneys = found.curves["kidney"]
        self.curves.data = {
            "x": [kidneys["time"].values] * 6,
            "y": [*kidneys.values.reshape(4, -1), *found.curves["parenchyma"].values],
            "colour": list(COLOURS.values()) * 3,
            "dash": ["solid", "solid", "dashed", "dashed", "dotted", "dotted"],
        }
        self._chart.figure.yaxis.axis_label = kidneys.attrs["units"]
        self._chart.fit_height(kidneys.values)

    def _keep_roles(self, confirmed: bool | None) -> None:
        if self.result is not None:
            roles = {"blood": sorted(self.blood.value or [])}
            boxes, fit = self._chosen("boxes"), fingerprint(self.result)
            self.choose(boxes=boxes, roles=roles, fit=fit, confirmed=confirmed)

    def _chosen(self, name: str) -> Any:
        """The user's choice, which may be newer than what is drawn, or else the proposal."""
        return choices_of(self.state).get(name, getattr(self.found, name))

    def _move_box(self, side: str, box: Box) -> None:
        pelves = {name: own for name, own in self._chosen("pelves").items() if name != side}
        self.choose(boxes=self._chosen("boxes") | {side: box}, pelves=pelves, confirmed=None)

    def _move_pelvis(self, side: str, box: Box) -> None:
        self.choose(pelves=self._chosen("pelves") | {side: box}, confirmed=None)

    def _set_time_zero(self, time: float) -> None:
        self.choose(time_zero=time)

    def _set_window_end(self, end: int, time: float) -> None:
        window = list(self._chosen("window"))
        window[end] = time
        self.choose(window=window)

    def _drag_window(self, *ends: int) -> None:
        self.choose(window=[end - self._chosen("time_zero") for end in sorted(ends)])


def _save_curves(curves: xr.Dataset, timing: dict[str, Any], path: Path) -> None:
    ks.save_table(ks.renal_frames(curves, **timing), path)
