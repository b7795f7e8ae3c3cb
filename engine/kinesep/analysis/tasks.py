"""How time courses follow a task."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from kinesep.analysis.scoring import correlations
from kinesep.errors import InputError
from kinesep.prepare.runs import run_labels, run_spans

ALL = "all"
_FINE_STEP, _DELAY_STEP = 0.1, 0.25
_MOST_TYPES = 100
# A design that is silent for this long and this share of the study belongs to a part of it.
_SILENT_SECONDS, _SILENT_SHARE = 200.0, 0.45


def haemodynamic_response(t: np.ndarray) -> np.ndarray:
    """The usual difference of two gamma densities, t in seconds, with an area of 1."""
    return np.exp(-t) * (t**5 / math.factorial(5) - t**15 / math.factorial(15) / 6) * 6 / 5


def task_regressor(time: ArrayLike, onsets: ArrayLike, durations: ArrayLike) -> np.ndarray:
    """The BOLD response that a task's events are expected to give.

    Parameters
    ----------
    time : list of float
        Where to evaluate it, in seconds.
    onsets : list of float
        The events' starts, in seconds.
    durations : float or list of float
        Their lengths, in seconds.

    Returns
    -------
    ndarray
        A value for each time. A long event levels off at 1.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.task_regressor([0, 50], onsets=[10], durations=[60]).round(1).tolist()
    [0.0, 1.0]
    """
    times, begins = np.asarray(time, float), np.atleast_1d(np.asarray(onsets, float))
    ends = begins + np.maximum(np.asarray(durations, float), _FINE_STEP)
    lags = np.arange(0, 40, _FINE_STEP)
    step_response = np.cumsum(haemodynamic_response(lags)) * _FINE_STEP
    on, off = (np.interp(times[:, None] - edge, lags, step_response) for edge in (begins, ends))
    return (on - off).sum(axis=1)


def task_design(study: Any, events: xr.Dataset | Sequence[xr.Dataset]) -> xr.DataArray:
    """The expected response to all events together, and to each type of them.

    Parameters
    ----------
    study : DataArray or Dataset
        A study or a result, timed in seconds.
    events : Dataset or list of Dataset
        What `read_events` returns: one on the study's clock, or one for each run from its start.
        A study that is not labelled with runs is cut into as many equal ones.

    Returns
    -------
    DataArray
        `(trial_type, time)`. The first row, "all", is for the events of every type.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save_text("onset,duration,trial_type\\n20,22,face\\n70,22,house", "events.csv")
    >>> study = ks.phantoms.fmri(frames=60).sequence
    >>> ks.task_design(study, ks.read_events("events.csv")).trial_type.values.tolist()
    ['all', 'face', 'house']
    """
    time, tables = study["time"], [events] if isinstance(events, xr.Dataset) else list(events)
    if time.attrs.get("units") == "frames":
        raise InputError("events are in seconds, and the study has no timing")
    runs: tuple[slice, ...] = (slice(None),)
    starts = [0.0]
    if len(tables) > 1:
        runs = run_spans(run_labels(time, None))
        if len(runs) == 1:
            runs = run_spans(run_labels(time, len(tables)))
        if len(runs) != len(tables):
            raise InputError(f"there are {len(tables)} tables of events for {len(runs)} runs")
        starts = [(time - time["frame_duration"] / 2).values[run][0] for run in runs]
    types = [np.asarray(each.get("trial_type", [ALL] * each["onset"].size), str) for each in tables]
    names = [ALL, *sorted({*np.concatenate(types).tolist()} - {ALL, "", "n/a"})]
    # One type is the same as all, and hundreds are the names of stimuli.
    names = names if 2 < len(names) <= _MOST_TYPES else [ALL]
    design = np.zeros((len(names), len(time)))
    for table, kinds, run, start in zip(tables, types, runs, starts, strict=True):
        for row, name in zip(design, names, strict=True):
            own = table.isel(event=(kinds == name) | (name == ALL))
            row[run] = task_regressor(time.values[run] - start, own["onset"], own["duration"])
    if not np.ptp(design[0]):
        raise InputError("none of the events falls within the study")
    found = xr.DataArray(design, {"trial_type": names, "time": time.values})
    return found[np.ptp(design, axis=1) > 0]


def _check_covers(regressor: np.ndarray, time: xr.DataArray) -> None:
    """Otherwise whichever drift sets the first run apart would be taken for the task."""
    moving = np.abs(regressor - regressor[-1]) > 1e-3 * np.ptp(regressor)
    last, first, end = time.values[[np.flatnonzero(moving)[-1], 0, -1]]
    runs = run_spans(run_labels(time, None))
    is_short = end - last > max(_SILENT_SECONDS, _SILENT_SHARE * (end - first))
    # The response to a run's last event may reach a little into the next.
    misses_a_run = len(runs) > 1 and last < min(time.values[runs[-1]][0] + 30, end - 30)
    # A stimulus that stays on has not ended.
    if (is_short or misses_a_run) and regressor[-1] < regressor.min() + np.ptp(regressor) / 2:
        raise InputError(
            f"the task ends at {last:.0f} and the study at {end:.0f} {time.units}, as if its "
            "events were one run's; give each run's events, or set time_range"
        )


def task_correlation(
    result: xr.Dataset, regressor: Any, *, max_delay: float = 8.0, ends_early: bool = False
) -> xr.DataArray:
    """How closely each curve follows a task, at the delay that suits it best.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    regressor : list of float, DataArray or Dataset
        A value for each frame, such as `task_regressor` gives; a `task_design`; or events, which
        count together whatever their types.
    max_delay : float
        How much earlier or later the response may come, in seconds. Without timing, a frame counts
        as 2 s. With 0 there is no search.
    ends_early : bool
        Whether the task is meant to end long before the study, which is otherwise refused.

    Returns
    -------
    DataArray
        Pearson's r for each source, and for each `trial_type` of a design. Its coordinate `delay`
        is by how much the curve lags the regressor, in the units of the time axis.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(study := ks.phantoms.fmri(), "st-local", r_max=8)
    >>> r = ks.task_correlation(result, study.task.shift(time=2, fill_value=0))
    >>> bool(r.max() > 0.9), round(r.delay[r.argmax("source")].item())
    (True, -4)
    """
    time, coords = result["time"], {"source": result["source"].values}
    if not 0 <= max_delay <= 600:
        raise InputError(f"max_delay must be from 0 to 600 seconds, not {max_delay}")
    if isinstance(regressor, xr.Dataset):
        regressor = task_design(result, regressor).values[0]
    elif "trial_type" in getattr(regressor, "dims", ()):
        coords["trial_type"] = regressor["trial_type"].values
        regressor = regressor.reindex(time=time.values).transpose("trial_type", "time")
    values = np.atleast_2d(np.asarray(regressor, float))
    if values.shape != (len(coords.get("trial_type", [ALL])), len(time)):
        raise InputError(
            f"the regressor has {values.size} values, but the fit has {len(time)} frames"
        )
    if not (np.isfinite(values).all() and np.ptp(values[0])):
        raise InputError("the regressor must be finite and must vary")
    if not ends_early:
        _check_covers(values[0], time)
    steps = np.arange(round(max_delay / _DELAY_STEP) + 1) * _DELAY_STEP
    # From no delay outwards, so that of equals the least wins.
    delays = np.column_stack([steps, -steps]).ravel()[1:] / (1 if time.units == "s" else 2) + 0
    moved = np.clip(time.values - delays[:, None], *time.values[[0, -1]])
    shifted = PchipInterpolator(time.values, values, axis=1)(moved)
    r = np.stack([correlations(result["curves"].values, each) for each in shifted], axis=1)
    best, dims = np.abs(r).argmax(axis=2), tuple(coords)
    shape = [len(each) for each in coords.values()]
    found = np.take_along_axis(r, best[..., None], axis=2).reshape(shape)
    delay = dims, delays[best].reshape(shape), {"units": time.units}
    return xr.DataArray(found, {**coords, "delay": delay}, dims, name="task_correlation")
