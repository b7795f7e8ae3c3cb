"""Where the input function and the kernels start."""

import numpy as np

from kinesep.methods.interface import Problem
from kinesep.numerics.least_squares import nonnegative
from kinesep.numerics.rows import unit_rows
from kinesep.numerics.spectrum import leading_directions

# Pulses of different lengths and delays, as fractions of the study. The first is one frame long.
_PULSES = (
    (0.0, 0.0),
    (0.0, 0.15),
    (0.15, 0.5),
    (0.0, 1.0),
    (0.3, 1.0),
    (0.0, 0.4),
    (0.05, 0.25),
    (0.5, 1.0),
    (0.0, 0.05),
    (0.1, 0.7),
    (0.3, 0.6),
    (0.7, 1.0),
)


def pulses(lags: np.ndarray, rank: int) -> np.ndarray:
    """(rank, lags): unit pulses on rising lags, each at least one lag long."""
    kernels = np.zeros((rank, len(lags)))
    for kernel, span in zip(kernels, _PULSES, strict=False):
        first, last = np.searchsorted(lags, np.multiply(span, lags[-1]))
        kernel[first : last + 1] = 1
    return kernels


def input_function(problem: Problem, shape: str) -> np.ndarray:
    """One value per frame, with a peak of 1."""
    if problem.initial is not None and problem.initial.input_function is not None:
        return problem.initial.input_function
    elapsed = problem.starts - problem.starts[0]
    if shape == "pulse":
        return (elapsed == 0).astype(float)
    if shape == "exponential":
        return np.exp(-elapsed / (3 * problem.durations.mean()))
    # The mean curve of the pixels that are brightest early in the study, relative to later.
    early = max(1, len(elapsed) // 10)
    lead = problem.data[:early].mean(axis=0) - problem.data[early:].mean(axis=0)
    curve = problem.data[:, lead >= np.quantile(lead, 0.99)].mean(axis=1, dtype=float)
    curve = np.maximum(curve / np.where(problem.weights > 0, problem.weights, np.inf), 1e-12)
    return curve / curve.max()


def extreme_points(points: np.ndarray, count: int) -> np.ndarray:
    """The columns that differ most, as rows: successive projection, each averaged with its like."""
    rest, neighbours = points.astype(float), min(max(2, points.shape[1] // 200), points.shape[1])
    picks = []
    for _ in range(count):
        reach = rest[:, (rest**2).sum(axis=0).argmax()] @ rest
        alike = np.argpartition(reach, -neighbours)[-neighbours:]
        picks.append(points[:, alike].mean(axis=1))
        axis = rest[:, alike].mean(axis=1)
        rest -= np.outer(axis, axis @ rest) / (axis @ axis + 1e-300)
    return np.array(picks)


def extreme_curves(problem: Problem, rank: int) -> np.ndarray:
    """(rank, frames): the curves of the pixels that differ most, with their noise filtered out."""
    if problem.initial is not None:
        return with_unit_images(problem.initial.curves, problem.data)
    data = problem.data[:, :: max(1, problem.data.shape[1] // 20_000)]
    directions = leading_directions(data, rank)
    curves = extreme_points(directions.T.astype(np.float32) @ data, rank) @ directions.T
    return np.maximum(curves, 1e-3 * np.abs(curves).max(axis=1, keepdims=True))


def with_unit_images(curves: np.ndarray, data: np.ndarray) -> np.ndarray:
    """The curves, scaled so that their images in these data have a peak of 1."""
    curves = unit_rows(curves)
    sample = data[:, :: 1 + data.shape[1] // 20_000]
    peaks = nonnegative(curves @ curves.T, curves @ sample).max(axis=1)
    return curves * np.maximum(peaks, 1e-3 * peaks.max())[:, None]
