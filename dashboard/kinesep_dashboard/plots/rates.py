"""The rate constants of a compartment model."""

import math
from html import escape

from .. import style
from ..model.state import State
from ..view import View
from .naming import titles

CELLS = "table { width: 100% } td, th { text-align: right; padding: 1px 4px; font-size: 12px }"


class Rates(View):
    shows = ("snapshot",)
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._table = style.text(css_classes=["rates"])
        self._table.stylesheets = [CELLS]
        self._heading = style.heading("Rates")
        self.layout = style.card(self._heading, self._table)
        self.layout.styles = {**self.layout.styles, "overflow": "auto"}

    def draw(self) -> None:
        snapshot = self.snapshot_with("ktrans")
        if snapshot is None:
            self._table.object = ""
            return
        timed = self.state.study.time_units == "s"
        self._heading.object = style.captioned("Rates", "per minute" if timed else "per frame")
        ktrans, kep = (snapshot[name].values * (60 if timed else 1) for name in ("ktrans", "kep"))
        rows = "".join(
            f'<tr><th style="color: {style.colour(label)}">{escape(name)}</th>'
            f"<td>{_number(uptake)}</td><td>{_number(washout)}</td></tr>"
            for label, name, uptake, washout in zip(
                snapshot["source"].values, titles(snapshot), ktrans, kep, strict=True
            )
        )
        self._table.object = (
            f"<table><tr><th>Source</th><th>Ktrans</th><th>kep</th></tr>{rows}</table>"
        )


def _number(rate: float) -> str:
    """The source that is the input function has no rates."""
    return f"{rate:.3g}" if math.isfinite(rate) else "input"
