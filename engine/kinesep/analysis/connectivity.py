"""Connectivity in sliding windows, and the patterns that it is made of."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter1d

from kinesep.errors import InputError
from kinesep.prepare.runs import join_runs, run_labels, run_spans
from kinesep.separation import separate
from kinesep.sequence import as_sequence

_TAPER = 3  # frames
_DEFAULT_SECONDS, _DEFAULT_FRAMES = 45.0, 30


def joined(sessions: Any) -> xr.DataArray:
    """One sequence with a `run` coordinate, from a list of sessions or from one sequence."""
    if isinstance(sessions, list | tuple):
        return join_runs(sessions)
    sequence = as_sequence(sessions)
    return sequence.assign_coords(run=("time", run_labels(sequence, None)))


def sliding_windows(courses: Any, window: float | None = None) -> xr.DataArray:
    """The correlation of each pair of regions, in windows that never cross sessions.

    A window's edges are softened by a Gaussian of 3 frames, except where it is the whole session.

    Parameters
    ----------
    courses : DataArray or list of DataArray
        `(time, region)`, or one such for each session.
    window : float, optional
        The length of a window, in the units of the time axis: 45 s by default, or 30 frames without
        timing.

    Returns
    -------
    DataArray
        `(time, edge)`, as Fisher z.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> ks.sliding_windows(phantom.curves, window=60).sizes["edge"]
    10
    """
    courses = joined(courses)
    if courses.ndim != 2 or courses.shape[1] < 2:
        raise InputError(f"time courses are (time, region), for two or more, not {courses.shape}")
    time, length = courses["time"], window_frames(courses, window)
    runs = run_spans(courses["run"].values)
    first, second = np.triu_indices(courses.shape[1], 1)
    values = np.concatenate([_fisher_z(courses.values[run], length) for run in runs])
    begins = np.concatenate([np.arange(run.start, run.stop - length + 1) for run in runs])
    regions = courses[courses.dims[1]].values
    coords = {
        "time": ("time", (time.values[begins] + time.values[begins + length - 1]) / 2, time.attrs),
        "frame_duration": ("time", courses["frame_duration"].values[begins]),
        "run": ("time", courses["run"].values[begins]),
        "first": ("edge", regions[first]),
        "second": ("edge", regions[second]),
    }
    return xr.DataArray(values, coords, ("time", "edge"), name="fisher_z")


def window_frames(courses: xr.DataArray, window: float | None) -> int:
    time = courses["time"]
    if window is None:
        window = _DEFAULT_SECONDS if time.attrs["units"] == "s" else _DEFAULT_FRAMES
    length = round(window / np.median(np.diff(time.values)))
    shortest = min(run.stop - run.start for run in run_spans(courses["run"].values))
    if not 4 <= length <= shortest:
        raise InputError(f"window covers {length} frames; it must cover from 4 to {shortest}")
    return length


def _fisher_z(session: np.ndarray, length: int) -> np.ndarray:
    if not (np.isfinite(session).all() and np.ptp(session, axis=0).all()):
        raise InputError("a region's time course is constant or holds NaN; leave that region out")
    frames = np.arange(len(session))
    offsets = frames - frames[: len(session) - length + 1, None]
    tapers = gaussian_filter1d(1.0 * ((offsets >= 0) & (offsets < length)), _TAPER, mode="reflect")
    pairs = np.triu_indices(session.shape[1], 1)
    values = np.empty((len(tapers), len(pairs[0])), np.float32)
    for row, taper in zip(values, tapers, strict=True):
        covariance = np.cov(session[taper > 0].T, aweights=taper[taper > 0])
        deviation = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
        r = (covariance / deviation / deviation[:, None])[pairs]
        row[:] = np.arctanh(np.clip(r, -1 + 1e-7, 1 - 1e-7))
    return values


def as_matrices(edges: np.ndarray, windows: xr.DataArray, dim: str) -> xr.DataArray:
    regions = list(dict.fromkeys([*windows["first"].values, *windows["second"].values]))
    first, second = np.triu_indices(len(regions), 1)
    matrices = np.zeros((len(edges), len(regions), len(regions)))
    matrices[:, first, second] = matrices[:, second, first] = edges
    coords = {dim: np.arange(1, len(edges) + 1), "region": regions, "partner": regions}
    return xr.DataArray(matrices, coords, (dim, "region", "partner"))


def connectivity_patterns(windows: xr.DataArray, count: int = 4, **options: Any) -> xr.Dataset:
    """Patterns of connectivity that add up, with weights that change over time.

    They explain what is left of the windows without each session's mean and each window's mean.

    Parameters
    ----------
    windows : DataArray
        What `sliding_windows` returns.
    count : int
        The number of patterns.
    **options
        Options of `st-local`.

    Returns
    -------
    Dataset
        The `patterns`, their `weights` and the `mean_connectivity`, as Fisher z.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> ks.connectivity_patterns(ks.sliding_windows(phantom.curves), 2).patterns.shape
    (2, 5, 5)
    """
    result = separate(windows, "st-local", **{"r_max": count, "unsteady": 0, **options})
    patterns = as_matrices(result["images"].values, windows, "pattern")
    mean = as_matrices(windows.values.mean(axis=0)[None], windows, "pattern")
    return xr.Dataset(
        {
            "patterns": patterns,
            "weights": result["curves"].rename(source="pattern"),
            "mean_connectivity": mean.isel(pattern=0, drop=True),
        }
    )
