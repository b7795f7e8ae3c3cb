"""The table of a renogram."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from kinesep.analysis.quantities.kidney_boxes import SIDES
from kinesep.analysis.quantities.renogram import UPTAKE_WINDOW, renogram, split_function
from kinesep.analysis.quantities.timed_curves import quantity

RESEARCH_USE = "For research use only, not for diagnosis."
# For each quantity, its label, its unit in the table, and the factor to that unit.
_SPLITS = {
    "integral": ("Split function, integral", "%", 100),
    "patlak": ("Split function, Patlak-Rutland", "%", 100),
}
_WHOLE_KIDNEY = {
    "time_to_peak": ("Time to peak", "min", 1 / 60),
    "half_time": ("Half time", "min", 1 / 60),
    "ratio_20_min_to_peak": ("20 min / peak", "", 1),
    "nora": ("NORA at 20 min", "", 1),
    "output_efficiency": ("Output efficiency at 20 min", "%", 100),
    "mean_transit_time": ("Mean transit time, whole kidney", "min", 1 / 60),
}
_PARENCHYMA = {"mean_transit_time": ("Mean transit time, parenchyma", "min", 1 / 60)}

Rows = Mapping[str, tuple[str, str, float]]


def renal_table(
    curves: xr.Dataset,
    *,
    time_zero: float | None = None,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
) -> pd.DataFrame:
    """The quantities of a renogram, for both kidneys and both approaches.

    Parameters
    ----------
    curves : Dataset
        What `renal_curves` returns.
    time_zero : float, optional
        The injection, in seconds on the curves' clock. By default, the tracer's arrival.
    uptake_window : (float, float)
        Its start and end, in seconds after `time_zero`.

    Returns
    -------
    DataFrame
        A row for each `quantity`, `approach` and `side`. Its `value` is in the row's `units`, or is
        NaN with a `note` that says why.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> result = ks.separate(study)
    >>> ks.renal_table(ks.renal_curves(study, result)).quantity[0]
    'Split function, integral'
    """
    time_zero = curves.attrs.get("time_zero") if time_zero is None else time_zero
    timing = {"time_zero": time_zero, "uptake_window": uptake_window}
    rows = []

    def measured(part: xr.Dataset, objection: str, measure: Callable, *own: xr.DataArray) -> Any:
        if reason := objection in part.coords and part[objection].item():
            return dict.fromkeys([*_SPLITS, *_WHOLE_KIDNEY], quantity(np.nan, "", reason))
        return measure(*own, part["blood"], **timing)

    def add(described: Rows, found: Mapping[Any, xr.DataArray], *place: str) -> None:
        for name, (label, units, factor) in described.items():
            note = found[name].attrs.get("reason", "")
            rows.append((label, *place, factor * found[name].item(), units, note))

    for approach in curves["approach"].values.tolist():
        both = curves.sel(approach=approach)
        left = measured(both, "no_split", split_function, *both["kidney"].sel(side=list(SIDES)))
        right = {name: share.copy(data=1 - share.values) for name, share in left.items()}
        for side, split in zip(SIDES, (left, right), strict=True):
            part = both.sel(side=side)
            add(_SPLITS, split, approach, side)
            add(
                _WHOLE_KIDNEY, measured(part, "no_kidney", renogram, part["kidney"]), approach, side
            )
            if approach == "separated":
                found = measured(part, "no_parenchyma", renogram, part["parenchyma"])
                add(_PARENCHYMA, found, approach, side)
    return pd.DataFrame(rows, columns=["quantity", "approach", "side", "value", "units", "note"])
