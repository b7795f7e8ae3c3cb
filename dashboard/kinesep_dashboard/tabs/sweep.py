"""Chooses a sweep, shows its map, and opens its cells."""

import math
import threading
from importlib import import_module
from typing import Any

import panel as pn
from bokeh import events

import kinesep as ks

from .. import style
from ..island import plot_island
from ..material import pmui
from ..model.background import Background
from ..model.fit_settings import INITIAL
from ..model.state import SOURCES_TAB, State
from ..model.sweep import Place, SweepRun
from ..model.sweep_values import parsed, suggested, sweepable
from ..view import View

NOTHING = "none"
INTRODUCTION = (
    "Fits the study once for each combination of these values. All other settings stay as in the "
    "sidebar; a crop to one organ makes it quicker."
)
LEGEND = (
    "Each cell gives the share of the study left unexplained (stronger blue is less) and the "
    "sources kept; * did not converge. Click a cell to open its fit."
)


class Axis:
    """An option and its values."""

    def __init__(self, name: str, label: str) -> None:
        self.option = pmui.Select(label=label, css_classes=[f"sweep-{name}"], **style.FIELD)
        self.values = pmui.TextInput(
            label="Values", css_classes=[f"sweep-{name}-values"], **style.FIELD
        )
        self._offered: dict[str, ks.Option] = {}
        self.option.param.watch(self._suggest, "value")

    def offer(self, options: dict[str, ks.Option], first: str, optional: bool) -> None:
        self._offered = options
        names = {"Nothing": NOTHING} if optional else {}
        names |= {f"{option.label} ({name})": name for name, option in options.items()}
        self.option.param.update(options=names, value=first)
        self._suggest()

    def chosen(self) -> dict[str, list[Any]]:
        option = self._offered.get(self.option.value)
        return {option.name: parsed(option, self.values.value)} if option else {}

    def _suggest(self, *_: Any) -> None:
        option = self._offered.get(self.option.value)
        self.values.param.update(value=suggested(option) if option else "", disabled=not option)


class Sweep(View):
    shows = ("study", "method", "options")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.run: SweepRun | None = None
        self.across, self.upwards = Axis("across", "Across"), Axis("upwards", "Upwards")
        self._method = self._refusal = ""
        self._drawing = Background(self.invalidate)
        self.map: Any = None
        self._button = pmui.Button(
            width=110, disable_elevation=True, on_click=lambda _: self._press(), **style.BUTTON
        )
        self.status = style.text(css_classes=["sweep-status"], align="center", min_height=36)
        self._holder = pn.Column(**style.FILL)
        # The map needs HoloViews, which takes a second to import.
        threading.Thread(target=import_module, args=["kinesep_dashboard.views"]).start()
        self.layout = style.card(
            style.text(style.captioned("Sweep", INTRODUCTION), margin=(0, 2, 6, 2)),
            style.row(self.across.option, self.across.values),
            style.row(self.upwards.option, self.upwards.values),
            style.row(self._button, self.status),
            self._holder,
        )

    def start(self) -> None:
        self.cancel()
        self.run, self._refusal = None, ""
        try:
            if self.across.option.value == self.upwards.option.value:
                raise ks.InputError("choose two different options")
            grid = self.across.chosen() | self.upwards.chosen()
            self.run = SweepRun(self.state, grid, self.invalidate)
        except ks.InputError as refusal:
            self._refusal = str(refusal)

    def cancel(self) -> None:
        if self.run and self.run.running:
            self.run.cancelled = True
        self.invalidate()

    def open_cell(self, place: Place) -> None:
        state, run = self.state, self.run
        if run and run.study is state.study and place in run.cells:
            options = run.options_at(place)
            state.fit(run.method, options, options.get(INITIAL))
            state.tab = SOURCES_TAB

    def draw(self) -> None:
        if self.run and self.run.study is not self.state.study:
            self.run = None
        if self._method != self.state.method:
            self._method = self.state.method
            options = sweepable(self._method)
            sliders = [name for name, option in options.items() if option.slider]
            first, second = [*(sliders or list(options)[:1]), NOTHING][:2]
            self.across.offer(options, first, optional=False)
            self.upwards.offer(options, second, optional=True)
        running = bool(self.run and self.run.running)
        self._button.label = "Cancel sweep" if running else "Run sweep"
        self.status.object = style.captioned(*self._progress())
        self._draw_map()

    def _press(self) -> None:
        (self.cancel if self.run and self.run.running else self.start)()

    def _progress(self) -> tuple[str, str]:
        run = self.run
        if run is None:
            return ("Cannot sweep", self._refusal) if self._refusal else ("", "")
        count = f"{len(run.cells)} of {math.prod(map(len, run.grid.values()))} cells"
        if run.problem:
            return f"Stopped at {count}", run.problem
        title = "Cancelled at" if run.cancelled else "Fitting:" if run.running else "Done:"
        if INITIAL in run.fixed:
            count += ", each continued from one fit and its sources"
        if run.is_current():
            return f"{title} {count}", LEGEND
        return f"{title} {count}, with earlier settings", f"{LEGEND} That restores them."

    def _draw_map(self) -> None:
        live = self._drawing.request(_live_map, self.run).value if self.run else None
        # Until the next map is ready the last stays, emptied: replacing it takes a while.
        if self.map:
            self.map.show(self.run.cells if self.run and live is self.map else {})
        if live and self.run and live is not self.map:
            self.map = live
            live.show(self.run.cells)
            self._holder.objects = [self._pane(live.figure)]
        self._holder.visible = self.run is not None

    def _pane(self, figure: Any) -> pn.Column:
        figure.update(name="sweep_plot", styles={"cursor": "pointer", **style.SHRINK})
        figure.on_event(events.Tap, self._tap)
        return plot_island(figure)

    def _tap(self, event: Any) -> None:
        if self.run:
            self.open_cell((round(event.x), round(event.y))[: len(self.run.grid)])


def _live_map(run: SweepRun) -> Any:
    from ..views.sweeps import LiveMap

    labels = {option.name: option.label for option in ks.METHODS[run.method].options}
    return LiveMap({f"{labels[name]} ({name})": values for name, values in run.grid.items()})
