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

from kinesep.errors import InputError
from kinesep.io.dicom import tags
from kinesep.io.dicom.planar import read_planar
from kinesep.io.dicom.slice_headers import Slice, slices_of
from kinesep.io.dicom.volumes import levels, read_volumes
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
    for file in request.tracked(files, 0, 2):
        with parsing(file):
            if (image := _header(file)) is None:
                continue
            images.append(image)
            if "PhaseInformationSequence" in image and image.PhaseInformationSequence:
                planar[tags.text(image, "StudyInstanceUID")].append(image)
                continue
            uid = tags.text(image, "SeriesInstanceUID")
            for entry in slices_of(image):
                series[_rounded(entry.kind), uid].append(entry)

    found: list[tuple[Dataset, str, Callable[[], xr.DataArray]]] = [
        (views[0], "planar", partial(read_planar, views, request)) for views in planar.values()
    ]
    with parsing(files[0]):
        found += [
            (slices[0].file, _described(slices), partial(read_volumes, slices, request))
            for slices in _dynamic(series)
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
    image = pydicom.dcmread(file, defer_size=4096, force=True)
    if "TransferSyntaxUID" not in image.file_meta:
        image.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    if "PixelData" in image:
        check_size((tags.frame_count(image), *tags.frame_shape(image)))
        return image
    kind = pydicom.uid.UID(tags.text(image.file_meta, "MediaStorageSOPClassUID")).name
    if "Rows" in image or "Image Storage" in kind or len(image) == 0:
        raise InputError(f"{file.name} is cut short: it has no pixel data")
    return None


@functools.lru_cache(64)
def _rounded(kind: Any) -> tuple:
    return kind._replace(
        orientation=tuple(round(value, 3) for value in kind.orientation),
        spacing=tuple(round(value, 3) for value in kind.spacing),
    )


def _dynamic(series: dict[tuple[Any, str], list[Slice]]) -> list[list[Slice]]:
    """Series that visit a position twice, and sets of like series with one time point each."""
    dynamic = []
    static: dict[Any, list[Slice]] = defaultdict(list)
    for (kind, _), slices in series.items():
        if _repeats(slices):
            dynamic.append(slices)
        else:
            static[kind] += slices
    return dynamic + [slices for slices in static.values() if _repeats(slices)]


def _repeats(slices: list[Slice]) -> bool:
    return len(slices) > levels(slices).max() + 1


def _series_name(image: Dataset) -> str:
    modality = tags.text(image, "Modality")
    number = tags.number(image, "SeriesNumber", 0)
    return f"{modality if modality in _MODALITIES else 'DICOM'} series {number:g}"


def _described(slices: list[Slice]) -> str:
    kind = slices[0].kind
    echo = f", TE {kind.echo:g} ms" if kind.echo else ""
    return f"{len(slices)} images of {kind.shape[0]} x {kind.shape[1]}{echo}"


def _guarded(image: Dataset, reader: Callable[[], xr.DataArray]) -> xr.DataArray:
    with tags.unvalidated(), parsing(Path(str(image.filename))):
        return reader()


def _refusal(images: list[Dataset]) -> InputError:
    image = images[0]
    words = image.get("ImageType") or ()
    frames = next((_FRAMES_OF[word] for word in words if word in _FRAMES_OF), None)
    if len(images) == 1 and tags.frame_count(image) == 1:
        content = "it has only one frame; open the folder that holds the whole series"
    else:
        content = f"its frames are {frames or 'not repeated in time'}"
    what = (
        Path(str(image.filename)).name if len(images) == 1 else f"this set of {len(images)} files"
    )
    return InputError(f"{what} is not a dynamic study: {content}")
