"""Dynamic connectivity in one call, from sessions to patterns and states."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import xarray as xr

from kinesep.analysis.artefacts import propose_noise
from kinesep.analysis.connectivity import connectivity_patterns, joined, sliding_windows
from kinesep.analysis.states import connectivity_states, dynamics_p_value, no_states
from kinesep.batch.group import regional_time_courses, separate_group, sessions_of
from kinesep.errors import InputError
from kinesep.sequence import study_attrs


def dynamic_connectivity(
    sessions: Any,
    *,
    count: int = 4,
    window: float | None = None,
    drop: Iterable[Any] | str = (),
    significance: float = 0.01,
    rng: int = 0,
    **options: Any,
) -> xr.Dataset:
    """Patterns and states of connectivity, from images or from regional time courses.

    Parameters
    ----------
    sessions : list of paths or of DataArray, or DataArray
        One for each session, all on one grid; or one sequence with a `run` coordinate.
    count : int
        The number of patterns, and of states.
    window : float, optional
        The length of a window, in the units of the time axis: 45 s by default, or 30 frames without
        timing.
    drop : list or "noise"
        Labels of regions to leave out, or the maps that `propose_noise` takes for artefacts.
    significance : float
        States are sought only if `dynamics_p_value` is at most this. With 1 they always are.
    rng : int
        The seed of every random choice.
    **options
        For `separate_group`, which images go through first.

    Returns
    -------
    Dataset
        What `connectivity_patterns` and `connectivity_states` return with the `p_value` and, from
        images, the group's `maps`. Where there are no states, `attrs["notes"]` says so.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> round(ks.dynamic_connectivity(phantom.curves, count=3).occupancy.sum().item(), 6)
    1.0
    """
    if isinstance(sessions, Iterator):
        sessions = list(sessions)  # images are gone through twice
    maps, notes = [], list[str]()
    if any(first.ndim > 2 for first, _ in islice(sessions_of(sessions), 1)):
        group = separate_group(sessions, **options)
        courses = regional_time_courses(sessions, group, options.get("confounds"))
        z_maps = group["z_maps"].rename(source="region").rename("maps")
        maps, notes = [z_maps.assign_attrs(study_attrs(group.attrs))], group.attrs["notes"]
        if isinstance(drop, str) and drop == "noise":
            drop = group["source"].values[propose_noise(group)["is_noise"].values].tolist()
            notes.append(f"Maps {drop} were proposed as noise, and left out.")
    elif options or isinstance(drop, str):
        given = ", ".join(options) or f"drop={drop!r}"
        raise InputError(f"{given} would apply to images, not to time courses")
    else:
        is_one = isinstance(sessions, xr.DataArray)
        courses = joined(sessions if is_one else [each for each, _ in sessions_of(sessions)])
    windows = sliding_windows(courses := _without(courses, list(drop)), window)
    if (p_value := dynamics_p_value(courses, window, rng=rng)) <= significance:
        states = connectivity_states(windows, count, rng)
    else:
        states = no_states(windows)
        notes.append(f"No states: connectivity changes no more than by chance (p = {p_value:g}).")
    parts: list[Any] = [connectivity_patterns(windows, count), states, *maps]
    found = xr.merge(parts, join="inner", compat="override")
    return found.assign(p_value=p_value).assign_attrs(notes=notes)


def _without(courses: xr.DataArray, drop: list[Any]) -> xr.DataArray:
    region = courses.dims[1]
    courses = courses.assign_coords({region: courses[region].values})
    if unknown := set(drop) - set(courses[region].values.tolist()):
        raise InputError(f"drop names regions that are not there: {sorted(unknown)}")
    return courses.drop_sel({region: drop})
