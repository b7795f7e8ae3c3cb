"""Dynamic planar scintigraphy: multi-frame files with phases, detectors and energy windows."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydicom import Dataset

from kinesep.errors import InputError
from kinesep.io.dicom import tags
from kinesep.io.dicom.tags import item
from kinesep.io.request import Request, choose
from kinesep.io.two_views import BOTH, paired
from kinesep.sequence import VIEWS, build_sequence, check_size

_VIEW_WORDS = re.compile(r"\b(?:left|right|anterior|posterior|lateral|oblique)\b")


def read_planar(files: list[Dataset], request: Request) -> xr.DataArray:
    """One view, or both, of those that the files hold between them."""
    found = [(name, file, frames) for file in files for name, frames in _views(file).items()]
    names = [name for name, _, _ in found]
    views = {
        name
        if names.count(name) == 1
        else f"{name} in {Path(str(file.filename)).name} ({n + 1})": n
        for n, (name, file, _) in enumerate(found)
    }
    # A pair for each energy window that both heads have.
    pairs = {
        BOTH + name.removeprefix(VIEWS[0]): (name, other)
        for name in views
        if name.startswith(VIEWS[0]) and (other := VIEWS[1] + name.removeprefix(VIEWS[0])) in views
    }
    chosen = choose([*views, *pairs], request.view, "view", f"the study has {len(views)} views")
    if chosen not in pairs:
        return _read_view(*found[views[chosen]])
    return paired([_read_view(*found[views[name]]) for name in pairs[chosen]])


def _read_view(name: str, dataset: Dataset, frames: np.ndarray) -> xr.DataArray:
    check_size((tags.frame_count(dataset), *tags.frame_shape(dataset)))
    phases, slices = (_vector(dataset, key) for key in ("PhaseVector", "TimeSliceVector"))
    if "TimeSliceVector" not in dataset:
        slices[frames] = np.arange(len(frames))
    frames = frames[np.lexsort((slices[frames], phases[frames]))]
    starts, durations = _timing(dataset, phases[frames], slices[frames])
    stored = tags.pixels(dataset)
    if not np.array_equal(frames, np.arange(len(stored))):
        stored = stored[frames]
    per_second = (1 / durations).astype(np.float32)[:, None, None]
    rates = np.multiply(stored, tags.number(dataset, "RescaleSlope", 1) * per_second, dtype="f4")
    if intercept := tags.number(dataset, "RescaleIntercept", 0):
        rates += intercept * per_second
    attrs = {"units": "counts/s", "view": name, **tags.decay(dataset)}
    attrs |= _geometry(dataset, _vector(dataset, "DetectorVector")[frames[0]])
    return build_sequence(rates, starts=starts, durations=durations, attrs=attrs)


def _geometry(dataset: Dataset, detector: int) -> dict[str, Any]:
    camera = item(dataset, "DetectorInformationSequence", detector)
    if not all(sizes := tags.numbers(dataset, "PixelSpacing")) or len(sizes) != 2:
        return {}
    across = -1.0 if _side(dataset, detector) == "posterior" else 1.0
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
    sides = {int(number): _side(dataset, number) for number in np.unique(detectors)}
    views = {}
    for number, side in sides.items():
        distinct = side and list(sides.values()).count(side) == 1
        name = side if distinct else f"detector {number}"
        for window in np.unique(windows[detectors == number]):
            energy = f", {_energy(dataset, window)}" if np.ptp(windows) else ""
            views[name + energy] = np.flatnonzero((detectors == number) & (windows == window))
    return views


def _side(dataset: Dataset, detector: int) -> str:
    code = item(item(dataset, "DetectorInformationSequence", detector), "ViewCodeSequence")
    return " ".join(_VIEW_WORDS.findall(str(code.get("CodeMeaning", "")).lower()))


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
