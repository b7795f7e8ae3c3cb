"""Chooses between renal and PET quantities."""

import panel as pn

import kinesep as ks

from ... import style
from ...material import pmui
from ...model.choices import PET, RENAL, choices_of, choose
from ...model.state import State
from ...view import Switch, View
from .pet_page import PetPage
from .renal_page import RenalPage

PAGES = {RENAL: RenalPage, PET: PetPage}


class Quantities(Switch):
    shows = ("study", "extras")
    control = True
    draws_ahead = False

    def __init__(self, state: State) -> None:
        super().__init__(state, pn.Column(**style.FILL))
        self.kind = pmui.RadioButtonGroup(options=list(PAGES), value=RENAL, **style.BUTTON)
        self.on_input(self.kind, lambda kind: choose(state, kind=kind))
        warning = style.text(style.captioned(ks.RESEARCH_USE), align="center")
        top = style.row(self.kind, warning, margin=(2, 0, 6, 0))
        self.layout = pn.Column(top, self._holder, **style.FILL)
        self.ahead = [self._wanted]
        self.build_ahead()
        self.arrange()

    @property
    def _wanted(self) -> str:
        usual = PET if ks.is_tomographic(self.state.study.sequence) else RENAL
        return choices_of(self.state).get("kind", usual)

    def build(self, name: str) -> View:
        return PAGES[name](self.state)

    def draw(self) -> None:
        self.kind.value = kind = self._wanted
        choose(self.state, kind=kind)
        self.show_only([kind])
