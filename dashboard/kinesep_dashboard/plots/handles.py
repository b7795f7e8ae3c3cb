"""Lines and boxes that the user drags on a plot."""

from collections.abc import Callable
from typing import Any

from bokeh.models.annotations.geometry import BoxAnnotation, Span
from bokeh.models.annotations.labels import Label

from .. import style


class Handle:
    """An annotation whose edges are reported in whole numbers as they are dragged."""

    def __init__(self, model: Any, edges: tuple[str, ...], on_drag: Callable[..., object]) -> None:
        self.model, self._edges, self._on_drag = model, edges, on_drag
        self._placing = False
        for edge in edges:
            model.on_change(edge, self._dragged)

    def place(self, *positions: float) -> None:
        """Leaves it alone if it is about there, so as not to fight the pointer."""
        if self._positions() != [round(position) for position in positions]:
            self._placing = True
            self.model.update(**dict(zip(self._edges, map(float, positions), strict=True)))
            self._placing = False

    def _positions(self) -> list[int]:
        return [round(getattr(self.model, edge)) for edge in self._edges]

    def _dragged(self, attr: str, old: float, new: float) -> None:
        if not self._placing:
            self._on_drag(*self._positions())


def line(plot: Any, name: str, on_drag: Callable[[int], object]) -> Handle:
    span = Span(name=name, dimension="height", location=0, editable=True)
    # Bokeh slants the place where a line can be grabbed by its width, so it must be thin.
    span.update(line_color=style.colour(5), line_width=2)
    span.update(hover_line_color=style.colour(5), hover_line_width=6, hover_line_alpha=1)
    plot.add_layout(span)
    return Handle(span, ("location",), on_drag)


def band(plot: Any, name: str, on_drag: Callable[[int, int], object]) -> Handle:
    model = _box(plot, name, style.colour(3), fill_alpha=0.2, movable="x", resizable="x")
    return Handle(model, ("left", "right"), on_drag)


def box(plot: Any, name: str, colour: str, on_drag: Callable[..., object]) -> Handle:
    model = _box(plot, name, colour, fill_alpha=0, line_width=2, top=0, bottom=0)
    return Handle(model, ("top", "bottom", "left", "right"), on_drag)


def caption(plot: Any, text: str, colour: str) -> Label:
    label = Label(x=0, y=0, text=text, text_color=colour, text_font_size="12px", y_offset=3)
    label.update(text_font=style.FONT, text_font_style="bold")
    plot.add_layout(label)
    return label


def _box(plot: Any, name: str, colour: str, **look: Any) -> BoxAnnotation:
    model = BoxAnnotation(name=name, left=0, right=0, editable=True, line_alpha=1, **look)
    model.update(line_color=colour, fill_color=colour)
    plot.add_layout(model)
    return model
