"""The Study tab: a cine of the study as it was read, its total activity and its frames."""

from functools import partial

import numpy as np

import kinesep as ks

from ... import style
from ...session.downloads import file_name
from ...session.look import SOURCES_TAB
from ...session.session import Session
from ...work import steering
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
        _motion(session),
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
    sequence = plots.measured(session) if look.corrected else study.sequence
    planes, sides = plots.planes(session, sequence), ks.sides(study.sequence)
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


def _motion(session: Session) -> Element:
    work, fit, frame = session.work, session.playback.picture, session.look.frame
    if work.recipe.signed:
        return ui.card(
            "motion", ui.heading("Motion"), ui.remark("Only the tracer methods correct it.")
        )
    sizes, marks = ks.pixel_size(work.study.sequence), []
    has_moved, is_on = (
        fit is not None and "displacement" in fit,
        work.recipe.options.get("motion") != "none",
    )
    if fit is not None and "shift" in fit:
        times = fit["time"].values
        for colour, axis in enumerate(fit["axis"].values.tolist(), 1):
            path = fit["shift"].sel(axis=axis).values * (sizes[axis] if sizes else 1)
            look: plots.Mark = {"colour": style.colour(colour)}
            marks.append(plots.line("shift", times, path, tip=axis, **look))
            marks += [
                plots.title("axes", times[-1], path[-1], text=axis, anchor="bottom_right", **look)
            ] * has_moved
    skipped = work.recipe.options.get("skip_frames", ())
    left_out = work.study.times[[at for at in skipped if at < len(work.study.times)]]
    marks.append(
        plots.dots("skipped", left_out, 0 * left_out, marker="x", size=10, colour=style.MARK)
    )

    def skip() -> None:
        now = set(session.work.recipe.options.get("skip_frames", ()))
        session.do(steering.set_option, "skip_frames", now ^ {session.look.frame})

    def switch(on: bool) -> None:
        session.do(steering.set_option, "motion", None if on else "none")

    def save() -> None:
        name = file_name(work.study, "-corrected.nc")
        session.downloads.request(name, partial(ks.save, plots.measured(session)))

    verdict = "None was found" if is_on else "Not corrected"
    if fit is not None and has_moved:
        verdict = f"Corrected, {fit.attrs['options']['motion']}"
    shown = ["After" if session.look.corrected else "Before"]
    return ui.card(
        "motion",
        ui.heading("Motion", verdict),
        plots.time_chart(
            session, "shift", marks, y_label=f"Shift ({'mm' if sizes else 'pixels'})", indent=84
        ),
        ui.row(
            ui.checkbox("Correct", is_on, switch),
            has_moved
            and ui.toggles(
                ("Before", "After"), shown, lambda when: session.see(corrected=when == "After")
            ),
            ui.button(
                "Take this frame back" if frame in skipped else "Leave this frame out",
                skip,
                css="tiny",
            ),
            has_moved and ui.button("Download corrected", save, css="tiny"),
            css="wrap",
        ),
    )


def _totals(study: Study) -> np.ndarray:
    return np.array([np.nansum(frame, dtype=float) for frame in study.sequence.values])
