"""Singular values against the noise floor."""

import numpy as np
from bokeh.models import ColumnDataSource

from .. import style
from ..model.state import State
from .chart import Chart
from .wire import send


class SpectrumChart(Chart):
    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name, "Singular values", y_axis_type="log")
        self.source = ColumnDataSource({"x": [], "y": [], "colour": []}, name=name)
        self.figure.scatter("x", "y", source=self.source, color="colour", size=6)
        self.floor = self.add_level(1)

    def plot(self, values: np.ndarray, floor: float, blue: int, most: int) -> None:
        """The first are `blue`, and the plot reaches well past the `most` that are of interest."""
        values = values[: 2 * most + 5]
        values = values[values > 1e-6 * values[0]]
        ranks = np.arange(1.0, len(values) + 1)
        colours = np.where(ranks <= blue, style.colour(1), style.NEUTRAL).tolist()
        send(self.source, {"x": ranks, "y": values, "colour": colours})
        self.floor.location = floor
        lowest = min(values[-1], floor or values[-1])
        self.figure.x_range.update(start=0, end=len(values) + 1)
        self.figure.y_range.update(start=lowest / 1.5, end=1.5 * max(values[0], floor))


class SingularValues(SpectrumChart):
    """Those of a signed fit."""

    shows = ("snapshot",)
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state, "singular_values")

    def draw(self) -> None:
        snapshot = self.snapshot_with("singular_values")
        if snapshot is None:
            send(self.source, {"x": [], "y": [], "colour": []})
            self.footnote("")
            return
        values, kept = snapshot["singular_values"], snapshot.sizes["source"]
        floor = float(values.attrs["noise_threshold"])
        above = int((values > floor).sum())
        self.plot(values.values, floor, kept, max(kept, above))
        self.footnote(f"{above} above the noise, {kept} kept (blue)")
