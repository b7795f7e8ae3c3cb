"""Everything that one visitor has chosen. Views read it; controls call its methods."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import param
import xarray as xr

import kinesep as ks

from .deliveries import Deliveries
from .fit_settings import (
    BLOOD_SOURCE,
    INITIAL,
    accepted,
    belongs_to_study,
    cost_of,
    declared,
    iterate,
    iterate_later,
    where,
)
from .playback import Playback
from .reader import Reader, Request
from .shelf import Fit, Shelf
from .study import Study
from .window import Window
from .workspace import Work

SOURCES_TAB, STUDY_TAB = "Sources", "Study"
CINE_FRAMES_PER_SECOND = 10

Opened = tuple[Study, str, dict[str, Any], Iterator[xr.Dataset]]


class State(param.Parameterized):
    study: param.Parameter[Study] = param.Parameter()
    method = param.String()
    options = param.Dict({}, doc="The options that the user has set; the rest are defaults.")
    task = param.Parameter(doc="The response expected in each frame, for signed methods.")
    tab = param.String(SOURCES_TAB)
    painted = param.Boolean(doc="Whether a browser shows the page. Details wait for that.")
    frame = param.Integer(0, doc="The frame under the time cursor.")
    cine = param.Boolean(doc="Whether the time cursor moves by itself in the study's tab.")
    slice_index = param.Integer(0)
    pixel = param.Parameter(doc="Row and column of the inspected pixel.")
    window = param.ClassSelector(class_=Window, default=Window())
    highlight = param.Integer(None, allow_None=True, doc="Label of the source pointed at.")
    threshold = param.Number(2.5, doc="The smallest |z| that a signed map shows.")
    first_course = param.Integer(0, doc="Where the page of signed time courses begins.")
    cost = param.String(doc="A warning, for as long as a slow fit is under way.")
    editing = param.Boolean(doc="Whether the drawer of sources is open.")
    continuing = param.Boolean(doc="Whether a changed prior continues from the last fit.")
    undoable: param.Parameter[tuple[Fit, ...]] = param.Parameter((), doc="Fits before each edit.")
    regions = param.Parameter({}, instantiate=True, doc="Drawn masks, by name.")
    region = param.String(doc="The region whose curve is plotted.")
    background = param.String(doc="The region whose curve is subtracted from that.")
    extras = param.Dict({}, doc="The tabs' own choices, as plain JSON. A workspace keeps them.")

    def __init__(
        self, study: Study, method: str, options: Mapping[str, Any], check: bool = True
    ) -> None:
        """Without `check`, a refusal appears on the page instead of being raised here."""
        snapshots = (iterate if check else iterate_later)(study.sequence, method, **options)
        super().__init__()
        self.playback, self.reader, self.shelf = Playback(), Reader(), Shelf()
        self.deliveries = Deliveries(lambda problem: self.reader.param.update(problem=problem))
        self.closed = False
        self.may_see_paths = True  # false for a visitor from another machine
        self._kept: object = None  # the last run that went on the shelf
        self.untimed: Request | None = None  # reads the study again, if it has no timing
        self._cine_beat = 0
        self.adopt((study, method, dict(options), snapshots))

    @property
    def signed(self) -> bool:
        return ks.METHODS[self.method].signed

    @property
    def current_fit(self) -> Fit | None:
        result = self.playback.result
        return None if result is None else Fit(result, tuple(self.options))

    @property
    def work(self) -> Work:
        """What a workspace keeps, as it is at this moment."""
        run, pinned = self.playback.runner.run, [fit for fit in self.shelf.fits if fit.pinned]
        finished = run.finished and self.playback.result is run.history.newest
        extras = copy.deepcopy(self.extras)
        return Work(self.study, self.current_fit, finished, pinned, self.regions, self.task, extras)

    def set_option(self, name: str, value: Any) -> None:
        """Change one option and fit again. None returns it to its default."""
        option, initial = declared(self.method).get(name), None
        # Other data or another number of sources leave nothing to continue from.
        if self.continuing and option and name != "r_max" and not belongs_to_study(option):
            # During a drag, every step continues from where the drag began.
            unfinished = self.playback.position is None and not self.playback.runner.run.finished
            initial = self.options.get(INITIAL) if unfinished else None
            initial = self.playback.result if initial is None else initial
        options = {**self.options, name: value}
        if initial is None and name != BLOOD_SOURCE:
            options.pop(BLOOD_SOURCE, None)  # in a fresh fit, the same label may be another organ
        self.fit(self.method, options, initial)

    def fit(
        self, method: str, options: Mapping[str, Any], initial: xr.Dataset | None = None
    ) -> None:
        """Fit with these settings, afresh or from `initial`. An option of None is left out."""
        given = {**options, INITIAL: initial if INITIAL in declared(method) else None}
        given = {name: value for name, value in given.items() if value is not None}
        self.playback.start(iterate_later(self.study.sequence, method, **given))
        self._settle_on(method, given, cost_of(self.study.sequence, method, given))

    def set_method(self, method: str) -> None:
        self.fit(method, accepted(method, self.options))

    def reset_options(self) -> None:
        """Return to the defaults, but keep what belongs to this study."""
        self.fit(self.method, self._options_where(belongs_to_study))

    def reset_preparation(self) -> None:
        self.fit(self.method, self._options_where(lambda option: option.group != "prepare"))

    def restore(self, fit: Fit) -> None:
        """Show a finished fit with its settings, without computing it again."""
        self.playback.show(fit.result)
        self._settle_on(fit.method, fit.options)

    def keep_fit(self) -> None:
        """Put the current fit on the shelf, if it has finished."""
        run = self.playback.runner.run
        if run is not self._kept and run.finished and not run.error and run.history.newest:
            self._kept, self.cost = run, ""
            self.shelf.keep(run.history.newest, self.options)

    def adopt(self, opened: Opened, extras: Mapping[str, Any] | None = None) -> None:
        """Go over to another study."""
        study, method, options, snapshots = opened
        # Open on the brightest place during uptake, when most organs are in the picture.
        frame = len(study.times) // 5
        image = np.nan_to_num(study.sequence.values[frame])
        shape = (study.n_slices, *study.plane_shape)
        slice_index, row, column = map(int, np.unravel_index(image.argmax(), shape))
        self.playback.snapshot = self.untimed = None
        self.shelf.refill()
        self.param.update(
            study=study,
            method=method,
            options=options,
            task=None if study.truth is None else study.truth.get("task"),
            frame=frame,
            slice_index=slice_index,
            pixel=(row, column),
            window=Window(),
            highlight=None,
            first_course=0,
            cost=cost_of(study.sequence, method, options),
            undoable=(),
            regions={},
            region="",
            background="",
            extras=dict(extras or {}),
        )
        self.playback.start(snapshots)

    def resume(self, work: Work) -> None:
        """Take up a saved piece of work."""
        fit, method = work.current, work.study.method or ks.DEFAULT_METHOD
        method, options = (fit.method, fit.options) if fit else (method, {})
        ready = fit if work.finished else None
        snapshots = iter(()) if ready else iterate_later(work.study.sequence, method, **options)
        self.adopt((work.study, method, options, snapshots), work.extras)
        self.shelf.refill(work.pinned)
        self.param.update(regions=work.regions, region=next(iter(work.regions), ""), task=work.task)
        if ready:
            self.restore(ready)

    def advance(self) -> None:
        """Take in what the background threads have produced since the last frame."""
        now = time.monotonic()
        self.reader.advance()
        self.deliveries.advance()
        self.playback.advance(now)
        self.keep_fit()
        beat = int(now * CINE_FRAMES_PER_SECOND)
        if self.cine and self.tab == STUDY_TAB and beat != self._cine_beat:
            self._cine_beat, self.frame = beat, (self.frame + 1) % len(self.study.times)

    def close(self) -> None:
        """Stop computing and let go of the history."""
        self.untimed, self._kept, self.undoable = None, None, ()
        self.closed = True
        self.reader.close()
        self.deliveries.close()
        self.shelf.refill()
        self.playback.start(())

    def _options_where(self, wanted: Callable[[ks.Option], bool]) -> dict[str, Any]:
        return where(self.method, self.options, wanted)

    def _settle_on(self, method: str, options: dict[str, Any], cost: str = "") -> None:
        self.param.update(method=method, options=options, cost=cost)
        if self.reader.problem:
            self.reader.dismiss()
