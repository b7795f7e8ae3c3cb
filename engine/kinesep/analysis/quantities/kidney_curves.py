"""From a fit of a renogram to each kidney's curve, beside what conventional ROIs give."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.analysis.quantities.kidney_boxes import (
    SIDES,
    Boxes,
    box_mask,
    field,
    find_kidneys,
    midline,
    propose_roles,
    side_of,
)
from kinesep.analysis.quantities.renogram import arrival_time
from kinesep.analysis.roi import roi_curve, source_curves
from kinesep.axes import upright
from kinesep.errors import InputError
from kinesep.sequence import as_sequence

# A pelvis source with less than this share of a kidney's peak is the other kidney's.
_LEAST_PELVIS = 0.03
# A kidney is cut where this share of its peak brightness lies on the edge of the crop.
_CUT = 0.5


def renal_curves(
    sequence: Any,
    result: xr.Dataset,
    boxes: Boxes | None = None,
    roles: Mapping[str, list[int]] | None = None,
) -> xr.Dataset:
    """Each kidney's curve, separated and by a conventional ROI.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    result : Dataset
        A result of `separate`.
    boxes : dict, optional
        As `find_kidneys` returns them, which is the default.
    roles : dict, optional
        As `propose_roles` returns them, which is the default.

    Returns
    -------
    Dataset
        Each `side`'s summed `kidney` curve and the `blood`, by `approach` ("separated" or "ROI"),
        in the study's units; the separated `parenchyma`; and the `roi` and its `background`. The
        coordinates `no_kidney`, `no_parenchyma` and `no_split` say why a curve is NaN or a split
        would be wrong. `attrs["time_zero"]` is the tracer's arrival, in seconds.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> result = ks.separate(study)
    >>> ks.renal_curves(study, result).kidney.dims
    ('approach', 'side', 'time')
    """
    result, whole = upright(result), upright(as_sequence(sequence))
    boxes = boxes or find_kidneys(result, whole)
    if not set(boxes) <= set(SIDES):
        raise InputError(f"boxes must be given for {SIDES}, not {tuple(boxes)}")
    roles = roles or propose_roles(result, boxes)
    chosen = {role: list(roles.get(role, [])) for role in ("parenchyma", "pelvis", "blood")}
    for role, labels in chosen.items():
        if not set(labels) <= set(result["source"].values.tolist()) or not (
            labels or role == "pelvis"
        ):
            raise InputError(f"choose one or more of the fit's sources as the {role}")
    if set(chosen["parenchyma"]) & set(chosen["pelvis"]):
        raise InputError("a source cannot be both parenchyma and pelvis")
    sequence = whole.sel(time=result["time"].values)
    if "decay_factor" in result:
        sequence = sequence * result["decay_factor"]
    if "baseline" in result:
        sequence = sequence - result["baseline"]
    brightness = result["images"] * result["curves"].max("time")
    others = result.drop_sel(source=chosen["parenchyma"] + chosen["pelvis"])

    def net(roi: np.ndarray, fit: xr.Dataset | None = None) -> xr.DataArray:
        """The sum over a region, of the study or of a fit's sources, above the level around it."""
        if fit is None:
            return roi_curve(sequence, roi, _ring(roi)) * roi.sum()
        return (source_curves(fit, roi) - source_curves(fit, _ring(roi))).sum("source") * roi.sum()

    cortex, pelvis = (
        brightness.sel(source=chosen[role]).sum("source").values
        for role in ("parenchyma", "pelvis")
    )
    outlines = {side: _outline(cortex, pelvis, box_mask(boxes[side], result)) for side in boxes}
    no_kidney = _absences(outlines, result, whole)
    no_parenchyma, no_split = dict(no_kidney), next(filter(None, no_kidney.values()), "")
    kidneys, parenchyma, conventional = np.full((3, len(SIDES), result.sizes["time"]), np.nan)
    rois = np.zeros((len(SIDES), *cortex.shape), bool)
    for row, side in enumerate(SIDES):
        if no_kidney[side]:
            continue
        rois[row] = roi = outlines[side] & field(result)
        # Two kidneys may share a source, so each one's own curve comes from its own pixels: what
        # was measured there, less the sources that lie over it.
        wide = ndimage.binary_dilation(roi)
        kidneys[row], conventional[row] = net(wide) - net(wide, others), net(roi)
        drained = net(wide, result.sel(source=chosen["pelvis"])).values
        if drained.max() > _LEAST_PELVIS * kidneys[row].max():
            parenchyma[row] = kidneys[row] - drained
        else:
            no_parenchyma[side] = "no source has the role of this kidney's pelvis"
        edge = roi & ndimage.binary_dilation(~field(result))
        if cortex[edge].max(initial=0) > _CUT * cortex[roi].max():
            no_split = no_split or f"the fit's crop cuts through the {side} kidney"
    vessels = ndimage.gaussian_filter(
        brightness.sel(source=chosen["blood"]).sum("source").values, 1
    )
    heart = vessels > 0.7 * vessels.max()
    bloods = [
        source_curves(result, heart).sel(source=chosen["blood"]).sum("source"),
        roi_curve(sequence, heart),
    ]
    units, space = {"units": result["curves"].attrs.get("units", "")}, result["mask"].dims
    return xr.Dataset(
        {
            "kidney": (("approach", "side", "time"), [kidneys, conventional], units),
            "blood": (("approach", "time"), np.array(bloods), units),
            "parenchyma": (("side", "time"), np.array(parenchyma), units),
            "roi": (("side", *space), np.array(rois)),
            "background": (("side", *space), np.array([_ring(roi) for roi in rois])),
        },
        {
            **result["time"].coords,
            "approach": ["separated", "ROI"],
            "side": list(SIDES),
            "no_kidney": ("side", list(no_kidney.values())),
            "no_parenchyma": ("side", list(no_parenchyma.values())),
            "no_split": no_split,
        },
        {"time_zero": _time_zero(whole, result)},
    )


def _time_zero(whole: xr.DataArray, result: xr.Dataset) -> float:
    if frame := result.attrs.get("options", {}).get("arrival"):
        return arrival_time(result["time"], frame)
    # The fit's time range may begin at the arrival, or after it.
    return arrival_time(whole.sum(whole.dims[1:]))


def _absences(
    outlines: Mapping[str, np.ndarray], result: xr.Dataset, whole: xr.DataArray
) -> dict[str, str]:
    """For each side, why it has no curve; empty where it has one."""
    reasons = {side: f"the {side} kidney has no box" for side in SIDES}
    for side, outline in outlines.items():
        is_fitted = (outline & field(result) & result["mask"].values).any()
        reasons[side] = f"the {side} kidney's box lies outside what was fitted" * (not is_fitted)
    if all(reasons.values()):
        raise InputError(" and ".join(reasons.values()))
    if any(reasons.values()):
        return reasons
    left, right = (outlines[side] for side in SIDES)
    middle = midline(result, whole)
    spans = [ndimage.find_objects(1 * each)[0][1] for each in (left, right, left | right)]
    *apart, together = (side_of(span, middle, result) for span in spans)
    overlap = (left & right).sum() > 0.2 * min(left.sum(), right.sum())
    if not (overlap or apart[0] == apart[1] == together is not None):
        return reasons
    if together is None:
        raise InputError("both boxes lie on one kidney, whose side cannot be told; give one box")
    return {side: f"both boxes lie on the {together} kidney" * (side != together) for side in SIDES}


def _ring(roi: np.ndarray) -> np.ndarray:
    return ndimage.binary_dilation(roi, iterations=3) & ~ndimage.binary_dilation(roi)


def _outline(parenchyma: np.ndarray, pelvis: np.ndarray, box: np.ndarray) -> np.ndarray:
    """What an operator would draw: the kidney's outline with its hilum closed, and a margin."""
    cortex, centre = (ndimage.gaussian_filter(image, 1.0) * box for image in (parenchyma, pelvis))
    if not cortex.max() > 0:
        return box
    floor = np.quantile(cortex[box], 0.1)
    outline = cortex > floor + 0.2 * (cortex.max() - floor)
    outline |= centre > max(0.3 * centre.max(), 0.3 * cortex.max(), 2 * np.median(centre[box]))
    reach = max(2, round(box.any(axis=0).sum() / 3))
    closed = ndimage.binary_closing(np.pad(outline, reach), iterations=reach)
    return ndimage.binary_dilation(closed[reach:-reach, reach:-reach]) & box
