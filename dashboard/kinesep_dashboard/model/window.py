"""The part of the image plane that every tile shows."""

from dataclasses import dataclass

import numpy as np

SMALLEST_SIDE = 4


@dataclass(frozen=True)
class Window:
    """A magnification and a centre, the latter in fractions of the height and width."""

    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)

    def slices(self, shape: tuple[int, int]) -> tuple[slice, slice]:
        """The whole rows and columns in view."""
        size = np.maximum(np.rint(np.divide(shape, self.zoom)), 1).astype(int)
        start = np.rint(np.multiply(self.centre, shape) - size / 2).astype(int)
        top, left = np.clip(start, 0, shape - size).tolist()
        return slice(top, top + int(size[0])), slice(left, left + int(size[1]))

    def moved(self, down: float, right: float) -> "Window":
        """Shifted by fractions of the view, stopping at the edge of the image."""
        half = 0.5 / self.zoom
        y, x = np.clip(np.add(self.centre, np.divide((down, right), self.zoom)), half, 1 - half)
        return Window(self.zoom, (float(y), float(x)))

    def zoomed(self, factor: float, about: tuple[float, float], shape: tuple[int, int]) -> "Window":
        """Magnified so that the point `about`, in fractions of the view, stays where it is."""
        zoom = max(min(self.zoom * factor, max(shape) / SMALLEST_SIDE), 1.0)
        down, right = np.subtract(about, 0.5) * (zoom / self.zoom - 1)
        return Window(zoom, self.centre).moved(down, right)
