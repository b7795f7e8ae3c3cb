"""The plots that every method has."""

import math

import numpy as np
import xarray as xr

import kinesep as ks

from .... import style
from ....session.session import Session
from ... import elements as ui
from ... import plots
from ...elements import Element
from ...plots import Mark


def frames(session: Session, fit: xr.Dataset) -> Element:
    study, look = session.work.study, session.look
    shown = [measured := plots.planes(session, plots.measured(session))[look.frame]]
    residuals = []
    for frame in np.flatnonzero(fit["time"].values == study.times[look.frame]):
        part = fit.isel({"time": frame, **study.place(look.slice_index)})
        shown.append(ks.fitted(part, motion=False).values.reshape(study.plane_shape))
        residuals.append(measured - shown[1])
    # Tied to the grey scale, so that a good fit leaves a pale residual.
    top = float(np.nan_to_num(measured).max(initial=0)) or 1.0
    # Signed sources are a few percent of the image, and so is what they leave.
    limit = top / (20 if ks.is_signed(fit) else 2)
    layers = [
        plots.layer("frames", shown, "greys", 0, top),
        plots.layer("residual", residuals, "residual", -limit, limit, first=2),
    ]
    hint = "Residual: red above the fit, blue below" if residuals else "This frame was not fitted"
    time, span = f"Time: {study.moment(look.frame)}", (0, len(study.times) - 1)
    return ui.card(
        "frames",
        ui.heading("Frame", hint),
        plots.tiles(
            session,
            "frames",
            layers,
            ["Corrected" if "displacement" in fit else "Measured", "Fitted", "Residual"],
            minor=True,
        ),
        ui.slider(time, look.frame, span, lambda at: session.see(frame=int(at)), "cursor"),
    )


def pixel(session: Session, fit: xr.Dataset) -> Element:
    study, (row, column) = session.work.study, session.look.pixel
    own, times = fit.isel(study.place(session.look.slice_index, (row, column))), fit["time"].values
    marks = [
        plots.dots(
            "pixel_measured",
            study.times,
            plots.planes(session, plots.measured(session))[:, row, column],
            size=3,
        ),
        plots.line("pixel_fitted", times, ks.fitted(own).values, width=5, alpha=0.45),
    ]
    # Dozens of signed shares, far below the mean, would only hide the fit.
    if not (signed := ks.is_signed(fit)) and plots.units_of(fit) == study.units:
        parts = own["images"].values[:, None] * own["curves"].values
        marks += plots.source_lines("pixel_parts", plots.labels_of(fit), times, parts)
    hint = "Dots: data. Grey: fit" if own["mask"] else "Not fitted: masked, or constant"
    return ui.card(
        "pixel",
        ui.heading(f"Pixel {row}, {column}", hint),
        plots.time_chart(session, "pixel", marks, y_label=study.units, zero=not signed, minor=True),
    )


def convergence(session: Session, fit: xr.Dataset) -> Element:
    change, counts = fit["change"].values, fit["n_sources"].values
    iterations = np.arange(1.0, len(change) + 1)
    change = np.where(np.isfinite(change) & (change > 0), change, np.nan)
    removed = np.flatnonzero(np.diff(counts) < 0) + 1
    look: Mark = {"marker": "inverted_triangle", "size": 10, "colour": style.colour(5)}
    marks = [
        plots.line("convergence", iterations, change),
        plots.dots("removals", iterations[removed], change[removed], **look),
    ]
    # Whole decades and round counts, so that the axes seldom move.
    decades = np.log10(change[np.isfinite(change)])
    low, high = math.floor(decades.min(initial=-2)), math.ceil(decades.max(initial=0))
    axes = {"x": (0, 50 * (len(change) // 50 + 1)), "y": (10.0**low, 2 * 10.0**high), "log": True}
    return ui.card(
        "trace",
        ui.heading("Convergence", "▼ source removed" if len(change) > 1 else "One step only"),
        plots.chart(
            "convergence", marks, None, x_label="Iteration", y_label="Change", minor=True, **axes
        ),
    )


def true_curves(
    session: Session,
    fit: xr.Dataset,
    drawn: dict[int, np.ndarray],
    offsets: dict[int, int] | None = None,
) -> tuple[list[Mark], str]:
    """A phantom's curves, each scaled to the peak of its match in `drawn`, and the error in words.

    Only for a fit at rest, which keeps the scoring out of the stream.
    """
    truth = session.work.study.truth
    if truth is None or session.playback.is_moving:
        return [], ""
    scored, scores = session.remembered.get("scores", (None, None))
    if scored is not fit:
        session.remembered["scores"] = _, scores = fit, ks.score(fit, truth)
    marks, times = [], fit["time"].values
    curves = truth["curves"].values[:, np.isin(session.work.study.times, times)]
    columns = (scores[name].values.tolist() for name in ("source", "match", "mae"))
    for name, label, mae, curve in zip(*columns, curves, strict=True):
        if (estimate := drawn.get(label)) is not None:
            scale = np.abs(estimate).max() / (np.abs(curve).max() or 1)
            sign = -1 if ks.is_signed(fit) and curve @ estimate < 0 else 1
            y, tip = (
                sign * scale * curve + (offsets or {}).get(label, 0),
                f"True {name}, MAE {mae:.4f}",
            )
            marks.append(plots.line("true_curves", times, y, label, dash="dotted", tip=tip))
    mae, mse = (float(np.nanmean(scores[error].values)) for error in ("mae", "mse"))
    return marks, f"Dotted: truth, MAE {mae:.2g}, MSE {mse:.2g}."
