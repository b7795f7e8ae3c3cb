"""From the signal of a spoiled gradient echo to the concentration of contrast."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from scipy.ndimage import median_filter

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra
from kinesep.options import Options
from kinesep.prepare.chain import Done, labelled
from kinesep.prepare.masks import on_the_grid

# Below this share of a bright pixel lies air, where noise would become a huge concentration.
_FAINT = 0.1
# The most that noise may move a peak, as a share of it or of a faint enhancement (mM).
_MOST_DOUBT, _FAINT_MM = 0.5, 0.5
_LONGEST_T1 = 10.0


def concentration(
    signal: xr.DataArray,
    t1: Any,
    baseline: int | slice,
    *,
    flip_angle: float | None = None,
    repetition_time: float | None = None,
    relaxivity: float = common.RELAXIVITY.default,
) -> xr.DataArray:
    """Invert S ~ (1 - E) / (1 - E cos a), with E = exp(-TR (1 / T1 + r1 C)).

    Signal saturates in blood, so only concentrations add up as `separate` and `tofts` assume. A
    fit does this by itself when it is given `t1`.

    Parameters
    ----------
    signal : DataArray
        A study or a curve along `time`.
    t1 : float or array
        Before contrast, in seconds: one number, or a map in the shape of a frame.
    baseline : int or slice
        How many frames come before the contrast, or which.
    flip_angle : float, optional
        In degrees. By default the file's.
    repetition_time : float, optional
        Between excitations, in seconds. By default the file's.
    relaxivity : float
        r1, per second and mM.

    Returns
    -------
    DataArray
        In mM; NaN where there is no baseline signal, or more signal than any concentration gives.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.dce_patient(frames=30, quantitative=True).sequence
    >>> ks.concentration(study, t1=1.2, baseline=5).units
    'mM'
    """
    if signal.attrs.get("units") == "mM":
        raise InputError("the study is a concentration already")
    angle: Any = flip_angle or signal.attrs.get("flip_angle")
    repetition: Any = repetition_time or signal.attrs.get("repetition_time")
    given = {"t1": t1, "flip_angle": angle, "repetition_time": repetition}
    if missing := [name for name, value in given.items() if value is None]:
        raise InputError(f"a concentration needs {' and '.join(missing)}")
    signal = signal.transpose("time", ...)
    times = _in_seconds(t1, signal) if np.ndim(t1) else np.asarray(t1, float)
    if not (((times > 0) & (times <= _LONGEST_T1)).any() and 0 < repetition < 0.5):
        raise InputError("t1 and repetition_time must be in seconds, such as 1.2 and 0.004")
    if not (0 < angle <= 90 and relaxivity > 0):
        raise InputError("flip_angle must lie between 0 and 90 degrees, and relaxivity above 0")
    before = signal.values[baseline if isinstance(baseline, slice) else slice(baseline)]
    if not len(before):
        raise InputError("a concentration needs at least one frame before the contrast")
    cosine, level, values = np.cos(np.radians(angle)), before.mean(axis=0), signal.values
    found = np.empty(values.shape, np.result_type(values.dtype, "f4"))
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = 1 / np.where(times > 0, times, np.nan)
        scale = _steady_state(rate, repetition, angle) / np.where(level > 0, level, np.nan)
        for frame, own in enumerate(values):
            share = np.where(own * scale < 1, own * scale, np.nan)
            found[frame] = (
                np.log((1 - share * cosine) / (1 - share)) / repetition - rate
            ) / relaxivity
    return signal.copy(data=found).assign_attrs(units="mM")


def _steady_state(rate: Any, repetition: float, angle: float) -> Any:
    kept = np.exp(-repetition * rate)
    return (1 - kept) / (1 - kept * np.cos(np.radians(angle)))


def _in_seconds(t1_map: Any, signal: xr.DataArray) -> np.ndarray:
    """Scanners write milliseconds, and no tissue has a T1 that could be either."""
    times = np.nan_to_num(on_the_grid(t1_map, signal.isel(time=0, drop=True), "t1_map"), posinf=0)
    if not (times > 0).any():
        raise InputError("t1_map is empty")
    return times / (1000.0 if np.median(times[times > 0]) > _LONGEST_T1 else 1.0)


def convert_signal(arrival: int, signal: xr.DataArray, options: Options) -> Done[xr.DataArray]:
    """The step of a fit. Its curves stay in mM, and its `baseline` is the signal's."""
    t1: Any = options[common.T1]
    records = {}
    space = tuple(map(str, signal.dims[1:]))
    if options[common.T1_MAP] is not None:
        records["t1_map"] = Extra(space, t1 := _in_seconds(options[common.T1_MAP], signal))
    scan: dict[str, Any] = {
        option.name: options[option] or signal.attrs.get(option.name)
        for option in (common.FLIP_ANGLE, common.REPETITION_TIME, common.RELAXIVITY)
    }
    found = concentration(signal, t1, arrival, **scan)
    level = signal.values[:arrival].mean(axis=0)
    body = (level > _FAINT * np.nanquantile(level, 0.95)) & (np.asarray(t1) > 0)
    kept = body & _is_determined(signal, arrival, partial(concentration, t1=t1, baseline=1, **scan))
    if not kept.any():
        raise InputError("no pixel's signal gives a concentration; check t1 and flip_angle")
    found.values[:, ~kept] = np.nan
    units, lost = {"units": signal.attrs.get("units", "a.u.")}, 1 - kept.sum() / body.sum()
    note = f"In {lost:.0%} of the body the signal is too noisy or too bright for a concentration."
    return Done(
        found,
        partial(labelled, attrs={"curves": {"units": "mM"}}),
        records | {"baseline": Extra(space, np.where(kept, level, 0), attrs=units)},
        {name: float(value) for name, value in scan.items()},
        (note,) * bool(lost >= 0.01),
    )


def _is_determined(signal: xr.DataArray, arrival: int, convert: Any) -> np.ndarray:
    """Where noise and motion leave the peak concentration known. Others would swamp the fit."""
    values = signal.values
    level, top = values[:arrival].mean(axis=0), values.max(axis=0)
    # A second difference of unit noise has a median size of 1.65.
    noise = np.median(np.abs(np.diff(values, 2, axis=0)), axis=0) / 1.65
    with np.errstate(divide="ignore", invalid="ignore"):
        higher = top + 2 * noise * np.sqrt(1 + (top / level) ** 2 / arrival)
        _, peak, high = convert(signal[:3].copy(data=[level, top, higher])).values
    doubt = np.nan_to_num((high - peak) / 2 / np.maximum(peak, _FAINT_MM), nan=np.inf)
    # One calm pixel among restless ones is calm by chance.
    return np.maximum(doubt, median_filter(doubt, 3)) < _MOST_DOUBT


def conversion_of(result: xr.Dataset) -> dict[str, Any]:
    """The arguments of `concentration` by which a fit's signal became mM; else empty."""
    options = result.attrs.get("options", {})
    if (t1 := result.get("t1_map", options.get("t1"))) is None:
        return {}
    scan = {name: options[name] for name in ("flip_angle", "repetition_time", "relaxivity")}
    return {"t1": t1, "baseline": options["arrival"], **scan}


def as_signal(fit: xr.DataArray, result: xr.Dataset) -> xr.DataArray:
    """The way back, for concentrations on any part of the result's grid."""
    used = conversion_of(result)
    rate = 1 / xr.where(used["t1"] > 0, used["t1"], 1)
    after, before = (
        _steady_state(each, used["repetition_time"], used["flip_angle"])
        for each in (used["relaxivity"] * fit + rate, rate)
    )
    return after / before * result["baseline"]
