"""The buttons that ask for files, and the courier that takes those to the browser."""

from collections.abc import Callable
from functools import partial
from itertools import count

import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource, CustomJS, Spacer

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.deliveries import Writer, file_name
from ..model.state import State
from ..model.workspace import write_work
from ..view import View

# A file with a part missing is dropped, never saved short.
_RECEIVE = """
const [name, size, start] = cb_obj.tags
if (start == 0) cb_obj.file = {parts: [], size: 0}
const {file} = cb_obj, content = source.get_column("content")
if (file?.size != start) return
file.parts.push(new Blob([content]))
file.size += content.length
if (file.size == size) {
    const href = URL.createObjectURL(new Blob(file.parts))
    Object.assign(document.createElement("a"), {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60000)
    cb_obj.file = null
}
"""


class Courier(View):
    """Sends a part with each frame."""

    shows = ("part_ready",)
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._source = ColumnDataSource({"content": []})
        self._label, self._numbers = Spacer(visible=False), count()
        self._label.js_on_change("tags", CustomJS(args={"source": self._source}, code=_RECEIVE))
        self.layout = pn.pane.Bokeh(self._label, autodispatch=False)

    def draw(self) -> None:
        if part := self.state.deliveries.take():
            self._source.data = {"content": np.frombuffer(part.content, np.uint8)}
            self._label.tags = [part.name, part.size, part.start, next(self._numbers)]


def _button(label: str, act: Callable[[], object]) -> pmui.Button:
    return pmui.Button(
        label=label,
        variant="outlined",
        disabled=True,
        disable_elevation=True,
        on_click=lambda _: act(),
        **style.BUTTON,
    )


class FileButton:
    """Downloads what it was last offered."""

    def __init__(self, state: State, label: str) -> None:
        self._deliveries = state.deliveries
        self._offered: tuple[str, Writer] | None = None
        self.button = _button(label, self.press)

    def offer(self, name: str, write: Writer) -> None:
        self._offered, self.button.disabled = (name, write), False

    def withdraw(self) -> None:
        self._offered, self.button.disabled = None, True

    def press(self) -> None:
        if self._offered:
            self._deliveries.request(*self._offered)


class Downloads(View):
    """The fit on the screen, in the format of the user's choice, and the whole workspace."""

    shows = ("study", "phase")
    control = True
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._format = pmui.Select(
            options={f"{suffix} · {what}": suffix for suffix, what in ks.RESULT_FORMATS.items()},
            value=next(iter(ks.RESULT_FORMATS)),
            width=150,
            sx={"& .MuiSelect-select": {"py": "6px", "fontSize": 12}},
            css_classes=["format"],
            **style.BUTTON,
        )
        style.without_delay(self._format)
        self._result = _button("Download result", self._save_result)
        self.workspace = _button("Save workspace", self._save_workspace)
        self.layout = pn.Row(self._format, self._result, styles={"gap": "8px"}, align="center")

    def draw(self) -> None:
        self._result.disabled = self.workspace.disabled = self.playback.result is None

    def _save_result(self) -> None:
        if (result := self.playback.result) is not None:
            name = file_name(self.state.study, f"-sources{self._format.value}")
            self.state.deliveries.request(name, partial(ks.save, result))

    def _save_workspace(self) -> None:
        name = file_name(self.state.study, ks.WORKSPACE_SUFFIX)
        self.state.deliveries.request(name, partial(write_work, self.state.work))
