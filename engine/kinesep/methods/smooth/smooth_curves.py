"""Curves as smooth, non-negative combinations of a few hat functions."""

import numpy as np

from kinesep.methods.bayes import priors
from kinesep.methods.bayes.factors import CurveMoments, ImageMoments
from kinesep.methods.interface import Extra
from kinesep.methods.reduction import bases
from kinesep.methods.reduction.components import Components
from kinesep.numerics.gaussian import covariance
from kinesep.numerics.truncated_normal import revise_sites
from kinesep.options import Options

# In knots: the neighbourhood over which bends share their relevance.
_BEND_WIDTH = 2.0


class SmoothCurves:
    """`mean` holds each curve's values at the knots. Neighbouring bends share their relevance."""

    def __init__(self, study: Components, start: np.ndarray, options: Options) -> None:
        """`start` is (sources, frames), with the frames' weights."""
        self.design, self.weights = study.design, study.coarse.weights
        self._gram = self.design.T @ self.design
        self.mean = np.linalg.solve(self._gram, self.design.T @ start.T).T
        self.shape, self.rate = options[priors.ALPHA0], options[priors.BETA0]
        rank, size = self.mean.shape
        self.bends = bases.bends(study.knot_times)
        self._near = bases.neighbourhood(size - 2, _BEND_WIDTH)
        peaks = self.mean.max(axis=1, keepdims=True) ** 2 + 1e-30
        self.stiffness = np.full((rank, size - 2), 30.0) / peaks
        self.sites = np.zeros((2, rank, size))
        self.covariances = np.zeros((rank, size, size))
        self._spread = np.zeros((rank, rank))
        self._sweeps = 5
        self._held: tuple[int, np.ndarray] | None = None

    def hold(self, source: int, shape: np.ndarray, firmness: float) -> None:
        """Give a source these values at the knots, up to a factor, and keep it near them."""
        along = self._gram @ shape
        self.mean[source] = shape * (self.mean[source] @ along) / (shape @ along)
        self._held = source, firmness * (self._gram - np.outer(along, along) / (shape @ along))

    def moments(self) -> CurveMoments:
        curves = self.mean @ self.design.T
        return CurveMoments(curves, curves @ curves.T + self._spread)

    def update(self, images: ImageMoments, noise: float) -> None:
        rank, size = self.mean.shape
        own, gram = np.arange(rank), noise * images.gram
        precision = gram[:, None, :, None] * self._gram[:, None, :]
        precision[own, :, own, :] += self.bends.T @ (self.stiffness[:, :, None] * self.bends)
        if self._held is not None:
            source, away = self._held
            precision[source, :, source, :] += gram[source, source] * away
        precision = precision.reshape(rank * size, -1)
        diagonal = precision.diagonal() * (1 + 1e-9)
        linear, sites = noise * (images.projected @ self.design).ravel(), self.sites.reshape(2, -1)
        # Revised sites wait for the next update, so that each takes a single inversion.
        for _ in range(self._sweeps):
            np.fill_diagonal(precision, diagonal + sites[0])
            joint = covariance(precision)
            mean = joint @ (linear + sites[1])
            revise_sites(mean, joint.diagonal().copy(), sites)
        self._sweeps = 1
        # A factor can move freely between an image and its curve. Left alone, it drifts for ever.
        mean, joint = mean.reshape(rank, size), joint.reshape(rank, size, rank, size)
        before, after = (((m @ self._gram) * m).sum(axis=1) for m in (self.mean, mean))
        back = np.sqrt((before + 1e-300) / (after + 1e-300))
        self.mean = mean * back[:, None]
        self._spread = np.einsum("kilj,ij->kl", joint, self._gram) * np.outer(back, back)
        self.covariances = blocks = joint[own, :, own, :] * back[:, None, None] ** 2

        bent = (self.mean @ self.bends.T) ** 2 + ((self.bends @ blocks) * self.bends).sum(axis=2)
        self.stiffness = (self.shape + 0.5) / (self.rate + 0.5 * bent @ self._near)

    def keep(self, sources: np.ndarray) -> None:
        self.mean, self.stiffness, self.covariances = (
            state[sources] for state in (self.mean, self.stiffness, self.covariances)
        )
        self.sites = self.sites.take(sources, axis=1)
        self._spread = np.diag(self._spread.diagonal()[sources])

    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]:
        return np.maximum(self.mean, 0) @ self.design.T / self.weights, {}

    def roots(self) -> np.ndarray:
        """(sources, frames, knots): each times its own transpose is that curve's covariance."""
        values, vectors = np.linalg.eigh(self.covariances)
        return self.design / self.weights[:, None] @ (vectors * np.sqrt(values.clip(0))[:, None])

    def variances(self) -> np.ndarray:
        hats = self.design / self.weights[:, None]
        return np.maximum(((hats @ self.covariances) * hats).sum(axis=2), 0)


def smoothed(study: Components, measured: np.ndarray, options: Options) -> np.ndarray:
    """The values at the knots of one weighted curve that was measured with unit noise."""
    curve = SmoothCurves(study, measured[None], options)
    for _ in range(6):
        curve.update(ImageMoments(measured[None], np.ones((1, 1)), np.zeros(1), 1), 1.0)
    return np.maximum(curve.mean[0], 0)
