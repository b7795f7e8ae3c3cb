"""A kidney's retention function, and the transit time that it gives."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.timed_curves import frame_edges, integral_of, quantity, reaches
from kinesep.numerics.least_squares import nnls

# Seconds. Blood has passed through a kidney by the first, and no urine leaves before the second.
VASCULAR_PHASE, _SHORTEST_TRANSIT = 45.0, 90.0
# Below this share of its plateau, the retention function has returned to zero.
_EMPTIED = 0.1


def responses(
    frames: xr.DataArray, blood: xr.DataArray, lags: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What each frame holds of the tracer whose age lies between each two lags, in seconds.

    Second comes the same for the vascular phase: the blood itself, and then in steps of 5 s.
    """
    starts, ends = frame_edges(frames)
    lengths = (ends - np.where(ends > 0, np.maximum(starts, 0), starts))[:, None]
    once = integral_of(blood)
    twice = once.antiderivative()

    def frame_means(function: Callable[[np.ndarray], np.ndarray], lag: np.ndarray) -> np.ndarray:
        late, early = (function(np.maximum(edge[:, None] - lag, 0)) for edge in (ends, starts))
        return (late - early) / lengths

    by_age, passing = (
        -np.diff(frame_means(twice, ages), axis=1)
        for ages in (lags, np.arange(0, VASCULAR_PHASE + 1, 5))
    )
    return by_age, np.hstack([frame_means(once, np.zeros(1)), passing])


def deconvolve(kidney: xr.DataArray, blood: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """H in R = P * (H + V), and R without P * V, the blood in the kidney.

    H is a sum of boxes, so that it cannot rise. V has any shape within the vascular phase, since
    blood reaches a kidney later and more spread out than where P was measured.
    """
    end = min(reaches(kidney), reaches(blood))
    starts, ends = frame_edges(kidney)
    used = (ends > 0) & (ends <= end + 1e-6)
    starts, ends = np.maximum(starts[used], 0), ends[used]
    lags = np.unique(
        np.r_[np.arange(_SHORTEST_TRANSIT, min(end, 600), 5), np.arange(600, end, 20), end]
    )
    by_age, vascular = responses(kidney[used], blood, np.r_[0, lags])
    boxes = np.cumsum(by_age, axis=1)
    weights = np.sqrt(ends - starts)
    design = np.hstack([boxes, vascular]) * weights[:, None]
    norms = np.linalg.norm(design, axis=0) + 1e-300
    heights, shares = np.split(
        nnls(design / norms, kidney.values[used] * weights)[0] / norms, [len(lags)]
    )
    lag = ("lag", np.r_[0, lags[:-1]], {"units": "s"})
    retention = np.cumsum(heights[::-1])[::-1]
    return (
        xr.DataArray(retention, {"lag": lag}, "lag", attrs={"ends_at": end}),
        kidney[used] - vascular @ shares,
    )


def transit_times(retention: xr.DataArray) -> dict[str, xr.DataArray]:
    values, widths = retention.values, np.diff(np.r_[retention["lag"].values, retention.ends_at])
    if not values[0] > 0:
        return {"mean_transit_time": quantity(0, "s", "the kidney retains nothing")}
    emptied = values < _EMPTIED * values[0]
    # The last lags rest on the last few frames alone.
    if widths[emptied].sum() < 0.15 * widths.sum():
        return {
            "mean_transit_time": quantity(
                0, "s", "the retention function has not returned to zero"
            ),
            "mean_transit_time_at_least": quantity(values @ widths / values[0], "s"),
        }
    # A low, level tail is background that the curve still holds.
    tail = np.median(np.repeat(values[emptied], np.ceil(widths[emptied]).astype(int)))
    return {
        "mean_transit_time": quantity(
            np.maximum(values - tail, 0) @ widths / (values[0] - tail), "s"
        )
    }
