"""One study fitted with every combination of some options."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.analysis.alignment import align
from kinesep.analysis.fitted import corrected, fitted
from kinesep.errors import InputError
from kinesep.methods.registry import DEFAULT_METHOD, method_named
from kinesep.options import resolve
from kinesep.parallel import completed
from kinesep.separation import separate_quietly
from kinesep.sequence import as_sequence

MAX_CELLS = 10_000
_VALUES_AT_ONCE = 2_000_000
_MODEL = (
    "images",
    "curves",
    "baseline",
    "decay_factor",
    "t1_map",
    "removed_images",
    "removed_curves",
)
_KEPT = ("images", "curves", "images_std", "curves_std", "z_maps", "input_function", "kernels")


def _cells(grid: Mapping[str, list[Any]], fixed: dict[str, Any]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if not values or not all(map(np.isscalar, values)) or len(set(values)) < len(values):
            raise InputError(f"the sweep of {name} needs a list of different numbers or words")
    if not 0 < (count := int(np.prod([len(v) for v in grid.values()]))) * bool(grid) <= MAX_CELLS:
        raise InputError(f"a sweep has from 1 to {MAX_CELLS:,} cells, not {count * bool(grid):,}")
    cells = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    for cell in cells:
        options = fixed | cell
        method = method_named(options.pop("method"))
        resolve(method.options, options, method.name)
    return cells


def _listed(grid: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    return {
        name: [values]
        if np.isscalar(values)
        else [getattr(v, "item", lambda v=v: v)() for v in values]
        for name, values in grid.items()
    }


def _fit(
    sequence: xr.DataArray, fixed: dict[str, Any], refusals: bool, cell: dict[str, Any]
) -> Any:
    try:
        result = separate_quietly(sequence, **fixed | cell)
    except InputError as refusal:
        if refusals:
            return refusal
        raise
    return result.assign(unexplained=unexplained(sequence, result))


def unexplained(sequence: xr.DataArray, result: xr.Dataset) -> float:
    """The norm of the residual over what it would be with no sources, on the fitted pixels."""
    inside, study = result["mask"].values, corrected(sequence, result).values
    (bounds,) = ndimage.find_objects(inside.view(np.uint8))
    place = dict(zip(result["mask"].dims, bounds, strict=True))
    inside, squares = inside[bounds], np.zeros(2)
    result = result.drop_vars(set(result.variables) - {*_MODEL, "time", "frame_duration"})
    result, study = result.isel(place), study[(slice(None), *bounds)]
    step = 1 + _VALUES_AT_ONCE // inside.size
    for first in range(0, len(study), step):
        part = result.isel(time=slice(first, first + step))
        without_sources = part.isel(source=[0]).assign(curves=lambda one: 0 * one["curves"])
        for index, model in enumerate((part, without_sources)):
            residual = np.where(inside, study[first : first + step] - fitted(model).values, 0)
            by_frame = np.square(residual, dtype=float).reshape(len(residual), -1).sum(axis=1)
            squares[index] += part["frame_duration"].values @ by_frame
    return float(np.sqrt(squares[0] / squares[1]))


def iterate_sweep(
    sequence: Any,
    grid: Mapping[str, Iterable[Any]],
    method: str = DEFAULT_METHOD,
    executor: Any = None,
    *,
    refusals: bool = False,
    **options: Any,
) -> Iterator[tuple[dict[str, Any], Any]]:
    """The cells of a `sweep`, as each finishes.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    grid : dict
        For each option to sweep, the list of its values.
    method : str
        A name in `METHODS`.
    executor : executor, Dask client or str, optional
        Where the fits run: a `concurrent.futures` executor, a Dask client or a scheduler's address.
        By default, on this computer's cores.
    refusals : bool
        Whether a cell that cannot be fitted gives its `InputError` in place of a result, so that
        the sweep goes on.
    **options
        The options that stay fixed, as for `separate`.

    Returns
    -------
    iterator of (dict, Dataset)
        The cell's swept options, and its result. Stop iterating to cancel.

    Examples
    --------
    >>> import kinesep as ks
    >>> [cell for cell, fit in ks.iterate_sweep(ks.phantoms.three_discs(), {"r_max": [2]})]
    [{'r_max': 2}]
    """
    fixed = {"method": method, **options}
    cells, job = _cells(_listed(grid), fixed), partial(_fit, as_sequence(sequence), fixed, refusals)
    return ((cells[index], result) for index, result in completed(job, cells, executor))


def sweep(
    sequence: Any,
    grid: Mapping[str, Iterable[Any]],
    method: str = DEFAULT_METHOD,
    executor: Any = None,
    **options: Any,
) -> xr.Dataset:
    """Fit a study with every combination of some options.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    grid : dict
        For each option to sweep, the list of its values.
    method : str
        A name in `METHODS`.
    executor : executor, Dask client or str, optional
        Where the fits run: a `concurrent.futures` executor, a Dask client or a scheduler's address.
        By default, on this computer's cores.
    **options
        The options that stay fixed, as for `separate`.

    Returns
    -------
    Dataset
        With a dimension for each option in `grid`. Sources are aligned across cells, and are NaN
        where a cell lacks one; `fit_label` is a source's label in that cell's own fit. Each cell
        has its `n_sources`, `n_iter`, `converged` and `unexplained`, the relative size of its
        residual.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.sweep(ks.phantoms.three_discs(), {"r_max": [2, 3]}).n_sources.values.tolist()
    [2, 3]
    """
    grid = _listed(grid)
    finished = {
        tuple(cell.values()): result
        for cell, result in iterate_sweep(sequence, grid, method, executor, **options)
    }
    order = list(itertools.product(*grid.values()))
    # The fullest cell comes first, so that the others find all of their sources in it.
    fullest_first = sorted(order, key=lambda cell: -finished[cell].sizes["source"])
    aligned = dict(
        zip(fullest_first, align([finished[cell] for cell in fullest_first]), strict=True)
    )
    stacked = xr.concat(
        [_summary(aligned[cell]) for cell in order],
        "cell",
        join="outer",
        coords="minimal",
        compat="override",
        combine_attrs="drop_conflicts",
    )
    shape = [len(values) for values in grid.values()]
    variables = {
        name: ((*grid, *v.dims[1:]), v.values.reshape(*shape, *v.shape[1:]), v.attrs)
        for name, v in stacked.items()
    }
    if clash := grid.keys() & variables.keys():
        raise InputError(f"{clash.pop()} cannot be swept")
    return xr.Dataset(variables, {**stacked.coords, **grid}, stacked.attrs)


def _summary(result: xr.Dataset) -> xr.Dataset:
    kept = [name for name in (*_KEPT, "unexplained") if name in result]
    summary = result[kept].drop_vars("source_name", errors="ignore").reset_coords("fit_label")
    summary.attrs = {name: result.attrs[name] for name in ("method", "version")}
    return summary.assign(
        n_sources=result.sizes["source"], n_iter=result.n_iter, converged=result.converged
    )
