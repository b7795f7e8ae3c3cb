"""Hat functions in time, on knots that crowd where the study changes fastest."""

import numpy as np

_GROWTH = 1.15
# Gaps between knots grow from one frame, or from the narrowest, to the widest share of the study.
_NARROWEST, _WIDEST = 0.002, 0.16
_MOST_KNOTS = 48
# A frame that the hats miss by this much, in squared units of noise, gets a knot.
_MISS = 40.0


def hats(knots: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(places, knots)."""
    return np.array([np.interp(places, knots, unit) for unit in np.eye(len(knots))]).T


def knot_frames(
    data: np.ndarray, directions: np.ndarray, weights: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """The frames that get a knot: ever fewer as the study goes on, and wherever the data ask."""
    last = len(data) - 1
    elapsed = times - times[0]
    widest = _WIDEST * elapsed[-1]
    first = max(elapsed[1], _NARROWEST * elapsed[-1])
    places = np.cumsum(np.minimum(first * _GROWTH ** np.arange(60), widest))
    frames = np.interp(places[places < elapsed[-1] - widest / 2], elapsed, np.arange(last + 1))
    knots = np.unique(np.r_[np.round(frames), 0, 1, last]).astype(int)
    energies = ((directions.T @ data) ** 2).sum(axis=1)
    # A direction is itself noisy, the more so the weaker it is.
    noise = (data.shape[1] ** 0.5 + len(data) ** 0.5) ** 2
    signals = (directions * np.sqrt(energies))[:, (energies > 2 * noise) & ~is_restless(directions)]
    while len(knots) < _MOST_KNOTS:
        span = np.linalg.qr(hats(times[knots], times) * weights[:, None])[0]
        misses = ((signals - span @ (span.T @ signals)) ** 2).sum(axis=1)
        if misses.max() < max(_MISS, 1e-4 * (signals**2).sum(axis=1).max()):
            break
        free = np.setdiff1d(np.arange(last), knots)
        knots = np.union1d(knots, free[np.abs(free - misses.argmax()).argmin()])
    return knots


def is_restless(directions: np.ndarray) -> np.ndarray:
    """Which of these (frames, n) unit vectors swing from frame to frame throughout.

    Breathing and ghosts do. A first pass is as abrupt, but is over in a few frames.
    """
    lasts = 1 / (directions**4).sum(axis=0) > max(4, len(directions) / 6)
    return lasts & ((directions[1:] * directions[:-1]).sum(axis=0) < 0.3)


def bends(knots: np.ndarray) -> np.ndarray:
    """(knots - 2, knots): how far each coefficient is from the line through its neighbours."""
    gaps = np.diff(knots)
    slopes = np.diff(np.eye(len(knots)), axis=0) / gaps[:, None]
    return np.diff(slopes, axis=0) * ((gaps[1:] + gaps[:-1]) / 2)[:, None]


def neighbourhood(count: int, width: float) -> np.ndarray:
    """Right-multiplying by this averages each coefficient with those near it."""
    weights = np.exp(-(np.subtract.outer(np.arange(count), np.arange(count)) ** 2) / (2 * width**2))
    return weights / weights.sum(axis=0)
