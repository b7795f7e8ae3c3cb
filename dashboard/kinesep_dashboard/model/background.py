"""Work that is too slow for the event loop."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .messages import explain


@dataclass(eq=False)
class Task:
    """Once it is `done`, it has a `value` or else a `problem`."""

    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    value: Any = None
    problem: str = ""
    done: bool = False


class Background:
    """Runs one task at a time. Of those asked for meanwhile, only the last is run."""

    def __init__(self, on_done: Callable[[], None]) -> None:
        self._on_done = on_done
        self._task: Task | None = None
        self._working = False
        self._lock = threading.Lock()

    def request(self, work: Callable[..., Any], *arguments: Any) -> Task:
        """The task for `work(*arguments)`, which starts unless it was the last one asked for."""
        task = self._task
        if task and task.work == work and all(map(_same, task.arguments, arguments)):
            return task
        with self._lock:
            self._task = task = Task(work, arguments)
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="kinesep-tab", daemon=True).start()
        return task

    def _work(self) -> None:
        while True:
            with self._lock:
                task = self._task
                if task is None or task.done:
                    self._working = False
                    return
            try:
                task.value = task.work(*task.arguments)
            except Exception as error:
                task.problem = explain(error)
            task.done = True
            self._on_done()


def _same(old: Any, new: Any) -> bool:
    """Studies and results are told apart by identity, and plain choices by value."""
    return old is new or (isinstance(old, dict | str | float) and old == new)
