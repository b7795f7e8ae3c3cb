"""What the renal and the PET page have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import panel as pn

import kinesep as ks

from ... import style
from ...controls.download import FileButton
from ...export.table import table_html
from ...material import pmui
from ...model.background import Background, Task
from ...model.choices import choose
from ...model.deliveries import file_name
from ...model.state import State
from ...plots.mosaic import Mosaic
from ..finished import FinishedView


class Page(FinishedView):
    """Plots and controls around a table."""

    shows = (*FinishedView.shows, *Mosaic.shows, "extras")

    def __init__(self, state: State, name: str) -> None:
        super().__init__(state, name)
        self._background = Background(self.invalidate)
        self._drawn_for: object = None
        self.choose = partial(choose, state)
        self.table = style.text(css_classes=[f"{name}-table"])
        self.basis = style.text(css_classes=[f"{name}-basis"], margin=(0, 2, 4, 2))
        self.csv = FileButton(state, "Download CSV")
        self.table_head = style.row(style.heading("Table"), self.csv.button)
        self.table_card = style.card(self.table_head, self.basis, self.table)
        self.table_card.scroll = "y-auto"

    def arrange_cards(self, css: str, *cards: pn.Column) -> None:
        grid = style.grid(css, *cards)
        grid.min_height = 560
        self.body.objects = [grid]

    def number(self, label: str, act: Callable[[float], object]) -> pmui.FloatInput:
        field = pmui.FloatInput(label=label, value=0, step=5, **style.FIELD)
        self.on_input(field, lambda value: value is None or act(float(value)))
        return field

    def computed(self, work: Callable[..., Any], result: Any, *arguments: Any) -> tuple[Task, str]:
        """The task, and any reason to show nothing. During a drag only the table dims."""
        task = self._background.request(work, result, *arguments)
        self.table.styles = {**self.table.styles, "opacity": "1" if task.done else "0.3"}
        if task.problem:
            self._drawn_for = None
            return task, f"No quantities: {task.problem}."
        if task.done:
            self._drawn_for = result
        else:
            self.csv.withdraw()
        return task, "" if self._drawn_for is result else "Computing…"

    def show_table(
        self, table: pd.DataFrame | None, basis: str, saved: pd.DataFrame | None = None
    ) -> None:
        """`saved` is the table for the download, where that holds more."""
        self.table.object = "" if table is None else table_html(table)
        self.basis.object = style.captioned(basis) if table is None else style.captioned("", basis)
        if table is not None:
            name = file_name(self.state.study, "-quantities.csv")
            self.csv.offer(name, partial(ks.save_table, table if saved is None else saved))
        else:
            self.csv.withdraw()
