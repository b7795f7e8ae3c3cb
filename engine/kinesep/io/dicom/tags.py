"""What every kind of DICOM image states the same way."""

import functools
import math
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.pixels import pixel_array
from pydicom.tag import Tag

from kinesep.errors import InputError
from kinesep.io.nuclides import half_life_of
from kinesep.io.request import parsing

AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
_PLAIN_SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_tag = functools.cache(Tag)


def item(dataset: Dataset, keyword: str, number: int = 1) -> Dataset:
    """An item of a sequence, counted from 1, or an empty one."""
    items = dataset.get(keyword) or ()
    return items[number - 1] if 0 < number <= len(items) else Dataset()


def numbers(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    """The values of a decimal or integer string.

    Parsing the raw bytes is ten times quicker than pydicom's conversion, which tells in a folder of
    thousands of slices.
    """
    element = dataset.get_item(_tag(keyword))
    value = None if element is None else element.value
    if isinstance(value, bytes):
        return tuple(map(float, value.strip(b" \0").split(b"\\"))) if value.strip(b" \0") else ()
    return () if value is None or value == "" else tuple(np.ravel(value).astype(float).tolist())


def number(dataset: Dataset, keyword: str, default: float = np.nan) -> float:
    return (*numbers(dataset, keyword), default)[0]


def short(dataset: Dataset, keyword: str) -> int:
    """An unsigned short, or 0."""
    element = dataset.get_item(_tag(keyword))
    if isinstance(element, RawDataElement):
        return int.from_bytes(element.value or b"", "little" if element.is_little_endian else "big")
    return 0 if element is None else element.value or 0


def text(dataset: Dataset, keyword: str) -> str:
    """A code, date, time or UID, as it is stored."""
    element = dataset.get_item(_tag(keyword))
    value = "" if element is None else element.value or ""
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip(" \0")


def frame_count(dataset: Dataset) -> int:
    return int(number(dataset, "NumberOfFrames", 1)) or 1


def pixels(dataset: Dataset) -> np.ndarray:
    """(frames, rows, columns), as stored."""
    with parsing(Path(str(dataset.filename))):
        if short(dataset, "SamplesPerPixel") > 1:
            raise InputError("the images are in colour, so they are screen captures and not data")
        shape = frame_count(dataset), short(dataset, "Rows"), short(dataset, "Columns")
        element = dataset.get_item("PixelData", keep_deferred=True)
        is_plain = (
            text(dataset.file_meta, "TransferSyntaxUID") in _PLAIN_SYNTAXES
            and short(dataset, "BitsAllocated") == 16
            and isinstance(element, RawDataElement)
            and element.length == 2 * math.prod(shape)
        )
        if not is_plain:
            stored = pixel_array(dataset).reshape(shape)
            del dataset.PixelData
            return stored
        # The usual case needs no decoder, whose checks cost more than the reading does.
        assert isinstance(element, RawDataElement)
        kind = "<i2" if short(dataset, "PixelRepresentation") else "<u2"
        stored = np.fromfile(
            str(dataset.filename), kind, math.prod(shape), offset=element.value_tell
        )
        if unused := 16 - short(dataset, "BitsStored"):
            stored = stored << unused >> unused
        return stored.reshape(shape)


def normal(orientation: tuple[float, ...]) -> np.ndarray:
    return np.cross(orientation[:3], orientation[3:])


def affine(
    orientation: tuple[float, ...], spacing: tuple[float, ...], origin: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """From (x, y, z) indices to NIfTI's right-anterior-superior millimetres."""
    across, down = np.reshape(orientation, (2, 3))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([across * spacing[1], down * spacing[0], step, origin])
    matrix[:2] *= -1
    return matrix


def decay(dataset: Dataset) -> dict[str, float | None]:
    """Whether the image is corrected for decay, and the half-life; None where it does not say."""
    corrections = dataset.get("CorrectedImage") or ()
    words = {dataset.get("DecayCorrection"), dataset.get("DecayCorrected")}
    corrected = None
    if "DECY" in corrections or words & {"START", "ADMIN", "YES"}:
        corrected = True
    elif corrections or words & {"NONE", "NO"}:
        corrected = False
    tracer = item(dataset, "RadiopharmaceuticalInformationSequence")
    nuclide = item(tracer, "RadionuclideCodeSequence").get("CodeMeaning")
    half_life = number(tracer, "RadionuclideHalfLife", 0) or half_life_of(nuclide)
    return {"decay_corrected": corrected, "half_life": half_life}
