"""A cohort's `summary.csv`: a row for each study that was ever run into the folder."""

import io
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import SoftFileLock, Timeout

from kinesep.io.atomic import check_free
from kinesep.io.curves_csv import as_text, save_table

_COLUMNS = ["study", "status", "sources", "iterations", "converged", "seconds", "result", "message"]
# The lock is held for milliseconds, so after this long its holder is dead.
_PATIENCE_SECONDS = 10


def as_table(rows: Iterable[Mapping[Any, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=_COLUMNS)
    return table.astype({"sources": "Int64", "iterations": "Int64"})


def earlier_rows(file: Path, overwrite: bool) -> list[dict[Any, Any]]:
    if not file.is_file():
        return []
    content = file.read_bytes()
    if ",".join(_COLUMNS).encode() not in content[:200]:
        check_free(file, overwrite)
        return []
    text = ["study", "result", "message"]
    table = pd.read_csv(io.BytesIO(content), converters=dict.fromkeys(text, as_typed))
    return table.to_dict("records")


def as_typed(cell: str) -> str:
    return cell[1:] if as_text(cell[1:]) == cell != cell[1:] else cell


def locked(file: Path) -> AbstractContextManager[Any]:
    """Other runs may be adding their rows."""
    file.parent.mkdir(parents=True, exist_ok=True)
    lock = SoftFileLock(file.with_name(f"{file.name}.lock"), _PATIENCE_SECONDS)
    try:
        return lock.acquire()
    except Timeout:
        Path(lock.lock_file).unlink(missing_ok=True)
        return lock.acquire()


def add_rows(file: Path, rows: list[dict[str, Any]], overwrite: bool) -> None:
    """Each takes the place of any row for the same result."""
    with locked(file):
        # The first release named no result in the row of a study that failed.
        merged = {row["result"] or row["study"]: row for row in earlier_rows(file, overwrite)}
        for row in rows:
            merged.pop(str(Path(row["study"]).absolute()), None)
            merged[row["result"]] = row
        save_table(as_table(merged.values()), file, overwrite=True)
