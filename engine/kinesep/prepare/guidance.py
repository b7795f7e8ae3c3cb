"""What the user knows beforehand: rough regions, and the input function."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.methods.interface import Extra
from kinesep.prepare.preparation import Preparation
from kinesep.prepare.region import checked_mask
from kinesep.sequence import seconds_per

Samples = tuple[np.ndarray, np.ndarray]


def prepared(
    preparation: Preparation, options: dict[str, Any], data: np.ndarray
) -> tuple[dict[str, np.ndarray], Samples | None]:
    """The hints and the pinned input. Both leave the options, and the result holds them instead."""
    hints, given = options.pop("hints", None), options.pop("input_function", None)
    if not isinstance(hints, Mapping | None):
        raise InputError("hints must map names to masks, like {'left kidney': mask}")
    masks = {
        str(name): _mask(preparation, m, f"the hint {name!r}") for name, m in (hints or {}).items()
    }
    if masks:
        preparation.record("hint", Extra(("hint",), np.array(list(masks))))
        preparation.record_image("hints", np.array(list(masks.values())), "hint")
    regions = {name: preparation.selection.taken(mask) for name, mask in masks.items()}
    return regions, None if given is None else _input(preparation, given, data)


def _mask(preparation: Preparation, given: Any, name: str) -> np.ndarray:
    selection = preparation.selection
    mask = checked_mask(given, selection.sequence.isel(time=0, drop=True), name)
    if not (mask & selection.inside).any():
        raise InputError(f"{name} lies outside the pixels that are fitted")
    return mask


def _input(preparation: Preparation, given: Any, data: np.ndarray) -> Samples:
    time = preparation.selection.sequence["time"]
    times = time.values
    stated = getattr(given, "attrs", {}).get("units")
    units_of_samples = {"units": str(stated)} if stated else {}
    if isinstance(given, xr.DataArray) and given.dims == ("time",) and "time" in given.coords:
        units = given["time"].attrs.get("units", time.attrs["units"])
        if (units == "frames") != (time.attrs["units"] == "frames"):
            raise InputError("input_function and the study must both have timing, or neither")
        times = given["time"].values * (1.0 if units == "frames" else seconds_per(units))
    elif np.ndim(given) > 1:
        mask = _mask(preparation, given, "input_function")
        preparation.record_image("input_region", mask)
        region = preparation.selection.taken(mask) * preparation.selection.unit
        region /= preparation.selection.taken(mask).sum()
        times, given = times[preparation.skipped_frames :], data @ region
    elif np.shape(given) != times.shape:
        raise InputError(
            f"input_function must be a mask, {len(times)} values (one for each frame), "
            "or a DataArray along time"
        )
    values = np.asarray(given)
    if values.dtype.kind not in "iuf":
        raise InputError(f"input_function must hold numbers, not {values.dtype}")
    known = np.flatnonzero(np.isfinite(values))
    known = known[np.argsort(times[known])]
    times, values = times[known].astype(float), values[known].astype(float)
    if len(values) < 2 or values.max() <= 0:
        raise InputError("input_function needs two or more samples, and some above zero")
    if times[-1] < time.values[-1] / 2:
        raise InputError(
            f"input_function ends at {times[-1]:g}, less than halfway through the study "
            f"({time.values[-1]:g} {time.attrs['units']}); check its unit of time"
        )
    preparation.record("sample_time", Extra(("sample",), times))
    preparation.record("input_samples", Extra(("sample",), values, attrs=units_of_samples))
    return times, np.maximum(values, 0) / values.max()
