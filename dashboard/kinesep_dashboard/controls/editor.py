"""The drawer in which sources are named, merged and removed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .. import style
from ..island import Island
from ..material import pmui
from ..model import steering
from ..model.state import State
from ..view import Switch, View
from .rows import Rows

WIDTH = 240
REFIT_HELP = "Refit continues from these sources. Restart fits afresh."


class SourceList(View):
    """A row for each source, with its name and a tick box."""

    shows = ("snapshot",)
    control = True

    def __init__(
        self,
        state: State,
        name: str,
        on_tick: Callable[[], None],
        ticked_at_first: bool = False,
        offers_blood: bool = False,
    ) -> None:
        super().__init__(state)
        self._on_tick, self._at_first = on_tick, ticked_at_first
        self._toggled: set[int] = set()
        self._offers_blood = offers_blood
        blood = {"Blood": partial(steering.choose_blood, state)}
        self.layout = self._rows = Rows(name, {"tick": self._tick, "rename": self._rename, **blood})
        state.param.watch(lambda *_: self.reset(), ["study", "options"])

    @property
    def labels(self) -> list[int]:
        snapshot = self.playback.snapshot
        return [] if snapshot is None else snapshot["source"].values.tolist()

    @property
    def ticked(self) -> list[int]:
        return [label for label in self.labels if (label in self._toggled) != self._at_first]

    def reset(self) -> None:
        self._toggled = set()
        self.invalidate()

    def draw(self) -> None:
        named, labels, ticked = self.snapshot_with("source_name"), self.labels, self.ticked
        names = [""] * len(labels) if named is None else named["source_name"].values.tolist()
        self._rows.items = [
            {
                "key": label,
                "name": name,
                "blank": f"Source {label}",
                "colour": style.colour(label),
                "ticked": label in ticked,
                "buttons": ["Blood"]
                * (self._offers_blood and steering.can_choose_blood(self.state)),
            }
            for label, name in zip(labels, names, strict=True)
        ]

    def _tick(self, label: int, ticked: bool) -> None:
        self._toggled = self._toggled - {label} | ({label} if ticked != self._at_first else set())
        self.invalidate()
        self._on_tick()

    def _rename(self, label: int, name: str) -> None:
        steering.rename(self.state, label, name)


class Editor(View):
    shows = ("phase", "method", "undoable", "continuing")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._sources = SourceList(state, "sources", self.invalidate, offers_blood=True)
        self.parts = [self._sources]
        acts: dict[str, Callable[[State], None]] = {
            "Merge": partial(self._edit, steering.merge),
            "Remove": partial(self._edit, steering.remove),
            "Undo": steering.undo,
            "Refit": steering.refit,
            "Restart": steering.restart,
        }
        self._buttons = {
            label: pmui.Button(label=label, on_click=lambda _, act=act: act(state), **style.TINY)
            for label, act in acts.items()
        }
        buttons = list(self._buttons.values())
        self._continuing = pmui.Checkbox(
            label="Continue from the fit when a prior changes",
            css_classes=["continuing"],
            **style.FIELD,
        )
        self.on_input(self._continuing, lambda on: state.param.update(continuing=on))
        self._help = style.remark("")
        self.layout = style.card(
            style.heading("Sources", "Type a name, then Enter"),
            self._sources,
            style.remark("Tick sources to merge or remove them. Blood makes one the input."),
            style.row(*buttons[:3], margin=(6, 0, 14, 0)),
            self._help,
            style.row(*buttons[3:], margin=(6, 0)),
            self._continuing,
        )
        self.layout.styles = {**self.layout.styles, "overflow-y": "auto"}

    def _edit(self, edit: Callable[..., Any], state: State) -> None:
        edit(state, self._sources.ticked)
        self._sources.reset()

    def draw(self) -> None:
        state, ticked = self.state, len(self._sources.ticked)
        ready = self.playback.phase in ("finished", "paused")
        continues = steering.can_continue(state)
        possible = {
            "Merge": ready and ticked > 1,
            "Remove": ready and 0 < ticked < len(self._sources.labels),
            "Undo": bool(state.undoable),
            "Refit": ready and continues,
        }
        for label, enabled in possible.items():
            self._buttons[label].disabled = not enabled
        self._continuing.param.update(value=state.continuing, disabled=not continues)
        words = REFIT_HELP if continues else "This method cannot continue from a fit."
        self._help.object = style.captioned("", words)


class Drawer(Switch):
    shows = ("editing",)
    ahead = ("editor",)

    def __init__(self, state: State) -> None:
        holder = Island(width=WIDTH, sizing_mode="stretch_height", margin=(0, 0, 0, style.GAP))
        super().__init__(state, holder)
        self.button = pmui.Button(
            label="Edit sources",
            disable_elevation=True,
            width=104,
            on_click=lambda _: state.param.update(editing=not state.editing),
            **style.BUTTON,
        )
        self.place()

    def build(self, name: str) -> View:
        return Editor(self.state)

    def draw(self) -> None:
        self.show_only(self.ahead if self.state.editing else ())

    def place(self) -> None:
        self._holder.styles = {"display": "flex" if self.parts else "none"}
        self.button.variant = "contained" if self.parts else "outlined"
        if self._built and not self._holder.objects:
            self._holder.extend(self._built.values())
