"""The plots of the methods whose sources are non-negative."""

import math

import numpy as np
import xarray as xr

from .... import style
from ....session.session import Session
from ... import elements as ui
from ... import plots
from ...elements import Element
from .common import true_curves

BAND_DEVIATIONS = 2
LEVELS = 255


def images(session: Session, fit: xr.Dataset) -> Element:
    hint = "Click a pixel, scroll to zoom, double-click to reset"
    return ui.card(
        "images",
        ui.heading("Source images", hint),
        _tiles(session, fit, "images"),
        plots.slice_slider(session),
    )


def regions(session: Session, fit: xr.Dataset) -> Element:
    hint = "The probability that a pixel belongs, from 0 to 1"
    return ui.card(
        "regions", ui.heading("Regions of interest", hint), _tiles(session, fit, "roi_probability")
    )


def _tiles(session: Session, fit: xr.Dataset, name: str) -> Element:
    planes, high = plots.planes(session, fit[name]), 1
    if (
        session.playback.is_moving
    ):  # bytes stream four times lighter; true values are for pointing at
        planes, high = (planes.clip(0, 1) * LEVELS).astype(np.uint8), LEVELS
    layers = [plots.layer(name, planes, "greys", 0, high)]
    return plots.tiles(session, name, layers, plots.titles_of(fit), plots.labels_of(fit))


def curves(session: Session, fit: xr.Dataset) -> Element:
    study, labels = session.work.study, plots.labels_of(fit)
    times, values = fit["time"].values, fit["curves"].values
    marks, verdict = true_curves(session, fit, dict(zip(labels, values, strict=True)))
    marks += plots.source_lines("curves", labels, times, values)
    for label, name, curve in zip(labels, plots.titles_of(fit), values, strict=True):
        peak = times[curve.argmax()]
        # Towards the middle, so that a long name stays inside the plot.
        anchor = "bottom_left" if peak < sum(study.span) / 2 else "bottom_right"
        marks.append(
            plots.title("curve_titles", peak, curve.max(), label, text=name, anchor=anchor)
        )
    if banded := "curves_std" in fit and not session.playback.is_moving:
        spread = BAND_DEVIATIONS * fit["curves_std"].values
        outlines = np.hstack([values + spread, (values - spread)[:, ::-1]])
        around = np.r_[times, times[::-1]]
        marks += [
            plots.band("bands", around, y, label) for label, y in zip(labels, outlines, strict=True)
        ]
    hint = f"Bands: ±{BAND_DEVIATIONS} SD. " * banded + (verdict or "At each image's peak.")
    return ui.card(
        "curves",
        ui.heading("Time-activity curves", hint),
        plots.time_chart(session, "curves", marks, y_label=plots.units_of(fit)),
    )


def input_function(session: Session, fit: xr.Dataset) -> Element:
    curve = fit["input_function"]
    source = f"source {curve.attrs['source']}" if "source" in curve.attrs else "pinned"
    kinds = {
        "blood": f"Blood, {source}",
        "given": f"Yours, {source}",
        "common": "Not known to be blood",
    }
    marks = [plots.line("input_function", fit["time"].values, curve.values)]
    return ui.card(
        "input",
        ui.heading("Input function", kinds.get(curve.attrs.get("kind", ""), "Peak 1")),
        plots.time_chart(session, "input_function", marks, minor=True),
    )


def kernels(session: Session, fit: xr.Dataset) -> Element:
    lags, label = fit["lag"].values, f"Lag ({session.work.study.time_units})"
    marks = plots.source_lines("kernels", plots.labels_of(fit), lags, fit["kernels"].values)
    return ui.card(
        "kernels",
        ui.heading("Kernels", "Curve = input ∗ kernel"),
        plots.chart("kernels", marks, x=(-lags[-1] / 50, lags[-1] or 1), x_label=label, minor=True),
    )


def rates(session: Session, fit: xr.Dataset) -> Element:
    timed = session.work.study.time_units == "s"
    cells = [ui.text(title) for title in ("Source", "Ktrans", "kep")]
    for at, (label, name) in enumerate(
        zip(plots.labels_of(fit), plots.titles_of(fit), strict=True)
    ):
        cells.append(ui.text(name, color=style.colour(label)))
        for rate in (
            float(fit[key].values[at]) * (60 if timed else 1) for key in ("ktrans", "kep")
        ):
            # The input has no rates, and nor has a merged source.
            cells.append(ui.remark(f"{rate:.3g}" if math.isfinite(rate) else "none"))
    return ui.card(
        "kernels",
        ui.heading("Rates", "per minute" if timed else "per frame"),
        ui.box("rates", *cells),
    )
