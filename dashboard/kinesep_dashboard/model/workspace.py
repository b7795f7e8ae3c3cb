"""A piece of work as the dashboard holds it, to and from the engine's workspace file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from .files import Files, read_one
from .fit_settings import declared
from .shelf import Fit
from .study import Study, from_example


@dataclass(frozen=True)
class Work:
    study: Study
    current: Fit | None
    finished: bool  # otherwise `current` only gives the settings, and is fitted again
    pinned: list[Fit]
    regions: dict[str, np.ndarray]
    task: xr.DataArray | None
    extras: dict[str, Any]


def is_workspace(files: Files) -> bool:
    return files.name.lower().endswith(ks.WORKSPACE_SUFFIX)


def write_work(work: Work, path: Path, overwrite: bool = False) -> None:
    runs: dict[str, Fit] = {}
    for fit in work.pinned:
        runs[f"{fit.name} ({fit.number})" if fit.name in runs else fit.name] = fit
    state = {
        "study": work.study.title,
        "finished": work.finished,
        "chosen": work.current and work.current.chosen,
        "chosen_in_runs": {name: fit.chosen for name, fit in runs.items()},
        "task": None if work.task is None else work.task.values.tolist(),
        "extras": work.extras,
    }
    results = {name: fit.result for name, fit in runs.items()}
    current = work.current.result if work.current else None
    workspace = ks.Workspace(work.study.sequence, current, results, work.regions, state)
    ks.save_workspace(workspace, path, overwrite=overwrite)


def read_work(files: Files) -> Work:
    """Also reads a workspace that a script saved, which has none of the dashboard's `state`."""
    saved: ks.Workspace = read_one(files, ks.load_workspace)
    state = saved.state if isinstance(saved.state, dict) else {}
    study = _study(str(state.get("study", files.name)), ks.upright(saved.sequence))
    regions = {
        name: ks.upright(xr.DataArray(mask, dims=saved.sequence.dims[1:])).values
        for name, mask in saved.regions.items()
    }
    chosen = state.get("chosen_in_runs", {})
    return Work(
        study,
        None if saved.result is None else _fit(saved.result, state.get("chosen")),
        state.get("finished", True),
        [
            replace(_fit(run, chosen.get(name)), name=name, pinned=True)
            for name, run in saved.runs.items()
        ],
        regions,
        xr.DataArray(state["task"], {"time": study.times}) if state.get("task") else None,
        dict(state.get("extras", {})),
    )


def _study(name: str, sequence: xr.DataArray) -> Study:
    """An example gets its truth back."""
    if name in ks.phantoms.EXAMPLES and from_example(name).sequence.equals(sequence):
        return from_example(name)
    return Study(name, sequence)


def _fit(result: xr.Dataset, chosen: list[str] | None) -> Fit:
    if chosen is None:
        options = declared(result.attrs["method"])
        plain = result.attrs["options"]
        chosen = [name for name, option in options.items() if plain.get(name, ()) != option.default]
    return Fit(ks.upright(result), tuple(chosen))
