"""Tables of frame timing, blood samples and task events."""

import os
import re
from pathlib import Path

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.delimited import Column, Table, read_table
from kinesep.io.originals import identities, with_companions
from kinesep.io.parsing import parsing
from kinesep.io.request import choose
from kinesep.io.timing import Timing, from_instants, sidecar_fields, unit_of
from kinesep.sequence import ORIGINALS, seconds_per
from kinesep.units import recognised

_UNIT_SUFFIX = re.compile(r"[ _/]+(?:in )?(ms|s|secs?|seconds|mins?|minutes|h|hours)$")
_ROLES = {
    "start": r"(frame|scan)?(times?)?(start|begin|onset)s?(times?)?",
    "duration": r"(actual)?(frame)?(durations?|dur|lengths?)",
    "end": r"(frame|scan)?(times?)?(end|stop)s?(times?)?",
    "time": r"(frame|sample|sampling)?(mid|middle|midpoint|midframe)?(times?|t|mid|middle)?",
}


def _time_columns(table: Table) -> dict[str, tuple[Column, str]]:
    """Each column that holds times, by its role, with its unit if it states one."""
    found: dict[str, tuple[Column, str]] = {}
    for column in table.columns:
        name = column.name.lower()
        unit = _UNIT_SUFFIX.search(name)
        word = re.sub("[^a-z]", "", name[: unit.start()] if unit else name)
        role = next((role for role, form in _ROLES.items() if re.fullmatch(form, word)), None)
        if role is None or word in ("", "frame", "sample"):
            continue
        if role in found:
            raise InputError(f"{table.file} has two columns for the {role}; keep one")
        found[role] = column, column.units or (unit[1] if unit else "")
    return found


def _seconds(table: Table, time_units: str | None) -> dict[str, np.ndarray]:
    columns = _time_columns(table)
    values = {role: table.numbers(column, required=True) for role, (column, _) in columns.items()}
    stated = {unit for _, unit in columns.values() if unit}
    if len(stated) == 1:
        time_units = time_units or stated.pop()
    last = max(
        (v.sum() if list(values) == ["duration"] else v.max() for v in values.values()), default=0
    )
    return {
        role: values[role] * (seconds_per(unit) if unit else unit_of(last, time_units, table.file))
        for role, (_, unit) in columns.items()
    }


def _missing(table: Table, wanted: str) -> InputError:
    # What was taken for the header may be a title with a patient's name in it.
    known = [column for column, _ in _time_columns(table).values()]
    names = [repr(c.name) if c in known or len(c.name) < 2 else "…" for c in table.columns[:12]]
    return InputError(
        f"{table.file} needs {wanted} on line {table.header_line}; "
        f"its columns are {', '.join(names)}"
    )


def read_timing(file: Path, time_units: str | None) -> Timing:
    """From any two of start, duration, end and middle, or from one if there are no gaps."""
    with parsing(file):
        table = read_table(file)
    times = _seconds(table, time_units)
    start, duration, end, middle = (times.get(role) for role in _ROLES)
    if duration is None and start is not None and end is not None:
        duration = end - start
    if duration is None:
        if not times:
            raise _missing(table, "columns named start and duration, or end, or time")
        role = next(role for role in ("start", "end", "time") if role in times)
        return from_instants(times[role], _time_columns(table)[role][0].name)
    if start is None:
        start = np.cumsum(duration) - duration if end is None else end - duration
        if end is None and middle is not None:
            # A column just called time holds starts if it begins at zero.
            start = middle - duration / 2 * (middle[duration > 0][0] > 0)
    if end is not None and not np.allclose(start + duration, end, atol=0.05 * duration.max()):
        raise InputError(f"in {file.name}, start plus duration is not the end")
    # Some tools add a frame of no length at time zero.
    order = np.flatnonzero(duration != 0)
    order = order[np.argsort(start[order], kind="stable")]
    return start[order], duration[order]


def read_blood(
    path: str | os.PathLike[str],
    *,
    scan: str | None = None,
    time_units: str | None = None,
    units: str | None = None,
) -> xr.Dataset:
    r"""Open a table of blood samples, or of any curves.

    Parameters
    ----------
    path : path
        A text table with a column of times.
    scan : str, optional
        The scan to take, where the table holds several.
    time_units : {"s", "min", "ms"}, optional
        The unit of times that the file gives without one.
    units : str, optional
        The unit of columns that state none, either in their header, as in "Plasma (kBq/ml)", or in
        a BIDS sidecar.

    Returns
    -------
    Dataset
        A variable for each column of numbers, along `time` in seconds. An empty cell is NaN.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save_text("Time (min);Plasma (kBq/ml)\n0,5;12\n2;7\n", "blood.csv", overwrite=True)
    >>> ks.read_blood("blood.csv").Plasma.time.values.tolist()
    [30.0, 120.0]
    """
    file = Path(path).expanduser()
    with parsing(file):
        table = read_table(file)
        described = {
            name: field.get("Units", "")
            for name, field in sidecar_fields(file.with_suffix(".json")).items()
            if isinstance(field, dict)
        }
    if file.name.endswith("_blood.tsv"):
        time_units = time_units or "s"
    times = _seconds(table, time_units or described.get("time"))
    if "time" not in times:
        raise _missing(table, "a column named time")
    timed = [column for column, _ in _time_columns(table).values()]
    others = [column for column in table.columns if column not in timed]
    if len({column.name for column in others}) < len(others):
        raise InputError(f"two columns of {file.name} have the same name")
    rows = _rows_of_scan(table, others, times["time"], scan)
    curves = {}
    for column in filter(table.is_numeric, others):
        stated = recognised(column.units or described.get(column.name, ""))
        curves[column.name] = "time", table.numbers(column)[rows], {"units": stated or units or ""}
    if not curves:
        raise _missing(table, "a column of numbers beside the time")
    coords = {"time": ("time", times["time"][rows], {"units": "s"})}
    if "duration" in times:
        coords["frame_duration"] = ("time", times["duration"][rows], {"units": "s"})
    samples, originals = xr.Dataset(curves, coords), identities(with_companions(file))
    for curve in samples.values():
        curve.encoding[ORIGINALS] = originals
    return samples


def _rows_of_scan(
    table: Table, others: list[Column], time: np.ndarray, scan: str | None
) -> np.ndarray:
    rows = np.argsort(time, kind="stable")
    labels = next((c.cells for c in others if not table.is_numeric(c) and all(c.cells)), None)
    if labels and (scan is not None or ((np.diff(time) < 0).any() and len(set(time)) < len(time))):
        name = choose(dict.fromkeys(labels), scan, "scan", f"{table.file} holds several scans")
        rows = rows[np.array(labels)[rows] == name]
    if (repeated := np.flatnonzero(np.diff(time[rows]) == 0)).size:
        line = table.lines[rows[repeated[0] + 1]]
        raise InputError(f"{table.file}, line {line}: this time has a row already")
    return rows


def read_events(path: str | os.PathLike[str], *, time_units: str = "s") -> xr.Dataset:
    r"""Open a table of a task's events, such as a BIDS events file.

    Parameters
    ----------
    path : path
        A text table with the columns onset and duration.
    time_units : {"s", "min", "ms"}
        The unit of columns that state none.

    Returns
    -------
    Dataset
        The `onset` and `duration` of each event, in seconds.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save_text("onset\tduration\n15\t22.5\n", "events.tsv", overwrite=True)
    >>> ks.read_events("events.tsv").duration.item()
    22.5
    """
    file = Path(path).expanduser()
    with parsing(file):
        table = read_table(file)
    times = _seconds(table, time_units)
    if not {"start", "duration"} <= times.keys():
        raise _missing(table, "columns named onset and duration")
    return xr.Dataset(
        {"onset": ("event", times["start"]), "duration": ("event", times["duration"])}
    )
