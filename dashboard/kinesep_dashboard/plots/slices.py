"""Chooses the slice of a volume."""

import panel as pn
import panel_material_ui as pmui

from .. import style
from ..model.state import State
from ..view import View


class SliceSlider(View):
    """Takes no room, and costs no loading time, until a volume is opened."""

    shows = ("study", "slice_index")
    control = True

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state)
        self.layout = self._holder = pn.Column(css_classes=[name], **style.WIDE)

    def draw(self) -> None:
        number, count = self.state.slice_index + 1, self.state.study.n_slices
        self._holder.visible = count > 1
        if count > 1:
            if not self._holder.objects:
                self._slider = pmui.IntSlider(start=1, end=count, value=number, **style.CARD_SLIDER)
                self.on_input(self._slider, self._choose)
                self._holder.append(self._slider)
            self._slider.param.update(end=count, value=number, label=f"Slice {number} of {count}")

    def _choose(self, number: int) -> None:
        self.state.slice_index = min(number, self.state.study.n_slices) - 1
