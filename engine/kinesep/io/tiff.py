"""TIFF stacks."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.request import Request, choose
from kinesep.sequence import build_sequence, check_size, seconds_per


def read(file: Path, request: Request) -> xr.DataArray:
    with _opened(file) as tiff:
        values, axes = _stack(tiff)
        imagej = tiff.imagej_metadata or {}
    if "C" in axes and values.ndim > 3:
        channels = [f"channel {n + 1}" for n in range(values.shape[axes.index("C")])]
        chosen = choose(channels, request.view, "view", f"the stack has {len(channels)} channels")
        values, axes = values.take(channels.index(chosen), axes.index("C")), axes.replace("C", "")
    if values.ndim < 3:
        raise InputError(f"{file.name} has only one frame; separation needs a dynamic sequence")
    # Many programs label any stack's first axis Z or I.
    values = np.moveaxis(values, max(axes.find("T"), 0), 0)
    interval = imagej.get("finterval") if request.timing is None else None
    units = request.time_units or imagej.get("tunit", "s")
    return build_sequence(values, durations=interval * seconds_per(units) if interval else None)


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    with _opened(file) as tiff:
        return xr.DataArray(_stack(tiff)[0])


def _stack(tiff: tifffile.TiffFile) -> tuple[np.ndarray, str]:
    if not tiff.series:
        raise InputError("the TIFF is damaged or empty: it holds no image")
    first, *rest = tiff.series
    if (compression := first.keyframe.compression) not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(compression, "name", compression)
        raise InputError(f"the TIFF is compressed as {name}, for which there is no codec")
    if "S" in first.axes:
        raise InputError("the TIFF is in colour; save it with one grey value for each pixel")
    check_size((len(tiff.series), *first.shape))
    # Frames that were appended one by one are each a series of their own.
    if rest and all(series.shape == first.shape for series in rest):
        return np.stack([series.asarray() for series in tiff.series]), "T" + first.axes
    if any(series.shape[-2:] == first.shape[-2:] for series in rest):
        raise InputError("the TIFF holds several stacks; save the study as a file of its own")
    return first.asarray(), first.axes


@contextmanager
def _opened(file: Path) -> Iterator[tifffile.TiffFile]:
    """tifffile only logs a broken chain of pages, and would hand back a shorter stack."""
    reader, complaints = threading.get_ident(), []

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == reader and record.levelno >= logging.WARNING:
            complaints.append(record)
        return record.thread != reader

    tifffile.logger().addFilter(collect)
    try:
        with tifffile.TiffFile(file) as tiff:
            yield tiff
    finally:
        tifffile.logger().removeFilter(collect)
    harmless = ("TiffTag", "ASCII", "GDAL")
    if any(not any(word in r.getMessage() for word in harmless) for r in complaints):
        raise InputError(f"{file.name} is damaged or cut short: some of its pages are missing")
