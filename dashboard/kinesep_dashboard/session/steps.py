"""The work, with what came before it and what was undone."""

import time
from dataclasses import dataclass, replace

from ..work.document import Work

MOST_STEPS = 100
BUDGET_BYTES = 2**30
# Changes from one control that follow each other this closely are one drag, and one step.
GESTURE_SECONDS = 0.6


@dataclass(frozen=True)
class Steps:
    now: Work
    past: tuple[Work, ...] = ()
    future: tuple[Work, ...] = ()
    gesture: tuple[str, float] = ("", 0)
    saved: bool = True  # whether nothing has been changed since a workspace was opened or saved

    def then(self, work: Work, gesture: str = "") -> "Steps":
        moment, (last, when) = time.monotonic(), self.gesture
        goes_on = gesture and gesture == last and moment - when < GESTURE_SECONDS
        past = self.past if goes_on else _affordable((*self.past, self.now)[-MOST_STEPS:])
        return Steps(work, past, (), (gesture, moment), saved=False)

    def amended(self, work: Work) -> "Steps":
        """With what was computed for the work, which is no step of the user's."""
        return replace(self, now=work)

    def undone(self) -> "Steps":
        if not self.past:
            return self
        return Steps(self.past[-1], self.past[:-1], (self.now, *self.future), saved=False)

    def redone(self) -> "Steps":
        if not self.future:
            return self
        return Steps(self.future[0], (*self.past, self.now), self.future[1:], saved=False)


def _affordable(past: tuple[Work, ...]) -> tuple[Work, ...]:
    """The latest steps whose studies and fits stay within the budget, and always the last."""
    sizes: dict[int, int] = {}
    for kept, work in enumerate(reversed(past)):
        sizes[id(work.study)] = work.study.sequence.nbytes
        sizes |= {id(f.result): f.result.nbytes for f in work.fits if id(f.result) not in sizes}
        if kept and sum(sizes.values()) > BUDGET_BYTES:
            return past[-kept:]
    return past
