"""Patlak and Logan plots."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.timed_curves import (
    decay_corrected,
    frame_edges,
    integral_of,
    not_blood,
    quantity,
    timed,
    value_at,
)
from kinesep.errors import InputError
from kinesep.numerics.extrapolation import continued
from kinesep.units import conversion, is_stated

# How far past its last sample the blood curve is continued, as a share of its length.
_CONTINUED = 0.25
# A study that starts later than this after injection has missed too much of its own integral.
LATEST_START = 120.0


def line(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slope and intercept by least squares along the first axis."""
    mean_x, mean_y = x.mean(axis=0), y.mean(axis=0)
    centred, dot = x - mean_x, partial(np.einsum, "t...,t...->...")
    slope = dot(centred, y) / dot(centred, centred)
    return slope, mean_y - slope * mean_x


def patlak_axes(
    tissue: xr.DataArray, blood: xr.DataArray, frames: slice = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    """(integral of blood) / blood in seconds, and tissue / blood, at these frames of the tissue."""
    times, column = tissue["time"].values[frames], (-1, *[1] * (tissue.ndim - 1))
    level = value_at(blood, times).reshape(column)
    level = np.where(level > 0, level, np.nan)
    return integral_of(blood)(times).reshape(column) / level, tissue.values[frames] / level


def _logan_axes(
    tissue: xr.DataArray, blood: xr.DataArray, frames: slice = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    times, values = tissue["time"].values, tissue.values
    starts, ends = frame_edges(tissue)
    if "frame_duration" not in tissue.coords:
        starts = ends = times
    # From one frame's middle to the next: half of each, and any gap at the mean of the two.
    gaps = np.r_[max(starts[0], 0), starts[1:] - ends[:-1]]
    before, after = times - starts + gaps / 2, np.r_[(ends - times)[:-1] + gaps[1:] / 2, 0]
    column, whole, skipped = (-1, *[1] * (tissue.ndim - 1)), before + after, frames.start or 0
    total, integral = np.tensordot(whole[:skipped], values[:skipped], 1), []
    for frame in range(len(times))[frames]:
        integral.append(total + before[frame] * values[frame])
        total = total + whole[frame] * values[frame]
    level = np.where(values[frames] > 0, values[frames], np.nan)
    return integral_of(blood)(times[frames]).reshape(column) / level, np.array(integral) / level


def in_tissue_units(blood: xr.DataArray, tissue: xr.DataArray) -> tuple[xr.DataArray, str]:
    """The blood in the tissue's units, or the reason why they cannot be compared."""
    own, wanted = (str(curve.attrs.get("units", "")) for curve in (blood, tissue))
    if own == "relative":
        return blood, "the input is not scaled to blood samples"
    if factor := conversion(own, wanted):
        return blood * factor, ""
    if unstated := [n for n, u in (("image", wanted), ("blood", own)) if not is_stated(u)]:
        return blood, f"state the units of the {' and of the '.join(unstated)}, such as kBq/ml"
    return blood, f"the blood is in {own}, the tissue in {wanted}"


def continued_blood(blood: xr.DataArray, until: float) -> xr.DataArray:
    """The blood, with its last decay carried on a little way if it ends before the scan."""
    times, values = blood["time"].values, blood.values
    if until <= times[-1] or "frame_duration" in blood.coords or (values[-3:] > 0).sum() < 2:
        return blood
    further = np.linspace(times[-1], min(until, (1 + _CONTINUED) * times[-1]), 9)[1:]
    tail = continued(times, values, further)
    return xr.DataArray(np.r_[values, tail], {"time": np.r_[times, further]})


def _graphical(
    tissue: Any, blood: Any, t_star: float | None, time_zero: float, name: str
) -> xr.Dataset:
    (tissue, undecayed), (blood, blood_undecayed) = (
        decay_corrected(timed(curve, what), what)
        for curve, what in ((tissue, "tissue"), (blood, "blood"))
    )
    tissue, blood = timed(tissue, "tissue", time_zero), timed(blood, "blood", time_zero)
    if blood.ndim > 1:
        raise InputError(f"blood must be one curve over time, not {blood.dims}")
    times, withheld = tissue["time"].values, blood.attrs.get(f"no_absolute_{name}", "")
    no_blood = not_blood(blood)
    blood, unscaled = in_tissue_units(blood, tissue)
    unscaled = unscaled or withheld
    blood = continued_blood(blood, times[-1])
    t_star = times[-1] / 3 if t_star is None else t_star
    used = (times >= t_star) & (times <= frame_edges(blood)[1][-1])
    reason = "" if used.sum() >= 3 else "fewer than three frames lie after t* and have blood values"
    if any(frame_edges(c)[0][0] > LATEST_START for c in (blood, tissue)[: 1 + (name == "vt")]):
        reason = "the curves begin too long after injection for their integrals to be known"
    reason = no_blood or undecayed or blood_undecayed or reason
    axes = patlak_axes if name == "ki" else _logan_axes
    slope, intercept = np.full((2, *tissue.shape[1:]), np.nan)
    if not reason:
        first, last = np.flatnonzero(used)[[0, -1]]
        with np.errstate(invalid="ignore", divide="ignore"):
            slope, intercept = line(*axes(tissue, blood, slice(first, last + 1)))
    # Both plots are customarily in minutes.
    y_unit = 1 if name == "ki" else 60
    slope, intercept = slope * 60 / y_unit, intercept / y_unit
    if not reason and np.isnan(slope).all():
        reason = "the blood or the tissue is not above zero after t*"
    if name == "vt" and not reason:
        slope = np.where(slope > 0, slope, np.nan)
        reason = "the plot has no rising line after t*" * bool(np.isnan(slope).all())
    units, others = "1/min" if name == "ki" else "ml/cm3", tissue.dims[1:]
    described = quantity(0, units, reason or unscaled).attrs
    found = xr.Dataset(
        {
            name: (others, slope * (np.nan if unscaled else 1), described),
            "intercept": (others, intercept),
            "used": ("time", used),
        },
        tissue.coords,
        {"t_star": t_star},
    )
    if unscaled:
        found[f"relative_{name}"] = others, slope, quantity(0, "relative", reason).attrs
    if tissue.ndim <= 2:
        x, y = axes(tissue, blood)
        found["plot_x"] = tissue.dims, np.broadcast_to(x / 60, y.shape)
        found["plot_y"] = tissue.dims, y / y_unit
    return found


def patlak(
    tissue: xr.DataArray, blood: xr.DataArray, t_star: float | None = None, *, time_zero: float = 0
) -> xr.Dataset:
    """The influx rate Ki, from C / Cp = Ki (integral of Cp) / Cp + V0.

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`. Further dimensions give a value for each source or
        pixel. If its `decay_corrected` attribute is 0, it is corrected by its `half_life`.
    blood : DataArray
        The input along `time` in seconds, with `units`: a measured curve, or what `scale_input`
        returns.
    t_star : float, optional
        The start of the fitted line, in seconds after `time_zero`. By default, a third of the
        study.
    time_zero : float
        The injection, in seconds on the curves' clock.

    Returns
    -------
    Dataset
        `ki` per minute, the `intercept`, the frames `used` and, for curves, the points `plot_x` and
        `plot_y`. Where the input has no scale or a unit is missing, `ki` is NaN with a `reason`
        attribute, and there is only `relative_ki`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.pet(shape=(32, 32))
    >>> blood = study.blood.rename(sample_time="time")
    >>> grey = study.sel(source="grey matter")
    >>> round(ks.patlak(grey.curves, blood, t_star=1500).ki.item() / grey.ki.item(), 1)
    1.0
    """
    return _graphical(tissue, blood, t_star, time_zero, "ki")


def logan(
    tissue: xr.DataArray, blood: xr.DataArray, t_star: float | None = None, *, time_zero: float = 0
) -> xr.Dataset:
    """The volume of distribution VT, from (integral of C) / C = VT (integral of Cp) / C + c.

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`. Further dimensions give a value for each source or
        pixel. If its `decay_corrected` attribute is 0, it is corrected by its `half_life`.
    blood : DataArray
        The input along `time` in seconds, with `units`: a measured curve, or what `scale_input`
        returns.
    t_star : float, optional
        The start of the fitted line, in seconds after `time_zero`. By default, a third of the
        study.
    time_zero : float
        The injection, in seconds on the curves' clock.

    Returns
    -------
    Dataset
        `vt` in ml/cm3, or else `relative_vt`; otherwise as `patlak`, with the intercept in minutes.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.pet(shape=(32, 32), trapping=False)
    >>> blood, grey = study.blood.rename(sample_time="time"), study.sel(source="grey matter")
    >>> round(ks.logan(grey.curves, blood, t_star=1500).vt.item() / grey.vt.item(), 1)
    1.0
    """
    return _graphical(tissue, blood, t_star, time_zero, "vt")
