"""Files on their way to the browser: written in the background, then handed over in parts."""

import re
import shutil
import tempfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import param

from .messages import explain
from .study import Study

# As one message, a whole volume would take the browser's tab down.
PART_BYTES = 4 * 2**20

Writer = Callable[[Path], object]


def file_name(study: Study, ending: str) -> str:
    return re.sub(r"\W+", "-", study.title).strip("-") + ending


@dataclass(frozen=True)
class Part:
    name: str
    size: int  # of the whole file
    start: int
    content: bytes


class Deliveries(param.Parameterized):
    delivering = param.Integer(0, doc="How many files have yet to be handed over whole.")
    part_ready = param.Event(doc="There is a part to `take`.")

    def __init__(self, on_problem: Callable[[str], object]) -> None:
        super().__init__()
        self._on_problem = on_problem
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="kinesep-save")
        self._files: deque[tuple[str, Future[tuple[str, bytes]]]] = deque()
        self._start = 0

    def request(self, name: str, write: Writer) -> None:
        """`write` puts a file, or a folder that is then zipped, at the path that it is given."""
        self._files.append((name, self._thread.submit(_written, name, write)))
        self.delivering = len(self._files)

    def advance(self) -> None:
        if self._files and self._files[0][1].done():
            name, written = self._files[0]
            try:
                written.result()
                self.part_ready = True
            except Exception as error:
                self._finish()
                self._on_problem(f"Could not save {name}: {explain(error)}")

    def take(self) -> Part | None:
        if not self._files or not (written := self._files[0][1]).done() or written.exception():
            return None
        (name, content), start = written.result(), self._start
        self._start += PART_BYTES
        part = Part(name, len(content), start, content[start : self._start])
        if self._start >= len(content):
            self._finish()
        return part

    def close(self) -> None:
        self._files.clear()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _finish(self) -> None:
        self._files.popleft()
        self._start, self.delivering = 0, len(self._files)


def _written(name: str, write: Writer) -> tuple[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="kinesep-") as folder:
        path = Path(folder, name)
        write(path)
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", folder, name))
        return path.name, path.read_bytes()
