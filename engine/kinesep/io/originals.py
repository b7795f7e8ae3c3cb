"""The files that a piece of work was read from, which nothing may be written over.

They are known by what they are on the disk, not by name, so any spelling of a path finds them.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from kinesep.errors import InputError
from kinesep.io.endings import stem, suffix

Identity = tuple[int, int, int]


def identities(files: Iterable[Path]) -> frozenset[Identity]:
    found = set()
    for file in files:
        with suppress(OSError):
            status = file.stat()
            found.add((status.st_dev, status.st_ino, status.st_mtime_ns))
    return frozenset(found)


def with_companions(file: Path) -> list[Path]:
    """The file, and those that are read with it: a sidecar, and the rest of an Analyze image."""
    endings = [".json", *((".img", ".IMG", ".img.gz", ".mat") if suffix(file) == ".hdr" else ())]
    beside = (file.parent / f"{stem(file)}{ending}" for ending in endings)
    return [file, *filter(Path.is_file, beside)]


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
