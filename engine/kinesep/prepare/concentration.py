"""From the signal of a spoiled gradient echo to the concentration of contrast."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError

RELAXIVITY = 4.5


def concentration(
    signal: xr.DataArray,
    t1: Any,
    baseline: int | slice,
    *,
    flip_angle: float | None = None,
    repetition_time: float | None = None,
    relaxivity: float = RELAXIVITY,
) -> xr.DataArray:
    """Invert S ~ (1 - E) / (1 - E cos a), with E = exp(-TR (1 / T1 + r1 C)).

    Signal saturates in blood, so only concentrations add up as `separate` and `tofts` assume.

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
    signal, times = signal.transpose("time", ...), np.asarray(t1, float)
    if isinstance(t1, xr.DataArray) and set(t1.dims) == set(signal.dims[1:]):
        times = t1.transpose(*signal.dims[1:]).values
    if times.shape not in ((), signal.shape[1:]):
        raise InputError(f"t1 has shape {times.shape}, but a frame has shape {signal.shape[1:]}")
    if not ((times > 0).any() and np.median(times[times > 0]) < 10 and 0 < repetition < 0.5):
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
        kept = np.exp(-repetition * rate)
        scale = (1 - kept) / (1 - kept * cosine) / np.where(level > 0, level, np.nan)
        for frame, own in enumerate(values):
            share = np.where(own * scale < 1, own * scale, np.nan)
            found[frame] = (
                np.log((1 - share * cosine) / (1 - share)) / repetition - rate
            ) / relaxivity
    return signal.copy(data=found).assign_attrs(units="mM")
