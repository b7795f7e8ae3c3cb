"""The labelled sequence: dimensions, timing and validation."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from kinesep.errors import InputError, TimingError

MAX_VALUES = 1_000_000_000
MAX_FRAMES = 20_000
# The key, in `encoding`, of the files that something was read from. It is never saved.
ORIGINALS = "kinesep_originals"
# The axis of a study that was seen from both sides.
VIEW, VIEWS = "view", ("anterior", "posterior")
# The view of a study whose affine gives the size of its pixels, but not the patient's sides.
UNKNOWN_VIEW = "unknown"

_STUDY_ATTRS: dict[str, Callable[[Any], Any]] = {
    "units": str,
    "view": str,
    "affine": lambda matrix: np.asarray(matrix, float).reshape(16).tolist(),
    "decay_corrected": lambda flag: int(flag in (True, "true", "True")),
    "half_life": float,
    "flip_angle": float,
    "repetition_time": float,
}
_SPACE = {1: ("x",), 2: ("y", "x"), 3: ("z", "y", "x")}
_SECONDS = {
    name: seconds
    for seconds, names in {
        1e-3: "ms msec millisecond milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "min mins minute minutes",
        3600.0: "h hr hour hours",
    }.items()
    for name in names.split()
}


def check_size(shape: tuple[int, ...], frames: int = 0) -> None:
    """Refuse a study past the size limit. Readers call this on the header, before they read."""
    if frames > MAX_FRAMES:
        raise InputError(f"the study has {frames:,} frames; the limit is {MAX_FRAMES:,}")
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"the study has {' x '.join(map(str, shape))} values; the limit is {MAX_VALUES:,}"
        )


def study_attrs(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """The attributes that are passed on, in forms that netCDF holds.

    Any other could hold anything, names included.
    """
    return {
        name: plain(attrs[name])
        for name, plain in _STUDY_ATTRS.items()
        if attrs.get(name) is not None
    }


def decay_attrs(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """Whether values are corrected for decay, and the half-life, as far as either is known."""
    return {name: attrs[name] for name in ("decay_corrected", "half_life") if name in attrs}


def build_sequence(
    values: np.ndarray,
    *,
    starts: ArrayLike | None = None,
    durations: ArrayLike | None = None,
    attrs: Mapping[str, Any] | None = None,
) -> xr.DataArray:
    """Label an array whose first axis is time. Frames follow each other unless `starts` says."""
    if values.ndim - 1 not in _SPACE:
        raise InputError(
            f"a sequence has time and one to three axes of space; this has shape {values.shape}"
        )
    dims = ("time", *_SPACE[values.ndim - 1])
    _check_layout(xr.Variable(dims, values))
    middles, lengths = np.arange(len(values), dtype=float), np.ones(len(values))
    if durations is not None:
        lengths = lengths * np.asarray(durations, float)
        middles = np.cumsum(lengths) if starts is None else np.asarray(starts, float) + lengths
        middles = middles - lengths / 2
    coords = _checked_timing(middles, lengths, "frames" if durations is None else "s")
    return xr.DataArray(_floating(values), coords, dims, attrs=study_attrs(attrs or {}))


def _floating(values: Any) -> Any:
    if values.dtype in (np.float32, np.float64):
        return values
    exact_in_single = values.dtype.itemsize <= (4 if values.dtype.kind == "f" else 2)
    return values.astype(np.float32 if exact_in_single else np.float64)


def as_sequence(study: Any) -> xr.DataArray:
    """The study as Kinesep understands it. The caller's data is never changed.

    Parameters
    ----------
    study : DataArray, ndarray or Dataset
        A DataArray with a `time` dimension, an array with time first, or a phantom.

    Returns
    -------
    DataArray
        With time first, floating-point values, and `time` and `frame_duration` in seconds. Without
        timing, `time` counts frames and says so in its `units`. Attributes and coordinates that
        could name a patient are left out.

    Examples
    --------
    >>> import kinesep as ks
    >>> import numpy as np
    >>> ks.as_sequence(np.ones((5, 8, 8))).time.units
    'frames'
    """
    if isinstance(study, xr.Dataset) and "sequence" in study:
        study = study["sequence"]
    if isinstance(study, np.ma.MaskedArray):
        study = np.ma.filled(study.astype(float), np.nan)
    if isinstance(study, np.ndarray):
        return build_sequence(study)
    if not isinstance(study, xr.DataArray):
        raise InputError(
            f"a study is a DataArray or a NumPy array, not {type(study).__name__}; "
            "kinesep.read opens files"
        )
    _check_layout(study)
    sequence = _floating(study.transpose("time", *[VIEW] * (VIEW in study.dims), ...))
    coords = _timing(sequence) | _harmless_coords(sequence)
    plain = xr.DataArray(sequence.data, coords, sequence.dims, attrs=study_attrs(study.attrs))
    plain.name, plain.encoding = None, originals_of(study)
    return plain


def is_tomographic(sequence: xr.DataArray) -> bool:
    """Whether a study is labelled as a slice or a volume, and not as a projection.

    Parameters
    ----------
    sequence : DataArray
        A study with time first.

    Returns
    -------
    bool
        True for a volume, and for values per millilitre.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.is_tomographic(ks.phantoms.pet(shape=(16, 16)).sequence)
    True
    """
    is_volume = sum(sequence.sizes[dim] > 1 for dim in space_of(sequence)) == 3
    return is_volume or str(sequence.attrs.get("units")).lower().endswith(("/ml", "/cc"))


def without_single_slice(values: np.ndarray) -> np.ndarray:
    """A file's (time, 1, y, x) is a planar study."""
    return values[:, 0] if values.ndim == 4 and values.shape[1] == 1 else values


def space_of(data: xr.DataArray) -> list[str]:
    """The axes along which pixels are neighbours."""
    return [str(dim) for dim in data.dims if dim not in ("time", "source", VIEW)]


def originals_of(*things: object) -> dict[Hashable, Any]:
    """An `encoding` with the files that any of these was read from."""
    known = (getattr(thing, "encoding", {}).get(ORIGINALS, ()) for thing in things)
    return {ORIGINALS: files} if (files := frozenset().union(*known)) else {}


def _harmless_coords(sequence: xr.DataArray) -> dict[Hashable, Any]:
    """Runs as numbers, positions along the axes, and the names in a list of regions."""
    coords: dict[Hashable, Any] = {
        dim: sequence[dim].values
        for dim in sequence.dims[1:]
        if dim in sequence.coords and (sequence[dim].dtype.kind in "iuf" or sequence.ndim == 2)
    }
    if VIEW in sequence.dims and set(sequence[VIEW].values.tolist()) == set(VIEWS):
        coords[VIEW] = sequence[VIEW].values
    if "run" in sequence.coords and "run" not in sequence.dims:
        runs = np.broadcast_to(sequence["run"].values, len(sequence))
        if runs.dtype.kind not in "iuf":
            runs = np.cumsum(np.r_[True, runs[1:] != runs[:-1]])
        coords["run"] = "time", runs.copy()
    return coords


def _check_layout(study: xr.DataArray | xr.Variable) -> None:
    if "time" not in study.dims:
        raise InputError(f"the study needs a dimension named 'time'; it has {study.dims}")
    if study.ndim - 1 not in _SPACE:
        raise InputError(f"a sequence has time and one to three axes of space, not {study.dims}")
    if study.dtype.kind not in "biuf":
        raise InputError(f"the study must hold real numbers, not {study.dtype}")
    frames = study.sizes["time"]
    if frames < 2:
        count = "only one frame" if frames else "no frames"
        raise InputError(f"the study has {count}; separation needs a dynamic sequence")
    if study.size == 0:
        raise InputError(f"the study has no pixels: its shape is {study.shape}")
    check_size(study.shape, frames)


def _timing(sequence: xr.DataArray) -> dict[Hashable, Any]:
    time = sequence["time"]
    units = time.attrs.get("units", "s") if "time" in sequence.coords else "frames"
    factor = 1.0 if units == "frames" else seconds_per(units)
    middles = _numbers(time.values, factor)
    _check_rising(middles)
    if "frame_duration" in sequence.coords:
        given = sequence["frame_duration"]
        if units != "frames" and "units" in given.attrs:
            factor = seconds_per(given.attrs["units"])
        durations = np.broadcast_to(_numbers(given.values, factor), middles.shape).copy()
    else:
        durations = durations_between(middles)
    return _checked_timing(middles, durations, "frames" if units == "frames" else "s")


def _check_rising(middles: np.ndarray) -> None:
    if not (np.isfinite(middles).all() and (np.diff(middles) > 0).all()):
        raise InputError("the time coordinate must be finite and rise from each frame to the next")


def _checked_timing(middles: np.ndarray, durations: np.ndarray, units: str) -> dict[Hashable, Any]:
    _check_rising(middles)
    _check_durations(middles, durations)
    label = {"units": units}
    return {"time": ("time", middles, label), "frame_duration": ("time", durations, label)}


def seconds_per(units: str) -> float:
    """The length of a unit of time."""
    try:
        return _SECONDS[str(units).strip().lower()]
    except KeyError:
        raise InputError(f"time is in {units!r}; use 'ms', 's', 'min' or 'h'") from None


def _numbers(times: np.ndarray, factor: float) -> np.ndarray:
    if times.dtype.kind == "M":
        times = times - times[0]
    if times.dtype.kind == "m":
        return times / np.timedelta64(1, "s")
    if times.dtype.kind not in "iuf":
        raise InputError(f"times must be numbers, not {times.dtype}")
    return times.astype(float) * factor


def durations_between(middles: np.ndarray) -> np.ndarray:
    """Frame lengths for these middles: back to back where that fits, else the nearest spacing."""
    steps = np.diff(middles)
    nearest = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    for first in (steps[0], 2 * middles[0]):
        durations = [first]
        for step in steps:
            durations.append(2 * step - durations[-1])
        # A wrong first length makes the rest swing between too long and too short.
        if (np.diff(durations) > -0.02 * nearest[1:]).all() and first > 0:
            return np.array(durations)
    return nearest


def _check_durations(middles: np.ndarray, durations: np.ndarray) -> None:
    if not (np.isfinite(durations).all() and (durations > 0).all()):
        raise TimingError("every frame_duration must be above zero")
    overlap = (durations[:-1] + durations[1:]) / 2 - np.diff(middles)
    # Scanners round their clocks, so neighbours may overlap by a sliver.
    excessive = np.flatnonzero(overlap > 0.2 * np.minimum(durations[:-1], durations[1:]))
    if excessive.size:
        frame = excessive[0]
        raise TimingError(
            f"frames {frame + 1} and {frame + 2} overlap by {overlap[frame]:g}: "
            "check time (the middle of each frame) and frame_duration"
        )
