"""The Compare tab: the history of fits, and the ticked ones side by side."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from ... import style
from ...session.session import Session
from ...work import history
from ...work.document import Fit
from ...work.settings import declared
from .. import elements as ui
from .. import plots
from ..elements import Element

MOST_COLUMNS = 12
LINE_MARKS = ("———", "– – –", "· · · ·", "– · – ·")  # as in style.DASHES
HELP = (
    f"Each finished fit is kept, up to {history.MOST_FITS} besides the pinned ones. Tick up to "
    f"{history.MOST_COMPARED} to compare. Pinned fits are saved with the workspace."
)


def tab(session: Session) -> Element:
    fits = history.compared(session.work)
    # The fit on the page sets the colours, so that they are those of the other tabs.
    leader = next((fit for fit in fits if fit.result is session.work.result), None)
    job = session.runner.ask(_aligned, fits, leader)
    pairs = list(zip(fits, job.value, strict=True)) if job.value else []
    hint = "A row for each fit. Like sources share a column and a colour"
    if len(fits) < 2:
        hint = "Change a setting for a second fit, or tick two in the history"
    marks = [
        plots.line(
            "compared_curves",
            result["time"].values,
            curve,
            label,
            dash=dash,
            tip=f"{fit.name}: {title}",
        )
        for (fit, result), dash in zip(pairs, style.DASHES, strict=False)
        for label, curve, title in zip(
            plots.labels_of(result),
            result["curves"].values,
            plots.titles_of(fit.result),
            strict=True,
        )
    ]
    units = " or ".join(dict.fromkeys(plots.units_of(fit.result) for fit in fits))
    return ui.box(
        "grid comparing",
        ui.card(
            "fits",
            ui.heading("History"),
            ui.remark(HELP),
            ui.box(
                "list fits", *(_row(session, fit, fit in fits) for fit in session.work.fits[::-1])
            ),
        ),
        ui.card(
            "images",
            ui.heading("Side by side", job.problem or hint),
            _images(session, pairs),
            plots.slice_slider(session),
        ),
        ui.card(
            "curves",
            ui.heading("Curves", "Colour: source. Line: fit"),
            plots.time_chart(session, "compared_curves", marks, y_label=units),
        ),
        ui.card("settings", ui.heading("What differs"), len(fits) > 1 and _differences(fits)),
    )


def _aligned(fits: list[Fit], leader: Fit | None) -> list[xr.Dataset]:
    order = sorted(fits, key=lambda fit: fit is not leader)
    aligned = ks.align([fit.result for fit in order])
    return [aligned[order.index(fit)] for fit in fits]


def _row(session: Session, fit: Fit, ticked: bool) -> Element:
    labels, result = declared(fit.recipe.method), session.work.result
    settings = [
        f"{labels[name].label} {_brief(value)}" for name, value in fit.recipe.options.items()
    ]
    summary = [fit.recipe.method, f"sources: {fit.result.sizes['source']}", *settings, *_edits(fit)]
    return ui.item(
        fit.number,
        ui.checkbox(
            f"Tick {fit.name}", ticked, partial(session.do, history.tick, fit.number), "bare"
        ),
        ui.name_field(fit.name, partial(session.do, history.rename, fit.number)),
        ui.button(
            "Unpin" if fit.pinned else "Pin",
            partial(session.do, history.pin, fit.number, not fit.pinned),
            css="tiny",
            once=True,
        ),
        ui.button("Restore", partial(session.do, history.restore, fit), css="tiny"),
        ui.remark(" · ".join(summary), "detail"),
        current=result is not None and history.repeats(fit, result),
    )


def _images(session: Session, pairs: list[tuple[Fit, xr.Dataset]]) -> Element:
    columns = sorted({label for _, result in pairs for label in plots.labels_of(result)})[
        :MOST_COLUMNS
    ]
    absent, planes, names = np.full(session.work.study.plane_shape, np.nan), [], []
    for fit, result in pairs:
        own = zip(plots.planes(session, result["images"]), plots.titles_of(fit.result), strict=True)
        found = dict(zip(plots.labels_of(result), own, strict=True))
        for label in columns:
            plane, title = found.get(label, (absent, "no match"))
            planes.append(plane)
            names.append(f"{fit.name[:14]}: {title}" if label == columns[0] else title)
    low = -1 if any(fit.recipe.signed for fit, _ in pairs) else 0
    layers = [plots.layer("compared", planes, "greys", low, 1, blank="#7F8A9622")]
    return plots.tiles(
        session, "compared", layers, names, columns * len(pairs), columns=len(columns)
    )


def _differences(fits: list[Fit]) -> Element:
    """The settings that differ, marked where they depart from the first fit's."""
    labels = {name: o.label for fit in fits for name, o in declared(fit.recipe.method).items()}
    differing = ks.differing_settings([fit.result for fit in fits])
    if len(set(edits := ["; ".join(_edits(fit)) or "none" for fit in fits])) > 1:
        differing["edits"] = edits
    cells = [
        ui.text(),
        *(ui.text(fit.name, mark) for fit, mark in zip(fits, LINE_MARKS, strict=False)),
    ]
    for name, values in differing.items():
        cells.append(ui.remark(labels.get(name, name.capitalize())))
        cells += [ui.text(_brief(value), css="differs" * (value != values[0])) for value in values]
    same = not differing and ui.remark("The settings are the same")
    return ui.box("differences", *cells, same, gridTemplateColumns=f"repeat({len(fits) + 1}, auto)")


def _edits(fit: Fit) -> list[str]:
    verbs = {"stop": "stopped at", "merge": "merged", "remove": "removed"}
    return [
        f"{verbs[kind]} {', '.join(map(str, values))}"
        for kind, values in fit.result.attrs.get("edits", ())
    ]


def _brief(value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:.3g}"
    if isinstance(value, list | tuple):
        return (" × " if isinstance(value[0], list | tuple) else " to ").join(map(_brief, value))
    return str(value) if isinstance(value, str | int) else "given"
