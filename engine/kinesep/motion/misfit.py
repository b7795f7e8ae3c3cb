"""How far a study is from lying still.

A patch of a still study is the sum of very few sources. Motion adds more, whose images are the
gradients of the true ones. So the misfit is the sum over patches of log(1 + energy / noise) for
each of their components, and the motion sought is the one whose undoing makes that least. Over the
whole image, tracer on its way from organ to organ would pass for motion.
"""

import numpy as np
from scipy import ndimage

from kinesep.motion.overview import BLUR, Overview
from kinesep.numerics.spectrum import nearly_leading_directions

_MOST_COMPONENTS = 12
# A component counts in full from this many times the energy that noise gives one.
_CLEAR, _CLEAR_IF_STRICT = 3.0, 10.0
_SWINGING = 0.01  # the share of such a component that then counts
# No study is taken to be a sum of sources to better than this share of its energy.
_FLOOR = 1e-4


class Misfit:
    """At one displacement, with the quadratic form that bounds it from there.

    Arrays of values are (patches, frames or components, cells of a patch).
    """

    def __init__(
        self,
        overview: Overview,
        gains: np.ndarray,
        displacement: np.ndarray,
        noise: np.ndarray | None = None,
        strict: bool = False,
    ) -> None:
        """`gains` even out the frames' noise. A patch's `noise` is measured unless it is given.

        A `strict` misfit excuses less, and least of all what swings from frame to frame.
        """
        frames = overview.undone(displacement) * gains.reshape(-1, *[1] * overview.weights.ndim)
        self.overview, self.data = overview, overview.by_patch(frames * overview.weights)
        flat = (frames * overview.weights).reshape(len(frames), -1)
        count = max(min(_MOST_COMPONENTS, len(frames) * 2 // 3), 1)
        self.directions = nearly_leading_directions(flat, count).astype("f4")
        images = np.tensordot(self.directions.T, frames, 1)
        # (axes, patches, components, cells)
        self.gradients = np.array(
            [overview.by_patch(each * overview.weights) for each in overview.gradients(images)]
        )
        reduced = self.directions.T @ self.data
        cells = np.maximum(overview.by_patch(overview.weights[None] > 0).sum(axis=(1, 2)), 1)
        if noise is None:
            left = ((self.data - self.directions @ reduced) ** 2).sum(axis=(1, 2)) / (
                cells * (len(frames) - count)
            )
            least = max(
                0.2 * np.median(left[cells > 1]) if (cells > 1).any() else 0,
                _FLOOR * np.mean(flat**2),
                1e-20,
            )
            noise = np.maximum(left, least)
        self.noise = noise
        grams = (reduced @ reduced.swapaxes(1, 2)).astype(float)
        clear = _CLEAR_IF_STRICT if strict else _CLEAR
        if strict:
            calm = self.directions.T @ ndimage.correlate1d(
                self.directions, [0.25, 0.5, 0.25], 0, mode="nearest"
            )
            grams = _SWINGING * grams + calm @ grams @ calm
        energies, turns = np.linalg.eigh(grams)
        heights = np.maximum(energies, 0) / (clear * cells * noise)[:, None]
        # Neighbouring cells share their noise, and so count as fewer.
        area = (4 * np.pi * BLUR**2) ** (len(overview.shape) / 2)
        self.precisions = (1 / (area * noise)).astype("f4")
        # (patches, components, components): how much of a change along the directions is excused
        self.excused = ((turns * (heights / (1 + heights))[:, None]) @ turns.swapaxes(1, 2)).astype(
            "f4"
        )
        rest = (self.data**2).sum(axis=(1, 2), dtype=float) - energies.sum(axis=1)
        self.sizes = (clear * cells * np.log1p(heights).sum(axis=1) + rest / noise) / area

    def weighed(self, values: np.ndarray) -> np.ndarray:
        """The quadratic form's matrix, times these values."""
        excused = self.directions @ (self.excused @ (self.directions.T @ values))
        return (values - excused) * self.precisions[:, None, None]
