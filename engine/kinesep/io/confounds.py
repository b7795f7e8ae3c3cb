"""Tables of confounds, as fMRIPrep, SPM and FSL write them."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.io.bids import confound_tables
from kinesep.io.delimited import read_table
from kinesep.io.originals import identities
from kinesep.io.parsing import parsing
from kinesep.prepare.confounds import as_table
from kinesep.sequence import ORIGINALS

Typed = str | os.PathLike[str]


def read_confounds(path: Typed | Iterable[Typed]) -> xr.DataArray:
    r"""Open a table for the `confounds` option.

    Parameters
    ----------
    path : path or list of paths
        A text table with a row for each volume, or one for each run in order. Motion parameters in
        a .par, .1D or rp_*.txt file need no header.

    Returns
    -------
    DataArray
        `(time, confound)`, with NaN for n/a.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save_text("csf\ttrans_x\n1.5\tn/a\n1.7\t0.1\n", "confounds.tsv", overwrite=True)
    >>> ks.read_confounds("confounds.tsv").confound.values.tolist()
    ['csf', 'trans_x']
    """
    typed = [path] if isinstance(path, str | os.PathLike) else path
    files = [Path(each).expanduser() for each in typed]
    if not files:
        raise InputError("there are no tables of confounds to read")
    table = as_table([_read(file) for file in files])
    table.encoding[ORIGINALS] = identities(files)
    return table


def _read(file: Path) -> xr.DataArray:
    with parsing(file):
        if file.suffix.lower() in (".par", ".1d") or file.match("*rp_*.txt"):
            try:
                return as_table(np.loadtxt(file, ndmin=2))
            except ValueError:
                raise InputError(f"{file.name} must hold rows of plain numbers") from None
        table = read_table(file)
    # Any digit makes it a column of numbers, so that one which is written oddly is not just lost.
    columns = [each for each in table.columns if any(map(str.isdigit, "".join(each.cells)))]
    names = [column.name for column in columns]
    if not names or len(set(names)) < len(names):
        raise InputError(f"{file.name} needs columns of numbers, each with a name of its own")
    values = np.column_stack([table.numbers(column) for column in columns])
    return xr.DataArray(values, {"confound": names}, ("time", "confound"))


def confounds_beside(study: Path) -> xr.DataArray:
    if not (files := confound_tables(study)):
        raise InputError(f"no desc-confounds table beside {study.name} has its BIDS entities")
    return read_confounds(max(files, key=lambda file: file.name.count("_")))
