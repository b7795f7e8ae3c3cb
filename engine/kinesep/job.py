"""One study, from its file to its saved result."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from kinesep.analysis.editing import Edit, separate_and_edit
from kinesep.errors import ConvergenceWarning, InputError
from kinesep.io.atomic import check_free
from kinesep.io.netcdf import load
from kinesep.io.reading import read
from kinesep.io.saving import save


@dataclass(frozen=True)
class Job:
    """With a `key`, a result that has the same key counts as done."""

    study: Path
    target: Path
    reading: Mapping[str, Any]
    settings: Mapping[str, Any]
    overwrite: bool
    key: str = ""
    edits: Sequence[Edit] = ()


def run_study(job: Job) -> dict[str, Any]:
    """One row of the summary. Whatever goes wrong with a study goes into its row."""
    began = time.perf_counter()
    try:
        result = _finished(job)
        status = "done" if result is None else "kept"
        if result is None:
            check_free(job.target, job.overwrite)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                sequence = read(job.study, **job.reading)
                result = separate_and_edit(sequence, job.edits, **job.settings)
            save(
                result.assign_attrs({"job": job.key} if job.key else {}),
                job.target,
                overwrite=job.overwrite,
            )
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"unexpected {error!r}"
        return {"study": str(job.study), "status": "failed", "message": cause}
    return {
        "study": str(job.study),
        "status": status,
        "sources": result.sizes["source"],
        "iterations": int(result.n_iter),
        "converged": result.converged,
        "seconds": round(time.perf_counter() - began, 2),
        "result": job.target.name,
        "message": " ".join(result.notes),
    }


def _finished(job: Job) -> xr.Dataset | None:
    if not job.key or job.overwrite or not job.target.exists():
        return None
    if (result := load(job.target)).attrs.get("job") != job.key:
        raise InputError(
            f"{job.target} already exists, from another file or other settings; "
            "choose another folder, or set overwrite"
        )
    return result
