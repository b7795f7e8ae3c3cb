"""What a fit of a renogram shows at its early and late times, and a kidney's regions on that."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.analysis.quantities.retention import responses
from kinesep.analysis.quantities.timed_curves import frame_edges, reaches, timed
from kinesep.errors import InputError
from kinesep.methods.registry import is_signed

# Seconds after the arrival: blood is everywhere, the parenchyma has filled, and urine has come.
PERFUSED, FILLED, DRAINING = (20.0, 50.0), (80.0, 140.0), (240.0, 720.0)
# A kidney ends at this share of its peak, and its pelvis at that.
_OUTLINE, _PELVIS = 0.2, 0.35


class Regions(NamedTuple):
    outline: np.ndarray  # as an operator would draw it
    pelvis: np.ndarray
    counted: np.ndarray  # the outline with what blur has spread around it
    background: np.ndarray


def levels(result: xr.Dataset, span: tuple[float, float]) -> np.ndarray:
    """Each curve's mean over these seconds after the arrival."""
    if result["mask"].ndim != 2 or is_signed(result):
        raise InputError("renal analysis needs a planar study, fitted with a tracer method")
    curves = timed(result["curves"], "the study")
    active = curves[curves.values.any(axis=1)]
    elapsed = active["time"].values - frame_edges(active)[0][0]
    return np.array([np.interp(np.linspace(*span), elapsed, c).mean() for c in active.values.T])


def picture(result: xr.Dataset, span: tuple[float, float]) -> np.ndarray:
    """The fitted study over these seconds, a little smoothed."""
    image = np.tensordot(levels(result, span), result["images"].values, 1)
    return ndimage.gaussian_filter(image, max(image.shape) / 128)


def gathered_picture(result: xr.Dataset) -> np.ndarray:
    """What has gathered since the blood arrived."""
    return np.maximum(picture(result, FILLED) - 0.7 * picture(result, PERFUSED), 0)


def uptake_picture(result: xr.Dataset, slack: float = 1) -> np.ndarray:
    """What has gathered and will move on, above anything that is broader than a kidney.

    With `slack`, that many times as much may have gathered as is seen to move on.
    """
    image = np.minimum(gathered_picture(result), slack * _passing_picture(result))
    return narrow_part(image)


def narrow_part(image: np.ndarray) -> np.ndarray:
    return image - ndimage.grey_opening(image, max(image.shape) // 5)


def _passing_picture(result: xr.Dataset) -> np.ndarray | float:
    """What leaves again within minutes. A liver keeps what it takes, and tissue leaks it slowly."""
    if "input_function" not in result:
        return np.inf
    curves = timed(result["curves"], "the study")
    active = curves.values.any(axis=1)
    start = frame_edges(curves[active])[0][0]
    blood = timed(result["input_function"], "the study", start)[active]
    if reaches(blood) < DRAINING[1]:
        return np.inf
    lags = np.r_[np.arange(0, reaches(blood), 10), np.inf]
    ages = lags[:-1, None] + 5
    kernels = np.c_[np.clip((350 - ages) / 200, 0, 1), np.exp(-ages / [5, 25, 500, np.inf])]
    design = responses(blood, blood, lags)[0] @ kernels
    shares = np.linalg.lstsq(design, curves.values[active])[0][0]
    height = np.interp(FILLED[1], blood["time"].values, design[:, 0])
    image = np.tensordot(height * shares, result["images"].values, 1)
    image = ndimage.gaussian_filter(image, max(image.shape) / 128)
    # A pelvis that fills comes out below zero.
    return ndimage.grey_closing(np.abs(image), max(3, max(image.shape) // 16))


def regions_in(
    box: np.ndarray, uptake: np.ndarray, late: np.ndarray, seen: np.ndarray, measured: np.ndarray
) -> Regions:
    """The kidney's outline with its hilum closed.

    It lies in the pixels that the fit has `seen`, but its background in any that were `measured`.
    """
    width = box.any(axis=0).sum()
    step = max(1, round(width / 28))
    outline = box & (uptake > _OUTLINE * uptake[box].max())
    parts, _ = ndimage.label(outline)
    sizes = np.bincount(parts.ravel())
    outline &= (sizes > 0.15 * sizes[1:].max(initial=0))[parts]
    outline = _closed(outline, max(2, round(width / 3))) if outline.any() else box
    # Urine shows as what lies above the parenchyma's own shape, late.
    floor = np.quantile(late[box], 0.2)
    bright = outline & (uptake >= 0.5 * uptake[outline].max())
    share = np.quantile((late[bright] - floor) / (uptake[bright] + 1e-30), 0.2)
    excess = (
        (late - floor - share * uptake)
        * box
        * ndimage.binary_dilation(outline, iterations=4 * step)
    )
    # It lies halfway down the kidney, where no liver or spleen reaches.
    rows = np.nonzero(outline)[0]
    central = np.exp(-(((np.arange(len(box)) - rows.mean()) / (rows.std() + 1)) ** 2))
    top = np.where(outline, excess * central[:, None], -np.inf).argmax()
    parts, _ = ndimage.label(excess >= _PELVIS * excess.flat[top])
    pelvis = (parts == parts.flat[top]) & ndimage.binary_dilation(outline, iterations=3 * step)
    outline = _closed(outline | pelvis, 2 * step) & box & seen & measured
    counted = ndimage.binary_dilation(outline, iterations=3 * step) & measured
    ring = ndimage.binary_dilation(counted, iterations=3 * step) & ~counted & measured
    # The ureter, or the bladder beside a transplant, is no background.
    gain = late - share * uptake
    clear = (
        ring & (gain <= 2 * np.median(gain[ring]) + 0.1 * excess.flat[top]) if ring.any() else ring
    )
    return Regions(outline, pelvis & outline, counted, clear if clear.sum() > 8 else ring)


def _closed(region: np.ndarray, reach: int) -> np.ndarray:
    closed = ndimage.binary_closing(np.pad(region, reach), iterations=reach)
    return closed[reach:-reach, reach:-reach]


def above_background(frames: np.ndarray, regions: Regions) -> np.ndarray:
    """(frames, counted pixels), less a surface that is spanned between the pixels around them."""
    inside, around = np.argwhere(regions.counted), np.argwhere(regions.background)
    weights = 1 / ((inside[:, None] - around) ** 2).sum(axis=2)
    weights /= weights.sum(axis=1, keepdims=True)
    return frames[:, regions.counted] - frames[:, regions.background] @ weights.T
