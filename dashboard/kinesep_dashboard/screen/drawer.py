"""The drawer in which sources are named, merged and removed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import xarray as xr

from .. import style
from ..session.session import Session
from ..work import edits, steering
from ..work.document import Work, choose
from ..work.settings import BLOOD_SOURCE, declared
from . import elements as ui
from . import noise
from .elements import Child, Element
from .plots import labels_of

REFIT_HELP = "Refit continues from these sources. Restart fits afresh, without mergers or removals."


def drawer(session: Session) -> Element:
    work, shown = session.work, session.playback.shown
    labels = [] if shown is None else labels_of(shown)
    ticked = tuple(label for label in labels if label in session.look.ticked)
    ready, continues = session.playback.phase in ("finished", "paused"), steering.can_continue(work)

    def tick(label: int, wanted: bool) -> None:
        others = [other for other in session.look.ticked if other != label]
        session.see(ticked=(*others, label) if wanted else tuple(others))

    def combine(kind: str) -> None:
        _on_the_fit(session, edits.combine, kind, tuple(sorted(session.look.ticked)))
        session.playback.to_end()
        session.see(ticked=())

    signed = work.recipe.signed
    reasons = noise.noise_of(session) if signed else {}

    def role(label: int) -> tuple[Child, ...]:
        if signed:
            return noise.switch(session, reasons, label)
        act = partial(_on_the_fit, session, steering.choose_blood, label)
        return (
            BLOOD_SOURCE in declared(work.recipe.method) and ui.button("Blood", act, css="tiny"),
        )

    return ui.box(
        "card drawer",
        ui.heading("Sources", "Type a name, then Enter"),
        source_list(session, "sources", lambda label: label in ticked, tick, role),
        signed and ui.remark(noise.HELP),
        signed and noise.downloads(session),
        ui.remark(
            "Tick sources to merge or remove them." + " Blood makes one the input." * (not signed)
        ),
        ui.row(
            ui.button("Merge", partial(combine, "merge"), enabled=ready and len(ticked) > 1),
            ui.button(
                "Remove",
                partial(combine, "remove"),
                enabled=ready and 0 < len(ticked) < len(labels),
            ),
        ),
        ui.remark(REFIT_HELP if continues else "This method cannot continue from a fit."),
        ui.row(
            ui.button(
                "Refit", partial(_on_the_fit, session, steering.refit), enabled=ready and continues
            ),
            ui.button("Restart", partial(session.do, steering.restart)),
        ),
        ui.checkbox(
            "Continue from the fit when a prior changes",
            work.choices.get("continuing"),
            lambda wanted: session.do(choose, continuing=wanted or None),
            "continuing",
            enabled=continues,
        ),
    )


def source_list(
    session: Session,
    css: str,
    is_ticked: Callable[[int], bool],
    tick: Callable[[int, bool], object],
    extra: Callable[[int], tuple[Child, ...]] = lambda label: (),
) -> Element:
    """A row for each source, with its name and a tick box."""
    picture = session.playback.picture
    if picture is None:
        return ui.box(f"list {css}")
    labels = labels_of(picture)
    names = (
        picture["source_name"].values.tolist() if "source_name" in picture else [""] * len(labels)
    )
    rows = [
        ui.item(
            label,
            ui.checkbox(
                f"Tick {name or f'source {label}'}", is_ticked(label), partial(tick, label), "bare"
            ),
            ui.name_field(
                name, partial(_on_the_fit, session, edits.rename, label), f"Source {label}"
            ),
            *extra(label),
            colour=style.colour(label),
        )
        for label, name in zip(labels, names, strict=True)
    ]
    return ui.box(f"list {css}", *rows)


def _on_the_fit(session: Session, change: Callable[..., Work], *arguments: Any) -> None:
    shown: xr.Dataset | None = session.playback.shown
    if shown is None:
        session.problem = "There is no fit for these settings yet, so its sources cannot be edited."
    else:
        session.do(change, shown, *arguments)
