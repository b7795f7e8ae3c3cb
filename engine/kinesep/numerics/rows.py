"""Small operations on rows of values."""

import numpy as np

_SAME = 0.35


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row with a norm of 1; a row of zeros stays."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, 1)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of the angle between each row of one matrix and each row of the other."""
    return unit_rows(first) @ unit_rows(second).T


def matches(alike: np.ndarray) -> list[tuple[int, int]]:
    """Rows and columns that are the same source, from products of image and curve cosines."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and few fits need it

    pairs = zip(*linear_sum_assignment(-alike), strict=True)
    return [(int(row), int(column)) for row, column in pairs if alike[row, column] > _SAME]
