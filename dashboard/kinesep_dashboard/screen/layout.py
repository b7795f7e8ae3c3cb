"""The whole page."""

from collections.abc import Callable
from functools import partial

import kinesep as ks

from ..session import opening
from ..session.downloads import file_name
from ..session.look import SOURCES_TAB, STUDY_TAB
from ..session.messages import explain
from ..session.session import Session
from ..work.components import as_shown
from . import elements as ui
from .drawer import drawer
from .elements import Element
from .sidebar import sidebar
from .status import banners, status
from .tabs import compare, composite, export, quantities, regions, sources, study, sweep, trust

TABS: dict[str, Callable[[Session], Element]] = {
    STUDY_TAB: study.tab,
    SOURCES_TAB: sources.tab,
    "Composite": composite.tab,
    "Regions": regions.tab,
    "Compare": compare.tab,
    "Sweep": sweep.tab,
    "Trust": trust.tab,
    "Quantities": quantities.tab,
    "Export": export.tab,
}
PLAY_LABELS = {"paused": "Resume", "finished": "Replay"}
FORMATS = {f"{suffix} · {what}": suffix for suffix, what in ks.RESULT_FORMATS.items()}


def page(session: Session) -> Element:
    look, steps = session.look, session.steps
    try:
        body = TABS[look.tab](session)
    except Exception as error:  # the rest of the page still lets the work be saved
        body = ui.text("This tab cannot be shown", explain(error), "message")
    top = ui.row(
        ui.toggles(TABS, [look.tab], lambda tab: session.see(tab=tab), "tabs"),
        ui.row(
            ui.button("Undo", session.undo, enabled=steps.past, css="undo"),
            ui.button("Redo", session.redo, enabled=steps.future, css="redo"),
            ui.button("Save workspace", partial(opening.save_workspace, session)),
        ),
        css="wrap apart",
    )
    main = ui.box(
        "main",
        top,
        ui.row(_transport(session), _downloads(session), css="wrap"),
        status(session),
        banners(session),
        ui.box("body", ui.box("tab", body, key=look.tab), look.drawer and drawer(session)),
    )
    return ui.box("page", sidebar(session), main)


def _transport(session: Session) -> Element:
    playback, phase = session.playback, session.playback.phase
    play = playback.resume if phase in PLAY_LABELS else playback.pause
    span = 1, max(playback.length, 2)
    return ui.row(
        ui.button(
            PLAY_LABELS.get(phase, "Pause"), play, enabled=phase != "failed", css="main-act play"
        ),
        ui.button(
            "Back", lambda: playback.seek(playback.iteration - 1), enabled=playback.iteration > 1
        ),
        ui.button("Step", playback.step, enabled=phase not in ("finished", "failed")),
        ui.slider(
            "Iteration",
            playback.iteration,
            span,
            lambda at: playback.seek(int(at)),
            "scrubber bare",
        ),
        ui.checkbox(
            "Every iteration",
            session.look.every_iteration,
            lambda on: session.see(every_iteration=on),
        ),
        css="transport",
    )


def _downloads(session: Session) -> Element:
    def save() -> None:
        if (shown := session.playback.shown) is not None:
            name = file_name(session.work.study, f"-sources{session.look.format}")
            work = session.work
            session.downloads.request(name, lambda path: ks.save(as_shown(work, shown), path))

    look = session.look
    return ui.row(
        ui.button(
            "Edit sources", lambda: session.see(drawer=not session.look.drawer), pressed=look.drawer
        ),
        ui.select(
            "Format", FORMATS, look.format, lambda end: session.see(format=end), "format bare"
        ),
        ui.button("Download result", save, enabled=session.playback.shown is not None),
    )
