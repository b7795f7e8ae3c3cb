"""Writes that either finish or leave nothing behind."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from kinesep.errors import InputError

Content = bytes | memoryview
# A file's content, or the files of a folder by name.
Rendered = Content | Mapping[str, Content]

_OPEN_FILES = Path("/proc/self/fd")


def write(targets: Mapping[Path, Rendered], overwrite: bool) -> None:
    """No target appears or changes until all of them are on the disk.

    Formats are rendered in memory first, because HDF5 crashes the process on a full disk.
    """
    try:
        with ExitStack() as cleanup:
            drafts = {}
            for target, rendered in targets.items():
                check_free(target, overwrite)
                target.parent.mkdir(parents=True, exist_ok=True)
                files = rendered if isinstance(rendered, Mapping) else {"": rendered}
                drafts[target] = {n: _Draft(target, c, cleanup) for n, c in files.items()}
            for target in targets:
                check_free(target, overwrite)
            for target, parts in drafts.items():
                _publish(target, parts, cleanup)
    except OSError as error:
        raise InputError(f"cannot write {target.name}: {error.strerror or error}") from error


def save_text(text: str, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write text as UTF-8, whole or not at all.

    Parameters
    ----------
    text : str
        Such as a report or exported code.
    path : path
        The file to write.
    overwrite : bool
        Whether to replace a file that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.save_text("r_max 5 suits this series", "notes.txt", overwrite=True)
    """
    write({Path(path).expanduser(): text.encode()}, overwrite)


def check_free(target: Path, overwrite: bool) -> None:
    if os.path.lexists(target) and not overwrite:
        raise InputError(f"{target.name} already exists; choose another name, or set overwrite")


class _Draft:
    """Where the system allows, a file with no name, which cannot outlive even a killed process."""

    def __init__(self, target: Path, content: Content, cleanup: ExitStack) -> None:
        self._descriptor = _unnamed(target.parent)
        self._path = _passing_name(target, cleanup)
        if self._descriptor is not None:
            cleanup.callback(os.close, self._descriptor)
        unnamed = self._descriptor
        with self._path.open("xb") if unnamed is None else os.fdopen(os.dup(unnamed), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def become(self, path: Path) -> None:
        if self._descriptor is not None:
            table = os.open(_OPEN_FILES, os.O_RDONLY)
            try:
                os.link(str(self._descriptor), self._path, src_dir_fd=table)
            finally:
                os.close(table)
        self._path.replace(path)


def _unnamed(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _passing_name(target: Path, cleanup: ExitStack) -> Path:
    """In plain sight, so that whatever a killed process leaves under it is noticed."""
    path = target.with_name(f"unfinished-{secrets.token_hex(4)}-{target.name[-100:]}.part")
    cleanup.callback(_remove, path)
    return path


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _publish(target: Path, parts: Mapping[str, _Draft], cleanup: ExitStack) -> None:
    if "" in parts:
        parts[""].become(target)
        return
    (folder := _passing_name(target, cleanup)).mkdir()
    for name, draft in parts.items():
        draft.become(folder / name)
    if os.path.lexists(target):
        # A folder cannot replace another in one step.
        target.replace(_passing_name(target, cleanup))
    folder.replace(target)
