"""Parts of the page that the browser lays out on their own.

When anything appears or changes its size, BokehJS measures and repaints every plot under the same
root, which takes a third of a second on this page. A `Pane` is no layout, so it starts a new root.
"""

from typing import Any

import panel as pn
from bokeh.models import Plot
from bokeh.models.ui.panes import Pane

from . import style

_WHOLE: Any = {"width": "100%", "height": "100%"}


class Island(pn.Column):
    """Fills its place with one object, whose size has no bearing on that place."""

    def __init__(self, *content: Any, **params: Any) -> None:
        super().__init__(*content, **{**style.FILL, "styles": style.SHRINK, **params})

    def _get_objects(self, *args: Any) -> tuple[list[Pane], list[Any]]:
        models, kept = super()._get_objects(*args)
        return [Pane(elements=[model], styles=_WHOLE) for model in models], kept

    def _compute_sizing_mode(self, children: Any, props: Any) -> dict[str, Any]:
        return {}


class _Plot(pn.pane.Bokeh):
    priority = False  # never the automatic choice for other people's plots

    def _get_model(self, *args: Any, **params: Any) -> Any:
        # Nothing here is selected or muted, yet those glyphs would be prepared with each frame.
        for renderer in self.object.renderers:
            renderer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
        return super()._get_model(*args, **params)


def plot_island(plot: Plot) -> Island:
    # With autodispatch, a notebook loses slider events that arrive beside the plot's own.
    return Island(_Plot(plot, autodispatch=False, **style.FILL))
