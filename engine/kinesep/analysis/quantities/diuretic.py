"""A kidney's response to furosemide."""

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.timed_curves import frame_edges, quantity, reaches

_LATER = 1200.0


def diuretic_response(kidney: xr.DataArray, given_at: float) -> dict[str, xr.DataArray]:
    """From a timed curve, and the diuretic's time in seconds on its clock."""
    start, absent = _level(kidney, given_at)
    absent = absent or "the kidney holds nothing when the diuretic is given" * (not start > 0)
    if absent:
        return dict.fromkeys(("diuretic_half_time", "diuretic_remainder"), quantity(0, "", absent))
    half = half_time(kidney, given_at, start)
    late, short = _level(kidney, given_at + _LATER)
    return {
        "diuretic_half_time": quantity(half, "s", "not reached" * bool(np.isnan(half))),
        "diuretic_remainder": quantity(
            late / start, "", "the study does not cover 20 minutes after the diuretic" * bool(short)
        ),
    }


def _level(kidney: xr.DataArray, time: float) -> tuple[float, str]:
    """From a line through the minute before this time, since the curve may bend at it."""
    starts, ends = frame_edges(kidney)
    if (
        not starts[0] < time <= reaches(kidney) + 15
        or np.maximum(starts - time, time - ends).min() > 60
    ):
        return np.nan, "the study does not cover the time of the diuretic"
    since = kidney["time"].values - time
    near = np.abs(since + 30) <= max(30, np.sort(np.abs(since + 30))[1])
    return float(np.polyfit(since[near], kidney.values[near], 1)[1]), ""


def half_time(kidney: xr.DataArray, start: float, level: float) -> float:
    """Seconds from `start` until the curve has fallen to half of `level`; NaN if it never does."""
    after = kidney.sel(time=slice(start, None))
    times, values = np.r_[start, after["time"].values], np.r_[level, after.values]
    # One noisy frame below half is no crossing.
    below = (values <= level / 2) & (np.r_[values[1:], 0] <= 0.55 * level)
    if not below.any():
        return np.nan
    pair = [below.argmax(), below.argmax() - 1]
    return float(np.interp(level / 2, values[pair], times[pair]) - start)
