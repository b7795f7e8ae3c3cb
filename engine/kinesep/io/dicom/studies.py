"""The dynamic studies in a heap of files."""

import functools
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pydicom
import xarray as xr
from pydicom import Dataset
from pydicom.filereader import read_file_meta_info

from kinesep.errors import InputError
from kinesep.io.dicom import tags
from kinesep.io.dicom.mosaics import Tiling
from kinesep.io.dicom.planar import read_planar
from kinesep.io.dicom.series import dynamic_studies
from kinesep.io.dicom.slice_headers import Slice, slices_of
from kinesep.io.dicom.volumes import read_volumes
from kinesep.io.parsing import parsing
from kinesep.io.request import Request
from kinesep.sequence import check_size

_MODALITIES = ("NM", "PT", "MR", "CT", "US", "XA")
_FRAMES_OF = {
    "STATIC": "static views",
    "WHOLE BODY": "whole-body views",
    "GATED": "phases of the heartbeat",
    "TOMO": "projection angles",
    "GATED TOMO": "projection angles",
    "RECON TOMO": "slices of one time point",
    "RECON GATED TOMO": "slices of a gated study",
}


@tags.unvalidated()
def find_studies(
    files: list[Path], request: Request
) -> tuple[dict[str, Callable[[], xr.DataArray]], InputError | None]:
    """A reader for each study, by name, and why the images are no study if there is none."""
    images, planar = [], defaultdict(list)
    series: dict[tuple[Any, str], list[Slice]] = defaultdict(list)
    tilings: dict[str, Tiling] = {}
    for file in request.tracked(files, 0, 2):
        with parsing(file):
            if (image := _header(file)) is None:
                continue
            images.append(image)
            if "PhaseInformationSequence" in image and image.PhaseInformationSequence:
                planar[tags.text(image, "StudyInstanceUID")].append(image)
                continue
            uid = tags.text(image, "SeriesInstanceUID")
            for entry in slices_of(image, tilings):
                series[_rounded(entry.kind), uid].append(entry)

    found: list[tuple[Dataset, str, Callable[[], xr.DataArray]]] = [
        (views[0], "planar", partial(read_planar, views, request)) for views in planar.values()
    ]
    with parsing(files[0]):
        found += [
            (parts[0][0].file, _described(parts), partial(read_volumes, parts, request))
            for parts in dynamic_studies(series)
        ]
        found.sort(key=lambda entry: tags.number(entry[0], "SeriesNumber", 0))
        studies = {
            f"{n}: {_series_name(image)}, {description}": partial(_guarded, image, reader)
            for n, (image, description, reader) in enumerate(found, 1)
        }
        return dict(studies), _refusal(images) if images and not studies else None


def _header(file: Path) -> Dataset | None:
    """The tags of an image, with its pixels left on disk; None for any other file."""
    with file.open("rb") as stream:
        start = stream.read(132)
    # Old files have no preamble, and begin at once with a tag of group 2 or 8.
    if start[128:] != b"DICM" and not (start[:2] in (b"\x02\0", b"\x08\0") and start[3:4] == b"\0"):
        if file.suffix.lower() == ".dcm" and len(start) < 132:
            raise InputError(f"{file.name} is not DICOM, or is cut short")
        return None
    try:
        with parsing(file):
            image = pydicom.dcmread(file, defer_size=4096, force=True)
    except InputError:
        if _is_no_image(read_file_meta_info(file)):
            return None
        raise
    if "TransferSyntaxUID" not in image.file_meta:
        image.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    if "PixelData" in image:
        check_size((tags.frame_count(image), *tags.frame_shape(image)))
        return image
    if _is_no_image(image.file_meta) or _is_no_image(image):
        return None
    if "Rows" in image or "MediaStorageSOPClassUID" in image.file_meta or len(image) == 0:
        raise InputError(f"{file.name} is cut short: it has no pixel data")
    return None


def _is_no_image(header: Dataset) -> bool:
    """Such as a spectrum, a report, a directory or a maker's raw data."""
    uid = tags.text(header, "MediaStorageSOPClassUID") or tags.text(header, "SOPClassUID")
    # A file that is cut short may end within the UID.
    is_whole = pydicom.uid.UID(uid).keyword or not "1.2.840.10008.5.1.4.1.1.".startswith(uid[:24])
    return bool(is_whole) and "Image Storage" not in pydicom.uid.UID(uid).name


@functools.lru_cache(64)
def _rounded(kind: Any) -> tuple:
    return kind._replace(
        orientation=tuple(round(value, 3) for value in kind.orientation),
        spacing=tuple(round(value, 3) for value in kind.spacing),
    )


def _series_name(image: Dataset) -> str:
    modality = tags.text(image, "Modality")
    number = tags.number(image, "SeriesNumber", 0)
    return f"{modality if modality in _MODALITIES else 'DICOM'} series {number:g}"


def _described(parts: list[list[Slice]]) -> str:
    kind = parts[0][0].kind
    echo = f", TE {kind.echo:g} ms" if kind.echo else ""
    return f"{sum(map(len, parts))} images of {kind.shape[0]} x {kind.shape[1]}{echo}"


def _guarded(image: Dataset, reader: Callable[[], xr.DataArray]) -> xr.DataArray:
    with tags.unvalidated(), parsing(Path(str(image.filename))):
        return reader()


def _refusal(images: list[Dataset]) -> InputError:
    image = images[0]
    words = tags.words(image, "ImageType")
    frames = next((_FRAMES_OF[word] for word in words if word in _FRAMES_OF), None)
    if len(images) == 1 and tags.frame_count(image) == 1:
        content = "it has only one frame; open the folder that holds the whole series"
    else:
        content = f"its frames are {frames or 'not repeated in time'}"
    what = (
        Path(str(image.filename)).name if len(images) == 1 else f"this set of {len(images)} files"
    )
    return InputError(f"{what} is not a dynamic study: {content}")
