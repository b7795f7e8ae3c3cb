"""Files that a visitor points at or uploads, and what is read from them."""

import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import xarray as xr

import kinesep as ks


@dataclass(frozen=True, eq=False)
class Files:
    """A path on the server, or uploaded contents by name."""

    name: str
    path: Path | None = None
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @contextmanager
    def on_disk(self) -> Iterator[list[Path]]:
        """Uploads are written out only for as long as they are being read."""
        if self.path:
            yield [self.path]
            return
        if not self.contents:
            raise ks.InputError("the file is empty")
        with tempfile.TemporaryDirectory(prefix="kinesep-") as folder:
            paths = [Path(folder, name) for name in self.contents]
            for path, content in zip(paths, self.contents.values(), strict=True):
                path.write_bytes(content)
            yield paths


def at_path(path: str | os.PathLike[str]) -> Files:
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on unknown users)
    return Files(file.name, file)


def uploaded(contents: Mapping[str, bytes]) -> Files:
    # The names come from the browser: keep their last part only, whichever separator they use.
    named = {PureWindowsPath(n).name.strip(".") or "upload": data for n, data in contents.items()}
    first, *others = sorted(named, key=_is_sidecar) or [""]
    return Files(f"{first} and {len(others)} more" if others else first, contents=named)


def read_one(files: Files, read: Callable[..., Any], **answers: Any) -> Any:
    """What `read` makes of the one file, which may have a sidecar with it."""
    with files.on_disk() as paths:
        first, *others = sorted(paths, key=_is_sidecar)
        if not all(map(_is_sidecar, others)):
            raise ks.InputError(f"give one file here, not {len(paths)}")
        return read(first, **answers)


def read_runs(files: Files, read: Callable[[list[Path]], Any]) -> Any:
    """What `read` makes of the tables, in the order of their names, where run-10 follows run-9."""
    with files.on_disk() as paths:
        paths = sorted(paths[0].glob("*.tsv")) if paths[0].is_dir() else paths
        tables = [path for path in paths if not _is_sidecar(path)]
        if not tables:
            raise ks.InputError("there is no table there")
        tables.sort(key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), path.name))
        return read(tables)


def read_hints(files: Files, taken: Iterable[str] = (), **answers: Any) -> dict[str, xr.DataArray]:
    """Masks, each named after the array chosen in its file, or the organs in that file's name."""
    with files.on_disk() as paths:
        if paths[0].is_dir():
            paths = sorted(path for path in paths[0].iterdir() if path.name[0] != ".")
        array = answers.get("variable") if len(paths) == 1 else None
        hints: dict[str, xr.DataArray] = {}
        for path in paths:
            hints[array or ks.hint_name(path, [*taken, *hints])] = ks.read_mask(path, **answers)
        return hints


def _is_sidecar(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".json"


def without_names(text: str, path: Path) -> str:
    """A message about the files at `path`, for someone who may not learn what they are called."""
    inside = path.rglob("*") if path.is_dir() else ()
    names = {*path.absolute().parts[1:], *(file.name for file in inside)}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names |= {part for member in archive.namelist() for part in Path(member).parts}
    names |= {f"{Path(name.removesuffix('.gz')).stem}.json" for name in names}
    for name in sorted((name for name in names if name in text), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", text)
    return text
