"""What the user has chosen in the Quantities tab. It is plain JSON, so a workspace keeps it."""

from typing import Any

from .state import State

KEY = "quantities"
RENAL, PET = "Renal", "PET"

Choices = dict[str, Any]


def choices_of(state: State) -> Choices:
    return state.extras.get(KEY, {})


def choose(state: State, **changes: Any) -> None:
    """None takes a choice back."""
    merged = choices_of(state) | changes
    state.extras = state.extras | {KEY: {k: v for k, v in merged.items() if v is not None}}
