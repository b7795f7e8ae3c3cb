"""Operations on values that lie at the True places of a grid."""

import numpy as np
from scipy import sparse

from kinesep.numerics.rows import unit_rows


class Resampler:
    """Gaussian-weighted means of the values inside one grid, at the places inside another.

    The target is `zoom` times finer. `width` is in the source's pixels.
    """

    def __init__(self, source: np.ndarray, target: np.ndarray, width: float, zoom: int = 1) -> None:
        self._shape, self._from, self._to = (
            source.shape,
            np.flatnonzero(source),
            np.flatnonzero(target),
        )
        self._weights = []
        for coarse, fine in zip(source.shape, target.shape, strict=True):
            distance = np.arange(coarse)[:, None] + 0.5 - (np.arange(fine) + 0.5) / zoom
            near = np.abs(distance) < 3 * width + 0.5
            self._weights.append(np.where(near, np.exp(-((distance / width) ** 2) / 2), 0))
        self._totals = self._sums(np.ones((1, len(self._from))))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        sums = self._sums(rows)
        sums /= self._totals
        return sums

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        grid = np.zeros((len(rows), int(np.prod(self._shape))), rows.dtype)
        grid[:, self._from] = rows
        after = 1
        for weights in (each.astype(rows.dtype, copy=False) for each in self._weights[::-1]):
            if after == 1:
                grid = grid.reshape(-1, len(weights)) @ weights
            else:
                grid = weights.T @ grid.reshape(-1, len(weights), after)
            after *= weights.shape[1]
        grid = grid.reshape(len(rows), -1)
        return grid if len(self._to) == grid.shape[1] else grid.take(self._to, axis=1)


def numbered(inside: np.ndarray) -> np.ndarray:
    """Each pixel's position among those inside, and -1 outside."""
    return np.where(inside, np.cumsum(inside).reshape(inside.shape) - 1, -1)


def curvatures(
    inside: np.ndarray, spans: tuple[int, ...], gains: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """Second differences over each span along each axis, and the pixel at the middle of each.

    The matrix acts on values times `gains`, which have unit noise, and its output has too.
    """
    number = numbered(inside)
    triples = [np.empty((0, 3), int)]
    for span in spans:
        for axis in range(inside.ndim):
            along = np.moveaxis(number, axis, 0)
            if len(along) > 2 * span:
                ends = np.stack([along[: -2 * span], along[span:-span], along[2 * span :]], axis=-1)
                triples.append(ends[(ends >= 0).all(axis=-1)])
    pixels = np.concatenate(triples)
    weights = unit_rows(np.array([1, -2, 1]) / gains[pixels])
    rows = np.arange(0, pixels.size + 1, 3)
    matrix = sparse.csr_array((weights.ravel(), pixels.ravel(), rows), (len(pixels), len(gains)))
    return matrix, pixels[:, 1]
