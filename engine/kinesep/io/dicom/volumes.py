"""A sequence from slices, ordered by their time and position alone."""

from collections import defaultdict
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.dicom import tags
from kinesep.io.dicom.slice_headers import DAY, Slice
from kinesep.io.request import Request
from kinesep.io.timing import from_instants
from kinesep.sequence import build_sequence, check_size

_UNITS = {"BQML": "Bq/ml", "CNTS": "counts", "CPS": "counts/s", "GML": "g/ml"}
_SAME_PLACE = 0.05  # mm


def levels(slices: list[Slice]) -> np.ndarray:
    """The rank of each slice's position along the normal."""
    depths = np.array([s.position for s in slices]) @ tags.normal(slices[0].kind.orientation)
    order = np.argsort(depths)
    ranks = np.empty(len(slices), int)
    ranks[order] = np.cumsum(np.diff(depths[order], prepend=depths.min()) > _SAME_PLACE)
    return ranks


def read_volumes(slices: list[Slice], request: Request) -> xr.DataArray:
    first = slices[0]
    check_size((len(slices), *first.kind.shape))
    if "MOSAIC" in (first.file.get("ImageType") or ()):
        raise InputError("the images are Siemens mosaics; convert them to NIfTI first")
    index, times, are_offsets = _arranged(slices)
    starts, durations = _timing(slices, index, times, are_offsets)
    values = np.empty((*index.shape, *first.kind.shape), np.float32)
    by_file = defaultdict(list)
    for target, number in zip(values.reshape(-1, *first.kind.shape), index.ravel(), strict=True):
        by_file[id(slices[number].file)].append((slices[number], target))
    for entries in request.tracked(list(by_file.values()), 1, 2):
        stored = tags.pixels(entries[0][0].file)
        for entry, target in entries:
            np.multiply(stored[entry.frame], entry.slope, out=target, dtype=np.float32)
            if entry.intercept:
                target += entry.intercept

    unstated = {"NM": "counts", "CT": "HU"}.get(first.kind.modality, "a.u.")
    units = _UNITS.get(tags.text(first.file, "Units"), unstated)
    if units == "counts":
        values /= durations.astype(np.float32)[:, None, None, None]
        units = "counts/s"
    attrs = {"units": units, **tags.decay(first.file)}
    return build_sequence(
        values[:, 0] if index.shape[1] == 1 else values,
        starts=starts,
        durations=durations,
        attrs=attrs | _geometry([slices[number] for number in index[0]]),
    )


def _arranged(slices: list[Slice]) -> tuple[np.ndarray, np.ndarray, bool]:
    """(time, z) indices of the slices, their times, and whether those are offsets."""
    ranks = levels(slices)
    counts = np.bincount(ranks)
    if np.ptp(counts):
        raise InputError(
            f"some slice positions have {counts.max()} images and others {counts.min()}: "
            "files are missing, or there are duplicates"
        )
    times = np.array([s.clock for s in slices])
    # Without dates, or with all dates made alike, the morning follows the night.
    if np.isfinite(times).all() and np.ptp(times // DAY) == 0 and np.ptp(times) > DAY / 2:
        times += DAY * (times % DAY < DAY / 2)
    are_offsets = not np.ptp(times[ranks == 0]) > 0
    if are_offsets and np.isfinite(offsets := np.array([s.offset for s in slices])).all():
        times = offsets
    if not np.isfinite(times).all():
        raise InputError("some images have no AcquisitionTime, so their order is unknown")
    index = np.lexsort((times, ranks)).reshape(len(counts), -1).T
    times = np.round(times[index] - times.min() * (not are_offsets), 5)
    if not np.diff(times, axis=0).all():
        raise InputError("two images have the same position and acquisition time (a duplicate?)")
    if (times.max(axis=1)[:-1] >= times.min(axis=1)[1:]).any():
        raise InputError("the slices do not form whole volumes in time: files are missing")
    return index, times.min(axis=1), are_offsets


def _timing(
    slices: list[Slice], index: np.ndarray, times: np.ndarray, are_offsets: bool
) -> tuple[np.ndarray, np.ndarray]:
    durations = np.array([slices[number].duration for number in index[:, 0]])
    # In MR and CT a stated duration is that of one slice or of the whole scan.
    if slices[0].kind.modality not in ("PT", "NM") or not (durations > 0).all():
        return from_instants(times - times[0], "start")
    # FrameReferenceTime is the start of the frame for some makers, and its middle for others.
    # The right reading leaves few gaps, and no overlaps.
    readings = [times, times - durations / 2][: 1 + are_offsets]
    gaps = [np.diff(starts) - durations[:-1] for starts in readings]
    starts = readings[np.argmin([np.maximum(gap, -100 * gap).sum() for gap in gaps])]
    return starts - starts[0], durations


def _geometry(volume: list[Slice]) -> dict[str, Any]:
    """No affine where the spacing is unknown or uneven."""
    kind, places = volume[0].kind, np.array([s.position for s in volume])
    thickness = tags.number(volume[0].file, "SliceThickness", 1) or 1
    steps = (
        np.diff(places, axis=0) if len(places) > 1 else [tags.normal(kind.orientation) * thickness]
    )
    step = np.mean(steps, axis=0)
    if len(kind.spacing) != 2 or not np.allclose(steps, step, atol=0.05 * np.linalg.norm(step)):
        return {}
    return {"affine": tags.affine(kind.orientation, kind.spacing, places[0], step)}
