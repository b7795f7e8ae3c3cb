"""A row, a plane or a volume as one picture."""

import math

import holoviews as hv
import numpy as np

from .parts import PANEL

_SIDE, _VOLUME_SIDE = 150, 300  # screen pixels
_THINNEST = 30


class Sheet:
    """The part of a grid that was fitted; a volume's slices lie side by side, in reading order."""

    def __init__(self, mask: np.ndarray) -> None:
        mask = np.array(mask, ndmin=3)
        self._grid = mask.shape
        self._crop = tuple(slice(at.min(), at.max() + 1) for at in np.nonzero(mask))
        self._inside = mask[self._crop]
        count, rows, columns = self._inside.shape
        self._across = min(math.ceil(math.sqrt(count * rows / columns)), count)
        self._step = rows + 1, columns + 1
        self._shape = (
            math.ceil(count / self._across) * self._step[0] - 1,
            self._across * self._step[1] - 1,
        )
        self.is_volume = len(mask) > 1
        zoom = (_VOLUME_SIDE if count > 1 else _SIDE) / max(self._shape)
        self.height, self.width = (max(round(zoom * size), _THINNEST) for size in self._shape)

    def _corner(self, position: int) -> tuple[int, int]:
        row, column = divmod(position, self._across)
        return row * self._step[0], column * self._step[1]

    def image(self, values: np.ndarray, quantity: str) -> hv.Image:
        """With the first row on top, and NaN wherever nothing was fitted."""
        planes = np.where(self._inside, values.reshape(self._grid)[self._crop], np.nan)
        picture = np.full(self._shape, np.nan, np.float32)
        for position, plane in enumerate(planes):
            top, left = self._corner(position)
            picture[top : top + plane.shape[0], left : left + plane.shape[1]] = plane
        return hv.Image(picture, vdims=[quantity], bounds=(0, 0, *self._shape[::-1])).opts(
            backend="bokeh",
            frame_height=self.height,
            frame_width=self.width,
            xaxis=None,
            yaxis=None,
        )

    def slice_marks(self) -> list[hv.Element]:
        """A volume's slices are outlined and numbered, from 1 as on the dashboard."""
        if not self.is_volume:
            return []
        count, rows, columns = self._inside.shape
        down, left = np.transpose([self._corner(position) for position in range(count)])
        top = self._shape[0] - down
        numbers = (np.arange(count) + self._crop[0].start + 1).astype(str)
        outlines = hv.Rectangles((left, top - rows, left + columns, top), ["x", "y", "x1", "y1"])
        return [
            outlines.opts(
                backend="bokeh", fill_alpha=0, line_color="#555555", apply_ranges=False, **PANEL
            ),
            hv.Labels((left, top, numbers), vdims=["slice"]).opts(
                backend="bokeh",
                text_align="left",
                text_baseline="top",
                text_color="#F0E442",
                text_font_size="7pt",
                **PANEL,
            ),
        ]
