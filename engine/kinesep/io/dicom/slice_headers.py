"""What, where and when each frame of a tomographic file is."""

from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from kinesep.io.dicom import clocks, tags
from kinesep.io.dicom.mosaics import Tiling, tiling_of
from kinesep.io.dicom.scales import Scale, scale_of
from kinesep.io.dicom.tags import item, number, numbers, text, words

_GE_COMPONENT = 0x0043102F
_COMPONENTS = {"P": "PHASE", "R": "REAL", "I": "IMAGINARY"}


class Kind(NamedTuple):
    """What the slices of one study agree in."""

    study: str
    modality: str
    shape: tuple[int, int]
    orientation: tuple[float, ...]
    spacing: tuple[float, ...]
    echo: float
    flip: float
    image_type: tuple[str, ...]
    unit: str

    @property
    def component(self) -> str:
        """Of a complex MR signal; empty for its magnitude."""
        named = (_COMPONENTS.get(word, word) for word in self.image_type[2:])
        return next((word.lower() for word in named if word in _COMPONENTS.values()), "")


class Slice(NamedTuple):
    file: Dataset
    frame: int
    kind: Kind
    position: tuple[float, ...]
    clock: float
    offset: float  # seconds into the series
    duration: float
    scale: Scale


def slices_of(file: Dataset, tilings: dict[str, Tiling]) -> list[Slice]:
    """Empty where the frames are not slices or a cine. `tilings` are those met so far."""
    count = tags.frame_count(file)
    if "PerFrameFunctionalGroupsSequence" in file:
        return [_enhanced(file, frame) for frame in range(count)]
    image_type, scale = words(file, "ImageType"), scale_of(file, file, file, file)
    if _GE_COMPONENT in file and text(file, "Manufacturer").startswith("GE"):
        named = dict(enumerate(_COMPONENTS.values(), 1)).get(file[_GE_COMPONENT].value)
        image_type += (named,) if named else ()
    tomographic = count > 1 and "RECON TOMO" in image_type
    plane = item(file, "DetectorInformationSequence") if tomographic else file
    contrast = number(file, "EchoTime", 0), number(file, "FlipAngle", 0), image_type, scale.unit
    kind = Kind(*_grid(file, plane, file), *contrast)
    first = Slice(
        file,
        0,
        kind,
        numbers(plane, "ImagePositionPatient") or (0.0, 0.0, number(file, "SliceLocation", 0)),
        clocks.moment(file, "Acquisition"),
        number(file, "TriggerTime" if kind.modality == "MR" else "FrameReferenceTime") / 1000,
        ((tomographic and _rotations(file)) or number(file, "ActualFrameDuration")) / 1000,
        scale,
    )
    if "MOSAIC" in image_type:
        if (series := text(file, "SeriesInstanceUID")) not in tilings:
            tilings[series] = tiling_of(file)
        shape, offsets = tilings[series]
        return _stacked(first._replace(kind=kind._replace(shape=shape)), offsets)
    if count == 1:
        return [first]
    if tomographic:
        ranks = np.array(numbers(file, "SliceVector") or range(1, count + 1)) - 1
        return _stacked(
            first, np.outer(ranks, tags.normal(kind.orientation) * tags.slice_step(file))
        )
    steps = numbers(file, "FrameTimeVector") or (0, *numbers(file, "FrameTime") * (count - 1))
    if len(steps) != count or kind.modality == "NM":
        return []
    return [first._replace(frame=n, offset=t / 1000) for n, t in enumerate(np.cumsum(steps))]


def _stacked(first: Slice, offsets: np.ndarray) -> list[Slice]:
    places = (offsets + first.position).tolist()
    return [first._replace(frame=n, position=tuple(place)) for n, place in enumerate(places)]


def _rotations(file: Dataset) -> float:
    """In ms. A rotation's own frame duration is that of one view (PS3.3, C.8.4.12)."""
    return sum(
        number(each, "ActualFrameDuration", 0) * number(each, "NumberOfFramesInRotation", 1)
        for each in file.get("RotationInformationSequence") or ()
    )


def _enhanced(file: Dataset, frame: int) -> Slice:
    own = file.PerFrameFunctionalGroupsSequence[frame]
    shared = item(file, "SharedFunctionalGroupsSequence")

    def group(keyword: str) -> Dataset:
        return item(own if keyword in own else shared, keyword)

    content, frame_type = group("FrameContentSequence"), group("MRImageFrameTypeSequence")
    mapped = own if "RealWorldValueMappingSequence" in own else shared
    scale = scale_of(file, group("PixelValueTransformationSequence"), mapped, own)
    kind = Kind(
        *_grid(file, group("PlaneOrientationSequence"), group("PixelMeasuresSequence")),
        number(group("MREchoSequence"), "EffectiveEchoTime", 0),
        number(group("MRTimingAndRelatedParametersSequence"), "FlipAngle", 0),
        (words(frame_type, "FrameType") or words(file, "ImageType"))
        + words(frame_type, "ComplexImageComponent"),
        scale.unit,
    )
    return Slice(
        file,
        frame,
        kind,
        numbers(group("PlanePositionSequence"), "ImagePositionPatient") or (0.0, 0.0, 0.0),
        clocks.stamp(content, "FrameAcquisitionDateTime"),
        number(group("TemporalPositionSequence"), "TemporalPositionTimeOffset"),
        number(content, "FrameAcquisitionDuration") / 1000,
        scale,
    )


def _grid(
    file: Dataset, plane: Dataset, measures: Dataset
) -> tuple[str, str, tuple[int, int], tuple[float, ...], tuple[float, ...]]:
    return (
        text(file, "StudyInstanceUID"),
        text(file, "Modality"),
        tags.frame_shape(file),
        numbers(plane, "ImageOrientationPatient") or tags.AXIAL,
        numbers(measures, "PixelSpacing"),
    )
