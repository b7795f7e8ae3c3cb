"""PAR/REC, MINC, AFNI and MGH, through nibabel."""

from pathlib import Path
from typing import Any

import h5py
import nibabel as nib
import numpy as np
import xarray as xr
from scipy.io import netcdf_file

from kinesep.errors import InputError
from kinesep.io.endings import suffix
from kinesep.io.request import Request, choose
from kinesep.io.timing import Timing, from_instants, from_step
from kinesep.sequence import build_sequence, check_size, study_attrs, without_single_slice

_AFNI_UNITS = {77001: "ms", 77002: "s"}


def read(file: Path, request: Request) -> xr.DataArray:
    image = _loaded(file)
    if len(image.shape) != 4:
        raise InputError(f"{file.name} is not a dynamic study: its shape is {image.shape}")
    is_minc = suffix(file) == ".mnc"
    check_size(image.shape, frames := image.shape[0 if is_minc else 3])
    chosen = _one_kind(image.header, request) if suffix(file) == ".par" else np.arange(frames)
    starts = durations = None
    if request.timing is None:
        timing = _minc_timing(file) if is_minc else _timing(image, chosen, request.time_units)
        starts, durations = timing or (None, None)
    values, affine = _oriented(file, image)
    values = values if np.array_equal(chosen, range(frames)) else values[chosen]
    return build_sequence(
        without_single_slice(values),
        starts=starts,
        durations=durations,
        attrs={"affine": affine},
    )


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    image = _loaded(file)
    check_size(image.shape)
    values, affine = _oriented(file, image)
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    return xr.DataArray(values, attrs=study_attrs({"affine": affine}))


def _loaded(file: Path) -> Any:
    if suffix(file) == ".par":
        # Philips' floating-point values can be compared between scans; the displayed ones cannot.
        return nib.load(file, mmap=False, scaling="fp", strict_sort=True)
    return nib.load(file, mmap=False)


def _oriented(file: Path, image: Any) -> tuple[np.ndarray, np.ndarray]:
    """MINC alone lists its slowest axis first."""
    values = image.get_fdata(dtype=np.float32, caching="unchanged")
    if suffix(file) == ".mnc":
        return values, image.affine[:, [2, 1, 0, 3]]
    return values.T, image.affine


def _one_kind(header: Any, request: Request) -> np.ndarray:
    """The volumes of one echo, image type and so on, in the order of their scans."""
    labels = header.get_volume_labels()
    scans = labels.pop("dynamic scan number", None)
    if scans is None:
        raise InputError("the PAR file is not a dynamic study: it has one dynamic scan")
    names = [", ".join(f"{key} {labels[key][n]}" for key in labels) for n in range(len(scans))]
    name = choose(
        dict.fromkeys(names), request.variable, "variable", "it has images of several kinds"
    )
    chosen = np.flatnonzero(np.array(names) == name)
    return chosen[np.argsort(scans[chosen])]


def _timing(image: Any, chosen: np.ndarray, units: str | None) -> Timing | None:
    header, stated = image.header, "ms"
    step = float(header.get_zooms()[3])
    if isinstance(image, nib.parrec.PARRECImage):
        began = header.image_defs["dyn_scan_begin_time"][header.get_sorted_slice_indices()]
        began = began.reshape(image.shape[3], -1).min(axis=1)[chosen]
        if (np.diff(began) > 0).all():
            return from_instants(began - began[0], "start")
        stated = "s"
    elif isinstance(image, nib.brikhead.AFNIImage):
        if "TAXIS_NUMS" not in header.info:
            return None
        stated = _AFNI_UNITS.get(header.info["TAXIS_NUMS"][2], "")
    return from_step(step, stated, units, len(chosen))


def _minc_timing(file: Path) -> Timing | None:
    """nibabel leaves out the axis of time."""
    opened: Any = h5py.File(file) if h5py.is_hdf5(file) else netcdf_file(file, mmap=False)
    with opened:
        if isinstance(opened, h5py.File):
            order = str(opened["minc-2.0/image/0/image"].attrs["dimorder"], "ascii").split(",")
            axes, frames = opened["minc-2.0/dimensions"], len(opened["minc-2.0/image/0/image"])
            times = {name: np.ravel(axes[name][()]) for name in axes}
            about = dict(axes["time"].attrs) if "time" in axes else {}
        else:
            axes = opened.variables
            order, frames = axes["image"].dimensions, axes["image"].shape[0]
            times = {name: np.ravel(axes[name].data) for name in axes if name.startswith("time")}
            about = vars(axes["time"]) if "time" in axes else {}
    if order[0] != "time":
        raise InputError(f"{file.name} is not a dynamic study: its first axis is not time")
    starts, widths = (times.get(name, np.empty(0)) for name in ("time", "time-width"))
    if len(starts) != frames:
        return from_step(
            float(about.get("step", 0)), "", None, frames, float(about.get("start", 0))
        )
    return (starts, widths) if len(widths) == frames else from_instants(starts, "start")
