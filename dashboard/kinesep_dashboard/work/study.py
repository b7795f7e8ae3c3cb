"""A named sequence, and the ways to get one."""

import functools
import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from .files import Files, at_path, read_one

NAMING_ANSWERS = ("series", "view", "variable")


@dataclass(frozen=True, eq=False)
class Study:
    name: str  # from its file, so it is only for the screen of someone who can see that file
    sequence: xr.DataArray
    truth: xr.Dataset | None = None
    origin: tuple[str, dict[str, Any]] | None = None  # the path and arguments that read it again
    untimed: tuple[Files, dict[str, Any]] | None = None  # the same, if it takes a timing

    @functools.cached_property
    def title(self) -> str:
        """What exports and remote visitors call it: an example's name, or a checksum."""
        if self.truth is not None and self.name in ks.phantoms.EXAMPLES:
            return self.name
        values = self.sequence.values
        sample = values[..., :: 1 + values.size // 2**20].tobytes()
        return f"Study {zlib.crc32(sample + self.times.tobytes() + self.units.encode()):08x}"

    @property
    def method(self) -> str | None:
        """The method that a phantom asks for."""
        return None if self.truth is None else self.truth.attrs.get("method")

    @property
    def n_slices(self) -> int:
        return self.sequence.shape[1] if self.sequence.ndim == 4 else 1

    @property
    def views(self) -> list[str]:
        """The names of its slices, where those are views."""
        return list(map(str, self.sequence["view"].values)) if "view" in self.sequence.dims else []

    @property
    def plane_shape(self) -> tuple[int, int]:
        """Rows and columns of one slice; a study with one spatial dimension is a single row."""
        rows, columns = (1, *self.sequence.shape[1:])[-2:]
        return rows, columns

    @functools.cached_property
    def voxel(self) -> tuple[float, float, float]:
        """The size of a voxel across slices, rows and columns, in any one unit."""
        dims, sizes = self.sequence.dims[1 + bool(self.views) :], ks.pixel_size(self.sequence)
        lengths = list((sizes or {}).values())
        if sizes is None and len(dims) > 1:  # a single axis may hold the names of regions
            lengths = [np.ptp(self.sequence[dim].values[:2]) for dim in dims]
        depth, height, width = (float(size) or 1.0 for size in (1, 1, 1, *lengths)[-3:])
        return depth, height, width

    @functools.cached_property
    def times(self) -> np.ndarray:
        return self.sequence["time"].values

    @functools.cached_property
    def time_units(self) -> str:
        return self.sequence["time"].attrs.get("units", "frames")

    @property
    def units(self) -> str:
        return self.sequence.attrs.get("units") or "a.u."

    @property
    def summary(self) -> str:
        size = " × ".join(map(str, self.sequence.shape[1 + bool(self.views) :]))
        size += ", two views" * bool(self.views)
        start, end = self.span
        length = "with no timing" if self.time_units == "frames" else f"over {end - start:.5g} s"
        return f"{size}, {len(self.times)} frames {length}"

    @functools.cached_property
    def span(self) -> tuple[float, float]:
        """From the start of the first frame to the end of the last."""
        first, last = self.sequence["frame_duration"].values[[0, -1]] / 2
        return float(self.times[0] - first), float(self.times[-1] + last)

    def moment(self, frame: int) -> str:
        count = f"frame {frame + 1} of {len(self.times)}"
        return count if self.time_units == "frames" else f"{self.times[frame]:.5g} s ({count})"

    def place(self, slice_index: int, pixel: tuple[int, int] | None = None) -> dict[Any, Any]:
        """Indices by dimension, of one pixel or else of the whole slice."""
        indices = (slice_index, *(pixel or (slice(None), slice(None))))
        return dict(zip(self.sequence.dims[:0:-1], indices[::-1], strict=False))

    def planes(self, array: xr.DataArray, slice_index: int) -> np.ndarray:
        """One slice of each image in `array`, as (image, row, column)."""
        return array.values.reshape(-1, self.n_slices, *self.plane_shape)[:, slice_index]


@functools.cache
def from_example(label: str) -> Study:
    return _named(label, ks.phantoms.EXAMPLES[label]())


def from_files(files: Files, **answers: Any) -> Study:
    """Takes the arguments of `kinesep.read`. The `timing` may be an uploaded table."""
    if isinstance(table := answers.pop("timing", None), Files):
        study = read_one(table, lambda path: from_files(files, timing=path, **answers))
        return study if table.path else replace(study, origin=None)
    with files.on_disk() as paths:
        sequence = ks.read(paths, timing=table, **answers)
        if not files.path:
            sequence = sequence.copy()  # a reader may map the file that is about to be deleted
    chosen = [answers[key] for key in NAMING_ANSWERS if key in answers]
    answers.pop("progress", None)
    takes_timing = table is not None or sequence["time"].attrs["units"] == "frames"
    # The unit that was chosen for one table says nothing of the next timing.
    again = {name: answer for name, answer in answers.items() if name != "time_units"}
    if table is not None:
        answers["timing"] = str(table.absolute()) if isinstance(table, Path) else table
    origin = (str(files.path.absolute()), answers) if files.path else None
    return Study(
        " · ".join([files.name, *chosen]),
        sequence,
        None,
        origin,
        (files, again) if takes_timing else None,
    )


def as_study(source: Any) -> Study:
    """A study from a path, an array or a phantom; the first example if there is none."""
    if source is None:
        return from_example(next(iter(ks.phantoms.EXAMPLES)))
    if isinstance(source, Study):
        return source
    if isinstance(source, str | os.PathLike):
        return from_files(at_path(source))
    return _named("Sequence", source)


def _named(name: str, source: Any) -> Study:
    has_truth = isinstance(source, xr.Dataset) and "curves" in source
    truth = ks.upright(source) if has_truth and "images" in source else source
    return Study(name, ks.upright(ks.as_sequence(source)), truth if has_truth else None)
