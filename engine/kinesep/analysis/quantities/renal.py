"""The numbers of a renogram, from a kidney's curve and the blood's."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.curves import (
    frame_edges,
    integral_of,
    mean_over,
    quantity,
    reaches,
    timed,
)
from kinesep.analysis.quantities.graphical import line, patlak_axes
from kinesep.errors import InputError
from kinesep.numerics.least_squares import nnls

UPTAKE_WINDOW = (60.0, 120.0)
_TWENTY_MINUTES = 1200.0
_VASCULAR_PHASE = 45.0
# Below this share of its plateau, the retention function has returned to zero.
_EMPTIED = 0.1


def _curve(given: Any, name: str, time_zero: float) -> xr.DataArray:
    curve = timed(given, name, time_zero)
    if curve.ndim > 1:
        raise InputError(f"{name} must be one curve over time, not {curve.dims}")
    return curve


def _uptake_problem(window: tuple[float, float], *curves: xr.DataArray) -> str:
    if not 0 <= window[0] < window[1]:
        raise InputError(f"uptake_window must be a start and a later end in seconds, not {window}")
    if any(reaches(c) < window[1] or frame_edges(c)[0][0] > window[0] for c in curves):
        return "the study does not cover the uptake window"
    return ""


def _peak(kidney: xr.DataArray) -> tuple[float, float, str]:
    """Time and height between frames: from a cubic, or from a corner if that fits far better."""
    times, values = kidney["time"].values, kidney.values
    first = int(np.searchsorted(times, _VASCULAR_PHASE))
    if len(times) - first < 4 or values[first:].max() <= 0:
        return np.nan, np.nan, "the study is too short, or the kidney takes nothing up"
    top = first + int(values[first:].argmax())
    if top == len(times) - 1 or (
        values[-3:].mean() > 0.97 * values[top] and times[top] > 0.8 * times[-1]
    ):
        return np.nan, values[top], "the curve is still rising when the study ends"
    if top == first and values[max(first - 1, 0)] >= values[top]:
        return np.nan, values[top], "the curve only falls after the vascular phase"
    near = (np.abs(times - times[top]) <= 0.25 * times[top]) | (
        np.abs(np.arange(len(times)) - top) <= 3
    )
    near &= times > 0
    starts, ends = (edge[near] for edge in frame_edges(kidney))
    within = np.linspace(starts, ends, 17)[1::2]
    fine = np.linspace(times[max(top - 2, 0)], times[min(top + 2, len(times) - 1)], 161)

    # The first model is the cubic; each of the others has a corner at one of the fine times.
    centres = np.r_[times[top], fine[1:-1]]

    def basis(t: np.ndarray) -> np.ndarray:
        s = np.subtract.outer(centres, t) / times[top]
        return np.stack([np.ones_like(s), s, s**2, np.r_[s[:1] ** 3, np.abs(s[1:])]], axis=-1)

    designs = basis(within).mean(axis=1)
    weights = np.linalg.pinv(designs) @ values[near]
    errors = ((np.einsum("mtk,mk->mt", designs, weights) - values[near]) ** 2).sum(axis=1)
    best = errors.argmin() if errors.min() < 0.1 * errors[0] else 0
    curve = basis(fine)[best] @ weights[best]
    return float(fine[curve.argmax()]), float(curve.max()), ""


def _half_time(kidney: xr.DataArray, peak_time: float, peak: float) -> float:
    after = kidney.sel(time=slice(peak_time, None))
    times, values = np.r_[peak_time, after["time"].values], np.r_[peak, after.values]
    # One noisy frame below half is no crossing.
    below = (values <= peak / 2) & (np.r_[values[1:], 0] <= 0.55 * peak)
    if not below.any():
        return np.nan
    pair = [below.argmax(), below.argmax() - 1]
    return float(np.interp(peak / 2, values[pair], times[pair]) - peak_time)


def _retention(kidney: xr.DataArray, blood: xr.DataArray) -> xr.DataArray:
    """H in R = P * H, as a sum of boxes so that it cannot rise, beside a vascular share of P."""
    end = min(reaches(kidney), reaches(blood))
    starts, ends = frame_edges(kidney)
    used = (ends > 0) & (ends <= end + 1e-6)
    starts, ends = np.maximum(starts[used], 0), ends[used]
    lags = np.unique(
        np.r_[np.arange(_VASCULAR_PHASE, min(end, 600), 5), np.arange(600, end, 20), end]
    )
    once = integral_of(blood)
    twice = once.antiderivative()

    def frame_means(function: Any, lag: np.ndarray) -> np.ndarray:
        late, early = (function(np.maximum(edge[:, None] - lag, 0)) for edge in (ends, starts))
        return (late - early) / (ends - starts)[:, None]

    boxes = frame_means(twice, np.zeros(1)) - frame_means(twice, lags)
    design = np.hstack([boxes, frame_means(once, np.zeros(1))]) * np.sqrt(ends - starts)[:, None]
    norms = np.linalg.norm(design, axis=0) + 1e-300
    target = kidney.values[used] * np.sqrt(ends - starts)
    heights = (nnls(design / norms, target)[0] / norms)[:-1]
    lag = ("lag", np.r_[0, lags[:-1]], {"units": "s"})
    return xr.DataArray(np.cumsum(heights[::-1])[::-1], {"lag": lag}, "lag", attrs={"ends_at": end})


def _transit_times(retention: xr.DataArray) -> dict[str, xr.DataArray]:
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


def renogram(
    kidney: xr.DataArray,
    blood: xr.DataArray,
    *,
    time_zero: float = 0,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
) -> xr.Dataset:
    """The quantities of one kidney's background-free curve.

    `time_to_peak`, `half_time` and `mean_transit_time` in seconds; `ratio_20_min_to_peak`, `nora`
    and `output_efficiency` at 20 minutes, as fractions; and the `retention` function, with a
    plateau of 1. `time_zero` is the injection, and `uptake_window` is counted from it.
    """
    kidney, blood = _curve(kidney, "kidney", time_zero), _curve(blood, "blood", time_zero)
    no_uptake = _uptake_problem(uptake_window, kidney, blood)
    uptake = np.nan if no_uptake else mean_over(kidney, *uptake_window)
    if not (no_uptake or uptake > 0):
        no_uptake = "the kidney takes nothing up"
    short = (
        "" if reaches(kidney) >= _TWENTY_MINUTES - 15 else "the study is shorter than 20 minutes"
    )
    # A line through the frames around 20 minutes, which may be the study's very end.
    distance = np.abs(kidney["time"].values - _TWENTY_MINUTES)
    around = kidney[distance <= max(60, np.sort(distance)[1])]
    late = float(line(around["time"].values - _TWENTY_MINUTES, around.values)[1])
    peak_time, peak, no_peak = _peak(kidney)
    half_time = np.nan if no_peak else _half_time(kidney, peak_time, peak)

    efficiency, no_blood = np.nan, ""
    if reaches(blood) < _TWENTY_MINUTES - 15:
        no_blood = "the blood curve ends before 20 minutes"
    elif not no_uptake:
        inflow = integral_of(blood)
        scale = uptake / inflow(np.linspace(*uptake_window, 61)).mean()
        efficiency = 1 - late / (scale * inflow(_TWENTY_MINUTES))
    found = {
        "time_to_peak": quantity(peak_time, "s", no_peak),
        "half_time": quantity(half_time, "s", no_peak or "not reached" * bool(np.isnan(half_time))),
        "ratio_20_min_to_peak": quantity(late / peak, "", short),
        "nora": quantity(late / (uptake or np.nan), "", short or no_uptake),
        "output_efficiency": quantity(efficiency, "", short or no_blood or no_uptake),
        "mean_transit_time": quantity(0, "s", no_uptake),
    }
    if not no_uptake:
        retention = _retention(kidney, blood)
        found |= _transit_times(retention) | {
            "retention": retention / (retention[0].item() or np.nan)
        }
    return xr.Dataset(found)


def split_function(
    left: xr.DataArray,
    right: xr.DataArray,
    blood: xr.DataArray,
    *,
    time_zero: float = 0,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
) -> xr.Dataset:
    """The left kidney's share, from 0 to 1: by `integral`, and by the `patlak`-Rutland slope."""
    kidneys = [_curve(left, "left", time_zero), _curve(right, "right", time_zero)]
    blood = _curve(blood, "blood", time_zero)
    reason = _uptake_problem(uptake_window, *kidneys, blood)

    def share(amounts: list[float], reason: str) -> xr.DataArray:
        if not reason and not (sum(amounts) > 0 and min(amounts) > -0.05 * sum(amounts)):
            reason = "a kidney's curve is below zero or falls in the uptake window"
        return quantity(np.nan if reason else np.clip(amounts[0] / sum(amounts), 0, 1), "", reason)

    windows = [kidney.sel(time=slice(*uptake_window)) for kidney in kidneys]
    few = reason or "the uptake window has fewer than two frames" * (min(map(len, windows)) < 2)
    slopes = [] if few else [float(line(*patlak_axes(window, blood))[0]) for window in windows]
    areas = [mean_over(kidney, *uptake_window) for kidney in kidneys]
    return xr.Dataset({"integral": share(areas, reason), "patlak": share(slopes, few)})
