"""Errors of estimated curves against true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.methods.registry import is_signed
from kinesep.numerics.rows import cosines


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
    """Errors of estimated curves against true ones, matched one to one.

    Each curve is divided by its peak; the errors are equation (27) of Tichý and Šmídl. Signed
    sources are matched whatever their sign.

    Parameters
    ----------
    result : Dataset or array
        A Dataset with `curves`, or curves of shape (source, time).
    truth : Dataset or array
        The same for the truth, such as a phantom.

    Returns
    -------
    Dataset
        For each true source, its `match` among the estimates, `mse` and `mae`. Signed sources also
        get the correlations `curve_r` and `map_r`.

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> bool(ks.score(ks.separate(discs), discs).mse.max() < 0.002)
    True
    """
    estimated, true = _curves(result), _curves(truth)
    if isinstance(result, xr.Dataset) and result.attrs.get("options", {}).get("time_range"):
        true = true.sel(time=estimated["time"])
    if estimated.sizes["time"] != true.sizes["time"]:
        raise InputError(
            f"the estimate has {estimated.sizes['time']} frames and the truth {true.sizes['time']}"
        )
    wanted, found = _to_peak(true.values), _to_peak(estimated.values)
    signed = is_signed(result)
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
    """Compare methods by their errors on the same studies.

    Parameters
    ----------
    errors : dict
        For each method, one error for each study.
    reference : str
        The method to compare the others with.

    Returns
    -------
    Dataset
        Each method's `mean` and `std`, the paired `difference` (positive where the reference is
        better) with its `difference_std`, and `p` of a paired two-tailed t-test.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.paired_comparison({"a": [1, 2, 3], "b": [2, 4, 6]}, "a").difference.values.tolist()
    [0.0, 2.0]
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
