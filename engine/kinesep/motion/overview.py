"""The study small and smooth, cut into patches."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from kinesep.motion.warping import along_axes, each_frame, hats, sampled

BLUR = 0.6  # in cells
_PATCH_SIDES = {2: 8, 3: 5}  # in cells, by the number of axes


@dataclass(frozen=True)
class Overview:
    frames: np.ndarray  # (frames, views, *cells)
    weights: np.ndarray  # (views, *cells); zero where the camera, not the patient, sets the values
    shape: tuple[int, ...]  # of the study's own images
    places: tuple[np.ndarray, ...]  # of the cells along each axis, in the study's pixels
    patches: tuple[int, ...]  # along each axis

    @property
    def steps(self) -> np.ndarray:
        """Pixels from each cell to the next, along each axis."""
        return np.divide(self.shape, self.frames.shape[2:])

    def from_knots(self, knots: tuple[int, ...]) -> list[np.ndarray]:
        return [hats(*each) for each in zip(self.places, self.shape, knots, strict=True)]

    def undone(self, displacement: np.ndarray) -> np.ndarray:
        if not displacement.any():
            return self.frames
        fields = along_axes(displacement.astype("f4"), self.from_knots(displacement.shape[2:]))
        fields /= self.steps.reshape(-1, *[1] * len(self.shape))
        # Linear interpolation would blur a moved frame, which then looks like another source.
        return each_frame(
            self.frames,
            lambda at: np.array([sampled(view, fields[at], 3) for view in self.frames[at]]),
        )

    def gradients(self, images: np.ndarray) -> np.ndarray:
        """(axes, *images.shape), for each pixel of the study."""
        stencil = np.array([1, -8, 0, 8, -1]) / 12
        return np.array(
            [
                ndimage.correlate1d(images, stencil / step, axis, mode="nearest")
                for axis, step in enumerate(self.steps, 2)
            ]
        )

    def by_patch(self, images: np.ndarray) -> np.ndarray:
        """(n, views, *cells) as (patches, n, cells of a patch)."""
        split = images.reshape(*images.shape[:2], *self._split)
        order = (1, *range(2, split.ndim, 2), 0, *range(3, split.ndim, 2))
        return split.transpose(order).reshape(
            images.shape[1] * math.prod(self.patches), len(images), -1
        )

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `by_patch`."""
        axes, count = len(self.shape), values.shape[1]
        split = values.reshape(-1, *self.patches, count, *self._split[1::2])
        order = (axes + 1, 0, *(at for axis in range(axes) for at in (1 + axis, axes + 2 + axis)))
        return split.transpose(order).reshape(count, *self.frames.shape[1:])

    @property
    def _split(self) -> list[int]:
        pairs = zip(self.patches, self.frames.shape[2:], strict=True)
        return [size for patches, cells in pairs for size in (patches, cells // patches)]


def overview_of(
    frames: np.ndarray, dead: np.ndarray, spacing: np.ndarray, cells: float
) -> Overview:
    """With about this many cells to a view, as near to cubes as the pixels' `spacing` allows."""
    shape = frames.shape[2:]
    side = (math.prod(shape * spacing) / cells) ** (1 / len(shape))
    wanted = np.clip(shape * spacing / side, np.minimum(shape, 4), shape)
    patches = np.maximum(np.rint(wanted / _PATCH_SIDES[len(shape)]), 1).astype(int)
    counts = patches * np.minimum(
        np.rint(wanted / patches), np.floor_divide(shape, patches)
    ).astype(int)
    places = tuple(
        (np.arange(n) + 0.5) * size / n - 0.5 for n, size in zip(counts, shape, strict=True)
    )
    matrices = []
    for at, size in zip(places, shape, strict=True):
        bell = np.exp(-(((at[:, None] - np.arange(size)) * len(at) / size / BLUR) ** 2) / 2)
        # Numbers too small for their type would slow the products tenfold.
        matrices.append((bell * (bell > 1e-4) / bell.sum(axis=1, keepdims=True)).astype("f4"))
    small = along_axes(frames, matrices)
    small = (small / (np.abs(small).max() or 1)).astype("f4")
    rim = [(0, 0), *[(int(count > 8),) * 2 for count in counts]]
    core = np.ones(
        [count - first - last for count, (first, last) in zip(small.shape[1:], rim, strict=True)],
        bool,
    )
    inside = np.pad(core, rim) & (along_axes(dead.astype("f4"), matrices) < 0.02)
    # The noise of counts grows with their root. This also keeps one bright organ from deciding.
    level = np.abs(small).mean(axis=0)
    weights = inside / np.sqrt(level + 0.3 * level.mean() + 1e-20)
    return Overview(small, weights.astype("f4"), shape, places, tuple(patches.tolist()))
