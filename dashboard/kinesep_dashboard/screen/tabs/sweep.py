"""The Sweep tab: chooses a sweep, shows its map, and opens its cells."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from bokeh.palettes import Blues256

from ...session.look import SOURCES_TAB
from ...session.messages import with_labels
from ...session.session import Session
from ...work import sweeps
from ...work.document import Cell, Place, Sweep, choose
from ...work.settings import declared
from .. import elements as ui
from ..elements import Element

INTRODUCTION = (
    "Fits the study afresh for each combination of these values. All other settings stay as in the "
    "sidebar; a crop to one organ makes it quicker."
)
LEGEND = (
    "Each cell gives the share of the study left unexplained (stronger blue is less) and the "
    "sources kept; * did not converge. Click a cell to open its fit."
)
# Pale enough throughout for black text.
QUALITY = Blues256[95:250]


def tab(session: Session) -> Element:
    sweep, job = session.work.sweep, session.sweeping
    cells = (job.value if job else sweep and sweep.cells) or {}

    def cancel() -> None:
        if running := session.sweeping:
            session.do(sweeps.end, running.value, "It was cancelled.")

    press = ("Cancel sweep", cancel) if job else ("Run sweep", partial(session.do, sweeps.start))
    progress = _progress(session, sweep, cells) if sweep else ("", "")
    return ui.box(
        "card sweeping",
        ui.text("Sweep", INTRODUCTION),
        *(_axis(session, axis, *chosen) for axis, chosen in sweeps.axes(session.work).items()),
        ui.row(ui.button(*press, css="main-act", once=True), ui.text(*progress, "sweep-status")),
        sweep is not None and _map(session, sweep, cells),
    )


def _axis(session: Session, axis: str, name: str, values: str) -> Element:
    options = {"Nothing": ""} if axis == sweeps.AXES[1] else {}
    options |= {
        option.label: n for n, option in sweeps.sweepable(session.work.recipe.method).items()
    }

    def put(name: str, values: str | None = None) -> None:
        session.do(lambda work: choose(work, **{f"sweep_{axis}": [name, values]}))

    def put_values(values: str) -> None:
        put(sweeps.axes(session.work)[axis][0], values)

    return ui.row(
        ui.select(axis.capitalize(), options, name, put, f"sweep-{axis}"),
        ui.entry("Values", values, put_values, f"sweep-{axis}-values", enabled=bool(name)),
    )


def _progress(session: Session, sweep: Sweep, cells: Mapping[Place, Cell]) -> tuple[str, str]:
    count = f"{len(cells)} of {math.prod(map(len, sweep.grid.values()))} cells"
    if sweep.stopped:
        return f"Stopped at {count}", with_labels(sweep.stopped, sweep.fixed.method)
    title = f"{'Fitting' if sweep.cells is None else 'Done'}: {count}"
    if sweeps.is_current(session.work, sweep):
        return title, LEGEND
    return f"{title}, with earlier settings", f"{LEGEND} That restores them."


def _map(session: Session, sweep: Sweep, cells: Mapping[Place, Cell]) -> Element:
    """The first option runs across, and the second upwards."""
    shares = [cell[0] for cell in cells.values() if not isinstance(cell, str)]
    low = min(shares, default=0)
    # Differences under a hundredth are noise, and must not span the colours.
    spread = max(max(shares, default=0) - low, low / 100, 1e-12)

    def open_cell(place: Place) -> None:
        session.do(sweeps.open_cell, sweep, place)
        session.see(tab=SOURCES_TAB)

    def tile(place: Place) -> Element:
        cell, act = cells.get(place), partial(open_cell, place)
        if cell is None:
            return ui.button("", act, enabled=False, css="cell")
        if isinstance(cell, str):
            return ui.text("No fit", with_labels(cell, sweep.fixed.method), "cell refused")
        share, count, converged = cell
        words = f"{100 * share:.2f}%\n{count} source{'s' * (count != 1)}{'' if converged else ' *'}"
        colour = QUALITY[round((share - low) / spread * (len(QUALITY) - 1))]
        return ui.button(words, act, css="cell", style={"background": colour})

    def tick(value: Any) -> Element:
        return ui.text(f"{value:g}" if isinstance(value, float) else str(value), css="tick")

    across, upwards = (*sweep.grid.values(), [""])[:2]
    parts = []
    for y, value in reversed(list(enumerate(upwards))):
        parts += [tick(value), *(tile((x, y)[: len(sweep.grid)]) for x in range(len(across)))]
    labels = [declared(sweep.fixed.method)[name].label for name in sweep.grid]
    corner = ui.remark(
        "\n".join(f"{arrow} {label}" for arrow, label in zip("→↑", labels, strict=False)), "tick"
    )
    template = f"repeat({len(upwards)}, minmax(38px, 1fr)) auto / auto repeat({len(across)}, 1fr)"
    return ui.box("sweep-map", *parts, corner, *map(tick, across), gridTemplate=template)
