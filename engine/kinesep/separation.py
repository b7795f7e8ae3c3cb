"""`separate` and `iterate`: the one boundary between labelled data and the methods' arrays."""

import time
import warnings
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from kinesep._version import __version__
from kinesep.errors import ConvergenceWarning, SlowFitWarning
from kinesep.methods.interface import Step
from kinesep.methods.registry import DEFAULT_METHOD, method_named
from kinesep.numerics.threads import serial_blas
from kinesep.options import resolve
from kinesep.prepare.signed import SignedPreparation
from kinesep.prepare.tracer import TracerPreparation
from kinesep.sequence import as_sequence, originals_of, study_attrs

_SLOW_SECONDS = 15


def separate(sequence: Any, method: str = DEFAULT_METHOD, **options: Any) -> xr.Dataset:
    """Separate a study into source images and their curves.

    `sequence` is a DataArray with a `time` dimension, or an array with time first.
    `METHODS[method].options` lists the options. In the result,
    `xr.dot(images, curves, dim="source")` is the fitted sequence.
    """
    sequence = as_sequence(sequence)
    _warn_if_slow(sequence, method, options)
    result = separate_quietly(sequence, method, **options)
    if not result.converged and result.options["tol"] > 0:
        warnings.warn(
            f"{method} had not settled after {result.n_iter} iterations; raise max_iter or tol",
            ConvergenceWarning,
            stacklevel=2,
        )
    return result


def separate_quietly(sequence: Any, method: str = DEFAULT_METHOD, **options: Any) -> xr.Dataset:
    """`separate`, for callers that report on convergence themselves."""
    with serial_blas():
        fit = _Fit(sequence, method, options)
        (last,) = deque(fit.steps(), maxlen=1)
        return fit.result(last)


def iterate(
    sequence: Any, method: str = DEFAULT_METHOD, *, every: float = 0, **options: Any
) -> Iterator[xr.Dataset]:
    """What `separate` returns, after each iteration. Bad input raises here, before the first.

    On a large study that Dataset costs more than the iteration. With `every`, the fit runs on for
    so many seconds between two of them; the first and the last are always given.
    """
    sequence = as_sequence(sequence)
    _warn_if_slow(sequence, method, options)
    return _Fit(sequence, method, options).results(every)


def cost_warning(sequence: Any, method: str = DEFAULT_METHOD, **options: Any) -> str:
    """How long a slow fit will take, and a quicker way; empty for a fit that is not slow."""
    chosen, sequence = method_named(method), as_sequence(sequence)
    resolved = resolve(chosen.options, options, method)
    if chosen.cost is None:
        return ""
    frames = sequence["time"].sel(time=slice(*resolved["time_range"] or [None])).size
    pixels = sequence[0].size if resolved["mask"] is None else np.count_nonzero(resolved["mask"])
    seconds, quicker = chosen.cost(frames, pixels // resolved["binning"] ** 2, resolved)
    if seconds < _SLOW_SECONDS:
        return ""
    length = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{round(seconds, -1):.0f} seconds"
    return f"{method} will take roughly {length} on this study. {quicker}."


def _warn_if_slow(sequence: Any, method: str, options: dict[str, Any]) -> None:
    if message := cost_warning(sequence, method, **options):
        warnings.warn(message, SlowFitWarning, stacklevel=3)


def warm_up(method: str = DEFAULT_METHOD) -> None:
    """Compile or load a method's loops now, so that the first fit starts at once."""
    # Large enough to take the paths that a real study takes.
    study = np.random.default_rng(0).random((48, 8, 8), np.float32)
    separate(study, method, r_max=3, max_iter=2, tol=0)


class _Fit:
    def __init__(self, sequence: Any, method: str, options: dict[str, Any]) -> None:
        self.method = method_named(method)
        self.options = resolve(self.method.options, options, method)
        sequence = as_sequence(sequence)
        self._originals = originals_of(sequence, *options.values())
        with serial_blas():
            prepare = SignedPreparation if self.method.signed else TracerPreparation
            self.preparation = prepare(sequence, self.options)
            self._steps = self.method.start(self.preparation.problem, self.options)
        self._changes: list[float] = []
        self._counts: list[int] = []

    def steps(self) -> Iterator[Step]:
        for _ in range(self.options["max_iter"]):
            with serial_blas():
                step = next(self._steps)
            self._changes.append(step.change)
            self._counts.append(step.n_sources)
            yield step
            if step.converged:
                return

    def results(self, every: float) -> Iterator[xr.Dataset]:
        due = time.monotonic()
        for count, step in enumerate(self.steps(), 1):
            if step.converged or count == self.options["max_iter"] or time.monotonic() >= due:
                yield self.result(step)
                due = time.monotonic() + every

    def result(self, step: Step) -> xr.Dataset:
        with serial_blas():
            snapshot = step.snapshot()
        variables = self.preparation.restore(snapshot)
        iterations, kept = len(self._changes), self.preparation.selection.sequence.attrs
        result = xr.Dataset(
            variables
            | {
                "source": xr.Variable("source", snapshot.labels),
                "iteration": xr.Variable("iteration", np.arange(1, iterations + 1)),
                "change": xr.Variable("iteration", np.array(self._changes)),
                "n_sources": xr.Variable("iteration", np.array(self._counts)),
            },
            coords=self.preparation.selection.sequence.coords,
            attrs={
                **study_attrs(kept),
                "method": self.method.name,
                "options": dict(self.options),
                "version": __version__,
                "n_iter": iterations,
                "converged": bool(step.converged),
                "notes": [*self.preparation.notes, *snapshot.notes],
            },
        )
        result.encoding = dict(self._originals)
        return result.set_coords("source_name") if "source_name" in result else result
