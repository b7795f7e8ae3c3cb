"""What an analysis of a whole fit comes to, in one form for pages, reports and cohorts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from kinesep.analysis.fitted import fitted
from kinesep.analysis.names import source_names
from kinesep.errors import InputError
from kinesep.methods.registry import is_signed
from kinesep.prepare.masks import checked_mask
from kinesep.sequence import decay_attrs, originals_of, study_attrs

# A source's region is where its image has this share of its peak.
_CORE = 0.6
_LABELS = {"ktrans": "Ktrans", "k1": "K1", "ki": "Ki", "vt": "VT", "vb": "vB", "r1": "R1"}
_CAPITALS = ("bp", "dvr", "suvr")


@dataclass(frozen=True)
class Findings:
    """The numbers of one analysis, with what is needed to judge them.

    Parameters
    ----------
    table : DataFrame
        A row for each value, ending in `value`, `units`, `note` and a 95% `uncertainty`.
    basis : str
        What the numbers rest on.
    curves : Dataset
        `measured` along `time` and `region`, and the `fitted` curves of a model.
    maps : Dataset
        An image for each quantity, which `save_maps` writes.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.pet(shape=(32, 32)))
    >>> ks.pet_kinetics(result, "SUVR", reference=2).table.quantity[0]
    'SUVR'
    """

    table: pd.DataFrame
    basis: str
    curves: xr.Dataset
    maps: xr.Dataset


def check_tracer(result: xr.Dataset) -> None:
    if is_signed(result):
        raise InputError("kinetic models need the fit of a tracer method")


def label_of(name: str) -> str:
    return name.upper() if name in _CAPITALS else _LABELS.get(name, name)


def core_of(result: xr.Dataset, label: Any) -> np.ndarray:
    return result["images"].sel(source=label).values >= _CORE


def tracer_in(result: xr.Dataset, regions: Mapping[str, Any]) -> xr.DataArray:
    """(time, region): the mean of the fit over each, without baseline or decay."""
    frame = result["mask"].assign_attrs(result.attrs)
    images = result["images"].values
    shares = [
        images[:, checked_mask(mask, frame, name)].mean(axis=1) for name, mask in regions.items()
    ]
    coords = {**result["time"].coords, "region": list(regions)}
    values = (np.array(shares) @ result["curves"].values).T
    attrs = decay_attrs(result.attrs) | result["curves"].attrs
    return xr.DataArray(values, coords, ("time", "region"), attrs=attrs)


def tracer_image(result: xr.Dataset) -> xr.DataArray:
    return fitted(result.drop_vars(["baseline", "decay_factor"], errors="ignore"), motion=False)


def source_regions(result: xr.Dataset) -> dict[str, np.ndarray]:
    labels = result["source"].values
    return {name: core_of(result, n) for name, n in zip(source_names(result), labels, strict=True)}


def findings_of(
    result: xr.Dataset, measured: xr.DataArray, found: xr.Dataset, maps: Any, basis: str
) -> Findings:
    """From a model's outcome for the regions' curves and, unless `maps` is None, for the pixels."""
    names = [
        str(name)
        for name, value in found.items()
        if value.dims == ("region",) and "units" in value.attrs and not str(name).endswith("_std")
    ]
    rows = []
    for name in names:
        doubts = 1.96 * found.get(f"{name}_std", found[name] * np.nan).values
        reason = found[name].attrs.get("reason", "the curve does not determine it")
        for region, value, doubt in zip(
            found["region"].values, found[name].values, doubts, strict=True
        ):
            note = "" if np.isfinite(value) else reason
            rows.append((region, label_of(name), value, found[name].units, note, doubt))
    table = pd.DataFrame(
        rows, columns=["source", "quantity", "value", "units", "note", "uncertainty"]
    )
    curves = xr.Dataset(
        {"measured": measured, **({"fitted": found["fitted"]} if "fitted" in found else {})}
    )
    images = {
        label_of(n): maps[n].where(result["mask"]).assign_attrs(maps[n].attrs)
        for n in names
        if maps and n in maps
    }
    return Findings(table, basis, curves, placed(images, result))


def placed(images: Mapping[str, Any], result: xr.Dataset) -> xr.Dataset:
    """As maps that know where the study lies, and which files it must not be saved over."""
    maps = xr.Dataset(images, attrs=study_attrs(result.attrs))
    maps.encoding = originals_of(result)
    return maps
