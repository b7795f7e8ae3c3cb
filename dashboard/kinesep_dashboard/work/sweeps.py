"""Which options can be swept, their values as text, and the cells of a sweep."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import kinesep as ks

from . import typed
from .document import Cell, Place, Sweep, Work
from .settings import BLOOD_SOURCE
from .steering import fit_with
from .study import Study

MOST_VALUES = 10
SUGGESTED = 5
AXES = ("across", "upwards")
# Where an option's limits say nothing of its usual values.
_USUAL: dict[str, tuple[float, ...]] = {
    "half_life": (1221, 4063, 6586, 21626),  # of C-11, Ga-68, F-18 and Tc-99m
    "t1": (0.8, 1.2, 1.6),
    "flip_angle": (10, 15, 20),
    "repetition_time": (0.003, 0.004, 0.005),
    "relaxivity": (3.5, 4.5, 5.5),
    "smoothing": (0, 4, 8),
    "high_pass": (0.005, 0.01, 0.02),
    "low_pass": (0.08, 0.1, 0.2),
}


def sweepable(method: str) -> dict[str, ks.Option]:
    options, kinds = ks.METHODS[method].options, ("int", "float", "choice", "flag")
    return {o.name: o for o in options if o.kind in kinds and o.name != BLOOD_SOURCE}


def axes(work: Work) -> dict[str, tuple[str, str]]:
    """The option and the values of each axis, as chosen or else as suggested. "" is no option."""
    options = sweepable(work.recipe.method)
    sliders = [name for name, option in options.items() if option.slider] or list(options)[:1]
    found = {}
    for axis, usual in zip(AXES, [*sliders, ""], strict=False):
        name, text = work.choices.get(f"sweep_{axis}", (usual, None))
        if name and name not in options:
            name, text = usual, None
        found[axis] = name, suggested(options[name]) if name and text is None else text or ""
    return found


def suggested(option: ks.Option) -> str:
    """Values across the range in which the option acts."""
    if option.kind in ("choice", "flag"):
        return ", ".join(option.choices or ("False", "True"))
    values: Any
    if option.name in _USUAL:
        return ", ".join(map(str, _USUAL[option.name]))
    if option.name == "r_max":
        values = range(2, 2 + SUGGESTED)
    elif option.slider:
        values = (np.geomspace if option.log else np.linspace)(*option.slider, SUGGESTED)
    elif option.default and option.default != 1:
        values = option.default * np.array([0.1, 1, 10])
    else:
        values = (option.limits or (0,))[0] + np.arange(3)
    if option.kind == "int":
        return ", ".join(str(round(value)) for value in values)
    return ", ".join(f"{float(f'{value:.2g}'):g}" for value in values)


def parsed(option: ks.Option, text: str) -> list[Any]:
    values: list[Any] = typed.words(text)
    if option.kind == "flag":
        values = [{"true": True, "false": False}.get(word.lower(), word) for word in values]
    elif option.kind != "choice":
        values = [typed.number(word, option.label) for word in values]
    if not 0 < len(set(values)) == len(values) <= MOST_VALUES:
        raise ks.InputError(f"Give {option.label} from 1 to {MOST_VALUES} different values.")
    return [option.checked(value) for value in values]


def start(work: Work) -> Work:
    options, chosen = sweepable(work.recipe.method), axes(work).values()
    grid = {name: parsed(options[name], text) for name, text in chosen if name}
    if len(grid) < sum(bool(name) for name, _ in chosen):
        raise ks.InputError("Choose two different options to sweep.")
    # Afresh, since a fit that is continued keeps its number of sources.
    fixed = fit_with(work, {**work.recipe.options, **dict.fromkeys(grid)}).recipe
    return replace(work, sweep=Sweep(fixed, grid))


def end(work: Work, cells: Mapping[Place, Cell] | None, stopped: str = "") -> Work:
    if work.sweep is None:
        return work
    return replace(work, sweep=replace(work.sweep, cells=cells or {}, stopped=stopped))


def open_cell(work: Work, sweep: Sweep, place: Place) -> Work:
    chosen = {
        name: values[at] for (name, values), at in zip(sweep.grid.items(), place, strict=True)
    }
    return fit_with(work, {**sweep.fixed.options, **chosen}, sweep.fixed.method)


def is_current(work: Work, sweep: Sweep) -> bool:
    """Whether the settings that it held fixed are still those on the page."""
    now = fit_with(work, {**work.recipe.options, **dict.fromkeys(sweep.grid)}).recipe
    then = sweep.fixed
    same = (now.method, now.options.keys()) == (then.method, then.options.keys())
    return same and all(_same(now.options[name], value) for name, value in then.options.items())


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(_same(first[k], second[k]) for k in first)
    return np.array_equal(first, second)


def cells_so_far(study: Study, sweep: Sweep) -> Iterator[dict[Place, Cell]]:
    """Keeps each cell's summary only: its fit is quick to repeat, and large to hold."""
    cells: dict[Place, Cell] = {}
    fixed, grid = sweep.fixed, sweep.grid
    for cell, fit in ks.iterate_sweep(
        study.sequence, grid, fixed.method, refusals=True, **fixed.options
    ):
        place = tuple(values.index(cell[name]) for name, values in grid.items())
        if isinstance(fit, ks.InputError):
            cells[place] = str(fit)
        else:
            cells[place] = float(fit["unexplained"]), fit.sizes["source"], fit.converged
        yield dict(cells)
