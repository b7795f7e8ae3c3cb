"""The spectra of time courses."""

import numpy as np
import xarray as xr

from kinesep.errors import InputError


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
