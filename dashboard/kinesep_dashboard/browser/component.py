"""The one Panel component, through whose messages the whole page is drawn."""

import base64
from pathlib import Path
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from ..session.session import Session
from . import figures
from .access import is_served
from .stream import Stream

NOTEBOOK_HEIGHT = 800
_FOLDER = Path(__file__).parent


def _inline(script: Path) -> str:
    return f"data:text/javascript;base64,{base64.b64encode(script.read_bytes()).decode()}"


class KinesepPage(JSComponent):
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

    def __init__(self, session: Session) -> None:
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
        self.stream = Stream(session, self._send_msg, keeps=served)

    def _handle_msg(self, data: Any) -> None:
        self.stream.receive(data)
