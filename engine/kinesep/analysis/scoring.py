"""Errors of estimated curves against true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.numerics.curves import cosines


def _curves(holder: Any) -> xr.DataArray:
    curves = holder["curves"] if isinstance(holder, xr.Dataset) else holder
    if not isinstance(curves, xr.DataArray):
        curves = xr.DataArray(np.atleast_2d(curves), dims=("source", "time"))
    return curves.transpose("source", "time")


def _to_peak(curves: np.ndarray) -> np.ndarray:
    peaks = np.abs(curves).max(axis=1, keepdims=True)
    return curves / np.where(peaks > 0, peaks, 1)


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r of each row of one matrix with each row of the other; 0 for a constant row."""
    return cosines(*(rows - rows.mean(axis=1, keepdims=True) for rows in (first, second)))


def match(cost: np.ndarray) -> np.ndarray:
    """A column for each row: one to one at the least total cost; a row left over takes its best."""
    from scipy.optimize import linear_sum_assignment

    chosen = cost.argmin(axis=1)
    rows, columns = linear_sum_assignment(cost)
    chosen[rows] = columns
    return chosen


def score(result: Any, truth: Any) -> xr.Dataset:
    """For each true source: its `match` among the estimates, and the `mse` and `mae` of its curve.

    Both take a Dataset with `curves`, or curves of shape (source, time). Each curve is divided by
    its peak; the errors are equation (27) of Tichý and Šmídl. Signed sources, which have
    `z_maps`, are matched whatever their sign, and get `curve_r` and `map_r`, their correlations.
    """
    estimated, true = _curves(result), _curves(truth)
    if isinstance(result, xr.Dataset) and result.attrs.get("options", {}).get("time_range"):
        true = true.sel(time=estimated["time"])
    if estimated.sizes["time"] != true.sizes["time"]:
        raise InputError(
            f"the estimate has {estimated.sizes['time']} frames and the truth {true.sizes['time']}"
        )
    wanted, found = _to_peak(true.values), _to_peak(estimated.values)
    signed = isinstance(result, xr.Dataset) and "z_maps" in result
    similarity = correlations(wanted, found)
    signs = np.where(signed & (similarity < 0), -1, 1)
    differences = wanted[:, None] - signs[:, :, None] * found
    cost, further = (differences**2).mean(axis=2), {}
    if signed:
        further["curve_r"] = np.abs(similarity)
        if isinstance(truth, xr.Dataset) and "images" in truth:
            truth = ordered_like(truth, result["mask"])
            maps = (part["images"].values[:, result["mask"].values] for part in (truth, result))
            further["map_r"] = np.abs(correlations(*maps))
        cost = -sum(further.values(), np.zeros_like(cost))
    pairs = np.arange(len(wanted)), match(cost)
    scores = {
        "match": estimated["source"].values[pairs[1]],
        "mse": (differences[pairs] ** 2).mean(axis=1),
        "mae": np.abs(differences[pairs]).mean(axis=1),
        **{name: values[pairs] for name, values in further.items()},
    }
    return xr.Dataset(
        {name: ("source", values) for name, values in scores.items()},
        coords={"source": true["source"].values},
    )


def paired_comparison(errors: Mapping[str, ArrayLike], reference: str) -> xr.Dataset:
    """Each method's errors over the same studies, against those of the `reference` method.

    Gives their `mean` and `std`, the mean and standard deviation of the paired `difference`
    (positive where the reference is better), and `p` of a paired two-tailed t-test.
    """
    from scipy.stats import ttest_rel

    if reference not in errors:
        raise InputError(f"reference must be one of {list(errors)}, not {reference!r}")
    lengths = {np.size(values) for values in errors.values()}
    if len(lengths) > 1 or min(lengths) < 2:
        raise InputError("every method needs one error for each of the same two or more studies")
    table = np.array([np.ravel(values) for values in errors.values()], float)
    base = table[list(errors).index(reference)]
    columns = {
        "mean": table.mean(axis=1),
        "std": table.std(axis=1, ddof=1),
        "difference": (table - base).mean(axis=1),
        "difference_std": (table - base).std(axis=1, ddof=1),
        "p": [ttest_rel(row, base).pvalue if (row != base).any() else np.nan for row in table],
    }
    return xr.Dataset(
        {name: ("algorithm", values) for name, values in columns.items()},
        {"algorithm": list(errors)},
    )
