"""Tables of frame timing, blood samples and task events."""

import os
import re
from pathlib import Path

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.bids import fields_of, injection_for_blood
from kinesep.io.delimited import Column, Table, read_table
from kinesep.io.originals import identities, with_companions
from kinesep.io.parsing import parsing
from kinesep.io.request import choose
from kinesep.io.timing import Timing, from_instants, unit_of
from kinesep.sequence import ORIGINALS, seconds_per
from kinesep.units import conversion, recognised

_UNIT_SUFFIX = re.compile(r"[ _/]+(?:in )?(ms|s|secs?|seconds|mins?|minutes|h|hours)$")
_SCAN = re.compile(
    r"(scan|study|session|run|visit|subject|patient|pet)[ _]?(id|no\.?|number)?|id", re.I
)
_COUNTS = re.compile(r"(counts?|cts)( ?(/|per) ?frame)?", re.IGNORECASE)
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
        stated = "" if _is_activity(column.units) else column.units
        found[role] = column, stated or (unit[1] if unit else "")
    return found


def _is_activity(units: str) -> bool:
    return conversion(units, "Bq/ml") is not None or units == "1/1"


def _seconds(table: Table, time_units: str | None, optional: str = "") -> dict[str, np.ndarray]:
    columns = _time_columns(table)
    values = {
        role: np.nan_to_num(table.numbers(column, required=role != optional))
        for role, (column, _) in columns.items()
    }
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
        Counts in frames of a stated length become counts/s.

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
            for name, field in fields_of(file).items()
            if isinstance(field, dict)
        }
    if file.name.endswith("_blood.tsv"):
        time_units = time_units or "s"
    times = _seconds(table, time_units or described.get("time"))
    if "duration" not in times and {"start", "end"} <= times.keys():
        times["duration"] = times["end"] - times["start"]
    if "time" not in times and {"start", "duration"} <= times.keys():
        times["time"] = times["start"] + times["duration"] / 2
    if "time" not in times:
        raise _missing(table, "a column named time")
    timed = [column for column, _ in _time_columns(table).values()]
    others = [column for column in table.columns if column not in timed]
    if len({column.name for column in others}) < len(others):
        raise InputError(f"two columns of {file.name} have the same name")
    labels = _scan_column(table, others, times["time"])
    if labels is None and scan is not None:
        labels = next((c for c in others if not table.is_numeric(c) and all(c.cells)), None)
    rows = _rows_of_scan(table, labels, times["time"], scan)
    # PMOD gives the unit of the values in the title of the frames' ends.
    shared = next((column.units for column in timed if _is_activity(column.units)), "")
    curves = {}
    for column in (each for each in others if table.is_numeric(each) and each is not labels):
        stated = recognised(column.units or described.get(column.name, "") or shared) or units or ""
        values = table.numbers(column)
        if _COUNTS.fullmatch(stated or column.name) and "duration" in times:
            values, stated = (
                values / np.where(times["duration"], times["duration"], np.nan),
                "counts/s",
            )
        curves[column.name] = "time", values[rows], {"units": stated}
    if not curves:
        raise _missing(table, "a column of numbers beside the time")
    zero = injection_for_blood(file) if file.name.endswith("_blood.tsv") else 0
    coords = {"time": ("time", times["time"][rows] - zero, {"units": "s"})}
    if "duration" in times:
        coords["frame_duration"] = ("time", times["duration"][rows], {"units": "s"})
    samples, originals = xr.Dataset(curves, coords), identities(with_companions(file))
    for curve in samples.values():
        curve.encoding[ORIGINALS] = originals
    return samples


def _scan_column(table: Table, others: list[Column], time: np.ndarray) -> Column | None:
    """One that is named so, or one of words that change wherever time starts again."""
    restarts = np.diff(time) < 0
    for column in (each for each in others if all(each.cells)):
        changes = np.array(column.cells[1:]) != np.array(column.cells[:-1])
        if _SCAN.fullmatch(column.name) and len(set(column.cells)) <= len(time) / 2:
            return column
        is_repeated = len(set(time)) < len(time) or np.array_equal(changes, restarts)
        if not table.is_numeric(column) and restarts.any() and is_repeated:
            return column
    return None


def _rows_of_scan(
    table: Table, labels: Column | None, time: np.ndarray, scan: str | None
) -> np.ndarray:
    rows = np.argsort(time, kind="stable")
    if labels:
        name = choose(
            dict.fromkeys(labels.cells), scan, "scan", f"{table.file} holds several scans"
        )
        rows = rows[np.array(labels.cells)[rows] == name]
    else:
        restarts = np.flatnonzero(np.diff(time) < 0) + 1
        if restarts.size and np.diff([0, *restarts, len(time)]).min() > 2:
            raise InputError(
                f"{table.file}, line {table.lines[restarts[0]]}: the times start again; sort the "
                "rows, or name each scan in a column called scan"
            )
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
        The `onset` and `duration` of each event, in seconds, and any `trial_type`. An event
        whose duration is n/a is an instant.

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
    times = _seconds(table, time_units, optional="duration")
    if not {"start", "duration"} <= times.keys():
        raise _missing(table, "columns named onset and duration")
    events = {"onset": ("event", times["start"]), "duration": ("event", times["duration"])}
    for column in table.columns:
        if re.fullmatch(r"(trial[ _]?)?type|condition", column.name, re.IGNORECASE):
            events["trial_type"] = "event", np.array(column.cells)
    return xr.Dataset(events)
