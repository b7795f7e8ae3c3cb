"""One pass of the solver over a recipe."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import kinesep as ks

from ..work.document import Recipe
from ..work.study import Study
from .iterations import Iterations

# Most fits end sooner than this, and a picture on the way would only hold up the last.
FIRST_PICTURE_SECONDS = 0.2
PICTURE_SECONDS = 1 / 26


class _Abandoned(Exception):
    pass


class Run:
    """It owns its pictures, so those of an abandoned fit can never reach the screen."""

    def __init__(self, study: Study, recipe: Recipe, each_from: float, picture_cost: float) -> None:
        """Before iteration `each_from`, it pictures only as many as cost it little."""
        self.study, self.recipe, self.each_from = study, recipe, each_from
        self.iterations = Iterations()
        self.count = 0  # iterations computed
        self.picture_cost, self._spent = picture_cost, 0.0  # seconds of this thread's own time
        self.started = self._asked = time.monotonic()
        self._due = self.started + self._rest(FIRST_PICTURE_SECONDS, 15) * bool(picture_cost)
        self._limit: float = math.inf
        self._changed = threading.Condition()

    def allow(self, iterations: float) -> None:
        """Let it compute up to this many in all. Below zero, it ends."""
        with self._changed:
            self._limit = iterations
            self._changed.notify_all()

    def compute(self) -> Iterator[None]:
        sequence, recipe = self.study.sequence, self.recipe
        with suppress(_Abandoned):
            every = self._is_wanted
            for fit in ks.iterate(
                sequence, recipe.method, every=every, warn=False, **recipe.options
            ):
                self.iterations.append(fit)
                if fit.attrs["n_iter"] > self.count:  # only the last comes unasked
                    self.count = fit.attrs["n_iter"]
                    return
                self.picture_cost = time.thread_time() - self._spent
                self._due = self._asked + self._rest(PICTURE_SECONDS, 3)
                yield
                with self._changed:
                    self._changed.wait_for(lambda: not 0 <= self._limit <= self.count)

    def _is_wanted(self) -> bool:
        if self._limit < 0:
            raise _Abandoned
        self.count, self._asked = self.count + 1, time.monotonic()
        self._spent = time.thread_time()
        return self.count >= min(self.each_from, self._limit) or self._asked >= self._due

    def _rest(self, least: float, most_pictures: float) -> float:
        """The dearer a picture, the longer the wait: at most the time of that many pictures."""
        return max(least, min(3000 * self.picture_cost**3, most_pictures * self.picture_cost))
