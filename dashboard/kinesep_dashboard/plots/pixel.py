"""One pixel's measured curve against its fit, split by source."""

import numpy as np
from bokeh.models import ColumnDataSource, Range1d

import kinesep as ks

from .. import style
from ..model.state import State
from .chart import SourceLines, TimeChart


class Pixel(TimeChart):
    shows = ("study", "snapshot", "frame", "highlight", "pixel", "slice_index")
    secondary = True

    def __init__(self, state: State, time_axis: Range1d) -> None:
        super().__init__(state, time_axis, "pixel", "Pixel")
        self._measured = ColumnDataSource({"x": [], "y": []}, name="pixel_measured")
        self._fitted = ColumnDataSource({"x": [], "y": []}, name="pixel_fitted")
        plot = self.figure
        plot.scatter("x", "y", source=self._measured, size=3, color=style.NEUTRAL, line_color=None)
        plot.line("x", "y", source=self._fitted, color=style.NEUTRAL, line_width=5, alpha=0.45)
        self._parts = SourceLines(self, "pixel_parts")

    def draw(self) -> None:
        super().draw()
        state, study, snapshot = self.state, self.state.study, self.playback.snapshot
        row, column = state.pixel
        self.heading.object = style.captioned(f"Pixel {row}, {column}", "Dots: data. Grey: fit")
        self.figure.yaxis.axis_label = study.units
        measured = study.planes(study.sequence, state.slice_index)[:, row, column]
        self._measured.data = {"x": study.times, "y": measured.copy()}
        labels, times, parts, fitted = [], np.empty(0), np.empty((0, 0)), np.empty(0)
        if snapshot is not None:
            pixel = snapshot.isel(study.place(state.slice_index, state.pixel))
            times, fitted = pixel["time"].values, ks.fitted(pixel).values
            # Dozens of signed shares, far below the mean, would only hide the fit.
            if not ks.is_signed(pixel):
                labels = pixel["source"].values.tolist()
                parts = pixel["images"].values[:, None] * pixel["curves"].values
        self._parts.show(labels, times, parts)
        self._fitted.data = {"x": times, "y": fitted}
        self.fit_height(measured, parts, fitted, zero=not state.signed)
