"""Signed time courses and their spectra, a row for each."""

from typing import Any

import numpy as np
import panel as pn
import xarray as xr
from bokeh.models import ColumnDataSource, Range1d

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.state import State
from ..view import View
from .chart import Chart, LineTitles, SourceLines, TimeChart
from .naming import titles
from .truth import TrueCurves
from .wire import send

ROWS = 10
PAGER_HEIGHT = 30


def _page(view: View) -> xr.Dataset | None:
    """The curves of the sources that have a row at the moment."""
    snapshot = view.snapshot_with("z_maps")
    if snapshot is None:
        return None
    first = min(view.state.first_course, (snapshot.sizes["source"] - 1) // ROWS * ROWS)
    return snapshot[["curves"]].isel(source=slice(first, first + ROWS))


def _to_height(rows: np.ndarray, height: float) -> np.ndarray:
    peaks = np.abs(rows).max(axis=-1, keepdims=True)
    return height * rows / np.where(peaks > 0, peaks, 1)


def _stack(chart: Chart, lines: SourceLines, page: Any, x: Any, rows: Any) -> None:
    """Row k lies about the height -k."""
    labels = [] if page is None else page["source"].values.tolist()
    lines.show(labels, x, rows - np.arange(len(rows))[:, None])
    chart.figure.y_range.update(start=0.4 - max(len(rows), 1), end=0.8)


def _without_y_axis(chart: Chart) -> None:
    chart.figure.yaxis.visible = chart.figure.ygrid.visible = False
    chart.figure.min_border_left = 8


class TimeCourses(TimeChart):
    shows = ("study", "snapshot", "phase", "frame", "highlight", "task", "first_course")

    def __init__(self, state: State, time_axis: Range1d) -> None:
        super().__init__(state, time_axis, "courses", "Time courses")
        _without_y_axis(self)
        self._task = ColumnDataSource({"x": [], "y": []}, name="task")
        self.figure.line("x", "y", source=self._task, color=style.NEUTRAL, line_width=6, alpha=0.35)
        self._lines = SourceLines(self, "courses", width=1.2)
        self._titles = LineTitles(self, "course_titles")
        self._truth = TrueCurves(self, "true_courses")
        self._pager = pmui.RadioButtonGroup(
            options=[""], height=PAGER_HEIGHT, css_classes=["pager"], **style.BUTTON
        )
        self.on_input(self._pager, lambda first: state.param.update(first_course=first or 0))
        self.card.append(self._pager)
        state.param.watch(self._turn_to_highlight, "highlight")

    def _turn_to_highlight(self, event: Any) -> None:
        if event.new:
            self.state.first_course = (event.new - 1) // ROWS * ROWS

    def draw(self) -> None:
        super().draw()
        snapshot, page = self.snapshot_with("z_maps"), _page(self)
        labels, names, times, rows = [], [], np.empty(0), np.empty((0, 0))
        task, remark = {"x": times, "y": times}, ""
        if snapshot is not None and page is not None:
            labels, names = page["source"].values.tolist(), titles(page)
            times, rows = page["time"].values, _to_height(page["curves"].values, 0.36)
            self._offer_pages(snapshot.sizes["source"], labels[0] - 1)
            regressor = None if self.state.task is None else self.state.task.sel(time=times).values
            if regressor is not None and np.ptp(regressor):
                r = ks.task_correlation(snapshot, regressor).to_series()
                best = r.abs().idxmax()
                names = [
                    f"{n}   r = {r[label]:.2f}" for n, label in zip(names, labels, strict=True)
                ]
                remark = f"Task (grey): source {best}, r = {r[best]:.2f}."
                if best in labels:
                    line = _to_height(np.sign(r[best]) * (regressor - regressor.mean()), 0.3)
                    task = {"x": times, "y": line - labels.index(best)}
        send(self._task, task)
        _stack(self, self._lines, page, times, rows)
        self._titles.show(
            labels,
            title=names,
            x=times[:1].tolist() * len(labels),
            y=(0.28 - np.arange(len(labels))).tolist(),
            anchor=["bottom_left"] * len(labels),
        )
        offsets = {label: -row for row, label in enumerate(labels)}
        verdict = self._truth.show(snapshot, dict(zip(labels, rows, strict=True)), offsets)
        self.heading.object = style.captioned("Time courses", remark)
        self.footnote(verdict or "Each is drawn to its own scale.")

    def _offer_pages(self, count: int, first: int) -> None:
        pages = {f"{at + 1}–{min(at + ROWS, count)}": at for at in range(0, count, ROWS)}
        self._pager.param.update(options=pages, value=first, visible=len(pages) > 1)


class Spectra(Chart):
    shows = ("snapshot", "highlight", "first_course")
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state, "spectra", "Spectra")
        _without_y_axis(self)
        self._lines = SourceLines(self, "spectra", width=1.2)
        # As high as the pager, which keeps each spectrum level with its time course.
        self._level = pn.Spacer(height=PAGER_HEIGHT, margin=0)
        self.card.append(self._level)

    def draw(self) -> None:
        page, hint = _page(self), "Power, each to its own scale."
        frequency, rows = np.empty(0), np.empty((0, 0))
        try:
            if page is not None:
                power = ks.spectra(page)
                frequency, rows = power["frequency"].values, _to_height(power.values, 0.8) - 0.3
                self.figure.x_range.update(start=0, end=float(frequency[-1]))
                self.figure.xaxis.axis_label = f"Frequency ({power['frequency'].attrs['units']})"
        except ks.InputError:
            page, hint = None, "These need equally spaced frames."
        self.footnote(hint)
        snapshot = self.playback.snapshot
        self._level.visible = snapshot is not None and snapshot.sizes["source"] > ROWS
        _stack(self, self._lines, page, frequency, rows)
