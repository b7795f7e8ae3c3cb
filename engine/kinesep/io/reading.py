"""`read`: from files to a sequence."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.endings import suffix
from kinesep.io.formats import FORMATS, MASKS, format_of, header_of, reader_of
from kinesep.io.given_timing import with_timing
from kinesep.io.listing import Source, listed
from kinesep.io.originals import identities, timing_files, with_companions
from kinesep.io.parsing import parsing
from kinesep.io.request import Request, choose
from kinesep.io.two_views import BOTH, paired
from kinesep.sequence import ORIGINALS, VIEW, VIEWS
from kinesep.units import recognised

# Anything else in a file's field for the view could be a name.
_VIEW = re.compile(
    r"(?:left|right|anterior|posterior|lateral|oblique|unknown|(?:detector|window) \d\d?"
    r"|\([\d.]+-[\d.]+ keV\)|[, ])*",
    re.IGNORECASE,
)
_KNOWN = (
    "DICOM, NIfTI, ECAT, TIFF, MAT, NPY, NPZ or netCDF, nor Interfile, NRRD, PAR, MINC, AFNI or MGH"
)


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
    """Open a study.

    Where the files can be read in several ways, `ChoiceNeeded` lists the choices and names the
    argument that settles it.

    Parameters
    ----------
    source : path or list of paths
        A file, several files, a folder or a zip archive.
    series : str, optional
        The study to take, where there are several.
    view : str, optional
        The detector, energy window or channel. "both" takes anterior and posterior together, from
        one file or two, as `(time, view, y, x)` with the posterior mirrored onto the anterior.
    variable : str, optional
        The array to take, where the file holds several.
    time_axis : int, optional
        The array's axis of time, from 0.
    frame_shape : tuple of int or str, optional
        Rows and columns of a frame in a pixels-by-time matrix, like "93x95".
    timing : float, list, str or path, optional
        Replaces the file's own: a frame length in seconds, a list of them, a schedule such as
        "30x2, 40x15", a table or a BIDS sidecar.
    time_units : {"s", "min", "ms"}, optional
        The unit of times that the file gives without one.
    units : str, optional
        Replaces the file's unit of the values, such as "Bq/ml". Nothing is converted.
    progress : callable, optional
        Called with the work done and its total, in place of the progress bar.

    Returns
    -------
    DataArray
        `(time, y, x)` or `(time, z, y, x)`, with `time` (each frame's middle) and `frame_duration`
        in seconds. Counts are given as counts/s.

    Examples
    --------
    >>> import kinesep as ks
    >>> import numpy as np
    >>> np.save("frames.npy", np.ones((5, 8, 8)))
    >>> ks.read("frames.npy", timing="3x2, 2x15").time.values.tolist()
    [1.0, 3.0, 5.0, 13.5, 28.5]
    """
    with listed(source) as given, _reporting(progress) as report:
        files = list(dict.fromkeys(map(header_of, given)))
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
        if str(view).lower() == BOTH and series is None and len(studies) == 2:
            alone = _studies(files, replace(request, view=None))
            sequence = paired([read_one() for read_one in alone.values()])
        else:
            sequence = studies[choose(studies, series, "series", "there are several studies")]()
        if sequence.attrs.get("view") == ", ".join(VIEWS) and sequence.sizes.get("z") == 2:
            sequence = sequence.rename(z=VIEW).assign_coords({VIEW: list(VIEWS)})  # saved as slices
        if str(view).lower() == BOTH and VIEW not in sequence.dims:
            paired([sequence])  # which says what is missing
        # Only a file with one of these endings can be the target of a save.
        exposed = [file for file in files if suffix(file) in FORMATS]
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
    named = [file for file in files if suffix(file) in FORMATS]
    studies: dict[str, Callable[[], xr.DataArray]] = {}
    if len(files) > 1 and named:
        from kinesep.io import single_frames

        sets = single_frames.alike([file for file in named if format_of(file) == "nifti"])
        static = {file for frames in sets for file in frames}
        # Two of a kind are more often masks, or scans before and after, than a study.
        for frames in (each for each in sets if len(each) > 2):
            name = f"{frames[0].name} and {len(frames) - 1} more frames"
            name += f" ({len(studies) + 1})" * (name in studies)
            studies[name] = partial(single_frames.read, frames, request)
        named = [file for file in named if file not in static and not is_result(file)]
    names = _distinct_names(named)
    studies |= {
        name: partial(_read_file, file, request) for name, file in zip(names, named, strict=True)
    }
    if others := [file for file in files if suffix(file) not in FORMATS]:
        from kinesep.io.dicom.studies import find_studies

        dicom, refusal = find_studies(others, request)
        if refusal and not dicom and not studies:
            raise refusal
        studies = dicom | studies
    if not studies:
        if len(files) > 1 and any(suffix(file) in FORMATS for file in files):
            raise InputError(f"none of {len(files)} files is a dynamic study")
        what = f"{files[0].name} is not" if len(files) == 1 else f"none of {len(files)} files is"
        raise InputError(f"{what} {_KNOWN}")
    return studies


def is_result(file: Path) -> bool:
    """Whether it is a saved result, which may lie in its study's folder without being a study."""
    return suffix(file) == ".nc" and reader_of(file).is_result(file)


def _distinct_names(files: list[Path]) -> list[str]:
    if len({file.name for file in files}) == len(files):
        return [file.name for file in files]
    root = os.path.commonpath([file.absolute() for file in files])
    return [file.absolute().relative_to(root).as_posix() for file in files]


def _read_file(file: Path, request: Request) -> xr.DataArray:
    reader = reader_of(file)
    with parsing(file):
        return reader.read(file, request)


def read_mask(path: str | os.PathLike[str], *, variable: str | None = None) -> xr.DataArray:
    """Open an image for the `mask`, `hints` or `input_function` option.

    Parameters
    ----------
    path : path
        A NIfTI, NRRD, MINC, AFNI, MGH, TIFF, PNG, MAT, NPY, NPZ or netCDF file.
    variable : str, optional
        The array to take, where the file holds several.

    Returns
    -------
    DataArray
        True wherever the image is not zero.

    Examples
    --------
    >>> import kinesep as ks
    >>> import numpy as np
    >>> np.save("mask.npy", np.eye(8))
    >>> int(ks.read_mask("mask.npy").sum())
    8
    """
    image = read_map(path, variable=variable)
    return image.copy(data=np.nan_to_num(image.values) != 0)


def read_map(path: str | os.PathLike[str], *, variable: str | None = None) -> xr.DataArray:
    """Open one image or volume with its values, such as for the `t1_map` option.

    Parameters
    ----------
    path : path
        Any file that `read_mask` takes.
    variable : str, optional
        The array to take, where the file holds several.

    Returns
    -------
    DataArray
        With the file's affine, if it has one.

    Examples
    --------
    >>> import kinesep as ks
    >>> import numpy as np
    >>> np.save("t1.npy", np.full((8, 8), 1.2))
    >>> float(ks.read_map("t1.npy").max())
    1.2
    """
    file = header_of(Path(path).expanduser())
    with parsing(file):
        if suffix(file) == ".png":
            from PIL import Image

            with Image.open(file) as picture:
                image = xr.DataArray(np.asarray(picture.convert("RGBA").convert("RGBa"))[..., :3])
            image = image.any("dim_2")
        elif format_of(file) in MASKS:
            image = reader_of(file).read_image(file, variable)
        else:
            raise InputError(
                f"{file.name}: a mask is NIfTI, NRRD, TIFF, PNG, MAT, NPY, NPZ or netCDF"
            )
        if image.ndim > 3:
            raise InputError(f"{file.name} has shape {image.shape}; a mask is one image or volume")
        values = np.array(image.values)
    found = xr.DataArray(values, dims=("z", "y", "x")[-image.ndim :], attrs=image.attrs)
    found.encoding[ORIGINALS] = identities(with_companions(file))
    return found


@contextmanager
def _reporting(progress: Callable[[int, int], None] | None) -> Iterator[Callable[[int, int], None]]:
    if progress:
        yield progress
        return
    from tqdm import tqdm

    bar_format = "Reading {percentage:3.0f}% {bar} {remaining} left"
    with tqdm(total=1.0, delay=1, mininterval=0.25, leave=False, bar_format=bar_format) as bar:
        yield lambda done, total: bar.update(done / total - bar.n)
