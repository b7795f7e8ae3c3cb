"""A piece of work in one file: the study, the current fit, pinned runs and regions."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io import atomic, netcdf
from kinesep.io.originals import check_spared
from kinesep.io.parsing import parsing
from kinesep.sequence import ORIGINALS, as_sequence

WORKSPACE_SUFFIX = ".kinesep"
_VERSION = 1


@dataclass
class Workspace:
    """A result carries its settings and its sources' names. `state` is any JSON.

    `attachments` are arrays that `state` refers to, by their place in the list.
    """

    sequence: xr.DataArray
    result: xr.Dataset | None = None
    runs: dict[str, xr.Dataset] = field(default_factory=dict)
    regions: dict[str, np.ndarray] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=dict)
    attachments: list[xr.Dataset] = field(default_factory=list)


def save_workspace(
    workspace: Workspace, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write a study with its fits and regions as one file.

    Parameters
    ----------
    workspace : Workspace
        What to keep.
    path : path
        The dashboard opens names that end in .kinesep.
    overwrite : bool
        Whether to replace a file that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> work = ks.Workspace(discs.sequence, ks.separate(discs))
    >>> ks.save_workspace(work, "work.kinesep", overwrite=True)
    """
    sequence = as_sequence(workspace.sequence)
    study = sequence.to_dataset(name="sequence")
    for number, mask in enumerate(workspace.regions.values()):
        study[f"region_{number}"] = sequence.dims[1:], np.asarray(mask, bool)
    contents = {
        "runs": list(workspace.runs),
        "regions": list(workspace.regions),
        "has_result": workspace.result is not None,
        "state": workspace.state,
        "attachments": len(workspace.attachments),
    }
    study.attrs = {"kinesep_workspace": _VERSION, "contents": json.dumps(contents)}
    groups: dict[str | None, xr.Dataset] = {"study": study}
    groups |= {f"run_{number}": run for number, run in enumerate(workspace.runs.values())}
    groups |= {f"attachment_{n}": arrays for n, arrays in enumerate(workspace.attachments)}
    if workspace.result is not None:
        groups["result"] = workspace.result
    check_spared(target := Path(path).expanduser(), sequence.encoding.get(ORIGINALS, ()))
    atomic.write({target: netcdf.render_groups(groups)}, overwrite)


def load_workspace(path: str | os.PathLike[str]) -> Workspace:
    """Read what `save_workspace` or the dashboard wrote, in this release or an earlier one.

    Parameters
    ----------
    path : path
        A .kinesep file.

    Returns
    -------
    Workspace
        The study, the fits, the regions and the dashboard's choices.

    Examples
    --------
    >>> import kinesep as ks
    >>> work = ks.Workspace(ks.phantoms.three_discs().sequence, state={"step": 2})
    >>> ks.save_workspace(work, "work.kinesep", overwrite=True)
    >>> ks.load_workspace("work.kinesep").state
    {'step': 2}
    """
    file = Path(path).expanduser()
    with parsing(file):
        study = netcdf.load_group(file, "study")
        if not {"kinesep_workspace", "contents"} <= study.attrs.keys():
            raise InputError(f"{file.name} is not a Kinesep workspace")
        if study.attrs["kinesep_workspace"] > _VERSION:
            raise InputError(f"{file.name} needs a newer Kinesep")
        contents = json.loads(study.attrs["contents"])
        return Workspace(
            study["sequence"].rename(None),
            netcdf.load_group(file, "result") if contents["has_result"] else None,
            {name: netcdf.load_group(file, f"run_{n}") for n, name in enumerate(contents["runs"])},
            {name: study[f"region_{n}"].values for n, name in enumerate(contents["regions"])},
            contents["state"],
            [
                netcdf.load_group(file, f"attachment_{n}")
                for n in range(contents.get("attachments", 0))
            ],
        )
