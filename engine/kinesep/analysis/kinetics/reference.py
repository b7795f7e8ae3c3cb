"""Ratios to a reference tissue."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.graphical import logan
from kinesep.analysis.quantities.timed_curves import decay_corrected, frame_edges, quantity, timed
from kinesep.errors import InputError
from kinesep.units import conversion


def _comparable(tissue: Any, reference: Any) -> tuple[xr.DataArray, xr.DataArray]:
    """In one unit, which for a ratio need not be known."""
    tissue, reference = timed(tissue, "tissue"), timed(reference, "reference")
    own, wanted = (curve.attrs.get("units", "") for curve in (reference, tissue))
    if not (factor := 1.0 if own == wanted else conversion(own, wanted)):
        raise InputError(
            f"the reference is in {own or 'no unit'}, the tissue in {wanted or 'none'}"
        )
    scaled = reference.copy(data=factor * reference.values)
    return tissue.assign_attrs(units="ratio"), scaled.assign_attrs(units="ratio")


def reference_logan(
    tissue: xr.DataArray, reference: xr.DataArray, t_star: float | None = None
) -> xr.Dataset:
    """The distribution volume ratio, from (integral of C) / C = DVR (integral of Cr) / C + c.

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`: one curve, or one for each source or pixel.
    reference : DataArray
        The curve of a tissue without the target, in the same units.
    t_star : float, optional
        The start of the fitted line, in seconds. By default, a third of the study.

    Returns
    -------
    Dataset
        `dvr`, which is 1 + BP; otherwise as `logan`.

    Examples
    --------
    >>> import kinesep as ks
    >>> grey = ks.phantoms.pet(shape=(32, 32), trapping=False).curves.sel(source="grey matter")
    >>> twice = grey.copy(data=2 * grey.values)
    >>> round(ks.reference_logan(twice, grey).dvr.item(), 1)
    2.0
    """
    found = logan(*_comparable(tissue, reference), t_star).rename(vt="dvr")
    found["dvr"].attrs["units"] = ""
    return found


def suvr(
    tissue: xr.DataArray, reference: xr.DataArray, window: tuple[float, float] | None = None
) -> xr.Dataset:
    """The ratio of the tissue's mean over a window to the reference's.

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`: one curve, or one for each source or pixel.
    reference : DataArray
        The curve of a tissue without the target, in the same units.
    window : (float, float), optional
        Its start and end in seconds. By default, the last third of the study.

    Returns
    -------
    Dataset
        `suvr`, with the `window` as an attribute.

    Examples
    --------
    >>> import kinesep as ks
    >>> grey = ks.phantoms.pet(shape=(32, 32), trapping=False).curves.sel(source="grey matter")
    >>> twice = grey.copy(data=2 * grey.values)
    >>> round(ks.suvr(twice, grey).suvr.item(), 3)
    2.0
    """
    curves = [decay_corrected(each, "image")[0] for each in _comparable(tissue, reference)]
    first, last = frame_edges(curves[0])[0][0], frame_edges(curves[0])[1][-1]
    start, end = window or (max(first, 2 * last / 3), last)
    means, reason = [], ""
    for curve in curves:
        starts, ends = frame_edges(curve)
        shares = np.maximum(np.minimum(ends, end) - np.maximum(starts, start), 0)
        if not shares.any() or start < starts[0] - 1 or end > ends[-1] + 1:
            reason = f"the frames do not cover {start:g} to {end:g} s"
        means.append(np.tensordot(shares / (shares.sum() or 1), curve.values, 1))
    reason = reason or "the reference is not above zero" * (not means[1] > 0)
    ratio = means[0] / (np.nan if reason else means[1])
    values = curves[0].isel(time=0, drop=True).copy(data=ratio)
    values.attrs = quantity(0, "", reason).attrs
    return xr.Dataset({"suvr": values}, attrs={"window": [start, end]})
