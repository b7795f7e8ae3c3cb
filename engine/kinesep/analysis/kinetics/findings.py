"""What an analysis of a whole fit comes to, in one form for pages, reports and cohorts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import uniform_filter

from kinesep.analysis.fitted import fitted, tracer_frames
from kinesep.analysis.names import source_names
from kinesep.errors import InputError
from kinesep.methods.registry import is_signed
from kinesep.prepare.masks import checked_mask
from kinesep.sequence import decay_attrs, originals_of, study_attrs

# A source's region is where its image has this share of its peak.
_CORE = 0.6
_LABELS = {"ktrans": "Ktrans", "k1": "K1", "ki": "Ki", "vt": "VT", "vb": "vB", "r1": "R1"}
_COLUMNS = ["source", "quantity", "value", "units", "note", "uncertainty", "roi_value"]
_CAPITALS = ("bp", "dvr", "suvr")


@dataclass(frozen=True)
class Findings:
    """The numbers of one analysis, with what is needed to judge them.

    Parameters
    ----------
    table : DataFrame
        A row for each value, ending in `value`, `units`, `note` and a 95% `uncertainty`. A model's
        rows add the `roi_value`, from the measured curve of the same region.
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


def cores(result: xr.Dataset) -> dict[Any, np.ndarray]:
    """By label: where a source is the largest part of the pixel, and near its own peak there.

    Judged on means of three pixels a side, so that a few odd pixels are not all of it.
    """
    images = uniform_filter(result["images"].values, (1, *[3] * result["mask"].ndim))
    images[:, ~result["mask"].values] = 0
    areas = result["curves"].values @ result["frame_duration"].values
    largest, found = (images.T * areas.astype("f4")).T.argmax(axis=0), {}
    for at, (label, image) in enumerate(zip(result["source"].values.tolist(), images, strict=True)):
        own = image * (largest == at)
        own = own if own.max() >= _CORE**2 * image.max() else image
        found[label] = own >= _CORE * own.max()
    return found


def _fitted_part(result: xr.Dataset, mask: Any, name: str) -> np.ndarray:
    frame = result["mask"].assign_attrs(result.attrs)
    if not (inside := checked_mask(mask, frame, name) & frame.values).any():
        raise InputError(f"{name} lies outside the pixels that are fitted")
    return inside


def tracer_in(result: xr.Dataset, regions: Mapping[str, Any]) -> xr.DataArray:
    """(time, region): the mean of the fit over each, without baseline or decay."""
    images = result["images"].values
    shares = [
        images[:, _fitted_part(result, mask, name)].mean(axis=1) for name, mask in regions.items()
    ]
    coords = {**result["time"].coords, "region": list(regions)}
    values = (np.array(shares) @ result["curves"].values).T
    attrs = decay_attrs(result.attrs) | result["curves"].attrs
    return xr.DataArray(values, coords, ("time", "region"), attrs=attrs)


def tracer_image(result: xr.Dataset) -> xr.DataArray:
    return fitted(result.drop_vars(["baseline", "decay_factor"], errors="ignore"), motion=False)


def source_regions(result: xr.Dataset) -> dict[str, np.ndarray]:
    return dict(zip(source_names(result), cores(result).values(), strict=True))


def region_rows(
    fit: Callable[..., xr.Dataset], sequence: Any, result: xr.Dataset, more: Any
) -> tuple[pd.DataFrame, xr.Dataset]:
    """A model's table and curves, for each source's region and any `more` of them.

    Separated curves are smooth, so only the plain ROI's curve can say how sure a value is.
    """
    regions = {**source_regions(result), **(more or {})}
    found = fit(measured := tracer_in(result, regions))
    plain = xr.Dataset()
    if sequence is not None:
        frames = tracer_frames(sequence, result).values
        masks = [_fitted_part(result, mask, name) for name, mask in regions.items()]
        means = [np.nanmean(frames[:, mask], axis=1, dtype=float) for mask in masks]
        plain = fit(measured := measured.copy(data=np.transpose(means)))
    rows, missing = [], np.full(len(regions), np.nan)
    for name in _quantities(found, ("region",)):
        reason = found[name].attrs.get("reason", "the curve does not determine it")
        columns = found[name], plain.get(f"{name}_std", missing), plain.get(name, missing)
        for region, value, error, roi in zip(regions, *map(np.asarray, columns), strict=True):
            note, doubt = ("", 1.96 * error) if np.isfinite(value) else (reason, np.nan)
            rows.append((region, label_of(name), value, found[name].units, note, doubt, roi))
    curves = {"measured": measured, **({"fitted": found["fitted"]} if "fitted" in found else {})}
    return pd.DataFrame(rows, columns=_COLUMNS), xr.Dataset(curves)


def _quantities(found: xr.Dataset, dims: tuple[Any, ...]) -> list[str]:
    return [
        str(name)
        for name, value in found.items()
        if value.dims == dims and "units" in value.attrs and not str(name).endswith("_std")
    ]


def maps_of(result: xr.Dataset, found: xr.Dataset | None) -> xr.Dataset:
    """From a model's outcome for the pixels of this result."""
    found, mask = xr.Dataset() if found is None else found, result["mask"]
    images = {
        label_of(name): found[name].where(mask).assign_attrs(found[name].attrs)
        for name in _quantities(found, mask.dims)
    }
    return placed(images, result)


def placed(images: Mapping[str, Any], result: xr.Dataset) -> xr.Dataset:
    """As maps that know where the study lies, and which files it must not be saved over."""
    maps = xr.Dataset(images, attrs=study_attrs(result.attrs))
    maps.encoding = originals_of(result)
    return maps
