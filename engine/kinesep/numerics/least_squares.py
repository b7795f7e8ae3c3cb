"""Non-negative least squares."""

import numpy as np


def nonnegative(gram: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """For each column h of `linear`, the x >= 0 that minimises x' gram x / 2 - h' x.

    Coordinate descent from the clipped unconstrained solution.
    """
    solution = np.maximum(np.linalg.pinv(gram) @ linear, 0)
    ten_sweeps = np.tile(np.flatnonzero(gram.diagonal()), 10)
    for _ in range(30):
        before = solution.copy()
        for k in ten_sweeps:
            step = (linear[k] - gram[k] @ solution) / gram[k, k]
            np.maximum(solution[k] + step, 0, out=solution[k])
        if np.abs(solution - before).max() <= 1e-5 * solution.max():
            break
    return solution


def nnls(design: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """SciPy's exact solver for one target, whose own limit on steps is too low for like columns."""
    from scipy import optimize

    return optimize.nnls(design, target, maxiter=100 * design.shape[1] + 1000)
