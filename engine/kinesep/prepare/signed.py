"""Preparation for the methods whose sources are signed: clean, centre, and reduce by SVD."""

import threading
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import xarray as xr
from scipy.linalg import block_diag

from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra, Reduced
from kinesep.methods.spatiotemporal import declarations as declared
from kinesep.options import Options
from kinesep.prepare import confounds, scaling
from kinesep.prepare.chain import Chain, Done, Outputs
from kinesep.prepare.cleaning import Cleaned
from kinesep.prepare.counting import count_sources, settled_rank, spectrum_of
from kinesep.prepare.decomposition import Decomposition, decompose
from kinesep.prepare.runs import run_labels
from kinesep.prepare.selection import Selection, select_frames, select_pixels

_MOST_KEPT = 8
Kept = TypeVar("Kept")


class Centred(NamedTuple):
    """The problem for a method, and where in the study its pixels lie."""

    problem: Reduced
    selection: Selection


_recent: dict[tuple, Any] = {}
_lock = threading.Lock()


def prepare_signed(sequence: xr.DataArray, options: Options) -> Chain[Centred]:
    return clean(sequence, options).then(reduce)


def clean(sequence: xr.DataArray, options: Options) -> Chain[Cleaned]:
    return (
        Chain(sequence, options)
        .then(label_runs)
        .then(select_frames)
        .then(select_pixels)
        .then(partial(find_nuisances, sequence["time"].values))
    )


def label_runs(sequence: xr.DataArray, options: Options) -> Done[xr.DataArray]:
    return Done(sequence.assign_coords(run=("time", run_labels(sequence, options[declared.RUNS]))))


def find_nuisances(times: np.ndarray, selection: Selection, options: Options) -> Done[Cleaned]:
    """`times` are those of the whole study, for which the confounds are given and kept."""
    table, records = None, {}
    if (given := options[declared.CONFOUNDS]) is not None:
        table = confounds.as_table(given, len(times))
        records = {name: Extra(*part) for name, part in confounds.recorded(table, times).items()}
        table = table[np.isin(times, selection.sequence["time"].values)]
    cleaned = Cleaned(selection, table, options)
    return Done(cleaned, records=records, notes=cleaned.notes())


def reduce(study: Cleaned, options: Options) -> Done[Centred]:
    """The reduction is nearly all of a fit's cost, so the last few are kept, by content."""
    selection, bases = study.selection, [each.basis for each in study.nuisances]
    parts = *selection.survey, selection.inside, *bases
    key = (
        *(zlib.crc32(np.ascontiguousarray(part).data) for part in parts),
        selection.inside.shape,
        str(selection.sequence.attrs.get("affine")),
        *(options[each.name] for each in (common.BINNING, common.SCALING, declared.SMOOTHING)),
    )

    def decomposed() -> tuple[Decomposition, np.ndarray, Outputs]:
        study.load()
        found = decompose(study.columns, study.shape)
        return found, study.deviation.copy(), _removed(study, found.means)

    def reduced() -> Reduced:
        study.load()
        spatial = svd.spatial(study.columns, study.shape[1], rank)
        temporal = svd.temporal[:, :rank].copy()
        return Reduced(temporal, svd.singular[:rank], spatial, study.runs, selection.grid)

    svd, deviation, removed = _kept(key, decomposed)
    wanted, available = options[common.R_MAX], svd.temporal.shape[1]
    clear = None if wanted else _kept((key, "count"), partial(count_sources, svd, study))
    wanted, notes = settled_rank(wanted, clear, available)
    rank = min(wanted, available)
    unit = 1 if study.standardize else selection.unit
    return Done(
        Centred(_kept((key, rank), reduced), selection),
        partial(scaling.undone, selection.unit * deviation),
        {
            "baseline": Extra(("pixel",), selection.mean),
            "global_signal": Extra(("time",), unit * svd.means),
            "singular_values": spectrum_of(unit * svd.singular, clear),
            **removed,
        },
        {"r_max": wanted},
        notes,
    )


def _removed(study: Cleaned, means: np.ndarray) -> Outputs:
    """The volumes' means, the trends and the confounds, as images with curves, for `fitted`."""
    selection, slow = study.selection, [n.basis[:, : n.slow].T for n in study.projected]
    images = selection.placed(np.vstack([study.deviation.astype("f4"), *study.amounts]))
    images.flags.writeable = False  # every later fit of this study shares it
    curves = np.vstack([means, block_diag(*slow)] if slow else [means])
    return {
        "removed_images": selection.image(images, "removed"),
        "removed_curves": Extra(("removed", "time"), selection.unit * curves),
    }


def _kept(key: tuple, compute: Callable[[], Kept]) -> Kept:
    with _lock:
        value = _recent.pop(key, None)
    value = compute() if value is None else value
    with _lock:
        _recent[key] = value
        for old in list(_recent)[:-_MOST_KEPT]:
            del _recent[old]
    return value
