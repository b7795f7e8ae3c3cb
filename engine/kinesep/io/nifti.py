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
from kinesep.errors import ChoiceNeeded, InputError
from kinesep.io.endings import stem
from kinesep.io.nuclides import half_life_of
from kinesep.io.request import Request
from kinesep.io.timing import Timing, from_sidecar, sidecar_fields
from kinesep.sequence import build_sequence, check_size, seconds_per, study_attrs

_SIDECAR_ATTRS = {
    "Units": "units",
    "View": "view",
    "ImageDecayCorrected": "decay_corrected",
    "RadionuclideHalfLife": "half_life",
}
# In no stated unit, a longer time step may well be in milliseconds.
_LONGEST_PLAIN_STEP = 60


def sidecar_of(file: Path) -> Path:
    return file.with_name(f"{stem(file)}.json")


def read(file: Path, request: Request) -> xr.DataArray:
    image: Any = nib.load(file)
    check_size(image.shape)
    if len(image.shape) < 4 or max(image.shape[4:], default=1) > 1:
        raise InputError(f"{file.name} is not a dynamic study: its shape is {image.shape}")
    fields = sidecar_fields(sidecar_of(file))
    starts = durations = None
    if request.timing is None:
        timing = from_sidecar(fields, image.shape[3]) or _from_header(image, request.time_units)
        starts, durations = timing or (None, None)
    attrs = {name: fields[key] for key, name in _SIDECAR_ATTRS.items() if key in fields}
    stated = attrs["half_life"] if isinstance(attrs.get("half_life"), int | float) else None
    attrs["half_life"] = half_life_of(fields.get("TracerRadionuclide")) or stated
    values = _values(image).reshape(image.shape[3::-1])
    return build_sequence(
        values[:, 0] if values.shape[1] == 1 else values,
        starts=starts,
        durations=durations,
        attrs=attrs | {"affine": image.affine},
    )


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


def _from_header(image: Any, units: str | None) -> Timing | None:
    header = image.header
    step = float(str(header.get_zooms()[3]))
    stated = header.get_xyzt_units()[1] if hasattr(header, "get_xyzt_units") else "unknown"
    if stated == "unknown" and units is None:
        if step > _LONGEST_PLAIN_STEP:
            raise ChoiceNeeded(f"the time step is {step:g}, in no unit", "time_units", ("s", "ms"))
        # 1 is what a writer leaves when it is told nothing.
        step = 0 if step == 1 else step
    if not step > 0 or stated in ("hz", "ppm", "rads"):
        return None
    factor = seconds_per(units) if units else {"msec": 1e-3, "usec": 1e-6}.get(stated, 1)
    starts = float(header.get("toffset", 0)) + step * np.arange(image.shape[3])
    return starts * factor, np.full(len(starts), step * factor)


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
    """The source images, one volume each."""
    return render_stack(result["images"], result.attrs, about=described(result))


def described(result: xr.Dataset) -> dict[str, Any]:
    """What the volumes are, for the header."""
    return {
        "outcome": outcome(result),
        "labels": result["source"].values.tolist(),
        "names": source_names(result),
        "notes": caveats(result),
    }
