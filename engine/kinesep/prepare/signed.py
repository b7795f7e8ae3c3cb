"""Preparation for the methods whose sources are signed: detrend, centre, and reduce by SVD."""

import threading
import zlib
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra, Reduced
from kinesep.methods.spatiotemporal.declarations import DETREND, RUNS
from kinesep.numerics import spectrum
from kinesep.numerics.threads import across
from kinesep.options import Options
from kinesep.prepare import scaling
from kinesep.prepare.chain import Chain, Done
from kinesep.prepare.runs import run_labels, run_spans
from kinesep.prepare.selection import Selection, select_frames, select_pixels

_MOST_AUTOMATIC = 40
_KEPT_REDUCTIONS = 4
# What is left of a pixel that is all trend, relative to its range: float32 rounding.
_FLAT = 1e-5


@dataclass(frozen=True)
class _Reduction:
    reduced: Reduced
    wanted: int
    deviation: np.ndarray
    volume_means: np.ndarray
    singular_values: np.ndarray
    threshold: float


class Centred(NamedTuple):
    """The problem for a method, and where in the study its pixels lie."""

    problem: Reduced
    selection: Selection


_recent: dict[tuple, _Reduction] = {}
_lock = threading.Lock()


def prepare_signed(sequence: xr.DataArray, options: Options) -> Chain[Centred]:
    return (
        Chain(sequence, options)
        .then(label_runs)
        .then(select_frames)
        .then(select_pixels)
        .then(reduce)
    )


def label_runs(sequence: xr.DataArray, options: Options) -> Done[xr.DataArray]:
    return Done(sequence.assign_coords(run=("time", run_labels(sequence, options[RUNS]))))


def reduce(selection: Selection, options: Options) -> Done[Centred]:
    """The reduction is nearly all of a fit's cost, so the last few are kept, by content."""
    runs = run_spans(selection.sequence["run"].values)
    if min(run.stop - run.start for run in runs) <= options[DETREND] + 1:
        raise InputError(f"a run has too few frames for detrend={options[DETREND]}")
    key = (
        *(zlib.crc32(part.data) for part in (*selection.survey, selection.inside)),
        selection.inside.shape,
        tuple(run.stop for run in runs),
        *(
            options[option.name]
            for option in (common.BINNING, DETREND, common.SCALING, common.R_MAX)
        ),
    )
    with _lock:
        reduction = _recent.pop(key, None)
    reduction = reduction or _reduce(_Detrended(selection, runs, options), options[common.R_MAX])
    with _lock:
        _recent[key] = reduction
        for old in list(_recent)[:-_KEPT_REDUCTIONS]:
            del _recent[old]

    unit = 1 if options[common.SCALING] == "standardize" else selection.unit
    floor = {"noise_threshold": unit * reduction.threshold}
    return Done(
        Centred(reduction.reduced, selection),
        partial(scaling.undone, selection.unit * reduction.deviation),
        {
            "baseline": Extra(("pixel",), selection.mean),
            "global_signal": Extra(("time",), unit * reduction.volume_means),
            "singular_values": Extra(("component",), unit * reduction.singular_values, attrs=floor),
        },
        {"r_max": reduction.wanted},
        spectrum.rank_notes(len(reduction.reduced.singular), reduction.wanted),
    )


class _Detrended:
    """The study's columns with each run's polynomial trend removed, a chunk at a time."""

    def __init__(self, selection: Selection, runs: tuple[slice, ...], options: Options) -> None:
        self.selection, self.runs = selection, runs
        self.standardize = options[common.SCALING] == "standardize"
        self.deviation = np.ones(selection.shape[1])
        self.trends = []
        if options[DETREND] or len(runs) > 1:
            for run in runs:
                time = selection.sequence["time"].values[run]
                position = np.interp(time, time[[0, -1]], [-1, 1])
                basis = np.polynomial.legendre.legvander(position, options[DETREND])
                self.trends.append((run, np.linalg.qr(basis)[0].astype(np.float32)))

    def columns(self, span: slice) -> np.ndarray:
        chunk = self.selection.columns(span, self.selection.mean)
        removed = np.zeros(chunk.shape[1], np.float32)
        for run, basis in self.trends:
            trend = basis.T @ chunk[run]
            chunk[run] -= basis @ trend
            removed += (trend**2).sum(axis=0)
        if self.standardize:
            energy = np.einsum("ij,ij->j", chunk, chunk)
            deviation = np.where(energy > _FLAT**2 * removed, np.sqrt(energy / len(chunk)), 1)
            self.deviation[span] = deviation
            chunk /= deviation
        return chunk


def _reduce(study: _Detrended, wanted: int | None) -> _Reduction:
    frames, pixels = shape = study.selection.shape
    totals = {}

    def counted(span: slice) -> np.ndarray:
        chunk = study.columns(span)
        totals[span.start] = chunk @ np.ones(chunk.shape[1], np.float32)
        return chunk

    if frames <= pixels:
        gram = spectrum.gram(counted, shape)
        means = np.sum([totals[start] for start in sorted(totals)], axis=0, dtype=float) / pixels
        whole = np.trace(gram)
        gram -= pixels * np.outer(means, means)
    else:
        centred = study.columns(slice(None)).astype(float)
        means, whole = centred.mean(axis=1), np.vdot(centred, centred)
        centred -= means[:, None]
        gram = centred.T @ centred
    squares, vectors = (part[..., ::-1] for part in np.linalg.eigh(gram))
    if squares[0] <= 1e-6 * whole or whole <= _FLAT**4 * frames * pixels:
        raise InputError("nothing is left of the study once trends and means are removed")
    singular = np.sqrt(np.maximum(squares, 0))
    threshold = spectrum.noise_threshold(singular, shape)
    available = spectrum.numerical_rank(squares)
    if wanted is None:
        wanted = min(max(int((singular > threshold).sum()), 2), available, _MOST_AUTOMATIC)
    rank = min(wanted, available)
    vectors = vectors[:, :rank]
    if frames <= pixels:
        temporal, spatial = vectors.copy(), _project(study, vectors / singular[:rank], means)
    else:
        temporal, spatial = centred @ vectors / singular[:rank], vectors.astype("f4", order="C")
    reduced = Reduced(temporal, singular[:rank], spatial, study.runs, study.selection.grid)
    return _Reduction(reduced, wanted, study.deviation, means, singular, threshold)


def _project(study: _Detrended, directions: np.ndarray, means: np.ndarray) -> np.ndarray:
    spatial = np.empty((study.selection.shape[1], directions.shape[1]), np.float32)
    spans = spectrum.chunks(len(spatial))
    single, shift = directions.astype(np.float32), (means @ directions).astype(np.float32)

    def project(first: int, stop: int) -> None:
        for span in spans[first:stop]:
            spatial[span] = study.columns(span).T @ single - shift

    across(project, len(spans))
    return spatial
