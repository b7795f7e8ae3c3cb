"""Axes named x and y may come in any order. Whatever depends on sides goes by their names."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

import xarray as xr

Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)


def _rows_then_columns(dims: Sequence[Hashable]) -> list[Hashable]:
    names = [str(dim).lower() for dim in dims]
    if not {"x", "y"} <= set(names):
        return list(dims)
    return sorted(dims, key=lambda dim: {"y": 1, "x": 2}.get(str(dim).lower(), 0))


def upright(data: Labelled) -> Labelled:
    """Axes named x and y in the order (y, x), as pictures and boxes have them.

    Parameters
    ----------
    data : DataArray or Dataset
        A study, an image or a result.

    Returns
    -------
    DataArray or Dataset
        The same, transposed if need be. A result's `box` is turned with it.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.upright(ks.phantoms.three_discs().sequence.transpose("time", "x", "y")).dims
    ('time', 'y', 'x')
    """
    dims = data.dims if isinstance(data, xr.DataArray) else data["images"].dims
    order = _rows_then_columns(dims)
    if order == list(dims):
        return data
    if isinstance(data, xr.DataArray):
        return data.transpose(*order)
    space, wanted = ([dim for dim in each if dim != "source"] for each in (dims, order))
    turned = data.transpose(..., *wanted)
    if box := data.attrs.get("options", {}).get("box"):
        box = [box[space.index(dim)] for dim in wanted]
        turned = turned.assign_attrs(options=data.attrs["options"] | {"box": box})
    return turned


def ordered_like(data: Labelled, image: xr.DataArray) -> Labelled:
    """With its last axes in the order of the image's, where it has axes of those names."""
    return data.transpose(..., *image.dims) if set(image.dims) <= set(data.dims) else data
