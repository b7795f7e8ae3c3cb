"""The one Panel component, through whose messages the whole page is drawn."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent

from . import figures
from .access import is_served, may_open_paths

NOTEBOOK_HEIGHT = 800
_FOLDER = Path(__file__).parent


def _inline(script: Path) -> str:
    return f"data:text/javascript;base64,{base64.b64encode(script.read_bytes()).decode()}"


class KinesepPage(JSComponent):
    """It imports nothing of the engine, so that a browser can load while that does."""

    templates = param.String(doc="The Bokeh figures and palettes, as JSON.")
    served = param.Boolean()

    _esm = (_FOLDER / "page.js").read_text("utf-8")
    # The scripts travel with the page, since a notebook has no address to fetch them from.
    _importmap: ClassVar = {
        "imports": {
            f"kinesep/{file.stem}": _inline(file)
            for file in _FOLDER.glob("*.js")
            if file.stem != "page"
        }
    }

    def __init__(
        self,
    ) -> None:
        served = is_served()
        height = "100vh" if served else f"{NOTEBOOK_HEIGHT}px"
        super().__init__(
            templates=figures.as_json(),
            served=served,
            stylesheets=[file.read_text("utf-8") for file in sorted(_FOLDER.glob("*.css"))],
            styles={"height": height, "min-width": "0"},
            sizing_mode="stretch_width",
            margin=0,
        )
        self.may_see_paths = may_open_paths()
        self.on_leave: Callable[[], None] = lambda: None
        self._unheard: list[Any] = []
        self._listener: Callable[[Any], None] = self._unheard.append
        if served:
            pn.state.on_session_destroyed(lambda context: self.on_leave())

    def listen(self, listener: Callable[[Any], None]) -> None:
        """Hand it the browser's messages, from the first on."""
        self._listener = listener
        while self._unheard:
            listener(self._unheard.pop(0))

    def send(self, frame: bytes) -> None:
        self._send_msg(frame)

    def _handle_msg(self, data: Any) -> None:
        self._listener(data)
