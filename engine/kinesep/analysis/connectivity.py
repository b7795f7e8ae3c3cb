"""Dynamic functional connectivity: from sessions to patterns and states."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter1d

from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.prepare.runs import join_runs, run_labels, run_spans
from kinesep.separation import separate
from kinesep.sequence import as_sequence, study_attrs

_TAPER = 3  # frames
_DEFAULT_SECONDS, _DEFAULT_FRAMES = 45.0, 30


def _joined(sessions: Any) -> xr.DataArray:
    """One sequence with a `run` coordinate, from a list of sessions or from one sequence."""
    if isinstance(sessions, list | tuple):
        return join_runs(sessions)
    sequence = as_sequence(sessions)
    return sequence.assign_coords(run=("time", run_labels(sequence, None)))


def _standardised(sequence: xr.DataArray) -> xr.DataArray:
    values = np.empty(sequence.shape, np.float32)
    for run in run_spans(sequence["run"].values):
        centred = sequence.values[run] - sequence.values[run].mean(axis=0, dtype=float)
        deviation = centred.std(axis=0)
        values[run] = centred / np.where(deviation > 0, deviation, 1)
    place = {name: sequence.attrs[name] for name in ("affine", "view") if name in sequence.attrs}
    return sequence.copy(data=values).drop_attrs(deep=False).assign_attrs(place)


def separate_group(sessions: Any, method: str = "st-local", **options: Any) -> xr.Dataset:
    """Maps that sessions share: each is standardised, and all are stacked in time.

    Parameters
    ----------
    sessions : list of DataArray, or DataArray
        One sequence for each session, all on one grid; or one with a `run` coordinate.
    method : str
        A name in `METHODS`.
    **options
        Options of the fit, as for `separate`.

    Returns
    -------
    Dataset
        As from `separate`, with the sessions' affine and their `mean_image`.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> ks.separate_group(phantom.sequence, r_max=5).z_maps.shape
    (5, 40, 40)
    """
    joined = _joined(sessions)
    group = separate(_standardised(joined), method, **{"energy_split": 1, **options})
    return group.assign(mean_image=joined.mean("time", keep_attrs=False).astype("f4"))


def regional_time_courses(sessions: Any, group: xr.Dataset) -> xr.DataArray:
    """Every session regressed on a group's maps.

    Parameters
    ----------
    sessions : list of DataArray, or DataArray
        One sequence for each session, all on one grid; or one with a `run` coordinate.
    group : Dataset
        What `separate_group` returns.

    Returns
    -------
    DataArray
        `(time, region)`, with a `run` coordinate.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> group = ks.separate_group(phantom.sequence, r_max=5)
    >>> ks.regional_time_courses(phantom.sequence, group).shape
    (600, 5)
    """
    sequence, inside = (
        ordered_like(_standardised(_joined(sessions)), group["mask"]),
        group["mask"].values,
    )
    if sequence.shape[1:] != inside.shape:
        raise InputError(f"the sessions have shape {sequence.shape[1:]}, the maps {inside.shape}")
    maps = group["images"].values[:, inside].astype(float)
    unmixing = np.linalg.pinv(maps - maps.mean(axis=1, keepdims=True))
    courses = sequence.values[:, inside] @ unmixing.astype(np.float32)
    coords = {**sequence["time"].coords, "region": group["source"].values}
    return xr.DataArray(courses, coords, ("time", "region"))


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
    courses = _joined(courses)
    if courses.ndim != 2 or courses.shape[1] < 2:
        raise InputError(f"time courses are (time, region), for two or more, not {courses.shape}")
    time = courses["time"]
    if window is None:
        window = _DEFAULT_SECONDS if time.attrs["units"] == "s" else _DEFAULT_FRAMES
    length = round(window / np.median(np.diff(time.values)))
    runs = run_spans(courses["run"].values)
    shortest = min(run.stop - run.start for run in runs)
    if not 4 <= length <= shortest:
        raise InputError(f"window covers {length} frames; it must cover from 4 to {shortest}")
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


def _as_matrices(edges: np.ndarray, windows: xr.DataArray, dim: str) -> xr.DataArray:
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
    result = separate(windows, "st-local", r_max=count, **options)
    patterns = _as_matrices(result["images"].values, windows, "pattern")
    mean = _as_matrices(windows.values.mean(axis=0)[None], windows, "pattern")
    return xr.Dataset(
        {
            "patterns": patterns,
            "weights": result["curves"].rename(source="pattern"),
            "mean_connectivity": mean.isel(pattern=0, drop=True),
        }
    )


def connectivity_states(windows: xr.DataArray, count: int = 4, rng: int = 0) -> xr.Dataset:
    """States of connectivity that exclude each other, by k-means, most frequent first.

    Parameters
    ----------
    windows : DataArray
        What `sliding_windows` returns.
    count : int
        The number of states.
    rng : int
        The seed of every random choice.

    Returns
    -------
    Dataset
        The `states` as Fisher z, each window's `active_state`, and each state's `occupancy`, mean
        `dwell_time` in the units of the time axis, and `transitions`. A visit ends with its
        session.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> ks.connectivity_states(ks.sliding_windows(phantom.curves), 3).states.shape
    (3, 5, 5)
    """
    from sklearn.cluster import KMeans

    if not 1 <= count <= len(windows):
        raise InputError(f"count must be from 1 to the {len(windows)} windows, not {count}")
    clusters = KMeans(count, n_init=10, random_state=rng).fit(windows.values)
    sizes = np.bincount(clusters.labels_, minlength=count)
    order = np.argsort(-sizes, kind="stable")
    active, run = np.argsort(order)[clusters.labels_], windows["run"].values
    continues = run[1:] == run[:-1]
    transitions = np.zeros((count, count), int)
    np.add.at(transitions, (active[:-1][continues], active[1:][continues]), 1)
    visits = np.maximum(sizes[order] - transitions.diagonal(), 1)
    step = float(np.median(windows["frame_duration"]))
    states = _as_matrices(clusters.cluster_centers_[order], windows, "state")
    return xr.Dataset(
        {
            "states": states,
            "active_state": windows["time"].copy(data=active + 1).drop_attrs(deep=False),
            "occupancy": ("state", sizes[order] / len(active)),
            "dwell_time": ("state", step * sizes[order] / visits, windows["time"].attrs),
            "transitions": (("state", "next_state"), transitions),
        },
        coords={"next_state": states["state"].values},
    )


def dynamic_connectivity(
    sessions: Sequence[Any] | xr.DataArray,
    *,
    count: int = 4,
    window: float | None = None,
    drop: Iterable[Any] = (),
    rng: int = 0,
    **options: Any,
) -> xr.Dataset:
    """Patterns and states of connectivity, from images or from regional time courses.

    Parameters
    ----------
    sessions : list of DataArray, or DataArray
        One sequence for each session, all on one grid; or one with a `run` coordinate.
    count : int
        The number of patterns, and of states.
    window : float, optional
        The length of a window, in the units of the time axis: 45 s by default, or 30 frames without
        timing.
    drop : list
        Labels of regions to leave out, such as the maps of artefacts.
    rng : int
        The seed of every random choice.
    **options
        For `separate_group`, which images go through first.

    Returns
    -------
    Dataset
        What `connectivity_patterns` and `connectivity_states` return and, from images, the group's
        `maps`.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> round(ks.dynamic_connectivity(phantom.curves, count=3).occupancy.sum().item(), 6)
    1.0
    """
    courses, parts = _joined(sessions), []
    if courses.ndim > 2:
        group = separate_group(courses, **options)
        courses = regional_time_courses(courses, group)
        maps = group["z_maps"].rename(source="region").rename("maps")
        parts.append(maps.assign_attrs(study_attrs(group.attrs)))
    elif options:
        raise InputError(f"{', '.join(options)} would apply to images, not to time courses")
    region = courses.dims[1]
    courses = courses.assign_coords({region: courses[region].values})
    if unknown := set(drop := list(drop)) - set(courses[region].values.tolist()):
        raise InputError(f"drop names regions that are not there: {sorted(unknown)}")
    windows = sliding_windows(courses.drop_sel({region: drop}), window)
    found = [connectivity_patterns(windows, count), connectivity_states(windows, count, rng)]
    return xr.merge([*found, *parts], join="inner", compat="override")
