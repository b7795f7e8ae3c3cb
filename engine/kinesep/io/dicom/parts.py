"""Which acquisitions are parts of one study, such as flow and function, or early and late PET."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

# With no injection on record, a longer pause may well hide a second one.
_LONGEST_PAUSE = 1800.0
_CLOCK_STEP = 1.0


class Part(NamedTuple):
    content: Any
    kind: Hashable
    start: float  # NaN where it is unknown, as for the other two
    end: float
    injection: float


def chained(parts: Iterable[Part]) -> list[list[Any]]:
    """The contents, with those of a kind that follow each other after one injection together."""
    chains: list[list[Part]] = []
    for part in sorted(parts, key=lambda each: np.nan_to_num(each.start)):
        before = [chain for chain in chains if _follows(part, chain[-1])]
        # Where two could lead up to it, such as two reconstructions, neither is preferred.
        if len(before) == 1:
            before[0].append(part)
        else:
            chains.append([part])
    return [[part.content for part in chain] for chain in chains]


def _follows(part: Part, other: Part) -> bool:
    pause = part.start - other.end
    if part.kind != other.kind or not pause >= -_CLOCK_STEP:
        return False
    if np.isnan([part.injection, other.injection]).any():
        return pause <= _LONGEST_PAUSE and not part.injection > other.start + _CLOCK_STEP
    return abs(part.injection - other.injection) <= _CLOCK_STEP


def in_a_row(starts: list[np.ndarray], durations: list[np.ndarray]) -> np.ndarray:
    """The parts' starts together, without the overlap that a clock in whole seconds leaves."""
    moved = starts[:1]
    for own, before in zip(starts[1:], durations, strict=False):
        moved.append(own + max(moved[-1][-1] + before[-1] - own[0], 0))
    return np.concatenate(moved)
