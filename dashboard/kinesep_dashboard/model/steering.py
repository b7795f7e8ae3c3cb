"""Edits to the fit on the screen. Each can be undone."""

from collections.abc import Sequence
from functools import partial

import kinesep as ks

from .fit_settings import BLOOD_SOURCE, INITIAL, declared
from .state import State

MOST_UNDOS = 10


def can_continue(state: State) -> bool:
    return INITIAL in declared(state.method)


def rename(state: State, label: int, name: str) -> None:
    result = state.playback.result
    if result is not None and label in result["source"] and _remember(state):
        state.playback.show(ks.name_sources(state.undoable[-1].result, {label: name}))


def merge(state: State, labels: Sequence[int]) -> None:
    if _remember(state):
        state.playback.show_later(partial(ks.merge_sources, state.undoable[-1].result, labels))


def remove(state: State, labels: Sequence[int]) -> None:
    if _remember(state):
        state.playback.show_later(partial(ks.remove_sources, state.undoable[-1].result, labels))


def refit(state: State) -> None:
    """Continue from the sources on the screen."""
    if can_continue(state) and _remember(state):
        state.fit(state.method, state.options, initial=state.undoable[-1].result)


def can_choose_blood(state: State) -> bool:
    return BLOOD_SOURCE in declared(state.method)


def choose_blood(state: State, label: int) -> None:
    """Fit again with this source as the input. Edits and names stay, by continuing from them."""
    if can_choose_blood(state) and _remember(state):
        shown = state.undoable[-1].result
        is_edited = "edits" in shown.attrs or "source_name" in shown
        options = {**state.options, BLOOD_SOURCE: label, "input_function": None}
        state.fit(state.method, options, shown if is_edited else state.options.get(INITIAL))


def restart(state: State) -> None:
    _remember(state)
    state.fit(state.method, state.options)


def undo(state: State) -> None:
    if state.undoable:
        fit, state.undoable = state.undoable[-1], state.undoable[:-1]
        state.restore(fit)


def _remember(state: State) -> bool:
    """False if there is no fit to act on."""
    if fit := state.current_fit:
        state.undoable = (*state.undoable, fit)[-MOST_UNDOS:]
    return fit is not None
