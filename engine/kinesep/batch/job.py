"""One study, from its file to its saved result."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from kinesep.analysis.editing import Edit, outcome, separate_and_edit
from kinesep.errors import InputError, SlowFitWarning
from kinesep.io.atomic import check_free
from kinesep.io.confounds import confounds_beside
from kinesep.io.endings import suffix
from kinesep.io.netcdf import load
from kinesep.io.originals import check_spared, identities, timing_files, with_companions
from kinesep.io.reading import is_result, read
from kinesep.io.saving import save
from kinesep.methods.spatiotemporal.declarations import CONFOUNDS_BESIDE
from kinesep.separation import cost_warning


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
    spell: Callable[[str], str] = str  # how a message writes the name of an argument
    quantities: Mapping[str, Any] | None = None


def check_inputs_spared(
    targets: Iterable[Path],
    studies: Sequence[Path],
    reading: Mapping[str, Any],
    others: Iterable[Path] = (),
) -> None:
    """Refuse, before any work, a target that is one of the inputs under any name."""
    given = [*studies, *others, *timing_files(reading.get("timing"))]
    originals = identities(file for path in given for file in with_companions(path))
    folders = identities(filter(Path.is_dir, studies))
    for target in filter(Path.exists, targets):
        is_inside = not identities(target.resolve().parents).isdisjoint(folders)
        # Whatever a study's folder holds is the study's, but for results saved there.
        if is_inside and suffix(target) not in (".csv", ".ica", ".html") and not is_result(target):
            originals |= identities([target])
        check_spared(target, originals)


def wants_own_confounds(settings: Mapping[str, Any]) -> bool:
    return isinstance(given := settings.get("confounds"), str) and given == CONFOUNDS_BESIDE


def run_study(job: Job) -> dict[str, Any]:
    """What became of the study. Whatever goes wrong goes into the `message`."""
    began = time.perf_counter()
    try:
        result, sequence, more = _finished(job), None, dict[str, Any]()
        status = "done" if result is None else "kept"
        if result is None:
            check_free(job.target, job.overwrite)
            sequence = read(job.study, **job.reading)
            settings = dict(job.settings)
            if wants_own_confounds(settings):
                settings["confounds"] = confounds_beside(job.study)
            if slow := cost_warning(sequence, **settings):
                warnings.warn(slow, SlowFitWarning, stacklevel=1)
            result = separate_and_edit(sequence, job.edits, **settings)
            _save(result, job)
        if job.quantities:
            from kinesep.batch.quantities import measured

            sequence = read(job.study, **job.reading) if sequence is None else sequence
            more["quantities"], more["pictures"] = measured(
                job.study, sequence, result, job.quantities
            )
    except Exception as error:
        cause = (
            error.worded(job.spell) if isinstance(error, InputError) else f"unexpected {error!r}"
        )
        return {"status": "failed", "result": job.target.name, "message": cause}
    return {
        "status": status,
        "sources": result.sizes["source"],
        "iterations": int(result.n_iter),
        "converged": result.converged,
        "outcome": outcome(result),
        "seconds": round(time.perf_counter() - began, 2),
        "result": job.target.name,
        "message": " ".join(result.notes),
        **more,
    }


def _save(result: xr.Dataset, job: Job) -> None:
    keyed = result.assign_attrs({"job": job.key} if job.key else {})
    try:
        save(keyed, job.target, overwrite=job.overwrite)
    except InputError:
        # Another run into the same folder may have saved the very same fit meanwhile.
        if _finished(job) is None:
            raise


def _finished(job: Job) -> xr.Dataset | None:
    if not job.key or job.overwrite or not job.target.exists():
        return None
    if (result := load(job.target)).attrs.get("job") != job.key:
        raise InputError(
            f"{job.target.name} already exists, from other or changed files or other settings; "
            "choose another folder, or set overwrite"
        )
    return result
