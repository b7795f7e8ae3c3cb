"""The settings behind a result."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError

ARRAYS = ("mask", "hints", "input_function", "initial", "t1_map", "confounds")


def settings_of(result: xr.Dataset, check: str | None = None) -> dict[str, Any]:
    """The arguments of `separate` that give a result again.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    check : str, optional
        A checksum that exported code passes, so that it refuses another result under the same file
        name.

    Returns
    -------
    dict
        The method and every option, masks and curves included.

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> result = ks.separate(discs, r_max=2)
    >>> ks.separate(discs, **ks.settings_of(result)).equals(result)
    True
    """
    if check is not None and check != checksum(result):
        raise InputError(
            "the saved result is not the one that this code was made for; save that one again"
        )
    settings = {"method": result.attrs["method"], **result.attrs["options"]}
    if "arrival" in settings:
        settings.setdefault("motion", "none")  # results of 0.1.0 were fitted without
    if "detrend" in settings:
        settings.setdefault("unsteady", 0)  # likewise
    if "given_mask" in result:
        settings["mask"] = result["given_mask"].values
    if "t1_map" in result:
        settings["t1_map"] = result["t1_map"].values
    if "confounds" in result:
        names = {"confound": result["confound"].values}
        settings["confounds"] = xr.DataArray(
            result["confounds"].values, names, ("time", "confound")
        )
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
    """Each setting on which some results do not agree.

    Parameters
    ----------
    results : list of Dataset
        Results for one study.

    Returns
    -------
    dict
        From the setting to its value in each result. A mask or a curve stands as "given", numbered
        where there are several.

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> ks.differing_settings([ks.separate(discs, r_max=count) for count in (2, 3)])
    {'r_max': [2, 3]}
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
    parts = [value, value["time"]] if "time" in getattr(value, "coords", ()) else [value]
    return [hashlib.sha256(np.asarray(part, float).tobytes()).hexdigest() for part in parts]
