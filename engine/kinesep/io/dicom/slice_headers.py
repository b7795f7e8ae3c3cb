"""Where and when each frame of a tomographic file was acquired."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DA, DT, TM

from kinesep.errors import InputError
from kinesep.io.dicom import tags
from kinesep.io.dicom.tags import item, number, numbers, text

DAY = 86_400.0


class Kind(NamedTuple):
    """What the slices of one study agree in."""

    study: str
    modality: str
    shape: tuple[int, int]
    orientation: tuple[float, ...]
    spacing: tuple[float, ...]
    echo: float


class Slice(NamedTuple):
    file: Dataset
    frame: int
    kind: Kind
    position: tuple[float, ...]
    clock: float  # seconds since a distant midnight
    offset: float  # seconds into the series, for scanners that stamp every slice alike
    duration: float
    slope: float
    intercept: float


def slices_of(file: Dataset) -> list[Slice]:
    """Empty where the frames are not slices or a cine, as in a static or projection image."""
    if "PerFrameFunctionalGroupsSequence" in file:
        return [_enhanced(file, frame) for frame in range(tags.frame_count(file))]
    count = tags.frame_count(file)
    tomographic = count > 1 and "RECON TOMO" in (file.get("ImageType") or ())
    plane = item(file, "DetectorInformationSequence") if tomographic else file
    kind = _kind(file, plane, file, number(file, "EchoTime", 0))
    rotation = item(file, "RotationInformationSequence") if tomographic else file
    first = Slice(
        file,
        0,
        kind,
        numbers(plane, "ImagePositionPatient") or (0.0, 0.0, number(file, "SliceLocation", 0)),
        _clock(file, "AcquisitionDateTime"),
        number(file, "FrameReferenceTime", number(file, "TriggerTime")) / 1000,
        number(file, "ActualFrameDuration", number(rotation, "ActualFrameDuration")) / 1000,
        *_rescale(file),
    )
    if count == 1:
        return [first]
    if tomographic:
        spacing = number(file, "SpacingBetweenSlices", number(file, "SliceThickness", 1))
        ranks = np.array(file.get("SliceVector") or range(1, count + 1)) - 1
        places = first.position + np.outer(ranks, tags.normal(kind.orientation) * spacing)
        return [first._replace(frame=n, position=tuple(place)) for n, place in enumerate(places)]
    steps = numbers(file, "FrameTimeVector") or (0, *numbers(file, "FrameTime") * (count - 1))
    if len(steps) != count or kind.modality == "NM":
        return []
    return [first._replace(frame=n, offset=t / 1000) for n, t in enumerate(np.cumsum(steps))]


def _enhanced(file: Dataset, frame: int) -> Slice:
    own, shared = file.PerFrameFunctionalGroupsSequence[frame], "SharedFunctionalGroupsSequence"

    def group(keyword: str) -> Dataset:
        return item(own if keyword in own else item(file, shared), keyword)

    content = group("FrameContentSequence")
    echo = group("MREchoSequence").get("EffectiveEchoTime") or 0
    offset = group("TemporalPositionSequence").get("TemporalPositionTimeOffset")
    return Slice(
        file,
        frame,
        _kind(file, group("PlaneOrientationSequence"), group("PixelMeasuresSequence"), echo),
        numbers(group("PlanePositionSequence"), "ImagePositionPatient") or (0.0, 0.0, 0.0),
        _clock(content, "FrameAcquisitionDateTime"),
        np.nan if offset is None else offset,
        (content.get("FrameAcquisitionDuration") or np.nan) / 1000,
        *_rescale(group("PixelValueTransformationSequence")),
    )


def _kind(file: Dataset, plane: Dataset, measures: Dataset, echo: float) -> Kind:
    orientation = numbers(plane, "ImageOrientationPatient") or tags.AXIAL
    return Kind(
        text(file, "StudyInstanceUID"),
        text(file, "Modality"),
        tags.frame_shape(file),
        orientation,
        numbers(measures, "PixelSpacing"),
        echo,
    )


def _rescale(dataset: Dataset) -> tuple[float, float]:
    return number(dataset, "RescaleSlope", 1), number(dataset, "RescaleIntercept", 0)


def _clock(dataset: Dataset, keyword: str) -> float:
    """From the acquisition's date and time, or else from this attribute that holds both."""
    try:
        # Old files have colons in their times.
        if time := TM(text(dataset, "AcquisitionTime").replace(":", "")):
            moment = datetime.combine(DA(text(dataset, "AcquisitionDate")) or datetime.min, time)
        elif len(stamp := text(dataset, keyword)) >= len("YYYYMMDDHH"):
            moment = DT(stamp).replace(tzinfo=None)
        else:
            return np.nan
    except ValueError:
        raise InputError("the header's acquisition date or time is not valid") from None
    midnight = datetime.combine(moment.date(), datetime.min.time())
    # Fewer days keep the microseconds.
    return moment.toordinal() % 10_000 * DAY + (moment - midnight).total_seconds()
