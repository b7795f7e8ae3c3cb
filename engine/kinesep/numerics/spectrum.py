"""Singular values through the Gram matrix of the shorter side."""

from collections.abc import Callable

import numpy as np

from kinesep.numerics.threads import across

_CHUNK = 2048
_PARTS = 4
# Products of float32 data are only good to about this share of the largest eigenvalue.
_ROUNDING_FLOOR = 1e-6


def gram(columns: Callable[[slice], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """X X' for the matrix with these columns: multiplied in float32, summed in float64."""
    spans = chunks(shape[1])
    parts = np.zeros((min(_PARTS, len(spans)), shape[0], shape[0]))

    def add(first: int, stop: int) -> None:
        for part in range(first, stop):
            for span in spans[part :: len(parts)]:
                chunk = columns(span)
                parts[part] += chunk @ chunk.T

    across(add, len(parts))
    return parts.sum(axis=0)


def chunks(count: int) -> list[slice]:
    return [slice(first, min(first + _CHUNK, count)) for first in range(0, count, _CHUNK)]


def for_each_chunk(count: int, act: Callable[[slice], object]) -> None:
    """Shared between the cores, so `act` must keep to its own columns."""
    spans = chunks(count)
    across(lambda first, stop: list(map(act, spans[first:stop])), len(spans))


def energies(data: np.ndarray) -> np.ndarray:
    """Squared singular values, largest first."""
    wide = data if len(data) <= data.shape[1] else data.T
    return np.linalg.eigvalsh(gram(lambda span: wide[:, span], wide.shape))[::-1]


def leading_directions(data: np.ndarray, count: int) -> np.ndarray:
    """The first left singular vectors, as columns."""
    return np.linalg.eigh(gram(lambda span: data[:, span], data.shape))[1][:, ::-1][:, :count]


def nearly_leading_directions(data: np.ndarray, count: int) -> np.ndarray:
    """The same by subspace iteration, at a cost that is linear in both sides.

    Those that stand above the noise are exact for any purpose; the rest are some of the noise's.
    """
    single = data.astype(np.float32, copy=False)
    span = np.random.default_rng(0).standard_normal((len(data), count + 4), np.float32)
    for _ in range(3):
        span = np.linalg.qr(single @ np.linalg.qr(single.T @ span)[0])[0]
    reduced = (span.T @ single).astype(float)
    return np.linalg.qr(span @ np.linalg.eigh(reduced @ reduced.T)[1][:, ::-1][:, :count])[0]


def numerical_rank(squares: np.ndarray) -> int:
    return int(np.count_nonzero(squares > _ROUNDING_FLOOR * squares[0]))


def rank_notes(rank: int, wanted: int) -> tuple[str, ...]:
    note = f"The data have rank {rank}, so the fit has no more sources than that, not {wanted}."
    return (note,) if rank < wanted else ()
