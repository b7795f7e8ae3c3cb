"""Patlak and Logan analysis of a fit, by source and by pixel."""

from functools import partial
from html import escape

import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource
from bokeh.palettes import Viridis256

import kinesep as ks

from ... import style
from ...controls.attachments import Attachment
from ...material import pmui
from ...model import files
from ...model.choices import choices_of
from ...model.findings import PLOTS, Pet, as_choice, pet_with_maps, read_samples, slopes
from ...model.reader import Request
from ...model.state import State
from ...plots import handles
from ...plots.chart import Chart
from ...plots.scaled import ScaledTiles
from ...plots.slice_slider import SliceSlider
from .page import Page

GRID = """
:host {
  grid-template-rows: minmax(0, 1.25fr) minmax(0, 1fr);
  grid-template-columns: repeat(2, minmax(0, 1fr));
}
"""
BLOOD_HELP = "A table of times and activities. Without it, Ki and VT are only relative."
UNITS = ("Bq/ml", "kBq/ml", "MBq/ml", "nCi/ml", "µCi/ml", "SUV")
UNSTATED = "not stated"
# What the user can say where the files do not.
STATEMENTS = {
    "image_units": ("Image's unit", UNITS),
    "blood_units": ("Samples' unit", UNITS),
    "blood_kind": ("Samples are", ks.BLOOD_KINDS),
}
AXES = {
    "Patlak Ki": ("∫Cp / Cp (min)", "C / Cp"),
    "Logan VT": ("∫Cp / C (min)", "∫C / C (min)"),
}


class PetPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state, "pet")
        clear = partial(self.choose, blood=None)
        self._blood = Attachment("blood", "Blood samples", BLOOD_HELP, self.open_blood, clear)
        self._phantom = pmui.Button(
            label="Use the phantom's blood", on_click=lambda _: self.use_phantom(), **style.TINY
        )
        self._input = chart = Chart(state, "pet_input", "Input", "Drag t* (red line)")
        self.input = ColumnDataSource({"x": [], "y": []}, name="pet_input")
        self.samples = ColumnDataSource({"x": [], "y": []}, name="pet_samples")
        chart.figure.scatter("x", "y", source=self.samples, color=style.NEUTRAL, size=5)
        chart.figure.line("x", "y", source=self.input, color=style.colour(6), line_width=2)
        self.t_star = handles.line(chart.figure, "t_star", self._set_t_star)
        self._field = self.number("t* (s)", self._set_t_star)
        self.statements = {name: self._statement(name) for name in STATEMENTS}
        self._statements = style.row(*self.statements.values(), visible=False)
        timing = style.row(self._field, self._phantom, margin=(4, 0, 0, 0))
        chart.card.extend([timing, self._blood.layout])
        self.table_card.insert(1, self._statements)

        self.plot = pmui.RadioButtonGroup(
            options=list(PLOTS), value=next(iter(PLOTS)), **style.BUTTON
        )
        self.plot.sx = {"whiteSpace": "nowrap"}
        self.on_input(self.plot, lambda title: self.choose(plot=title))
        self._lines = chart = Chart(state, "graphical", "Plot", "Filled points are fitted")
        self.points = ColumnDataSource({"x": [], "y": [], "colour": [], "fill": []}, name="points")
        self.lines = ColumnDataSource({"x": [], "y": [], "colour": []}, name="lines")
        chart.figure.scatter(
            "x", "y", color="colour", fill_alpha="fill", size=6, source=self.points
        )
        chart.figure.multi_line("x", "y", color="colour", line_width=1.5, source=self.lines)
        chart.card[0] = style.row(chart.heading, self.plot)
        self._legend = style.text()
        chart.card.append(self._legend)

        self.map = ScaledTiles(state, "pet_map", Viridis256, self.invalidate)
        self.map.add_colour_bar()
        self._map_heading = style.heading("Map")
        self.parts = [SliceSlider(state, "pet-slice")]
        picture = style.card(self._map_heading, self.map.pane, *self.parts)
        self.arrange_cards(GRID, self._input.card, chart.card, self.table_card, picture)

    def open_blood(self, given: files.Files) -> None:
        load = partial(files.read_one, given, read_samples)
        self.state.reader.submit(Request("blood samples", load, self._adopt))

    def use_phantom(self) -> None:
        if (truth := self.state.study.truth) is not None:
            self._adopt(truth["blood"].rename(sample_time="time").rename("the phantom's blood"))

    def draw_result(self, result: xr.Dataset) -> str:
        state, choices = self.state, choices_of(self.state)
        place = state.study.place(state.slice_index)
        task, reason = self.computed(pet_with_maps, result, choices, place)
        if task.value is None:
            return reason
        found, maps = task.value
        self.plot.value = title = choices.get("plot", next(iter(PLOTS)))
        self._draw_input(found)
        self._draw_statements(found)
        self._draw_lines(found.lines[title], title)
        self._legend.object = _legend(result)
        self._draw_map(maps[title], title)
        self.show_table(found.table, found.basis)
        return ""

    def _adopt(self, samples: xr.DataArray) -> None:
        self.choose(blood=as_choice(samples), blood_units=None, blood_kind=None)

    def _statement(self, name: str) -> pmui.Select:
        label, answers = STATEMENTS[name]
        select = pmui.Select(
            label=label, options=[UNSTATED, *answers], value=UNSTATED, **style.FIELD
        )
        select.css_classes = [f"state-{name}"]
        self.on_input(select, lambda said: self.choose(**{name: said if said in answers else None}))
        return select

    def _draw_statements(self, found: Pet) -> None:
        choices, kind = choices_of(self.state), found.blood.attrs.get("scaled_to")
        self._statements.visible = found.samples is not None
        stated = {
            "image_units": self.state.study.units != "a.u.",
            "blood_units": bool(choices.get("blood", {}).get("units")),
        }
        known = {"blood_kind": kind if kind in ks.BLOOD_KINDS else UNSTATED} | choices
        for name, select in self.statements.items():
            select.param.update(visible=not stated.get(name), value=known.get(name, UNSTATED))

    def _set_t_star(self, time: float) -> None:
        self.choose(t_star=time)

    def _draw_input(self, found: Pet) -> None:
        truth, samples = self.state.study.truth, found.samples
        self._blood.show(samples)
        self._phantom.visible = samples is None and truth is not None and "blood" in truth
        self.input.data = {"x": found.blood["time"].values, "y": found.blood.values}
        x, y = ([], []) if samples is None else (samples["time"].values, samples.values)
        self.samples.data = {"x": x, "y": y}
        self.t_star.place(found.t_star)
        self._field.value = round(found.t_star, 1)
        self._input.span_the_study()
        self._input.figure.yaxis.axis_label = found.blood.attrs.get("units", "")
        self._input.fit_height(found.blood.values, np.array(y))

    def _draw_lines(self, line: xr.Dataset, title: str) -> None:
        x, y, used = line["plot_x"].values, line["plot_y"].values, line["used"].values
        colours = [style.colour(label) for label in line["source"].values]
        self.points.data = {
            "x": x.ravel(),
            "y": y.ravel(),
            "colour": colours * len(x),
            "fill": np.repeat(used * 1.0, len(colours)),
        }
        fitted = slopes(line, title).values * x[used] + line["intercept"].values
        self.lines.data = {"x": list(x[used].T), "y": list(fitted.T), "colour": colours}
        # Early points of a Logan plot can lie far out, so the fitted ones set the axes.
        shown = used if used.any() else ~used
        reach = np.nanmax(np.where(np.isfinite(x[shown]), x[shown], 0), initial=0)
        plot = self._lines.figure
        plot.x_range.update(start=0, end=1.05 * float(reach) or 1)
        plot.xaxis.axis_label, plot.yaxis.axis_label = AXES[title]
        self._lines.fit_height(y[shown])

    def _draw_map(self, values: xr.DataArray, title: str) -> None:
        finite = values.values[np.isfinite(values.values)]
        remark = values.attrs["units"] if len(finite) else f"none: {values.attrs.get('reason', '')}"
        self._map_heading.object = style.captioned(f"Map of {title}", remark)
        # A few noisy pixels must not set the scale.
        top = float(np.quantile(finite, 0.995)) if len(finite) else 0
        self.map.scale.high = top if top > 0 else 1
        self.map.show(values.values.reshape(1, *self.state.study.plane_shape), [title])


def _legend(result: xr.Dataset) -> str:
    pairs = zip(result["source"].values, ks.source_names(result), strict=True)
    return " ".join(
        f'<span style="color: {style.colour(label)}">●</span>&nbsp;{escape(name)}'
        for label, name in pairs
    )
