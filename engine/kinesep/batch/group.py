"""Maps that sessions share, and each session's own. One session is in memory at a time."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.settings import settings_of
from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.io.confounds import confounds_beside
from kinesep.io.reading import read
from kinesep.methods.registry import method_named
from kinesep.methods.spatiotemporal.declarations import CONFOUNDS_BESIDE
from kinesep.numerics.threads import at_work
from kinesep.options import Options, resolve
from kinesep.prepare import confounds as tables
from kinesep.prepare.cleaning import Cleaned
from kinesep.prepare.runs import check_alike, join_runs, run_labels, run_spans
from kinesep.prepare.signed import clean
from kinesep.prepare.stacking import Stack
from kinesep.separation import separate_prepared
from kinesep.sequence import as_sequence, originals_of

Session = tuple[xr.DataArray, Path | None]


def sessions_of(given: Any, runs: int | None = None) -> Iterator[Session]:
    """Each with the path that it was read from, if any."""
    if isinstance(given, str | os.PathLike):
        given = read(given)
    if isinstance(given, xr.DataArray | xr.Dataset | np.ndarray):
        whole = as_sequence(given)
        given = (whole[run] for run in run_spans(run_labels(whole, runs)))
    for each in given:
        path = Path(each).expanduser() if isinstance(each, str | os.PathLike) else None
        yield as_sequence(read(path) if path else each), path


class _Sessions:
    """Prepares one after another, and keeps only their clocks, confounds and notes."""

    def __init__(self, options: Options) -> None:
        self._options, self._row = options, 0
        self.first: xr.DataArray | None = None
        self.corners: list[xr.DataArray] = []
        self.tables: list[xr.DataArray] = []
        self.notes: list[str] = []

    def cleaned(self, given: Any, like: xr.DataArray | None = None) -> Iterator[Cleaned]:
        table = self._options["confounds"]
        table = table if table is None or isinstance(table, str) else tables.as_table(table)
        for number, (session, path) in enumerate(sessions_of(given, self._options["runs"]), 1):
            like = session[:2].copy() if like is None else like
            session = ordered_like(session, like)
            self.first = session[:2].copy() if self.first is None else self.first
            check_alike(session, self.first, number)
            own = self._confounds(table, path, len(session))
            options = self._options.changed(scaling="standardize", binning=1, runs=1, confounds=own)
            with at_work():
                study = clean(session, options).study
            kept = study.selection.sequence
            self.corners.append(kept[(slice(None), *[slice(1)] * (kept.ndim - 1))].copy())
            self.corners[-1].encoding = originals_of(session)
            self.notes += [f"Session {number}: {note}" for note in study.notes()]
            if own is not None:
                self.tables.append(own[np.isin(session["time"], kept["time"])])
            yield study
        if not self.corners:
            raise InputError("there are no sessions")
        if isinstance(table, xr.DataArray):
            tables.as_table(table, self._row)

    def _confounds(self, table: Any, path: Path | None, frames: int) -> xr.DataArray | None:
        self._row += frames
        if not isinstance(table, str):
            return None if table is None else table[self._row - frames : self._row]
        if table != CONFOUNDS_BESIDE or path is None:
            raise InputError("confounds must be tables, or 'bids' where sessions are paths")
        return confounds_beside(path)

    def joined(self) -> xr.DataArray:
        """With the times, runs and labels of all, and no values of their own."""
        assert self.first is not None
        clock, first = join_runs(self.corners), self.first
        values = np.broadcast_to(np.float32(0), (len(clock), *first.shape[1:]))
        place = {name: first.attrs[name] for name in ("affine", "view") if name in first.attrs}
        coords = {**first[0].drop_vars(first["time"].coords).coords, **clock["time"].coords}
        whole = xr.DataArray(values, coords, first.dims, attrs=place)
        whole.encoding = originals_of(clock)
        return whole


def separate_group(sessions: Any, method: str = "st-local", **options: Any) -> xr.Dataset:
    """Maps that sessions share: each is prepared and standardised, and all are stacked in time.

    Parameters
    ----------
    sessions : iterable of paths or of DataArray, or DataArray
        One for each session, all on one grid; or one sequence with a `run` coordinate. Paths, or a
        generator, keep a single session in memory.
    method : str
        A signed method.
    **options
        Options of the fit, as for `separate`; `time_range` holds for each session. `confounds` is a
        table for each session, or "bids" for the one that fMRIPrep wrote beside each path.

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
    if not (chosen := method_named(method)).signed:
        raise InputError(f"a group needs a signed method, such as st-local, not {method}")
    resolved = resolve(chosen.options, {"energy_split": 1, **options}, method)
    stack, seen, total = Stack(resolved), _Sessions(resolved), 0
    for study in seen.cleaned(sessions):
        with at_work():
            stack.add(study)
        total += study.shape[0] * study.selection.whole_mean
    whole = seen.joined()
    with at_work():
        chain = stack.prepared(whole)
    group = separate_prepared(chain, chosen, whole)
    group["mean_image"] = whole.dims[1:], np.asarray(total / len(whole), "f4")
    if seen.tables:
        group = group.assign(tables.recorded(tables.as_table(seen.tables), whole["time"].values))
    return group.assign_attrs(notes=[*seen.notes, *group.attrs["notes"]])


def dual_regression(sessions: Any, group: xr.Dataset, confounds: Any = None) -> xr.Dataset:
    """Each session's own time courses and maps, for a group's sources.

    A session is regressed on the group's maps for its time courses, and then on those, at unit
    variance, for its maps. It is prepared as the group's sessions were.

    Parameters
    ----------
    sessions : iterable of paths or of DataArray, or DataArray
        As for `separate_group`.
    group : Dataset
        What `separate_group` returns.
    confounds : list of tables or "bids", optional
        Those of these sessions. They are needed if the group had any.

    Returns
    -------
    Dataset
        `curves(source, time)` with a `run` coordinate, and `maps(session, source, ...)` in each
        voxel's standard deviations. `save_maps` writes `maps.sel(source=n).to_dataset("session")`.

    Examples
    --------
    >>> import kinesep as ks
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> group = ks.separate_group(phantom.sequence, r_max=5)
    >>> ks.dual_regression(phantom.sequence, group).maps.shape
    (2, 5, 40, 40)
    """
    return _regressed(sessions, group, confounds, with_maps=True)


def regional_time_courses(sessions: Any, group: xr.Dataset, confounds: Any = None) -> xr.DataArray:
    """Every session regressed on a group's maps: the first half of `dual_regression`.

    Parameters
    ----------
    sessions : iterable of paths or of DataArray, or DataArray
        As for `separate_group`.
    group : Dataset
        What `separate_group` returns.
    confounds : list of tables or "bids", optional
        Those of these sessions. They are needed if the group had any.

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
    return (
        _regressed(sessions, group, confounds, with_maps=False)["curves"].rename(source="region").T
    )


def _regressed(sessions: Any, group: xr.Dataset, confounds: Any, with_maps: bool) -> xr.Dataset:
    frame, courses, maps = group["mask"], [], []
    seen = _Sessions(_options_of(group, confounds))
    for study in seen.cleaned(sessions, frame):
        selection = study.selection
        templates = group["images"].values[:, selection.inside].astype(float)
        templates -= templates.mean(axis=1, keepdims=True)
        with at_work():
            values = study.whole()
        products = templates.astype("f4") @ values.T
        courses.append(own := np.linalg.lstsq(templates @ templates.T, products)[0])
        if with_maps:
            unit = own / np.maximum(own.std(axis=1, keepdims=True), 1e-300)
            maps.append(selection.placed(np.linalg.pinv(unit.T).astype("f4") @ values))
    whole = seen.joined()
    coords = {**whole.coords, **group["source"].coords}
    found = xr.Dataset({"curves": (("source", "time"), np.hstack(courses))}, coords, whole.attrs)
    if with_maps:
        found["maps"] = ("session", "source", *frame.dims), np.array(maps), whole.attrs
        found["session"] = np.arange(1, len(maps) + 1)
    found.encoding = whole.encoding
    return found


def _options_of(group: xr.Dataset, confounds: Any) -> Options:
    if "confounds" in group and confounds is None:
        raise InputError("the group was fitted with confounds; give those of these sessions too")
    settings = settings_of(group) | {"mask": group["mask"], "confounds": confounds}
    chosen = method_named(settings.pop("method"))
    return resolve(chosen.options, settings, chosen.name)
