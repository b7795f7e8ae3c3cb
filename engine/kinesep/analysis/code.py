"""The code that gives a result again."""

import shlex
from typing import Any

import xarray as xr

from kinesep.analysis.editing import edits_of
from kinesep.analysis.settings import ARRAYS, checksum, settings_of
from kinesep.methods.registry import METHODS


def _changed(result: xr.Dataset) -> dict[str, Any]:
    defaults = {option.name: option.default for option in METHODS[result.attrs["method"]].options}
    return {
        name: value
        for name, value in settings_of(result).items()
        if name in defaults.keys() - ARRAYS and value != defaults[name]
    }


def as_python(result: xr.Dataset, study: str, saved: str = "fit.nc", **reading: Any) -> str:
    """The Python lines that give a result again, with its edits.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    study : str
        The path that the code reads the study from.
    saved : str
        The path of the saved result that masks and curves are taken from.
    **reading
        What `read` was told.

    Returns
    -------
    str
        A script that leaves the fit in `result`.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.as_python(result, "study.dcm", view="anterior").splitlines()[2]
    "sequence = ks.read('study.dcm', view='anterior')"
    """
    arguments = [repr(result.attrs["method"])] + [f"{n}={v!r}" for n, v in _changed(result).items()]
    opening = ", ".join([repr(study), *(f"{name}={value!r}" for name, value in reading.items())])
    lines = ["import kinesep as ks", "", f"sequence = ks.read({opening})"]
    if arrays := [name for name in ARRAYS if name in settings_of(result)]:
        lines += [f"saved = ks.settings_of(ks.load({saved!r}), check={checksum(result)!r})"]
        arguments += [f"{name}=saved[{name!r}]" for name in arrays]
    edits, call = edits_of(result), f"(sequence, {', '.join(arguments)})"
    if stop := dict(edits).get("stop"):
        lines += [f"result = next(fit for fit in ks.iterate{call} if fit.n_iter == {stop[0]})"]
    else:
        lines += [f"result = ks.separate{call}"]
    for kind, labels in edits:
        if kind in ("merge", "remove"):
            lines += [f"result = ks.{kind}_sources(result, {labels})"]
    if names := dict(pair for kind, pair in edits if kind == "name"):
        lines += [f"result = ks.name_sources(result, {names!r})"]
    return "\n".join([*lines, ""])


def as_command(result: xr.Dataset, study: str, saved: str = "fit.nc", **reading: Any) -> str:
    """The command that gives a result again, with its edits.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    study : str
        The path that the code reads the study from.
    saved : str
        The path of the saved result that masks and curves are taken from.
    **reading
        What `read` was told.

    Returns
    -------
    str
        One line for a POSIX shell, which saves the fit as again.nc.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.as_command(result, "my study.dcm")[:38]
    "kinesep run 'my study.dcm' -o again.nc"
    """
    words = ["kinesep", "run", f"./{study}" if study.startswith("-") else study, "-o", "again.nc"]
    flags = {**reading, "method": result.attrs["method"], **_changed(result)}
    if settings_of(result).keys() & ARRAYS:
        flags |= {"like": saved, "check": checksum(result)}
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        if name in ("box", "time_range"):
            spans = value if name == "box" else [value]
            value = ",".join(":".join("" if end is None else str(end) for end in s) for s in spans)
        elif isinstance(value, list | tuple):
            value = ", ".join(map(str, value))
        words.append(f"--{flag}={value}")
    for kind, values in edits_of(result):
        words.append(f"--{kind}={(':' if kind == 'name' else ',').join(map(str, values))}")
    return shlex.join(words)
