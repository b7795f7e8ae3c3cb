"""The `timing` that a user gives: lengths, a schedule, a table or a sidecar."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import TimingError
from kinesep.io.sif import read_sif
from kinesep.io.tables import read_timing
from kinesep.io.timing import Timing, from_lengths, from_sidecar, sidecar_fields
from kinesep.sequence import MAX_FRAMES, build_sequence, seconds_per

_PHASE = re.compile(r"(?:(\d+)\s*[x×*]\s*)?(\d+(?:\.\d*)?|\.\d+)\s*([a-z]*)", re.IGNORECASE)


def with_timing(sequence: xr.DataArray, timing: Any, units: str | None) -> xr.DataArray:
    """The sequence with this timing in place of its own. Counts stay the same counts."""
    frames = len(sequence)
    starts, durations = _interpreted(timing, units, frames)
    if len(durations) != frames:
        raise TimingError(f"timing has {len(durations)} frames, but the study has {frames}")
    values = sequence.values
    if sequence.attrs.get("units") in ("counts/s", "a.u./s"):
        ratio = sequence["frame_duration"].values / durations
        values = (values.T * ratio.astype(values.dtype)).T
    return build_sequence(values, starts=starts, durations=durations, attrs=sequence.attrs)


def _interpreted(timing: Any, units: str | None, frames: int) -> Timing:
    if isinstance(timing, str) and (lengths := _schedule(timing, units)) is not None:
        timing, units = lengths, "s"
    if isinstance(timing, str | os.PathLike):
        file = Path(timing).expanduser()
        if not file.is_file():
            raise TimingError(f"timing {str(timing)!r} is neither a file nor like '30x2, 40x15'")
        if file.suffix.lower() == ".sif":
            return read_sif(file)[0]
        if file.suffix.lower() != ".json":
            return read_timing(file, units)
        if found := from_sidecar(sidecar_fields(file), frames, units):
            return found
        raise TimingError(f"{file.name} has no FrameTimesStart, VolumeTiming or RepetitionTime")
    return from_lengths(timing, units, frames)


def _schedule(text: str, units: str | None) -> np.ndarray | None:
    phases = [_PHASE.fullmatch(part.strip()) for part in re.split("[,;+]", text)]
    if not all(phases):
        return None
    counts, lengths, named = zip(*(phase.groups() for phase in phases if phase), strict=True)
    if any(counts) and re.search(r"\d,\d+\s*(?:[a-w]|[,;+]|$)", text):
        raise TimingError(f"in timing {text!r} a comma may be a decimal mark; write 2.5, not 2,5")
    repeats = [int(count or 1) for count in counts]
    if sum(repeats) > MAX_FRAMES:
        raise TimingError(f"timing has {sum(repeats):,} frames; the limit is {MAX_FRAMES:,}")
    factors = [seconds_per(name or units or "s") for name in named]
    return np.repeat(np.array(lengths, float) * factors, repeats)
