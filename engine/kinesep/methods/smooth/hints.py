"""Rough regions that name sources and nudge them into place."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from kinesep.methods.interface import Problem
from kinesep.methods.smooth.coarse import Coarse
from kinesep.numerics.rows import cosines

# The share of its prior variance that a source keeps far outside its region. Relevance feeds on
# itself, so this empties what is faint there and leaves what the data insist on.
_FAR_TRUST = 0.85


class Hints:
    def __init__(self, problem: Problem, coarse: Coarse) -> None:
        self.names = list(problem.hints)
        self.regions = np.empty((0, coarse.data.shape[1]))
        if self.names:
            self.regions = coarse.blocks.means(np.array(list(problem.hints.values())))
        self.nearness = np.array([_nearness(region, coarse.grid) for region in self.regions])

    def matched(self, images: np.ndarray) -> list[tuple[int, int]]:
        """(hint, source) pairs, one to one, by how well region and image overlap."""
        if not self.names:
            return []
        overlaps = cosines(self.regions, np.maximum(images, 0))
        return list(zip(*linear_sum_assignment(-overlaps), strict=True))

    def adjust(self, variance: np.ndarray, images: np.ndarray) -> None:
        """Change the prior variances in place: no holes inside a region, and less far outside."""
        for hint, source in self.matched(images):
            region, own = self.regions[hint], variance[source]
            np.maximum(own, region * (region @ own) / region.sum(), out=own)
            own *= _FAR_TRUST + (1 - _FAR_TRUST) * self.nearness[hint]

    def source_names(self, images: np.ndarray) -> np.ndarray:
        names = {source: self.names[hint] for hint, source in self.matched(images)}
        return np.array([names.get(source, "") for source in range(len(images))])


def _nearness(region: np.ndarray, grid: np.ndarray) -> np.ndarray:
    inside = np.zeros(grid.shape, bool)
    inside[grid] = region > 0
    return np.exp(-((ndimage.distance_transform_edt(~inside)[grid] / 2) ** 2) / 2)
