"""Which signed sources are artefacts, and the study without them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from scipy.fft import dct
from scipy.ndimage import binary_erosion, binary_fill_holes

from kinesep.analysis.editing import checked_labels
from kinesep.analysis.fitted import corrected
from kinesep.analysis.scoring import correlations
from kinesep.analysis.settings import settings_of
from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.methods.registry import METHODS, is_signed
from kinesep.numerics import spectrum
from kinesep.numerics.rows import unit_rows
from kinesep.options import resolve
from kinesep.prepare import confounds as tables
from kinesep.prepare.runs import run_labels, run_spans
from kinesep.prepare.signed import clean
from kinesep.sequence import as_sequence

# The haemodynamic response passes little above the one, and scanners drift below the other.
_FAST_HERTZ, _SLOW_HERTZ = 0.1, 0.005
_AIR = 0.15  # of a bright voxel
# Each feature, the most that a signal has of it, and what more of it is called.
_LIMITS = {
    "confound_r": (0.7, "follows a confound"),
    "edge_share": (0.6, "lies at the edge"),
    "fast_share": (0.5, "too fast"),
    "slow_share": (0.7, "a drift"),
}


def propose_noise(result: xr.Dataset, confounds: Any = None) -> xr.Dataset:
    """Which sources look like artefacts, by fixed rules. Look at them before you rely on it.

    Parameters
    ----------
    result : Dataset
        A result of a signed method, or of `separate_group`.
    confounds : DataArray, DataFrame or array, optional
        A row for each frame of the result. By default, the table that the fit was given.

    Returns
    -------
    Dataset
        For each source `is_noise`, the `reason`, and what they rest on: the `fast_share` and
        `slow_share` of its power, the `edge_share` of its map, and its largest `confound_r`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.fmri(sources=4, artefacts=True)
    >>> int(ks.propose_noise(ks.separate(study, "st-local", r_max=7)).is_noise.sum())
    3
    """
    if not is_signed(result):
        raise InputError("only the sources of a signed method are judged as signal or noise")
    runs = run_spans(run_labels(result["time"], None))
    features = {
        "confound_r": _tie(result, confounds, runs),
        "edge_share": _edge_share(result),
        **_spectral_shares(result, runs),
    }
    reasons = [
        ", ".join(words for name, (most, words) in _LIMITS.items() if features[name][at] > most)
        for at in range(result.sizes["source"])
    ]
    found = {"is_noise": [bool(reason) for reason in reasons], "reason": reasons, **features}
    labels = {"source": result["source"].values}
    return xr.Dataset({name: ("source", values) for name, values in found.items()}, labels)


def _spectral_shares(result: xr.Dataset, runs: tuple[slice, ...]) -> dict[str, np.ndarray]:
    """Steps between runs count as slow."""
    time, curves = result["time"], result["curves"].values
    step = np.median(np.diff(time.values)) * (1 if time.units == "s" else 2)
    fast = slow = np.zeros(len(curves))
    for run in runs:
        power = dct(curves[:, run], norm="ortho") ** 2
        hertz = np.arange(power.shape[1]) / (2 * power.shape[1] * step)
        fast = fast + power[:, hertz > _FAST_HERTZ].sum(axis=1)
        slow = slow + power[:, hertz < _SLOW_HERTZ].sum(axis=1)
    total = (curves**2).sum(axis=1)
    return {"fast_share": fast / total, "slow_share": slow / total}


def _edge_share(result: xr.Dataset) -> np.ndarray:
    """What lies in the brain's two outer voxels or beyond, over what an even map would have."""
    inside = result["mask"].values
    mean = result.get("mean_image", result["baseline"]).values
    # A scan that was not masked has air around the brain; one without its mean has only the mask.
    is_air = (mean < _AIR * np.quantile(mean[inside], 0.98)) & (mean[inside].min() >= 0)
    brain = binary_fill_holes((inside & ~is_air).squeeze()).reshape(inside.shape)
    # Where the field of view cuts the brain, there is no edge.
    edge = ~binary_erosion(brain, iterations=2, border_value=1)[inside]
    if inside.ndim < 2 or not 0 < (even := edge.mean()) < 0.9:
        return np.full(result.sizes["source"], np.nan)
    # The fourth power leaves out the noise around the map's own parts.
    strength = result["z_maps"].values[:, inside] ** 4
    return np.maximum(strength[:, edge].sum(axis=1) / strength.sum(axis=1) - even, 0) / (1 - even)


def _tie(result: xr.Dataset, given: Any, runs: tuple[slice, ...]) -> np.ndarray:
    if given is None and "confounds" in result:
        given = result["confounds"].sel(confound_row=result["time"].values)
    if given is None:
        return np.full(result.sizes["source"], np.nan)
    columns = tables.chosen(tables.as_table(given, result.sizes["time"]), "suspect")
    for run in runs:
        columns[run] -= columns[run].mean(axis=0)
    return np.abs(correlations(result["curves"].values, columns.T)).max(axis=1, initial=0)


def mark_noise(result: xr.Dataset, labels: Iterable[int] | None = None) -> xr.Dataset:
    """Say which sources are noise, for `cleaned`, `save_labels` and a .ica folder.

    Parameters
    ----------
    result : Dataset
        A result of a signed method.
    labels : list of int, optional
        Those of the noise; all others are signal. By default, as `propose_noise` has it.

    Returns
    -------
    Dataset
        The result with an `is_noise` coordinate.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.fmri(), "st-local", r_max=3)
    >>> ks.mark_noise(result, [2]).is_noise.values.tolist()
    [False, True, False]
    """
    if labels is None:
        marks = propose_noise(result)["is_noise"].values
    else:
        marks = np.isin(result["source"].values, checked_labels(result, labels))
    return result.assign_coords(is_noise=("source", marks))


def noise_marks(result: xr.Dataset) -> np.ndarray:
    if not is_signed(result) or "is_noise" not in result.coords:
        raise InputError("no source is marked; pass a signed result through mark_noise first")
    return result["is_noise"].values.astype(bool)


def cleaned(sequence: Any, result: xr.Dataset) -> xr.DataArray:
    """The study without its noise sources, and without what the fit's preparation removed.

    Each voxel is regressed on all the curves, and loses only the part of those marked as noise, as
    in FSL's fsl_regfilt. It keeps its mean, and is neither smoothed nor scaled.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    result : Dataset
        A result of `separate` for it, after `mark_noise`.

    Returns
    -------
    DataArray
        The frames that were fitted, in the study's units; `save` writes it. Voxels that were not
        fitted stay as they are.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.fmri(sources=4, artefacts=True)
    >>> ks.cleaned(study, ks.mark_noise(ks.separate(study, "st-local", r_max=7))).shape
    (200, 64, 64)
    """
    is_noise, settings = noise_marks(result), settings_of(result)
    sequence, method = ordered_like(as_sequence(sequence), result["mask"]), settings.pop("method")
    study = corrected(sequence, result)
    nuisances = clean(sequence, resolve(METHODS[method].options, settings, method)).study.nuisances
    curves = unit_rows(result["curves"].values).T
    noise, unmixing = curves[:, is_noise], np.linalg.pinv(curves)[is_noise]
    values, pixels = np.array(study.values).reshape(len(study), -1), np.flatnonzero(result["mask"])
    for span in spectrum.chunks(len(pixels)):
        chunk = values[:, pixels[span]].astype(float)
        chunk -= (mean := chunk.mean(axis=0))
        for run, basis, _ in nuisances:
            chunk[run] -= basis @ (basis.T @ chunk[run])
        values[:, pixels[span]] = mean + chunk - noise @ (unmixing @ chunk)
    return study.copy(data=values.reshape(study.shape))
