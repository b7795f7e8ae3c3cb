"""The Study tab: a cine of the study as it was read, its total activity and its frames."""

import numpy as np

import kinesep as ks

from ... import style
from ...session.look import SOURCES_TAB
from ...session.session import Session
from ...work.study import Study
from .. import elements as ui
from .. import plots
from ..elements import Element


def tab(session: Session) -> Element:
    study, blue = session.work.study, style.colour(1)
    totals, marks = session.runner.ask(_totals, study).value, []
    if totals is not None:
        marks = [
            plots.line("total", study.times, totals, colour=blue),
            plots.dots("totals", study.times, totals, colour=blue),
        ]
    lengths = study.sequence["frame_duration"].values
    edges = (study.times[:, None] + lengths[:, None] * [-0.5, -0.5, 0.5, 0.5]).ravel()
    bars = edges, (lengths[:, None] * [0, 1, 1, 0]).ravel()
    timeline = [
        plots.band("bars", *bars, colour=blue),
        plots.line("timeline", *bars, colour=blue, width=1),
    ]
    timed = study.time_units != "frames"
    return ui.box(
        "grid overview",
        _cine(session),
        ui.card(
            "total",
            ui.heading("Total activity", "The sum over all pixels"),
            plots.time_chart(session, "total", marks, y_label=study.units, indent=84),
        ),
        ui.card(
            "timeline",
            ui.heading(
                "Frames",
                "A bar for each, from its start to its end" if timed else "The study has no timing",
            ),
            plots.time_chart(
                session, "timeline", timeline, y_label=f"Length ({study.time_units})", indent=84
            ),
        ),
    )


def _cine(session: Session) -> Element:
    study, look = session.work.study, session.look
    planes, sides = plots.planes(session, study.sequence), ks.sides(study.sequence)
    scaled, scale = session.remembered.get("cine", (None, None))
    if scaled != look.slice_index:
        # One scale for all frames, which a few hot pixels do not set.
        low, high = np.quantile(np.nan_to_num(planes[:: len(planes) // 50 + 1]), [0.01, 0.999])
        scale = 0 if high > -2 * low else float(low), float(high) or 1
        session.remembered["cine"] = look.slice_index, scale
    layers = [plots.layer("cine", planes[[look.frame]], "greys", *scale)]
    hint = "Check the sides, the order of the frames and their times"
    seek = lambda at: session.see(cine=False, frame=int(at))  # noqa: E731
    return ui.card(
        "cine",
        ui.heading("Cine", hint if sides else "The file does not say which side is the left"),
        plots.tiles(session, "cine", layers, [study.moment(look.frame)], sides=sides or ("?", "?")),
        plots.slice_slider(session),
        ui.row(
            ui.button(
                "Stop cine" if look.cine else "Play cine", lambda: session.see(cine=not look.cine)
            ),
            ui.slider("Frame", look.frame, (0, len(planes) - 1), seek, "cine-cursor bare"),
            ui.button("See the sources", lambda: session.see(tab=SOURCES_TAB), css="main-act"),
        ),
    )


def _totals(study: Study) -> np.ndarray:
    return np.array([np.nansum(frame, dtype=float) for frame in study.sequence.values])
