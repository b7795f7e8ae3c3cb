"""A phantom's true curves, drawn over the estimates that they match."""

from typing import Any

import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource, HoverTool

import kinesep as ks

from .. import style
from .chart import Chart
from .wire import send_rows

COLUMNS = ("x", "y", "colour", "name", "mae")


class TrueCurves:
    """Shown while the fit is at rest, which keeps the scoring out of the stream."""

    def __init__(self, chart: Chart, name: str) -> None:
        self._chart = chart
        self._scored: tuple[xr.Dataset, xr.Dataset] | None = None
        columns: dict[str, Any] = {key: [] for key in COLUMNS}
        self._source = ColumnDataSource(columns, name=name)
        lines = chart.figure.multi_line(
            "x", "y", source=self._source, color="colour", line_dash=[2, 3], line_width=2
        )
        tooltip = "True @name: MAE @mae{0.0000}"
        chart.figure.add_tools(HoverTool(renderers=[lines], tooltips=tooltip, attachment="below"))

    def show(
        self,
        snapshot: xr.Dataset | None,
        drawn: dict[int, np.ndarray],
        offsets: dict[int, int] | None = None,
    ) -> str:
        """Scale each true curve to the peak of its match in `drawn`, and describe the error."""
        truth, rows, verdict = self._chart.state.study.truth, [], ""
        if snapshot is not None and truth is not None and not self._chart.playback.moving:
            if not self._scored or self._scored[0] is not snapshot:
                self._scored = snapshot, ks.score(snapshot, truth)
            scores, times = self._scored[1], snapshot["time"].values
            curves = truth["curves"].sel(time=times).values
            for name, label, mae, curve in zip(
                scores["source"].values,
                scores["match"].values,
                scores["mae"].values,
                curves,
                strict=True,
            ):
                if (estimate := drawn.get(label)) is not None:
                    scale = np.abs(estimate).max() / (np.abs(curve).max() or 1)
                    sign = -1 if ks.is_signed(snapshot) and curve @ estimate < 0 else 1
                    line = sign * scale * curve + (offsets[label] if offsets else 0)
                    rows.append((times, line, style.colour(label), str(name), float(mae)))
            mae, mse = (float(scores[error].mean()) for error in ("mae", "mse"))
            verdict = f"Dotted: truth, MAE {mae:.2g}, MSE {mse:.2g}."
        send_rows(self._source, COLUMNS, rows)
        return verdict
