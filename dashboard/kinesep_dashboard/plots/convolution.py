"""The two factors of the curves, for methods that model them as a convolution."""

import numpy as np
from bokeh.models import ColumnDataSource, Range1d

from .. import style
from ..model.state import State
from .chart import Chart, SourceLines, TimeChart


class InputFunction(TimeChart):
    shows = ("study", "snapshot", "frame")
    secondary = True

    def __init__(self, state: State, time_axis: Range1d) -> None:
        super().__init__(state, time_axis, "input_function", "Input function", "Peak 1")
        self._source = ColumnDataSource({"x": [], "y": []}, name="input_function")
        self.figure.line("x", "y", source=self._source, color=style.NEUTRAL, line_width=2)

    def draw(self) -> None:
        super().draw()
        if (snapshot := self.snapshot_with("input_function")) is not None:
            curve = snapshot["input_function"]
            self._source.data = {"x": curve["time"].values, "y": curve.values}
            self.fit_height(curve.values)
            self.heading.object = style.captioned("Input function", _origin(curve.attrs))
        else:
            self._source.data = {"x": [], "y": []}


def _origin(attrs: dict) -> str:
    source = f"source {attrs['source']}" if "source" in attrs else "pinned"
    kinds = {
        "blood": f"Blood, {source}",
        "given": f"Yours, {source}",
        "common": "Not known to be blood",
    }
    return kinds.get(attrs.get("kind", ""), "Peak 1")


class Kernels(Chart):
    shows = ("study", "snapshot", "highlight")
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state, "kernels", "Kernels", "Curve = input ∗ kernel")
        self._lines = SourceLines(self, "kernels")

    def draw(self) -> None:
        self.figure.xaxis.axis_label = f"Lag ({self.state.study.time_units})"
        if (snapshot := self.snapshot_with("kernels")) is not None:
            kernels = snapshot["kernels"]
            labels = kernels["source"].values.tolist()
            lags = kernels["lag"].values
            self._lines.show(labels, lags, kernels.values)
            self.figure.x_range.update(start=-lags[-1] / 50, end=lags[-1] or 1)
            self.fit_height(kernels.values)
        else:
            self._lines.show([], np.empty(0), np.empty((0, 0)))
