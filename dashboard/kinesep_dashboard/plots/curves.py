"""The time-activity curves, with their uncertainty and a phantom's truth."""

import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource, Range1d

from .. import style
from ..model.state import State
from .chart import LineTitles, SourceLines, TimeChart
from .naming import titles
from .pointer import emphasis
from .truth import TrueCurves
from .wire import send

TITLE = "Time-activity curves"
BAND_DEVIATIONS = 2


class Curves(TimeChart):
    shows = ("study", "snapshot", "phase", "frame", "highlight")

    def __init__(self, state: State, time_axis: Range1d) -> None:
        super().__init__(state, time_axis, "curves", TITLE)
        self.figure.xaxis.ticker.desired_num_ticks = 5
        self._bands = ColumnDataSource({"x": [], "y": [], "colour": [], "alpha": []}, name="bands")
        self.figure.patches(
            "x", "y", source=self._bands, fill_color="colour", fill_alpha="alpha", line_color=None
        )
        self._truth = TrueCurves(self, "true_curves")
        self._lines = SourceLines(self, "curves")
        self._titles = LineTitles(self, "curve_titles")

    def draw(self) -> None:
        super().draw()
        self.figure.yaxis.axis_label = self.state.study.units
        snapshot = self.playback.snapshot
        labels, names, times, curves = [], [], np.empty(0), np.empty((0, 1))
        if snapshot is not None:
            labels, names = snapshot["source"].values.tolist(), titles(snapshot)
            times, curves = snapshot["time"].values, snapshot["curves"].values
        self.fit_height(curves)
        peaks = times[curves.argmax(axis=1)].tolist()
        middle = self.state.study.times[[0, -1]].mean()
        self._lines.show(labels, times, curves)
        self._titles.show(
            labels,
            title=names,
            x=peaks,
            y=curves.max(axis=1).tolist(),
            # Towards the middle, so that a long name stays inside the plot.
            anchor=["bottom_left" if peak < middle else "bottom_right" for peak in peaks],
        )
        banded = self._show_bands(
            None if self.playback.moving else self.snapshot_with("curves_std")
        )
        verdict = self._truth.show(snapshot, dict(zip(labels, curves, strict=True)))
        bands = f"Bands: ±{BAND_DEVIATIONS} SD. " * banded
        self.heading.object = style.captioned(TITLE, bands + (verdict or "At each image's peak."))

    def _show_bands(self, snapshot: xr.Dataset | None) -> bool:
        labels, times, outlines = [], np.empty(0), np.empty(0)
        if snapshot is not None:
            labels, times = snapshot["source"].values.tolist(), snapshot["time"].values
            curves = snapshot["curves"].values
            spread = BAND_DEVIATIONS * snapshot["curves_std"].values
            outlines = np.hstack([curves + spread, (curves - spread)[:, ::-1]])
        columns = {
            "x": [np.r_[times, times[::-1]]] * len(labels),
            "y": list(outlines),
            "colour": [style.colour(label) for label in labels],
            "alpha": [alpha / 4 for alpha in emphasis(labels, self.state.highlight)],
        }
        send(self._bands, columns)
        return bool(labels)
