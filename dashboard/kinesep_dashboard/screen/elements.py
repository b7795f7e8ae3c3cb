"""The parts that a page is made of. `browser/controls.js` knows how to show each kind."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..work import typed
from ..work.files import Files, at_path

Act = Callable[[Any], object]


@dataclass
class Element:
    kind: str
    look: dict[str, Any]  # all that the browser is told of it
    children: tuple["Child", ...] = ()
    acts: Mapping[str, Act] = field(default_factory=dict)  # by the browser's name for the input
    key: str = ""  # what it is known by among its siblings, if not by its place


# What is false is left out, and keeps its place.
Child = Element | bool | str | None


def box(css: str, *children: Child, key: str = "", **style: str) -> Element:
    return Element("box", {"css": css, "style": style}, children, key=key)


def row(*children: Child, css: str = "") -> Element:
    return box(f"line {css}", *children)


def card(area: str, *children: Child) -> Element:
    return box(f"card {area}-card", *children, key=area, gridArea=area)


def text(title: str = "", detail: str = "", css: str = "", **style: str) -> Element:
    """A bold title and a quiet remark. Both stay text, whatever they hold."""
    return Element("text", {"title": title, "detail": detail, "css": css, "style": style})


def heading(title: str, detail: str = "") -> Element:
    return text(title, detail, "heading")


def remark(words: str, css: str = "") -> Element:
    return text("", words, css)


def markup(html: str, css: str) -> Element:
    """The caller must have escaped any text in it."""
    return Element("markup", {"html": html, "css": css})


def code(lines: str, label: str, css: str) -> Element:
    return Element("code", {"lines": lines, "label": label, "css": css})


def button(
    label: str, act: Callable[[], object], *, enabled: Any = True, css: str = "", **look: Any
) -> Element:
    """With `once`, the second click of a double click is ignored."""
    look |= {"label": label, "enabled": bool(enabled), "css": css}
    # A click that was meant for an earlier label does nothing.
    return Element("button", look, acts={"input": lambda seen: seen == label and act()})


def toggles(options: Iterable[str], on: Iterable[str], act: Act, css: str = "") -> Element:
    """Buttons side by side, of which some are pressed."""
    chosen = set(on)
    buttons = [
        button(label, lambda label=label: act(label), pressed=label in chosen)  # type: ignore[misc]
        for label in options
    ]
    return box(f"toggles {css}", *buttons)


def select(label: str, options: Mapping[str, Any], value: Any, act: Act, css: str = "") -> Element:
    """`options` go from what is shown to what it stands for."""
    shown = next((name for name, meant in options.items() if meant == value), "")
    look = {"label": label, "options": list(options), "value": shown, "css": css}
    return Element("select", look, acts={"input": lambda n: n in options and act(options[n])})


def checkbox(label: str, value: Any, act: Act, css: str = "", **look: Any) -> Element:
    look = {"label": label, "value": bool(value), "css": css, "enabled": True} | look
    return Element("checkbox", look, acts={"input": lambda ticked: act(bool(ticked))})


def slider(
    label: str, value: float, span: tuple[float, float], act: Act, css: str = "", step: float = 1
) -> Element:
    low, high = span
    look = {"label": label, "value": value, "min": low, "max": high, "step": step, "css": css}
    return Element("slider", look, acts={"input": lambda at: act(min(max(at, low), high))})


def entry(label: str, value: str, act: Act, css: str = "", **look: Any) -> Element:
    """Text that counts once it is entered or left. With `again`, Enter alone sends it."""
    look |= {"label": label, "value": value, "css": css}
    return Element("entry", look, acts={"input": lambda words: act(str(words))})


def number(label: str, value: float | None, act: Act, css: str = "", **look: Any) -> Element:
    """An empty field gives None. With a `step`, it has buttons for less and more."""
    shown = "" if value is None else f"{value:.10g}"
    return entry(label, shown, lambda words: act(typed.number(words, label)), css, **look)


def upload(label: str, act: Callable[[Files], object]) -> Element:
    return Element("upload", {"label": label}, acts={"files": act})


def picker(name: str, act: Callable[[Files], object], may_see_paths: bool) -> Element:
    """A remote visitor's page has no path field, so nothing listens for one."""

    def open_path(words: str) -> None:
        # File managers put quotes around a copied path.
        if path := words.strip().strip("\"'"):
            act(at_path(path))

    path = may_see_paths and entry("Path, then Enter", "", open_path, again=True)
    return row(path, upload("Upload", act), css=f"pick-{name}")


def item(key: object, *children: Child, colour: str = "", current: bool = False) -> Element:
    """A row of a list."""
    css = "row current" if current else "row"
    return box(css, *children, key=f"item {key}", borderLeftColor=colour)


def name_field(name: str, act: Act, blank: str = "") -> Element:
    return entry(
        f"Name of {blank or name}", name, lambda words: act(words[:60]), "name", blank=blank
    )
