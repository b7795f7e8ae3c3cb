"""Showing a view without the internet. HoloViews on its own links to styles on Panel's website."""

import json
import os
from html import escape
from typing import Any

import holoviews as hv
from bokeh.embed import json_item
from bokeh.embed.bundle import bundle_for_objs_and_resources
from bokeh.resources import INLINE

import kinesep as ks

# A frame of its own keeps a view's scripts apart from the notebook's.
_FRAME = '<iframe style="width: 100%; border: 0; background: white" srcdoc="{}"></iframe>'
_FIT_FRAME = """<script>if (frameElement) new ResizeObserver(() => {
  frameElement.style.height = `${document.body.scrollHeight + 32}px`
}).observe(document.body)</script>"""


def self_showing(layout: hv.Layout) -> hv.Layout:
    """The layout, able to show in a notebook whatever extensions are loaded, or none."""

    def cell_output(**_: Any) -> dict[str, str]:
        return {"text/html": _FRAME.format(escape(_page(layout))), "text/plain": "A Kinesep view"}

    layout._repr_mimebundle_ = cell_output
    return layout


def _page(view: hv.core.Dimensioned) -> str:
    scripts, body = embedded(view)
    head = f'<meta charset="utf-8"><title>Kinesep</title>{scripts}'
    body += _FIT_FRAME
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>'


def embedded(view: hv.core.Dimensioned, name: str = "plots") -> tuple[str, str]:
    """The scripts for a page's head, and the view for its body."""
    plots = hv.render(view, backend="bokeh")
    item = json_item(plots)
    # Every widget class that the process has imported is described there, defaults and all.
    item["doc"].pop("defs", None)
    data = json.dumps(item).replace("<", "\\u003c")
    body = f'<div id="{name}"></div><script>Bokeh.embed.embed_item({data}, "{name}")</script>'
    return bundle_for_objs_and_resources([plots], INLINE).scripts(), body


def save(
    view: hv.core.Dimensioned, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write a view as one HTML file that needs nothing else.

    Parameters
    ----------
    view : holoviews object
        Such as `sources` returns.
    path : path
        The file to write.
    overwrite : bool
        Whether to replace a file that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> views.save(views.sources(ks.phantoms.three_discs()), "discs.html", overwrite=True)
    """
    ks.save_text(_page(view), path, overwrite=overwrite)
