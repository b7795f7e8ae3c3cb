"""Shows how many sources a study holds, what a fit leaves over, and which sources hold up."""

from html import escape

import numpy as np
import panel as pn
import xarray as xr
from bokeh.models import ColumnDataSource
from bokeh.palettes import Inferno256

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.background import Background
from ..model.measures import Measures, measure
from ..model.state import State
from ..plots.chart import Chart
from ..plots.mosaic import Mosaic
from ..plots.scaled import ScaledTiles
from ..plots.slice_slider import SliceSlider
from ..plots.spectrum import SpectrumChart
from .finished import FinishedView

GRID = """
:host {
  grid-template-rows: repeat(2, minmax(0, 1fr));
  grid-template-columns: repeat(2, minmax(0, 1fr));
}
"""
ALL_CLEAR = (
    "Nothing stands out: no further source is clear of the noise, and no frame or place fits badly."
)
SIGNED = "A signed fit has no noise model, so there is no residual to hold against it."
STABILITY = (
    "From 0 to 1, how alike each source comes out when the noise differs, and lower if a stronger "
    "source could take it in. Doubt the lowest first. It takes eight further fits."
)


class Trust(FinishedView):
    shows = (*FinishedView.shows, *Mosaic.shows)

    def __init__(self, state: State) -> None:
        super().__init__(state, "trust")
        self._measuring, self._scoring = Background(self.invalidate), Background(self.invalidate)
        self._to_score: xr.Dataset | None = None
        self.findings = style.text(css_classes=["trust-findings"], margin=(2, 2, 8, 2))

        self.spectrum = SpectrumChart(state, "trust_spectrum")
        self.spectrum.figure.xaxis.axis_label = "Component"

        self._misfit = Chart(state, "misfit", "Residual by frame", "1 is noise alone")
        self.curve = ColumnDataSource({"x": [], "y": []}, name="trust_curve")
        self._misfit.figure.line("x", "y", source=self.curve, color=style.colour(5), line_width=2)
        self._misfit.footnote("The squared residual over the expected noise. Motion makes peaks.")
        self._misfit.add_level(1)

        self.image = ScaledTiles(state, "trust_image", Inferno256, self.invalidate)
        self.image.add_colour_bar()
        self.parts = [SliceSlider(state, "trust-slice")]
        self._picture = style.card(
            style.heading("Residual by pixel", "1 is noise alone"),
            self.image.pane,
            *self.parts,
            style.remark("A bright shape is something that no source explains."),
        )

        self._button = pmui.Button(
            label="Score stability", on_click=lambda _: self.score(), **style.TINY
        )
        self._button.param.update(align="start", margin=(6, 0))
        self.scores = style.text(css_classes=["trust-scores"])
        stability = style.card(
            style.heading("Stability"), style.remark(STABILITY), self._button, self.scores
        )
        stability.scroll = "y-auto"
        grid = style.grid(GRID, self.spectrum.card, stability, self._picture, self._misfit.card)
        grid.min_height = 560
        self.body.objects = [self.findings, pn.Column(grid, **style.FILL)]

    def score(self) -> None:
        self._to_score = self.result
        self.invalidate()

    def draw_result(self, result: xr.Dataset) -> str:
        task = self._measuring.request(measure, self.state.study, result)
        if task.value is None:
            return f"Cannot judge this fit: {task.problem}" if task.done else "Measuring the noise…"
        residuals = task.value.residuals
        self._draw_spectrum(task.value, result.sizes["source"])
        self._draw_scores(result)
        self._picture.visible = self._misfit.card.visible = residuals is not None
        if residuals is None:
            self.findings.object = escape(SIGNED)
        else:
            self._draw_residuals(residuals)
        return ""

    def _draw_spectrum(self, found: Measures, kept: int) -> None:
        rank = found.suggested_rank
        self.spectrum.plot(found.singular_values, found.noise_floor, rank, max(kept, rank))
        self.spectrum.footnote(
            f"Suggested rank {rank} (blue); the fit has {kept}. The dashed line is the noise floor."
        )

    def _draw_residuals(self, residuals: xr.Dataset) -> None:
        words = " ".join(residuals.attrs["findings"]) or ALL_CLEAR
        misfit = f"The squared residual is {float(residuals['misfit']):.2f} times the noise."
        self.findings.object = style.captioned(words, misfit)
        self.curve.data = {"x": residuals["time"].values, "y": residuals["curve"].values}
        self._misfit.span_the_study()
        self._misfit.fit_height(residuals["curve"].values, np.array([2.0]))
        # Never below 3, so that plain noise does not look like a finding.
        self.image.scale.high = max(3.0, float(residuals["image"].max()))
        planes = self.state.study.planes(residuals["image"], self.state.slice_index)
        self.image.show(planes, ["residual"])

    def _draw_scores(self, result: xr.Dataset) -> None:
        self._button.disabled = asked = self._to_score is result
        if not asked:
            self.scores.object = ""
            return
        task = self._scoring.request(ks.stability, self.state.study.sequence, result)
        if task.value is None:
            self.scores.object = escape(task.problem or "Fitting again with other noise…")
            return
        rows = zip(result["source"].values, ks.source_names(result), task.value.values, strict=True)
        bars = "".join(_bar(*row) for row in rows)
        self.scores.object = f'<table style="font: inherit; border-spacing: 6px 2px">{bars}</table>'


def _bar(label: int, name: str, score: float) -> str:
    look = f"height: 12px; width: {160 * max(score, 0):.0f}px; background: {style.colour(label)}"
    cells = escape(name), f"<b>{score:.2f}</b>", f'<div style="{look}"></div>'
    return f"<tr><td>{'</td><td>'.join(cells)}</td></tr>"
