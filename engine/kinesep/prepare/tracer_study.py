"""A tracer study on its way through the steps of its preparation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from kinesep.methods.interface import Problem
from kinesep.options import Options
from kinesep.prepare.chain import Done
from kinesep.prepare.scaling import check_positive
from kinesep.prepare.selection import Selection

Samples = tuple[np.ndarray, np.ndarray]  # times and values
# The coordinate that is false for frames that were filled in.
SOUND = "frame_is_sound"


@dataclass(frozen=True)
class TracerStudy:
    selection: Selection
    # (frames, pixels) in multiples of `selection.unit`. It is the chain's own copy, and too large
    # to copy again, so a step changes it in place and hands it on.
    data: np.ndarray
    frames: np.ndarray  # which of the sequence's frames these are
    # How long each frame would have had to be for the same precision without decay.
    exposures: np.ndarray
    has_baseline: bool = False  # whether a steady image was taken off
    hints: Mapping[str, np.ndarray] = field(default_factory=dict)
    given_input: Samples | None = None

    def at(self, rows: slice | np.ndarray) -> "TracerStudy":
        """With only these of its frames."""
        return replace(
            self, data=self.data[rows], frames=self.frames[rows], exposures=self.exposures[rows]
        )

    @property
    def sound(self) -> np.ndarray:
        marks = self.selection.sequence.coords.get(SOUND)
        return np.ones(len(self.frames), bool) if marks is None else marks.values[self.frames]

    @property
    def durations(self) -> np.ndarray:
        return self.selection.sequence["frame_duration"].values[self.frames]

    @property
    def times(self) -> np.ndarray:
        return self.selection.sequence["time"].values[self.frames]


@dataclass(frozen=True)
class Posed:
    """The problem for a method, and where in the study its pixels and frames lie."""

    problem: Problem
    selection: Selection
    frames: np.ndarray


def gather(selection: Selection, options: Options) -> Done[TracerStudy]:
    data = selection.columns(slice(None), np.zeros(selection.shape[1]))
    check_positive(data)
    durations = selection.sequence["frame_duration"].values
    return Done(TracerStudy(selection, data, np.arange(len(data)), durations))
