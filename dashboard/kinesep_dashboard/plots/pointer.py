"""Tells the state which source the mouse is on."""

from typing import Any

from bokeh.events import MouseLeave
from bokeh.models import CustomJS, HoverTool, Plot

from ..model.state import State

_POINT = """
const [row] = cb_data.index.indices
renderer.tags = row == null ? [] : [renderer.data_source.data.label[row]]
"""


def highlight_on_hover(plot: Plot, renderer: Any, state: State) -> None:
    """Highlight the `label` of the row under the mouse. Only changes cross the network."""
    args = {"renderer": renderer}
    pointed = CustomJS(args=args, code=_POINT)
    plot.add_tools(HoverTool(renderers=[renderer], tooltips=None, callback=pointed))
    plot.js_on_event(MouseLeave, CustomJS(args=args, code="renderer.tags = []"))
    renderer.on_change(
        "tags", lambda attr, old, new: state.param.update(highlight=int(new[0]) if new else None)
    )


def emphasis(labels: list[int], highlight: int | None) -> list[float]:
    """The opacity of each source: the others fade while one is pointed at."""
    return [0.25 if highlight in labels and label != highlight else 1.0 for label in labels]
