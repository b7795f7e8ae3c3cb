"""From the coarse images to the study's own pixels."""

from functools import cached_property

import numpy as np

from kinesep.methods.bayes.factors import CurveMoments
from kinesep.methods.bayes.images import PropagatedImages
from kinesep.methods.reduction.coarse import Coarse
from kinesep.numerics.neighbours import Resampler

_PART = 32_768


class Sharpener:
    """Each pixel from its own curve, with the coarse images around it as its prior."""

    def __init__(self, coarse: Coarse) -> None:
        self.coarse, self.blocks = coarse, coarse.blocks

    @cached_property
    def _enlarge(self) -> Resampler:
        return Resampler(self.blocks.grid, self.blocks.inside, 0.5, self.blocks.side)

    def enlarged(self, rows: np.ndarray) -> np.ndarray:
        """A quick preview."""
        return rows.astype(np.float32).take(self.blocks.of_pixel, axis=1)

    def sharpened(
        self, mean: np.ndarray, variance: np.ndarray, curves: CurveMoments
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.blocks.side == 1:
            return mean, variance
        coarse, rank = self.coarse, len(mean)
        contrast = coarse.blur((mean - coarse.blur(mean)) ** 2)
        spread = 2 * contrast + 0.5 * variance + (0.05 * mean) ** 2
        # Each pixel's posterior takes the place of its prior, a part of the study at a time.
        centres, spreads = (self._finer(rows) for rows in (mean, spread))
        gains = np.sqrt(self._finer((coarse.gains**2 / self.blocks.sizes)[None]))
        # Only the part of the data along the curves matters.
        span = np.linalg.qr(curves.mean.T)[0]
        along, reduced = (
            (span.T * coarse.frame_gains).astype("f4"),
            curves._replace(mean=curves.mean @ span),
        )
        for first in range(0, gains.size, _PART):
            part = np.s_[:, first : first + _PART]
            images = PropagatedImages(along @ coarse.fine[part] * gains[part], rank)
            images.centre = images.blocked(centres[part] * gains[part])
            images.precision = images.blocked(1 / (spreads[part] * gains[part] ** 2 + 1e-12))
            images.update(reduced, 1.0, sweeps=3)
            centres[part] = images.unblocked(images.mean) / gains[part]
            spreads[part] = images.unblocked(images.variance) / gains[part] ** 2
        return centres, spreads

    def _finer(self, rows: np.ndarray) -> np.ndarray:
        return self._enlarge(rows.astype(np.float32))
