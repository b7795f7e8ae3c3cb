"""Chooses the slice of a volume."""

from .. import style
from ..material import pmui
from ..model.state import State
from ..view import View


class SliceSlider(View):
    """Shows only for a volume."""

    shows = ("study", "slice_index")
    control = True

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state)
        self.layout = self._slider = pmui.IntSlider(
            start=1, end=2, value=1, visible=False, css_classes=[name], **style.CARD_SLIDER
        )
        self.on_input(self._slider, self._choose)

    def draw(self) -> None:
        number, count = self.state.slice_index + 1, self.state.study.n_slices
        label = f"Slice {number} of {count}"
        self._slider.param.update(visible=count > 1, end=max(count, 2), value=number, label=label)

    def _choose(self, number: int) -> None:
        self.state.slice_index = min(number, self.state.study.n_slices) - 1
