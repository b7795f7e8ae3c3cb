"""What every kind of DICOM image states the same way."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, config, uid
from pydicom.datadict import tag_for_keyword
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.multival import MultiValue
from pydicom.pixels import get_decoder
from pydicom.tag import BaseTag, Tag

from kinesep.errors import InputError
from kinesep.io.dicom import jpeg
from kinesep.io.nuclides import half_life_of
from kinesep.io.parsing import parsing

AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
_LENGTHS = {"ImageOrientationPatient": 6, "ImagePositionPatient": 3}
_validation = threading.RLock()
_converted = functools.lru_cache(4096)(lambda raw: convert_raw_data_element(raw).value)


@functools.cache
def _tag(keyword: str) -> BaseTag | None:
    return None if tag_for_keyword(keyword) is None else Tag(keyword)


@contextmanager
def unvalidated() -> Iterator[None]:
    """pydicom's complaints quote the values that they are about, dates and identifiers too."""
    with _validation, config.disable_value_validation():
        try:
            yield
        finally:
            _converted.cache_clear()


def item(dataset: Dataset, keyword: str, number: int = 1) -> Dataset:
    """An item of a sequence, counted from 1, or an empty one."""
    items = dataset.get(keyword) or ()
    return items[number - 1] if 0 < number <= len(items) else Dataset()


def _value(dataset: Dataset, keyword: str) -> Any:
    """Slices repeat most values, and converting each only once saves a quarter of the time."""
    element = None if (tag := _tag(keyword)) is None else dataset.get_item(tag)
    if isinstance(element, RawDataElement) and element.value is not None:
        return _converted(element._replace(value_tell=0))
    return None if element is None else dataset[element.tag].value


def numbers(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    value = _value(dataset, keyword)
    values = value if isinstance(value, MultiValue | list) else [value]
    try:
        found = tuple(float(each) for each in values if each not in (None, ""))
    except (TypeError, ValueError):
        raise InputError(f"the header's {keyword} is not a number") from None
    if found and len(found) != (wanted := _LENGTHS.get(keyword, len(found))):
        raise InputError(f"the header's {keyword} has {len(found)} numbers, not {wanted}")
    return found


def number(dataset: Dataset, keyword: str, default: float = np.nan) -> float:
    return (*numbers(dataset, keyword), default)[0]


def text(dataset: Dataset, keyword: str) -> str:
    return str(_value(dataset, keyword) or "")


def words(dataset: Dataset, keyword: str) -> tuple[str, ...]:
    value = _value(dataset, keyword) or ()
    return (value,) if isinstance(value, str) else tuple(map(str, value))


def slice_step(dataset: Dataset) -> float:
    return number(dataset, "SpacingBetweenSlices", number(dataset, "SliceThickness", 1)) or 1


def frame_shape(dataset: Dataset) -> tuple[int, int]:
    return int(number(dataset, "Rows", 0)), int(number(dataset, "Columns", 0))


def frame_count(dataset: Dataset) -> int:
    return int(number(dataset, "NumberOfFrames", 1)) or 1


def pixels(dataset: Dataset) -> np.ndarray:
    """(frames, rows, columns), as stored."""
    file, syntax = (
        Path(str(dataset.filename)),
        uid.UID(text(dataset.file_meta, "TransferSyntaxUID")),
    )
    if number(dataset, "SamplesPerPixel", 1) > 1:
        raise InputError("the images are in colour, so they are screen captures and not data")
    try:
        decoder = jpeg.decoder(syntax) if jpeg.is_available(syntax) else get_decoder(syntax)
    except NotImplementedError:
        name = syntax.name if syntax.keyword else "a private transfer syntax"
        raise InputError(f"{file.name} is stored as {name}, for which there is no codec") from None
    with parsing(file):
        stored, _ = decoder.as_array(dataset)
    if frame_count(dataset) == 1:  # its bytes would double the memory of a folder of slices
        del dataset.PixelData
    if stored.size != np.prod(shape := (frame_count(dataset), *frame_shape(dataset))):
        raise InputError(f"{file.name} is damaged: its pixels do not fit its header")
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
    corrections = words(dataset, "CorrectedImage")
    stated = {dataset.get("DecayCorrection"), dataset.get("DecayCorrected")}
    corrected = None
    if "DECY" in corrections or stated & {"START", "ADMIN", "YES"}:
        corrected = True
    elif corrections or stated & {"NONE", "NO"}:
        corrected = False
    tracer = item(dataset, "RadiopharmaceuticalInformationSequence")
    nuclide = item(tracer, "RadionuclideCodeSequence").get("CodeMeaning")
    half_life = number(tracer, "RadionuclideHalfLife", 0) or half_life_of(nuclide)
    return {"decay_corrected": corrected, "half_life": half_life}
