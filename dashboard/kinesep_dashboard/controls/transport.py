"""Pause, step and replay."""

from typing import Any

from .. import style
from ..material import pmui
from ..model.state import State
from ..style import BUTTON
from ..view import View

PLAY_LABELS = {"paused": "Resume", "finished": "Replay"}


class Transport(View):
    shows = ("snapshot", "phase", "computed")
    control = True
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        playback = self.playback
        self._play = pmui.Button(width=76, disable_elevation=True, on_click=self._toggle, **BUTTON)
        self._back = pmui.Button(
            label="Back", variant="outlined", on_click=lambda _: playback.step_back(), **BUTTON
        )
        self._step = pmui.Button(
            label="Step", variant="outlined", on_click=lambda _: playback.step(), **BUTTON
        )
        self._scrubber = style.scrubber("scrubber")
        self.on_input(self._scrubber, playback.seek)
        self.layout = style.row(self._play, self._back, self._step, self._scrubber, height=36)

    def draw(self) -> None:
        playback = self.playback
        phase, empty = playback.phase, playback.result is None
        self._play.param.update(label=PLAY_LABELS.get(phase, "Pause"), disabled=phase == "failed")
        self._back.disabled = playback.iteration <= 1 or playback.computed <= 1
        self._step.disabled = empty or phase == "finished"
        self._scrubber.end = max(playback.computed, 2)
        # The handle stays where it was dropped, even if that iteration has been thinned out.
        self._scrubber.value = min(playback.position or playback.iteration or 1, self._scrubber.end)

    def _toggle(self, _: Any) -> None:
        if self._play.label == "Pause":
            self.playback.pause()
        else:
            self.playback.resume()
