"""The `kinesep` command."""

import argparse
import gc
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import kinesep as ks
from kinesep.io.names import stem, suffix
from kinesep.io.request import choose
from kinesep.options import resolve

_READING = {
    "series": "which study, where a folder or archive holds several",
    "view": "the detector, energy window or channel",
    "variable": "the array, in a MAT, NPZ or netCDF file",
    "time_axis": "the array's axis of time, from 0",
    "frame_shape": "rows x columns of a pixels-by-time matrix, like 93x95",
    "timing": "frame lengths like '30x2, 40x15', or a table",
    "time_units": "s, min or ms",
}


def _box(text: str) -> list[slice]:
    try:
        spans = [span.split(":") for span in text.split(",")]
        return [slice(int(first or 0), int(stop) if stop else None) for first, stop in spans]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write it like 30:80,20:60, not {text!r}") from None


def _range(text: str) -> list[float | None]:
    return [float(end) if end else None for end in text.split(":")]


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
}


def _declared() -> dict[str, ks.Option]:
    methods = (ks.METHODS[ks.DEFAULT_METHOD], *ks.METHODS.values())
    options: dict[str, ks.Option] = {}
    for method in methods:
        options |= {o.name: o for o in method.options if o.name not in options}
    return options


def _add_flag(parser: Any, option: ks.Option) -> None:
    flag = "--" + option.name.replace("_", "-")
    if option.kind == "flag":
        parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=option.help)
        return
    shown = {
        "choice": "|".join(option.choices),
        "mask": "FILE",
        "curve": "FILE",
        "masks": "NAME=FILE",
        "result": "RESULT",
        "box": "Y0:Y1,X0:X1",
        "range": "FROM:TO",
    }
    parser.add_argument(
        flag,
        action="append" if option.kind == "masks" else "store",
        type=_PARSERS.get(option.kind, str),
        metavar=shown.get(option.kind, "N"),
        help=option.help.replace("%", "%%"),
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kinesep", description=ks.__doc__)
    parser.add_argument("--version", action="version", version=ks.__version__)
    run = parser.add_subparsers(dest="command", required=True).add_parser(
        "run",
        help="separate studies and save the results",
        usage="%(prog)s FILE... -o OUT [options]",
    )
    run.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="a study: a file, a folder or a zip"
    )
    run.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        required=True,
        type=Path,
        help="a file (.nc, .csv, .nii.gz, .mat, .ica), or a folder",
    )
    run.add_argument("--overwrite", action="store_true", help="replace results that exist")
    run.add_argument("--method", choices=ks.METHODS, help=f"{ks.DEFAULT_METHOD} by default")
    run.add_argument("--like", metavar="RESULT", help="take the settings of this saved result")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    reading = run.add_argument_group("how to read a study, where its files do not say")
    for name, explanation in _READING.items():
        reading.add_argument("--" + name.replace("_", "-"), metavar="TEXT", help=explanation)
    reading.add_argument("--column", metavar="TEXT", help="the curve, in a blood table")
    reading.add_argument("--scan", metavar="TEXT", help="the scan, in a blood table")
    fit = run.add_argument_group("options of the fit")
    for option in _declared().values():
        _add_flag(fit, option)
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


def _guidance(options: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that name files, with what is in those files."""
    loaded: dict[str, Any] = {}
    if "mask" in options:
        loaded["mask"] = ks.read_mask(options["mask"])
    if "initial" in options:
        loaded["initial"] = ks.load(options["initial"])
    if "hints" in options:
        pairs = (hint.rpartition("=") for hint in options["hints"])
        loaded["hints"] = {name or stem(Path(file)): ks.read_mask(file) for name, _, file in pairs}
    if (given := options.get("input_function")) and suffix(Path(given)) in (".csv", ".tsv", ".txt"):
        blood = ks.read_blood(given, scan=arguments.scan, time_units=arguments.time_units)
        columns = map(str, blood.data_vars)
        loaded["input_function"] = blood[
            choose(columns, arguments.column, "column", "the table has several curves")
        ]
    elif given:
        loaded["input_function"] = ks.read_mask(given)
    return loaded


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in _declared() if (value := getattr(arguments, name)) is not None}
    settings = ks.settings_of(ks.load(arguments.like)) if arguments.like else {}
    method = arguments.method or settings.get("method", ks.DEFAULT_METHOD)
    declared = ks.METHODS[method].options
    if settings.get("method") != method:
        settings = {o.name: settings.get(o.name) for o in declared if o.group == "prepare"}
    resolve(declared, given, method)
    return settings | given | _guidance(given, arguments) | {"method": method}


def _run(arguments: argparse.Namespace) -> int:
    from kinesep.job import Job, run_study

    reading = {name: value for name in _READING if (value := getattr(arguments, name)) is not None}
    settings, files, output = _settings(arguments), arguments.files, arguments.output
    edits = arguments.edits or []
    if suffix(output) not in ks.RESULT_FORMATS:
        if edits:
            raise ks.InputError(f"--{edits[0][0]} is for one study, with a file as output")
        table = ks.run_cohort(
            files,
            output,
            reading=reading,
            overwrite=arguments.overwrite,
            executor=arguments.scheduler,
            **settings,
        )
        print(table.drop(columns="message").to_string(index=False, na_rep=""))
        rows = table.to_dict("records")
    elif len(files) > 1:
        raise ks.InputError(f"several studies need a folder as output, not {output}")
    else:
        rows = [
            row := run_study(
                Job(files[0], output, reading, settings, arguments.overwrite, edits=edits)
            )
        ]
        if row["status"] != "failed":
            state = "converged" if row["converged"] else "not converged"
            outcome = f"{row['sources']} sources, {state} after {row['iterations']} iterations"
            print(f"{files[0]}: {outcome} -> {output}")
    for row in rows:
        if row["message"]:
            print(f"kinesep: {row['study']}: {_as_flags(row['message'])}", file=sys.stderr)
    return int(any(row["status"] == "failed" for row in rows))


def _as_flags(message: str) -> str:
    return re.sub(
        r"(?<=Set )\w+(?= to one of)", lambda name: "--" + name[0].replace("_", "-"), message
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    try:
        return _run(parser.parse_args(argv))
    except ks.InputError as error:
        parser.exit(2, f"kinesep: {_as_flags(str(error))}\n")
    except KeyboardInterrupt:
        parser.exit(130, "kinesep: interrupted; the same command goes on from here\n")


def command() -> int:
    """`main` in a process of its own, where it may shorten the start and the exit."""
    arguments = _parser().parse_args()
    if not arguments.scheduler:
        # Where Dask is installed, xarray imports it just to ask whether an array is one of its own.
        sys.modules["dask"] = None  # type: ignore[assignment]
    if len(arguments.files) == 1:
        gc.disable()  # the imports make many objects, and none of them is garbage
    status = main()
    gc.freeze()
    return status
