"""What went wrong or is unclear, with the buttons that settle it."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from typing import Any

import panel as pn

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.files import without_names
from ..model.state import SOURCES_TAB, State
from ..view import View

MOST_BUTTONS = 12
PROBLEM_COLOUR, QUESTION_COLOUR = "#D55E00", "#0072B2"


class Prompt(View):
    shows = ("error", "problem", "question", "cost")
    control = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.layout = self._banners = pn.Column(**style.WIDE)

    def draw(self) -> None:
        reader, error = self.state.reader, self.playback.error
        banners = []
        if reader.question:
            banners.append(self._ask(reader.question))
        if reader.problem:
            problem = escape(self._discreet(reader.problem))
            banners.append(_banner("problem", problem, {"Close": reader.dismiss}))
        if self.state.cost and not error:
            banners.append(_banner("cost", style.captioned("A slow fit", self.state.cost), {}))
        if error:
            switches = {
                f"Use {ks.METHODS[name].title}": partial(self._switch, name)
                for name in self.playback.runner.run.suitable_methods
            }
            banners.append(_banner("problem", escape(error), switches))
        self._banners.objects = banners

    def _ask(self, needed: ks.ChoiceNeeded) -> pn.Column:
        reader, subject = self.state.reader, needed.argument.replace("_", " ")
        html = style.captioned(f"Choose the {subject}", self._discreet(needed.reason))
        answers: dict[str, Callable[[], object]] = {}
        for number, choice in enumerate(needed.choices, 1):
            shown = self._discreet(choice)
            answers[shown if shown == choice else f"{number}: {shown}"] = partial(
                reader.answer, choice
            )
        if len(answers) <= MOST_BUTTONS:
            return _banner("question", html, {**answers, "Cancel": reader.dismiss})
        menu = pmui.Select(label=subject.capitalize(), options=["", *answers], **style.FIELD)
        menu.param.watch(lambda event: event.new and answers[event.new](), "value")
        return _banner("question", html, {"Cancel": reader.dismiss}, menu)

    def _discreet(self, text: str) -> str:
        request = self.state.reader.request
        if self.state.may_see_paths or not (request and request.path):
            return text
        return without_names(text, request.path)

    def _switch(self, method: str) -> None:
        self.state.set_method(method)
        self.state.tab = SOURCES_TAB


def _banner(kind: str, html: str, actions: Mapping[str, Callable[[], object]], *more: Any) -> Any:
    buttons = [
        pmui.Button(label=label, on_click=lambda _, act=act: act(), **{**style.TINY, "margin": 0})
        for label, act in actions.items()
    ]
    colour = PROBLEM_COLOUR if kind == "problem" else QUESTION_COLOUR
    styles = {
        "background": f"{colour}24",
        "border-left": f"4px solid {colour}",
        "border-radius": "4px",
        "padding": "8px 12px",
        "gap": "6px",
    }
    row = [pn.FlexBox(*buttons, gap=f"{style.GAP}px")] if buttons else []
    place = {"css_classes": [kind], "margin": (0, 0, style.GAP, 0), **style.WIDE}
    return pn.Column(style.text(html), *more, *row, styles=styles, **place)
