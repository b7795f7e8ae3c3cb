"""What `kinesep run` does with its flags."""

import argparse
import gc
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import kinesep as ks
from kinesep.cli.flags import QUANTITIES, READING, as_flag, build_parser
from kinesep.io.endings import suffix
from kinesep.methods.registry import declared_options
from kinesep.methods.spatiotemporal.declarations import CONFOUNDS_BESIDE
from kinesep.options import resolve


def _guidance(options: dict[str, Any], arguments: argparse.Namespace) -> dict[str, Any]:
    """The options that name files, with what is in those files."""
    loaded: dict[str, Any] = {}
    if "mask" in options:
        loaded["mask"] = ks.read_mask(options["mask"])
    if "t1_map" in options:
        loaded["t1_map"] = ks.read_map(options["t1_map"])
    if files := options.get("confounds"):
        loaded["confounds"] = (
            CONFOUNDS_BESIDE if files == [CONFOUNDS_BESIDE] else ks.read_confounds(files)
        )
    if "initial" in options:
        loaded["initial"] = ks.load(options["initial"])
    if "hints" in options:
        hints = loaded["hints"] = {}
        for name, _, file in (hint.rpartition("=") for hint in options["hints"]):
            if name in hints:
                raise ks.InputError(f"two hints are called {name!r}")
            hints[name or ks.hint_name(file, hints)] = ks.read_mask(file)
    if "input_function" in options:
        answers = {name: getattr(arguments, name) for name in ("column", "scan", "time_units")}
        loaded["input_function"] = ks.read_input(
            options["input_function"], units=arguments.blood_units, **answers
        )
    return loaded


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {
        name: value
        for name in declared_options()
        if (value := getattr(arguments, name)) is not None
    }
    settings = ks.settings_of(ks.load(arguments.like), arguments.check) if arguments.like else {}
    method = arguments.method or settings.get("method", ks.DEFAULT_METHOD)
    declared = ks.METHODS[method].options
    if settings.get("method") != method:
        settings = {o.name: settings.get(o.name) for o in declared if o.prepares}
    resolve(declared, given, method)
    return settings | given | _guidance(given, arguments) | {"method": method}


def _quantities(arguments: argparse.Namespace) -> dict[str, Any] | None:
    given = {name: value for name in QUANTITIES if (value := getattr(arguments, name)) is not None}
    if given and not arguments.quantities:
        raise ks.InputError(f"{as_flag(next(iter(given)))} needs --quantities")
    if "reference" in given:
        given["reference"] = ks.read_mask(given["reference"])
    return {"kind": arguments.quantities, **given} if arguments.quantities else None


def _other_inputs(arguments: argparse.Namespace) -> list[Path]:
    hints = [hint.rpartition("=")[2] for hint in arguments.hints or ()]
    named = (
        arguments.like,
        arguments.initial,
        arguments.mask,
        arguments.t1_map,
        arguments.input_function,
        arguments.reference,
        *hints,
        *(arguments.confounds or ()),
    )
    return [Path(file).expanduser() for file in named if file]


def _is_folder(output: str) -> bool:
    path = Path(output).expanduser()
    if suffix(path) in ks.RESULT_FORMATS:
        return False
    # "phi-0.5" and "run.v2" are folders' names, where "x.png" is a file's.
    has_ending = re.fullmatch(r"\.(?!v\d+$)[a-z][a-z0-9]*", suffix(path))
    if has_ending and not (path.is_dir() or output.endswith(("/", "\\"))):
        raise ks.InputError(
            f"the output must end in one of {', '.join(ks.RESULT_FORMATS)}, not {suffix(path)}; "
            "for a folder, end it with /"
        )
    return True


def _run(arguments: argparse.Namespace) -> int:
    from kinesep.batch.job import Job, check_inputs_spared, run_study

    reading = {name: value for name in READING if (value := getattr(arguments, name)) is not None}
    settings, files, output = _settings(arguments), arguments.files, arguments.output
    edits = arguments.edits or []
    study, target = Path(files[0]).expanduser(), Path(output).expanduser()
    job = Job(study, target, reading, settings, arguments.overwrite, edits=edits, spell=as_flag)
    if _is_folder(output):
        if edits:
            raise ks.InputError(f"--{edits[0][0]} is for one study, with a file as output")
        from kinesep.batch.cohort import run_each

        table = run_each(
            files, job, arguments.scheduler, _other_inputs(arguments), _quantities(arguments)
        )
        print(table.drop(columns="message").to_string(index=False, na_rep=""))
        rows = table.to_dict("records")
    elif _quantities(arguments):
        raise ks.InputError(f"--quantities needs a folder as output, not {output}")
    elif len(files) > 1:
        raise ks.InputError(f"several studies need a folder as output, not {output}")
    else:
        check_inputs_spared([target], [study], reading, _other_inputs(arguments))
        row = run_study(job)
        rows = [row | {"study": files[0]}]
        if row["status"] != "failed":
            print(f"{files[0]}: {row['sources']} sources, {row['outcome']} -> {output}")
    for row in rows:
        if row["message"]:
            print(f"kinesep: {row['study']}: {row['message']}", file=sys.stderr)
    return int(any(row["status"] == "failed" for row in rows))


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    try:
        return _run(parser.parse_args(argv))
    except ks.InputError as error:
        parser.exit(2, f"kinesep: {error.worded(as_flag)}\n")
    except KeyboardInterrupt:
        parser.exit(130, "kinesep: interrupted; the same command goes on from here\n")


def command() -> int:
    """`main` in a process of its own, where it may shorten the start and the exit."""
    gc.set_threshold(100_000)  # the imports make many objects, and none of them is garbage
    # Being terminated then cleans up as an interruption does, unpacked archives included.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = main()
    gc.freeze()
    return status
