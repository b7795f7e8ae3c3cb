"""The Regions tab: outline a region, then crop to it, hint with it, or read its curve."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource, LinearColorMapper, Range1d
from bokeh.palettes import Greys256

import kinesep as ks

from .. import style
from ..controls.rows import Rows
from ..material import pmui
from ..model import drawing
from ..model.background import Background
from ..model.state import State
from ..plots.chart import SourceLines, TimeChart
from ..plots.mosaic import Mosaic
from ..plots.sketch import OUTLINE_COLOUR, SHAPES, Sketch
from ..plots.slice_slider import SliceSlider
from ..plots.wire import send
from ..view import View

GRID = """
:host {
  grid-template-rows: minmax(0, 1fr) minmax(0, 1.2fr);
  grid-template-columns: repeat(2, minmax(0, 1fr));
  grid-template-areas: "canvas list" "canvas curves";
}
"""
HELP = (
    "Crop fits only this region. Hint starts a source there and names it, with "
    f"{ks.METHODS[drawing.HINTING_METHOD].title}. The ticked region is plotted below."
)
NO_BACKGROUND = "No background"


class Canvas(View):
    shows = (*Mosaic.shows, "regions", "region")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._mosaic = Mosaic(state, "canvas", self.invalidate, for_drawing=True)
        self._greys = LinearColorMapper(palette=Greys256, low=0, high=1, nan_color="black")
        tints = LinearColorMapper(
            palette=["#00000000", "#56B4E955", f"{OUTLINE_COLOUR}66"], low=0, high=2
        )
        self._mean, self._masks = (
            self._mosaic.add_layer(name, mapper)[0]
            for name, mapper in (("canvas", self._greys), ("region_masks", tints))
        )
        self._mosaic.hide_values()
        self._sketch = Sketch(self._mosaic.figure, self._add)
        self._shape = pmui.RadioButtonGroup(options=list(SHAPES), value="Box", **style.BUTTON)
        self.on_input(self._shape, self.invalidate)
        self._through = pmui.Checkbox(label="Through all slices", value=True, **style.BUTTON)
        self._heading = style.heading("")
        self.parts = [SliceSlider(state, "canvas-slice")]
        tools = style.row(self._shape, self._through, height=40, css_classes=["canvas"])
        self.layout = style.card(self._heading, tools, self._mosaic.pane, *self.parts)

    def _add(self, xs: np.ndarray, ys: np.ndarray) -> None:
        at = self.state.slice_index
        slices = slice(None) if self._through.value else slice(at, at + 1)
        drawing.add(self.state, *self._mosaic.to_image(xs, ys), slices)

    def draw(self) -> None:
        state, study = self.state, self.state.study
        shape = self._shape.value or "Box"
        self._sketch.use(shape)
        self._heading.object = style.captioned("Draw a region", SHAPES[shape])
        self._through.visible = study.n_slices > 1
        mean = study.planes(study.sequence, state.slice_index).mean(axis=0, dtype="f4")
        self._greys.high = float(np.quantile(np.nan_to_num(mean), 0.999)) or 1
        tints = np.zeros(study.plane_shape, np.uint8)
        for name, mask in state.regions.items():
            inside = study.planes(xr.DataArray(mask), state.slice_index)[0]
            tints[inside] = np.maximum(tints[inside], 1 + (name == state.region))
        self._mosaic.lay_out([0], ["Mean of all frames"], [style.PLAIN_TILE], [0.6])
        send(self._mean, self._mosaic.images([mean]))
        send(self._masks, self._mosaic.images([tints]))


class RegionList(View):
    shows = ("regions", "region", "background", "options")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        acts: dict[str, Any] = {
            "rename": drawing.rename,
            "Crop": drawing.crop,
            "Uncrop": drawing.uncrop,
            "Hint": drawing.hint,
            "Unhint": drawing.unhint,
            "Delete": drawing.delete,
        }
        actions: dict[str, Any] = {label: partial(act, state) for label, act in acts.items()}
        actions["tick"] = lambda name, on: state.param.update(region=name if on else "")
        self._rows, self._help = Rows("regions", actions), style.remark("")
        self._background = pmui.Select(label="Subtract from the ROI curve", **style.FIELD)
        self.on_input(self._background, self._subtract)
        self.layout = style.card(
            style.heading("Regions"), self._help, style.scrolling(self._rows), self._background
        )

    def _subtract(self, name: str) -> None:
        self.state.background = name if name in self.state.regions else ""

    def draw(self) -> None:
        state = self.state
        self._help.object = style.captioned("", HELP if state.regions else "None drawn yet.")
        self._rows.items = [
            {
                "key": name,
                "name": name,
                "ticked": name == state.region,
                "colour": OUTLINE_COLOUR if name == state.region else None,
                "detail": f"{np.count_nonzero(mask):,} pixels",
                "buttons": [
                    "Uncrop" if drawing.is_crop(state, name) else "Crop",
                    "Unhint" if drawing.is_hint(state, name) else "Hint",
                    "Delete",
                ],
            }
            for name, mask in state.regions.items()
        ]
        self._background.param.update(
            options=[NO_BACKGROUND, *state.regions],
            value=state.background or NO_BACKGROUND,
            visible=len(state.regions) > 1,
        )


class RegionCurves(TimeChart):
    shows = ("study", "frame", "highlight", "regions", "region", "background", "snapshot", "phase")

    def __init__(self, state: State) -> None:
        super().__init__(state, Range1d(), "roi", "")
        self._conventional, self._separated = (
            Background(self.invalidate),
            Background(self.invalidate),
        )
        self._roi = ColumnDataSource({"x": [], "y": []}, name="roi")
        self.figure.scatter("x", "y", source=self._roi, size=4, color=style.NEUTRAL)
        self._lines = SourceLines(self, "roi_sources")

    def draw(self) -> None:
        super().draw()
        state, roi, parts, problem = self.state, None, None, ""
        mask, background = map(state.regions.get, (state.region, state.background))
        if mask is not None:
            task = self._conventional.request(ks.roi_curve, state.study.sequence, mask, background)
            roi, problem = task.value, task.problem
            if not self.playback.moving and (result := self.playback.result) is not None:
                parts = self._separated.request(ks.source_curves, result, mask).value
        times, dots = (np.empty(0),) * 2 if roi is None else (roi["time"].values, roi.values)
        self._roi.data = {"x": times, "y": dots}
        lines = np.empty((0, 0)) if parts is None else parts.values
        if parts is None:
            self._lines.show([], np.empty(0), lines)
        else:
            self._lines.show(parts["source"].values.tolist(), parts["time"].values, lines)
        hint = problem or "Dots: its mean. Lines: each source's part"
        self.heading.object = style.captioned(state.region or "ROI curve", hint)
        self.figure.yaxis.axis_label = state.study.units
        self.fit_height(dots, lines)


class Drawing(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.parts = canvas, listing, curves = Canvas(state), RegionList(state), RegionCurves(state)
        self.layout = style.areas(
            GRID, canvas=canvas.layout, list=listing.layout, curves=curves.layout
        )

    def draw(self) -> None:
        """Its parts draw themselves."""
