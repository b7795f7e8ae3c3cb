"""Files on their way to the browser: written in the background, then handed over in parts."""

import re
import shutil
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import kinesep as ks

from ..work.study import Study
from .runner import Job, Runner

# As one message, a whole volume would take the browser's tab down.
PART_BYTES = 4 * 2**20

Writer = Callable[[Path], object]


def file_name(study: Study, ending: str) -> str:
    return re.sub(r"\W+", "-", study.title).strip("-") + ending


class Downloads:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.waiting: deque[tuple[str, Writer, Callable[[], object]]] = deque()
        self._job: Job | None = None
        self._start = 0

    def request(self, name: str, write: Writer, then: Callable[[], object] = lambda: None) -> None:
        """`write` puts a file, or a folder that is then zipped, at the path that it is given."""
        self.waiting.append((name, write, then))
        self._job = self._job or self._runner.start(Downloads, _written, name, write)

    @property
    def is_ready(self) -> bool:
        return bool(self._job and self._job.done)

    def take(self) -> dict[str, Any] | None:
        """The next part, if there is one. Raises if its file could not be written."""
        if not (self._job and self._job.done):
            return None
        if problem := self._job.problem:
            raise ks.InputError(f"Could not save {self._next()[0]}: {problem}")
        (name, content), start = self._job.value, self._start
        self._start += PART_BYTES
        part = np.frombuffer(content, np.uint8)[start : self._start]
        if self._start >= len(content):
            self._next()[2]()
        return {"name": name, "size": len(content), "start": start, "content": part}

    def _next(self) -> tuple[str, Writer, Callable[[], object]]:
        ended, self._job, self._start = self.waiting.popleft(), None, 0
        self._runner.drop(Downloads)
        if self.waiting:
            self._job = self._runner.start(Downloads, _written, *self.waiting[0][:2])
        return ended


def _written(name: str, write: Writer) -> tuple[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="kinesep-") as folder:
        path = Path(folder, name)
        write(path)
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", folder, name))
        return path.name, path.read_bytes()
