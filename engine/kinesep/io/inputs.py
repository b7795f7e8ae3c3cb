"""The `input_function` option from a file."""

import os
from pathlib import Path

import xarray as xr

from kinesep.errors import InputError
from kinesep.io.names import suffix
from kinesep.io.reading import read_mask
from kinesep.io.request import choose
from kinesep.io.tables import read_blood

_TABLES = (".csv", ".tsv", ".txt", ".dat")


def read_input(
    path: str | os.PathLike[str],
    *,
    column: str | None = None,
    scan: str | None = None,
    time_units: str | None = None,
    variable: str | None = None,
) -> xr.DataArray:
    """One column of a blood table, as for `read_blood`, or else a mask over blood."""
    file = Path(path)
    if suffix(file) in (".xls", ".xlsx", ".ods"):
        raise InputError(f"{file.name} is a workbook; save its sheet as CSV")
    if suffix(file) not in _TABLES:
        return read_mask(file, variable=variable)
    table = read_blood(file, scan=scan, time_units=time_units)
    return table[choose(map(str, table), column, "column", f"{file.name} holds several curves")]
