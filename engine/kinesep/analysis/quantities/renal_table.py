"""The table of a renogram."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from kinesep.analysis.quantities.graphical import patlak_axes
from kinesep.analysis.quantities.kidney_boxes import SIDES
from kinesep.analysis.quantities.renogram import UPTAKE_WINDOW, renogram, split_function
from kinesep.analysis.quantities.timed_curves import quantity, timed
from kinesep.numerics.threads import at_work

RESEARCH_USE = "For research use only, not for diagnosis."


class Row(NamedTuple):
    """`doubts` are the separated and the ROI's uncertainty where there is no background."""

    label: str
    units: str
    factor: float  # to those units
    doubts: tuple[float, float]
    is_relative: bool = True  # whether they are shares of the value, or in its units


# The doubts were set so that they cover 95% of the errors on `phantoms.renal_patient`.
_SPLITS = {
    "integral": Row("Split function, integral", "%", 100, (2.6, 4.8), False),
    "patlak": Row("Split function, Patlak-Rutland", "%", 100, (2.9, 7.2), False),
}
_BOTH_VIEWS = {"integral": Row("Split function, geometric mean", "%", 100, (3.5, 8), False)}
_WHOLE_KIDNEY = {
    "time_to_peak": Row("Time to peak", "min", 1 / 60, (0.08, 0.11)),
    "half_time": Row("Half time", "min", 1 / 60, (0.14, 0.21)),
    "ratio_20_min_to_peak": Row("20 min / peak", "", 1, (0.037, 0.04), False),
    "nora": Row("NORA at 20 min", "", 1, (0.13, 0.19)),
    "output_efficiency": Row("Output efficiency at 20 min", "%", 100, (2.2, 17), False),
    "mean_transit_time": Row("Mean transit time, whole kidney", "min", 1 / 60, (0.085, 0.5)),
}
_PARENCHYMA = {
    "mean_transit_time": Row("Mean transit time, parenchyma", "min", 1 / 60, (0.19, 1.1))
}
_DIURETIC = {
    "diuretic_half_time": Row("Half time after furosemide", "min", 1 / 60, (0.2, 0.26)),
    "diuretic_remainder": Row("Left 20 min after furosemide", "%", 100, (6.5, 7.5), False),
}
_COLUMNS = ["quantity", "approach", "side", "value", "units", "note", "uncertainty"]


@at_work()
def renal_table(
    curves: xr.Dataset,
    *,
    time_zero: float | None = None,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
    furosemide: float | None = None,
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
    furosemide : float, optional
        When the diuretic was given, in seconds on the curves' clock. It adds the response to it.

    Returns
    -------
    DataFrame
        A row for each `quantity`, `approach` and `side`. Its `value` is in the row's `units`, or is
        NaN with a `note` that says why. The `uncertainty` is half of a 95% interval.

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
    whole_kidney = _WHOLE_KIDNEY | (_DIURETIC if furosemide is not None else {})
    ratios = curves["background_ratio"].values if "background_ratio" in curves else np.zeros(2)
    rows: list[tuple] = []

    def measured(
        part: xr.Dataset, objection: str, measure: Callable, *own: Any, **more: Any
    ) -> Any:
        if reason := objection in part.coords and part[objection].item():
            return dict.fromkeys([*_SPLITS, *whole_kidney], quantity(np.nan, "", reason))
        blood = part["blood"]
        if approach == "separated" and "no_blood" in part.coords and part["no_blood"].item():
            blood = blood.assign_attrs(kind="common")
        return measure(*own, blood, **timing, **more)

    def add(described: Mapping[str, Row], found: Mapping[Any, xr.DataArray], ratio: float) -> None:
        for name, row in described.items():
            value, note = row.factor * found[name].item(), found[name].attrs.get("reason", "")
            if not note and not curves.attrs.get("sides_known", True):
                note = "the view is unknown, and taken as posterior"
            # What lies over a kidney errs in proportion to how much of it there is.
            doubt = row.doubts[approach == "ROI"] * np.hypot(1, ratio)
            doubt *= abs(value) if row.is_relative else np.isfinite(value) or np.nan
            rows.append((row.label, approach, side, value, row.units, note, doubt))

    for approach in curves["approach"].values.tolist():
        both = curves.sel(approach=approach)
        left = measured(both, "no_split", split_function, *both["kidney"].sel(side=list(SIDES)))
        right = {name: share.copy(data=1 - share.values) for name, share in left.items()}
        if "anterior" in both:
            front = measured(
                both, "no_split", split_function, *both["anterior"].sel(side=list(SIDES))
            )
            mean = _geometric_mean(left["integral"], front["integral"])
        for side, split, ratio in zip(SIDES, (left, right), ratios, strict=True):
            part = both.sel(side=side)
            # Their harmonic mean is about all of the background over both kidneys' counts.
            add(_SPLITS, split, 2 * ratios.prod() / (ratios.sum() or 1))
            if "anterior" in both:
                own = mean if side == SIDES[0] else mean.copy(data=1 - mean.values)
                add(_BOTH_VIEWS, {"integral": own}, 2 * ratios.prod() / (ratios.sum() or 1))
            found = measured(part, "no_kidney", renogram, part["kidney"], furosemide=furosemide)
            add(whole_kidney, found, ratio)
            if approach == "separated":
                add(
                    _PARENCHYMA,
                    measured(part, "no_parenchyma", renogram, part["parenchyma"]),
                    ratio,
                )
            elif "outer" in part:
                add(_PARENCHYMA, measured(part, "no_kidney", renogram, part["outer"]), ratio)
    return pd.DataFrame(rows, columns=_COLUMNS)


def _geometric_mean(back: xr.DataArray, front: xr.DataArray) -> xr.DataArray:
    """The left kidney's share of the geometric means, from its share in each view."""
    if reason := back.attrs.get("reason"):
        return quantity(np.nan, "", reason)
    if not 0 < front.item() < 1:
        return quantity(np.nan, "", "a kidney cannot be measured from the front")
    left, right = (
        (back.item() * front.item()) ** 0.5,
        ((1 - back.item()) * (1 - front.item())) ** 0.5,
    )
    return quantity(left / (left + right), "", "")


def renal_frames(
    curves: xr.Dataset,
    *,
    time_zero: float | None = None,
    uptake_window: tuple[float, float] = UPTAKE_WINDOW,
) -> pd.DataFrame:
    """What the table of a renogram rests on, frame by frame.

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
        A row for each `approach`, `side` and `time`, in seconds after `time_zero`. It holds the
        `kidney`, `parenchyma` and `blood`, the Patlak plot's `patlak_x` in seconds and `patlak_y`,
        and whether the frame is `in_window`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=64)
    >>> int(ks.renal_frames(ks.renal_curves(study, ks.separate(study))).in_window.sum())
    24
    """
    zero, tables = curves.attrs["time_zero"] if time_zero is None else time_zero, []
    for approach, side in product(curves["approach"].values.tolist(), SIDES):
        part = curves.sel(approach=approach, side=side)
        blood = timed(part["blood"], "the blood", zero)
        own = part[["kidney", "parenchyma" if approach == "separated" else "outer"]]
        both = timed(own.to_dataarray(), "the kidney", zero)
        x, y = patlak_axes(both[:, 0], blood)
        columns = {"approach": approach, "side": side, "time": both["time"].values}
        columns |= {"kidney": both.values[:, 0], "parenchyma": both.values[:, 1]}
        tables.append(pd.DataFrame(columns | {"blood": blood.values, "patlak_x": x, "patlak_y": y}))
    frames = pd.concat(tables, ignore_index=True)
    return frames.assign(in_window=frames["time"].between(*uptake_window))
