"""Curves as smooth, non-negative combinations of a few basis functions."""

import numpy as np

from kinesep.methods.bayes import priors
from kinesep.methods.bayes.factors import CurveMoments, ImageMoments
from kinesep.methods.smooth import bases
from kinesep.numerics.gaussian import covariance
from kinesep.numerics.truncated_normal import revise_sites
from kinesep.options import Options

_BEND_WIDTH = 2.0
_MOMENTUM = 0.7


def look_ahead(now: CurveMoments, before: CurveMoments, iteration: int) -> CurveMoments:
    """Curves drift slowly along the directions that mix them, so the images see where they head."""
    ahead = now.mean + _MOMENTUM * (now.mean - before.mean) * (iteration > 4)
    return CurveMoments(ahead, now.gram + ahead @ ahead.T - now.mean @ now.mean.T)


class SmoothCurves:
    """curves = coefficients design'. The coefficients are the curves' own values at the knots
    while there is no input function, and the kernels once there is one.

    Each coefficient and each bend has a relevance, which it shares with its neighbours.
    """

    def __init__(
        self, design: np.ndarray, knots: np.ndarray, start: np.ndarray, options: Options
    ) -> None:
        self.design, self.mean = design, start
        self.shape, self.rate = options[priors.ALPHA0], options[priors.BETA0]
        rank, size = start.shape
        self.bends = bases.bends(knots)
        self._near = bases.neighbourhood(size, 1.0), bases.neighbourhood(size - 2, _BEND_WIDTH)
        peaks = start.max(axis=1, keepdims=True) ** 2 + 1e-30
        self.relevance = np.ones((rank, size)) / peaks
        self.stiffness = np.full((rank, size - 2), 30.0) / peaks
        self.sites = np.zeros((2, rank, size))
        self.covariance = np.zeros((rank, size, rank, size))
        self._sweeps = 5

    def moments(self) -> CurveMoments:
        curves = self.mean @ self.design.T
        spread = np.einsum("kilj,ij->kl", self.covariance, self.design.T @ self.design)
        return CurveMoments(curves, curves @ curves.T + spread)

    def update(self, images: ImageMoments) -> None:
        rank, size = self.mean.shape
        own = np.arange(rank)
        precision = images.gram[:, None, :, None] * (self.design.T @ self.design)[:, None, :]
        precision[own, :, own, :] += self.bends.T @ (self.stiffness[:, :, None] * self.bends)
        precision = precision.reshape(rank * size, -1)
        diagonal = precision.diagonal() + self.relevance.ravel()
        linear, sites = (images.projected @ self.design).ravel(), self.sites.reshape(2, -1)
        # Revised sites wait for the next update, so that each takes a single inversion.
        for _ in range(self._sweeps):
            np.fill_diagonal(precision, diagonal + sites[0])
            joint = covariance(precision)
            mean = joint @ (linear + sites[1])
            revise_sites(mean, joint.diagonal().copy(), sites)
        self._sweeps = 1
        # A factor can move freely between an image and its curve. Left alone, it drifts for ever.
        before, after = (
            np.linalg.norm(m.reshape(rank, size) @ self.design.T, axis=1) for m in (self.mean, mean)
        )
        back = np.repeat((before + 1e-150) / (after + 1e-150), size)
        self.mean = (mean * back).reshape(rank, size)
        self.covariance = (joint * back * back[:, None]).reshape(rank, size, rank, size)

        blocks = self.covariance[own, :, own, :]
        squares = self.mean**2 + blocks.diagonal(axis1=1, axis2=2)
        bent = (self.mean @ self.bends.T) ** 2 + ((self.bends @ blocks) * self.bends).sum(axis=2)
        # The relevance of values counts half: smoothness is the firmer belief.
        self.relevance = (self.shape + 0.25) / (self.rate + 0.5 * squares @ self._near[0])
        self.stiffness = 0.5 / (self.rate + 0.5 * bent @ self._near[1])

    def keep(self, sources: np.ndarray) -> None:
        self.mean, self.relevance, self.stiffness = (
            state[sources] for state in (self.mean, self.relevance, self.stiffness)
        )
        self.sites = self.sites.take(sources, axis=1)
        self.covariance = self.covariance[sources][:, :, sources]

    def variances(self, design: np.ndarray) -> np.ndarray:
        """The variance of coefficients design' for each source."""
        own = np.arange(len(self.mean))
        return np.maximum(((design @ self.covariance[own, :, own, :]) * design).sum(axis=2), 0)
