"""Time-activity curves as functions of the time since injection."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.prepare.decay import frame_factors
from kinesep.sequence import durations_between, seconds_per

if TYPE_CHECKING:
    from scipy.interpolate import PPoly


def quantity(value: float, units: str, reason: str = "") -> xr.DataArray:
    """A number, or NaN with the reason why there is none."""
    if reason or not np.isfinite(value):
        return xr.DataArray(np.nan, attrs={"units": units, "reason": reason or "it is not defined"})
    return xr.DataArray(float(value), attrs={"units": units})


def timed(curve: Any, name: str, time_zero: float = 0) -> xr.DataArray:
    """The curve with time first, in seconds since `time_zero`, without frames of no length."""
    if not (isinstance(curve, xr.DataArray) and "time" in curve.dims and "time" in curve.coords):
        raise InputError(f"{name} must be a DataArray with a time coordinate")
    units = curve["time"].attrs.get("units", "s")
    if units == "frames":
        raise InputError(f"{name} has no timing, so nothing can be given in seconds; give timing")
    curve = curve.transpose("time", ...)
    # Sorting and dropping copy a whole study, so they are done only where they change something.
    if not curve.indexes["time"].is_monotonic_increasing:
        curve = curve.sortby("time")
    factor = seconds_per(units)
    coords: dict[str, Any] = {
        "time": ("time", curve["time"].values * factor - time_zero, {"units": "s"})
    }
    if "frame_duration" in curve.coords:
        coords["frame_duration"] = ("time", curve["frame_duration"].values * factor, {"units": "s"})
    curve = curve.assign_coords(coords)
    kept = np.ones(len(curve), bool) if curve.ndim > 1 else ~np.isnan(curve.values)
    if "frame_duration" in coords:
        kept &= coords["frame_duration"][1] > 0
    if not kept.all():
        curve = curve[kept]
    if len(curve) < 3 or not np.diff(curve["time"].values).all():
        raise InputError(f"{name} needs three or more values, at different times")
    return curve


def decay_corrected(curve: xr.DataArray, name: str) -> tuple[xr.DataArray, str]:
    """A `timed` curve, corrected if it says that it is not; or the reason why it cannot be."""
    if curve.attrs.get("decay_corrected", True):
        return curve, ""
    if not curve.attrs.get("half_life"):
        return curve, f"the {name} is not corrected for decay and names no nuclide; set half_life"
    middles = curve["time"].values
    lengths = curve["frame_duration"].values if "frame_duration" in curve.coords else 0 * middles
    factors = frame_factors(middles - lengths / 2, lengths, curve.attrs["half_life"])
    values = (curve.values.T * factors.astype(np.result_type(curve.dtype, "f4"))).T
    return curve.copy(data=values).assign_attrs(decay_corrected=1), ""


def not_blood(curve: xr.DataArray) -> str:
    """The reason, if this is an input function that must not be taken for the blood's curve."""
    reason = "the fit found no blood; say which source is the blood, or give a measured curve"
    return reason * (curve.attrs.get("kind") == "common")


def frame_edges(curve: xr.DataArray) -> tuple[np.ndarray, np.ndarray]:
    middles = curve["time"].values
    given = "frame_duration" in curve.coords
    half = (curve["frame_duration"].values if given else durations_between(middles)) / 2
    return middles - half, middles + half


def integral_of(curve: xr.DataArray) -> "PPoly":
    """The integral from injection. Frames hold means; any other curve is samples, joined by lines.

    It is constant outside the curve, so callers check how far the curve reaches.
    """
    from scipy.interpolate import PchipInterpolator, PPoly  # a quarter of a second to import

    times, values = curve["time"].values, curve.values.astype(float)
    if "frame_duration" in curve.coords:
        starts, ends = frame_edges(curve)
        # Gaps between frames take the mean of their neighbours.
        gaps = (starts[1:] - ends[:-1]) * (values[1:] + values[:-1]) / 2
        areas = np.cumsum(values * (ends - starts) + np.r_[0, gaps])
        knots, totals = np.r_[starts[0], ends], np.r_[0, areas]
        if starts[0] > 0:
            knots, totals = np.r_[0, knots], np.r_[0, totals + starts[0] * values[0] / 2]
        integral: PPoly = PchipInterpolator(knots, totals)
    else:
        # Samples that begin half a step in are frame middles; later ones rose from nothing.
        step = times[1] - times[0]
        if times[0] > 0:
            begins = (
                values[0] - (values[1] - values[0]) / step * times[0] if times[0] <= step else 0
            )
            times, values = np.r_[0, times], np.r_[max(begins, 0), values]
        times, values = np.r_[times, 1.5 * times[-1] - 0.5 * times[-2]], np.r_[values, values[-1]]
        integral = PPoly(
            np.array([np.diff(values) / np.diff(times), values[:-1]]), times
        ).antiderivative()
    if integral.x[0] < 0:
        integral.c[-1] -= integral(0.0)
    return integral


def value_at(curve: xr.DataArray, times: Any) -> np.ndarray:
    return np.interp(times, curve["time"].values, curve.values)


def mean_over(curve: xr.DataArray, start: float, end: float) -> float:
    return float(np.diff(integral_of(curve)([start, end]))[0] / (end - start))


def reaches(curve: xr.DataArray) -> float:
    return float(frame_edges(curve)[1][-1])
