"""Correction for radioactive decay."""

import numpy as np
import xarray as xr

from kinesep.errors import InputError


def frame_factors(starts: np.ndarray, durations: np.ndarray, half_life: float) -> np.ndarray:
    """What takes each frame's mean activity back to time zero. A sample is a frame of no length."""
    rate = np.log(2) / half_life
    if rate * (starts[-1] + durations[-1]) > 20 * np.log(2):
        raise InputError(f"the study outlasts 20 half-lives of {half_life:g} s; is it in seconds?")
    decayed = np.maximum(rate * durations, 1e-12)
    return np.exp(rate * starts) * decayed / -np.expm1(-decayed)


def decay_factors(sequence: xr.DataArray, half_life: float) -> np.ndarray:
    """`frame_factors` for a study that has timing and is not corrected yet."""
    if sequence["time"].attrs["units"] != "s":
        raise InputError("half_life needs the study's timing in seconds, and it has none")
    if sequence.attrs.get("decay_corrected"):
        raise InputError("the study is already corrected for decay; leave half_life unset")
    durations = sequence["frame_duration"].values
    return frame_factors(sequence["time"].values - durations / 2, durations, half_life)
