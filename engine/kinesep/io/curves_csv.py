"""Tables for spreadsheets."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from kinesep.analysis.editing import caveats
from kinesep.analysis.names import source_names
from kinesep.io import atomic


def as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula; an apostrophe keeps it text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def save_table(
    table: pd.DataFrame, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write a table as CSV in which text stays text, even in a spreadsheet.

    Parameters
    ----------
    table : DataFrame
        Such as `renal_table` returns.
    path : path
        The file to write.
    overwrite : bool
        Whether to replace a file that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> import pandas as pd
    >>> ks.save_table(pd.DataFrame({"source": ["=liver"]}), "table.csv", overwrite=True)
    >>> pd.read_csv("table.csv").source[0]
    "'=liver"
    """
    atomic.write({Path(path).expanduser(): render_table(table)}, overwrite)


def render_table(table: pd.DataFrame) -> bytes:
    safe = table.map(as_text).rename(columns=as_text)
    # The byte order mark makes Excel read the file as UTF-8.
    plain = all(str(cell).isascii() for cell in (*table.columns, *table.to_numpy().ravel()))
    return safe.to_csv(index=False, float_format="%.9g").encode("utf-8" if plain else "utf-8-sig")


def render(result: xr.Dataset) -> bytes:
    """One row for each frame: its timing, each curve and its standard deviation. Then any notes."""
    time, durations = result["time"], result["frame_duration"].values
    clock, units = time.attrs["units"], result["curves"].attrs.get("units")
    activity = f" ({units})" if units else ""
    columns = [
        (f"time ({clock})", time.values),
        (f"start ({clock})", time.values - durations / 2),
        (f"duration ({clock})", durations),
    ]
    for variable, word in (("curves", ""), ("curves_std", " std")):
        if variable in result:
            pairs = zip(source_names(result), result[variable].values, strict=True)
            columns += [(f"{name}{word}{activity}", curve) for name, curve in pairs]
    if "input_function" in result:
        known = result["input_function"].attrs.get("kind") != "common"
        columns.append(
            (
                f"input function (relative{'' if known else ', not known to be blood'})",
                result["input_function"].values,
            )
        )
    notes = caveats(result)
    if "source_name" in result:
        labelled = zip(result["source"].values, source_names(result), strict=True)
        notes += [f"Sources: {'; '.join(f'{label}, {name}' for label, name in labelled)}."]
    if notes:
        columns.append(("notes", np.array([" ".join(notes)], object)))
    return render_table(pd.concat([pd.Series(v, name=name) for name, v in columns], axis=1))
