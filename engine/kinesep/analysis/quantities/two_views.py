"""Kidneys seen from both sides. They are found and separated from behind, where they show best."""

from typing import TypeVar

import numpy as np
import xarray as xr

from kinesep.sequence import VIEW

Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)


def from_behind(data: Labelled) -> Labelled:
    """The posterior view of a study or a result that has two. It stays mirrored."""
    if VIEW not in data.dims:
        return data
    data = data.sel({VIEW: "posterior"}, drop=True)
    if box := data.attrs.get("options", {}).get("box"):
        return data.assign_attrs(options=data.attrs["options"] | {"box": box[-2:]})
    return data


def front_over_back(
    pixels: np.ndarray, stages: np.ndarray, blood: np.ndarray, durations: np.ndarray
) -> float:
    """How many counts a kidney gives from the front for each from behind.

    `pixels` (frames, pixels) are those in front of it, and `stages` (2, frames) the curves of its
    parenchyma and pelvis from behind. Blood and the liver, which gathers it, lie over it there.
    """
    known = np.c_[stages.T, blood, np.cumsum(blood * durations)]
    total = pixels.sum(axis=1)
    weights = np.sqrt(durations / (np.abs(total) + 0.3 * np.abs(total).max() + 1e-30))
    return float(np.linalg.lstsq(known * weights[:, None], total * weights)[0][0])
