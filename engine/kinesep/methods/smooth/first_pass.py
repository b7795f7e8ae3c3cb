"""The mark of blood in a curve: a fast rise that gives way to a lower level once it has mixed."""

from typing import NamedTuple

import numpy as np

from kinesep.methods.reduction.coarse import Coarse

# In seconds: a first pass peaks within this of the arrival, and rises at least this fast.
LATEST_PEAK, _SLOWEST_RISE = 120.0, 45.0
# Seconds after the peak in which the blood has mixed, and in which it has begun to clear.
MIXED, _CLEARED = (20.0, 60.0), (150.0, 300.0)
# The mixed level over the peak. Tissue keeps more.
_MOST_TAIL = 0.7


class Pass(NamedTuple):
    time: float  # in seconds, as is the width
    tail: float  # the mixed level over the peak
    width: float
    later: float  # the level over the peak once it has begun to clear


def first_pass(curve: np.ndarray, coarse: Coarse) -> Pass | None:
    seconds, peak = coarse.times, int(curve.argmax())
    if curve[peak] <= 0 or seconds[peak] - seconds[0] > LATEST_PEAK or peak > len(curve) - 3:
        return None
    shape = curve / curve[peak]
    tail = shape[after(seconds, peak, MIXED)].mean()
    has_cleared = seconds[-1] - seconds[peak] > _CLEARED[0]
    later = shape[after(seconds, peak, _CLEARED)].mean() if has_cleared else tail
    if coarse.is_projection:
        # A camera's frames may be too long to show the first pass.
        falls = tail < _MOST_TAIL or later < 0.55
    else:
        # Around a small vessel the tissue soon outshines it. Only in MR does blood stay high.
        falls = tail < _MOST_TAIL and (coarse.has_baseline or later < 0.35 or not has_cleared)
    rise = seconds[np.argmax(shape > 0.9)] - seconds[np.argmax(shape > 0.15)]
    # Breathing and motion are as sudden as a bolus, but they come back.
    falling = shape[peak:][seconds[peak:] < seconds[peak] + MIXED[1]]
    comes_back = (falling - np.minimum.accumulate(falling)).max()
    falters = (np.maximum.accumulate(shape[: peak + 1]) - shape[: peak + 1]).max()
    if (
        not falls
        or later > tail + 0.05
        or rise > _SLOWEST_RISE
        or max(comes_back, 2 * falters) > 0.35
    ):
        return None
    top = np.maximum(shape - (1 + tail) / 2, 0)
    width = np.gradient(seconds) @ np.clip((shape - 0.6) / 0.2, 0, 1)
    return Pass(float(top @ seconds / top.sum()), float(tail), float(width), float(later))


def after(seconds: np.ndarray, peak: int, span: tuple[float, float]) -> np.ndarray:
    """The frames in this span of time after the peak, or the nearest that the study has."""
    since = seconds - seconds[peak]
    begun = since >= min(span[0], since[-2])
    return begun & (since <= max(span[1], since[begun][0]))
