"""Algorithm 1 of Tichý and Šmídl, for any pair of factors."""

import itertools
from collections.abc import Iterator

import numpy as np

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


def relative_change(
    before: np.ndarray, images: ImageMoments, curves: CurveMoments
) -> tuple[float, np.ndarray]:
    """How far the sources moved from `before`, and what to pass as `before` next time.

    Each curve is taken times its image's norm, so a factor that moves between them is no change.
    """
    shares = curves.mean * np.sqrt(images.gram.diagonal())[:, None]
    return float(np.linalg.norm(shares - before) / (np.linalg.norm(shares) + 1e-300)), shares


def run(
    problem: Problem,
    options: Options,
    images: Images,
    curves: Curves,
    pruning: Pruning,
    at_least: int = 1,
) -> Iterator[Step]:
    noise = Noise(problem.data, options)
    curve_moments = curves.moments()
    labels = first_labels(problem, len(curve_moments.mean))
    if problem.initial is not None:
        noise.start_near(problem.data, curve_moments)

    def snapshot() -> Snapshot:
        (image_values, of_images), (curve_values, of_curves) = images.estimate(), curves.estimate()
        extras, sources = of_images | of_curves, pruning.sources
        return Snapshot(labels, image_values, curve_values, extras, sources.notes, sources.settled)

    shares = np.zeros_like(curve_moments.mean)
    next_removal = pruning.wait
    for iteration in itertools.count(1):
        image_moments = images.update(curve_moments, noise.precision)
        curves.update(image_moments, noise.precision)
        curve_moments = curves.moments()
        noise.update(image_moments, curve_moments)

        change, shares = relative_change(shares, image_moments, curve_moments)
        settled = change < options[common.TOL] and iteration >= at_least
        may_remove = iteration >= next_removal
        surplus = None
        if settled or may_remove:
            surplus = pruning.surplus(images.peaks(), image_moments, curve_moments, noise.precision)
        if surplus is not None and may_remove:
            kept = np.delete(np.arange(len(labels)), surplus)
            images.keep(kept)
            curves.keep(kept)
            labels, shares, curve_moments = labels[kept], shares[kept], curves.moments()
            next_removal = iteration + pruning.wait
        yield Step(change, len(labels), settled and surplus is None, snapshot)
