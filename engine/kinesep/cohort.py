"""Many studies, fitted alike, each to a file of its own."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from tqdm import tqdm

from kinesep.errors import InputError
from kinesep.io.atomic import check_free
from kinesep.io.curves_csv import save_table
from kinesep.io.names import stem
from kinesep.job import Job, run_study
from kinesep.methods.registry import DEFAULT_METHOD, method_named
from kinesep.options import resolve
from kinesep.parallel import completed

SUMMARY = "summary.csv"
_COLUMNS = ["study", "status", "sources", "iterations", "converged", "seconds", "result", "message"]


def _key(study: Path, request: str) -> str:
    """Changes with the settings, and when a file of the study does."""
    files = sorted(study.rglob("*")) if study.is_dir() else study.parent.glob(f"{stem(study)}.json")
    stamps = [(f.stat().st_size, f.stat().st_mtime_ns) for f in (study, *files) if f.is_file()]
    return hashlib.sha256(repr((request, stamps)).encode()).hexdigest()[:16]


def _names(studies: list[Path]) -> list[str]:
    """Each study's name, with as many of the folders above it as it takes to tell it apart."""
    parts = [(*study.parent.parts[1:], stem(study)) for study in studies]
    depths = [1] * len(parts)
    for _ in range(max(map(len, parts))):
        names = ["_".join(own[-depth:]) for own, depth in zip(parts, depths, strict=True)]
        repeated = pd.Series(names).str.lower().duplicated(keep=False).tolist()
        depths = [depth + again for depth, again in zip(depths, repeated, strict=True)]
    return [
        study.name if again else name
        for study, name, again in zip(studies, names, repeated, strict=True)
    ]


def run_cohort(
    studies: Iterable[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    method: str = DEFAULT_METHOD,
    *,
    reading: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    executor: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each study into `folder`, and return the summary that is also saved there.

    A study that fails is named in the summary, and the rest go on. Running again keeps the results
    that are finished. `reading` is passed to `read`; `executor` is as for `sweep`.
    """
    resolve(method_named(method).options, options, method)
    paths = list(dict.fromkeys(Path(study).expanduser().absolute() for study in studies))
    if not paths:
        raise InputError("there are no studies to run")
    output, settings = Path(folder).expanduser().absolute(), {"method": method, **options}
    request = joblib.hash((settings, reading or {}))
    jobs = [
        Job(path, output / f"{name}.nc", reading or {}, settings, overwrite, _key(path, request))
        for path, name in zip(paths, _names(paths), strict=True)
    ]
    if {job.target for job in jobs} & set(paths):
        raise InputError("a result would take the place of a study; choose another folder")
    summary = output / SUMMARY
    if summary.is_file() and ",".join(_COLUMNS).encode() not in summary.read_bytes()[:200]:
        check_free(summary, overwrite)
    progress = tqdm(
        completed(run_study, jobs, executor), total=len(jobs), unit="study", leave=False
    )
    rows = dict(iter(progress))
    table = pd.DataFrame([rows[index] for index in range(len(jobs))], columns=_COLUMNS)
    table = table.astype({"sources": "Int64", "iterations": "Int64"})
    save_table(table, summary, overwrite=True)
    return table
