"""How much each iteration changed the fit, with the removals of sources marked."""

import math

import numpy as np
from bokeh.models import ColumnDataSource

from .. import style
from ..model.state import State
from .chart import Chart


class Convergence(Chart):
    shows = ("snapshot",)
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(
            state,
            "convergence",
            "Convergence",
            "▼ source removed",
            x_axis_label="Iteration",
            y_axis_label="Change",
            y_axis_type="log",
        )
        self._trace = ColumnDataSource({"x": [], "y": []}, name="convergence")
        self._removals = ColumnDataSource({"x": [], "y": []}, name="removals")
        self.figure.line("x", "y", source=self._trace, color=style.NEUTRAL, line_width=2)
        self.figure.scatter(
            "x", "y", source=self._removals, marker="inverted_triangle", size=10, color="#D55E00"
        )

    def draw(self) -> None:
        snapshot = self.playback.snapshot
        change = counts = np.empty(0)
        if snapshot is not None:
            change, counts = snapshot["change"].values, snapshot["n_sources"].values
        iterations = np.arange(1.0, len(change) + 1)
        change = np.where(np.isfinite(change) & (change > 0), change, np.nan)
        removed = np.flatnonzero(np.diff(counts) < 0) + 1
        self._trace.data = {"x": iterations, "y": change}
        self._removals.data = {"x": iterations[removed], "y": change[removed]}
        # Whole decades and round counts, so that the axes seldom move.
        decades = np.log10(change[np.isfinite(change)])
        low, high = math.floor(decades.min(initial=-2)), math.ceil(decades.max(initial=0))
        self.figure.y_range.update(start=10.0**low, end=2 * 10.0**high)
        self.figure.x_range.update(start=0, end=50 * (len(change) // 50 + 1))
