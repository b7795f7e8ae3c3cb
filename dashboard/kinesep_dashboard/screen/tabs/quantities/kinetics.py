"""PET models, DCE and the liver: what each needs, its curves, its table and its maps."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from .... import style
from ....session import opening
from ....session.session import Session
from ....work import kinetics, steering
from ....work.files import Files, read_one
from ....work.quantities import Choices, choices_of, decide, numbered_names
from ....work.settings import declared
from ... import elements as ui
from ... import plots
from ...elements import Child, Element
from ...options import attachment
from ...waiting import message, of_finished_fit
from .pet import UNITS
from .table import computed, download, map_card, table_card

_INPUTS = {"Found by the fit": "blind", "Parker's curve": "parker", "Measured": kinetics.MEASURED}
_BLOOD_HELP = "A measured input, or a BIDS table of plasma, whole blood and parent fraction."


@of_finished_fit
def page(session: Session, result: xr.Dataset) -> Element:
    work, choices = session.work, choices_of(session.work)
    asked = (
        work.study,
        {name: value for name, value in choices.items() if name != "map"},
        work.regions,
    )
    place = work.study.place(session.look.slice_index)
    found, is_current = computed(session, kinetics.findings, result, *asked, place)
    controls = {kinetics.MODELS: _models, kinetics.DCE: _dce, kinetics.LIVER: _liver}[
        choices["kind"]
    ]
    card = ui.card("input", *controls(session, result, choices))
    if isinstance(found, str):
        return ui.box("grid kinetics", card, ui.card("graphical", message(session, found)))

    def save(path: Path) -> None:
        ks.save_maps(kinetics.findings(result, *asked, True).maps, path)

    title = choices["map"] if choices.get("map") in found.maps else next(iter(found.maps))
    toggles = ui.toggles(found.maps, [title], lambda name: session.do(decide, map=name))
    button = download(session, "Download maps", "-maps.nii.gz", save, is_current)
    saved = found.table.assign(basis=found.basis)
    return ui.box(
        "grid kinetics",
        card,
        _curves(session, result, found.curves),
        table_card(session, "kinetics", found, is_current, saved, button=button),
        map_card(session, found.maps[title], title, toggles),
    )


def _setter(session: Session, name: str) -> Callable[[Any], object]:
    return lambda value: session.do(lambda work: decide(work, **{name: value}))


def _table(session: Session, choices: Choices, name: str, label: str, help_line: str) -> Element:
    def open_table(files: Files) -> None:
        opening.attach(
            session,
            label.lower(),
            partial(read_one, files, ks.read_blood),
            lambda work, samples: decide(work, **{name: kinetics.as_table(samples)}),
        )

    samples = kinetics.samples_of(choices.get(name))
    shown = (
        None
        if samples is None
        else next(iter(samples.values())).rename(", ".join(map(str, samples)))
    )
    return attachment(
        session, name, label, help_line, shown, open_table, partial(_setter(session, name), None)
    )


def _models(session: Session, result: xr.Dataset, choices: Choices) -> list[Child]:
    def select(label: str, name: str, options: dict[str, Any]) -> Element:
        return ui.select(
            label, options, choices.get(name, next(iter(options.values()))), _setter(session, name)
        )

    model = choices.get("model", next(iter(ks.PET_MODELS)))
    needs_blood = ks.PET_MODELS[model] == "blood"
    references: dict[str, Any] = {name: label for label, name in numbered_names(result).items()}
    references |= {f"Region: {name}": name for name in session.work.regions}
    has_start = "tissue" not in model and model != "SRTM"
    return [
        ui.heading("Model"),
        select("Model", "model", {name: name for name in ks.PET_MODELS}),
        not needs_blood and select("Reference", "reference", {"not chosen": None, **references}),
        not needs_blood and ui.remark("A source, or a region drawn on the Regions tab."),
        has_start
        and ui.number("t* (s)", choices.get("t_star"), _setter(session, "t_star"), blank="Auto"),
        needs_blood and _table(session, choices, "blood_table", "Blood table", _BLOOD_HELP),
        needs_blood
        and session.work.study.units == "a.u."
        and select(
            "Image's unit", "image_units", {"not stated": None} | {unit: unit for unit in UNITS}
        ),
    ]


def _dce(session: Session, result: xr.Dataset, choices: Choices) -> list[Child]:
    recipe, usual = session.work.recipe, signature(ks.dce_kinetics).parameters
    known = {**session.work.study.sequence.attrs, **recipe.options}
    # A T1 without the other two would leave no fit, and so no page to give them on.
    has_scan = "flip_angle" in known and "repetition_time" in known
    fields = [
        ui.number(
            declared(recipe.method)[name].label,
            known.get(name),
            partial(session.do, steering.set_option, name),
            enabled=has_scan or name != "t1",
        )
        for name in ("flip_angle", "repetition_time", "t1")
        if session.work.study.units != "mM"
    ]
    fields += [
        ui.number(label, choices.get(name, usual[name].default), _setter(session, name))
        for name, label in kinetics.DCE_NUMBERS.items()
    ]
    plasma = choices.get("plasma", "blind")
    return [
        ui.heading("Tofts", "A T1 map and r1 are in the sidebar"),
        ui.row(*fields, css="wrap"),
        ui.row(
            ui.select("Plasma", _INPUTS, plasma, _setter(session, "plasma")),
            ui.checkbox("Extended", choices.get("extended", True), _setter(session, "extended")),
        ),
        plasma == kinetics.MEASURED
        and _table(session, choices, "plasma_table", "Plasma table", "Times, and one curve in mM."),
    ]


def _liver(session: Session, result: xr.Dataset, choices: Choices) -> list[Child]:
    drawn = {name: name for name in session.work.regions}
    return [
        ui.heading("Uptake rate", "Ekman's"),
        *(
            ui.select(
                name.title(), {usual: None, **drawn}, choices.get(name), _setter(session, name)
            )
            for name, usual in (("liver", "found by the fit"), ("remnant", "none"))
        ),
        ui.remark("Draw either on the Regions tab."),
        ui.number(
            "Body surface (m²)", choices.get("body_surface"), _setter(session, "body_surface")
        ),
    ]


def _curves(session: Session, result: xr.Dataset, curves: xr.Dataset) -> Element:
    labels = dict(zip(ks.source_names(result), plots.labels_of(result), strict=True))
    times, marks, legend = curves["time"].values, [], []
    for at, name in enumerate(curves["region"].values.tolist()):
        colour = style.colour(
            labels.get(
                name,
                max(labels.values()) * bool(labels.keys() & set(curves["region"].values)) + at + 1,
            )
        )
        own = curves.isel(region=at)
        marks.append(plots.dots("measured", times, own["measured"].values, colour=colour, size=4))
        line = own.get("fitted", own["measured"]).values
        if np.isfinite(line).any():
            marks.append(plots.line("modelled", times, line, colour=colour, width=1.5, tip=name))
        legend.append(ui.text(f"● {name}", color=colour))
    units = curves["measured"].attrs.get("units", "")
    return ui.card(
        "graphical",
        ui.heading("Curves", "Lines are the model's" * ("fitted" in curves)),
        plots.chart("kinetics", marks, y_label=units, **plots.across_the_study(session)),
        ui.row(*legend, css="wrap"),
    )
