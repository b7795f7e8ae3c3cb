"""The base of the tabs that speak of a finished fit."""

from typing import ClassVar

import panel as pn
import xarray as xr

from .. import style
from ..model.state import State
from ..view import View

WAITING = {
    "failed": "The current settings give no fit.",
    "paused": "This tab needs the end of the fit: press Resume.",
}


class FinishedView(View):
    """Shows its body only while the fit on the page is a finished one."""

    shows: ClassVar[tuple[str, ...]] = ("study", "phase", "snapshot")
    control = True
    draws_ahead = False

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state)
        self.message = style.text(css_classes=[f"{name}-message"], margin=(12, 2))
        self.body = pn.Column(css_classes=[name], visible=False, **style.FILL)
        self.layout = pn.Column(self.message, self.body, **style.FILL)

    @property
    def result(self) -> xr.Dataset | None:
        return self.playback.result if self.playback.phase == "finished" else None

    def draw(self) -> None:
        result = self.result
        if result is None:
            reason = WAITING.get(self.playback.phase, "Waiting for the fit to end…")
        else:
            reason = self.draw_result(result)
        self.message.param.update(object=style.captioned(reason), visible=bool(reason))
        self.body.visible = not reason

    def draw_result(self, result: xr.Dataset) -> str:
        """Fill the body, or give the reason why it cannot be shown."""
        raise NotImplementedError
