"""The `input_function` and `hints` options, from files."""

import os
import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

import xarray as xr

from kinesep.errors import InputError
from kinesep.io.endings import stem, suffix
from kinesep.io.reading import read_mask
from kinesep.io.request import choose
from kinesep.io.tables import read_blood

_TABLES = (".csv", ".tsv", ".txt", ".dat", ".crv", ".tac")
_ANATOMY = re.compile(
    r"left|right|upper|lower|kidneys?|cortex|medulla|parenchyma|pelvis|ureter|gallbladder|bladder"
    r"|liver|spleen|heart|ventricle|myocardium|aorta|artery|vein|blood|lungs?|bowel|brain|gr[ae]y"
    r"|white|matter|striatum|putamen|caudate|thalamus|cerebellum|tumou?r|lesion|muscle|tissue"
    r"|background|reference"
)


def hint_name(path: str | os.PathLike[str], taken: Iterable[str] = ()) -> str:
    """A name for the hint in a file, from its words for organs and sides alone.

    The rest of a file's name may be the patient's, and a hint's name goes into the result.

    Parameters
    ----------
    path : path
        The mask's file.
    taken : list of str
        Names to avoid.

    Returns
    -------
    str
        Those words, or "hint" and a number.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.hint_name("case-12_left_kidney.nii.gz")
    'left kidney'
    """
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", stem(Path(path)))
    name, others = " ".join(w for w in words if _ANATOMY.fullmatch(w.lower())), set(taken)
    numbered = (f"{name or 'hint'} {number}" for number in count(2 if name else 1))
    return next(each for each in chain([name], numbered) if each and each not in others)


def read_input(
    path: str | os.PathLike[str],
    *,
    column: str | None = None,
    scan: str | None = None,
    time_units: str | None = None,
    units: str | None = None,
    variable: str | None = None,
) -> xr.DataArray:
    r"""Open a file for the `input_function` option.

    Parameters
    ----------
    path : path
        A table as for `read_blood`, or a mask over blood.
    column : str, optional
        The curve to take, where the table holds several.
    scan : str, optional
        The scan to take, where the table holds several.
    time_units : {"s", "min", "ms"}, optional
        The unit of times that the file gives without one.
    units : str, optional
        The unit of a column that states none.
    variable : str, optional
        The array to take, where the file holds several.

    Returns
    -------
    DataArray
        The curve along `time` in seconds, or the mask.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save_text("time_s,blood,plasma\n10,5,6\n60,2,3\n", "blood.csv", overwrite=True)
    >>> ks.read_input("blood.csv", column="plasma").values.tolist()
    [6.0, 3.0]
    """
    file = Path(path)
    if suffix(file) in (".xls", ".xlsx", ".ods"):
        raise InputError(f"{file.name} is a workbook; save its sheet as CSV")
    if suffix(file) not in _TABLES:
        return read_mask(file, variable=variable)
    table = read_blood(file, scan=scan, time_units=time_units, units=units)
    return table[choose(map(str, table), column, "column", f"{file.name} holds several curves")]
