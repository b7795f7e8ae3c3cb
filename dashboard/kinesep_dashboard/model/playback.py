"""Which iteration is on the screen, and how far the solver may run ahead of it."""

import math
from collections.abc import Callable, Iterable

import param
import xarray as xr

from .runner import Run, Runner

# A restart usually has a picture sooner than this; dimming at once would only flicker.
STALE_AFTER_SECONDS = 0.15


class Playback(param.Parameterized):
    """Follows the solver, or holds or replays earlier iterations."""

    snapshot = param.Parameter(doc="The iteration on the screen. It outlives a restart briefly.")
    phase: param.Selector[str] = param.Selector(
        objects=["starting", "running", "replaying", "paused", "finished", "failed"]
    )
    stale = param.Boolean(doc="The snapshot belongs to earlier settings and must look like it.")
    error = param.String(doc="Why the current settings give no fit.")
    computed = param.Integer(0, doc="Iterations of the current fit so far.")
    waited = param.Integer(0, doc="Whole seconds spent waiting for the first iteration.")

    def __init__(self) -> None:
        super().__init__()
        self.runner = Runner()
        self.on_screen = False
        self.seen: Run | None = None  # the run that a browser has lately confirmed painting
        self._paused = False
        self._replaying = False
        self.position: int | None = None  # None follows the solver

    @property
    def result(self) -> xr.Dataset | None:
        run = self.runner.run
        if run.error:
            return None
        return run.history.newest if self.position is None else run.history.at(self.position)

    @property
    def iteration(self) -> int:
        result = self.result
        return 0 if result is None else result.attrs["n_iter"]

    @property
    def moving(self) -> bool:
        return self.phase in ("starting", "running", "replaying")

    def start(self, snapshots: Iterable[xr.Dataset]) -> None:
        """Replace the fit. A pause holds, so that a new fit can be stepped from its start."""
        self.position, self._replaying = 1 if self._paused else None, False
        self.runner.start(snapshots)
        self.pace()

    def show(self, result: xr.Dataset) -> None:
        """Replace the fit with one that is finished already."""
        self.position, self._paused, self._replaying = None, False, False
        self.runner.run = Run((), finished=True)
        self.runner.run.history.append(result)
        self.phase = "starting"  # so that whatever waits for a fit to finish hears of this one

    def show_later(self, compute: Callable[[], xr.Dataset]) -> None:
        """The same, for a result that the worker has yet to compute."""
        self._paused = False
        self.start(compute() for _ in range(1))

    def pause(self) -> None:
        self._paused = True
        self.seek(max(self.iteration, 1))

    def seek(self, iteration: int) -> None:
        self.position = iteration
        # Looking back at a finished fit should not hold up the next one.
        self._paused = self._paused or not self.runner.run.finished
        self._replaying = False
        self.pace()

    def step(self) -> None:
        self.seek(self.runner.run.history.after(self.iteration))

    def step_back(self) -> None:
        self.seek(max(self.iteration - 1, 1))

    def resume(self) -> None:
        """Play on from here, or from the start if the end is on the screen."""
        if self.phase == "finished":
            self.position = 0
        self._paused, self._replaying = False, True
        self.pace()

    def finish(self) -> None:
        """Block until the fit has ended, and go to its end."""
        self._paused, self.position = False, None
        self.runner.finish()

    def pace(self) -> None:
        """Tell the solver how far to go.

        On a screen it goes past its first picture only while the browser confirms painting them.
        So a closed tab costs nothing, and during a drag the processor goes to the repaints.
        """
        if self._paused:
            self.runner.allow(self.position or 1)
        else:
            unseen = self.on_screen and self.seen is not self.runner.run
            self.runner.allow(1 if unseen else math.inf)

    def advance(self, now: float) -> None:
        """Move on by one frame of the display."""
        run = self.runner.run
        finished, computed = run.finished, run.history.length
        if self.position is not None and self._replaying:
            following = run.history.after(self.position)
            self.position = following if following < computed else None
        result = self.result
        waited = now - run.started if result is None else 0
        if result is None:
            phase = "failed" if run.error else "starting"
        elif finished and result is run.history.newest:
            phase = "finished"
        elif self.position is None:
            phase = "running"
        else:
            phase = "replaying" if self._replaying else "paused"
        expected = max(waited, self.runner.first_seconds) if phase == "starting" else 0
        stale = phase == "failed" or expected > STALE_AFTER_SECONDS
        self.param.update(
            phase=phase, computed=computed, stale=stale, waited=int(waited), error=run.error
        )
        if result is not None and result is not self.snapshot:
            self.snapshot = result
