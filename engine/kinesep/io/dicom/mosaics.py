"""Siemens mosaics, which hold a volume as the tiles of one picture."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from kinesep.errors import InputError
from kinesep.io.dicom import tags

_TILE_COUNT = 0x0019100A


class Tiling(NamedTuple):
    shape: tuple[int, int]
    offsets: np.ndarray  # of each slice from the picture's stated position, in mm


def tiling_of(file: Dataset) -> Tiling:
    with warnings.catch_warnings(action="ignore"):  # that its other DICOM readers are experimental
        from nibabel.nicom import csareader

    header = csareader.get_csa_header(file)
    count = header and csareader.get_n_mosaic(header)
    if not count and _TILE_COUNT in file and isinstance(file[_TILE_COUNT].value, int):
        count = file[_TILE_COUNT].value
    across, whole = math.ceil(math.sqrt(count or 1)), np.array(tags.frame_shape(file))
    if not count or (whole % across).any():
        raise InputError("the images are mosaics, but no longer say of how many slices")
    orientation = tags.numbers(file, "ImageOrientationPatient") or tags.AXIAL
    normal = tags.normal(orientation)
    if header and (stated := csareader.get_slice_normal(header)) is not None:
        normal = normal * np.sign(normal @ stated)
    # The position is that of a picture of the mosaic's size, centred on the first slice.
    margin = (whole - whole // across) / 2 * (tags.numbers(file, "PixelSpacing") or 1)
    corner = margin[::-1] @ np.reshape(orientation, (2, 3))
    rows, columns = (whole // across).tolist()
    return Tiling((rows, columns), corner + np.outer(range(count), normal * tags.slice_step(file)))


def untiled(picture: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    across = picture.shape[-1] // shape[1]
    return picture.reshape(across, shape[0], across, shape[1]).swapaxes(1, 2).reshape(-1, *shape)
