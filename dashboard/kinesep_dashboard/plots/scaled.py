"""Images on one colour scale."""

from collections.abc import Callable, Sequence

import numpy as np
from bokeh.models import LinearColorMapper
from bokeh.models.annotations.legends import ColorBar

from .. import style
from ..model.state import State
from .mosaic import Mosaic
from .wire import send


class ScaledTiles:
    def __init__(
        self, state: State, name: str, palette: Sequence[str], on_resize: Callable[[], None]
    ) -> None:
        self._mosaic = Mosaic(state, name, on_resize)
        self.scale = LinearColorMapper(palette=list(palette), low=0, high=1, nan_color="black")
        self.source, _ = self._mosaic.add_layer(name, self.scale)
        self.pane = self._mosaic.pane

    def add_colour_bar(self) -> None:
        bar = ColorBar(color_mapper=self.scale, width=8, padding=4, background_fill_alpha=0)
        bar.major_label_text_color = style.NEUTRAL
        self._mosaic.figure.add_layout(bar, "right")

    def show(self, planes: np.ndarray, titles: list[str], labels: Sequence[int] = ()) -> None:
        """With `labels`, the tiles are sources and take their colours."""
        colours = [style.colour(label) for label in labels] or [style.PLAIN_TILE] * len(titles)
        self._mosaic.lay_out(list(range(len(titles))), titles, colours, [1.0] * len(titles))
        send(self.source, self._mosaic.images(planes.astype("f4")))
