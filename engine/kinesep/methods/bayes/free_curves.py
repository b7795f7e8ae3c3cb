"""Curves with no model but positivity, and one relevance for each source."""

import numpy as np

from kinesep.methods.bayes import priors, starting
from kinesep.methods.bayes.factors import INNER_SWEEPS, CurveMoments, ImageMoments
from kinesep.methods.interface import Extra, Problem
from kinesep.numerics.truncated_normal import positive_moments
from kinesep.options import Options


class FreeCurves:
    def __init__(self, problem: Problem, rank: int, options: Options) -> None:
        self.options, self.weights = options, problem.weights
        # Halved, so that the images start with peaks near 2, as their standard normal prior has it.
        self.mean = starting.extreme_curves(problem, rank) / 2
        self.variance = np.zeros_like(self.mean)
        self.precision = np.ones(rank)

    def moments(self) -> CurveMoments:
        return CurveMoments(self.mean, self.mean @ self.mean.T + np.diag(self.variance.sum(axis=1)))

    def update(self, images: ImageMoments, noise: float) -> None:
        frames = self.mean.shape[1]
        for k, own in INNER_SWEEPS * list(enumerate(images.gram.diagonal())):
            remainder = images.projected[k] - images.gram[k] @ self.mean + own * self.mean[k]
            spread = 1 / (noise * own + self.precision[k])
            self.mean[k], self.variance[k] = positive_moments(
                noise * remainder * spread, np.full(frames, spread)
            )
        self.precision = (self.options[priors.ALPHA0] + frames / 2) / (
            self.options[priors.BETA0] + (self.mean**2 + self.variance).sum(axis=1) / 2
        )

    def keep(self, sources: np.ndarray) -> None:
        self.mean, self.variance, self.precision = (
            state[sources] for state in (self.mean, self.variance, self.precision)
        )

    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]:
        deviation = Extra(("source", "time"), np.sqrt(self.variance) / self.weights, like="curves")
        return self.mean / self.weights, {"curves_std": deviation}
