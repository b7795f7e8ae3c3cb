"""The work, to and from the engine's workspace file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from . import history
from .document import Edit, Fit, Recipe, Sweep, Work
from .edits import named_as_in
from .files import Files, read_one
from .settings import declared
from .study import Study, from_example

_ARRAY = "kinesep_attachment"
_SAMPLE_ATTRS = ("units", "kind", "decay_corrected", "half_life")


def is_workspace(files: Files) -> bool:
    return files.name.lower().endswith(ks.WORKSPACE_SUFFIX)


def write_work(work: Work, look: Mapping[str, Any], path: Path, overwrite: bool = False) -> None:
    """`look` is where the visitor was looking, as plain JSON."""
    runs: dict[str, Fit] = {}
    for fit in (fit for fit in work.fits if fit.pinned):
        runs[f"{fit.name} ({fit.number})" if fit.name in runs else fit.name] = fit
    pack, sweep = _Packer(), work.sweep
    state = {
        "study": work.study.title,
        "chosen": list(work.recipe.options),
        "chosen_in_runs": {name: list(fit.recipe.options) for name, fit in runs.items()},
        "numbers": {name: fit.number for name, fit in runs.items()},
        "number": next((f.number for f in work.fits if f.result is work.result), None),
        "recipe": pack.recipe(work.recipe) if work.result is None else None,
        "edits": pack.edits(work),
        "edits_in_runs": {name: pack.edits(fit) for name, fit in runs.items()},
        "design": None
        if work.task is None
        else [work.task["trial_type"].values.tolist(), work.task.values.tolist()],
        "sweep": sweep
        and [
            pack.recipe(sweep.fixed),
            sweep.grid,
            None if sweep.cells is None else list(sweep.cells.items()),
            sweep.stopped,
        ],
        "extras": work.choices,
        "look": look,
    }
    results = {name: fit.result for name, fit in runs.items()}
    sequence, regions = work.study.sequence, dict(work.regions)
    workspace = ks.Workspace(sequence, work.result, results, regions, state, pack.attachments)
    ks.save_workspace(workspace, path, overwrite=overwrite)


def read_work(files: Files) -> tuple[Work, dict[str, Any]]:
    """The work and the look. A workspace that a script saved has none of this `state`."""
    saved: ks.Workspace = read_one(files, ks.load_workspace)
    state = saved.state if isinstance(saved.state, dict) else {}
    study = _study(str(state.get("study", files.name)), ks.upright(saved.sequence))
    regions = {
        name: ks.upright(xr.DataArray(mask, dims=saved.sequence.dims[1:])).values
        for name, mask in saved.regions.items()
    }

    def fit(result: xr.Dataset, chosen: Any, edits: Any, number: int, name: str) -> Fit:
        result = ks.upright(result)
        recipe, found = _with_edits(_recipe_of(result, chosen), edits or [], saved.attachments)
        found = named_as_in(Work(study, recipe, found), result)
        return Fit(recipe, found, result, number, name, True)

    def of_run(key: str, name: str, default: Any = None) -> Any:
        return state.get(key, {}).get(name, default)

    fits = [
        fit(
            run, of_run("chosen_in_runs", n), of_run("edits_in_runs", n), of_run("numbers", n, i), n
        )
        for i, (n, run) in enumerate(saved.runs.items(), 1)
    ]
    # The first release kept one regressor, for all events.
    types, design = state.get("design") or (["all"], state.get("task") and [state["task"]])
    task = xr.DataArray(design, {"trial_type": types, "time": study.times}) if design else None
    choices = {"region": next(iter(regions))} if regions and "look" not in state else {}
    choices |= state.get("extras", {})
    recipe = Recipe(study.method or ks.DEFAULT_METHOD)
    work = Work(study, recipe, (), None, tuple(fits), regions, task, choices=choices)
    if saved.result is not None:
        number = state.get("number") or 0
        current = fit(
            saved.result, state.get("chosen"), state.get("edits"), number, f"Fit {number}"
        )
        work = history.restore(work, current)
        if number and all(pinned.number != number for pinned in fits):
            fits = sorted([*fits, replace(current, pinned=False)], key=lambda f: f.number)
        work = replace(work, fits=tuple(fits))
        work = history.keep(work) if state.get("finished", True) else replace(work, result=None)
    elif state.get("recipe"):
        recipe = Recipe(*_unpacked(state["recipe"], saved.attachments))
        recipe, edits = _with_edits(recipe, state["edits"], saved.attachments)
        work = replace(work, recipe=recipe, edits=edits)
    if state.get("sweep"):
        fixed, grid, cells, stopped = _unpacked(state["sweep"], saved.attachments)
        cells = None if cells is None else {tuple(place): cell for place, cell in cells}
        work = replace(work, sweep=Sweep(Recipe(*fixed), grid, cells, stopped))
    return work, state.get("look", {})


class _Packer:
    """Turns values into JSON that refers to a list of arrays."""

    def __init__(self) -> None:
        self.attachments: list[xr.Dataset] = []
        self._places: dict[int, int] = {}

    def recipe(self, recipe: Recipe) -> list[Any]:
        return [recipe.method, self.packed(recipe.options)]

    def edits(self, fit: Work | Fit) -> list[Any]:
        """A result holds its own names."""
        recipe = fit.recipe
        return [
            [
                e.kind,
                e.labels,
                self.packed(e.basis),
                e.name,
                e.recipe is recipe,
                e in recipe.inherited,
            ]
            for e in fit.edits
            if e.kind != "name" or fit.result is None
        ]

    def packed(self, value: Any) -> Any:
        if isinstance(value, xr.Dataset | xr.DataArray | np.ndarray):
            if id(value) not in self._places:
                self._places[id(value)] = len(self.attachments)
                self.attachments.append(_as_dataset(value))
            return {_ARRAY: self._places[id(value)]}
        if isinstance(value, Mapping):
            return {name: self.packed(part) for name, part in value.items()}
        if isinstance(value, slice):
            value = value.start, value.stop
        if isinstance(value, list | tuple):
            return list(map(self.packed, value))
        return value.item() if isinstance(value, np.generic) else value


def _as_dataset(value: Any) -> xr.Dataset:
    """Labels of a mask or of samples could name a patient, so they stay out."""
    if isinstance(value, xr.Dataset):
        return value
    if "confound" in getattr(value, "dims", ()):
        return value.drop_encoding().to_dataset(name="samples")
    if "time" not in getattr(value, "dims", ()):
        image = ks.upright(value) if isinstance(value, xr.DataArray) else value
        return xr.DataArray(np.asarray(image)).to_dataset(name="image")
    attrs = {name: value.attrs[name] for name in _SAMPLE_ATTRS if name in value.attrs}
    return xr.Dataset({"samples": ("time", value.values, attrs)}, {"time": value["time"].values})


def _unpacked(value: Any, attachments: list[xr.Dataset]) -> Any:
    if isinstance(value, list):
        return [_unpacked(part, attachments) for part in value]
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get(_ARRAY), int):
        return {name: _unpacked(part, attachments) for name, part in value.items()}
    arrays = attachments[value[_ARRAY]]
    return arrays["image"].values if "image" in arrays else arrays.get("samples", arrays)


def _with_edits(
    recipe: Recipe, packed: list[Any], attachments: list[xr.Dataset]
) -> tuple[Recipe, tuple[Edit, ...]]:
    rows = _unpacked(packed, attachments)
    edits = [Edit(kind, tuple(labels), basis, None, name) for kind, labels, basis, name, *_ in rows]
    pairs = list(zip(edits, rows, strict=True))
    recipe = replace(recipe, inherited=tuple(edit for edit, (*_, held) in pairs if held))
    return recipe, tuple(replace(e, recipe=recipe) if own else e for e, (*_, own, _) in pairs)


def _study(name: str, sequence: xr.DataArray) -> Study:
    """An example gets its truth back."""
    if name in ks.phantoms.EXAMPLES and from_example(name).sequence.equals(sequence):
        return from_example(name)
    return Study(name, sequence)


def _recipe_of(result: xr.Dataset, chosen: list[str] | None) -> Recipe:
    method, plain, settings = (
        result.attrs["method"],
        result.attrs["options"],
        ks.settings_of(result),
    )
    if chosen is None:
        chosen = [n for n, option in declared(method).items() if plain.get(n, ()) != option.default]
    return Recipe(method, {n: settings[n] for n in chosen if settings.get(n) is not None})
