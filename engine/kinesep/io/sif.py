"""Scan information files, which hold the timing that an Analyze image lacks."""

from pathlib import Path

import numpy as np

from kinesep.errors import TimingError
from kinesep.io.nuclides import half_life_of
from kinesep.io.timing import Timing


def read_sif(file: Path) -> tuple[Timing, float | None]:
    """The frames, and the half-life where the title line ends in a nuclide."""
    rows = [line.split() for line in file.read_text("latin-1").splitlines()]
    title, *frames = [row for row in rows if row and not row[0].startswith("#")] or [[""]]
    try:
        starts, ends = np.array([row[:2] for row in frames], float).T
        count = int(title[2])
    except (ValueError, IndexError):
        raise TimingError(
            f"{file.name} needs a title, then each frame's start and end; mend it, or give timing"
        ) from None
    if count != len(starts):
        raise TimingError(f"{file.name} has {len(starts)} of its {count} frames")
    return (starts, ends - starts), half_life_of(title[-1])
