"""States of connectivity, and whether connectivity changes at all."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri
from scipy.stats import rankdata

from kinesep.analysis.connectivity import as_matrices, joined, window_frames
from kinesep.errors import InputError
from kinesep.numerics.rows import unit_rows
from kinesep.prepare.runs import run_spans


def connectivity_states(windows: xr.DataArray, count: int = 4, rng: int = 0) -> xr.Dataset:
    """States of connectivity that exclude each other, by k-means, most frequent first.

    Each session loses its mean first, so that states tell moments apart and not people. Noise
    gives states too; `dynamic_connectivity` asks `dynamics_p_value` first.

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
    moments = windows.values.copy()
    for run in run_spans(windows["run"].values):
        moments[run] -= moments[run].mean(axis=0)
    # By direction alone, or one person's jerk of the head would get a state to itself.
    labels = KMeans(count, n_init=10, random_state=rng).fit_predict(unit_rows(moments))
    order = np.argsort(-np.bincount(labels, minlength=count), kind="stable")
    is_in = labels == order[:, None]
    centres = is_in @ moments / np.maximum(is_in.sum(axis=1, keepdims=True), 1)
    return _summary(windows, centres + windows.values.mean(axis=0), np.argsort(order)[labels])


def no_states(windows: xr.DataArray) -> xr.Dataset:
    return _summary(windows, windows.values[:0], np.full(len(windows), -1))


def _summary(windows: xr.DataArray, centres: np.ndarray, active: np.ndarray) -> xr.Dataset:
    run, is_in = windows["run"].values, 1 * (active[:, None] == np.arange(len(centres)))
    _, occupancy, dwell_time = _visits(is_in, run, windows)
    states = as_matrices(centres, windows, "state")
    return xr.Dataset(
        {
            "states": states,
            "active_state": windows["time"].copy(data=active + 1).drop_attrs(deep=False),
            "occupancy": ("state", occupancy),
            "dwell_time": ("state", dwell_time, windows["time"].attrs),
            "transitions": (
                ("state", "next_state"),
                is_in[:-1].T * (run[1:] == run[:-1]) @ is_in[1:],
            ),
        },
        coords={"next_state": states["state"].values},
    )


def _visits(is_in: np.ndarray, run: np.ndarray, timed: Any) -> tuple[np.ndarray, ...]:
    """For each state: how many visits, its share of the windows, and a visit's mean length."""
    stays = (is_in[1:] * is_in[:-1])[run[1:] == run[:-1]].sum(axis=0)
    visits, step = is_in.sum(axis=0) - stays, float(np.median(timed["frame_duration"]))
    return visits, is_in.mean(axis=0), step * is_in.sum(axis=0) / np.maximum(visits, 1)


def state_table(found: xr.Dataset) -> pd.DataFrame:
    """Each session's occupancy and dwell time, in a table for statistics.

    Parameters
    ----------
    found : Dataset
        What `dynamic_connectivity` or `connectivity_states` returns.

    Returns
    -------
    DataFrame
        A row for each `session` and `state`, with its `visits`, `occupancy`, and mean `dwell_time`
        in the units of the time axis, which is NaN where it was never visited.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> ks.state_table(ks.dynamic_connectivity(phantom.curves, count=3)).shape
    (6, 5)
    """
    active, states, rows = found["active_state"], found["state"].values, []
    for run in run_spans(labels := active["run"].values):
        is_in = 1 * (active.values[run, None] == states)
        for state, visits, share, dwell in zip(
            states, *_visits(is_in, labels[run], active[run]), strict=True
        ):
            rows.append((labels[run][0], state, visits, share, dwell if visits else np.nan))
    return pd.DataFrame(rows, columns=["session", "state", "visits", "occupancy", "dwell_time"])


def dynamics_p_value(
    courses: Any, window: float | None = None, *, surrogates: int = 99, rng: int = 0
) -> float:
    """Whether connectivity changes more than it would by chance.

    A surrogate turns the phase of each frequency by a random angle that all regions share. That
    keeps every spectrum and correlation, and leaves nothing that changes over time. The measure is
    the variance of the edges' Fisher z between windows, within sessions. Values are first made
    Gaussian by their ranks, as surrogates are.

    Parameters
    ----------
    courses : DataArray or list of DataArray
        `(time, region)`, or one such for each session.
    window : float, optional
        As for `sliding_windows`.
    surrogates : int
        How many to compare with.
    rng : int
        The seed of every random choice.

    Returns
    -------
    float
        The share of the surrogates that vary as much, with the data counted among them.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.dynamics_p_value(ks.phantoms.connectivity_sessions(sessions=2, regions=5).curves)
    0.01
    """
    if not 1 <= surrogates <= 100_000:
        raise InputError(f"surrogates must be from 1 to 100,000, not {surrogates}")
    courses, random, variances = (
        joined(courses),
        np.random.default_rng(rng),
        np.zeros(1 + surrogates),
    )
    length = window_frames(courses, window)
    for run in run_spans(courses["run"].values):
        frames = run.stop - run.start
        session = ndtri(rankdata(courses.values[run], axis=0) / (frames + 1))
        spectrum = np.fft.rfft(session, axis=0)
        variances[0] += _variance(session, length)
        for index in range(1, surrogates + 1):
            phases = np.angle(np.fft.rfft(random.standard_normal(frames)))[:, None]
            turned = np.fft.irfft(spectrum * np.exp(1j * phases), frames, axis=0)
            variances[index] += _variance(turned, length)
    return float((variances >= variances[0]).mean())


def _variance(session: np.ndarray, length: int) -> float:
    """Windows that overlap by more than half would add work, and hardly any evidence."""
    windows = sliding_window_view(session.astype("f4"), length, axis=0)[:: length // 2]
    windows = windows - windows.mean(axis=2, keepdims=True)
    windows /= np.maximum(np.linalg.norm(windows, axis=2, keepdims=True), 1e-30)
    r = (windows @ windows.swapaxes(1, 2))[:, *np.triu_indices(session.shape[1], 1)]
    return float(np.arctanh(np.clip(r, -0.9999, 0.9999)).var(axis=0, dtype=float).sum())
