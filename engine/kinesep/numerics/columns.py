"""Single passes over a (frames, pixels) matrix that may be too large to copy."""

from typing import Any, NamedTuple

import numpy as np

from kinesep.numerics.compiled import compiled, inlined, summing
from kinesep.numerics.threads import across

_SPAN, _SCAN_SPAN = 1024, 4096


class Survey(NamedTuple):
    """For each pixel. The mean is not finite if any value is not."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    signature: np.ndarray  # changes when any value does, or their order


def survey(values: np.ndarray) -> Survey:
    found = np.empty((4, values.shape[1]))
    marks = np.random.default_rng(0).uniform(1, 2, len(values))
    across(_survey, -(-values.shape[1] // _SPAN), values, marks, found, least=4)
    return Survey(*found)


@inlined
def _less(a: Any, b: Any) -> Any:
    return a if a < b else b


@inlined
def _more(a: Any, b: Any) -> Any:
    return a if a > b else b


@compiled
def _survey(
    first: int, stop: int, values: np.ndarray, marks: np.ndarray, found: np.ndarray
) -> None:
    work = np.empty((4, _SPAN))
    for span in range(first, stop):
        start = span * _SPAN
        width = min(_SPAN, values.shape[1] - start)
        for i in range(width):
            work[0, i], work[1, i], work[2, i], work[3, i] = np.inf, -np.inf, 0.0, 0.0
        # Four frames at a time, since going back to `work` costs more than the arithmetic.
        fours = len(values) // 4 * 4
        for j in range(0, fours, 4):
            r, s = values[j, start:], values[j + 1, start:]
            t, u = values[j + 2, start:], values[j + 3, start:]
            k, m, n, p = marks[j], marks[j + 1], marks[j + 2], marks[j + 3]
            for i in range(width):
                low = np.float64(_less(_less(r[i], s[i]), _less(t[i], u[i])))
                high = np.float64(_more(_more(r[i], s[i]), _more(t[i], u[i])))
                a, b, c, d = np.float64(r[i]), np.float64(s[i]), np.float64(t[i]), np.float64(u[i])
                work[0, i], work[1, i] = _less(low, work[0, i]), _more(high, work[1, i])
                work[2, i] += (a + b) + (c + d)
                work[3, i] += (a * k + b * m) + (c * n + d * p)
        for j in range(fours, len(values)):
            row, mark = values[j, start:], marks[j]
            for i in range(width):
                value = np.float64(row[i])
                work[0, i], work[1, i] = _less(value, work[0, i]), _more(value, work[1, i])
                work[2, i] += value
                work[3, i] += value * mark
        for i in range(width):
            work[2, i] /= len(values)
            for row_index in range(4):
                found[row_index, start + i] = work[row_index, i]


@compiled
def gather(
    first: int,
    stop: int,
    values: np.ndarray,
    pixels: np.ndarray,
    offset: np.ndarray,
    factor: float,
    out: np.ndarray,
) -> None:
    """out = (values[:, pixels] - offset) * factor for these frames, in float64 until stored."""
    start = pixels[0]
    unbroken = pixels[-1] - start == len(pixels) - 1
    for j in range(first, stop):
        row, target = values[j, start:], out[j]
        if unbroken:
            for i in range(len(pixels)):
                target[i] = (row[i] - offset[i]) * factor
        else:
            for i in range(len(pixels)):
                target[i] = (row[np.uint64(pixels[i] - start)] - offset[i]) * factor


def scan(values: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
    """Over the wanted pixels: each frame's total and gaps, and each pixel's gaps and height.

    A gap is a value that is not finite, and a height the largest magnitude of those that are.
    """
    spans = -(-values.shape[1] // _SCAN_SPAN)
    by_frame, by_pixel = (
        np.zeros((spans, 2, len(values))),
        np.zeros((2, values.shape[1]), values.dtype),
    )
    across(_scan, spans, values, wanted.astype(values.dtype), by_frame, by_pixel, least=2)
    return (*by_frame.sum(axis=0), *by_pixel)


@summing
def _frame_sums(row: np.ndarray, wanted: np.ndarray) -> tuple[float, float]:
    total = gaps = 0.0
    for i in range(len(wanted)):
        finite = abs(row[i]) < np.inf
        total += row[i] * wanted[i] if finite else 0.0
        gaps += 0.0 if finite else wanted[i]
    return total, gaps


@compiled
def _scan(
    first: int,
    stop: int,
    values: np.ndarray,
    wanted: np.ndarray,
    by_frame: np.ndarray,
    by_pixel: np.ndarray,
) -> None:
    for span in range(first, stop):
        start = span * _SCAN_SPAN
        part = wanted[start : start + _SCAN_SPAN]
        gaps, heights = by_pixel[0, start:], by_pixel[1, start:]
        for j in range(len(values)):
            row = values[j, start:]
            by_frame[span, 0, j], by_frame[span, 1, j] = _frame_sums(row, part)
            for i in range(len(part)):
                size = abs(row[i])
                gaps[i] += not size < np.inf
                heights[i] = size if heights[i] < size < np.inf else heights[i]
