"""The Trust tab: how many sources a study holds, what a fit leaves over, and which hold up."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

import kinesep as ks

from ... import style
from ...session.messages import with_labels
from ...session.session import Session
from ...work.study import Study
from .. import elements as ui
from .. import plots
from ..elements import Element
from ..waiting import message, of_finished_fit

ALL_CLEAR = (
    "Nothing stands out: no further source is clear of the noise, and no frame or place fits badly."
)
SIGNED = "A signed fit has no noise model, so there is no residual to hold against it."
STABILITY = (
    "From 0 to 1, how alike each source comes out when the noise differs, and lower if a stronger "
    "source could take it in. Doubt the lowest first. It takes eight further fits."
)


@dataclass
class Measures:
    singular_values: np.ndarray
    noise_floor: float
    suggested_rank: int
    residuals: xr.Dataset | None  # signed fits have no noise model


def measure(study: Study, result: xr.Dataset) -> Measures:
    method = ks.METHODS[result.attrs["method"]]
    preparing = {option.name for option in method.options if option.prepares}
    preparing |= {"method", "scaling"} if method.signed else set()
    settings = {name: v for name, v in ks.settings_of(result).items() if name in preparing}
    spectrum = ks.singular_values(study.sequence, **settings)
    return Measures(
        spectrum["singular_values"].values,
        float(spectrum["noise_floor"]),
        int(spectrum["suggested_rank"]),
        None if method.signed else ks.residuals(study.sequence, result),
    )


@of_finished_fit
def tab(session: Session, result: xr.Dataset) -> Element:
    job = session.runner.ask(measure, session.work.study, result)
    if (found := job.value) is None:
        return message(
            session, f"Cannot judge this fit: {job.problem}" if job.done else "Measuring the noise…"
        )
    rank, kept, residuals = found.suggested_rank, result.sizes["source"], found.residuals
    findings = ui.text("", SIGNED, "trust-findings")
    if residuals is not None:
        words = with_labels(" ".join(residuals.attrs["findings"]), result.attrs["method"])
        misfit = f"The squared residual is {float(residuals['misfit']):.2f} times the noise."
        findings = ui.text(words or ALL_CLEAR, misfit, "trust-findings")
    spectrum = ui.card(
        "spectrum",
        ui.heading("Singular values"),
        plots.spectrum(
            "trust_spectrum",
            found.singular_values,
            found.noise_floor,
            rank,
            max(kept, rank),
            x_label="Component",
        ),
        ui.remark(
            f"Suggested rank {rank} (blue); the fit has {kept}. The dashed line is the noise floor."
        ),
    )
    cards = [
        spectrum,
        _stability(session, result),
        *([] if residuals is None else _residuals(session, residuals)),
    ]
    return ui.box("stack fill", findings, ui.box("grid trust", *cards))


def _residuals(session: Session, residuals: xr.Dataset) -> list[Element]:
    # Never below 3, so that plain noise does not look like a finding.
    high, axes = max(3.0, float(residuals["image"].max())), plots.across_the_study(session)
    layers = [
        plots.layer("trust_image", plots.planes(session, residuals["image"]), "inferno", 0, high)
    ]
    marks = [
        plots.line(
            "trust_curve",
            residuals["time"].values,
            residuals["curve"].values,
            colour=style.colour(5),
        ),
        plots.line("noise", axes["x"], (1, 1), dash="dashed", width=1),
    ]
    return [
        ui.card(
            "picture",
            ui.heading("Residual by pixel", "1 is noise alone"),
            ui.box(
                "scaled",
                plots.tiles(session, "trust_image", layers, ["residual"]),
                plots.colour_bar("inferno", high),
            ),
            plots.slice_slider(session),
            ui.remark("A bright shape is something that no source explains."),
        ),
        ui.card(
            "misfit",
            ui.heading("Residual by frame", "1 is noise alone"),
            plots.chart("misfit", marks, None, reach=2, **axes),
            ui.remark("The squared residual over the expected noise. Motion makes peaks."),
        ),
    ]


def _stability(session: Session, result: xr.Dataset) -> Element:
    asked, cells = session.remembered.get("to_score") is result, []
    if asked:
        job = session.runner.ask(ks.stability, session.work.study.sequence, result)
        if job.value is None:
            cells = [ui.remark(job.problem or "Fitting again with other noise…")]
        else:
            for label, name, score in zip(
                plots.labels_of(result), ks.source_names(result), job.value.values, strict=True
            ):
                bar = ui.box(
                    "bar", width=f"{160 * max(score, 0):.0f}px", background=style.colour(label)
                )
                cells += [ui.remark(name), ui.text(f"{score:.2f}"), bar]
    score = ui.button(
        "Score stability", lambda: session.remembered.update(to_score=result), enabled=not asked
    )
    return ui.card(
        "stability",
        ui.heading("Stability"),
        ui.remark(STABILITY),
        ui.row(score),
        ui.box("trust-scores", *cells),
    )
