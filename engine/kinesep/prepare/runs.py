"""Studies made of several runs."""

from collections.abc import Iterable
from itertools import pairwise, product
from typing import Any

import numpy as np
import xarray as xr

from kinesep.axes import ordered_like, upright
from kinesep.errors import InputError
from kinesep.sequence import as_sequence, originals_of
from kinesep.units import conversion, is_stated


def join_runs(runs: Iterable[Any]) -> xr.DataArray:
    """The runs one after another in time.

    Timed runs that already follow each other, such as early and late PET after one injection, keep
    their times and the gaps between them. Others are put back to back, from zero.

    Parameters
    ----------
    runs : list of DataArray
        Sequences on one grid and in one unit.

    Returns
    -------
    DataArray
        With a `run` coordinate that counts from 1.

    Examples
    --------
    >>> import kinesep as ks
    >>> run = ks.phantoms.fmri(frames=50).sequence
    >>> ks.join_runs([run, run]).run.values[[0, -1]].tolist()
    [1, 2]
    """
    parts: list[xr.DataArray] = []
    clock, studies = 0.0, [as_sequence(run) for run in runs]
    share_a_clock = len(studies) > 1 and all(map(_follows, studies[1:], studies))
    for number, run in enumerate(studies, 1):
        run = ordered_like(run, parts[0]) if parts else run
        time, durations = run["time"], run["frame_duration"].values
        check_alike(run, parts[0] if parts else run, number)
        middles = time.values - time.values[0] + durations[0] / 2 + clock
        middles = time.values if share_a_clock else middles
        clock = middles[-1] + durations[-1] / 2
        parts.append(
            run.assign_coords(time=("time", middles, time.attrs), run=("time", [number] * len(run)))
        )
    if not parts:
        raise InputError("there are no runs to join")
    joined = xr.concat(parts, "time", join="override", combine_attrs="override")
    joined.encoding = originals_of(*parts)
    return joined


def _follows(run: xr.DataArray, before: xr.DataArray) -> bool:
    lengths = run["frame_duration"].values[0], before["frame_duration"].values[-1]
    apart = run["time"].values[0] - before["time"].values[-1]
    return bool(run.time.units == "s" and apart >= 0.95 * np.mean(lengths))


def check_alike(run: xr.DataArray, first: xr.DataArray, number: int) -> None:
    if difference := _difference(run, first):
        raise InputError(f"run {number} differs from the first in {difference}")


def _difference(run: xr.DataArray, first: xr.DataArray) -> str:
    if (run.shape[1:], run.time.units) != (first.shape[1:], first.time.units):
        return "its shape or in having timing"
    units = [each.attrs.get("units", "") for each in (run, first)]
    if all(map(is_stated, units)) and conversion(*units) != 1:
        return f"its unit: {units[0]} against {units[1]}"
    if "affine" in run.attrs and "affine" in first.attrs:
        own, other = (np.reshape(each.attrs["affine"], (4, 4))[:3] for each in (run, first))
        sizes = (*upright(run).shape[:0:-1], 1, 1)[:3]
        corners = np.array(list(product(*((0, size - 1) for size in sizes), [1]))).T
        voxel = np.linalg.norm(other[:, :3], axis=0).max()
        if np.linalg.norm((own - other) @ corners, axis=0).max() > voxel:
            return "its affine, by more than a voxel; resample the runs to one grid"
    return ""


def run_labels(sequence: xr.DataArray, count: int | None) -> np.ndarray:
    """Each frame's run: from `count` runs of equal length, or else from the `run` coordinate."""
    if count is None and "run" in sequence.coords:
        return np.broadcast_to(sequence["run"].values, len(sequence))
    length, left_over = divmod(len(sequence), count or 1)
    if left_over:
        raise InputError(f"{len(sequence)} frames do not divide into {count} runs of equal length")
    return np.arange(len(sequence)) // length + 1


def run_spans(labels: np.ndarray) -> tuple[slice, ...]:
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return tuple(slice(*span) for span in pairwise(edges))
