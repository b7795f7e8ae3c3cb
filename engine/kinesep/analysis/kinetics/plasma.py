"""Plasma curves: from blood samples, or from a population."""

import re
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.units import conversion

HEMATOCRIT = 0.42
_COLUMNS = {
    "parent": r".*parent.?fraction",
    "plasma": r"plasma(.radioactivity|.activity)?",
    "whole blood": r"(whole.?)?blood(.radioactivity|.activity)?",
}


def column(samples: xr.Dataset, kind: str) -> xr.DataArray | None:
    names = [name for name in samples if re.fullmatch(_COLUMNS[kind], str(name), re.IGNORECASE)]
    found = samples[names[0]].dropna("time") if names else None
    return found if found is not None and len(found) else None


def holds_the_bolus(samples: xr.DataArray) -> bool:
    """Whether blood samples were taken early and often enough to be the input themselves.

    Parameters
    ----------
    samples : DataArray
        Along `time` in seconds.

    Returns
    -------
    bool
        True if they rise to their peak, and five or more lie in the first two minutes.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.holds_the_bolus(ks.parker([600, 1200, 1800]))
    False
    """
    return bool(samples.values.argmax() > 0 and (samples["time"].values < 120).sum() >= 5)


def parent_plasma(whole_blood: xr.DataArray, samples: xr.Dataset) -> xr.DataArray:
    """Whole blood times the samples' ratio of plasma to blood and their parent fraction.

    Both are joined by lines between samples, and held beyond them. The fraction starts at 1.

    Parameters
    ----------
    whole_blood : DataArray
        Along `time` in seconds: a measured curve, or what `scale_input` makes of an image's input
        and whole-blood samples.
    samples : Dataset
        What `read_blood` gives for a BIDS table with `plasma_radioactivity`,
        `whole_blood_radioactivity` and any `metabolite_parent_fraction`.

    Returns
    -------
    DataArray
        The input for `logan`, `one_tissue` and `two_tissue`.

    Examples
    --------
    >>> import kinesep as ks
    >>> text = "time_s,plasma,whole blood,parent fraction\\n60,3,2,0.5\\n600,3,2,0.2\\n"
    >>> ks.save_text(text, "blood.csv", overwrite=True)
    >>> samples = ks.read_blood("blood.csv")
    >>> ks.parent_plasma(samples["whole blood"], samples).values.round(2).tolist()
    [1.5, 0.6]
    """
    plasma, blood, parent = (column(samples, kind) for kind in ("plasma", "whole blood", "parent"))
    if plasma is None or blood is None:
        raise InputError("parent plasma needs samples of both plasma and whole blood")
    plasma, blood = xr.align(plasma, blood)
    if not (usable := (plasma.values > 0) & (blood.values > 0)).any():
        raise InputError("no sample has both plasma and whole blood above zero")
    factor = conversion(plasma.attrs.get("units", ""), blood.attrs.get("units", "")) or 1
    times, ratios = whole_blood["time"].values, plasma.values[usable] / blood.values[usable]
    scale = factor * np.interp(times, plasma["time"].values[usable], ratios)
    if parent is not None:
        fractions = parent.values / (100 if parent.attrs.get("units") == "%" else 1)
        if not ((fractions >= 0) & (fractions <= 1.05)).all():
            raise InputError("a parent fraction lies between 0 and 1, unless its unit is %")
        late = parent["time"].values > 0
        scale *= np.interp(times, [0, *parent["time"].values[late]], [1, *fractions[late]])
    return whole_blood.copy(data=whole_blood.values * scale).rename("parent plasma")


def parker(time: Any, arrival: float = 0, hematocrit: float = HEMATOCRIT) -> xr.DataArray:
    """The population's plasma curve of Parker et al. (2006), for 0.1 mmol/kg of gadolinium.

    Parameters
    ----------
    time : list of float
        In seconds.
    arrival : float
        When the bolus arrives, in seconds. It peaks 10 s later.
    hematocrit : float
        The share of the blood that is cells; 0 gives whole blood.

    Returns
    -------
    DataArray
        In mM.

    Examples
    --------
    >>> import kinesep as ks
    >>> round(ks.parker([10.2], hematocrit=0).item(), 1)
    6.1
    """
    times = np.asarray(time, float)
    minutes = np.maximum(times - arrival, 0) / 60
    blood = 1.050 * np.exp(-0.1685 * minutes) / (1 + np.exp(-38.078 * (minutes - 0.483)))
    for area, centre, width in ((0.809, 0.17046, 0.0563), (0.330, 0.365, 0.132)):
        blood += (
            area / width / np.sqrt(2 * np.pi) * np.exp(-(((minutes - centre) / width) ** 2) / 2)
        )
    values = blood * (times >= arrival) / (1 - hematocrit)
    return xr.DataArray(values, {"time": ("time", times, {"units": "s"})}, attrs={"units": "mM"})
