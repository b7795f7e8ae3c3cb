"""The Compare tab: the history of fits, and the ticked ones side by side."""

from html import escape
from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource, HoverTool, LinearColorMapper, Range1d
from bokeh.palettes import Greys256

import kinesep as ks

from .. import style
from ..controls.rows import Rows
from ..model.background import Background
from ..model.shelf import MOST_COMPARED, MOST_FITS, Fit
from ..model.state import State
from ..plots.chart import TimeChart
from ..plots.mosaic import Mosaic
from ..plots.naming import titles
from ..plots.pointer import emphasis, highlight_on_hover
from ..plots.slice_slider import SliceSlider
from ..plots.wire import send, send_rows
from ..view import View

GRID = """
:host {
  grid-template-rows: minmax(0, 1.2fr) minmax(0, 1fr);
  grid-template-columns: 270px minmax(0, 1.4fr) minmax(0, 1fr);
  grid-template-areas: "fits images images" "fits curves settings";
}
@container (max-width: 1000px) {
  :host { grid-template-areas: "fits images images" "settings curves curves" }
}
"""
CURVE_KEYS = ("x", "y", "colour", "dash", "alpha", "title")
MOST_COLUMNS = 12
LINE_MARKS = ("———", "– – –", "· · · ·", "– · – ·")  # as in style.DASHES
HELP = (
    f"Each finished fit is kept, up to {MOST_FITS} besides the pinned ones. Tick up to "
    f"{MOST_COMPARED} to compare. Pinned fits are saved with the workspace."
)


class FitList(View):
    shows = ("fits", "ticked", "phase")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        shelf = state.shelf
        actions: dict[str, Any] = {
            "tick": shelf.tick,
            "rename": lambda n, name: shelf.change(n, name=name.strip() or f"Fit {n}"),
            "Pin": lambda number: shelf.change(number, pinned=True),
            "Unpin": lambda number: shelf.change(number, pinned=False),
            "Restore": lambda number: state.restore(shelf[number]),
        }
        self._rows = Rows("fits", actions)
        self.layout = style.card(
            style.heading("History"), style.remark(HELP), style.scrolling(self._rows)
        )

    def draw(self) -> None:
        shelf, shown = self.state.shelf, self.playback.result
        compared = shelf.compared
        self._rows.items = [
            {
                "key": fit.number,
                "name": fit.name,
                "detail": _summary(fit),
                "ticked": fit in compared,
                "current": shown is not None and not self.playback.moving and fit.repeats(shown),
                "buttons": ["Unpin" if fit.pinned else "Pin", "Restore"],
            }
            for fit in reversed(shelf.fits)
        ]


class OverlaidCurves(TimeChart):
    shows = ("study", "frame")

    def __init__(self, state: State) -> None:
        hint = "Colour: source. Line: fit"
        super().__init__(state, Range1d(), "compared_curves", "Curves", hint)
        columns: dict[str, Any] = {k: [] for k in CURVE_KEYS}
        self._source = ColumnDataSource(columns, name="compared_curves")
        marks = {"color": "colour", "alpha": "alpha", "line_dash": "dash", "line_width": 2}
        lines = self.figure.multi_line("x", "y", source=self._source, **marks)
        self.figure.add_tools(HoverTool(renderers=[lines], tooltips="@title"))

    def overlay(self, fits: list[Fit], aligned: list[xr.Dataset]) -> None:
        rows = [
            (result["time"].values, curve, style.colour(label), dash, alpha, f"{fit.name}: {title}")
            for fit, result, dash in zip(fits, aligned, style.DASHES, strict=False)
            for label, curve, title in zip(
                result["source"].values.tolist(),
                result["curves"].values,
                titles(result),
                strict=True,
            )
            for alpha in [1.0 if self.state.highlight in (None, label) else 0.15]
        ]
        send_rows(self._source, CURVE_KEYS, rows)
        self.figure.yaxis.axis_label = self.state.study.units
        self.fit_height(*(row[1] for row in rows))


class Compare(View):
    shows = (*Mosaic.shows, "fits", "ticked", "highlight")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._aligned = Background(self.invalidate)
        self._mosaic = Mosaic(state, "compared", self.invalidate)
        self._greys = LinearColorMapper(palette=Greys256, low=0, high=1, nan_color="#7F8A9622")
        self._images, _ = self._mosaic.add_layer("compared", self._greys)
        highlight_on_hover(self._mosaic.figure, self._mosaic.borders, state)
        self._heading, self._table = style.heading(""), style.text(css_classes=["differences"])
        fits, self._curves = FitList(state), OverlaidCurves(state)
        slices = SliceSlider(state, "compared-slice")
        self.parts = [fits, self._curves, slices]
        self.layout = style.areas(
            GRID,
            fits=fits.layout,
            images=style.card(self._heading, self._mosaic.pane, slices),
            curves=self._curves.layout,
            settings=style.card(style.heading("What differs"), style.scrolling(self._table)),
        )

    def draw(self) -> None:
        fits = self.state.shelf.compared
        task = self._aligned.request(_align, {fit.number: fit for fit in fits})
        aligned = task.value or []
        hint = "A row for each fit. Like sources share a column and a colour"
        if len(fits) < 2:
            hint = "Change a setting for a second fit, or tick two in the history"
        self._heading.object = style.captioned("Side by side", task.problem or hint)
        self._show_images(fits, aligned)
        self._curves.overlay(fits, aligned)
        self._table.object = _differences(fits)

    def _show_images(self, fits: list[Fit], aligned: list[xr.Dataset]) -> None:
        state = self.state
        columns = sorted(
            {label for result in aligned for label in result["source"].values.tolist()}
        )
        columns = columns[:MOST_COLUMNS]
        absent = np.full(state.study.plane_shape, np.nan, "f4")
        planes, names = [], []
        for fit, result in zip(fits, aligned, strict=False):
            images = state.study.planes(result["images"], state.slice_index).astype("f4")
            labels = result["source"].values.tolist()
            found = dict(zip(labels, zip(images, titles(result), strict=True), strict=True))
            for label in columns:
                plane, title = found.get(label, (absent, "no match"))
                planes.append(plane)
                names.append(f"{fit.name[:14]}: {title}" if label == columns[0] else title)
        labels = columns * len(aligned)
        self._greys.low = -1 if any(ks.METHODS[fit.method].signed for fit in fits) else 0
        colours, alphas = list(map(style.colour, labels)), emphasis(labels, state.highlight)
        self._mosaic.lay_out(labels, names, colours, alphas, columns=len(columns))
        send(self._images, self._mosaic.images(planes))


def _align(fits: dict[int, Fit]) -> list[xr.Dataset]:
    return ks.align([fit.result for fit in fits.values()])


def _brief(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:.3g}"
    if isinstance(value, list | tuple):
        return (" × " if isinstance(value[0], list | tuple) else " to ").join(map(_brief, value))
    return str(value) if isinstance(value, str | int) else "given"


def _summary(fit: Fit) -> str:
    settings = [f"{name} {_brief(value)}" for name, value in fit.options.items()]
    return " · ".join([fit.method, f"sources: {fit.result.sizes['source']}", *settings])


def _differences(fits: list[Fit]) -> str:
    """A table of the settings that differ, marked where they depart from the first fit's."""
    if len(fits) < 2:
        return ""
    labels = {o.name: o.label for fit in fits for o in ks.METHODS[fit.method].options}
    head = "".join(
        f"<th>{escape(fit.name)}<br>{mark}</th>"
        for fit, mark in zip(fits, LINE_MARKS, strict=False)
    )
    marked = ' class="differs" style="background: #E69F0044; font-weight: 700"'
    rows = [
        f"<tr><td>{escape(labels.get(name, name.capitalize()))}</td>"
        + "".join(f"<td{marked * (v != values[0])}>{escape(_brief(v))}</td>" for v in values)
        + "</tr>"
        for name, values in ks.differing_settings([fit.result for fit in fits]).items()
    ]
    body = "".join(rows) or "<tr><td>The settings are the same</td></tr>"
    table = '<table cellpadding="3" style="width: 100%; text-align: left; font-size: 12px">'
    return f"{table}<tr><th></th>{head}</tr>{body}</table>"
