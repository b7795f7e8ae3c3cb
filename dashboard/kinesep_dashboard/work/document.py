"""Everything that a visitor has decided. Undo is a list of these, and a workspace is one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import xarray as xr

import kinesep as ks

from .study import Study

Place = tuple[int, ...]
# The share left unexplained, the number of sources and whether it converged; or why it has no fit.
Cell = tuple[float, int, bool] | str


@dataclass(frozen=True, eq=False)
class Recipe:
    """What one fit is computed from. A new one, even with the same values, means a new fit."""

    method: str
    options: Mapping[str, Any] = field(default_factory=dict)  # the user's; the rest are defaults
    inherited: tuple["Edit", ...] = ()  # edits that the fit it continues from holds already

    @property
    def signed(self) -> bool:
        return ks.METHODS[self.method].signed


@dataclass(frozen=True, eq=False)
class Edit:
    """Something done to sources. It belongs to the organs, which `basis` shows, not to labels."""

    kind: Literal["name", "merge", "remove"]
    labels: tuple[int, ...]
    basis: xr.Dataset
    recipe: Recipe | None  # in whose fit the labels hold as they are
    name: str = ""


@dataclass(frozen=True, eq=False)
class Fit:
    """An entry of the history."""

    recipe: Recipe
    edits: tuple[Edit, ...]
    result: xr.Dataset
    number: int
    name: str
    pinned: bool = False


@dataclass(frozen=True, eq=False)
class Sweep:
    fixed: Recipe
    grid: Mapping[str, list[Any]]
    cells: Mapping[Place, Cell] | None = None  # None until it has ended
    stopped: str = ""  # why it ended early


@dataclass(frozen=True, eq=False)
class Work:
    study: Study
    recipe: Recipe
    edits: tuple[Edit, ...] = ()
    result: xr.Dataset | None = None  # the recipe's fit with the edits, once it has ended
    fits: tuple[Fit, ...] = ()
    regions: Mapping[str, np.ndarray] = field(default_factory=dict)
    task: xr.DataArray | None = None  # as from `kinesep.task_design`
    sweep: Sweep | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)  # each tab's, as plain JSON

    @property
    def has_handwork(self) -> bool:
        """Whether it holds more than a few moves of a slider would bring back."""
        pinned = any(fit.pinned for fit in self.fits)
        return bool(
            self.edits or self.regions or pinned or self.choices.keys() & {"quantities", "noise"}
        )


def choose(work: Work, **changes: Any) -> Work:
    """None takes a choice back."""
    return replace(work, choices=without_none({**work.choices, **changes}))


def without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
