"""From a fit of a renogram to each kidney's curve, beside what conventional ROIs give."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.analysis.fitted import tracer_frames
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
from kinesep.analysis.quantities.kidney_outlines import (
    DRAINING,
    FILLED,
    Regions,
    above_background,
    narrow_part,
    picture,
    regions_in,
    uptake_picture,
)
from kinesep.analysis.quantities.kidney_stages import fit_stages
from kinesep.analysis.quantities.renogram import arrival_time
from kinesep.analysis.quantities.timed_curves import frame_edges, not_blood, reaches, timed
from kinesep.analysis.quantities.two_views import from_behind, front_over_back
from kinesep.analysis.roi import source_curves
from kinesep.axes import ordered_like, upright
from kinesep.errors import InputError
from kinesep.geometry import sides
from kinesep.numerics.threads import at_work
from kinesep.sequence import VIEW, as_sequence

# A kidney is cut where this share of its peak brightness lies on the edge of the crop.
_CUT = 0.5
# A slow kidney passes little on within minutes, and must keep its whole outline.
_SLACK = 3.0
# Less than this share of the other kidney's uptake cannot be told from background.
_FAINTEST = 0.015


@at_work()
def renal_curves(
    sequence: Any,
    result: xr.Dataset,
    boxes: Boxes | None = None,
    roles: Mapping[str, list[int]] | None = None,
    *,
    pelves: Boxes | None = None,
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
        As `propose_roles` returns them, which is the default. Only the "blood" is used, since
        each kidney is separated on its own.
    pelves : dict, optional
        For a side, the box that its pelvis lies in, to correct the one that was found.

    Returns
    -------
    Dataset
        In the study's units: each `side`'s summed `kidney` curve and the `blood`, by `approach`
        ("separated" or "ROI"); the separated `parenchyma` and `pelvis`; and the `outer` ROI's
        curve. With two views these are from behind, and `anterior` is each kidney from the front.
        `background_ratio` is the background over the kidney's counts, during uptake.
        On the `picture` of the second minute: the `roi`, `pelvis_roi` and `background`. The
        coordinates `no_kidney`, `no_parenchyma`, `no_split` and `no_blood` say why a curve is NaN
        or a number would be wrong. `attrs["time_zero"]` is the tracer's arrival, in seconds.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> result = ks.separate(study)
    >>> ks.renal_curves(study, result).kidney.dims
    ('approach', 'side', 'time')
    """
    given = ordered_like(as_sequence(sequence), result["mask"])
    frames, result, whole = (
        upright(tracer_frames(given, result)).values,
        upright(result),
        upright(given),
    )
    front = frames[:, whole.indexes[VIEW].get_loc("anterior")] if VIEW in whole.dims else None
    if front is not None:
        frames = frames[:, whole.indexes[VIEW].get_loc("posterior")]
        result, whole = from_behind(result), from_behind(whole)
    boxes = boxes or find_kidneys(result, whole)
    if not set(boxes) <= set(SIDES):
        raise InputError(f"boxes must be given for {SIDES}, not {tuple(boxes)}")
    time_zero, seen = _time_zero(whole, result), field(result)
    blood, heart = _blood(result, (roles or propose_roles(result, boxes)).get("blood"))
    uptake, late = uptake_picture(result, _SLACK), narrow_part(picture(result, DRAINING))
    measured = np.isfinite(frames).all(axis=0)
    masks = {side: box_mask(box, result) for side, box in boxes.items()}
    regions = {side: regions_in(mask, uptake, late, seen, measured) for side, mask in masks.items()}
    no_kidney = _absences({side: found.outline for side, found in regions.items()}, result, whole)
    since = timed(blood, "the blood", time_zero)
    no_inflow = not_blood(blood) or _misses_transit(since)
    early = np.abs(since["time"].values - np.mean(FILLED)) <= np.ptp(FILLED)
    kidney, conventional, parenchyma, outer = np.full((4, len(SIDES), len(frames)), np.nan)
    roi, ring, pelvis = np.zeros((3, len(SIDES), *seen.shape), bool)
    overlap, no_split = np.full(len(SIDES), np.nan), ""
    in_front = np.full((2, len(SIDES), len(frames)), np.nan)
    for row, side in enumerate(SIDES):
        if no_kidney[side]:
            continue
        found, may_drain = regions[side], regions[side].counted
        if pelves and side in pelves:
            found = found._replace(pelvis=box_mask(pelves[side], result) & found.outline)
            may_drain = ndimage.binary_dilation(found.pelvis, iterations=2)
        roi[row], ring[row], pelvis[row] = found.outline, found.background, found.pelvis
        pixels = above_background(frames, found)
        kidney[row] = pixels.sum(axis=1)
        if not no_inflow:
            kidney[row], parenchyma[row] = fit_stages(pixels, since, may_drain[found.counted])
        overlap[row] = (
            frames[early][:, found.counted].sum() / (kidney[row, early].sum() or np.nan) - 1
        )
        rim = found.outline & ~ndimage.binary_dilation(found.pelvis, iterations=2)
        conventional[row], outer[row] = (_by_roi(frames, r, found) for r in (found.outline, rim))
        if front is not None:
            stages, lengths = (
                np.array([parenchyma[row], kidney[row] - parenchyma[row]]),
                since["frame_duration"].values,
            )
            seen_from_front = above_background(front, found)
            ratio = (
                np.nan
                if no_inflow
                else front_over_back(seen_from_front, stages, blood.values, lengths)
            )
            in_front[:, row] = ratio * kidney[row], _by_roi(front, found.outline, found)
        edge = found.outline & ndimage.binary_dilation(~seen, border_value=1)
        if uptake[edge].max(initial=0) > _CUT * uptake[found.outline].max():
            what = "the edge of the field" if seen.all() else "the fit's crop"
            no_split = f"{what} cuts through the {side} kidney"
    uptakes = kidney[:, early].sum(axis=1)
    for row in np.flatnonzero((uptakes < _FAINTEST * uptakes[::-1]) & (uptakes[::-1] > 0)).tolist():
        no_kidney[SIDES[row]] = f"no {SIDES[row]} kidney takes anything up"
        kidney[row] = conventional[row] = parenchyma[row] = outer[row] = np.nan
    no_split = next(filter(None, no_kidney.values()), no_split)
    units, space = {"units": result["curves"].attrs.get("units", "")}, result["mask"].dims
    bloods = [blood.values, frames[:, heart & measured].mean(axis=1)]
    return xr.Dataset(
        {
            "kidney": (("approach", "side", "time"), [kidney, conventional], units),
            **(
                {}
                if front is None
                else {"anterior": (("approach", "side", "time"), in_front, units)}
            ),
            "blood": (("approach", "time"), np.array(bloods), units),
            "parenchyma": (("side", "time"), parenchyma, units),
            "pelvis": (("side", "time"), kidney - parenchyma, units),
            "outer": (("side", "time"), outer, units),
            "background_ratio": ("side", overlap),
            "picture": (space, picture(result, FILLED), units),
            "roi": (("side", *space), roi),
            "pelvis_roi": (("side", *space), pelvis),
            "background": (("side", *space), ring),
        },
        {
            **result["time"].coords,
            "approach": ["separated", "ROI"],
            "side": list(SIDES),
            "no_kidney": ("side", list(no_kidney.values())),
            "no_parenchyma": ("side", [reason or no_inflow for reason in no_kidney.values()]),
            "no_split": no_split,
            "no_blood": not_blood(blood),
        },
        {"time_zero": time_zero, "sides_known": int(sides(result) is not None)},
    )


def _blood(result: xr.Dataset, labels: list[int] | None) -> tuple[xr.DataArray, np.ndarray]:
    """The blood's curve, and the region that an operator would draw for it."""
    if not labels or not set(labels) <= set(result["source"].values.tolist()):
        raise InputError("choose one or more of the fit's sources as the blood")
    chosen = result.sel(source=list(labels))
    brightness = (chosen["images"] * chosen["curves"].max("time")).sum("source").values
    vessels = ndimage.gaussian_filter(brightness, 1)
    heart = vessels >= 0.7 * vessels.max()
    curve = source_curves(chosen, heart).sum("source")
    # Results saved by 0.1.0 do not say what their input is.
    if "input_function" not in result or "kind" not in result["input_function"].attrs:
        return curve, heart
    used = result["input_function"]
    if used.attrs.get("source", labels[0]) != labels[0] or len(labels) > 1:
        return curve, heart
    return used * curve.max(), heart


def _misses_transit(since: xr.DataArray) -> str:
    if frame_edges(since)[0][0] > 15:
        return "the blood curve misses the first pass"
    return "the study is too short for urine to leave the parenchyma" * (
        reaches(since) < DRAINING[0]
    )


def _by_roi(frames: np.ndarray, roi: np.ndarray, regions: Regions) -> np.ndarray:
    """The sum over a region, above the mean of a ring around the kidney."""
    ring = ndimage.binary_dilation(regions.outline, iterations=4) & ~ndimage.binary_dilation(
        regions.outline, iterations=2
    )
    return frames[:, roi].sum(axis=1) - roi.sum() * np.nanmean(frames[:, ring], axis=1)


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
