"""Studies that are kept as a NIfTI or Analyze file for each frame."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import xarray as xr

from kinesep.errors import InputError, TimingError
from kinesep.io import nifti
from kinesep.io.bids import fields_of
from kinesep.io.parsing import parsing
from kinesep.io.request import Request
from kinesep.io.timing import from_sidecar
from kinesep.sequence import build_sequence, check_size, without_single_slice


def alike(files: list[Path]) -> list[list[Path]]:
    """The files of one frame, in sets on one grid whose names differ in their numbers alone."""
    sets = defaultdict(list)
    for file in files:
        with suppress(InputError), parsing(file):  # it says so when it is chosen
            image: Any = nib.load(file)
            if max(image.shape[3:], default=1) == 1:
                grid = image.shape[:3], tuple(image.affine.round(1).ravel())
                sets[file.parent, re.sub(r"\d+", "0", file.name), grid].append(file)
    return [sorted(each, key=_numbers) for each in sets.values()]


def _numbers(file: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", file.name)]


def read(files: list[Path], request: Request) -> xr.DataArray:
    """In the order of their sidecars' starts, or else of their numbers."""
    fields = [fields_of(file) for file in files]
    for key in ("Units", "FlipAngle", "EchoTime", "ImageType"):
        if len({str(each.get(key)) for each in fields}) > 1:
            raise InputError(f"the frames' sidecars differ in {key}, so they are not one study")
    starts = durations = None
    if all({"FrameTimesStart", "FrameDuration"} <= each.keys() for each in fields):
        starts, durations = np.hstack([from_sidecar(each, 1) or () for each in fields])
        order = np.argsort(starts)
        starts, durations = starts[order], durations[order]
        files, fields = [files[n] for n in order], [fields[n] for n in order]
    elif request.timing is None:
        raise TimingError(f"the {len(files)} files are numbered frames with no times; give timing")
    image: Any = nib.load(files[0])
    check_size(shape := (len(files), *(1, *image.shape[2::-1])[-3:]), len(files))
    values = np.empty(shape, np.float32)
    for volume, file, own in zip(values, request.tracked(files, 0, 1), fields, strict=True):
        with parsing(file):
            volume[:] = nifti.read_image(file, None).values * nifti.decay_gain(own)
    return build_sequence(
        without_single_slice(values),
        starts=starts,
        durations=durations,
        attrs=nifti.attrs_of(image, fields[0]),
    )
