"""Colours, text and cards, chosen to read on both a light and a dark page."""

from html import escape
from typing import Any

import panel as pn
from bokeh.core.properties import value

# Okabe and Ito's colour-blind-safe set, with olive and grey for its yellow and black,
# which vanish on one of the two backgrounds.
PALETTE = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#B5A800", "#999999")
DASHES = ("solid", "dashed", "dotted", "dashdot")
NEUTRAL = "#7F8A96"
# Installed fonts: each web font that arrives makes the browser lay every plot out again.
FONT = "Helvetica, Arial, sans-serif"
CANVAS_FONT = value(FONT)
PLAIN_TILE = "#B8C0C8"
GAP = 8

THEME = {
    mode: {
        "palette": {"primary": {"main": primary}},
        "typography": {"fontFamily": FONT, "fontSize": 12.5, "button": {"textTransform": "none"}},
        "shape": {"borderRadius": 6},
        # Animations have the browser paint the whole page just when it has plots to draw.
        "transitions": {"duration": dict.fromkeys(("shortest", "shorter", "short", "standard"), 0)},
        "components": {"MuiButtonBase": {"defaultProps": {"disableTouchRipple": True}}},
    }
    for mode, primary in (("light", "#17577E"), ("dark", "#6DB6E3"))
}
PELVIS = "#F0E442"
BORDER = "1px solid rgba(127, 138, 150, 0.3)"
# Without this a flex item keeps its size when its card gets smaller.
SHRINK: Any = {"min-width": "0", "min-height": "0"}
FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}
SLIDER: dict[str, Any] = {
    "size": "small",
    "show_value": False,
    "tooltips": False,
    "sx": {"& .MuiFormLabel-root": {"color": "text.primary", "fontSize": 13}},
}
WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}
CARD_SLIDER: dict[str, Any] = {"margin": (2, 8, 0, 8), **SLIDER, **WIDE}
FIELD: dict[str, Any] = {"size": "small", "margin": (6, 0), **WIDE}
BUTTON: dict[str, Any] = {"size": "small", "margin": 0, "align": "center"}
TINY: dict[str, Any] = {**BUTTON, "variant": "outlined", "sx": {"minWidth": 0, "px": 1, "py": 0.25}}
SCRUBBER_CSS = """
.bk-slider-title { display: none }
.noUi-target { height: 3px; border: 0; box-shadow: none; background: rgba(127, 138, 150, 0.4) }
.noUi-connect, .noUi-horizontal .noUi-handle { background: var(--mui-palette-primary-main) }
.noUi-horizontal .noUi-handle {
  width: 13px; height: 13px; top: -5px; right: -6px; border: 0; border-radius: 50%; box-shadow: none
}
"""


def colour(label: int) -> str:
    return PALETTE[(label - 1) % len(PALETTE)]


def dash(label: int) -> str:
    """Tells apart the sources that share a colour."""
    return DASHES[(label - 1) // len(PALETTE) % len(DASHES)]


def captioned(title: str, detail: str = "") -> str:
    """HTML for a bold title and a quiet remark. Both are plain text, such as a file's name."""
    quiet = f'<span style="opacity: 0.7; font-size: 11.5px">{escape(detail)}</span>'
    return f'<b style="margin-right: 4px">{escape(title)}</b> {quiet}' if title else quiet


class _Text(pn.pane.HTML):
    """Sends only its text when that changes.

    Panel sends the stylesheets again too, which in a notebook are links to Panel's website.
    """

    priority = False  # never the automatic choice for other people's strings

    def _update(self, ref: str, model: Any) -> None:
        model.text = self._transform_object(self.object)["object"]


def text(html: str = "", *, one_line: bool = False, **params: Any) -> pn.pane.HTML:
    clip = "div { white-space: nowrap; overflow: hidden; text-overflow: ellipsis }"
    return _Text(
        html,
        disable_math=True,
        styles={"font": f"13px/1.35 {FONT}", "min-width": "0", "overflow-wrap": "anywhere"},
        stylesheets=[clip] if one_line else [],
        **{**WIDE, "margin": 0, **params},
    )


def without_delay(widget: Any) -> None:
    """Panel would wait 50 ms for further changes. Here a burst of them costs one repaint anyway."""
    widget._debounce = 0


def heading(title: str, detail: str = "") -> pn.pane.HTML:
    return text(captioned(title, detail), one_line=True, height=20, margin=(0, 2))


def remark(words: str) -> pn.pane.HTML:
    return text(captioned("", words), margin=(2, 0, 0, 0))


def row(*content: Any, **params: Any) -> pn.Row:
    return pn.Row(*content, styles={"gap": f"{GAP}px"}, **WIDE, **params)


def scrubber(name: str) -> pn.widgets.IntSlider:
    """For a value that moves many times a second. The Material slider would echo old values."""
    return pn.widgets.IntSlider(
        start=1,
        end=2,
        show_value=False,
        tooltips=False,
        css_classes=[name],
        stylesheets=[SCRUBBER_CSS],
        align="center",
        margin=(0, 10),
        **WIDE,
    )


def grid(css: str, *content: Any) -> pn.Column:
    """A column laid out by `css`. Put it in another to hide it, since its display is forced."""
    forced = f":host {{ display: grid !important; gap: {GAP}px }}"
    return pn.Column(*content, min_height=620, stylesheets=[forced, css], **FILL)


def card(*content: Any) -> pn.Column:
    styles = {"border": BORDER, "border-radius": "8px", "padding": "8px 8px 4px"}
    return pn.Column(*content, styles=styles | SHRINK, **FILL)


def areas(css: str, **cards: Any) -> pn.Column:
    """A whole tab, with each card in the grid area of its name."""
    for area, content in cards.items():
        content.styles = {**content.styles, "grid-area": area}
    return pn.Column(grid(css, *cards.values()), **FILL)


def scrolling(*content: Any) -> pn.Column:
    return pn.Column(*content, styles={"overflow-y": "auto", **SHRINK}, **FILL)
