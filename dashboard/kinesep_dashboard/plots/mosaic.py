"""Labelled image tiles in one figure, all showing the same window of the image plane."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh import events
from bokeh.models import ColorMapper, ColumnDataSource, HoverTool, Range1d, WheelZoomTool
from bokeh.plotting import figure

from .. import style
from ..island import plot_island
from ..model.state import State
from ..model.window import Window

SPACING = 8
ZOOM_PER_NOTCH = 1.25


def arrange(
    count: int, aspect: float, width: float, height: float, columns: int = 0
) -> dict[str, np.ndarray]:
    """The largest grid of `count` tiles, each `aspect` times as wide as high, centred in a box."""

    def tile_width(columns: int) -> float:
        rows = math.ceil(count / columns)
        return max(min(width / columns - SPACING, (height / rows - SPACING) * aspect), 1)

    columns = columns or (max(range(count, 0, -1), key=tile_width) if count else 1)
    rows = math.ceil(count / columns)
    dw = tile_width(columns) if count else 1
    dh = dw / aspect
    row, column = np.divmod(np.arange(count), columns)
    x = width / 2 + (column - columns / 2) * (dw + SPACING) + SPACING / 2
    y = height / 2 - (row - rows / 2) * (dh + SPACING) - SPACING / 2
    return {"x": x, "y": y, "dw": np.full(count, dw), "dh": np.full(count, dh)}


class Mosaic:
    """One figure paints many times faster than a figure per tile.

    Its coordinates are screen pixels, which keeps image pixels square. Zooming crops every tile
    alike, and so goes through the state instead of through the figure's ranges.
    """

    shows = ("study", "slice_index", "window", "pixel")

    def __init__(
        self, state: State, name: str, on_resize: Callable[[], None], for_drawing: bool = False
    ) -> None:
        """A mosaic `for_drawing` leaves clicks and drags to its owner."""
        self._state = state
        self._on_resize = on_resize
        self._size = {"inner_width": 560, "inner_height": 400}
        self._places = arrange(0, 1, 1, 1)
        self._drag: tuple[Window, float, float] | None = None
        self._decorated: Any = None
        # A wheel tool that does nothing keeps the page from scrolling while the tiles zoom.
        wheel = WheelZoomTool(speed=0)
        plot: Any = figure(
            name=f"{name}_plot",
            x_range=Range1d(),
            y_range=Range1d(),
            tools=[wheel],
            active_scroll=wheel,
            toolbar_location=None,
            x_axis_type=None,
            y_axis_type=None,
            outline_line_color=None,
            min_border=0,
            styles=style.SHRINK,
            sizing_mode="stretch_both",
        )
        self.figure = plot
        self._tiles = ColumnDataSource(name=f"{name}_tiles")
        self._decorate([], [], [], [])
        above = {"source": self._tiles, "level": "annotation"}
        self.borders = plot.quad(
            "x", "right", "y", "bottom", fill_alpha=0, line_color="colour", line_width=3, **above
        )
        self.borders.glyph.line_alpha = "alpha"
        plot.text(
            "x",
            "y",
            "title",
            anchor="top_left",
            padding=(2, 5),
            background_fill_color="colour",
            text_color="black",
            text_font=style.CANVAS_FONT,
            text_font_size="11px",
            **above,
        )
        for side in self._size:
            plot.on_change(side, self._resize)
        plot.on_event(events.MouseWheel, self._zoom)
        if not for_drawing:
            plot.scatter("pixel_x", "pixel_y", size=9, fill_alpha=0, line_color="#FF3D71", **above)
            plot.on_event(events.Tap, self._inspect)
            plot.on_event(events.PanStart, self._grab)
            plot.on_event(events.Pan, self._pan)
            plot.on_event(events.DoubleTap, lambda event: state.param.update(window=Window()))
        self.pane = plot_island(plot)

    def add_layer(self, name: str, mapper: ColorMapper) -> tuple[ColumnDataSource, HoverTool]:
        """A data source, with a row for each image, and the tool that shows its values."""
        source = ColumnDataSource(self.images([]), name=name)
        corner = {"origin": "top_left", "anchor": "top_left"}
        renderer = self.figure.image(
            "image", "x", "y", "dw", "dh", source=source, color_mapper=mapper, **corner
        )
        hover = HoverTool(renderers=[renderer], tooltips="@image{%.4g}")
        hover.formatters = {"@image": "printf"}
        self.figure.add_tools(hover)
        return source, hover

    def lay_out(
        self,
        labels: list[int],
        titles: list[str],
        colours: list[str],
        alphas: list[float],
        columns: int = 0,
    ) -> None:
        """Make room for these tiles, and draw their borders and titles."""
        state = self._state
        size = tuple(self._size.values())
        view = (size, state.study, state.window, state.pixel, labels, titles, alphas, columns)
        if view == self._decorated:
            return
        self._decorated = view
        self.figure.x_range.end, self.figure.y_range.end = size
        high, wide = (part.stop - part.start for part in self._crop)
        # A single row has no pixel shape to keep, and would be too thin to see.
        self._places = arrange(
            len(labels), wide / high if high > 1 else 4, size[0], size[1], columns
        )
        self._decorate(labels, titles, colours, alphas)

    def images(self, planes: Sequence[np.ndarray] | np.ndarray, first: int = 0) -> dict[str, Any]:
        """The data that puts these planes on the tiles from `first` onwards."""
        crop = self._crop
        places = {key: at[first : first + len(planes)] for key, at in self._places.items()}
        return {"image": [np.ascontiguousarray(plane[crop]) for plane in planes], **places}

    def hide_values(self) -> None:
        self.figure.tools = [tool for tool in self.figure.tools if not isinstance(tool, HoverTool)]

    def to_image(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points on the first tile, as columns and rows in which pixel 0 spans 0 to 1."""
        x, y, dw, dh = (place[0] for place in self._places.values())
        rows, columns = self._crop
        return (
            columns.start + (xs - x) / dw * (columns.stop - columns.start),
            rows.start + (y - ys) / dh * (rows.stop - rows.start),
        )

    @property
    def _crop(self) -> tuple[slice, slice]:
        return self._state.window.slices(self._state.study.plane_shape)

    def _resize(self, attr: str, old: int, new: int) -> None:
        if new:
            self._size[attr] = new
            self._on_resize()

    def _decorate(
        self, labels: list[int], titles: list[str], colours: list[str], alphas: list[float]
    ) -> None:
        x, y, dw, dh = self._places.values()
        down, right = (
            (at + 0.5 - part.start) / (part.stop - part.start)
            if part.start <= at < part.stop
            else np.nan
            for at, part in zip(self._state.pixel, self._crop, strict=True)
        )
        self._tiles.data = {
            "label": labels,
            "title": titles,
            "colour": colours,
            "alpha": alphas,
            "x": x,
            "y": y,
            "right": x + dw,
            "bottom": y - dh,
            "pixel_x": x + right * dw,
            "pixel_y": y - down * dh,
        }

    def _locate(self, event: Any) -> tuple[float, float] | None:
        """Where the mouse is within its tile, in fractions down and across."""
        x, y, dw, dh = self._places.values()
        for down, right in zip((y - event.y) / dh, (event.x - x) / dw, strict=True):
            if 0 <= down < 1 and 0 <= right < 1:
                return down, right
        return None

    def _inspect(self, event: Any) -> None:
        if place := self._locate(event):
            self._state.pixel = tuple(
                part.start + int(fraction * (part.stop - part.start))
                for fraction, part in zip(place, self._crop, strict=True)
            )

    def _zoom(self, event: Any) -> None:
        if place := self._locate(event):
            state, factor = self._state, ZOOM_PER_NOTCH ** np.sign(event.delta)
            state.window = state.window.zoomed(factor, place, state.study.plane_shape)

    def _grab(self, event: Any) -> None:
        self._drag = (self._state.window, event.x, event.y) if self._locate(event) else None

    def _pan(self, event: Any) -> None:
        if self._drag and len(self._places["dw"]):
            window, x, y = self._drag
            dw, dh = self._places["dw"][0], self._places["dh"][0]
            self._state.window = window.moved((event.y - y) / dh, (x - event.x) / dw)
