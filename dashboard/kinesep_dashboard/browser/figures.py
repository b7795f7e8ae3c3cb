"""The three Bokeh figures that every plot is a copy of.

The browser embeds them itself, each as a document of its own. So they are no part of the session's
document, nothing about them is synchronised, and the same ones serve tab after tab.
"""

import functools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh import palettes
from bokeh.core.properties import field, value
from bokeh.embed import json_item
from bokeh.models import (
    ColumnDataSource,
    CustomJSTickFormatter,
    HoverTool,
    LinearColorMapper,
    Range1d,
)
from bokeh.plotting import figure

from .. import style

PALETTES: dict[str, Sequence[str]] = {
    "greys": palettes.Greys256,
    "viridis": palettes.Viridis256,
    "inferno": palettes.Inferno256,
    "residual": palettes.interp_palette(palettes.RdBu11, 255),
    # Brightest at the ends, because the maps lie on a dark image.
    "z": palettes.interp_palette(
        ("#B8F4FF", "#1E8FFF", "#1238A8", "#A81212", "#FF6A00", "#FFF07A"), 256
    ),
    "regions": ("#00000000", "#56B4E955", f"{style.MARK}66"),
    "kidneys": ("#00000000", f"{style.colour(3)}60", f"{style.PELVIS}70"),
}

_FAINT = f"{style.NEUTRAL}60"
_FONT: dict[str, Any] = {"text_font": value(style.FONT), "text_font_size": "12px"}
_CORNER: dict[str, Any] = {"origin": "top_left", "anchor": "top_left"}


@functools.cache
def as_json() -> str:
    figures = {"chart": _chart("linear"), "log_chart": _chart("log"), "tiles": _tiles()}
    items = {kind: json_item(plot) for kind, plot in figures.items()}
    for item in items.values():
        # Every widget class that the process has imported is described there, defaults and all.
        item["doc"].pop("defs", None)
    return json.dumps({"figures": items, "palettes": PALETTES})


def _figure(**look: Any) -> Any:
    return figure(
        x_range=Range1d(),
        y_range=Range1d(start=0.1, end=1),
        tools="",
        toolbar_location=None,
        outline_line_color=None,
        background_fill_color=None,
        border_fill_color=None,
        sizing_mode="stretch_both",
        **look,
    )


def _add(glyph: Any, name: str, columns: str, *places: str, **look: Any) -> Any:
    source = ColumnDataSource({column: [] for column in columns.split()})
    renderer = glyph(*places, source=source, name=name, visible=False, **look)
    # Nothing here is selected or muted, yet those glyphs would be prepared with each frame.
    renderer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
    return renderer


def _chart(scale: str) -> Any:
    plot = _figure(y_axis_type=scale, min_border_top=4, min_border_bottom=0, min_border_right=8)
    plot.grid.grid_line_color = f"{style.NEUTRAL}38"
    for axis in plot.axis:
        axis.update(
            axis_line_color=_FAINT, major_tick_line_color=_FAINT, minor_tick_line_color=None
        )
        axis.update(axis_label_text_font=style.FONT, major_label_text_font=style.FONT)
        axis.update(axis_label_text_font_style="normal", axis_label_text_font_size="12px")
        axis.axis_label_standoff, axis.ticker.desired_num_ticks = 2, 4
    if scale == "linear":
        # Bokeh's own would write 4e+6 as 4.000e+6, which takes a third of a small plot.
        short = "const at = Number(tick.toPrecision(6)), size = Math.abs(at)\n"
        short += "return size >= 1e5 || (size > 0 && size < 1e-3) ? at.toExponential() : `${at}`"
        plot.yaxis.formatter = CustomJSTickFormatter(code=short)
    usual, painted = "x y colour alpha", {"color": "colour", "alpha": "alpha"}
    _add(
        plot.patches,
        "band",
        usual,
        "x",
        "y",
        fill_color="colour",
        fill_alpha="alpha",
        line_color=None,
    )
    _add(
        plot.scatter,
        "dots",
        f"{usual} size marker fill",
        "x",
        "y",
        size="size",
        marker="marker",
        color="colour",
        line_alpha="alpha",
        fill_alpha="fill",
    )
    _add(
        plot.multi_line,
        "line",
        f"{usual} dash width",
        "x",
        "y",
        line_dash="dash",
        line_width="width",
        **painted,
    )
    # Wide and invisible, because a thin line is hard to point at.
    target = _add(plot.multi_line, "target", "x y tip", "x", "y", line_alpha=0, line_width=12)
    _add(
        plot.text,
        "title",
        f"{usual} text anchor",
        "x",
        "y",
        "text",
        anchor=field("anchor"),
        y_offset=-2,
        text_font_style="bold",
        **painted,
        **_FONT,
    )
    formatters: Any = {"$snap_x": "printf", "$snap_y": "printf"}
    tooltip = "@tip: $snap_y{%.4g} at $snap_x{%.4g}"
    plot.add_tools(
        HoverTool(name="hover", renderers=[target], tooltips=tooltip, formatters=formatters)
    )
    return plot


def _tiles() -> Any:
    """Its coordinates are screen pixels. One figure paints many times faster than one a tile."""
    plot, places = (
        _figure(x_axis_type=None, y_axis_type=None, min_border=0),
        ("image", "x", "y", "dw", "dh"),
    )
    layers = [
        _add(
            plot.image,
            f"layer{n}",
            " ".join(places),
            *places,
            color_mapper=LinearColorMapper(palette=["black"]),
            **_CORNER,
        )
        for n in range(2)
    ]
    colours = _add(plot.image_rgba, "rgba", " ".join(places), *places, **_CORNER)
    # The browser makes its images of the same class as these.
    for renderer, kind in ((layers[0], "f4"), (colours, "u4")):
        renderer.data_source.data = {"image": [np.zeros((1, 1), kind)]} | {
            n: [0] for n in places[1:]
        }
    edges = "left", "right", "top", "bottom"
    outline = {
        "fill_alpha": 0,
        "line_color": "colour",
        "line_alpha": "alpha",
        "line_width": "width",
    }
    _add(plot.quad, "borders", " ".join(edges) + " colour alpha width", *edges, **outline)
    _add(plot.scatter, "pixel", "x y", "x", "y", size=9, fill_alpha=0, line_color=style.MARK)
    _add(plot.line, "sketch", "x y", "x", "y", line_width=2, color=style.MARK)
    label = {"padding": (2, 5), "background_fill_color": "colour", "text_color": "black"}
    _add(
        plot.text,
        "titles",
        "x y text colour anchor",
        "x",
        "y",
        "text",
        anchor=field("anchor"),
        **label,
        **_FONT | {"text_font_size": "11px"},
    )
    hover = HoverTool(name="hover", renderers=list(layers), tooltips="@image{%.4g}")
    hover.formatters = {"@image": "printf"}
    plot.add_tools(hover)
    return plot
