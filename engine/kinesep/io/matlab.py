"""MATLAB files, version 7.3 included."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import xarray as xr

from kinesep.analysis.editing import caveats, outcome
from kinesep.io.arrays import Arrays, to_sequence
from kinesep.io.parsing import damaged
from kinesep.io.request import Request

_NUMERIC = ("double", "single", "int", "uint", "logical")
# Codes of the version 5 format.
_COMPRESSED, _NUMERIC_CLASSES, _NUMBER_TYPES = 15, range(6, 16), {1, 2, 3, 4, 5, 6, 7, 9, 12, 13}
_COMPLEX_FLAG = 0x800


def read(file: Path, request: Request) -> xr.DataArray:
    with _arrays(file) as arrays:
        return to_sequence(arrays, request)


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    with _arrays(file) as arrays:
        image = arrays.pick(variable)
    return xr.DataArray(_slices_first(image))


def render(result: xr.Dataset) -> bytes:
    """Every variable of a result, with sources along the last axis as MATLAB users expect."""
    space = list(result["mask"].dims)
    order = [*space[-2:], *space[:-2], ..., "source"]
    contents = {
        str(name): variable.transpose(*order, missing_dims="ignore").values
        for name, variable in result.variables.items()
    }
    contents = {n: v.astype(object) if v.dtype.kind == "U" else v for n, v in contents.items()}
    options: dict[str, object] = {
        name: [] if value is None else value for name, value in result.options.items()
    }
    if result.options.get("time_range"):
        options["time_range"] = np.array(options["time_range"], float)
    described = {"time_units": result["time"].attrs["units"], "options": options}
    described |= {"outcome": outcome(result), "notes": np.array(caveats(result), object)}
    if "kind" in result.get("input_function", result["curves"]).attrs:
        described["input_kind"] = result["input_function"].attrs["kind"]
    attrs = {name: value for name, value in result.attrs.items() if name not in ("notes", "edits")}
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, attrs | contents | described, oned_as="column", do_compression=True)
    return buffer.getvalue()


def _slices_first(image: np.ndarray) -> np.ndarray:
    return np.moveaxis(image, 2, 0) if image.ndim == 3 else image


@contextmanager
def _arrays(file: Path) -> Iterator[Arrays]:
    if not h5py.is_hdf5(file):
        try:
            unsafe = _check_elements(file)
        except (struct.error, zlib.error):
            raise damaged(file, "an array's header") from None
        listing = scipy.io.whosmat(file)
        shapes = {
            name: shape
            for number, (name, shape, kind) in enumerate(listing)
            if kind.startswith(_NUMERIC) and number not in unsafe
        }
        yield Arrays(shapes, lambda n: scipy.io.loadmat(file, variable_names=[n])[n], True)
        return
    with h5py.File(file) as stored:
        shapes = {
            name: item.shape[::-1]
            for name, item in stored.items()
            if isinstance(item, h5py.Dataset)
            and item.dtype.kind in "biuf"
            and item.attrs.get("MATLAB_class") not in (b"char", "char")
        }
        yield Arrays(shapes, lambda name: stored[name][()].T, True)


def _check_elements(file: Path) -> set[int]:
    """Refuse a damaged version 5 file, and return the positions of arrays that are not real.

    SciPy trusts each array's type code, and crashes the process on a wrong one.
    """
    unreal: set[int] = set()
    if scipy.io.matlab.matfile_version(file)[0] != 1:
        return unreal
    with file.open("rb") as stream:
        order = "<" if stream.read(128)[126:] == b"IM" else ">"
        for number, tag in enumerate(iter(lambda: stream.read(8), b"")):
            kind, length = struct.unpack(f"{order}II", tag)
            end, head = stream.tell() + length, stream.read(min(length, 2048))
            if kind == _COMPRESSED:
                head = zlib.decompressobj().decompress(head, 1024)[8:]
            (flags,), position = struct.unpack_from(f"{order}I", head, 8), 16
            code = 1
            if flags & 0xFF not in _NUMERIC_CLASSES or flags & _COMPLEX_FLAG:
                unreal.add(number)
            else:
                for _ in ("dimensions", "name", "values"):
                    code, size = struct.unpack_from(f"{order}II", head, position)
                    position += 8 if code >> 16 else 8 + -(-size // 8) * 8
            if code & 0xFFFF not in _NUMBER_TYPES or end > file.stat().st_size:
                raise damaged(file, "an array's type or length")
            stream.seek(end)
    return unreal
