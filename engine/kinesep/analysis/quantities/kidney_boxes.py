"""Where the kidneys are in a fit of a renogram, and which source is which."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.analysis.quantities.kidney_outlines import (
    FILLED,
    gathered_picture,
    levels,
    picture,
    uptake_picture,
)
from kinesep.analysis.quantities.two_views import from_behind
from kinesep.axes import upright
from kinesep.errors import InputError
from kinesep.geometry import sides
from kinesep.methods.reduction.noise import is_correlated
from kinesep.prepare.masks import checked_box
from kinesep.sequence import as_sequence

SIDES = ("left", "right")
Boxes = Mapping[str, Any]
Spans = tuple[slice, ...]
# How many times brighter than its surroundings a source is in a kidney that it belongs to.
_CONTRAST = 2.5
# A kidney is no wider than these shares of the body's width, and of its own length.
_WIDEST, _ROUNDEST = 0.36, 1.25
# The other kidney's share of the stronger one's uptake: to be found, and to show its own size.
_FAINTEST, _PLAIN = 0.02, 0.25


def midline(result: xr.Dataset, sequence: Any = None) -> int:
    """The column of the body's middle. A cropped fit does not show it, but its study does."""
    if sequence is not None:
        total = np.nansum(from_behind(upright(as_sequence(sequence))).values, axis=0)
    elif not field(result).all():
        return result["mask"].shape[1] // 2
    else:
        total = result["mask"].values * result["images"].sum("source").values
    body = np.sqrt(np.maximum(np.nan_to_num(total), 0))
    # Organs are left out, or one bright kidney would pull the middle to its side.
    return round(ndimage.center_of_mass(np.minimum(body, np.quantile(body[body > 0], 0.75)))[1])


def field(result: xr.Dataset) -> np.ndarray:
    """The pixels that the fit's box and mask let in."""
    inside = np.ones(result["mask"].shape, bool)
    if box := result.attrs.get("options", {}).get("box"):
        inside = box_mask(box, result)
    return inside & result["given_mask"].values if "given_mask" in result else inside


def side_of(columns: slice, middle: int, result: xr.Dataset) -> str | None:
    """The patient's side that these columns lie on; None if they straddle the middle."""
    margin = (columns.stop - columns.start) / 4
    if columns.start + margin < middle < columns.stop - margin:
        return None
    anterior = sides(result) == ("R", "L")
    return SIDES[((columns.start + columns.stop) / 2 > middle) != anterior]


def find_kidneys(result: xr.Dataset, sequence: Any = None) -> dict[str, list[list[int]]]:
    """A box around each kidney in a fit of a planar renogram.

    The view is taken as posterior, with the patient's left on the left, unless `sides` says not.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    sequence : DataArray, optional
        The study. It places the body's midline where the fit was cropped, and tells a slice from a
        planar study.

    Returns
    -------
    dict
        For the patient's "left" and "right", `[[y0, y1], [x0, x1]]` in pixels. A kidney that takes
        nothing up, or that the fit's crop leaves out, has no box. A study that is no renogram
        raises `InputError`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> result = ks.separate(study)
    >>> list(ks.find_kidneys(result))
    ['left', 'right']
    """
    result = from_behind(upright(result))
    image, seen = uptake_picture(result), field(result)
    strong = _blob(image, image.argmax())
    if reason := _no_renogram(result, sequence, image):
        raise InputError(f"this is no renogram: {reason}. If it is one, give the kidneys' boxes")
    middle = midline(result, None if seen.all() else sequence)
    if (side := side_of(strong[1], middle, result)) is None:
        raise InputError(
            "a kidney lies in the middle of the image, so its side cannot be told; give its box"
        )
    found = {side: strong}
    if weak := _other_kidney(image, seen, strong, middle):
        found[SIDES[side == "left"]] = weak
    margin = max(2, (strong[1].stop - strong[1].start) // 5)
    boxes = {
        name: [
            [int(np.clip(s.start - margin, 0, n - 1)), int(np.clip(s.stop + margin, 1, n))]
            for s, n in zip(found[name], image.shape, strict=True)
        ]
        for name in SIDES
        if name in found
    }
    columns = sorted(box[1] for box in boxes.values())
    if len(columns) == 2 and columns[0][1] > columns[1][0]:
        columns[0][1] = columns[1][0] = (columns[0][1] + columns[1][0]) // 2
    return boxes


def _no_renogram(result: xr.Dataset, sequence: Any, image: np.ndarray) -> str:
    if "baseline" in result:
        return "it has a baseline, as MR has"
    if sequence is not None:
        study = from_behind(upright(as_sequence(sequence)))
        frames = np.nan_to_num(
            study.values.reshape(len(study), -1)[:, result["mask"].values.ravel()]
        )
        if study.attrs.get("modality") != "NM" and is_correlated(frames, result["mask"].values):
            return "its pixels share their noise, as those of a reconstructed slice do"
    filled = picture(result, FILLED)
    if not image.max() > 0.1 * filled.max():
        return "nothing fills like a kidney"
    # The whole organ, and not only what stands above its broad part.
    height, width = (s.stop - s.start for s in _blob(gathered_picture(result), image.argmax(), 0.4))
    body = np.count_nonzero(np.quantile(filled, 0.8, axis=0) > 0.01 * filled.max())
    if width > _ROUNDEST * height or (field(result).all() and width > _WIDEST * body):
        return "the organ that takes the tracer up is too wide for a kidney"
    return ""


def _other_kidney(image: np.ndarray, seen: np.ndarray, strong: Spans, middle: int) -> Spans | None:
    """It lies across the body's midline, most likely at the mirrored place."""
    sizes = np.array([span.stop - span.start for span in strong])
    centre = np.array([span.start for span in strong]) + sizes / 2
    rows, columns = np.indices(image.shape)
    across = (columns - middle) * np.sign(middle - centre[1]) > 0
    across[:, strong[1]] = False
    reach = np.hypot(rows - centre[0], columns - (2 * middle - centre[1])) / sizes[0]
    contrast = ndimage.gaussian_filter(image, sizes / 5) - ndimage.gaussian_filter(image, sizes / 2)
    likely = contrast * across * seen * (np.exp(-2 * reach**2) + 0.1)
    place = np.unravel_index(likely.argmax(), image.shape)
    if not likely.max() > _FAINTEST * contrast.max():
        return None
    usual = tuple(
        slice(max(at - n // 2, 0), at + n // 2 + 1) for at, n in zip(place, sizes, strict=True)
    )
    if contrast[place] < _PLAIN * contrast.max():
        return usual if seen[usual].mean() > 0.5 else None
    near = np.zeros(image.shape)
    near[usual] = image[usual]
    return _blob(image * across, near.argmax())


def _blob(image: np.ndarray, within: Any, level: float = 0.25) -> Spans:
    """The extent of the structure that holds the pixel with this flat index."""
    labels, _ = ndimage.label(image >= level * max(image.flat[within], 0))
    return ndimage.find_objects(1 * (labels == labels.flat[within]))[0]


def box_mask(box: Any, result: xr.Dataset) -> np.ndarray:
    mask = np.zeros(result["mask"].shape, bool)
    mask[tuple(slice(*span) for span in checked_box(box, result["mask"]))] = True
    return mask


def propose_roles(result: xr.Dataset, boxes: Boxes) -> dict[str, list[int]]:
    """Which sources of a renogram are parenchyma, pelvis and blood, by their kinetics.

    A source that stands out inside a box is parenchyma if it is well up by the second minute, and
    pelvis if it comes later. The blood is the source that the fit took its input from.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    boxes : dict
        For "left" and "right", `[[y0, y1], [x0, x1]]` in pixels, the ends left out.

    Returns
    -------
    dict
        The labels for "parenchyma", "pelvis" and "blood".

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> result = ks.separate(study)
    >>> ks.propose_roles(result, ks.find_kidneys(result))["blood"]
    [1]
    """
    result = from_behind(upright(result))
    heights = np.maximum(result["curves"].max("time").values, 1e-300)
    first, second = (levels(result, span) / heights for span in ((0, 30), (60, 120)))
    images = ndimage.gaussian_filter(result["images"].values, (0, 1, 1))
    anywhere = np.any([box_mask(box, result) for box in boxes.values()], axis=0)
    renal = np.zeros(len(images), bool)
    for box in boxes.values():
        inside = box_mask(box, result)
        rim = inside & ~ndimage.binary_erosion(inside)
        top = np.quantile(images[:, inside], 0.97, axis=1)
        stands_out = top > _CONTRAST * np.quantile(images[:, rim], 0.95, axis=1)
        renal |= stands_out & (top * heights > 0.05 * (top * heights).max())
    labels, blood = result["source"].values, int((first / (second + 0.1)).argmax())
    if "input_function" in result and result["input_function"].attrs.get("source") in labels:
        blood = labels.tolist().index(result["input_function"].attrs["source"])
    # The bladder may share a source with a pelvis that does not drain.
    renal &= images[:, anywhere].max(axis=1) > 0.8 * images.max(axis=(1, 2))
    renal[blood] = False
    return {
        "parenchyma": labels[renal & (second > 0.4)].tolist(),
        "pelvis": labels[renal & (second <= 0.4)].tolist(),
        "blood": [labels[blood].item()],
    }
