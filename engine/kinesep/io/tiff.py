"""TIFF stacks."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.request import Request, choose
from kinesep.io.timing import Timing, from_instants, from_lengths
from kinesep.sequence import build_sequence, check_size, seconds_per


def read(file: Path, request: Request) -> xr.DataArray:
    with _opened(file) as tiff:
        position = 0
        if tiff.is_ome and len(tiff.series) > 1:
            names = [f"position {n + 1}" for n in range(len(tiff.series))]
            reason = f"the file has {len(names)} positions"
            position = names.index(choose(names, request.variable, "variable", reason))
        values, axes = _stack(tiff, position)
        imagej, ome = tiff.imagej_metadata or {}, tiff.ome_metadata
    if "C" in axes and values.ndim > 3:
        channels = [f"channel {n + 1}" for n in range(values.shape[axes.index("C")])]
        chosen = choose(channels, request.view, "view", f"the stack has {len(channels)} channels")
        values, axes = values.take(channels.index(chosen), axes.index("C")), axes.replace("C", "")
    if values.ndim < 3:
        raise InputError(f"{file.name} has only one frame; separation needs a dynamic sequence")
    # Many programs label any stack's first axis Z or I.
    values = np.moveaxis(values, max(axes.find("T"), 0), 0)
    if request.timing is not None:
        return build_sequence(values)
    if ome and (timing := _ome_timing(ome, position, len(values))):
        return build_sequence(values, starts=timing[0], durations=timing[1])
    interval, units = imagej.get("finterval"), request.time_units or imagej.get("tunit", "s")
    return build_sequence(values, durations=interval * seconds_per(units) if interval else None)


def _ome_timing(xml: str, position: int, frames: int) -> Timing | None:
    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    pixels = listed(tifffile.xml2dict(xml)["OME"]["Image"])[position]["Pixels"]
    starts = np.full(frames, np.inf)
    for plane in listed(pixels.get("Plane", [])):
        if "DeltaT" in plane and 0 <= (frame := plane.get("TheT", 0)) < frames:
            seconds = plane["DeltaT"] * seconds_per(plane.get("DeltaTUnit", "s"))
            starts[frame] = min(starts[frame], seconds)
    if np.isfinite(starts).all() and np.ptp(starts):
        return from_instants(starts, "start")
    step = pixels.get("TimeIncrement")
    return from_lengths(step, pixels.get("TimeIncrementUnit"), frames) if step else None


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    with _opened(file) as tiff:
        return xr.DataArray(_stack(tiff)[0])


def _stack(tiff: tifffile.TiffFile, position: int = 0) -> tuple[np.ndarray, str]:
    if not tiff.series:
        raise InputError("the TIFF is damaged or empty: it holds no image")
    first, *rest = [tiff.series[position]] if tiff.is_ome else tiff.series
    if (compression := first.keyframe.compression) not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(compression, "name", compression)
        raise InputError(f"the TIFF is compressed as {name}, for which there is no codec")
    if "S" in first.axes:
        raise InputError("the TIFF is in colour; save it with one grey value for each pixel")
    frames = first.shape[max(first.axes.find("T"), 0)] if first.ndim > 2 else 0
    check_size((1 + len(rest), *first.shape), max(frames, 1 + len(rest)))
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
