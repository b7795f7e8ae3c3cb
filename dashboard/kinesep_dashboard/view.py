"""The base of every panel on the screen."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import panel as pn
import xarray as xr

from . import style
from .model.state import State


class View(pn.viewable.Viewer):
    """A panel that is redrawn on the next frame after something that it `shows` has changed.

    Callbacks only change the state, and all drawing happens in `draw`. So a burst of changes costs
    one repaint, and nothing is drawn from a worker thread or behind a notebook's back.
    """

    shows: ClassVar[tuple[str, ...]] = ()
    # While a fit is moving, secondary panels take turns, so that images and curves stay fluid.
    secondary: ClassVar[bool] = False

    # Controls are drawn after the plots, in a message of their own.
    control: ClassVar[bool] = False

    # False where drawing starts work that nobody has asked for yet.
    draws_ahead: ClassVar[bool] = True

    layout: pn.viewable.Viewable

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.playback = state, state.playback
        self.parts: Sequence[View] = ()  # the views inside this one that are on the screen
        self.drawing = False
        self.outdated = True
        self.drawn_at = -math.inf
        for name in self.shows:
            owners = (state, state.playback, state.reader, state.shelf, state.deliveries)
            owner = next(part for part in owners if name in part.param)
            owner.param.watch(self.invalidate, name)

    def __panel__(self) -> pn.viewable.Viewable:
        return self.layout

    def draw(self) -> None:
        raise NotImplementedError

    def arrange(self) -> None:
        """Show or hide parts, once they have been drawn."""

    def build_ahead(self) -> bool:
        """Build one thing that a click may ask for. False if there is no such thing."""
        return False

    def family(self) -> Iterator["View"]:
        yield self
        for part in self.parts:
            yield from part.family()

    def snapshot_with(self, variable: str) -> xr.Dataset | None:
        """The iteration on the screen, if it has this variable."""
        snapshot = self.playback.snapshot
        return snapshot if snapshot is not None and variable in snapshot else None

    def invalidate(self, *_: Any) -> None:
        self.outdated = True

    def refresh(self, now: float) -> None:
        self.outdated, self.drawn_at, self.drawing = False, now, True
        try:
            self.draw()
        finally:
            self.drawing = False

    def on_input(self, widget: pn.widgets.WidgetBase, act: Callable[[Any], object]) -> None:
        """Call `act` with each value that the user, rather than `draw`, gives the widget."""
        style.without_delay(widget)
        widget.param.watch(lambda event: self.drawing or act(event.new), "value")


class Switch(View):
    """Shows some of its views at a time, and builds each when it is first wanted."""

    # Building takes longer than a click may, so these views are built while the page is at rest.
    ahead: Sequence[str] = ()

    def __init__(self, state: State, holder: pn.Column) -> None:
        super().__init__(state)
        self.layout = self._holder = holder
        self._built: dict[str, View] = {}
        self._arranged: tuple[Sequence[View], int] = (), 0

    def build(self, name: str) -> View:
        raise NotImplementedError

    def build_ahead(self) -> bool:
        name = next((name for name in self.ahead if name not in self._built), None)
        if name is None:
            return False
        self._built[name] = self.build(name)
        # A plot's first drawing is its slowest, since the axes then take their size.
        for view in self._built[name].family():
            if view.draws_ahead:
                view.refresh(self.drawn_at)
        return True

    def show_only(self, names: Sequence[str]) -> None:
        self._built |= {name: self.build(name) for name in names if name not in self._built}
        before, self.parts = self.parts, [self._built[name] for name in names]
        # What appears must not show an earlier fit, even for one frame.
        for part in self.parts:
            for view in part.family() if part not in before else ():
                if view.outdated:
                    view.refresh(self.drawn_at)

    def arrange(self) -> None:
        if self._arranged != (wanted := (self.parts, len(self._built))):
            self._arranged = wanted
            self.place()

    def place(self) -> None:
        """Put what has been built on the page, and let only the `parts` show."""
        for view in self._built.values():
            view.layout.visible = view in self.parts
        if added := list(self._built.values())[len(self._holder) :]:
            self._holder.extend(added)
