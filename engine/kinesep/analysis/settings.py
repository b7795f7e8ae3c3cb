"""The settings behind a result."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError

ARRAYS = ("mask", "hints", "input_function", "initial")


def settings_of(result: xr.Dataset, check: str | None = None) -> dict[str, Any]:
    """Every argument of `separate` but the study, masks and curves included.

    Exported code passes `check`, so that it refuses another result that has the same file name.
    """
    if check is not None and check != checksum(result):
        raise InputError(
            "the saved result is not the one that this code was made for; save that one again"
        )
    settings = {"method": result.attrs["method"], **result.attrs["options"]}
    if "given_mask" in result:
        settings["mask"] = result["given_mask"].values
    if "hints" in result:
        settings["hints"] = dict(
            zip(result["hint"].values.tolist(), result["hints"].values, strict=True)
        )
    if "input_region" in result:
        settings["input_function"] = result["input_region"].values
    elif "input_samples" in result:
        samples, time = result["input_samples"], {"time": result["sample_time"].values}
        settings["input_function"] = xr.DataArray(samples.values, time, attrs=samples.attrs)
    if "initial_curves" in result:
        initial = xr.Dataset({"curves": result["initial_curves"].rename(initial_source="source")})
        if "initial_input" in result:
            initial["input_function"] = result["initial_input"]
        if "source_name" in result:
            initial["source_name"] = result["source_name"].reindex(
                source=initial["source"], fill_value=""
            )
        settings["initial"] = initial
    return settings


def checksum(result: xr.Dataset) -> str:
    """A few letters that change with any setting."""
    settings = {n: _content(v) if n in ARRAYS else v for n, v in settings_of(result).items()}
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:8]


def differing_settings(results: Sequence[xr.Dataset]) -> dict[str, list[Any]]:
    """Each setting on which the results do not all agree, with its value in each.

    A mask or a curve stands as "given", numbered where there are several different ones.
    """
    all_settings = [settings_of(result) for result in results]
    differing = {}
    for name in dict.fromkeys(name for settings in all_settings for name in settings):
        values, arrays = [], []
        for settings in all_settings:
            value = settings.get(name)
            if name in ARRAYS and value is not None:
                content = _content(value)
                arrays += [content] * (content not in arrays)
                value = "given" + f" {arrays.index(content) + 1}" * (arrays.index(content) > 0)
            values.append(value)
        if any(value != values[0] for value in values):
            differing[name] = values
    return differing


def _content(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _content(part) for name, part in value.items() if name != "source_name"}
    parts = [value, value["time"]] if isinstance(value, xr.DataArray) else [value]
    return [hashlib.sha256(np.asarray(part, float).tobytes()).hexdigest() for part in parts]
