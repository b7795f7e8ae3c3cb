"""From what the user points at (files, folders, archives) to a list of files."""

import itertools
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from kinesep.errors import InputError
from kinesep.io.endings import suffix
from kinesep.io.parsing import parsing
from kinesep.sequence import MAX_VALUES

Source = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 8 * MAX_VALUES


@contextmanager
def listed(source: Source) -> Iterator[list[Path]]:
    """Every file, with archives unpacked for as long as the block lasts."""
    given = [source] if isinstance(source, str | os.PathLike) else list(source)
    with ExitStack() as folders:
        files: list[Path] = []
        for path in (Path(each).expanduser() for each in given):
            with parsing(path):
                if path.is_file() and suffix(path) == ".zip":
                    unpacked = Path(folders.enter_context(tempfile.TemporaryDirectory()))
                    _unpack(path, unpacked)
                    files += _inside(unpacked)
                elif path.is_dir() or path.is_file():
                    files += _inside(path) if path.is_dir() else [path]
        if not files:
            raise InputError("there are no files in what was given")
        yield list(dict.fromkeys(files))


def _inside(folder: Path) -> list[Path]:
    # A name like ._scan.nii is what macOS leaves beside scan.nii in archives.
    found = (path for path in folder.rglob("*") if path.name[:2] != "._" and path.is_file())
    files = list(itertools.islice(found, MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder.name} holds more than {MAX_FILES:,} files, which is the limit")
    return sorted(files, key=str)


def _unpack(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as members:
        entries = members.infolist()
        size = sum(entry.file_size for entry in entries)
        if size > MAX_UNPACKED_BYTES or len(entries) > MAX_FILES:
            raise InputError(
                f"{archive.name} unpacks to {size / 1e9:.1f} GB in {len(entries):,} files; "
                f"the limit is {MAX_UNPACKED_BYTES / 1e9:g} GB in {MAX_FILES:,} files"
            )
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(f"{archive.name} has a password; unpack it first")
        members.extractall(folder)
