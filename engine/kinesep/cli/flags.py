"""The flags of the `kinesep` command. Those of a fit come from the methods' own declarations."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from kinesep._version import __version__
from kinesep.methods.registry import DEFAULT_METHOD, METHODS, declared_options
from kinesep.options import Option

DESCRIPTION = "Separate dynamic image sequences into source images and time-activity curves."
READING = {
    "series": "which study, where a folder or archive holds several",
    "view": "the detector, energy window or channel, or both",
    "variable": "the array, in a MAT, NPZ or netCDF file",
    "time_axis": "the array's axis of time, from 0",
    "frame_shape": "rows x columns of a pixels-by-time matrix, like 93x95",
    "timing": "frame lengths like '30x2, 40x15', or a table",
    "time_units": "s, min or ms",
    "units": "the unit of the study's values, like Bq/ml",
}


QUANTITIES: dict[str, tuple[Callable[[str], Any], str]] = {
    "reference": (str, "pet: a mask over the reference tissue, for all studies"),
    "t_star": (float, "pet: the start of the graphical lines and of SUVR, in seconds"),
    "furosemide": (float, "renal: when it was given, in seconds on the study's clock"),
    "blood_t1": (float, "dce: the blood's T1, in seconds"),
    "plasma": (str, "dce: blind or parker"),
    "hematocrit": (float, "dce: as a share"),
}


def _box(text: str) -> list[slice]:
    try:
        spans = [span.split(":") for span in text.split(",")]
        return [slice(int(first or 0), int(stop) if stop else None) for first, stop in spans]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write it like 30:80,20:60, not {text!r}") from None


def _range(text: str) -> list[float | None]:
    return [float(end) if end else None for end in text.split(":")]


def _indices(text: str) -> list[int]:
    return [int(word) for word in text.replace(",", " ").split()]


def _edit(kind: str, pattern: str, example: str, text: str) -> tuple[str, list[Any]]:
    if not re.fullmatch(pattern, text, re.DOTALL):
        raise argparse.ArgumentTypeError(f"write it like {example}, not {text!r}")
    labels, named, name = text.partition(":")
    return kind, [*map(int, labels.split(",")), *([name] if named else [])]


_EDITS = {
    "stop": (r"[1-9]\d*", "12", "take the fit as it is after this iteration"),
    "merge": (r"\d+(,\d+)+", "2,3", "merge these sources"),
    "remove": (r"\d+(,\d+)*", "4,5", "remove these sources"),
    "name": (r"\d+:.*", "1:blood", "name a source"),
}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "box": _box,
    "range": _range,
    "indices": _indices,
}


def as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_flag(parser: Any, option: Option) -> None:
    flag = as_flag(option.name)
    if option.kind == "flag":
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=option.help)
        return
    shown = {
        "choice": "|".join(option.choices),
        "mask": "FILE",
        "curve": "FILE",
        "image": "FILE",
        "table": "FILE",
        "masks": "NAME=FILE",
        "result": "RESULT",
        "box": "Y0:Y1,X0:X1",
        "range": "FROM:TO",
        "indices": "N,N",
    }
    parser.add_argument(
        flag,
        action="append" if option.kind in ("masks", "table") else "store",
        type=_PARSERS.get(option.kind, str),
        metavar=shown.get(option.kind, "N"),
        help=option.help.replace("%", "%%"),
    )


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kinesep", description=DESCRIPTION)
    parser.add_argument("--version", action="version", version=__version__)
    run = parser.add_subparsers(dest="command", required=True).add_parser(
        "run",
        help="separate studies and save the results",
        usage="%(prog)s FILE... -o OUT [options]",
    )
    run.add_argument("files", metavar="FILE", nargs="+", help="a study: a file, a folder or a zip")
    run.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        required=True,
        help="a file (.nc, .csv, .nii.gz, .mat, .ica), or a folder",
    )
    run.add_argument("--overwrite", action="store_true", help="replace results that exist")
    run.add_argument("--method", choices=METHODS, help=f"{DEFAULT_METHOD} by default")
    run.add_argument("--like", metavar="RESULT", help="take the settings of this saved result")
    run.add_argument("--check", metavar="TEXT", help="in exported commands: which result --like is")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    reading = run.add_argument_group("how to read a study, where its files do not say")
    for name, explanation in READING.items():
        reading.add_argument(as_flag(name), metavar="TEXT", help=explanation)
    reading.add_argument("--column", metavar="TEXT", help="the curve, in a blood table")
    reading.add_argument("--scan", metavar="TEXT", help="the scan, in a blood table")
    reading.add_argument("--blood-units", metavar="TEXT", help="the unit of a blood table's values")
    fit = run.add_argument_group("options of the fit")
    for option in declared_options().values():
        _add_flag(fit, option)
    numbers = run.add_argument_group("quantities, with a folder as output")
    numbers.add_argument(
        "--quantities",
        choices=("renal", "liver", "pet", "dce"),
        help="also write quantities.csv and overview.html",
    )
    for name, (reader, explanation) in QUANTITIES.items():
        numbers.add_argument(as_flag(name), type=reader, metavar="VALUE", help=explanation)
    edits = run.add_argument_group("edits to one study's fit, in the order given")
    for kind, (pattern, example, explanation) in _EDITS.items():
        parse = partial(_edit, kind, pattern, example)
        edits.add_argument(
            f"--{kind}",
            dest="edits",
            action="append",
            type=parse,
            metavar=example,
            help=explanation,
        )
    return parser
