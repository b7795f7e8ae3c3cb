"""Which module reads which file."""

import importlib
from pathlib import Path
from typing import Any

from kinesep.io.endings import stem, suffix

# Each has `read`, and those of MASKS `read_image` too. Any other file may be DICOM.
FORMATS = {
    **dict.fromkeys((".nii", ".nii.gz", ".hdr"), "nifti"),
    **dict.fromkeys((".par", ".mnc", ".head", ".mgz", ".mgh"), "neuroimaging"),
    **dict.fromkeys((".h33", ".hv", ".ifh", ".intf"), "interfile"),
    **dict.fromkeys((".nrrd", ".nhdr"), "nrrd"),
    **dict.fromkeys((".tif", ".tiff"), "tiff"),
    **dict.fromkeys((".npy", ".npz"), "npy"),
    ".v": "ecat",
    ".mat": "matlab",
    ".nc": "netcdf",
}
MASKS = ("nifti", "neuroimaging", "nrrd", "tiff", "npy", "matlab", "netcdf")
# The endings of the files that go with a header.
COMPANIONS = {
    ".hdr": (".img", ".img.gz", ".mat", ".i33"),
    ".par": (".rec",),
    ".head": (".brik", ".brik.gz"),
    ".h33": (".i33", ".img"),
    ".hv": (".v",),
    ".ifh": (".img",),
    ".nhdr": (".raw", ".raw.gz"),
}


def beside(file: Path, endings: tuple[str, ...]) -> list[Path]:
    """The files of this name with these endings, in small letters or capitals."""
    names = (stem(file) + form for ending in endings for form in (ending, ending.upper()))
    return [path for name in names if (path := file.parent / name).is_file()]


def header_of(file: Path) -> Path:
    """The file itself, unless it holds the pixels of another."""
    endings = tuple(header for header, parts in COMPANIONS.items() if suffix(file) in parts)
    return next(iter(beside(file, endings)), file)


def format_of(file: Path) -> str | None:
    if suffix(file) == ".hdr":
        with file.open("rb") as stream:
            if b"INTERFILE" in stream.read(32).upper():
                return "interfile"
    return FORMATS.get(suffix(file))


def reader_of(file: Path) -> Any:
    return importlib.import_module(f"kinesep.io.{format_of(file)}")
