"""The Composite tab: every source in its colour in one picture, from three sides for a volume."""

from typing import Any

import numpy as np
from bokeh import events
from bokeh.models import ColumnDataSource, DataRange1d
from bokeh.plotting import figure

from .. import style
from ..controls.editor import SourceList
from ..island import plot_island
from ..model.state import State
from ..model.study import Study
from ..plots.wire import send_rows
from ..view import View

GRID = """
:host {
  grid-template-rows: minmax(0, 1fr);
  grid-template-columns: minmax(0, 1fr) 220px;
  grid-template-areas: "picture legend";
}
"""
# The axes of (slice, row, column) that run down and across each cut.
CUTS = ((1, 2), (1, 0), (0, 2))
KEYS = ("image", "x", "y", "dw", "dh", "title", "mark_x", "mark_y")
AXIS_NAMES = ("Slice", "Row", "Column")


def blend(planes: np.ndarray, labels: list[int]) -> np.ndarray:
    """The planes' colours added up as light, packed for Bokeh."""
    colours = [list(bytes.fromhex(style.colour(label)[1:])) for label in labels]
    light = np.tensordot(np.abs(planes), np.reshape(colours, (-1, 3)), (0, 0))
    rgba = np.full((*planes.shape[1:], 4), 255, np.uint8)
    rgba[..., :3] = np.nan_to_num(light).clip(0, 255)
    return rgba.view(np.uint32)[..., 0]


def _voxel_size(study: Study) -> np.ndarray:
    steps = [np.abs(np.diff(study.sequence[dim].values[:2])) for dim in study.sequence.dims[1:]]
    sizes = [float(step[0]) if len(step) and step[0] else 1.0 for step in steps]
    return np.array([1.0, 1.0, *sizes][-3:])


class Composite(View):
    shows = ("study", "snapshot", "stale", "pixel", "slice_index")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        plot: Any = figure(
            name="composite_plot",
            tools="",
            toolbar_location=None,
            x_axis_type=None,
            y_axis_type=None,
            x_range=DataRange1d(range_padding=0.02),
            y_range=DataRange1d(range_padding=0.1),
            match_aspect=True,
            outline_line_color=None,
            styles=style.SHRINK,
            sizing_mode="stretch_both",
        )
        self._cuts = ColumnDataSource({key: [] for key in KEYS}, name="composite")
        plot.image_rgba(*KEYS[:5], source=self._cuts, origin="top_left", anchor="top_left")
        font = {"text_font": style.CANVAS_FONT, "text_font_size": "12px", "text_color": "white"}
        plot.text("x", "y", "title", source=self._cuts, anchor="top_left", padding=4, **font)
        plot.scatter("mark_x", "mark_y", source=self._cuts, marker="cross", size=16, color="white")
        plot.on_event(events.Tap, self._move)
        self._legend = SourceList(state, "legend", self.invalidate, ticked_at_first=True)
        self.parts, self._heading = [self._legend], style.heading("")
        pane = plot_island(plot)
        self.layout = style.areas(
            GRID,
            picture=style.card(self._heading, pane),
            legend=style.card(
                style.heading("Sources", "Untick to hide"), style.scrolling(self._legend)
            ),
        )

    @property
    def _shape(self) -> tuple[int, int, int]:
        return (self.state.study.n_slices, *self.state.study.plane_shape)

    def draw(self) -> None:
        state, snapshot = self.state, self.playback.snapshot
        volume, point = state.study.n_slices > 1, (state.slice_index, *state.pixel)
        hint = "Click to move the three cuts" if volume else "Where sources overlap, colours add"
        self._heading.object = style.captioned("All sources in one picture", hint)
        labels, rows, images = [], [], np.empty((0, *self._shape))
        if snapshot is not None and not self.playback.stale:
            labels, images = self._legend.ticked, snapshot["images"].values
            rows = [snapshot.indexes["source"].get_loc(label) for label in labels]
        size = _voxel_size(state.study)
        extent = size * np.array(self._shape)
        gap = extent.max() / 50
        corners = ((0, 0), (extent[2] + gap, 0), (0, -extent[1] - gap))
        cuts = []
        for (down, across), (x, y) in zip(CUTS[: 3 if volume else 1], corners, strict=False):
            fixed = 3 - down - across
            planes = np.moveaxis(images.reshape(-1, *self._shape), fixed + 1, 1)[rows, point[fixed]]
            title = f"{AXIS_NAMES[fixed]} {point[fixed] + (fixed == 0)}" * volume
            picture = blend(planes.swapaxes(1, 2) if down > across else planes, labels)
            mark = (x + (point[across] + 0.5) * size[across], y - (point[down] + 0.5) * size[down])
            cuts.append((picture, x, y, extent[across], extent[down], title, *mark))
        send_rows(self._cuts, KEYS, cuts)

    def _move(self, event: Any) -> None:
        point, data = [self.state.slice_index, *self.state.pixel], self._cuts.data
        places: Any = (data[key] for key in ("x", "y", "dw", "dh"))
        for axes, x, y, width, height in zip(CUTS, *places, strict=False):
            fractions = (y - event.y) / height, (event.x - x) / width
            if all(0 <= fraction < 1 for fraction in fractions):
                for axis, fraction in zip(axes, fractions, strict=True):
                    point[axis] = int(fraction * self._shape[axis])
        self.state.param.update(slice_index=point[0], pixel=tuple(point[1:]))
