"""Dynamic planar scintigraphy: multi-frame files with phases, detectors and energy windows."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from pydicom import Dataset

from kinesep.errors import InputError
from kinesep.io.dicom import clocks, tags
from kinesep.io.dicom.parts import Part, chained, in_a_row
from kinesep.io.dicom.sides import view_of
from kinesep.io.dicom.tags import item
from kinesep.io.request import Request, choose
from kinesep.io.two_views import BOTH, paired
from kinesep.sequence import VIEWS, build_sequence, check_size


class _View(NamedTuple):
    """The frames of one detector and energy window in one file, in the order of time."""

    name: str
    file: Dataset
    frames: np.ndarray
    starts: np.ndarray
    durations: np.ndarray
    clock: float


def read_planar(files: list[Dataset], request: Request) -> xr.DataArray:
    """One view, or both, of those that the files hold between them."""
    found = chained(_part(file, *each) for file in files for each in _views(file).items())
    names = [parts[0].name for parts in found]
    views = {
        name
        if names.count(name) == 1
        else f"{name} in {Path(str(found[n][0].file.filename)).name} ({n + 1})": n
        for n, name in enumerate(names)
    }
    # A pair for each energy window that both heads have.
    pairs = {
        BOTH + name.removeprefix(VIEWS[0]): (name, other)
        for name in views
        if name.startswith(VIEWS[0]) and (other := VIEWS[1] + name.removeprefix(VIEWS[0])) in views
    }
    chosen = choose([*views, *pairs], request.view, "view", f"the study has {len(views)} views")
    if chosen not in pairs:
        return _read_view(found[views[chosen]])
    return paired([_read_view(found[views[name]]) for name in pairs[chosen]])


def _part(file: Dataset, name: str, frames: np.ndarray) -> Part:
    phases, slices = (_vector(file, key) for key in ("PhaseVector", "TimeSliceVector"))
    if "TimeSliceVector" not in file:
        slices[frames] = np.arange(len(frames))
    frames = frames[np.lexsort((slices[frames], phases[frames]))]
    starts, durations = _timing(file, phases[frames], slices[frames])
    clock = clocks.moment(file, "Acquisition")
    end = clock + starts[-1] + durations[-1]
    window = _energy(file, _vector(file, "EnergyWindowVector")[frames[0]])
    grid = tags.frame_shape(file), tags.numbers(file, "PixelSpacing")
    kind = name, window, grid, tags.words(file, "ImageType"), tags.words(file, "CorrectedImage")
    view = _View(name, file, frames, starts, durations, clock)
    return Part(view, kind, clock, end, clocks.injection(file, clock, end))


def _read_view(parts: list[_View]) -> xr.DataArray:
    first, durations = parts[0], np.concatenate([part.durations for part in parts])
    shape = len(durations), *tags.frame_shape(first.file)
    check_size(shape, len(durations))
    starts = in_a_row(
        [part.starts + np.nan_to_num(part.clock - first.clock) for part in parts],
        [part.durations for part in parts],
    )
    injection = clocks.injection(first.file, first.clock, first.clock + starts[-1] + durations[-1])
    rates, done = np.empty(shape, np.float32), 0
    for part in parts:
        stored, target = tags.pixels(part.file), rates[done : (done := done + len(part.frames))]
        if not np.array_equal(part.frames, np.arange(len(stored))):
            stored = stored[part.frames]
        per_second = (1 / part.durations).astype(np.float32)[:, None, None]
        slope = tags.number(part.file, "RescaleSlope", 1)
        np.multiply(stored, slope * per_second, out=target, dtype="f4")
        if intercept := tags.number(part.file, "RescaleIntercept", 0):
            target += intercept * per_second
    attrs = {"units": "counts/s", "view": first.name, **tags.decay(first.file)}
    attrs |= _geometry(first.file, _vector(first.file, "DetectorVector")[first.frames[0]])
    starts += np.round(np.nan_to_num(first.clock - injection), 5)
    return build_sequence(rates, starts=starts, durations=durations, attrs=attrs)


def _geometry(dataset: Dataset, detector: int) -> dict[str, Any]:
    camera = item(dataset, "DetectorInformationSequence", detector)
    if not all(sizes := tags.numbers(dataset, "PixelSpacing")) or len(sizes) != 2:
        return {}
    across = -1.0 if view_of(dataset, detector) == "posterior" else 1.0
    orientation = tags.numbers(camera, "ImageOrientationPatient") or (across, 0, 0, 0, 0, -1)
    origin = np.array(tags.numbers(camera, "ImagePositionPatient") or (0, 0, 0))
    return {"affine": tags.affine(orientation, sizes, origin, tags.normal(orientation) * sizes[0])}


def _vector(dataset: Dataset, keyword: str) -> np.ndarray:
    """Each frame's index, from 1, along one of the file's dimensions."""
    count = tags.frame_count(dataset)
    if dataset.get(keyword) is None:
        return np.ones(count, int)
    vector = np.array(tags.numbers(dataset, keyword), int)
    if len(vector) != count:
        raise InputError(f"{keyword} has {len(vector)} entries, but the file has {count} frames")
    return vector


def _views(dataset: Dataset) -> dict[str, np.ndarray]:
    """The frames of each detector and energy window, by name."""
    detectors = _vector(dataset, "DetectorVector")
    windows = _vector(dataset, "EnergyWindowVector")
    sides = {int(number): view_of(dataset, number) for number in np.unique(detectors)}
    views = {}
    for number, side in sides.items():
        distinct = side and list(sides.values()).count(side) == 1
        name = side if distinct else f"detector {number}"
        for window in np.unique(windows[detectors == number]):
            energy = f", {_energy(dataset, window)}" if np.ptp(windows) else ""
            views[name + energy] = np.flatnonzero((detectors == number) & (windows == window))
    return views


def _energy(dataset: Dataset, window: int) -> str:
    information = item(dataset, "EnergyWindowInformationSequence", window)
    span = item(information, "EnergyWindowRangeSequence")
    low, high = (tags.number(span, f"EnergyWindow{end}Limit", 0) for end in ("Lower", "Upper"))
    return f"window {window}" + (f" ({low:g}-{high:g} keV)" if low and high else "")


def _timing(
    dataset: Dataset, phases: np.ndarray, slices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Starts and durations in seconds, for frames sorted by phase and time slice."""
    if len(set(zip(phases, slices, strict=True))) < len(phases):
        raise InputError("two frames of one view have the same PhaseVector and TimeSliceVector")
    starts, durations = np.full((2, len(phases)), np.nan)
    clock = 0.0
    for number, phase in enumerate(dataset.PhaseInformationSequence, 1):
        length, pause, delay = (
            tags.number(phase, keyword, 0) / 1000
            for keyword in ("ActualFrameDuration", "PauseBetweenFrames", "PhaseDelay")
        )
        own = phases == number
        if own.any() and length <= 0:
            raise InputError(f"phase {number} has no ActualFrameDuration")
        # Some cameras count time slices through the whole study instead of within each phase.
        position = slices[own] - slices[own][:1]
        starts[own], durations[own] = clock + delay + position * (length + pause), length
        frames = position.max(initial=-1) + 1
        clock += delay + frames * length + max(frames - 1, 0) * pause
    if np.isnan(starts).any():
        raise InputError("PhaseVector names a phase that PhaseInformationSequence does not have")
    return starts, durations
