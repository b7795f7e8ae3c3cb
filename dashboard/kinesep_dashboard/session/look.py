"""Where a visitor is looking. It outlasts a reload, but is no step of the work to undo."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..work.study import Study

SOURCES_TAB, STUDY_TAB = "Sources", "Study"
_SAVED = ("frame", "slice_index", "pixel", "every_iteration", "format", "shape", "through")


@dataclass(frozen=True)
class Look:
    tab: str = SOURCES_TAB
    frame: int = 0  # under the time cursor
    slice_index: int = 0
    pixel: tuple[int, int] = (0, 0)  # row and column of the inspected one
    cine: bool = False  # whether the time cursor moves by itself
    corrected: bool = False  # whether the cine shows the study with its motion undone
    every_iteration: bool = False
    first_course: int = 0  # where the page of signed time courses begins
    drawer: bool = False
    ticked: tuple[int, ...] = ()  # labels, in the drawer
    unfolded: frozenset[str] = frozenset({"images", "task"})
    format: str = ".nc"
    shape: str = "Box"  # of the next region
    through: bool = True  # whether that goes through all slices

    def on(self, study: Study) -> "Look":
        """At the brightest place during uptake, when most organs are in the picture."""
        frame = len(study.times) // 5
        image = np.nan_to_num(study.sequence.values[frame])
        shape = (study.n_slices, *study.plane_shape)
        at, row, column = map(int, np.unravel_index(image.argmax(), shape))
        return replace(self, frame=frame, slice_index=at, pixel=(row, column), first_course=0)

    @property
    def saved(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SAVED}

    def as_saved(self, saved: Mapping[str, Any]) -> "Look":
        look = replace(self, **{name: saved[name] for name in _SAVED if name in saved})
        return replace(look, pixel=(look.pixel[0], look.pixel[1]), cine=False)
