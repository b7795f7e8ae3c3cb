"""Slices into timed frames.

The first of these that tells apart the images at each position gives their order: acquisition
time; an offset (trigger time in MR, else frame reference time); temporal position; instance
number. An offset also stands in for a clock in whole seconds that it agrees with.
"""

from typing import NamedTuple

import numpy as np

from kinesep.errors import InputError
from kinesep.io.dicom import clocks, tags
from kinesep.io.dicom.clocks import DAY
from kinesep.io.dicom.slice_headers import Slice
from kinesep.io.timing import from_instants

_SAME_PLACE = 0.05  # mm


class Frames(NamedTuple):
    slices: list[list[Slice]]  # by time, then position
    starts: np.ndarray  # from the first; NaN where only the order is known, as the durations are
    durations: np.ndarray
    clock: float  # of the first start, or NaN


def levels(slices: list[Slice]) -> np.ndarray:
    """The rank of each slice's position along the normal."""
    depths = np.array([s.position for s in slices]) @ tags.normal(slices[0].kind.orientation)
    order = np.argsort(depths)
    ranks = np.empty(len(slices), int)
    ranks[order] = np.cumsum(np.diff(depths[order], prepend=depths.min()) > _SAME_PLACE)
    return ranks


def frames_of(slices: list[Slice]) -> Frames:
    ranks = levels(slices)
    counts = np.bincount(ranks)
    if np.ptp(counts):
        raise InputError(
            f"some slice positions have {counts.max()} images and others {counts.min()}: "
            "files are missing, or there are duplicates"
        )

    def ordered(keys: np.ndarray) -> np.ndarray | None:
        index = np.lexsort((keys, ranks)).reshape(len(counts), -1).T
        return index if np.isfinite(keys).all() and np.diff(keys[index], axis=0).all() else None

    clock, offsets = np.array([(s.clock, s.offset) for s in slices]).T
    # Without dates, or with all dates made alike, the morning follows the night.
    if np.ptp(clock // DAY) == 0 and np.ptp(clock) > DAY / 2:
        clock += DAY * (clock % DAY < DAY / 2)
    refines = not (clock % 1).any() and np.ptp(clock - offsets) <= 1
    for times in (offsets, clock) if refines else (clock, offsets):
        if (index := ordered(times)) is None or not _agrees(clock[index]):
            continue
        if (times[index].max(axis=1)[:-1] >= times[index].min(axis=1)[1:]).any():
            raise InputError("the slices do not form whole volumes in time: files are missing")
        volumes = [[slices[number] for number in row] for row in index]
        instants = times[index].min(axis=1) - (clock.min() if times is clock else 0)
        starts, durations = _timing(volumes, np.round(instants, 5), times is offsets)
        began = clock.min()
        if np.isnan(began):
            began = clocks.moment(slices[0].file, "Series") + starts[0]
        return Frames(volumes, starts - starts[0], durations, began)
    for keys in np.array([_ordinals(each) for each in slices]).T:
        if (index := ordered(keys)) is not None and _agrees(clock[index]):
            step = _volume_repetition(slices[0])
            volumes = [[slices[number] for number in row] for row in index]
            ticks = np.arange(len(index))
            return Frames(volumes, step * ticks, np.full(len(index), step), clock.min())
    if np.isnan(clock).any():
        raise InputError("some images have no AcquisitionTime, so their order is unknown")
    raise InputError("two images have the same position and acquisition time (a duplicate?)")


def _agrees(clock: np.ndarray) -> bool:
    return not (np.diff(clock, axis=0) < 0).any()


def _ordinals(entry: Slice) -> tuple[float, float]:
    own = tags.item(entry.file, "PerFrameFunctionalGroupsSequence", entry.frame + 1)
    index = tags.number(tags.item(own, "FrameContentSequence"), "TemporalPositionIndex")
    position = tags.number(entry.file, "TemporalPositionIdentifier", index)
    return position, tags.number(entry.file, "InstanceNumber")


def _volume_repetition(entry: Slice) -> float:
    """Only in ungated echo-planar imaging of slices is the repetition time that of a volume."""
    file = entry.file
    is_gated = {"CG", "PPG", "RG", "CT"} & set(tags.words(file, "ScanOptions"))
    if "EP" not in tags.words(file, "ScanningSequence") or is_gated:
        return np.nan
    if tags.text(file, "MRAcquisitionType") == "3D":
        return np.nan
    return tags.number(file, "RepetitionTime") / 1000 or np.nan


def _timing(
    volumes: list[list[Slice]], times: np.ndarray, are_offsets: bool
) -> tuple[np.ndarray, np.ndarray]:
    first, durations = volumes[0][0], np.array([volume[0].duration for volume in volumes])
    # In MR and CT a stated duration is that of one slice or of the whole scan.
    if first.kind.modality not in ("PT", "NM") or not (durations > 0).all():
        return from_instants(times, "start")
    if not are_offsets:
        return times, durations
    # FrameReferenceTime is the frame's start, its middle, or the moment of its mean activity
    # (PS3.3, C.8.9.4.1.5). The right reading leaves few gaps, and no overlaps.
    readings = [times, times - durations / 2]
    if half_life := tags.decay(first.file)["half_life"]:
        decays = np.log(2) * durations / half_life
        readings.append(times - durations * np.log(decays / -np.expm1(-decays)) / decays)
    gaps = [np.diff(starts) - durations[:-1] for starts in readings]
    costs = np.round([np.maximum(gap, -100 * gap).sum() for gap in gaps], 3)
    # Frames of one length fit every reading, but a series seldom starts far from its own zero.
    return readings[np.lexsort(([abs(starts[0]) for starts in readings], costs))[0]], durations
