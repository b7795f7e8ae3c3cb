"""What the line plots have in common."""

from typing import Any, ClassVar

import numpy as np
import panel as pn
from bokeh import events
from bokeh.core.properties import field
from bokeh.models import ColumnDataSource, CustomJS, CustomJSTickFormatter, HoverTool, Range1d
from bokeh.models.annotations.geometry import Span
from bokeh.plotting import figure

from .. import style
from ..island import plot_island
from ..model.state import State
from ..model.study import Study
from ..view import View
from .pointer import emphasis, highlight_on_hover
from .wire import send

# Bokeh's own would write 4e+6 as 4.000e+6, which takes a third of a small plot.
SHORT_TICKS = """
const value = Number(tick.toPrecision(6)), size = Math.abs(value)
return size >= 1e5 || (size > 0 && size < 1e-3) ? value.toExponential() : String(value)
"""


class Chart(View):
    """A card with a heading and one figure."""

    def __init__(self, state: State, name: str, title: str, hint: str = "", **params: Any) -> None:
        super().__init__(state)
        params.setdefault("tools", "")
        params.setdefault("x_range", Range1d())
        # A fixed left border keeps changing tick labels from moving the plot.
        plot: Any = figure(
            name=f"{name}_plot",
            y_range=Range1d(start=0.1, end=1),
            toolbar_location=None,
            outline_line_color=None,
            min_border_left=52,
            styles={"font-size": "11.5px", **style.SHRINK},
            sizing_mode="stretch_both",
            **params,
        )
        plot.xaxis.ticker.desired_num_ticks, plot.yaxis.ticker.desired_num_ticks = 3, 4
        if "y_axis_type" not in params:
            plot.yaxis.formatter = CustomJSTickFormatter(code=SHORT_TICKS)
        self.figure = plot
        self.heading = style.heading(title, hint)
        pane = plot_island(plot)
        self.layout = self.card = style.card(self.heading, pane)
        self._footnote: pn.pane.HTML | None = None

    def footnote(self, words: str) -> None:
        if self._footnote is None:
            self._footnote = style.text()
            self.card.append(self._footnote)
        self._footnote.object = style.captioned("", words)

    def add_level(self, location: float) -> Span:
        line = Span(dimension="width", location=location, line_dash="dashed")
        line.line_color = style.NEUTRAL
        self.figure.add_layout(line)
        return line

    def span_the_study(self) -> None:
        study = self.state.study
        start, end = study.span
        margin = (end - start) / 50
        limits = (start - margin, end + margin)
        # Bounds first, or the browser would hold the axis within the last study.
        self.figure.x_range.update(bounds=limits, start=limits[0], end=limits[1])
        self.figure.xaxis.axis_label = f"Time ({study.time_units})"

    def fit_height(self, *lines: np.ndarray, zero: bool = True) -> None:
        """Show all of `lines`, and zero. The axis only moves when it is too small or too roomy.

        An automatic range would shake with every iteration, and lay the plot out again each time.
        """
        values = np.concatenate([[0.0] * zero, *map(np.ravel, lines)])
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
        span, axis = high - low, self.figure.y_range
        fits = (
            axis.start < low and high + span / 15 < axis.end and axis.end - axis.start < 1.5 * span
        )
        if span and not fits:
            axis.update(start=low - span / 25, end=high + span / 6)


class TimeChart(Chart):
    """A chart on the shared time axis, with the time cursor."""

    def __init__(self, state: State, time_axis: Range1d, *args: str) -> None:
        super().__init__(state, *args, x_range=time_axis, tools="xpan,xwheel_zoom")
        plot = self.figure
        plot.toolbar.active_scroll = plot.tools[1]
        self._study: Study | None = None
        self._cursor = Span(dimension="height", line_color=style.NEUTRAL, line_dash="dashed")
        plot.add_layout(self._cursor)
        plot.on_event(events.Tap, self._move_cursor)
        reset = "axis.setv({start: axis.bounds[0], end: axis.bounds[1]})"
        plot.js_on_event(events.DoubleTap, CustomJS(args={"axis": time_axis}, code=reset))

    def draw(self) -> None:
        study = self.state.study
        if study is not self._study:
            self._study = study
            self.span_the_study()
            self.draw_study()
        self._cursor.location = float(study.times[self.state.frame])

    def draw_study(self) -> None:
        """Draw what changes only with the study."""

    def _move_cursor(self, event: Any) -> None:
        self.state.frame = int(np.abs(self.state.study.times - event.x).argmin())


class SourceLines:
    """A line for each source, in its colour, which highlights that source when pointed at."""

    def __init__(self, chart: Chart, name: str, width: float = 2) -> None:
        self._state = chart.state
        self.source = ColumnDataSource(name=name)
        self.show([], np.empty(0), np.empty((0, 0)))
        plot, data = chart.figure, {"xs": "x", "ys": "y", "source": self.source}
        plot.multi_line(**data, color="colour", alpha="alpha", line_dash="dash", line_width=width)
        # Wide and invisible, because a thin line is hard to point at.
        target = plot.multi_line(**data, line_alpha=0, line_width=12)
        highlight_on_hover(plot, target, chart.state)
        tooltip = "Source @label: $snap_y{%.4g} at $snap_x{%.4g}"
        formatters: Any = {"$snap_x": "printf", "$snap_y": "printf"}
        plot.add_tools(HoverTool(renderers=[target], tooltips=tooltip, formatters=formatters))

    def show(self, labels: list[int], x: np.ndarray, lines: np.ndarray) -> None:
        columns = {
            "label": labels,
            "x": [x] * len(labels),
            "y": list(lines),
            "colour": [style.colour(label) for label in labels],
            "dash": [style.dash(label) for label in labels],
            "alpha": emphasis(labels, self._state.highlight),
        }
        send(self.source, columns)


class LineTitles:
    """Text on each source's line, so that colour is never the only clue."""

    BLANK: ClassVar = {
        "title": "",
        "x": 0,
        "y": 0,
        "anchor": "center",
        "colour": "grey",
        "alpha": 0,
    }

    def __init__(self, chart: Chart, name: str) -> None:
        self._state = chart.state
        self._source = ColumnDataSource({key: [] for key in self.BLANK}, name=name)
        chart.figure.text(
            "x",
            "y",
            "title",
            source=self._source,
            anchor=field("anchor"),
            y_offset=-2,
            text_color="colour",
            text_alpha="alpha",
            text_font=style.CANVAS_FONT,
            text_font_size="12px",
            text_font_style="bold",
        )

    def show(self, labels: list[int], **columns: list[Any]) -> None:
        columns["colour"] = [style.colour(label) for label in labels]
        columns["alpha"] = emphasis(labels, self._state.highlight)
        # BokehJS throws if coloured text loses rows while the page is laid out, so rows stay.
        spare = len(self._source.data["title"]) - len(labels)
        send(
            self._source, {key: columns[key] + [blank] * spare for key, blank in self.BLANK.items()}
        )
