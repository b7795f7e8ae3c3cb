"""Chooses the plots, and greys them out while they show a fit for earlier settings."""

from ....session.session import Session
from ... import elements as ui
from ...elements import Element
from . import common, signed, tracer

_ALWAYS = (common.frames, common.pixel, common.convergence)
# By the variable of a result that calls for them.
ARRANGEMENTS = {
    "z_maps": (signed.maps, signed.courses, signed.spectra, signed.singular_values),
    "roi_probability": (tracer.images, tracer.curves, tracer.regions),
    "ktrans": (tracer.images, tracer.curves, tracer.input_function, tracer.rates),
    "kernels": (tracer.images, tracer.curves, tracer.input_function, tracer.kernels),
    "curves": (tracer.images, tracer.curves),
}


def tab(session: Session) -> Element:
    picture = session.playback.picture
    if picture is None:
        failed = "There are no sources to show, since these settings give no fit."
        return ui.text(
            failed if session.playback.error else "The sources appear here.", css="message"
        )
    name = next(name for name in ARRANGEMENTS if name in picture)
    stale = " stale" * (session.playback.shown is None)
    cards = [card(session, picture) for card in (*ARRANGEMENTS[name], *_ALWAYS)]
    return ui.box(f"grid board with-{name}{stale}", *cards, key="board")
