"""The picture on which the two kidneys are boxed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, DataRange1d, LinearColorMapper
from bokeh.palettes import Greys256
from bokeh.plotting import figure

from .. import style
from ..island import plot_island
from ..model.findings import Renal
from . import handles
from .wire import send

COLOURS = {"left": style.colour(1), "right": style.colour(2)}
Box = list[list[int]]
OnDrag = Callable[[str, Box], object]


class KidneyPicture:
    """Row r lies at y = -r, so that the first row is at the top."""

    def __init__(self, on_kidney: OnDrag, on_pelvis: OnDrag) -> None:
        self._shape = (1, 1)
        plot: Any = figure(
            name="kidneys_plot",
            x_range=DataRange1d(range_padding=0),
            y_range=DataRange1d(range_padding=0),
            match_aspect=True,
            tools="",
            toolbar_location=None,
            sizing_mode="stretch_both",
            styles=style.SHRINK,
        )
        plot.axis.visible = plot.grid.visible = False
        plot.update(outline_line_color=None, min_border=0)
        self._source = ColumnDataSource(name="kidneys")
        self._source.data = {"image": [], "outlines": [], "dw": [], "dh": []}
        self._greys = LinearColorMapper(palette=Greys256, low=0, high=1, nan_color="black")
        tint = LinearColorMapper(
            palette=["#00000000", f"{style.colour(3)}60", f"{style.PELVIS}70"], low=0, high=2
        )
        corner = {"origin": "top_left", "anchor": "top_left", "source": self._source}
        for column, mapper in (("image", self._greys), ("outlines", tint)):
            plot.image(column, 0, 0, "dw", "dh", color_mapper=mapper, **corner)
        self.boxes = {
            side: handles.box(
                plot, f"{side}_kidney", colour, partial(self._dragged, on_kidney, side)
            )
            for side, colour in COLOURS.items()
        }
        self.pelves = {
            side: handles.box(
                plot, f"{side}_pelvis", style.PELVIS, partial(self._dragged, on_pelvis, side)
            )
            for side in COLOURS
        }
        for handle in self.pelves.values():
            handle.model.line_width = 1
        self._captions = {
            side: handles.caption(plot, side.title(), colour) for side, colour in COLOURS.items()
        }
        self.pane = plot_island(plot)

    def show(self, found: Renal) -> None:
        picture = found.picture.astype("f4")
        self._shape = rows, columns = picture.shape
        self._greys.high = float(np.nanquantile(picture, 0.999)) or 1
        outlines = np.zeros(picture.shape, "u1")
        pelves = dict(found.pelves)
        if found.curves is not None:
            outlines[found.curves["roi"].any("side").values] = 1
            outlines[found.curves["pelvis_roi"].any("side").values] = 2
            for side, region in zip(COLOURS, found.curves["pelvis_roi"].values, strict=True):
                if region.any():
                    pelves.setdefault(side, [[at.min(), at.max() + 1] for at in np.nonzero(region)])
        for side, handle in self.pelves.items():
            handle.model.visible = side in pelves
        for side, ((top, bottom), (left, right)) in pelves.items():
            self.pelves[side].place(*map(int, (-top, -bottom, left, right)))
        send(
            self._source,
            {"image": [picture], "outlines": [outlines], "dw": [columns], "dh": [rows]},
        )
        for side, box in self.boxes.items():
            box.model.visible = self._captions[side].visible = side in found.boxes
        for side, ((top, bottom), (left, right)) in found.boxes.items():
            self.boxes[side].place(-top, -bottom, left, right)
            self._captions[side].update(x=left, y=-top)

    def _dragged(
        self, act: OnDrag, side: str, top: int, bottom: int, left: int, right: int
    ) -> None:
        box = []
        for ends, size in zip(((-top, -bottom), (left, right)), self._shape, strict=True):
            start = min(max(min(ends), 0), size - 1)
            box.append([start, min(max(*ends, start + 1), size)])
        act(side, box)
