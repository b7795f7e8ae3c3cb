"""The Study tab: a cine of the study as it was read, its total activity and its frames."""

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, LinearColorMapper, Range1d
from bokeh.palettes import Greys256

from .. import style
from ..material import pmui
from ..model.state import SOURCES_TAB, State
from ..plots.chart import TimeChart
from ..plots.mosaic import Mosaic
from ..plots.slice_slider import SliceSlider
from ..plots.wire import send
from ..view import View

GRID = """
:host {
  grid-template-rows: minmax(0, 1.5fr) minmax(0, 1fr);
  grid-template-columns: repeat(2, minmax(0, 1fr));
}
"""


class Cine(View):
    shows = (*Mosaic.shows, "frame", "cine")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._mosaic = Mosaic(state, "cine", self.invalidate)
        self._greys = LinearColorMapper(palette=Greys256, low=0, high=1, nan_color="black")
        self._source, _ = self._mosaic.add_layer("cine", self._greys)
        self._scaled_for: tuple[object, ...] = ()
        self._play = pmui.Button(
            width=96,
            variant="outlined",
            on_click=lambda _: state.param.update(cine=not state.cine),
            **style.BUTTON,
        )
        self._cursor = style.scrubber("cine-cursor")
        self.on_input(self._cursor, self._seek)
        onward = pmui.Button(
            label="See the sources",
            disable_elevation=True,
            on_click=lambda _: state.param.update(tab=SOURCES_TAB),
            **style.BUTTON,
        )
        self.parts = [SliceSlider(state, "cine-slice")]
        self.layout = style.card(
            style.heading("Cine", "Check the sides, the order of the frames and their times"),
            self._mosaic.pane,
            *self.parts,
            style.row(self._play, self._cursor, onward, height=40),
        )
        self.layout.styles = {**self.layout.styles, "grid-row": "span 2"}

    def _seek(self, number: int) -> None:
        self.state.param.update(cine=False, frame=min(number, len(self.state.study.times)) - 1)

    def draw(self) -> None:
        state, study = self.state, self.state.study
        planes = study.planes(study.sequence, state.slice_index)
        if self._scaled_for != (study, state.slice_index):
            # One scale for all frames, which a few hot pixels do not set.
            self._scaled_for = (study, state.slice_index)
            low, high = np.quantile(np.nan_to_num(planes[:: len(planes) // 50 + 1]), [0.01, 0.999])
            self._greys.update(low=0 if high > -2 * low else float(low), high=float(high) or 1)
        self._play.label = "Stop cine" if state.cine else "Play cine"
        self._cursor.param.update(end=len(planes), value=state.frame + 1)
        self._mosaic.lay_out([0], [study.moment(state.frame)], [style.PLAIN_TILE], [0.6])
        send(self._source, self._mosaic.images([planes[state.frame].astype("f4")]))


class TotalActivity(TimeChart):
    shows = ("study", "frame")

    def __init__(self, state: State, time_axis: Range1d) -> None:
        super().__init__(state, time_axis, "total", "Total activity", "The sum over all pixels")
        self._source = ColumnDataSource({"x": [], "y": []}, name="total")
        marks = {"source": self._source, "color": style.colour(1)}
        self.figure.line("x", "y", line_width=2, **marks)
        self.figure.scatter("x", "y", size=4, **marks)

    def draw_study(self) -> None:
        study = self.state.study
        totals = np.array([np.nansum(frame, dtype=float) for frame in study.sequence.values])
        self._source.data = {"x": study.times, "y": totals}
        self.figure.yaxis.axis_label = study.units
        self.fit_height(totals)


class Timeline(TimeChart):
    shows = ("study", "frame")

    def __init__(self, state: State, time_axis: Range1d) -> None:
        super().__init__(state, time_axis, "timeline", "Frames")
        self._source = ColumnDataSource({"start": [], "end": [], "length": []}, name="timeline")
        bars = {"color": style.colour(1), "fill_alpha": 0.3, "source": self._source}
        self.figure.quad("start", "end", "length", 0, **bars)

    def draw_study(self) -> None:
        study = self.state.study
        lengths = study.sequence["frame_duration"].values
        start, end = study.times - lengths / 2, study.times + lengths / 2
        self._source.data = {"start": start, "end": end, "length": lengths}
        timed = study.time_units != "frames"
        hint = "A bar for each, from its start to its end" if timed else "The study has no timing"
        self.heading.object = style.captioned("Frames", hint)
        self.figure.yaxis.axis_label = f"Length ({study.time_units})"
        self.fit_height(lengths)


class Overview(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        time_axis = Range1d()
        charts = TotalActivity(state, time_axis), Timeline(state, time_axis)
        self.parts = [Cine(state), *charts]
        for chart in charts:
            chart.figure.min_border_left = 90  # room for any total, so that the two line up
        self.layout = pn.Column(style.grid(GRID, *self.parts), **style.FILL)

    def draw(self) -> None:
        """Its parts draw themselves."""
