"""The singular values of a study after smoothing in space and in time.

Sources survive that smoothing and noise does not, so faint sources rise above the noise floor.
"""

import numpy as np

from kinesep.methods.reduction import bases
from kinesep.methods.reduction.coarse import Coarse
from kinesep.numerics.spectrum import numerical_rank

# A singular value this many times the noise floor is no chance.
CLEAR = 1.2
# The height that the first, second, ... component needs. Each further source makes all of them
# harder to tell apart.
_BARS = (CLEAR, CLEAR, CLEAR, CLEAR, 1.75, 2.75, 4.0)


class Components:
    """`heights` are the singular values over the noise floor, and `directions` their curves."""

    def __init__(self, coarse: Coarse) -> None:
        self.coarse = coarse
        self.knots = bases.knot_frames(coarse.data, coarse.directions, coarse.weights, coarse.times)
        self.knot_times = coarse.times[self.knots]
        self.design = bases.hats(self.knot_times, coarse.times) * coarse.weights[:, None]
        self.span = np.linalg.qr(self.design)[0]
        self.data = self.span.T @ coarse.data
        squares, self.directions = self._decomposed(self.data)
        noise = np.random.default_rng(0).standard_normal(coarse.data.shape, np.float32)
        noise = coarse.blur(self.span.T.astype(np.float32) @ (noise * coarse.unevenness))
        self._floor = max(_noise_edge(squares, noise @ noise.T), 1e-12 * squares[0])
        self.heights, self.rank = np.sqrt(squares / self._floor), numerical_rank(squares)

    def count(self) -> int:
        """How many components are sources; 0 for a study that holds only noise on a still image."""
        if not self.count_beyond(self.coarse.weights[None]):
            return 0
        bars = np.take(_BARS, np.arange(len(self.heights)), mode="clip")
        return max(int(((self.heights > bars) & ~bases.is_restless(self.directions)).sum()), 1)

    def count_beyond(self, curves: np.ndarray, bar: float = CLEAR) -> int:
        """How many components stand clear that no mixture of these weighted curves holds."""
        known = np.linalg.qr(self.span.T @ curves.T)[0]
        squares, _ = self._decomposed(self.data - known @ (known.T @ self.data))
        return int((squares > bar**2 * self._floor).sum())

    def _decomposed(self, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        smooth = self.coarse.blur(data)
        squares, vectors = np.linalg.eigh(smooth @ smooth.T)
        return np.maximum(squares[::-1], 0), self.span @ vectors[:, ::-1]


def _noise_edge(squares: np.ndarray, noise: np.ndarray) -> float:
    """The largest eigenvalue that noise reaches, from the Gram matrix of simulated noise.

    Reconstruction may have smoothed the study's noise further, so the level is raised to
    match the study's smaller eigenvalues.
    """
    top = 0.0
    for signals in range(1, max(len(squares) // 2, 1) + 1):
        expected = np.linalg.eigvalsh(noise[signals:, signals:])[::-1]
        bulk = slice(len(expected) // 4, None)
        top = expected[0] * max(squares[signals:][bulk].sum() / expected[bulk].sum(), 1)
        if squares[signals] < CLEAR**2 * top:
            break
    return float(top)
