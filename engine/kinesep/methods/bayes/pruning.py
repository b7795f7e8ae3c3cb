"""Removal of weak sources (section III-D)."""

import numpy as np

from kinesep.methods.bayes.factors import CurveMoments, ImageMoments
from kinesep.methods.rank import SourceRange


def own_signal(images: ImageMoments, curves: CurveMoments, noise: float) -> np.ndarray:
    """The energy that only this source explains, over what fitting pure noise would give it."""
    image_part, curve_part = (
        1 / np.linalg.inv(gram + 1e-12 * np.diag(gram.diagonal())).diagonal()
        for gram in (images.gram - np.diag(images.uncertainty), curves.gram)
    )
    return noise * image_part * curve_part / (images.pixels + curves.mean.shape[1])


class WeakSources:
    """Criterion (26), with each image scaled to a peak of 1.

    The paper notes that (26) also condemns real sources with short curves. So a source stays if
    it alone explains twice what noise would or, at or below the r_min heuristic, 1.5 times.
    """

    wait = 50

    def __init__(self, sources: SourceRange) -> None:
        self.sources = sources

    def surplus(
        self, peaks: np.ndarray, images: ImageMoments, curves: CurveMoments, noise: float
    ) -> int | None:
        rank, frames = curves.mean.shape
        weak = peaks**2 * (curves.mean**2).sum(axis=1) <= 2 * frames / noise
        if rank <= self.sources.floor or not weak.any():
            return None
        signal = np.where(weak, own_signal(images, curves, noise), np.inf)
        weakest = int(signal.argmin())
        return weakest if signal[weakest] < (2 if rank > self.sources.likely else 1.5) else None


class FadedSources(WeakSources):
    """A source whose relevance prior has shrunk it to less than noise would explain."""

    def surplus(
        self, peaks: np.ndarray, images: ImageMoments, curves: CurveMoments, noise: float
    ) -> int | None:
        energy = (images.gram.diagonal() - images.uncertainty) * (curves.mean**2).sum(axis=1)
        faded = noise * energy.min() < images.pixels + curves.mean.shape[1]
        return int(energy.argmin()) if faded and len(energy) > self.sources.floor else None
