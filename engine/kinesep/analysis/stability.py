"""Whether each source comes back when the noise is different."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.alignment import likeness, shapes
from kinesep.analysis.fitted import fitted
from kinesep.analysis.scoring import match
from kinesep.analysis.settings import settings_of
from kinesep.analysis.trust import holds_sources
from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.numerics.binning import block_labels
from kinesep.numerics.rows import cosines
from kinesep.parallel import completed
from kinesep.prepare.flaws import flaws_of
from kinesep.separation import separate_quietly
from kinesep.sequence import as_sequence

# Neighbours share a sign, so that noise which is correlated in space stays so.
_TILE = 4
# A source scores half if merging it away would lose only this share of it.
_SLIGHT_LOSS = 0.05


def stability(
    sequence: Any, result: xr.Dataset, *, repeats: int = 4, rng: int = 0, executor: Any = None
) -> xr.DataArray:
    """Whether each source comes back when the noise is different.

    Each repeat adds the residual, with random signs, to one copy of the study and subtracts it from
    another. The copies then share the signal but have uncorrelated noise. Both are fitted afresh
    with as many sources, and a source scores the likeness of its two counterparts. A split can come
    back every time, so a source is also marked down if a stronger one could take it in.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    result : Dataset
        A result of `separate`.
    repeats : int
        The number of pairs of fits.
    rng : int
        The seed of every random choice.
    executor : executor, Dask client or str, optional
        Where the fits run: a `concurrent.futures` executor, a Dask client or a scheduler's address.
        By default, on this computer's cores.

    Returns
    -------
    DataArray
        From 0 to 1 for each source. The lowest are the first to doubt.

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> bool(ks.stability(discs, ks.separate(discs), repeats=1).min() > 0.8)
    True
    """
    if repeats < 1:
        raise InputError(f"repeats must be 1 or more, not {repeats}")
    job = partial(_agreement, ordered_like(as_sequence(sequence), result["mask"]), result)
    seeds = np.random.SeedSequence(rng).spawn(repeats)
    scores = dict(completed(job, seeds, executor))
    mean = np.mean([scores[index] for index in range(repeats)], axis=0) * _distinctness(result)
    if not holds_sources(sequence, result):
        mean[:] = 0  # a still image comes back every time
    return xr.DataArray(mean, result["source"].coords, "source", name="stability")


def _distinctness(result: xr.Dataset) -> np.ndarray:
    factors = *shapes(result["mask"].values, result), result["curves"].values
    sizes = np.prod([np.linalg.norm(rows, axis=1) for rows in factors], axis=0)
    by_image, by_curve = (cosines(rows, rows) for rows in factors)
    own, other = sizes[:, None], sizes
    # What a merger loses is the smaller of the two singular values of the pair's sum.
    total = own**2 + other**2 + 2 * own * other * by_image * by_curve
    product = (own * other) ** 2 * (1 - by_image**2) * (1 - by_curve**2)
    smaller = (total - np.sqrt(np.maximum(total**2 - 4 * product, 0))) / 2
    ranks = np.argsort(np.argsort(sizes))
    loss = (smaller / np.maximum(own**2, 1e-300)).min(
        axis=1, where=ranks > ranks[:, None], initial=1
    )
    loss = np.maximum(loss, 0)
    return loss * (1 + _SLIGHT_LOSS**2) / (loss + _SLIGHT_LOSS**2)


def _agreement(
    sequence: xr.DataArray, result: xr.Dataset, seed: np.random.SeedSequence
) -> np.ndarray:
    settings = settings_of(result)
    settings.pop("initial", None)
    settings.pop("blood_source", None)
    settings |= {name: result.sizes["source"] for name in ("r_max", "r_min") if name in settings}
    inside, first = result["mask"].values, sequence.indexes["time"].get_loc(result["time"].item(0))
    tiles = block_labels(np.ones_like(inside), _TILE if inside.ndim > 1 else 1).reshape(
        inside.shape
    )
    random, noise = np.random.default_rng(seed), np.zeros_like(sequence.values)
    for frame, model in enumerate(fitted(result).values, first):
        signs = random.choice(np.array([-1, 1], noise.dtype), tiles.max() + 1)
        np.multiply(sequence.values[frame] - model, signs[tiles], out=noise[frame], where=inside)
    # What was no measurement stays as it is, so that it is left out again.
    frames, samples = flaws_of(result)
    noise[first:][np.flatnonzero(frames)] = noise[first:][tuple(samples.T)] = 0
    fits = [
        separate_quietly(sequence.copy(data=way(sequence.values, noise)), **settings)
        for way in (np.add, np.subtract)
    ]
    found = [likeness(result, fit) for fit in fits]
    first, second = (match(-alike) for alike in found)
    own = np.arange(len(first))
    return np.minimum(
        likeness(*fits)[first, second], np.minimum(found[0][own, first], found[1][own, second])
    )
