"""The SVD of a matrix that comes a chunk of columns at a time, with each row's mean removed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinesep.errors import InputError
from kinesep.numerics import spectrum
from kinesep.prepare.cleaning import FLAT

Columns = Callable[[slice], np.ndarray]


@dataclass(frozen=True)
class Decomposition:
    singular: np.ndarray  # all of them
    temporal: np.ndarray  # (rows, numerical rank), orthonormal
    means: np.ndarray  # of the rows

    def spatial(self, columns: Columns, pixels: int, rank: int) -> np.ndarray:
        """The first right singular vectors, as (pixels, rank)."""
        directions = self.temporal[:, :rank] / self.singular[:rank]
        single, shift = directions.astype("f4"), (self.means @ directions).astype("f4")
        found = np.empty((pixels, rank), np.float32)

        def project(span: slice) -> None:
            np.matmul(columns(span).T, single, out=found[span])
            found[span] -= shift

        spectrum.for_each_chunk(pixels, project)
        return found


def decompose(columns: Columns, shape: tuple[int, int]) -> Decomposition:
    """Through the Gram matrix of the shorter side."""
    (frames, pixels), totals = shape, {}

    def counted(span: slice) -> np.ndarray:
        chunk = columns(span)
        totals[span.start] = chunk @ np.ones(chunk.shape[1], np.float32)
        return chunk

    if frames <= pixels:
        gram = spectrum.gram(counted, shape)
        means = np.sum([totals[start] for start in sorted(totals)], axis=0, dtype=float) / pixels
        whole = np.trace(gram)
        gram -= pixels * np.outer(means, means)
    else:
        centred = columns(slice(None)).astype(float)
        means, whole = centred.mean(axis=1), np.vdot(centred, centred)
        centred -= means[:, None]
        gram = centred.T @ centred
    squares, vectors = (part[..., ::-1] for part in np.linalg.eigh(gram))
    if squares[0] <= 1e-6 * whole or whole <= FLAT**4 * frames * pixels:
        raise InputError("nothing is left of the study once trends and means are removed")
    singular, rank = np.sqrt(np.maximum(squares, 0)), spectrum.numerical_rank(squares)
    vectors = vectors[:, :rank]
    temporal = vectors.copy() if frames <= pixels else centred @ vectors / singular[:rank]
    return Decomposition(singular, temporal, means)
