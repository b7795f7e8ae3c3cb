"""What signed time courses say: their spectra, and how they follow a task."""

import math

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from kinesep.analysis.scoring import correlations
from kinesep.errors import InputError

_FINE_STEP = 0.1


def spectra(result: xr.Dataset) -> xr.DataArray:
    """The power spectrum of each curve.

    Parameters
    ----------
    result : Dataset
        A result of `separate`, with equally spaced frames.

    Returns
    -------
    DataArray
        `(source, frequency)`, in Hz or cycles per frame, without the zero frequency.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(study := ks.phantoms.fmri(), "st-local", r_max=8)
    >>> ks.spectra(result).frequency.max().item()
    0.25
    """
    time, curves = result["time"], result["curves"].values
    steps = np.diff(time.values)
    if not np.allclose(steps, steps[0], rtol=0.01):
        raise InputError("spectra need equally spaced frames")
    units = {"units": "Hz" if time.attrs.get("units") == "s" else "cycles/frame"}
    frequency = ("frequency", np.fft.rfftfreq(len(time), steps[0])[1:], units)
    return xr.DataArray(
        np.abs(np.fft.rfft(curves)[:, 1:]) ** 2 / len(time),
        {"source": result["source"], "frequency": frequency},
        ("source", "frequency"),
        name="power",
    )


def haemodynamic_response(t: np.ndarray) -> np.ndarray:
    """The usual difference of two gamma densities, t in seconds, with an area of 1."""
    return np.exp(-t) * (t**5 / math.factorial(5) - t**15 / math.factorial(15) / 6) * 6 / 5


def task_regressor(time: ArrayLike, onsets: ArrayLike, durations: ArrayLike) -> np.ndarray:
    """The BOLD response that a task's events are expected to give.

    Parameters
    ----------
    time : list of float
        Where to evaluate it, in seconds.
    onsets : list of float
        The events' starts, in seconds.
    durations : float or list of float
        Their lengths, in seconds.

    Returns
    -------
    ndarray
        A value for each time. A long event levels off at 1.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.task_regressor([0, 50], onsets=[10], durations=[60]).round(1).tolist()
    [0.0, 1.0]
    """
    times, begins = np.asarray(time, float), np.atleast_1d(np.asarray(onsets, float))
    ends = begins + np.maximum(np.asarray(durations, float), _FINE_STEP)
    lags = np.arange(0, 40, _FINE_STEP)
    step_response = np.cumsum(haemodynamic_response(lags)) * _FINE_STEP
    on, off = (np.interp(times[:, None] - edge, lags, step_response) for edge in (begins, ends))
    return (on - off).sum(axis=1)


def task_correlation(result: xr.Dataset, regressor: ArrayLike) -> xr.DataArray:
    """How closely each curve follows a task.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    regressor : list of float
        A value for each frame, such as `task_regressor` gives.

    Returns
    -------
    DataArray
        Pearson's r for each source.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(study := ks.phantoms.fmri(), "st-local", r_max=8)
    >>> bool(abs(ks.task_correlation(result, study.task)).max() > 0.9)
    True
    """
    values = np.asarray(regressor, float)
    if values.shape != result["time"].shape:
        raise InputError(
            f"the regressor has {values.size} values, but the fit has {result.sizes['time']} frames"
        )
    if not (np.isfinite(values).all() and np.ptp(values)):
        raise InputError("the regressor must be finite and must vary")
    r = correlations(result["curves"].values, values[None])[:, 0]
    return xr.DataArray(r, {"source": result["source"]}, name="task_correlation")
