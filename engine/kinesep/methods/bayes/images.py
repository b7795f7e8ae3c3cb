"""Posteriors of the source images."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, logit

from kinesep.methods.bayes import priors
from kinesep.methods.bayes.factors import INNER_SWEEPS, CurveMoments, ImageMoments
from kinesep.methods.interface import Extra, Problem
from kinesep.numerics import image_loops
from kinesep.numerics.pixel_blocks import BLOCK, to_blocks
from kinesep.numerics.threads import across
from kinesep.options import Options

# Regions drawn on the first, mixed images would hold the fit there.
PLAIN_UPDATES = 60
# Any looser, and the class for empty pixels would take in the whole source.
_LOOSEST_OUTSIDE = 20


class BlockedImages:
    """Means, variances and prior precisions, held in blocks of pixels for the compiled loops."""

    def __init__(self, data: np.ndarray, rank: int) -> None:
        self.frames, self.pixels = data.shape
        self.blocks = to_blocks(data)
        shape = (len(self.blocks), rank, BLOCK)
        self.mean, self.variance, self.precision = np.zeros(shape), np.zeros(shape), np.ones(shape)

    def sweep(
        self, loop: Callable[..., None], curves: CurveMoments, noise: float, *arguments: Any
    ) -> ImageMoments:
        count, padded, _ = self.blocks.shape
        rank = len(curves.mean)
        weighted = np.zeros((rank, padded), np.float32)
        linear = noise * curves.mean
        # Values too small for float32 would slow every product they enter.
        weighted[:, : self.frames] = np.where(np.abs(linear) > 1e-20, linear, 0)
        sums = np.empty((count, rank, padded + rank + 1))
        common = (self.blocks, self.pixels, weighted, noise * curves.gram, self.mean, self.variance)
        across(loop, count, *common, sums, self.precision, *arguments, least=32)
        total = sums.sum(axis=0)
        return ImageMoments(total[:, : self.frames], total[:, padded:-1], total[:, -1], self.pixels)

    def keep(self, sources: np.ndarray) -> None:
        self.mean, self.variance, self.precision = (
            state.take(sources, axis=1) for state in (self.mean, self.variance, self.precision)
        )

    def peaks(self) -> np.ndarray:
        return self.mean.max(axis=(0, 2))

    def unblocked(self, state: np.ndarray) -> np.ndarray:
        return state.swapaxes(0, 1).reshape(state.shape[1], -1)[:, : self.pixels]

    def blocked(self, values: np.ndarray) -> np.ndarray:
        """(r, pixels) as state, padded with ones."""
        padded = np.ones((len(values), len(self.blocks) * BLOCK))
        padded[:, : self.pixels] = values
        return np.ascontiguousarray(padded.reshape(len(values), -1, BLOCK).swapaxes(0, 1))

    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]:
        deviation = np.sqrt(self.unblocked(self.variance))
        return self.unblocked(self.mean), {
            "images_std": Extra(("source", "pixel"), deviation, like="images")
        }


class SparseImages(BlockedImages):
    """Equations (6) and (7): pixels in [0, 1], each with its own relevance."""

    def __init__(self, problem: Problem, rank: int, options: Options) -> None:
        super().__init__(problem.data, rank)
        self.prior = options[priors.PHI0], options[priors.PSI0]

    def update(self, curves: CurveMoments, noise: float) -> ImageMoments:
        return self.sweep(image_loops.update_sparse, curves, noise, *self.prior)


class PropagatedImages(BlockedImages):
    """Gaussian priors given from outside, with positivity by expectation propagation."""

    def __init__(self, data: np.ndarray, rank: int) -> None:
        super().__init__(data, rank)
        self.centre, self.sites = np.zeros_like(self.mean), np.zeros((2, *self.mean.shape))

    def update(self, curves: CurveMoments, noise: float, sweeps: int = 1) -> ImageMoments:
        loop = image_loops.update_propagated
        return self.sweep(loop, curves, noise, self.centre, self.sites, sweeps)

    def keep(self, sources: np.ndarray) -> None:
        super().keep(sources)
        self.centre, self.sites = self.centre.take(sources, 1), self.sites.take(sources, 2)


class PlainImages(BlockedImages):
    """Non-negative pixels with a standard normal prior: no sparsity."""

    def update(self, curves: CurveMoments, noise: float) -> ImageMoments:
        return self.sweep(image_loops.update_independent, curves, noise, INNER_SWEEPS)


class RegionImages(PlainImages):
    """Each pixel is inside a source's region, with a prior precision of 1, or outside it."""

    def __init__(self, problem: Problem, rank: int, options: Options) -> None:
        super().__init__(problem.data, rank)
        self.options, self.updates = options, 0
        self.inside = np.full_like(self.mean, 0.5)
        self.outside_precision, self.share = np.full((rank, 1), 100.0), np.full((rank, 1), 0.5)
        self._real = (np.arange(self.mean[:, 0].size) < self.pixels).reshape(-1, 1, BLOCK)

    def update(self, curves: CurveMoments, noise: float) -> ImageMoments:
        self.updates += 1
        if self.updates > PLAIN_UPDATES:
            self.precision = self.inside + (1 - self.inside) * self.outside_precision
        moments = super().update(curves, noise)
        squares, e = self.mean**2 + self.variance, self.outside_precision
        self.inside = expit(logit(self.share) - np.log(e) / 2 + (e - 1) * squares / 2)
        outside = (1 - self.inside) * self._real
        count, energy = (part.sum(axis=(0, 2))[:, None] for part in (outside, outside * squares))
        precision = (self.options[priors.PHI0] + count / 2) / (
            self.options[priors.PSI0] + energy / 2
        )
        self.outside_precision = np.maximum(precision, _LOOSEST_OUTSIDE)
        self.share = (1 + self.pixels - count) / (2 + self.pixels)
        return moments

    def keep(self, sources: np.ndarray) -> None:
        super().keep(sources)
        self.inside = self.inside.take(sources, axis=1)
        self.outside_precision, self.share = self.outside_precision[sources], self.share[sources]

    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]:
        images, extras = super().estimate()
        regions = Extra(("source", "pixel"), self.unblocked(self.inside))
        return images, extras | {"roi_probability": regions}
