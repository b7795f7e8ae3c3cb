"""The Sources tab: the plots that suit one fit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
from bokeh.models import Range1d

from .. import style
from ..model.state import State
from ..plots.convergence import Convergence
from ..plots.convolution import InputFunction, Kernels
from ..plots.curves import Curves
from ..plots.frames import Frames
from ..plots.pixel import Pixel
from ..plots.rates import Rates
from ..plots.signed import Spectra, TimeCourses
from ..plots.sources import Regions, SourceImages, ZMaps
from ..plots.spectrum import SingularValues
from ..view import Switch, View

# The plots to show, main ones first, by the variable of a result that calls for them.
ARRANGEMENTS = {
    "z_maps": ("maps", "courses", "frames", "spectra", "pixel", "singular", "trace"),
    "roi_probability": ("images", "curves", "frames", "regions", "pixel", "trace"),
    "ktrans": ("images", "curves", "frames", "input", "rates", "pixel", "trace"),
    "input_function": ("images", "curves", "frames", "input", "kernels", "pixel", "trace"),
    "curves": ("images", "curves", "frames", "pixel", "trace"),
}
GRID = """
:host {
  grid-template-rows: minmax(0, 1.5fr) minmax(0, 1fr) minmax(0, 1.3fr);
  grid-template-columns: minmax(0, 2.1fr) minmax(0, 1fr) minmax(0, 1fr);
  grid-template-areas: "images curves curves" "images input kernels" "frames pixel trace";
}
@container (max-width: 1000px) {
  :host(.with-input_function), :host(.with-ktrans) {
    grid-template-rows: minmax(0, 1.8fr) minmax(0, 1.2fr) minmax(0, 1fr);
    grid-template-columns: repeat(6, minmax(0, 1fr));
    grid-template-areas:
      "images images images curves curves curves"
      "frames frames frames pixel pixel pixel"
      "input input kernels kernels trace trace";
  }
}
:host(.with-curves) {
  grid-template-areas: "images curves curves" "images curves curves" "frames pixel trace";
}
:host(.with-roi_probability) {
  grid-template-areas: "images curves curves" "images regions regions" "frames pixel trace";
}
:host(.with-z_maps) {
  grid-template-rows: minmax(0, 2.4fr) minmax(0, 1fr);
  grid-template-columns: minmax(0, 2fr) repeat(3, minmax(0, 1fr));
  grid-template-areas: "maps courses courses spectra" "frames pixel singular trace";
}
:host(.stale) { filter: grayscale(1) opacity(0.3) }
"""


class Board(Switch):
    """The grid of plots, greyed out while they show a fit for earlier settings."""

    shows = ("stale", "snapshot", "painted")

    def __init__(self, state: State) -> None:
        super().__init__(state, style.grid(GRID))
        self.layout = pn.Column(self._holder, **style.FILL)
        self._arrangement = "z_maps" if state.signed else "input_function"
        time_axis = Range1d()
        self._plots: dict[str, Callable[[State], Any]] = {
            "images": SourceImages,
            "maps": ZMaps,
            "regions": Regions,
            "curves": partial(Curves, time_axis=time_axis),
            "courses": partial(TimeCourses, time_axis=time_axis),
            "spectra": Spectra,
            "singular": SingularValues,
            "frames": Frames,
            "input": partial(InputFunction, time_axis=time_axis),
            "kernels": Kernels,
            "rates": Rates,
            "pixel": partial(Pixel, time_axis=time_axis),
            "trace": Convergence,
        }

    def draw(self) -> None:
        snapshot = self.playback.snapshot
        if snapshot is not None:
            self._arrangement = next(name for name in ARRANGEMENTS if name in snapshot)
        names = ARRANGEMENTS[self._arrangement]
        # The main plots reach the screen sooner without the others.
        self.show_only(names if self.state.painted else names[:2])

    def arrange(self) -> None:
        stale = ["stale"] * (self.playback.snapshot is not None and self.playback.stale)
        self._holder.css_classes = ["board", f"with-{self._arrangement}", *stale]
        super().arrange()

    def build(self, name: str) -> View:
        plot = self._plots[name](self.state)
        area = "kernels" if name == "rates" else name
        plot.layout.styles = {**plot.layout.styles, "grid-area": area}
        return plot
