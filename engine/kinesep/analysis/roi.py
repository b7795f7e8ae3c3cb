"""Regions of interest, and the curves that they give."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from kinesep.errors import InputError
from kinesep.prepare.masks import checked_mask
from kinesep.sequence import as_sequence, decay_attrs


def polygon_mask(
    shape: tuple[int, ...], xs: ArrayLike, ys: ArrayLike, slices: slice = slice(None)
) -> np.ndarray:
    """The pixels whose centres lie in a polygon.

    Parameters
    ----------
    shape : tuple of int
        The shape of a frame.
    xs : list of float
        The corners' columns, in pixels. The first pixel spans 0 to 1.
    ys : list of float
        The corners' rows, likewise.
    slices : slice
        In a volume, the slices that the polygon goes through.

    Returns
    -------
    ndarray of bool
        In that shape.

    Examples
    --------
    >>> import kinesep as ks
    >>> int(ks.polygon_mask((8, 8), [1, 5, 5, 1], [2, 2, 4, 4]).sum())
    8
    """
    corner_x, corner_y = np.asarray(xs, float), np.asarray(ys, float)
    if corner_x.shape != corner_y.shape or corner_x.size < 3 or len(shape) < 2:
        raise InputError("a polygon needs three or more corners, and an image to lie in")
    y, x = np.arange(shape[-2])[:, None] + 0.5, np.arange(shape[-1]) + 0.5
    inside = np.zeros(shape[-2:], bool)
    for x0, y0, x1, y1 in zip(
        corner_x, corner_y, np.roll(corner_x, 1), np.roll(corner_y, 1), strict=True
    ):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    mask = np.zeros(shape, bool)
    mask[slices if len(shape) == 3 else ...] = inside
    return mask


def roi_curve(sequence: Any, mask: Any, background: Any = None) -> xr.DataArray:
    """The conventional curve: the mean over a region, less the mean over a background.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    mask : array of bool
        The region, in the shape of a frame.
    background : array of bool, optional
        The background's region.

    Returns
    -------
    DataArray
        Along `time`, in the study's units. Pixels with NaN are left out.

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> ks.roi_curve(discs, discs.images[0] > 0).dims
    ('time',)
    """
    sequence = as_sequence(sequence)
    inside = checked_mask(mask, sequence.isel(time=0, drop=True))
    values = sequence.values[:, inside]
    usable = np.isfinite(values).all(axis=0)
    if not usable.any():
        raise InputError("every pixel of the region holds NaN")
    curve = xr.DataArray(
        values[:, usable].mean(axis=1, dtype=float), sequence["time"].coords, "time"
    ).assign_attrs(units=sequence.attrs.get("units", ""), **decay_attrs(sequence.attrs))
    return curve if background is None else curve.copy(data=curve - roi_curve(sequence, background))


def source_curves(result: xr.Dataset, mask: Any) -> xr.DataArray:
    """What each source adds to the mean over a region.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    mask : array of bool
        The region, in the shape of a frame.

    Returns
    -------
    DataArray
        `(source, time)`, in the study's units.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.source_curves(result, result.images[0] > 0.5).shape
    (3, 50)
    """
    inside = checked_mask(mask, result["mask"].assign_attrs(result.attrs))
    means = result["images"].values[:, inside].mean(axis=1, dtype=float)
    return result["curves"].copy(data=result["curves"].values * means[:, None])
