"""`read`: from files to a sequence."""

import importlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.files import Source, listed
from kinesep.io.names import suffix
from kinesep.io.originals import identities, timing_files, with_companions
from kinesep.io.request import Request, choose, parsing
from kinesep.io.timing import with_timing
from kinesep.sequence import ORIGINALS
from kinesep.units import recognised

# The module that reads each kind of file. It has `read` and `read_image`. The rest may be DICOM.
_FORMATS = {
    ".nii": "nifti",
    ".nii.gz": "nifti",
    ".hdr": "nifti",
    ".v": "ecat",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".mat": "matlab",
    ".npy": "npy",
    ".npz": "npy",
    ".nc": "netcdf",
}
# Anything else in a file's field for the view could be a name.
_VIEW = re.compile(
    r"(?:left|right|anterior|posterior|lateral|oblique|(?:detector|window) \d\d?"
    r"|\([\d.]+-[\d.]+ keV\)|[, ])*",
    re.IGNORECASE,
)
_KNOWN = "DICOM, NIfTI, ECAT, TIFF, MAT, NPY, NPZ or netCDF"


def read(
    source: Source,
    *,
    series: str | None = None,
    view: str | None = None,
    variable: str | None = None,
    time_axis: int | str | None = None,
    frame_shape: tuple[int, ...] | str | None = None,
    timing: Any = None,
    time_units: str | None = None,
    units: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> xr.DataArray:
    """Open a study: a file, a list of files, a folder or a zip archive.

    Where the files can be read in several ways, `ChoiceNeeded` names the argument that settles it:
    `series` among several studies, `view` among detectors, energy windows or channels, `variable`
    among arrays, `time_axis`, the `frame_shape` of a pixels-by-time matrix, or `time_units`.

    `timing` replaces the file's own: a frame length, a list of them, a schedule such as
    "30x2, 40x15", or the path of a table. `units` states the values' unit, such as "Bq/ml".
    `progress(done, total)` replaces the progress bar.
    """
    with listed(source) as files, _reporting(progress) as report:
        request = Request(
            series=series,
            view=view,
            variable=variable,
            time_axis=time_axis,
            frame_shape=frame_shape,
            timing=timing,
            time_units=time_units,
            progress=report,
        )
        studies = _studies(files, request)
        sequence = studies[choose(studies, series, "series", "there are several studies")]()
        # Only a file with one of these endings can be the target of a save.
        exposed = [file for file in files if suffix(file) in _FORMATS]
        originals = [each for file in exposed for each in with_companions(file)]
    if timing is not None:
        sequence = with_timing(sequence, timing, time_units)
    if "units" in sequence.attrs:
        sequence.attrs["units"] = recognised(sequence.attrs["units"])
    if units is not None:
        sequence.attrs["units"] = str(units).strip()
    if not _VIEW.fullmatch(sequence.attrs.get("view", "")):
        del sequence.attrs["view"]
    sequence.encoding[ORIGINALS] = identities([*originals, *timing_files(timing)])
    return sequence


def _studies(files: list[Path], request: Request) -> dict[str, Callable[[], xr.DataArray]]:
    named = [file for file in files if suffix(file) in _FORMATS]
    if len(files) > 1:
        named = [file for file in named if not is_result(file)]
    names = _distinct_names(named)
    studies: dict[str, Callable[[], xr.DataArray]] = {
        name: partial(_read_file, file, request) for name, file in zip(names, named, strict=True)
    }
    if others := [file for file in files if suffix(file) not in _FORMATS]:
        from kinesep.io.dicom.studies import find_studies

        dicom, refusal = find_studies(others, request)
        if refusal and not dicom and not studies:
            raise refusal
        studies = dicom | studies
    if not studies:
        what = f"{files[0].name} is not" if len(files) == 1 else f"none of {len(files)} files is"
        raise InputError(f"{what} {_KNOWN}")
    return studies


def is_result(file: Path) -> bool:
    """Whether it is a saved result, which may lie in its study's folder without being a study."""
    return suffix(file) == ".nc" and _format(file).is_result(file)


def _distinct_names(files: list[Path]) -> list[str]:
    if len({file.name for file in files}) == len(files):
        return [file.name for file in files]
    root = os.path.commonpath([file.absolute() for file in files])
    return [file.absolute().relative_to(root).as_posix() for file in files]


def _format(file: Path) -> Any:
    return importlib.import_module(f"kinesep.io.{_FORMATS[suffix(file)]}")


def _read_file(file: Path, request: Request) -> xr.DataArray:
    reader = _format(file)
    with parsing(file):
        return reader.read(file, request)


def read_mask(path: str | os.PathLike[str], *, variable: str | None = None) -> xr.DataArray:
    """Open an image for the `mask` option: NIfTI, TIFF, PNG, MAT, NPY, NPZ or netCDF."""
    file = Path(path).expanduser()
    with parsing(file):
        if suffix(file) == ".png":
            from PIL import Image

            with Image.open(file) as picture:
                image = xr.DataArray(np.asarray(picture.convert("RGBA").convert("RGBa"))[..., :3])
            image = image.any("dim_2")
        elif suffix(file) in _FORMATS and suffix(file) != ".v":
            image = _format(file).read_image(file, variable)
        else:
            raise InputError(f"{file.name}: a mask is NIfTI, TIFF, PNG, MAT, NPY, NPZ or netCDF")
        if image.ndim > 3:
            raise InputError(f"{file.name} has shape {image.shape}; a mask is one image or volume")
        inside = np.nan_to_num(image.values) != 0
    mask = xr.DataArray(inside, dims=("z", "y", "x")[-image.ndim :], attrs=image.attrs)
    mask.encoding[ORIGINALS] = identities(with_companions(file))
    return mask


@contextmanager
def _reporting(progress: Callable[[int, int], None] | None) -> Iterator[Callable[[int, int], None]]:
    if progress:
        yield progress
        return
    from tqdm import tqdm

    bar_format = "Reading {percentage:3.0f}% {bar} {remaining} left"
    with tqdm(total=1.0, delay=1, mininterval=0.25, leave=False, bar_format=bar_format) as bar:
        yield lambda done, total: bar.update(done / total - bar.n)
