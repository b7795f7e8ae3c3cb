"""One sweep, computed in the background."""

import threading
from collections.abc import Callable
from typing import Any

import kinesep as ks

from .messages import explain
from .state import State

Place = tuple[int, ...]


class SweepRun:
    """Keeps each cell's summary only: its fit is quick to repeat, and large to hold."""

    def __init__(
        self, state: State, grid: dict[str, list[Any]], on_change: Callable[[], None]
    ) -> None:
        self.study, self.method, self.grid = state.study, state.method, grid
        self.fixed = {name: value for name, value in state.options.items() if name not in grid}
        self.cells: dict[Place, tuple[float, ...]] = {}
        self.problem = ""
        self.cancelled = False
        self._state, self._on_change = state, on_change
        self.finished = False
        self.thread = threading.Thread(target=self._work, name="kinesep-sweep", daemon=True)
        self.thread.start()

    @property
    def running(self) -> bool:
        return not (self.finished or self.cancelled)

    def options_at(self, place: Place) -> dict[str, Any]:
        pairs = zip(self.grid.items(), place, strict=True)
        return self.fixed | {name: values[index] for (name, values), index in pairs}

    def is_current(self) -> bool:
        """Whether the settings that it held fixed are still those on the page."""
        options = self._state.options
        return (
            self.method == self._state.method
            and options.keys() - self.grid.keys() == self.fixed.keys()
            and all(options[name] is value for name, value in self.fixed.items())
        )

    def _abandoned(self) -> bool:
        self.cancelled |= self._state.closed or self._state.study is not self.study
        return self.cancelled

    def _work(self) -> None:
        try:
            results = ks.iterate_sweep(self.study.sequence, self.grid, self.method, **self.fixed)
            while not self._abandoned() and (found := next(results, None)):
                cell, result = found
                place = tuple(values.index(cell[name]) for name, values in self.grid.items())
                summary = float(result["unexplained"]), result.sizes["source"], result.converged
                if not self._abandoned():
                    self.cells = self.cells | {place: summary}
                    self._on_change()
        except Exception as error:
            self.problem = explain(error)
        self.finished = True
        self._on_change()
