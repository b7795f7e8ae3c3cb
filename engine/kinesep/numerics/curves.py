"""Small operations on curves and on rows of values."""

import numpy as np


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row with a norm of 1; a row of zeros stays."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of the angle between each row of one matrix and each row of the other."""
    return unit_rows(first) @ unit_rows(second).T


def continued(times: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Samples joined by lines. Past the last one, the decay of the later half goes on."""
    late = (times >= min(times[-3:][0], times[-1] / 2)) & (values > 0)
    decay = min(np.polyfit(times[late], np.log(values[late]), 1)[0], 0) if late.sum() > 1 else 0
    return np.interp(at, times, values) * np.exp(decay * np.maximum(at - times[-1], 0))
