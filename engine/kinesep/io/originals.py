"""The files that a piece of work was read from, which nothing may be written over.

They are known by what they are on the disk, not by name, so any spelling of a path finds them.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from kinesep.errors import InputError
from kinesep.io.bids import sidecars_of
from kinesep.io.endings import stem, suffix
from kinesep.io.formats import COMPANIONS, beside, header_of

Identity = tuple[int, int, int]


def identities(files: Iterable[Path]) -> frozenset[Identity]:
    found = set()
    for file in files:
        with suppress(OSError):
            status = file.stat()
            found.add((status.st_dev, status.st_ino, status.st_mtime_ns))
    return frozenset(found)


def with_companions(file: Path) -> list[Path]:
    """The file, and those that are read with it: its sidecars, and its header or its pixels."""
    header = header_of(file)
    parts = beside(header, (".sif", *COMPANIONS.get(suffix(header), ())))
    own = beside(header, (".json",))
    inherited = [each for each in sidecars_of(header) if each.stem != stem(header)]
    return list(dict.fromkeys([file, header, *own, *inherited, *parts]))


def timing_files(timing: object) -> list[Path]:
    """The table or sidecar, where `timing` names one."""
    names_file = isinstance(timing, str | os.PathLike) and os.path.isfile(  # noqa: PTH113
        file := Path(timing).expanduser()
    )
    return [file] if names_file else []


def check_spared(target: Path, originals: Collection[Identity]) -> None:
    replaced = [target, *target.rglob("*")] if target.is_dir() else [target]
    if not identities(replaced).isdisjoint(originals):
        raise InputError(
            f"writing {target.name} would take the place of an input; choose another output"
        )
