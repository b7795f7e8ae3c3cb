"""The `kinesep` command."""

import argparse
import gc
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import kinesep as ks
from kinesep.flags import READING, build_parser, declared_options
from kinesep.io.names import stem, suffix
from kinesep.options import resolve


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
    if "input_function" in options:
        answers = {name: getattr(arguments, name) for name in ("column", "scan", "time_units")}
        loaded["input_function"] = ks.read_input(options["input_function"], **answers)
    return loaded


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {
        name: value
        for name in declared_options()
        if (value := getattr(arguments, name)) is not None
    }
    settings = ks.settings_of(ks.load(arguments.like)) if arguments.like else {}
    method = arguments.method or settings.get("method", ks.DEFAULT_METHOD)
    declared = ks.METHODS[method].options
    if settings.get("method") != method:
        settings = {o.name: settings.get(o.name) for o in declared if o.group == "prepare"}
    resolve(declared, given, method)
    return settings | given | _guidance(given, arguments) | {"method": method}


def _run(arguments: argparse.Namespace) -> int:
    from kinesep.job import Job, run_study

    reading = {name: value for name in READING if (value := getattr(arguments, name)) is not None}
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
    parser = build_parser()
    try:
        return _run(parser.parse_args(argv))
    except ks.InputError as error:
        parser.exit(2, f"kinesep: {_as_flags(str(error))}\n")
    except KeyboardInterrupt:
        parser.exit(130, "kinesep: interrupted; the same command goes on from here\n")


def command() -> int:
    """`main` in a process of its own, where it may shorten the start and the exit."""
    arguments = build_parser().parse_args()
    if not arguments.scheduler:
        # Where Dask is installed, xarray imports it just to ask whether an array is one of its own.
        sys.modules["dask"] = None  # type: ignore[assignment]
    if len(arguments.files) == 1:
        gc.disable()  # the imports make many objects, and none of them is garbage
    status = main()
    gc.freeze()
    return status
