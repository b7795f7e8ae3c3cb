"""A tile for each source: its image, its thresholded z-map, or its region of interest."""

from typing import Any, ClassVar

import numpy as np
from bokeh.models import LinearColorMapper
from bokeh.palettes import Greys256, interp_palette

from .. import style
from ..material import pmui
from ..model.state import State
from ..view import View
from .mosaic import Mosaic
from .naming import titles
from .pointer import emphasis, highlight_on_hover
from .slice_slider import SliceSlider
from .wire import send

LEVELS = 255
# Brightest at the ends, because the maps lie on a dark image.
COLD_TO_HOT = interp_palette(
    ("#B8F4FF", "#1E8FFF", "#1238A8", "#A81212", "#FF6A00", "#FFF07A"), 256
)


class Tiles(View):
    shows: ClassVar[tuple[str, ...]] = (*Mosaic.shows, "snapshot", "phase", "highlight")

    def __init__(self, state: State, name: str, title: str, hint: str, *controls: Any) -> None:
        super().__init__(state)
        self._name = name
        self._mosaic = Mosaic(state, name, self.invalidate)
        self.figure = self._mosaic.figure
        self._greys = LinearColorMapper(palette=Greys256, low=0, high=1, nan_color="black")
        highlight_on_hover(self.figure, self._mosaic.borders, state)
        self.parts = [control for control in controls if isinstance(control, View)]
        self.layout = style.card(style.heading(title, hint), self._mosaic.pane, *controls)

    def lay_out(self) -> np.ndarray:
        """Make a tile for each source, and return the planes to put on them."""
        state, snapshot = self.state, self.snapshot_with(self._name)
        labels, names, planes = [], [], np.empty(0)
        if snapshot is not None:
            labels, names = snapshot["source"].values.tolist(), titles(snapshot)
            planes = state.study.planes(snapshot[self._name], state.slice_index)
        colours = [style.colour(label) for label in labels]
        self._mosaic.lay_out(labels, names, colours, emphasis(labels, state.highlight))
        return planes


class UnitTiles(Tiles):
    """Images with values from 0 to 1."""

    def __init__(self, state: State, name: str, *args: Any) -> None:
        super().__init__(state, name, *args)
        self._source, self._hover = self._mosaic.add_layer(name, self._greys)
        self._tooltip = self._hover.tooltips

    def draw(self) -> None:
        # Bytes stream four times lighter; a picture at rest gets the true values, for hovering.
        planes, moving = self.lay_out(), self.playback.moving
        planes = (planes.clip(0, 1) * LEVELS).astype(np.uint8) if moving else planes.astype("f4")
        self._greys.high = LEVELS if moving else 1
        self._hover.tooltips = None if moving else self._tooltip
        send(self._source, self._mosaic.images(planes))


class SourceImages(UnitTiles):
    def __init__(self, state: State) -> None:
        hint = "Click a pixel, scroll to zoom, double-click to reset"
        super().__init__(state, "images", "Source images", hint, SliceSlider(state, "slice"))


class Regions(UnitTiles):
    secondary = True

    def __init__(self, state: State) -> None:
        hint = "The probability that a pixel belongs, from 0 to 1"
        super().__init__(state, "roi_probability", "Regions of interest", hint)


class ZMaps(Tiles):
    shows = (*Tiles.shows, "threshold")

    def __init__(self, state: State) -> None:
        slider = pmui.FloatSlider(
            start=0, end=6, step=0.1, css_classes=["threshold"], **style.CARD_SLIDER
        )
        hint = "z-scores on the mean image: warm above 0, cold below"
        super().__init__(
            state, "z_maps", "Source maps", hint, SliceSlider(state, "z-slice"), slider
        )
        self._slider = slider
        self.on_input(self._slider, lambda z: state.param.update(threshold=z))
        self._mean, hover = self._mosaic.add_layer("mean_image", self._greys)
        self.figure.remove_tools(hover)
        self._colours = LinearColorMapper(palette=COLD_TO_HOT, nan_color="#00000000")
        self._source, _ = self._mosaic.add_layer("z_maps", self._colours)

    def draw(self) -> None:
        state, snapshot = self.state, self.snapshot_with("z_maps")
        planes, means = self.lay_out().astype("f4"), []
        if snapshot is not None:
            mean = state.study.planes(
                snapshot.get("mean_image", snapshot["baseline"]), state.slice_index
            )[0]
            means = [mean] * len(planes)
            # Never white, so that the colours stand out.
            self._greys.high = 1.6 * float(mean.max()) if mean.max() > 0 else 1
        top = max(2 * state.threshold, 6)
        self._colours.update(low=-top, high=top)
        label = f"Threshold: |z| ≥ {state.threshold:.1f} (brightest at {top:.3g})"
        self._slider.param.update(value=state.threshold, label=label)
        planes[np.abs(planes) < state.threshold] = np.nan
        send(self._mean, self._mosaic.images(means))
        send(self._source, self._mosaic.images(planes))
