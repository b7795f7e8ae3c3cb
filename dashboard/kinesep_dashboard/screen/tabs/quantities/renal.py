"""From a renogram's fit to its table."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from .... import style
from ....session.session import Session
from ....work import quantities, typed
from ....work.quantities import Renal, choices_of, decide, fingerprint
from ... import elements as ui
from ... import plots
from ...elements import Element
from ...waiting import message, of_finished_fit
from .table import computed, download, table_card

LEGEND = "Blue is left, orange right; solid is the kidney, dotted its parenchyma, dashed the ROI."
OTHER = {"left": "right", "right": "left"}
Box = list[list[int]]


@of_finished_fit
def page(session: Session, result: xr.Dataset) -> Element:
    found, is_current = computed(
        session, quantities.renal, result, session.work.study, choices_of(session.work)
    )
    if isinstance(found, str):
        return message(session, found)

    def save_curves(path: Path) -> None:
        ks.save_table(ks.renal_frames(found.curves, **found.timing), path)

    saved = None if found.table is None else found.described(found.table)
    curves = download(
        session, "Download curves", "-renogram.csv", save_curves, is_current and saved is not None
    )
    return ui.box(
        "grid renal",
        _kidneys(session, found),
        _timing(session, found),
        _roles(session, result, found),
        table_card(session, "renal", found, is_current, saved, button=curves),
    )


def _chosen(session: Session, found: Renal, name: str) -> Any:
    """The user's choice, which may be newer than what was computed, or else the proposal."""
    return choices_of(session.work).get(name, getattr(found, name))


def _kidneys(session: Session, found: Renal) -> Element:
    chosen, shape = partial(_chosen, session, found), session.work.study.plane_shape
    outlines, pelves = np.zeros(shape), dict(chosen("pelves"))
    if found.curves is not None:
        outlines[found.curves["roi"].any("side").values] = 1
        outlines[found.curves["pelvis_roi"].any("side").values] = 2
        for side, region in zip(OTHER, found.curves["pelvis_roi"].values, strict=True):
            if region.any():
                pelves.setdefault(
                    side, [[int(at.min()), int(at.max()) + 1] for at in np.nonzero(region)]
                )

    def move(side: str, part: str, box: Box | None) -> None:
        others = {name: own for name, own in chosen("pelves").items() if name != side}
        changes = {"pelves": others | ({side: box} if box else {})}
        if part == "kidney":
            boxes = {name: own for name, own in (chosen("boxes") | {side: box}).items() if own}
            changes = {"pelves": others, "boxes": boxes}
        session.do(decide, **changes, confirmed=None, gesture=f"{side} {part}")

    def field(side: str, part: str, box: Box | None) -> Element:
        label, shown = (
            f"{side.title()} {part}",
            ", ".join(f"{first}-{stop - 1}" for first, stop in box or ()),
        )
        return ui.entry(
            label,
            shown,
            lambda words: move(
                side, part, typed.box(words, label, shape) if words.strip() else None
            ),
        )

    def swap() -> None:
        swapped = {
            name: {OTHER[side]: box for side, box in chosen(name).items()}
            for name in ("boxes", "pelves")
        }
        session.do(lambda work: decide(work, **swapped, confirmed=None))

    parts = {"pelvis": pelves, "kidney": chosen("boxes")}
    handles = [
        {"name": [side, part], "box": box, "colour": style.PELVIS, "title": ""}
        | ({"colour": style.SIDE_COLOURS[side], "title": side.title()} if part == "kidney" else {})
        for part, boxes in parts.items()
        for side, box in boxes.items()
    ]
    layers = [
        plots.layer("kidneys", [found.picture], "greys", 0, plots.brightest(found.picture)),
        plots.layer("outlines", [outlines], "kidneys", 0, 2),
    ]
    drag: dict[str, ui.Act] = {
        "drag": lambda moved: move(moved["name"][0], moved["name"][1], moved["box"])
    }
    reset = partial(session.do, decide, boxes=None, pelves=None, roles=None, confirmed=None)
    fields = [
        field(side, part, parts[part].get(side)) for part in reversed(parts) for side in OTHER
    ]
    known = (
        "Sides are the patient's."
        if ks.sides(session.work.study.sequence)
        else "The view is unknown, and taken as posterior."
    )
    return ui.card(
        "kidneys",
        ui.heading("1. Kidneys", "Drag a box, or type its rows and columns"),
        ui.box(
            "scaled",
            plots.tiles(session, "kidneys", layers, [""], acts=drag, boxes=handles, pixel=None),
            ui.box("stack box-fields", *fields),
        ),
        ui.remark(f"{known} Green is parenchyma, yellow pelvis."),
        ui.row(
            ui.button("Swap sides", swap, css="tiny"), ui.button("Propose again", reset, css="tiny")
        ),
    )


def _timing(session: Session, found: Renal) -> Element:
    chosen, marks, units = partial(_chosen, session, found), [], ""
    if found.curves is not None:
        kidneys, units = found.curves["kidney"], found.curves["kidney"].attrs["units"]
        rows = (*kidneys.values.reshape(2, 2, -1), found.curves["parenchyma"].values)
        marks = [
            plots.line(
                "renogram", kidneys["time"].values, curve, colour=colour, dash=dash, width=1.5
            )
            for pair, dash in zip(rows, ("solid", "dashed", "dotted"), strict=True)
            for curve, colour in zip(pair, style.SIDE_COLOURS.values(), strict=True)
        ]

    def put(name: str, value: Any) -> None:
        session.do(decide, **{name: value}, gesture=name)

    def put_end(end: int, time: float | None) -> None:
        window = list(chosen("window"))
        window[end] = quantities.UPTAKE_WINDOW[end] if time is None else time
        put("window", window)

    def drag(moved: dict[str, Any]) -> None:
        ends = [round(end) for end in moved["span"]]
        put(
            moved["name"],
            ends[0]
            if moved["name"] == "time_zero"
            else [end - chosen("time_zero") for end in ends],
        )

    zero, window = chosen("time_zero"), chosen("window")
    handles = [
        {"name": "time_zero", "span": [zero, zero], "colour": style.colour(5)},
        {"name": "window", "span": [zero + end for end in window], "colour": style.colour(3)},
    ]
    return ui.card(
        "timing",
        ui.heading("2. Timing", "Drag time zero (red line) and the uptake window (green)"),
        plots.chart(
            "renogram",
            marks,
            {"drag": drag},
            handles=handles,
            y_label=units,
            **plots.across_the_study(session),
        ),
        ui.remark(LEGEND),
        ui.row(
            ui.number("Time zero (s)", zero, partial(put, "time_zero"), step=5),
            ui.number("Uptake from (s)", window[0], partial(put_end, 0), step=5),
            ui.number("Uptake to (s)", window[1], partial(put_end, 1), step=5),
            ui.number(
                "Furosemide (s)",
                chosen("furosemide"),
                lambda at: put("furosemide", at or None),
                step=60,
            ),
            css="wrap",
        ),
    )


def _roles(session: Session, result: xr.Dataset, found: Renal) -> Element:
    labels = plots.labels_of(result)

    def blood() -> set[int]:
        choices = choices_of(session.work)
        own = choices.get("roles") if choices.get("fit") == fingerprint(result) else None
        return set((own or found.roles)["blood"])

    def keep(labels: set[int], confirmed: bool | None) -> None:
        roles, boxes = {"blood": sorted(labels)}, _chosen(session, found, "boxes")
        session.do(decide, boxes=boxes, roles=roles, fit=fingerprint(result), confirmed=confirmed)

    layers = [plots.layer("renal_sources", plots.planes(session, result["images"]), "greys", 0, 1)]
    toggles = ui.toggles(
        map(str, labels),
        map(str, blood()),
        lambda label: keep(blood() ^ {int(label)}, None),
        "role-blood",
    )
    confirm = "Confirmed" if found.confirmed else "Confirm sides and roles"
    return ui.card(
        "roles",
        ui.heading("3. Roles", "Which source is the blood"),
        plots.tiles(session, "renal_sources", layers, plots.titles_of(result), labels, pixel=None),
        ui.row(
            ui.text("Blood"),
            toggles,
            ui.button(
                confirm, lambda: keep(blood(), True), enabled=not found.confirmed, css="main-act"
            ),
            css="wrap",
        ),
    )
