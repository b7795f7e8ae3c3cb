"""A sequence from slices, ordered by their time and position alone."""

from collections import defaultdict
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError, TimingError
from kinesep.io.dicom import clocks, tags
from kinesep.io.dicom.frames import frames_of
from kinesep.io.dicom.mosaics import untiled
from kinesep.io.dicom.parts import in_a_row
from kinesep.io.dicom.scales import RATES
from kinesep.io.dicom.slice_headers import Slice
from kinesep.io.request import Request
from kinesep.sequence import build_sequence, check_size, without_single_slice


def read_volumes(series: list[list[Slice]], request: Request) -> xr.DataArray:
    """One study from its parts, in their order."""
    parts = [frames_of(slices) for slices in series]
    volumes = [volume for part in parts for volume in part.slices]
    first = volumes[0][0]
    shape = (len(volumes), len(volumes[0]), *first.kind.shape)
    check_size(shape, len(volumes))
    durations, began = np.concatenate([part.durations for part in parts]), parts[0].clock
    starts = in_a_row(
        [part.starts + np.nan_to_num(part.clock - began) for part in parts],
        [part.durations for part in parts],
    )
    if not (is_timed := np.isfinite(starts).all()) and request.timing is None:
        raise TimingError(
            f"the files give the order of their {len(volumes)} frames, but no times; give timing"
        )
    injection = clocks.injection(first.file, began, began + starts[-1] + durations[-1])
    attrs: dict[str, Any] = tags.decay(first.file)
    attrs |= _spoiled_echo(first)
    gains = _to_one_reference(volumes, injection, attrs["half_life"])
    if first.kind.unit in RATES and is_timed:
        gains /= durations

    values, by_file = np.empty(shape, np.float32), defaultdict(list)
    for volume, targets, gain in zip(volumes, values, gains.tolist(), strict=True):
        for entry, target in zip(volume, targets, strict=True):
            by_file[id(entry.file)].append((entry, target, gain))
    for entries in request.tracked(list(by_file.values()), 1, 2):
        stored = tags.pixels(entries[0][0].file)
        if stored.shape[1:] != first.kind.shape:
            stored = untiled(stored, first.kind.shape)
        for entry, target, gain in entries:
            np.multiply(stored[entry.frame], entry.scale.slope * gain, out=target, dtype=np.float32)
            if entry.scale.intercept:
                target += entry.scale.intercept * gain
    return build_sequence(
        without_single_slice(values),
        starts=starts + np.round(np.nan_to_num(began - injection), 5),
        durations=durations if is_timed else None,
        attrs=attrs
        | {"units": RATES.get(first.kind.unit, first.kind.unit)}
        | _geometry(volumes[0]),
    )


def _to_one_reference(
    volumes: list[list[Slice]], injection: float, half_life: float | None
) -> np.ndarray:
    """Each frame's factor from a decay correction to its series' start to one to the injection.

    Without an injection on record, it is to the first series' start.
    """
    by_series: dict[str, float] = {}
    references = np.full(len(volumes), injection)
    for frame, volume in enumerate(volumes):
        file, began = volume[0].file, min(entry.clock for entry in volume)
        if tags.text(file, "DecayCorrection") == "START":
            # Reconstructing a series again can move its time to after the scan.
            stated = np.fmin(clocks.nearest(clocks.moment(file, "Series"), began), began)
            references[frame] = by_series.setdefault(tags.text(file, "SeriesInstanceUID"), stated)
    delays = np.nan_to_num(references - (references[0] if np.isnan(injection) else injection))
    if np.ptp(delays) > 1 and not half_life:
        raise InputError(
            "each series is corrected for decay to its own start, and no half-life is stated"
        )
    return 2 ** (delays / (half_life or np.inf))


def _spoiled_echo(entry: Slice) -> dict[str, float]:
    """What a concentration needs, unless the sequence is prepared or of another kind."""
    sequence, file = set(tags.words(entry.file, "ScanningSequence")), entry.file
    is_prepared = {"EP", "IR", "SE"} & sequence or "MP" in tags.words(file, "SequenceVariant")
    repetition = tags.number(file, "RepetitionTime", 0) / 1000
    if "GR" not in sequence or is_prepared or not (entry.kind.flip and repetition):
        return {}
    return {"flip_angle": entry.kind.flip, "repetition_time": repetition}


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
