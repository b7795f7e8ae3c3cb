"""How many singular values stand clear of noise that is correlated in time and in space."""

from collections.abc import Sequence

import numpy as np
from scipy.fft import dct

from kinesep.numerics.spectrum import numerical_rank

_MOST = 80
# A longer study is judged on every second or third frequency, since the cost is cubic.
_MOST_FREQUENCIES = 1000
# Sources that are still hidden would raise the noise's spectrum, so a few more are set aside.
_SPARE = 4
_SMOOTHING = 0.8  # in the logarithm of the frequency


def count(
    factor: np.ndarray, runs: Sequence[slice], removed: Sequence[np.ndarray], rounds: int = 3
) -> int:
    """`factor` is the (frames, pixels) data, or any matrix with the same F F'.

    `removed` holds for each run the orthonormal columns that were projected out. Each round whitens
    the noise in time, counts, and measures the noise's spectrum again without what it has counted.
    """
    rows, frequencies, shares, stride = [], [], [], -(-len(factor) // _MOST_FREQUENCIES)
    for run, basis in zip(runs, removed, strict=True):
        share = 1 - (dct(basis.astype(float), axis=0, norm="ortho") ** 2).sum(axis=1)
        kept = np.flatnonzero(share > 0.1 * share.max())[::stride]
        rows.append(dct(factor[run], axis=0, norm="ortho")[kept])
        frequencies.append(np.log(kept + 1 + len(share) / 30))
        shares.append(share[kept])
    spectral, found = np.vstack(rows), 0
    edges, share = np.cumsum([len(each) for each in rows])[:-1], np.concatenate(shares)
    power = (spectral**2).sum(axis=1)
    for _ in range(rounds):
        parts = np.split(np.log(np.maximum(power / share, 1e-12 * power.max())), edges)
        level = np.exp(np.concatenate(list(map(_smoothed, frequencies, parts))))
        white = spectral / np.sqrt(level, dtype=spectral.dtype)[:, None]
        squares, vectors = (
            part[..., ::-1] for part in np.linalg.eigh((white @ white.T).astype(float))
        )
        rank = numerical_rank(squares)
        if not (found := _above_the_bulk(squares[:rank])):
            break
        aside = min(found + _SPARE, rank - 1)
        shares_aside = vectors[:, :aside] ** 2
        left = np.maximum(1 - shares_aside.sum(axis=1) / share, 0.01)
        power = level * ((white**2).sum(axis=1) - shares_aside @ squares[:aside]) / left
    return found


def _smoothed(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By local lines, which stay true at the ends."""
    if len(x) < 3:
        return np.full(len(x), y.mean())
    apart = x - x[:, None]
    weights = np.exp(-((apart / _SMOOTHING) ** 2) / 2) + 1e-12
    first, second = ((weights * apart**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights *= second - first * apart
    return weights @ y / weights.sum(axis=1)


def _above_the_bulk(squares: np.ndarray) -> int:
    """The last eigenvalue that lies beyond the edge of all those below it.

    The edge is that of the Marchenko-Pastur law with their mean, variance and third moment, which
    holds however few of the pixels are independent.
    """
    for found in range(min(len(squares) // 3, _MOST), 0, -1):
        bulk = squares[found:] - (mean := squares[found:].mean())
        variance = (bulk**2).mean() + 1e-300
        edge = mean + 2 * variance**0.5 + max((bulk**3).mean() / variance, 0)
        if squares[found - 1] > 1.05 * edge + 0.2 * variance**0.5:
            return found
    return 0
