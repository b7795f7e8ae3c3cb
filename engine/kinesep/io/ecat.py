"""ECAT 7."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from nibabel import ecat

from kinesep.errors import InputError
from kinesep.io.parsing import damaged
from kinesep.io.request import Request
from kinesep.sequence import UNKNOWN_VIEW, build_sequence, check_size

_DECAY_CORRECTED = 512  # a bit of processing_code


def read(file: Path, request: Request) -> xr.DataArray:
    with file.open("rb") as stream:
        if not stream.read(7).startswith(b"MATRIX7"):
            raise InputError(f"{file.name} is not ECAT 7")
    image: Any = ecat.load(file)
    check_size(image.shape, image.shape[3])
    frames = image.get_subheaders().subheaders
    if len(frames) < image.header["num_frames"]:
        raise InputError(
            f"{file.name} has {len(frames)} of its {image.header['num_frames']} frames"
        )
    order = np.argsort([frame["frame_start_time"] for frame in frames], kind="stable")
    values = np.empty(image.shape[::-1], np.float32)
    # nibabel applies the factor even where the header says that it is in the values already.
    factor, is_calibrated = (
        image.header["ecat_calibration_factor"],
        image.header["calibration_unitS"] == 1,
    )
    gain = float(1 if is_calibrated else factor or 1)
    for volume, index in zip(values, request.tracked(order.tolist(), 0, 1), strict=True):
        if (frame := image.get_subheaders().raw_data_from_fileobj(index).T).shape != volume.shape:
            raise damaged(file, "its frames differ in shape")
        np.multiply(frame, gain * float(frames[index]["scale_factor"]), out=volume)
    starts, durations = (
        np.array([frames[index][field] for index in order]) / 1000
        for field in ("frame_start_time", "frame_duration")
    )
    units = image.header["data_units"].item().decode("ascii", "replace")
    corrections = frames[0]["corrections_applied"]
    # nibabel turns the pixels' centimetres into millimetres, but not the offsets'.
    affine = image.affine.copy()
    affine[:3, 3] += [9 * frames[0][f"{axis}_offset"] for axis in "xyz"]
    attrs = {
        "units": re.sub("/cc$", "/ml", units.partition("\0")[0].strip()),
        "affine": affine,
        "view": UNKNOWN_VIEW,
        # A converter that knows nothing of the corrections leaves every bit clear.
        "decay_corrected": bool(corrections & _DECAY_CORRECTED) if corrections else None,
        "half_life": float(image.header["isotope_halflife"]) or None,
    }
    timed = request.timing is None and durations.all()
    return build_sequence(
        values, starts=starts, durations=durations if timed else None, attrs=attrs
    )
