"""NRRD, with the frame times that 3D Slicer gives its sequences."""

from pathlib import Path
from typing import Any

import nrrd
import numpy as np
import xarray as xr

from kinesep.errors import InputError, TimingError
from kinesep.io.request import Request
from kinesep.io.timing import Timing, from_instants, from_step, unit_of
from kinesep.sequence import build_sequence, check_size, study_attrs, without_single_slice

_IN_SPACE = ("domain", "space")
_SPACES = {
    **dict.fromkeys(("right-anterior-superior", "RAS"), (1, 1, 1)),
    **dict.fromkeys(("left-anterior-superior", "LAS"), (-1, 1, 1)),
    **dict.fromkeys(("left-posterior-superior", "LPS"), (-1, -1, 1)),
}


def read(file: Path, request: Request) -> xr.DataArray:
    header = _header(file)
    sizes = header["sizes"].tolist()
    others = [n for n, kind in enumerate(header.get("kinds", ())) if kind not in _IN_SPACE]
    if len(others) > 1 or len(sizes) not in (3, 4) or (len(sizes) == 3 and not others):
        raise InputError(f"{file.name} is not a dynamic study: its sizes are {sizes}")
    axis = others[0] if others else 3
    check_size(sizes, sizes[axis])
    timing = None if request.timing is not None else _timing(header, axis, request.time_units)
    starts, durations = timing or (None, None)
    values = np.moveaxis(nrrd.read(str(file))[0], axis, -1).T
    return build_sequence(
        np.ascontiguousarray(without_single_slice(values)),
        starts=starts,
        durations=durations,
        attrs=_geometry(header, axis),
    )


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    header = _header(file)
    check_size(header["sizes"].tolist())
    values = nrrd.read(str(file))[0].T
    values = values[0] if values.ndim == 3 and len(values) == 1 else values
    return xr.DataArray(values, attrs=study_attrs(_geometry(header, 3)))


def _header(file: Path) -> dict[str, Any]:
    header = nrrd.read_header(str(file))
    if not {"sizes", "type"} <= header.keys():
        raise InputError(f"{file.name} is cut short: it states no sizes or no type")
    # An uploaded header must not reach the server's other files.
    if any(len(Path(header.get(key, "")).parts) > 1 for key in ("data file", "datafile")):
        raise InputError(f"the data file that {file.name} names must lie beside it")
    return header


def _timing(header: dict[str, Any], axis: int, units: str | None) -> Timing | None:
    frames, name = header["sizes"][axis], "the list of frame times"
    labels = header.get("MultiVolume.FrameLabels") or header.get(f"axis {axis} index values")
    if not labels:
        step = header["spacings"][axis] if "spacings" in header else 0
        return from_step(step, header["units"][axis] if "units" in header else "", units, frames)
    try:
        times = np.array(labels.replace(",", " ").split(), float)
    except ValueError:
        return None
    stated = header.get("MultiVolume.FrameIdentifyingDICOMTagUnits")
    # Slicer numbers frames that it has no times for, and lists flip angles in the same place.
    if stated not in ("ms", "s", None) or (not stated and np.array_equal(times, range(frames))):
        return None
    if len(times) != frames:
        raise TimingError(f"{name} has {len(times)} entries for {frames} frames; give timing")
    return from_instants((times - times[0]) * unit_of(times[-1], units or stated, name), "start")


def _geometry(header: dict[str, Any], time_axis: int) -> dict[str, Any]:
    signs = _SPACES.get(header.get("space", ""))
    steps = [row for n, row in enumerate(header.get("space directions", ())) if n != time_axis]
    if signs is None or np.shape(steps) != (3, 3):
        return {}
    affine = np.eye(4)
    affine[:3] = np.column_stack([*steps, header.get("space origin", np.zeros(3))])
    return {"affine": np.diag([*signs, 1]) @ affine}
