"""Which options go along to another method or study."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import kinesep as ks

FILE_KINDS = ("mask", "masks", "curve", "image", "table")
INITIAL, BLOOD_SOURCE = "initial", "blood_source"


def declared(method: str) -> dict[str, ks.Option]:
    return {option.name: option for option in ks.METHODS[method].options}


def belongs_to_study(option: ks.Option) -> bool:
    return option.prepares or option.kind in FILE_KINDS or option.name == BLOOD_SOURCE


def where(
    method: str, options: Mapping[str, Any], wanted: Callable[[ks.Option], bool]
) -> dict[str, Any]:
    return {n: options[n] for n, o in declared(method).items() if n in options and wanted(o)}


def accepted(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that this method has too, where it allows their values."""
    kept = {}
    for name, option in declared(method).items():
        if name in options and name != INITIAL:
            with suppress(ks.InputError):
                kept[name] = option.checked(options[name])
    return kept


def by_axis_name(options: Mapping[str, Any], sequence: xr.DataArray) -> dict[str, Any]:
    """Boxes and masks given in the order of this study's axes, made to suit it upright."""
    if isinstance(table := options.get("confounds"), pd.DataFrame):
        names = {"confound": table.columns.astype(str).tolist()}
        options = {**options, "confounds": xr.DataArray(table.values, names, ("time", "confound"))}
    space = sequence.dims[1:]
    if ks.upright(sequence).dims == sequence.dims:
        return dict(options)

    def labelled(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: labelled(part) for name, part in value.items()}
        is_image = isinstance(value, np.ndarray) and value.shape == sequence.shape[1:]
        return xr.DataArray(value, dims=space) if is_image else value

    named = labelled(options)
    if isinstance(box := named.get("box"), list | tuple) and len(box) == len(space):
        named["box"] = [box[space.index(dim)] for dim in ks.upright(sequence).dims[1:]]
    return named
