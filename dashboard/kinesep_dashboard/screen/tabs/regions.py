"""The Regions tab: outline a region, then crop to it, hint with it, or read its curve."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from ... import style
from ...session.session import Session
from ...work import regions, typed
from ...work.document import choose
from .. import elements as ui
from .. import plots
from ..elements import Element

SHAPES = {
    "Box": "Drag from corner to corner",
    "Polygon": "Click each corner, then the first one again",
    "Lasso": "Drag around the region",
}
HELP = (
    "Crop fits only this region. Hint starts a source there and names it, with "
    f"{ks.METHODS[regions.HINTING_METHOD].title}. The ticked region is plotted below."
)


def tab(session: Session) -> Element:
    return ui.box("grid drawing", _canvas(session), _listing(session), _curves(session))


def _canvas(session: Session) -> Element:
    work, look, study = session.work, session.look, session.work.study
    averaged, sliced, mean = session.remembered.get("mean", (None, None, None))
    if averaged is not (sequence := plots.measured(session)) or sliced != look.slice_index:
        mean = plots.planes(session, sequence).mean(axis=0, dtype="f4")
        session.remembered["mean"] = sequence, look.slice_index, mean
    tints = np.zeros(study.plane_shape)
    for name, mask in work.regions.items():
        inside = plots.planes(session, xr.DataArray(mask))[0]
        tints[inside] = np.maximum(tints[inside], 1 + (name == work.choices.get("region")))

    def add(outline: Any) -> None:
        at = session.look.slice_index
        session.do(
            regions.add,
            *np.array(outline, float),
            slice(None) if session.look.through else slice(at, at + 1),
        )

    def add_typed(words: str) -> None:
        if words.strip():
            (top, bottom), (left, right) = typed.box(words, "A box", study.plane_shape)
            add([[left, right, right, left], [top, top, bottom, bottom]])

    layers = [
        plots.layer("canvas", [mean], "greys", 0, plots.brightest(mean)),
        plots.layer("region_masks", [tints], "regions", 0, 2),
    ]
    through = ui.checkbox(
        "In both views" if study.views else "Through all slices",
        look.through,
        lambda on: session.see(through=on),
    )
    return ui.card(
        "canvas",
        ui.heading("Draw a region", SHAPES[look.shape]),
        ui.row(
            ui.toggles(SHAPES, [look.shape], lambda shape: session.see(shape=shape)),
            ui.entry("Or type rows, columns: 10-20, 5-30", "", add_typed, "typed-box", again=True),
            study.n_slices > 1 and through,
            css="wrap",
        ),
        plots.tiles(
            session,
            "canvas",
            layers,
            ["Mean of all frames"],
            acts={"outline": add},
            sketch=look.shape,
            pixel=None,
        ),
        plots.slice_slider(session),
    )


def _listing(session: Session) -> Element:
    work, rows = session.work, []

    def tick(name: str, wanted: bool) -> None:
        session.do(choose, region=name if wanted else None)

    for name, mask in work.regions.items():
        is_plotted = name == work.choices.get("region")
        cropped, hinted = regions.is_crop(work, name), regions.is_hint(work, name)
        row = ui.item(
            name,
            ui.checkbox(f"Tick {name}", is_plotted, partial(tick, name), "bare"),
            ui.name_field(name, partial(session.do, regions.rename, name)),
            ui.button(
                "Uncrop" if cropped else "Crop",
                partial(session.do, regions.crop, name, not cropped),
                css="tiny",
                once=True,
            ),
            ui.button(
                "Unhint" if hinted else "Hint",
                partial(session.do, regions.hint, name, not hinted),
                css="tiny",
                once=True,
            ),
            ui.button("Delete", partial(session.do, regions.delete, name), css="tiny", once=True),
            ui.remark(f"{np.count_nonzero(mask):,} pixels", "detail"),
            colour=style.MARK * is_plotted,
        )
        rows.append(row)
    names = {"No background": None} | {name: name for name in work.regions}
    subtract = lambda name: session.do(choose, background=name)  # noqa: E731
    return ui.card(
        "list",
        ui.heading("Regions"),
        ui.remark(HELP if rows else "None drawn yet."),
        ui.box("list regions grow", *rows),
        len(rows) > 1
        and ui.select(
            "Subtract from the ROI curve",
            names,
            work.choices.get("background"),
            subtract,
            "background",
        ),
    )


def _curves(session: Session) -> Element:
    work, name = session.work, session.work.choices.get("region", "")
    mask, background = work.regions.get(name), work.regions.get(work.choices.get("background", ""))
    marks, hint = [], "Draw a region, or tick one, to see its curve"
    if mask is not None:
        job = session.runner.ask(ks.roi_curve, plots.measured(session), mask, background)
        hint = job.problem or "Dots: its mean. Lines: each source's part"
        if job.value is not None:
            marks.append(plots.dots("roi", job.value["time"].values, job.value.values))
        shown = session.playback.shown if session.playback.paused else work.result
        if (
            shown is not None
            and plots.units_of(shown) == work.study.units
            and (parts := session.runner.ask(ks.source_curves, shown, mask).value) is not None
        ):
            marks += plots.source_lines(
                "roi_sources", plots.labels_of(shown), parts["time"].values, parts.values
            )
    return ui.card(
        "curves",
        ui.heading(name or "ROI curve", hint),
        plots.time_chart(session, "roi", marks, y_label=work.study.units),
    )
