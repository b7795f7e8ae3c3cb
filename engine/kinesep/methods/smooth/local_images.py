"""Images that are sparse both in their values and in their curvature.

Sparse values alone reward a hole in one organ wherever another lies over it, and the curves come
out mixed. A hole has edges, so asking for few edges as well fills it. The two priors are fitted to
two views of the same data, and the curves answer to both.
"""

import numpy as np
from scipy import sparse

from kinesep.methods.bayes import priors
from kinesep.methods.bayes.factors import CurveMoments, ImageMoments
from kinesep.methods.bayes.images import PropagatedImages
from kinesep.methods.interface import Extra
from kinesep.methods.reduction.components import Components
from kinesep.methods.smooth.sharpen import Sharpener
from kinesep.options import Options

# In blocks: the neighbourhood over which curvatures share their relevance.
_EDGE_WIDTH = 1.3


class LocalImages:
    """The images on the coarse grid. Neighbours share their relevance."""

    def __init__(self, study: Components, rank: int, options: Options, edge_weight: float) -> None:
        self.coarse = coarse = study.coarse
        self.span = study.span
        self.sharp = True  # whether `estimate` solves each pixel, or only enlarges the blocks
        self._supports: np.ndarray | None = None
        self.shape, self.rate = options[priors.PHI0], options[priors.PSI0]
        self.gain_squares = coarse.gains**2
        data = study.data
        self.values = PropagatedImages(data, rank)
        self.values.precision = self.values.blocked(np.tile(1 / self.gain_squares, (rank, 1)))
        matrix, self.middles = coarse.curvatures
        self.edges = PropagatedImages((matrix @ data.T).T, rank)
        self.edges.precision *= 10 / self.gain_squares.mean()
        self._to_middles = sparse.csr_array(
            (np.ones(len(self.middles)), (self.middles, np.arange(len(self.middles)))),
            matrix.shape[::-1],
        )
        self._edge_blur = coarse.blurring(_EDGE_WIDTH)
        self._edge_counts = self._edge_blur(self._to_middles.sum(axis=1)[None]) + 1e-12
        self.edge_weight = edge_weight
        self.mean = self.variance = np.zeros((rank, data.shape[1]))
        self._sweeps, self._sharpener = 5, Sharpener(coarse)

    def update(self, curves: CurveMoments, noise: float) -> ImageMoments:
        self._curves = curves
        reduced = CurveMoments(curves.mean @ self.span, curves.gram)
        values, edges = self.values, self.edges
        moments = values.update(reduced, noise, self._sweeps)
        self._sweeps = 1
        self.mean = values.unblocked(values.mean) / self.coarse.gains
        self.variance = values.unblocked(values.variance) / self.gain_squares
        local = self.coarse.blur(self.mean**2 + self.variance)
        if self._supports is not None:
            local *= self._supports
        relevance = (self.shape + 0.5) / (self.rate + 0.5 * local)
        values.precision = values.blocked(relevance / self.gain_squares)

        projected, gram = moments.projected, moments.gram
        if edges.pixels:
            bent = edges.update(reduced, noise, 0)
            projected = projected + self.edge_weight * bent.projected
            gram = gram + self.edge_weight * bent.gram
            squares = edges.unblocked(edges.mean**2 + edges.variance)
            local = self._edge_blur((self._to_middles @ squares.T).T) / self._edge_counts
            if self._supports is not None:
                local *= self._supports
            edges.precision = edges.blocked(1 / (local + 1e-8).take(self.middles, axis=1))
        return moments._replace(projected=projected @ self.span.T, gram=gram)

    def keep(self, sources: np.ndarray) -> None:
        self.values.keep(sources)
        self.edges.keep(sources)
        self.mean, self.variance = self.mean[sources], self.variance[sources]

    def confine(self, supports: np.ndarray) -> None:
        """Keep each source to these blocks from now on."""
        self._supports = np.where(supports, 1, 1e-6)
        for view, allowed in (
            (self.values, self._supports),
            (self.edges, self._supports[:, self.middles]),
        ):
            view.precision /= view.blocked(allowed)

    def peaks(self) -> np.ndarray:
        return self.mean.max(axis=1)

    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]:
        if self.sharp:
            mean, variance = self._sharpener.sharpened(self.mean, self.variance, self._curves)
        else:
            mean, variance = map(self._sharpener.enlarged, (self.mean, self.variance))
        deviations = Extra(
            ("source", "pixel"), np.sqrt(variance) / self.coarse.unscale, like="images"
        )
        return np.maximum(mean, 0) / self.coarse.unscale, {"images_std": deviations}

    def mixing_variance(self) -> np.ndarray:
        """[k, m]: the variance of how much of curve m may hide in curve k.

        Adding e times curve m to curve k takes e times image k from image m, which only image m's
        priors resist.
        """
        information = sum(
            weight * view.unblocked(view.mean) ** 2 @ (view.unblocked(view.precision)).T
            for view, weight in ((self.values, 1.0), (self.edges, self.edge_weight))
        )
        return (1 - np.eye(len(self.mean))) / (information + 1e-12)
