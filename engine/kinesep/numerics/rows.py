"""Small operations on rows of values."""

import numpy as np


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row with a norm of 1; a row of zeros stays."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of the angle between each row of one matrix and each row of the other."""
    return unit_rows(first) @ unit_rows(second).T
