"""How a study's pixels lie in the patient."""

import numpy as np
import xarray as xr

from kinesep.axes import upright
from kinesep.sequence import UNKNOWN_VIEW, space_of

# Where each axis of a NIfTI affine starts and ends.
_ENDS = (("L", "R"), ("P", "A"), ("I", "S"))


def pixel_size(data: xr.DataArray | xr.Dataset) -> dict[str, float] | None:
    """The distance between pixels along each axis of space.

    Parameters
    ----------
    data : DataArray or Dataset
        A study with time first, or a result.

    Returns
    -------
    dict or None
        Millimetres by the axis's name, from the affine. None where there is no affine.

    Examples
    --------
    >>> import kinesep as ks
    >>> import numpy as np
    >>> study = ks.phantoms.three_discs().sequence.assign_attrs(affine=np.diag([2, 3, 5, 1]))
    >>> ks.pixel_size(study)
    {'y': 3.0, 'x': 2.0}
    """
    if "affine" not in data.attrs:
        return None
    sizes = np.linalg.norm(np.reshape(data.attrs["affine"], (4, 4))[:3, :3], axis=0)
    dims = space_of(upright(data if isinstance(data, xr.DataArray) else data["images"]))
    return {dim: float(sizes[len(dims) - 1 - at]) for at, dim in enumerate(dims)}


def sides(data: xr.DataArray | xr.Dataset) -> tuple[str, str] | None:
    """Which of the patient's sides lie at the left and the right edge of a picture.

    Parameters
    ----------
    data : DataArray or Dataset
        A study or a result.

    Returns
    -------
    (str, str) or None
        Such as ("L", "R"), or ("A", "P") for a sagittal slice. None where neither a view nor an
        affine says.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.sides(ks.phantoms.renogram(size=32).sequence)
    ('L', 'R')
    """
    view = str(data.attrs.get("view", ""))
    if view.startswith(("anterior", "posterior")):
        return ("R", "L") if view.startswith("anterior") else ("L", "R")
    if "affine" not in data.attrs or view.startswith(("detector", UNKNOWN_VIEW)):
        return None
    across = np.reshape(data.attrs["affine"], (4, 4))[:3, 0]
    axis = int(np.abs(across).argmax())
    start, end = _ENDS[axis]
    return (start, end) if across[axis] > 0 else (end, start)
