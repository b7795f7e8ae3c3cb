"""NIfTI, with a BIDS sidecar. Its axes (i, j, k, t) are the sequence's (x, y, z, time)."""

import gzip
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import xarray as xr
from nibabel.arrayproxy import ArrayProxy

from kinesep.analysis.editing import caveats, outcome
from kinesep.analysis.names import source_names
from kinesep.errors import InputError, TimingError
from kinesep.io.bids import fields_of
from kinesep.io.endings import stem
from kinesep.io.formats import beside
from kinesep.io.nuclides import half_life_of
from kinesep.io.request import Request
from kinesep.io.sif import read_sif
from kinesep.io.timing import from_sidecar, from_step, injection_of
from kinesep.methods.registry import is_signed
from kinesep.sequence import (
    UNKNOWN_VIEW,
    build_sequence,
    check_size,
    study_attrs,
    without_single_slice,
)

_SIDECAR_ATTRS = {
    "Units": "units",
    "View": "view",
    "ImageDecayCorrected": "decay_corrected",
    "RadionuclideHalfLife": "half_life",
    "FlipAngle": "flip_angle",
    "RepetitionTimeExcitation": "repetition_time",
}


def sidecar_of(file: Path) -> Path:
    return file.with_name(f"{stem(file)}.json")


def read(file: Path, request: Request) -> xr.DataArray:
    image: Any = nib.load(file)
    # Programs built on ITK put the frames on the fifth axis.
    axes = [axis for axis, size in enumerate(image.shape) if axis > 2 and size > 1]
    if axes not in ([3], [4]):
        raise InputError(f"{file.name} is not a dynamic study: its shape is {image.shape}")
    check_size(image.shape, frames := image.shape[axes[0]])
    fields = fields_of(file)
    attrs, timing = attrs_of(image, fields), None
    if request.timing is None:
        timing = from_sidecar(fields, frames, request.time_units)
        if timing and not fields.keys() & {"FrameTimesStart", "VolumeTiming"}:
            _check_step(image, axes[0], timing[1][0])
        if not timing and (found := beside(file, (".sif",))):
            timing, half_life = read_sif(found[0])
            attrs["half_life"] = attrs["half_life"] or half_life
            if len(timing[0]) != frames:
                raise TimingError(
                    f"{found[0].name} has {len(timing[0])} frames, the image {frames}"
                )
        first = float(image.header.get("toffset", 0))
        timing = timing or from_step(*_step(image, axes[0]), request.time_units, frames, first)
    starts, durations = timing or (None, None)
    values = _values(image).reshape(frames, *image.shape[2::-1])
    if (gain := decay_gain(fields)) != 1:
        values = values * gain
    return build_sequence(
        without_single_slice(values),
        starts=starts,
        durations=durations,
        attrs=attrs,
    )


def attrs_of(image: Any, fields: dict[str, Any]) -> dict[str, Any]:
    attrs = {name: fields[key] for key, name in _SIDECAR_ATTRS.items() if key in fields}
    for name in ("flip_angle", "repetition_time"):
        if not isinstance(attrs.get(name), int | float):  # BIDS allows a list, one for each frame
            attrs.pop(name, None)
    if not (image.header.get("sform_code", 0) or image.header.get("qform_code", 0)):
        attrs.setdefault("view", UNKNOWN_VIEW)
    return attrs | {"affine": image.affine, "half_life": _half_life(fields)}


def _half_life(fields: dict[str, Any]) -> float | None:
    stated = fields.get("RadionuclideHalfLife")
    named = half_life_of(fields.get("TracerRadionuclide"))
    return named or (stated if isinstance(stated, int | float) else None)


def decay_gain(fields: dict[str, Any]) -> float:
    """From a decay correction to the sidecar's own moment to one to the injection."""
    moment, half_life = fields.get("ImageDecayCorrectionTime"), _half_life(fields)
    if fields.get("ImageDecayCorrected") is True and half_life and isinstance(moment, int | float):
        return float(2 ** ((moment - injection_of(fields)) / half_life))
    return 1.0


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    image: Any = nib.load(file)
    check_size(image.shape)
    values = _values(image)
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    return xr.DataArray(values, attrs=study_attrs({"affine": image.affine}))


def _values(image: Any) -> np.ndarray:
    proxy = image.dataobj
    if proxy.dtype.kind not in "biuf":
        raise InputError(f"the image holds {proxy.dtype} values, not real numbers")
    dtype = np.float64 if proxy.dtype == np.float64 else np.float32
    layout = proxy.shape, proxy.dtype, proxy.offset, proxy.slope, proxy.inter
    opener: Any = gzip.open if str(proxy.file_like).lower().endswith(".gz") else open
    with opener(proxy.file_like, "rb") as stream:
        values = np.asarray(ArrayProxy(stream, layout, mmap=False), dtype)
        # Only reading on to the end makes gzip compare its checksum.
        stream.read(2**20)
    return values.T


def _step(image: Any, axis: int) -> tuple[float, str]:
    """The header's time step, and its unit if it states one."""
    header = image.header
    steps = [float(str(step)) for step in header.get_zooms()[3 : axis + 1]]
    stated = header.get_xyzt_units()[1] if hasattr(header, "get_xyzt_units") else "unknown"
    if axis > 3:
        steps = [step for step in steps if step not in (0, 1)]
    if not steps or stated in ("hz", "ppm", "rads"):
        return 0, ""
    return steps[-1], {"sec": "s", "msec": "ms", "usec": "usec"}.get(stated, "")


def _check_step(image: Any, axis: int, repetition: float) -> None:
    step, _ = _step(image, axis)
    # A header's unit is often wrong, and 1 is what a writer leaves when it is told nothing.
    if step not in (0, 1) and not np.isclose(step, repetition * np.logspace(0, 6, 3), 0.01).any():
        raise TimingError(
            f"the sidecar's RepetitionTime is {repetition:g} s, but the header's time step is "
            f"{step:g}. Mend one, or give timing"
        )


_MARKS = ("is_noise", "task_correlation", "task_delay")


def render_stack(
    stack: xr.DataArray,
    attrs: Mapping[Any, Any],
    step: float = 0,
    about: Mapping[str, Any] | None = None,
) -> bytes:
    """Images along the first dimension, as the volumes of one file that lies as `attrs` say."""
    values = stack.values.reshape(len(stack), *(1, 1, *stack.shape[1:])[-3:])
    # Without an affine, x runs to the patient's right, but in a view from the front.
    across = -1.0 if str(attrs.get("view")).startswith("anterior") else 1.0
    affine = attrs.get("affine", np.diag([across, 1, 1, 1]))
    image = nib.Nifti1Image(values.T, np.reshape(affine, (4, 4)))
    image.header.set_xyzt_units("mm", "sec" if step else None)
    image.header["pixdim"][4] = step
    if about:
        image.header["descrip"] = f"Kinesep: {about['outcome']}"
        if "threshold" in about:  # viewers start with this range
            image.header["cal_min"] = about["threshold"]
            image.header["cal_max"] = max(values.max(), about["threshold"])
        image.header.extensions.append(
            nib.nifti1.Nifti1Extension("comment", json.dumps(about).encode())
        )
    return image.to_bytes()


def compressed(image: bytes) -> bytes:
    return gzip.compress(image, compresslevel=1, mtime=0)


def render_sequence(sequence: xr.DataArray) -> tuple[bytes, bytes]:
    """The image and its sidecar."""
    fields = {key: sequence.attrs[n] for key, n in _SIDECAR_ATTRS.items() if n in sequence.attrs}
    if "ImageDecayCorrected" in fields:
        fields["ImageDecayCorrected"] = bool(fields["ImageDecayCorrected"])
    time, durations, step = sequence["time"], sequence["frame_duration"].values, 0.0
    if time.attrs["units"] == "s":
        starts = time.values - durations / 2
        fields |= {"FrameTimesStart": starts.tolist(), "FrameDuration": durations.tolist()}
        step = equal_step(time.values)
    return render_stack(sequence, sequence.attrs, step), json.dumps(fields, indent=2).encode()


def equal_step(time: np.ndarray) -> float:
    """The spacing of equally spaced times, else 0."""
    steps = np.diff(time)
    return float(steps.mean()) if np.allclose(steps, steps[0], rtol=1e-3) else 0.0


def render(result: xr.Dataset) -> bytes:
    """The source images, or of signed sources the z-maps, one volume each."""
    return render_stack(
        result["z_maps" if is_signed(result) else "images"], result.attrs, about=described(result)
    )


def described(result: xr.Dataset) -> dict[str, Any]:
    """What the volumes are, for the header."""
    marks = {name: result[name].values.tolist() for name in _MARKS if name in result.coords}
    if is_signed(result):
        marks |= {"values": "z"} | result["z_maps"].attrs
    return marks | {
        "outcome": outcome(result),
        "labels": result["source"].values.tolist(),
        "names": source_names(result),
        "notes": caveats(result),
    }
