"""What a tab says in place of what it cannot show yet."""

from collections.abc import Callable
from functools import wraps

import xarray as xr

from ..session.messages import with_labels
from ..session.session import Session
from . import elements as ui
from .elements import Element

_REASONS = {
    "failed": "The current settings give no fit.",
    "paused": "This tab needs the end of the fit: press Resume.",
}


def message(session: Session, words: str) -> Element:
    return ui.text(with_labels(words, session.work.recipe.method), css="message")


def of_finished_fit(show: Callable[[Session, xr.Dataset], Element]) -> Callable[[Session], Element]:
    @wraps(show)
    def shown(session: Session) -> Element:
        if (result := session.work.result) is None:
            return message(
                session, _REASONS.get(session.playback.phase, "Waiting for the fit to end…")
            )
        return show(session, result)

    return shown
