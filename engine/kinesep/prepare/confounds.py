"""Tables of confounds, and which of their columns count."""

import re
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError

_MOTION = r"(trans|rot)_[xyz]"
_TISSUE = "csf|white_matter"
_MARKS = r"non_steady_state_outlier\d+"
# By fMRIPrep's names.
SETS = {
    "basic": f"{_MOTION}|{_TISSUE}|{_MARKS}",
    "motion": f"{_MOTION}|{_MARKS}",
    "full": rf"({_MOTION}|{_TISSUE})(_derivative1)?(_power2)?|motion_outlier\d+|{_MARKS}",
    "compcor": rf"{_MOTION}(_derivative1)?|a_comp_cor_0[0-4]|cosine\d+|{_MARKS}",
    "all": ".*",
    "none": "(?!)",
    "suspect": f"({_MOTION}|{_TISSUE})(_derivative1)?|framewise_displacement",
}


def as_table(given: Any, frames: int | None = None) -> xr.DataArray:
    """(time, confound) from a DataArray, a DataFrame or an array, or from one for each run."""
    if isinstance(given, str):
        raise InputError("confounds must be a table; read_confounds opens a file")
    if isinstance(given, list | tuple) and all(np.ndim(part) == 2 for part in given):
        parts = [as_table(part) for part in given]
        return as_table(xr.concat(parts, "time", join="outer", fill_value=0), frames)
    values = np.asarray(given)
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise InputError("confounds must be numbers, with a row for each frame")
    values = values.reshape(len(values), -1).astype(float)
    if frames is not None and len(values) != frames:
        raise InputError(
            f"confounds has {len(values)} rows, but the study has {frames} frames; "
            "several runs need a table each"
        )
    if np.isinf(values).any():
        raise InputError("confounds holds infinity")
    names = getattr(given, "columns", getattr(given, "confound", range(1, values.shape[1] + 1)))
    labels = {"confound": [str(name) for name in np.asarray(names)]}
    return xr.DataArray(values, labels, ("time", "confound"))


def chosen(table: xr.DataArray, which: str) -> np.ndarray:
    """(frames, columns). Any table but fMRIPrep's counts whole. Gaps get the column's mean."""
    names = [re.sub(r"\W+", "_", name.lower()) for name in table["confound"].values.tolist()]
    is_fmriprep = any(re.fullmatch(_MOTION, name) for name in names)
    pattern = SETS[which if is_fmriprep or which == "none" else "all"]
    values = table.values[:, [bool(re.fullmatch(pattern, name)) for name in names]]
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, values, means)


def recorded(table: xr.DataArray, times: np.ndarray) -> dict[str, tuple[tuple[str, ...], Any]]:
    """As a result keeps it: whole, though only some of these times may be fitted."""
    return {
        "confound": (("confound",), table["confound"].values),
        "confound_row": (("confound_row",), times),
        "confounds": (("confound_row", "confound"), table.values),
    }
