"""What the views share: colour scales, curves over time and the arrangement of panels."""

from collections.abc import Iterable
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr
from bokeh.palettes import RdBu11, interp_palette

from .offline import self_showing

# Loading a backend also makes it the current one, which is the user's to choose.
_chosen = hv.Store.current_backend if hv.Store.loaded_backends() else "bokeh"
hv.renderer("bokeh")
hv.Store.set_current_backend(_chosen)

# Blue against red stays apart in every common kind of colour blindness.
DIVERGING = list(interp_palette(RdBu11, 255))
PANEL: dict[str, Any] = {
    "fontsize": {"title": "9pt", "labels": "9pt", "ticks": "8pt", "cticks": "8pt"},
    # The wheel keeps scrolling the page.
    "default_tools": ["pan", "box_zoom", "reset"],
    # Bokeh cuts off a frame of fixed size when it aligns it with its neighbours, and warns of
    # the "fixed" sizing mode that HoloViews gives it.
    "backend_opts": {"plot.frame_align": False, "plot.sizing_mode": None},
}


def diverging(values: np.ndarray) -> dict[str, Any]:
    """Options for a colour scale that is white at zero and reaches the largest of these values."""
    limit = float(np.nanmax(np.abs(values))) or 1.0
    return {
        "cmap": DIVERGING,
        "clim": (-limit, limit),
        "colorbar": True,
        "clabel": "",
        "colorbar_opts": {"width": 8, "padding": 4},
    }


def literal(title: str) -> str:
    """HoloViews fills in a title's braces, and Bokeh reads $$ as mathematics."""
    return title.replace("{", "{{").replace("}", "}}").replace("$$", "$\N{ZERO WIDTH SPACE}$")


def time_axis(series: xr.DataArray) -> hv.Dimension:
    return hv.Dimension("time", unit=series["time"].attrs.get("units"))


def over_time(series: xr.DataArray, quantity: hv.Dimension, height: int, width: int) -> hv.Curve:
    """A curve that is broken between runs, because no time joins one run to the next."""
    points = np.column_stack([series["time"], series]).astype(float)
    if "run" in series.coords:
        run = np.broadcast_to(series["run"].values, len(points))
        points = np.insert(points, np.flatnonzero(run[1:] != run[:-1]) + 1, np.nan, axis=0)
    return hv.Curve(points, time_axis(series), quantity).opts(
        backend="bokeh",
        frame_height=height,
        frame_width=width,
        line_width=1.5,
        tools=["hover"],
        **PANEL,
    )


def arranged(panels: Iterable[Any], columns: int) -> hv.Layout:
    layout = hv.Layout(list(panels)).cols(columns)
    return self_showing(layout.opts(backend="bokeh", shared_axes=False, toolbar="right"))
