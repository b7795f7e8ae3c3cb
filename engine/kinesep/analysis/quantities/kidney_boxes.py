"""Where the kidneys are in a fit of a renogram, and which source is which."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.analysis.quantities.timed_curves import timed
from kinesep.axes import upright
from kinesep.errors import InputError
from kinesep.methods.registry import is_signed
from kinesep.prepare.masks import checked_box
from kinesep.sequence import as_sequence

SIDES = ("left", "right")
Boxes = Mapping[str, Any]
# How many times brighter than its surroundings a source is in a kidney that it belongs to.
_CONTRAST = 2.5


def _kinetics(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's mean in its first half minute and in its second minute, over its peak."""
    if result["mask"].ndim != 2 or is_signed(result):
        raise InputError("renal analysis needs a planar study, fitted with a tracer method")
    curves = timed(result["curves"], "the study")
    active = curves[curves.values.any(axis=1)]
    elapsed = active["time"].values - (active["time"] - active["frame_duration"] / 2).values[0]
    shapes = active.values / np.maximum(active.values.max(axis=0), 1e-300)
    at = [
        [np.interp(np.linspace(*span), elapsed, s).mean() for s in shapes.T]
        for span in ((0, 30), (60, 120))
    ]
    return np.array(at[0]), np.array(at[1])


def _uptake_image(result: xr.Dataset) -> np.ndarray:
    """The second minute's image of the sources that are then rising."""
    first, second = _kinetics(result)
    heights = np.where(first < 0.6 * second, second, 0) * result["curves"].max("time").values
    return ndimage.gaussian_filter(np.tensordot(heights, result["images"].values, 1), 1.0)


def midline(result: xr.Dataset, sequence: Any = None) -> int:
    """The column of the body's middle. A cropped fit does not show it, but its study does."""
    if sequence is not None:
        total = np.nanmean(upright(as_sequence(sequence)).values, axis=0)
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
    anterior = str(result.attrs.get("view", "")).startswith("anterior")
    return SIDES[((columns.start + columns.stop) / 2 > middle) != anterior]


def find_kidneys(result: xr.Dataset, sequence: Any = None) -> dict[str, list[list[int]]]:
    """A box around each kidney in a fit of a planar renogram.

    The view is taken as posterior, with the patient's left on the left, unless it says anterior.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    sequence : DataArray, optional
        The study. It places the body's midline where the fit was cropped.

    Returns
    -------
    dict
        For the patient's "left" and "right", `[[y0, y1], [x0, x1]]` in pixels. A kidney that the
        fit's crop leaves out has no box.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> result = ks.separate(study)
    >>> list(ks.find_kidneys(result))
    ['left', 'right']
    """
    result = upright(result)
    image, seen = _uptake_image(result), field(result)
    image = image - ndimage.grey_opening(image, max(image.shape) // 5)
    if not image.max() > 0:
        raise InputError("no source fills like a kidney; draw the boxes by hand")
    strong = _blob(image)
    height, width = (span.stop - span.start for span in strong)
    middle = midline(result, None if seen.all() else sequence)
    if (side := side_of(strong[1], middle, result)) is None:
        raise InputError(
            "a kidney lies in the middle of the image, so its side cannot be told; give its box"
        )
    # The other kidney lies at much the same height, across the body's midline.
    is_left = (strong[1].start + strong[1].stop) / 2 < middle
    across = np.zeros(image.shape, bool)
    columns = (
        slice(max(middle, strong[1].stop), None)
        if is_left
        else slice(0, min(middle, strong[1].start))
    )
    across[max(strong[0].start - height // 3, 0) : strong[0].stop + height // 3, columns] = True
    mirrored = strong[0], slice(max(2 * middle - strong[1].stop, 0), 2 * middle - strong[1].start)
    weak = _blob(image * across) if (image * across).max() > 0.04 * image.max() else mirrored
    margin = max(2, width // 5)
    boxes = [
        [
            [int(np.clip(s.start - margin, 0, n - 1)), int(np.clip(s.stop + margin, 1, n))]
            for s, n in zip(box, image.shape, strict=True)
        ]
        for box in ((strong, weak) if is_left else (weak, strong))
    ]
    if boxes[0][1][1] > boxes[1][1][0]:
        boxes[0][1][1] = boxes[1][1][0] = (boxes[0][1][1] + boxes[1][1][0]) // 2
    own, other = boxes if is_left else boxes[::-1]
    if seen[mirrored].sum() < height * width / 2:
        return {side: own}
    return {name: own if name == side else other for name in SIDES}


def _blob(image: np.ndarray) -> tuple[slice, ...]:
    labels, _ = ndimage.label(image > 0.2 * image.max())
    return ndimage.find_objects(1 * (labels == labels.flat[image.argmax()]))[0]


def box_mask(box: Any, result: xr.Dataset) -> np.ndarray:
    mask = np.zeros(result["mask"].shape, bool)
    mask[tuple(slice(*span) for span in checked_box(box, result["mask"]))] = True
    return mask


def propose_roles(result: xr.Dataset, boxes: Boxes) -> dict[str, list[int]]:
    """Which sources of a renogram are parenchyma, pelvis and blood, by their kinetics.

    A source that stands out inside a box is parenchyma if it is well up by the second minute, and
    pelvis if it comes later. The blood is the source that is highest at the start.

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
    result = upright(result)
    first, second = _kinetics(result)
    images = ndimage.gaussian_filter(result["images"].values, (0, 1, 1))
    heights = result["curves"].max("time").values
    renal = np.zeros(len(images), bool)
    for box in boxes.values():
        inside = box_mask(box, result)
        rim = inside & ~ndimage.binary_erosion(inside)
        top = np.quantile(images[:, inside], 0.97, axis=1)
        stands_out = top > _CONTRAST * np.quantile(images[:, rim], 0.95, axis=1)
        renal |= stands_out & (top * heights > 0.05 * (top * heights).max())
    labels, blood = result["source"].values, int((first / (second + 0.1)).argmax())
    renal[blood] = False
    return {
        "parenchyma": labels[renal & (second > 0.4)].tolist(),
        "pelvis": labels[renal & (second <= 0.4)].tolist(),
        "blood": [labels[blood].item()],
    }
