"""Where the curves start."""

import numpy as np

from kinesep.methods.bayes.starting import extreme_points
from kinesep.methods.reduction.bases import is_restless
from kinesep.methods.reduction.components import Components

# Dividing by size finds pure blocks. This share of the median size keeps faint ones from winning.
_LEAST_SIZE = 0.3


def starting_curves(study: Components, count: int) -> np.ndarray:
    """The purest blocks' curves, earliest first, scaled so that images peak near 1."""
    coarse, steady_first = study.coarse, np.argsort(is_restless(study.directions), kind="stable")
    directions = study.span.T @ study.directions[:, steady_first[:count]]
    plain = coarse.blur(study.data / coarse.gains)
    points = directions.T @ plain * coarse.gains
    size = np.abs(points[0])
    picks = extreme_points(points / (size + _LEAST_SIZE * np.median(size) + 1e-12), count)
    curves = picks @ directions.T @ study.span.T
    curves = np.maximum(curves, 1e-3 * np.abs(curves).max(axis=1, keepdims=True))
    images = np.linalg.pinv(study.span.T @ curves.T) @ plain
    brightest = np.linalg.norm(plain, axis=0).max()
    peaks = np.minimum(np.abs(images).max(axis=1), brightest / np.linalg.norm(curves, axis=1))
    earliest_first = np.argsort(curves @ np.arange(curves.shape[1]) / curves.sum(axis=1))
    return (curves * peaks[:, None])[earliest_first]
