"""The main area's tabs. Each is drawn only while it shows."""

from collections.abc import Callable

from .. import style
from ..island import Island
from ..material import pmui
from ..model.state import SOURCES_TAB, STUDY_TAB, State
from ..view import Switch, View
from .compare import Compare
from .composite import Composite
from .export import Export
from .quantities.tab import Quantities
from .regions import Drawing
from .sources import Board
from .study import Overview
from .sweep import Sweep
from .trust import Trust

TABS: dict[str, Callable[[State], View]] = {
    STUDY_TAB: Overview,
    SOURCES_TAB: Board,
    "Composite": Composite,
    "Regions": Drawing,
    "Compare": Compare,
    "Sweep": Sweep,
    "Trust": Trust,
    "Quantities": Quantities,
    "Export": Export,
}


# Hidden this way, a tab keeps its size and its pictures, and the browser does no work for it.
HIDDEN = {"visibility": "hidden", "content-visibility": "hidden"}
SHOWN = {"visibility": "inherit", "content-visibility": "visible"}
STACK = ":host { grid-template: minmax(0, 1fr) / minmax(0, 1fr) } :host > * { grid-area: 1 / 1 }"


class Tabs(Switch):
    shows = ("tab",)
    ahead = tuple(TABS)

    def __init__(self, state: State) -> None:
        self._slots = {tab: Island(styles=HIDDEN) for tab in TABS}
        super().__init__(state, style.grid(STACK, *self._slots.values()))
        self.selector = pmui.RadioButtonGroup(
            options=list(TABS), value=state.tab, css_classes=["tabs"], **style.BUTTON
        )
        self.on_input(self.selector, lambda tab: state.param.update(tab=tab or state.tab))

    def build(self, name: str) -> View:
        return TABS[name](self.state)

    def draw(self) -> None:
        self.selector.value = self.state.tab
        self.show_only([self.state.tab])

    def place(self) -> None:
        for tab, view in self._built.items():
            slot = self._slots[tab]
            slot.styles = SHOWN if view in self.parts else HIDDEN
            if not slot.objects:
                slot.append(view.layout)
