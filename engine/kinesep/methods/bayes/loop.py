"""Algorithm 1 of Tichý and Šmídl, for any pair of factors."""

import itertools
from collections.abc import Iterator

import numpy as np

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.bayes import priors
from kinesep.methods.bayes.factors import CurveMoments, Curves, ImageMoments, Images, Pruning
from kinesep.methods.interface import Problem, Snapshot, Step
from kinesep.methods.rank import first_labels
from kinesep.options import Options

# The residual is a difference of sums of float32 products, and means nothing below this share.
_SMALLEST_RESIDUAL = 1e-6


class Noise:
    """Equation (22): the precision of the noise."""

    def __init__(self, data: np.ndarray, options: Options) -> None:
        self.energy = float(np.einsum("ij,ij->i", data, data, dtype=float).sum())
        self.shape, self.rate = options[priors.THETA0] + data.size / 2, options[priors.RHO0]
        self.precision = data.size / self.energy

    def start_near(self, data: np.ndarray, curves: CurveMoments) -> None:
        """A fit that took everything for noise at first would forget the curves it was given."""
        explained = np.linalg.qr(curves.mean.T)[0].T.astype(np.float32) @ data
        residual = self.energy - np.square(explained, dtype=float).sum()
        self.precision = data.size / max(residual, _SMALLEST_RESIDUAL * self.energy)

    def update(self, images: ImageMoments, curves: CurveMoments) -> None:
        residual = (
            self.energy
            - 2 * np.vdot(images.projected, curves.mean)
            + np.vdot(images.gram, curves.gram)
        )
        self.precision = self.shape / (
            self.rate + max(residual, _SMALLEST_RESIDUAL * self.energy) / 2
        )


class Alternation:
    """Images and curves, each updated in turn from the other's moments."""

    def __init__(self, images: Images, curves: Curves) -> None:
        self.images, self.curves, self.steps = images, curves, 0
        self.curve_moments = self._before = curves.moments()
        self._shares = np.zeros_like(self.curve_moments.mean)

    def advance(self, noise: float, momentum: float = 0) -> float:
        """How far the sources moved. With `momentum`, the images see where the curves are heading.

        Each curve is taken times its image's norm, so a factor moving between them is no change.
        """
        seen = now = self.curve_moments
        if momentum:
            ahead = now.mean + momentum * (now.mean - self._before.mean)
            seen = CurveMoments(ahead, now.gram + ahead @ ahead.T - now.mean @ now.mean.T)
        self.image_moments = self.images.update(seen, noise)
        if not np.isfinite(self.image_moments.gram).all():
            raise InputError(
                "the fit diverged, as it can where motion outweighs the tracer; "
                "crop the study, or lower r_max"
            )
        self.curves.update(self.image_moments, noise)
        self._before, self.curve_moments, before = now, self.curves.moments(), self._shares
        self._shares = (
            self.curve_moments.mean * np.sqrt(self.image_moments.gram.diagonal())[:, None]
        )
        self.steps += 1
        return float(
            np.linalg.norm(self._shares - before) / (np.linalg.norm(self._shares) + 1e-300)
        )

    def keep(self, sources: np.ndarray) -> None:
        self.images.keep(sources)
        self.curves.keep(sources)
        self._shares = self._shares[sources]
        self.curve_moments = self._before = self.curves.moments()


def run(
    problem: Problem,
    options: Options,
    images: Images,
    curves: Curves,
    pruning: Pruning,
    at_least: int = 1,
) -> Iterator[Step]:
    noise = Noise(problem.data, options)
    factors = Alternation(images, curves)
    labels = first_labels(problem, len(factors.curve_moments.mean))
    if problem.initial is not None:
        noise.start_near(problem.data, factors.curve_moments)

    def snapshot() -> Snapshot:
        (image_values, of_images), (curve_values, of_curves) = images.estimate(), curves.estimate()
        extras, sources = of_images | of_curves, pruning.sources
        return Snapshot(labels, image_values, curve_values, extras, sources.notes, sources.settled)

    next_removal = pruning.wait
    for iteration in itertools.count(1):
        change = factors.advance(noise.precision)
        moments = factors.image_moments, factors.curve_moments
        noise.update(*moments)
        settled = change < options[common.TOL] and iteration >= at_least
        may_remove = iteration >= next_removal
        surplus = None
        if settled or may_remove:
            surplus = pruning.surplus(images.peaks(), *moments, noise.precision)
        if surplus is not None and may_remove:
            kept = np.delete(np.arange(len(labels)), surplus)
            factors.keep(kept)
            labels = labels[kept]
            next_removal = iteration + pruning.wait
        yield Step(change, len(labels), settled and surplus is None, snapshot)
