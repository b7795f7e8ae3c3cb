"""How many sources to start from, judged by the singular values (section III-D)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Problem
from kinesep.numerics.spectrum import energies, numerical_rank, rank_notes
from kinesep.options import Options

_MOST_AUTOMATIC = 8


@dataclass(frozen=True)
class SourceRange:
    count: int
    floor: int
    likely: int  # the paper's r_min heuristic, which often overshoots and so is no floor
    notes: tuple[str, ...]
    settled: Mapping[str, Any]


def plateau(squares: np.ndarray, ratio: float) -> int:
    """How many squared singular values come before the first that is `ratio` of the one before."""
    level = np.flatnonzero(squares[1:] >= ratio * squares[:-1])
    return int(level[0]) + 1 if level.size else len(squares)


def choose(problem: Problem, options: Options, ratio: float = 0.95) -> SourceRange:
    """Settle r_max, and say where the data cannot hold as many sources."""
    squares = energies(problem.data)
    squares = squares[: numerical_rank(squares)]
    floor, likely = options.given(common.R_MIN) or 1, plateau(squares, 0.75)
    if problem.initial is not None:
        count = len(problem.initial.labels)
        return SourceRange(count, min(floor, count), likely, (), continued(count, options))
    wanted = options[common.R_MAX] or max(floor, min(plateau(squares, ratio), _MOST_AUTOMATIC))
    if floor > wanted:
        raise InputError(f"r_min ({floor}) must not exceed r_max ({wanted})")
    count = min(wanted, len(squares))
    return SourceRange(count, floor, likely, rank_notes(count, wanted), {"r_max": wanted})


def continued(count: int, options: Options) -> dict[str, int | None]:
    """A continued fit has the sources that it is given, whatever r_max says."""
    floor = options[common.R_MIN]
    return {"r_max": count, "r_min": floor and min(floor, count)}


def first_labels(problem: Problem, count: int) -> np.ndarray:
    return np.arange(1, count + 1) if problem.initial is None else problem.initial.labels
