"""Which pixels enter the fit."""

from collections.abc import Mapping
from itertools import permutations, product
from operator import index
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.axes import upright
from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.options import Options
from kinesep.sequence import VIEW


def checked_mask(mask: Any, frame: xr.DataArray, name: str = "mask") -> np.ndarray:
    """The mask as booleans on the frame's grid."""
    inside = np.nan_to_num(on_the_grid(mask, frame, name)) != 0
    if not inside.any():
        raise InputError(f"{name} is empty")
    return inside


def on_the_grid(mask: Any, frame: xr.DataArray, name: str) -> np.ndarray:
    """The values of a mask or of any image, in the order of the frame's."""
    if all("affine" in getattr(image, "attrs", {}) for image in (mask, frame)):
        mask = _turned(mask, frame, name)
    if isinstance(mask, xr.DataArray) and set(mask.dims) == set(frame.dims):
        mask = mask.transpose(*frame.dims)
    values = np.asarray(mask)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an image of numbers or booleans, not {values.dtype}")
    if VIEW in frame.dims and values.shape == frame.shape[1:]:
        values = np.broadcast_to(values, frame.shape)
    if values.shape != frame.shape:
        raise InputError(f"{name} has shape {values.shape}, but a frame has shape {frame.shape}")
    return values


def _turned(mask: xr.DataArray, frame: xr.DataArray, name: str) -> xr.DataArray:
    """A mask on the same voxels, with its axes flipped and swapped until they are the frame's."""
    own, wanted = (np.reshape(image.attrs["affine"], (4, 4)) for image in (mask, frame))
    if np.allclose(own, wanted, atol=0.01):
        return mask
    grid = upright(frame.isel({VIEW: 0}) if VIEW in frame.dims else frame)
    # Both as (x, y, z), which is what an affine takes.
    values, shape = np.atleast_3d(upright(mask).values.T), (*grid.shape[::-1], 1, 1)[:3]
    corners = np.array(list(product(*((0, size - 1) for size in shape))))
    slack = 0.1 * np.linalg.norm(wanted[:3, :3], axis=0).min()
    for order, flips in product(permutations(range(3)), product((False, True), repeat=3)):
        if values.ndim > 3 or values.transpose(order).shape != shape:
            continue
        indices = np.where(flips, corners[-1] - corners, corners)[:, np.argsort(order)]
        apart = indices @ own[:3, :3].T + own[:3, 3] - corners @ wanted[:3, :3].T - wanted[:3, 3]
        if np.abs(apart).max() <= slack:
            turned = np.flip(values.transpose(order), tuple(np.flatnonzero(flips)))
            return xr.DataArray(turned.T.reshape(grid.shape), dims=grid.dims)
    raise InputError(f"{name} has another affine than the study, so it lies elsewhere in space")


def checked_box(box: Any, frame: xr.DataArray) -> list[list[int]]:
    """A [first, stop] pair for each axis, from pairs or slices in order or by dimension name."""
    if isinstance(box, Mapping):
        if not set(box) <= set(frame.dims):
            raise InputError(f"box names {tuple(box)}, but a frame has dimensions {frame.dims}")
        box = [box.get(dim, slice(None)) for dim in frame.dims]
    try:
        if VIEW in frame.dims and len(box) == frame.ndim - 1:
            box = [slice(None), *box]
        spans = [
            (span.start or 0, size if span.stop is None else span.stop)
            if isinstance(span, slice)
            else span
            for span, size in zip(box, frame.shape, strict=True)
        ]
        pairs = [[index(first), index(stop)] for first, stop in spans]
        legal = all(0 <= a < b <= size for (a, b), size in zip(pairs, frame.shape, strict=True))
    except (TypeError, ValueError):
        legal = False
    if not legal:
        raise InputError(
            f"box must give (first, stop) indices for each of {frame.dims}, "
            f"within {frame.shape}, not {box!r}"
        )
    return pairs


def allowed_pixels(sequence: xr.DataArray, options: Options) -> np.ndarray:
    """Those in both the `box` and the `mask`."""
    frame = sequence.isel(time=0, drop=True)
    allowed = np.ones(frame.shape, bool)
    if options[common.BOX] is not None:
        allowed[:] = False
        allowed[tuple(slice(*span) for span in checked_box(options[common.BOX], frame))] = True
    if options[common.MASK] is not None:
        allowed &= checked_mask(options[common.MASK], frame)
        if not allowed.any():
            raise InputError("the mask and the box have no pixel in common")
    return allowed


def body(mean: np.ndarray, axes: int) -> np.ndarray:
    """Where the mean image stands clear of the air around it, with any holes filled."""
    if mean.ndim > axes:
        return np.array([body(view, axes) for view in mean])
    smooth = ndimage.gaussian_filter(np.nan_to_num(mean, posinf=0, neginf=0), 1.0)
    # On a root scale, so that one hot organ does not hide the rest of the body.
    root = np.sqrt(np.maximum(smooth, 0))
    low, high = np.quantile(root, [0.02, 0.98])
    inside = root > low + 0.25 * (high - low)
    return ndimage.binary_fill_holes(inside.squeeze()).reshape(mean.shape)
