"""Which sources of several results are the same."""

import math
from collections.abc import Sequence

import numpy as np
import xarray as xr

from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.numerics.binning import Blocks
from kinesep.numerics.rows import cosines, matches

_MOST_BLOCKS = 20_000


def shapes(inside: np.ndarray, *results: xr.Dataset) -> list[np.ndarray]:
    """Each result's images as means over small blocks, so that noise does not hide a likeness."""
    side = math.ceil((inside.sum() / _MOST_BLOCKS) ** (1 / inside.ndim))
    blocks = Blocks(inside, max(side, min(inside.ndim, 2)))
    pixels = np.flatnonzero(inside)
    flat = (result["images"].values.reshape(-1, inside.size) for result in results)
    return [blocks.means(images.take(pixels, axis=1)).astype(float) for images in flat]


def likeness(first: xr.Dataset, second: xr.Dataset) -> np.ndarray:
    """For each pair of sources, the cosine of their images times that of their curves."""
    second = ordered_like(second, first["mask"])
    if first["mask"].shape != second["mask"].shape:
        raise InputError("the results are of studies with different shapes")
    shared = first["mask"].values & second["mask"].values
    if not shared.any():
        return np.zeros((first.sizes["source"], second.sizes["source"]))
    images = cosines(*shapes(shared, first, second))
    _, i, j = np.intersect1d(first["time"].values, second["time"].values, return_indices=True)
    curves = cosines(first["curves"].values[:, i], second["curves"].values[:, j])
    return np.maximum(images * curves, 0)


def align(results: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """Relabel results so that like sources share a label, and with it a colour.

    Parameters
    ----------
    results : list of Dataset
        Results for one study.

    Returns
    -------
    list of Dataset
        The first keeps its labels. Each source's own label stays in `fit_label`.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.align([result, result.assign_coords(source=[7, 8, 9])])[1].source.values.tolist()
    [1, 2, 3]
    """
    aligned: list[xr.Dataset] = []
    examples: list[xr.Dataset] = []
    known: list[int] = []
    for result in results:
        labels = result["source"].values.copy()
        if examples:
            alike = np.vstack([likeness(example, result) for example in examples])
            labels[:] = 0
            for row, column in matches(alike):
                labels[column] = known[row]
            labels[labels == 0] = max(known) + 1 + np.arange((labels == 0).sum())
        relabelled = result.assign_coords(
            fit_label=("source", result["source"].values), source=labels
        )
        if new := [label for label in labels.tolist() if label not in known]:
            examples.append(relabelled[["images", "curves", "mask"]].sel(source=new))
            known += new
        aligned.append(relabelled)
    return aligned
