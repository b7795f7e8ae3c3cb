"""Which iteration is on the screen, and how far the solver may go."""

import math
import time
from typing import Literal

import xarray as xr

from ..work import edits
from ..work.document import Work
from .runner import Job, Runner
from .solving import Run

# Past this many pixels, a picture of every iteration makes a fit several times as long.
MOST_LIVE_PIXELS = 400_000
# Of such a study, going back pictures only this many iterations before the one that is wanted.
STEPS_BACK = 3
Phase = Literal["starting", "running", "replaying", "paused", "finished", "failed"]


class Playback:
    """Follows the solver, or holds or replays earlier iterations.

    A fit repeats exactly, so iterations that were never pictured are computed again when wanted.
    """

    def __init__(self, runner: Runner, work: Work) -> None:
        self._runner, self._work = runner, work
        self.run: Run | None = None
        self.job: Job | None = None
        self.position: int | None = None  # None is the newest
        self.paused = self._held = False
        self._last: xr.Dataset | None = None
        self._named: tuple[object, ...] = (None, None, None)
        self._begin(is_first=True)

    def follow(self, work: Work, one_by_one: bool) -> None:
        """Go over to this work. A pause holds, so that a new fit can be stepped from its start."""
        before, self._work = self._work, work
        if is_first := work.study is not before.study:
            self.paused, self._last = False, None
        is_lost = work.result is None and self.run is None
        if is_first or work.recipe is not before.recipe or is_lost:
            # Looking back at a finished fit should not hold up the next one.
            self.paused &= before.result is None and work.result is None
            self._begin(is_first, one_by_one)

    @property
    def fitted(self) -> xr.Dataset | None:
        """The solver's last iteration, once it has come to its end."""
        ended = self.run and self.job and self.job.done and not self.job.problem
        return self.run.iterations.newest if self.run and ended else None

    @property
    def shown(self) -> xr.Dataset | None:
        """The current recipe's fit as the screen has it."""
        work, held = self._work, self.run and self.run.iterations
        if self.position is None and work.result is not None:
            return work.result
        if not held or self.error:
            return None
        iteration = held.newest if self.position is None else held.at(self.position)
        if iteration is None or (self.position or 0) > held.length:
            return None
        if self._named[0] is not iteration or self._named[1] is not work:
            self._named = iteration, work, edits.named(work, iteration)
        return self._named[2]  # type: ignore[return-value]

    @property
    def picture(self) -> xr.Dataset | None:
        """What is `shown`, or else the last that was, which must then look stale."""
        if (shown := self.shown) is not None:
            self._last = shown
        return self._last

    @property
    def error(self) -> str:
        return self.job.problem if self.job and self._work.result is None else ""

    @property
    def phase(self) -> Phase:
        if self.error:
            return "failed"
        if self.shown is None:
            return "starting"
        if self.position is None:
            return "running" if self._work.result is None else "finished"
        return "paused" if self.paused else "replaying" if self._replay else "running"

    @property
    def length(self) -> int:
        """Iterations so far."""
        result = self._work.result
        return result.attrs["n_iter"] if result is not None else self.run.count if self.run else 0

    @property
    def iteration(self) -> int:
        return self.length if self.position is None else self.position

    @property
    def waited(self) -> float:
        """Seconds without a first picture."""
        return time.monotonic() - self.run.started if self.run and self.phase == "starting" else 0

    @property
    def is_moving(self) -> bool:
        return self.phase in ("running", "replaying")

    @property
    def is_playing(self) -> bool:
        return self.position is not None and not self.paused and not self.error

    def pause(self) -> None:
        self.seek(self.position or self.length + 1)

    def seek(self, iteration: int) -> None:
        if self._work.result is not None and iteration >= self.length:
            return self.to_end()
        self.position, self.paused, run = max(iteration, 1), True, self.run
        is_passed = run and self.position <= run.count and self.position not in run.iterations.held
        if not run or (self.position < run.each_from and (is_passed or self._is_whole)):
            self._start(1 if self._is_small else self.position - STEPS_BACK)
        self._pace()

    def step(self) -> None:
        self.seek(
            self.run.iterations.after(self.iteration)
            if self._is_whole and self.run
            else self.iteration + 1
        )

    def resume(self) -> None:
        """Play on from here, or from the start if the end is on the screen."""
        if self.phase == "finished":
            self.seek(1)
        self.paused, self._replay = False, self._work.result is not None
        self.position = self.position if self._is_whole else None
        self._pace()

    def to_end(self) -> None:
        self.position, self.paused = None, False
        self._pace()

    def hold(self, held: bool) -> None:
        """Stop the solver for as long as nobody is looking."""
        self._held = held
        self._pace()

    def advance(self) -> None:
        """Move on by one frame of the display."""
        if self.position is None or not self.run:
            return
        held, result = self.run.iterations, self._work.result
        if self.is_playing and self.position < held.length:
            self.position = held.after(self.position)
        if result is not None and self.position >= result.attrs["n_iter"]:
            self.to_end()

    def close(self) -> None:
        if self.run:
            self.run.allow(-1)
        self._runner.drop(Run)
        self.run = self.job = None

    @property
    def _is_whole(self) -> bool:
        return bool(self.run and self.run.each_from < math.inf)

    @property
    def _is_small(self) -> bool:
        return math.prod(self._work.study.sequence.shape[1:]) <= MOST_LIVE_PIXELS

    def _begin(self, is_first: bool, one_by_one: bool = False) -> None:
        work, self._replay, self.position = self._work, False, None
        if is_first:
            self._picture_cost = 0.0
            one_by_one |= self._is_small
        elif self.run:
            self._picture_cost = self.run.picture_cost
        if work.result is not None:
            return self.close()
        self.position = 1 if one_by_one or self.paused else None
        self._start(1 if one_by_one or self.paused else math.inf)

    def _start(self, each_from: float) -> None:
        self.close()
        self.run = Run(self._work.study, self._work.recipe, each_from, self._picture_cost)
        self._pace()
        self.job = self._runner.start(Run, self.run.compute)

    def _pace(self) -> None:
        if self.run:
            limit = self.position or 1 if self.paused else math.inf
            self.run.allow(min(limit, max(self.run.count, 1)) if self._held else limit)
