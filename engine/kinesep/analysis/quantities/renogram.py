"""The numbers of a renogram, from a kidney's curve and the blood's."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.diuretic import diuretic_response, half_time
from kinesep.analysis.quantities.graphical import line, patlak_axes
from kinesep.analysis.quantities.retention import VASCULAR_PHASE, deconvolve, transit_times
from kinesep.analysis.quantities.timed_curves import (
    frame_edges,
    integral_of,
    mean_over,
    not_blood,
    quantity,
    reaches,
    timed,
)
from kinesep.errors import InputError
from kinesep.prepare.arrival import empty_frames

UPTAKE_WINDOW = (60.0, 120.0)
_TWENTY_MINUTES = 1200.0
# So much of a span of time may lie outside the frames, as when a camera starts a moment late.
_MISSED_SECONDS = 15.0
# Noise can take an output efficiency this far past 0 or 1.
_EFFICIENCY_SLACK = 0.15


def _curve(given: Any, name: str, time_zero: float) -> xr.DataArray:
    curve = timed(given, name, time_zero)
    if curve.ndim > 1:
        raise InputError(f"{name} must be one curve over time, not {curve.dims}")
    return curve


def arrival_time(curve: xr.DataArray, frame: int | None = None) -> float:
    """The start of the frame in which the tracer arrives; by default the first that is not empty.

    A curve that has tracer from its first frame on may have begun late, so its clock stands.
    """
    frame = empty_frames(curve.values) if frame is None else frame
    start = float(frame_edges(curve)[0][frame])
    return start if frame else min(start, 0.0)


def _covers(curve: xr.DataArray, start: float, end: float) -> bool:
    starts, ends = (edge.clip(start, end) for edge in frame_edges(curve))
    if "frame_duration" not in curve.coords:
        starts, ends = starts[:1], ends[-1:]
    # Pauses between frames are bridged, as long as each is short.
    gaps = np.r_[starts, end] - np.r_[start, ends]
    return bool(gaps.max() <= _MISSED_SECONDS and (ends > starts).any())


def _uptake_problem(window: tuple[float, float], *curves: xr.DataArray) -> str:
    if not 0 <= window[0] < window[1]:
        raise InputError(f"uptake_window must be a start and a later end in seconds, not {window}")
    if any(
        reaches(c) < window[1] or frame_edges(c)[0][0] > window[0] or not _covers(c, *window)
        for c in curves
    ):
        return "the study does not cover the uptake window"
    return ""


def _peak(kidney: xr.DataArray) -> tuple[float, float, str]:
    """Time and height between frames: from a cubic, or from a corner if that fits far better."""
    times, values = kidney["time"].values, kidney.values
    first = int(np.searchsorted(times, VASCULAR_PHASE))
    if len(times) - first < 4 or values[first:].max() <= 0:
        return np.nan, np.nan, "the study is too short, or the kidney takes nothing up"
    if frame_edges(kidney)[0][0] > UPTAKE_WINDOW[0]:
        return np.nan, np.nan, "the study begins too late to be sure of the peak"
    # The height of a few seconds says little, so the peak is sought in half-minute means.
    inflow, reach = integral_of(kidney), (0.0, reaches(kidney))
    before, after = (np.clip(times[first:] + step, *reach) for step in (-15, 15))
    top = first + int(((inflow(after) - inflow(before)) / (after - before)).argmax())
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


def _at_twenty_minutes(kidney: xr.DataArray) -> tuple[float, str]:
    """From a line through the frames around that time, which may be the study's very end."""
    if reaches(kidney) < _TWENTY_MINUTES - _MISSED_SECONDS:
        return np.nan, "the study is shorter than 20 minutes"
    starts, ends = frame_edges(kidney)
    if starts[0] > _TWENTY_MINUTES:
        return np.nan, "the study begins after 20 minutes"
    if np.maximum(starts - _TWENTY_MINUTES, _TWENTY_MINUTES - ends).min() > 60:
        return np.nan, "the study has a gap at 20 minutes"
    distance = np.abs(kidney["time"].values - _TWENTY_MINUTES)
    around = kidney[distance <= max(60, np.sort(distance)[1])]
    return float(line(around["time"].values - _TWENTY_MINUTES, around.values)[1]), ""


def _output_efficiency(
    cleared: xr.DataArray, blood: xr.DataArray, window: tuple[float, float]
) -> xr.DataArray:
    """`cleared` is the kidney's curve without the blood in it."""
    (late, short), inflow = _at_twenty_minutes(cleared), integral_of(blood)
    if reaches(blood) < _TWENTY_MINUTES - _MISSED_SECONDS:
        return quantity(0, "", "the blood curve ends before 20 minutes")
    scale = mean_over(cleared, *window) / inflow(np.linspace(*window, 61)).mean()
    if short or not scale > 0:
        return quantity(0, "", short or "the kidney takes nothing up")
    efficiency = 1 - late / (scale * inflow(_TWENTY_MINUTES))
    if abs(efficiency - 0.5) > 0.5 + _EFFICIENCY_SLACK:
        return quantity(0, "", "the kidney's curve does not follow from this blood curve")
    return quantity(np.clip(efficiency, 0, 1), "")


def renogram(
    kidney: xr.DataArray,
    blood: xr.DataArray,
    *,
    time_zero: float | None = None,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
    furosemide: float | None = None,
) -> xr.Dataset:
    """The quantities of one kidney's curve.

    Parameters
    ----------
    kidney : DataArray
        Its background-free rate, along `time` in seconds.
    blood : DataArray
        The blood's curve along `time`, in any scale.
    time_zero : float, optional
        The injection, in seconds on the curves' clock. By default, the tracer's arrival.
    uptake_window : (float, float)
        Its start and end, in seconds after `time_zero`.
    furosemide : float, optional
        When the diuretic was given, in seconds on the curves' clock. It adds the
        `diuretic_half_time` in seconds, and the `diuretic_remainder` 20 minutes later.

    Returns
    -------
    Dataset
        `time_to_peak`, `half_time` and `mean_transit_time` in seconds; `ratio_20_min_to_peak`,
        `nora` and `output_efficiency` at 20 minutes, as fractions; and the `retention` function,
        with a plateau of 1. What cannot be had is NaN, and its `reason` attribute says why.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=32)
    >>> found = ks.renogram(study.curves.sel(source="parenchyma"), study.input_function)
    >>> round(found.mean_transit_time.item() / study.transit_time, 1)
    1.0
    """
    if time_zero is None:
        time_zero = arrival_time(_curve(blood, "blood", 0))
    kidney, blood = _curve(kidney, "kidney", time_zero), _curve(blood, "blood", time_zero)
    no_uptake = _uptake_problem(uptake_window, kidney)
    uptake = np.nan if no_uptake else mean_over(kidney, *uptake_window)
    if not (no_uptake or uptake > 0):
        no_uptake = "the kidney takes nothing up"
    no_inflow = no_uptake or not_blood(blood) or _uptake_problem(uptake_window, blood)
    if not (no_inflow or _covers(blood, 0, uptake_window[1])):
        no_inflow = "the blood curve misses the first pass"
    late, short = _at_twenty_minutes(kidney)
    peak_time, peak, no_peak = _peak(kidney)
    halved = np.nan if no_peak else half_time(kidney, peak_time, peak)
    found = {
        "time_to_peak": quantity(peak_time, "s", no_peak),
        "half_time": quantity(halved, "s", no_peak or "not reached" * bool(np.isnan(halved))),
        "ratio_20_min_to_peak": quantity(late / peak, "", short or no_peak * bool(np.isnan(peak))),
        "nora": quantity(late / (uptake or np.nan), "", short or no_uptake),
        "output_efficiency": quantity(0, "", short or no_inflow),
        "mean_transit_time": quantity(0, "s", no_inflow),
    }
    if furosemide is not None:
        found |= diuretic_response(kidney, furosemide - time_zero)
    if not no_inflow:
        retention, cleared = deconvolve(kidney, blood)
        found |= transit_times(retention)
        found["retention"] = retention / (retention[0].item() or np.nan)
        if not short:
            found["output_efficiency"] = _output_efficiency(cleared, blood, uptake_window)
    return xr.Dataset(found, attrs={"time_zero": time_zero})


def split_function(
    left: xr.DataArray,
    right: xr.DataArray,
    blood: xr.DataArray,
    *,
    time_zero: float | None = None,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
) -> xr.Dataset:
    """The left kidney's share of the renal function.

    Parameters
    ----------
    left : DataArray
        The left kidney's background-free rate, along `time` in seconds.
    right : DataArray
        The right kidney's, in the same units.
    blood : DataArray
        The blood's curve along `time`, in any scale.
    time_zero : float, optional
        The injection, in seconds on the curves' clock. By default, the tracer's arrival.
    uptake_window : (float, float)
        Its start and end, in seconds after `time_zero`.

    Returns
    -------
    Dataset
        From 0 to 1: by `integral`, and by the `patlak`-Rutland slope.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=32)
    >>> kidney = study.curves.sel(source="parenchyma")
    >>> round(ks.split_function(3 * kidney, 2 * kidney, study.input_function).patlak.item(), 2)
    0.6
    """
    if time_zero is None:
        time_zero = arrival_time(_curve(blood, "blood", 0))
    kidneys = [_curve(left, "left", time_zero), _curve(right, "right", time_zero)]
    blood = _curve(blood, "blood", time_zero)
    reason = _uptake_problem(uptake_window, *kidneys, blood)

    def share(amounts: list[float], reason: str) -> xr.DataArray:
        if not reason and not (sum(amounts) > 0 and min(amounts) > -0.05 * sum(amounts)):
            reason = "a kidney's curve is below zero or falls in the uptake window"
        return quantity(np.nan if reason else np.clip(amounts[0] / sum(amounts), 0, 1), "", reason)

    windows = [kidney.sel(time=slice(*uptake_window)) for kidney in kidneys]
    few = (
        reason
        or not_blood(blood)
        or "the uptake window has fewer than two frames" * (min(map(len, windows)) < 2)
    )
    slopes = [] if few else [float(line(*patlak_axes(window, blood))[0]) for window in windows]
    areas = [mean_over(kidney, *uptake_window) for kidney in kidneys]
    return xr.Dataset({"integral": share(areas, reason), "patlak": share(slopes, few)})
