"""Patlak and Logan analysis of a fit, by source and by pixel."""

from functools import partial

import numpy as np
import xarray as xr

import kinesep as ks

from .... import style
from ....session import opening
from ....session.session import Session
from ....work.document import Work
from ....work.files import Files, read_one
from ....work.quantities import (
    PLOTS,
    Pet,
    as_choice,
    choices_of,
    decide,
    pet_with_maps,
    read_samples,
    slopes,
)
from ... import elements as ui
from ... import plots
from ...elements import Element
from ...options import attachment
from ...waiting import message, of_finished_fit
from .table import computed, map_card, table_card

BLOOD_HELP = "A table of times and activities. Without it, Ki and VT are only relative."
UNITS = ("Bq/ml", "kBq/ml", "MBq/ml", "nCi/ml", "µCi/ml", "SUV")
# What the user can say where the files do not.
STATEMENTS = {
    "image_units": ("Image's unit", UNITS),
    "blood_units": ("Samples' unit", UNITS),
    "blood_kind": ("Samples are", ks.BLOOD_KINDS),
}
AXES = {
    "Patlak Ki": ("∫Cp / Cp (min)", "C / Cp"),
    "Logan VT": ("∫Cp / C (min)", "∫C / C (min)"),
}


@of_finished_fit
def page(session: Session, result: xr.Dataset) -> Element:
    choices, place = choices_of(session.work), session.work.study.place(session.look.slice_index)
    outcome, is_current = computed(session, pet_with_maps, result, choices, place)
    if isinstance(outcome, str):
        return message(session, outcome)
    (found, maps), title = outcome, choices.get("plot", next(iter(PLOTS)))
    statements = found.samples is not None and _statements(session, found)
    return ui.box(
        "grid pet",
        _input(session, found),
        _lines(session, result, found.lines[title], title),
        table_card(session, "pet", found, is_current, found.table, above=statements),
        map_card(session, maps[title], title),
    )


def _with_samples(work: Work, samples: xr.DataArray) -> Work:
    return decide(work, blood=as_choice(samples), blood_units=None, blood_kind=None)


def _input(session: Session, found: Pet) -> Element:
    truth, samples = session.work.study.truth, found.samples
    marks = [
        plots.line(
            "pet_input", found.blood["time"].values, found.blood.values, colour=style.colour(6)
        )
    ]
    if samples is not None:
        marks.append(plots.dots("pet_samples", samples["time"].values, samples.values, size=5))

    def put(time: float | None) -> None:
        session.do(decide, t_star=time, gesture="t_star")

    def open_blood(files: Files) -> None:
        opening.attach(
            session, "blood samples", partial(read_one, files, read_samples), _with_samples
        )

    phantom = None
    if samples is None and truth is not None and "blood" in truth:
        own = truth["blood"].rename(sample_time="time").rename("the phantom's blood")
        phantom = ui.button(
            "Use the phantom's blood", partial(session.do, _with_samples, own), css="tiny"
        )
    t_star = choices_of(session.work).get("t_star", found.t_star)
    handles = [{"name": "t_star", "span": [t_star, t_star], "colour": style.colour(5)}]
    axes = {"y_label": found.blood.attrs.get("units", ""), **plots.across_the_study(session)}
    return ui.card(
        "input",
        ui.heading("Input", "Drag t* (red line)"),
        plots.chart(
            "pet_input",
            marks,
            {"drag": lambda moved: put(round(moved["span"][0]))},
            handles=handles,
            **axes,
        ),
        ui.row(ui.number("t* (s)", round(t_star, 1), put, step=60), phantom),
        attachment(
            session,
            "blood",
            "Blood samples",
            BLOOD_HELP,
            samples,
            open_blood,
            partial(session.do, decide, blood={}),
        ),
    )


def _statements(session: Session, found: Pet) -> Element:
    choices = choices_of(session.work)
    stated = {
        "image_units": session.work.study.units != "a.u.",
        "blood_units": choices.get("blood", {}).get("units"),
    }
    known = {"blood_kind": found.blood.attrs.get("scaled_to"), **choices}

    def say(name: str, said: str | None) -> None:
        session.do(lambda work: decide(work, **{name: said}))

    selects = [
        not stated.get(name)
        and ui.select(
            label,
            {"not stated": None} | {answer: answer for answer in answers},
            known.get(name) if known.get(name) in answers else None,
            partial(say, name),
            f"state-{name}",
        )
        for name, (label, answers) in STATEMENTS.items()
    ]
    return ui.row(*selects)


def _lines(session: Session, result: xr.Dataset, line: xr.Dataset, title: str) -> Element:
    x, y, used = line["plot_x"].values, line["plot_y"].values, line["used"].values
    fitted, marks = slopes(line, title).values * x + line["intercept"].values, []
    labels, names = plots.labels_of(result), ks.source_names(result)
    for at, label in enumerate(labels):
        # Early points of a Logan plot can lie far out, so the fitted ones set the axes.
        early = {"fill": 0, "outside": bool(used.any())}
        marks += [
            plots.dots("early_points", x[~used, at], y[~used, at], label, size=6, **early),
            plots.dots("points", x[used, at], y[used, at], label, size=6),
            plots.line("lines", x[used, at], fitted[used, at], label, width=1.5, tip=names[at]),
        ]
    shown = x[used] if used.any() else x
    reach = float(shown[np.isfinite(shown)].max(initial=0))
    legend = [
        ui.text(f"● {name}", color=style.colour(label))
        for label, name in zip(labels, names, strict=True)
    ]
    return ui.card(
        "graphical",
        ui.row(
            ui.text("Plot", "Filled points are fitted", "heading grow"),
            ui.toggles(PLOTS, [title], lambda plot: session.do(decide, plot=plot)),
        ),
        plots.chart(
            "graphical",
            marks,
            x=(0, 1.05 * reach or 1),
            x_label=AXES[title][0],
            y_label=AXES[title][1],
        ),
        ui.row(*legend, css="wrap"),
    )
