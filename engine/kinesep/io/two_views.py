"""Anterior and posterior as one study."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.geometry import pixel_size
from kinesep.sequence import VIEW, VIEWS

BOTH = "both"


def paired(studies: Sequence[xr.DataArray]) -> xr.DataArray:
    """The posterior view is mirrored onto the anterior, whose place in space the pair takes."""
    by_side = {str(study.attrs.get("view", "")).partition(",")[0]: study for study in studies}
    if len(studies) != 2 or by_side.keys() != set(VIEWS):
        found = ", ".join(sorted(side if side in VIEWS else "another view" for side in by_side))
        raise InputError(f"both views needs one anterior and one posterior study, not: {found}")
    front, back = (by_side[side] for side in VIEWS)
    if front.ndim != 3 or front.shape != back.shape:
        raise InputError(
            f"the views must be planar and of one shape, not {front.shape} and {back.shape}"
        )
    sizes = [list((pixel_size(each) or {}).values()) or [0, 0] for each in (front, back)]
    slack = 0.1 * front["frame_duration"].values
    for what, same in {
        "timing": all(
            (np.abs(front[n].values - back[n].values) <= slack).all()
            for n in ("time", "frame_duration")
        ),
        "unit": front.attrs.get("units") == back.attrs.get("units"),
        "pixel size": np.allclose(sizes[0], sizes[1], rtol=0.01),
    }.items():
        if not same:
            raise InputError(f"the anterior and the posterior view differ in {what}")
    values = np.stack([front.values, back.values[..., ::-1]], axis=1)
    coords = {**front["time"].coords, VIEW: list(VIEWS)}
    return xr.DataArray(
        values, coords, ("time", VIEW, "y", "x"), attrs=front.attrs | {"view": ", ".join(VIEWS)}
    )
