"""Showing a view without the internet. HoloViews on its own links to styles on Panel's website."""

import json
import os
import threading
from typing import Any

import holoviews as hv
import panel as pn
from bokeh.embed import json_item
from bokeh.embed.bundle import bundle_for_objs_and_resources
from bokeh.resources import INLINE

import kinesep as ks


def load_extension() -> None:
    """In a notebook, put the scripts into the running cell, and each layout's styles beside it."""
    if threading.current_thread() is threading.main_thread():
        hv.extension("bokeh", inline=True, logo=False, enable_mathjax=False)
    else:
        # A tab of the dashboard is asking. Its page has the scripts, and no cell is running.
        hv.renderer("bokeh")
        hv.Store.set_current_backend("bokeh")
    hv.Store.set_display_hook("html+js", hv.Layout, _cell_output)


def _cell_output(layout: hv.Layout) -> Any:
    with pn.config.set(inline=True):
        return pn.pane.HoloViews(layout).layout._repr_mimebundle_()


def embedded(view: hv.core.Dimensioned) -> tuple[str, str]:
    """The scripts for a page's head, and the view for its body."""
    plots = hv.render(view, backend="bokeh")
    item = json_item(plots)
    # Every widget class that the process has imported is described there, defaults and all.
    item["doc"].pop("defs", None)
    data = json.dumps(item).replace("<", "\\u003c")
    body = f'<div id="plots"></div><script>Bokeh.embed.embed_item({data}, "plots")</script>'
    return bundle_for_objs_and_resources([plots], INLINE).scripts(), body


def save(
    view: hv.core.Dimensioned, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write a view as one self-contained HTML file."""
    scripts, body = embedded(view)
    head = f'<meta charset="utf-8"><title>Kinesep</title>{scripts}'
    page = f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n'
    ks.save_text(page, path, overwrite=overwrite)
