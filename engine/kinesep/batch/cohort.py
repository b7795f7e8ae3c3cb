"""Many studies, fitted alike, each to a file of its own."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from tqdm import tqdm

from kinesep.batch import summary
from kinesep.batch.job import Job, check_inputs_spared, run_study, wants_own_confounds
from kinesep.errors import InputError
from kinesep.io.bids import confound_tables
from kinesep.io.endings import stem, suffix
from kinesep.io.originals import timing_files, with_companions
from kinesep.io.reading import is_result
from kinesep.methods.registry import DEFAULT_METHOD, method_named
from kinesep.options import resolve
from kinesep.parallel import completed

SUMMARY = "summary.csv"


def _key(study: Path, request: str, timing: list[Path]) -> str:
    """Changes with the settings, and when any file that the study is read from does."""
    files = sorted(study.rglob("*")) if study.is_dir() else with_companions(study)
    # The run's own output may lie in the study's folder.
    own = [f for f in files if f.is_file() and suffix(f) not in (".csv", ".html", ".lock", ".part")]
    inputs = [*(file for file in own if not is_result(file)), *timing]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in inputs]
    return hashlib.sha256(repr((request, stamps)).encode()).hexdigest()[:16]


def _candidates(typed: str, place: int) -> Iterator[str]:
    """Ever longer names for a study's result, from the path as it was typed and its place."""
    path = Path(typed)
    folders = [part for part in path.parent.parts if part not in (path.anchor, "..", "~")]
    name = stem(path).strip(".") or "study"
    for depth in range(len(folders) + 1):
        yield "_".join([*folders[len(folders) - depth :], name])
    yield path.name.strip(".") or name
    yield from (f"{name}{f'_{place}' * repeats}" for repeats in count(1))


def _result_names(studies: Mapping[Path, str], earlier: list[dict[Any, Any]]) -> list[str]:
    """A study keeps the name that it has in the summary, and takes none that another has."""
    known = {
        path: row["result"]
        for row in earlier
        if row["result"] == Path(row["result"]).name and suffix(Path(row["result"])) == ".nc"
        if (path := Path(row["study"]).expanduser().resolve()).exists()
    }
    names = {path: known[path] for path in studies if path in known}
    taken = {name.lower() for name in known.values()}
    waiting = {
        path: _candidates(typed, place)
        for place, (path, typed) in enumerate(studies.items(), 1)
        if path not in known
    }
    while waiting:
        tried = {path: f"{next(candidates)}.nc" for path, candidates in waiting.items()}
        uses = Counter(name.lower() for name in tried.values())
        for path, name in tried.items():
            if name.lower() not in taken and uses[name.lower()] == 1:
                names[path] = name
                taken.add(name.lower())
                del waiting[path]
    return [names[path] for path in studies]


def run_cohort(
    studies: Iterable[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    method: str = DEFAULT_METHOD,
    *,
    reading: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    executor: Any = None,
    quantities: str | Mapping[str, Any] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each study alike, and save the results with a summary.

    A study that fails is named in the summary, and the rest go on. Running again keeps the results
    that are finished.

    Parameters
    ----------
    studies : list of paths
        Each a file, a folder or a zip archive.
    folder : path
        Gets a .nc file for each study, and summary.csv.
    method : str
        A name in `METHODS`.
    reading : dict, optional
        Arguments for `read`.
    overwrite : bool
        Whether to fit again the studies that have a result.
    executor : executor, Dask client or str, optional
        Where the fits run: a `concurrent.futures` executor, a Dask client or a scheduler's address.
        By default, on this computer's cores.
    quantities : {"renal", "liver", "pet", "dce"} or dict, optional
        Also write quantities.csv and overview.html. A dict has that `kind`, and arguments for
        `liver_uptake`, `pet_kinetics` or `dce_kinetics`, such as `{"kind": "pet", "t_star": 900}`.
    **options
        Options of the fit, as for `separate`.

    Returns
    -------
    DataFrame
        These studies' rows of the summary, with the `seconds` that each took.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save(ks.phantoms.three_discs().sequence, "discs.nc", overwrite=True)
    >>> ks.run_cohort(["discs.nc"], "results", overwrite=True).status.tolist()
    ['done']
    """
    template = Job(Path(), Path(folder), reading or {}, {"method": method, **options}, overwrite)
    return run_each(studies, template, executor, quantities=quantities)


def run_each(
    studies: Iterable[str | os.PathLike[str]],
    template: Job,
    executor: Any,
    spare: Iterable[Path] = (),
    quantities: str | Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """A job like `template` for each study, into its target. `spare` lists further inputs."""
    options, reading, overwrite = dict(template.settings), template.reading, template.overwrite
    method = method_named(options.pop("method"))
    resolve(method.options, options, method.name)
    typed = {Path(study).expanduser().resolve(): os.fspath(study) for study in studies}
    if not typed:
        raise InputError("there are no studies to run")
    has_own = wants_own_confounds(options)
    if len(typed) > 1 and options.get("confounds") is not None and not has_own:
        raise InputError("confounds belong to one study; give 'bids' to take each one's own")
    output = template.target.expanduser().absolute()
    if output.exists() and not output.is_dir():
        raise InputError(f"{output.name} is a file, so it cannot hold the results")
    if quantities:
        from kinesep.batch import gathered
        from kinesep.batch.quantities import checked

        template = replace(template, quantities=checked(quantities))
        gathered.check_ours(output, overwrite)
    request, timing = (
        joblib.hash((template.settings, reading)),
        timing_files(reading.get("timing")),
    )
    # Workers have working folders of their own.
    reading = {**reading, **({"timing": timing[0].absolute()} if timing else {})}
    paths = [Path(study).expanduser().absolute() for study in typed.values()]
    names = _result_names(typed, summary.earlier_rows(output / SUMMARY, overwrite))
    jobs = [
        replace(
            template,
            study=path,
            target=output / name,
            reading=reading,
            key=_key(path, request, timing + confound_tables(path) * has_own),
        )
        for path, name in zip(paths, names, strict=True)
    ]
    check_inputs_spared([output / SUMMARY, *(job.target for job in jobs)], paths, reading, spare)
    progress = tqdm(
        completed(run_study, jobs, executor), total=len(jobs), unit="study", leave=False
    )
    found = dict(iter(progress))
    rows = [found[index] | {"study": study} for index, study in enumerate(typed.values())]
    summary.add_rows(output / SUMMARY, rows, overwrite)
    if quantities:
        gathered.write(output, rows)
    return summary.as_table(rows)
