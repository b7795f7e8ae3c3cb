"""What the user knows beforehand: rough regions, and the input function."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra
from kinesep.options import Options
from kinesep.prepare.chain import Done, Outputs
from kinesep.prepare.masks import checked_mask
from kinesep.prepare.selection import Selection
from kinesep.prepare.tracer_study import Samples, TracerStudy
from kinesep.sequence import seconds_per


def take_guidance(study: TracerStudy, options: Options) -> Done[TracerStudy]:
    """The hints and the pinned input, on the pixels of the fit. The result keeps them as given."""
    hints, given = options.given(common.HINTS), options.given(common.INPUT_FUNCTION)
    if not isinstance(hints, Mapping | None):
        raise InputError("hints must map names to masks, like {'left kidney': mask}")
    selection = study.selection
    masks = {str(n): _mask(selection, m, f"the hint {n!r}") for n, m in (hints or {}).items()}
    samples, records = (None, {}) if given is None else _input(study, given)
    if masks:
        records["hint"] = Extra(("hint",), np.array(list(masks)))
        records["hints"] = selection.image(np.array(list(masks.values())), "hint")
    regions = {name: selection.taken(mask) for name, mask in masks.items()}
    return Done(replace(study, hints=regions, given_input=samples), records=records)


def _mask(selection: Selection, given: Any, name: str) -> np.ndarray:
    mask = checked_mask(given, selection.sequence.isel(time=0, drop=True), name)
    if not (mask & selection.inside).any():
        raise InputError(f"{name} lies outside the pixels that are fitted")
    return mask


def _input(study: TracerStudy, given: Any) -> tuple[Samples, Outputs]:
    selection, records = study.selection, {}
    time = selection.sequence["time"]
    times = time.values
    stated = getattr(given, "attrs", {}).get("units")
    units_of_samples = {"units": str(stated)} if stated else {}
    if isinstance(given, xr.DataArray) and given.dims == ("time",) and "time" in given.coords:
        units = given["time"].attrs.get("units", time.attrs["units"])
        if (units == "frames") != (time.attrs["units"] == "frames"):
            raise InputError("input_function and the study must both have timing, or neither")
        times = given["time"].values * (1.0 if units == "frames" else seconds_per(units))
    elif np.ndim(given) > 1:
        mask = _mask(selection, given, "input_function")
        records["input_region"] = selection.image(mask)
        region = selection.taken(mask) * selection.unit / selection.taken(mask).sum()
        times, given = study.times, study.data @ region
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
    records["sample_time"] = Extra(("sample",), times)
    records["input_samples"] = Extra(("sample",), values, attrs=units_of_samples)
    return (times, np.maximum(values, 0) / values.max()), records
