"""Files of bare arrays, which do not say which one is the study or which axis is time."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from kinesep.errors import ChoiceNeeded, InputError
from kinesep.io.request import Request, choose
from kinesep.io.timing import from_instants, unit_of
from kinesep.sequence import build_sequence, check_size

_TIME_NAME = re.compile(r"t|(frame|scan)?_?(mid|start|end)?_?times?_?(mid|start|end)?|t_?mid", re.I)


@dataclass(frozen=True)
class Arrays:
    """The numeric arrays of a file: their shapes, from its header, and a way to load one."""

    shapes: Mapping[str, tuple[int, ...]]
    loader: Callable[[str], np.ndarray]
    column_major: bool = False

    def load(self, name: str) -> np.ndarray:
        check_size(self.shapes[name])
        return self.loader(name)

    def pick(self, variable: str | None) -> np.ndarray:
        return self.load(self.name_of(variable))

    def name_of(self, variable: str | None) -> str:
        """The array asked for, or the only one that is more than a vector."""
        names = [name for name, shape in self.shapes.items() if sum(n > 1 for n in shape) > 1]
        if len(self.shapes) == 1:
            names = list(self.shapes)
        if not names:
            raise InputError("the file holds no array of numbers with two or more dimensions")
        sizes = ", ".join(f"{name} ({' x '.join(map(str, self.shapes[name]))})" for name in names)
        return choose(names, variable, "variable", f"the file has arrays {sizes}")

    def time_vectors(self) -> dict[int, str]:
        """The name of a vector of times for each length that has one."""
        return {
            max(shape): name
            for name, shape in reversed(list(self.shapes.items()))
            if _TIME_NAME.fullmatch(name) and shape and 1 < max(shape) == math.prod(shape)
        }

    def stated_shape(self) -> tuple[int, ...] | None:
        """Rows and columns, where scalars with such names give them."""
        scalars = [name for name, shape in self.shapes.items() if math.prod(shape) == 1]
        found = [[name for name in scalars if word in name.lower()] for word in ("row", "col")]
        return tuple(int(self.load(names[0]).item()) for names in found) if all(found) else None


def to_sequence(arrays: Arrays, request: Request) -> xr.DataArray:
    sizes = arrays.shapes[chosen := arrays.name_of(request.variable)]
    check_size(sizes)
    shape = _parsed_shape(request.frame_shape)
    if shape is None and len(sizes) == 2 and (stated := arrays.stated_shape()):
        shape = stated if math.prod(stated) in sizes else None
    if not sizes:
        raise InputError("the file holds a single number")
    axis = _time_axis(sizes, shape, arrays, request)
    check_size(sizes, sizes[axis])
    is_told = shape or request.time_axis is not None or sizes[axis] in arrays.time_vectors()
    if len(sizes) == 2 and not is_told and (sizes[0] == sizes[1] or math.gcd(*sizes) % 16 == 0):
        raise ChoiceNeeded(
            f"an array of {sizes[0]} x {sizes[1]} looks like one image, which is no dynamic study; "
            "if it holds regions by time, give their number",
            "frame_shape",
            [str(sizes[1 - axis])],
        )
    values = np.moveaxis(arrays.load(chosen), axis, 0)
    if values.ndim == 2:
        values = _unflattened(values, shape, arrays.column_major)
    elif values.ndim == 4 and arrays.column_major and axis == 3:
        values = np.moveaxis(values, 3, 1)
    name = arrays.time_vectors().get(len(values))
    if name is None or request.timing is not None:
        return build_sequence(values)
    times = arrays.load(name).ravel().astype(float)
    starts, durations = from_instants(times * unit_of(times[-1], request.time_units, name), name)
    return build_sequence(values, starts=starts, durations=durations)


def _parsed_shape(given: object) -> tuple[int, ...] | None:
    if given is None:
        return None
    sizes = tuple(int(size) for size in re.findall(r"\d+", re.sub(r"np\.\w+", "", str(given))))
    if not 1 <= len(sizes) <= 3:
        raise InputError(f"frame_shape must be like (93, 95) or '93x95', not {given!r}")
    return sizes


def _time_axis(
    sizes: tuple[int, ...], shape: tuple[int, ...] | None, arrays: Arrays, request: Request
) -> int:
    axes = range(len(sizes))
    if request.time_axis is not None:
        if str(request.time_axis) not in map(str, range(-len(sizes), len(sizes))):
            raise ChoiceNeeded(f"there is no axis {request.time_axis}", "time_axis", map(str, axes))
        return int(request.time_axis) % len(sizes)
    clues = [
        [axis for axis in axes if sizes[axis] in arrays.time_vectors()],
        [
            1 - axis
            for axis in axes
            if len(sizes) == 2 and shape and sizes[axis] == math.prod(shape)
        ],
    ]
    # Square frames give time away. In NumPy's files it is first unless the first two are square.
    if len(sizes) == 3 and arrays.column_major:
        clues.append(
            [axis for axis in (0, 2) if sizes.count(sizes[axis]) == 1 < sizes.count(sizes[1])]
        )
    if len(sizes) == 4 and arrays.column_major and sizes[0] == sizes[1] != sizes[3]:
        clues.append([3])
    if not arrays.column_major and not (len(sizes) > 2 and sizes[0] == sizes[1] != sizes[2]):
        clues.append([0])
    if found := next((clue for clue in clues if len(clue) == 1), None):
        return found[0]
    listing = ", ".join(f"axis {axis} has {size}" for axis, size in enumerate(sizes))
    raise ChoiceNeeded(f"which axis is time is not stated: {listing}", "time_axis", map(str, axes))


def _unflattened(
    matrix: np.ndarray, shape: tuple[int, ...] | None, column_major: bool
) -> np.ndarray:
    frames, pixels = matrix.shape
    if shape is None and not column_major:
        return matrix
    if shape is None or math.prod(shape) != pixels:
        rows = [n for n in range(2, math.isqrt(4 * pixels) + 1) if pixels % n == 0]
        rows = sorted((n for n in rows if 4 * n * n >= pixels), key=lambda n: abs(n - pixels // n))
        raise ChoiceNeeded(
            f"each frame is a list of {pixels} values, so its rows x columns are needed "
            f"(or {pixels}, for a list of regions)",
            "frame_shape",
            [*(f"{n}x{pixels // n}" for n in rows), str(pixels)],
        )
    if not column_major:
        return matrix.reshape(frames, *shape)
    images = matrix.reshape(frames, *shape[::-1])
    return images.swapaxes(-1, -2) if len(shape) > 1 else images
