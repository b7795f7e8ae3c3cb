"""Interfile 3.3: dynamic planar studies, and PET with a number of time frames.

No well-kept library reads it, and its header is only lines of `key := value`.
"""

import math
import re
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from kinesep.errors import InputError, TimingError
from kinesep.io.formats import COMPANIONS, beside
from kinesep.io.nuclides import half_life_of
from kinesep.io.request import Request, choose
from kinesep.sequence import UNKNOWN_VIEW, build_sequence, check_size, without_single_slice

_LONGEST_HEADER, _BLOCK = 2**22, 2048
_TYPES = {
    "unsigned integer": "u",
    "signed integer": "i",
    "short float": "f",
    "long float": "f",
    "float": "f",
}


class _Keys(dict[str, str]):
    def number(self, key: str, default: float | None = None) -> float:
        value = self.get(_plain(key), default)
        try:
            if value is not None and math.isfinite(float(value)):
                return float(value)
        except ValueError:
            pass
        raise InputError(f"the header has no number for {key!r}")

    def word(self, key: str, default: str = "") -> str:
        return self.get(_plain(key), default)


class _Frame(NamedTuple):
    view: int
    start: float
    duration: float
    slope: float


def _plain(key: str) -> str:
    return re.sub(r"[\s!_%]", "", key.lower()).replace("imagesinthis", "imagesthis")


def _groups(file: Path) -> list[_Keys]:
    """The keys as they stand at the end of each frame group."""
    with file.open("rb") as stream:
        lines = stream.read(_LONGEST_HEADER).decode("latin-1").splitlines()
    groups = [_Keys()]
    for line in lines:
        name, _, value = line.partition(";")[0].partition(":=")
        if (key := _plain(name)) == "endofinterfile":
            break
        if key == "framegroupnumber" and key in groups[-1]:
            groups.append(_Keys({k: v for k, v in groups[-1].items() if not k.startswith("pause")}))
        if value.strip():
            groups[-1][key] = value.strip()
    return groups


def _frames(groups: list[_Keys], slices: int) -> list[_Frame]:
    keys, frames = groups[0], list[_Frame]()
    slope = keys.number("data rescale slope", 1)
    if (count := int(keys.number("number of time frames", 0))) > 1:
        check_size((), count)
        clock = 0.0
        for n in range(1, count + 1):
            start = keys.number(f"image relative start time (sec)[{n}]", clock)
            duration = keys.number(f"image duration (sec)[{n}]", 0)
            frames.append(
                _Frame(1, start, duration, keys.number(f"image scaling factor[{n}]", slope))
            )
            clock = start + duration
        return frames
    if keys.word("type of data").lower() != "dynamic":
        raise InputError("the Interfile is not a dynamic study: its type of data is another")
    view, clock, last = 0, 0.0, math.inf
    for keys in groups:
        # The groups are counted again for each further head or energy window.
        if (number := keys.number("frame group number", 1)) <= last:
            view, clock = view + 1, 0.0
        count, last = int(keys.number("number of images this frame group")) // slices, number
        check_size((), count)
        duration = keys.number("image duration (sec)", 0)
        pause = keys.number("pause between images (sec)", 0)
        clock += keys.number("pause between frame groups (sec)", 0)
        slope = keys.number("data rescale slope", 1)
        frames += [
            _Frame(view, clock + n * (duration + pause), duration, slope) for n in range(count)
        ]
        clock += count * (duration + pause) - pause
    return frames


def _layout(keys: _Keys) -> tuple[tuple[int, ...], np.dtype]:
    shape = [int(keys.number(f"matrix size [{n}]", 1 if n == 3 else None)) for n in (3, 2, 1)]
    kind = _TYPES.get(keys.word("number format", "unsigned integer").lower(), "")
    size = int(keys.number("number of bytes per pixel"))
    if not kind or size not in ((4, 8) if kind == "f" else (1, 2, 4)) or min(shape) < 1:
        raise InputError("the header's matrix size or number format is none that Interfile has")
    order = "<" if keys.word("imagedata byte order").lower().startswith("little") else ">"
    return tuple(shape), np.dtype(f"{order}{kind}{size}")


def _data_file(file: Path, keys: _Keys) -> Path:
    """Only beside the header, whatever folder it had on the camera's computer."""
    name = PureWindowsPath(keys.word("name of data file", file.name)).name
    named = [path for path in file.parent.iterdir() if path.name.lower() == name.lower()]
    if not (found := named or beside(file, COMPANIONS.get(file.suffix.lower(), ()))):
        raise InputError(f"the data file that {file.name} names is not beside it")
    return found[0]


def read(file: Path, request: Request) -> xr.DataArray:
    groups = _groups(file)
    keys, (shape, dtype) = groups[0], _layout(groups[0])
    if any(_layout(each) != (shape, dtype) for each in groups):
        raise InputError("the frame groups differ in their matrix size or number format")
    frames = _frames(groups, shape[0])
    names = [f"detector {frame.view}" for frame in frames]
    if len(frames) < 2:
        raise InputError(f"{file.name} is not a dynamic study: it has only one frame")
    view = choose(dict.fromkeys(names), request.view, "view", "the study has several views")
    chosen = [n for n, name in enumerate(names) if name == view]
    check_size((len(chosen), *shape), len(chosen))
    _, starts, durations, slopes = np.array(frames)[chosen].T
    if not (is_timed := (durations > 0).all()) and request.timing is None:
        raise TimingError("the header lacks an image duration; give timing")
    if keys.number("total number of images", 0) > len(frames) * shape[0]:
        raise InputError("the header counts more images than its frame groups hold")
    size, values = math.prod(shape), np.empty((len(chosen), *shape), np.float32)
    first = keys.number("data offset in bytes", _BLOCK * keys.number("data starting block", 0))
    with _data_file(file, keys).open("rb") as stream:
        for target, n, slope in zip(values, chosen, slopes, strict=True):
            offset = keys.number(
                f"data offset in bytes[{n + 1}]", first + n * size * dtype.itemsize
            )
            stream.seek(max(int(offset), 0))
            if (stored := np.fromfile(stream, dtype, size)).size < size:
                raise InputError(f"the data of {file.name} are cut short")
            target[:] = stored.reshape(shape) * slope + keys.number("data rescale offset", 0)
    units = keys.word("quantification units") or keys.word("units")
    if shape[0] == 1 and not re.search("bq|ci", units.lower()):
        values /= durations.astype("f4")[:, None, None, None] if is_timed else 1
        units = "counts/s"
    corrected = {"y": True, "n": False}.get(keys.word("decay corrected").lower()[:1])
    attrs: dict[str, Any] = {
        "units": units if re.search("[a-z]", units.lower()) else "",
        "view": view if len(set(names)) > 1 else UNKNOWN_VIEW,
        "decay_corrected": corrected,
        "half_life": half_life_of(keys.word("isotope name")),
    }
    across, down, step = (keys.number(f"scaling factor (mm/pixel) [{n}]", 0) for n in (1, 2, 3))
    if across and down:
        attrs["affine"] = np.diag([across, down, step or across, 1])
    return build_sequence(
        without_single_slice(values),
        starts=starts,
        durations=durations if is_timed else None,
        attrs=attrs,
    )
