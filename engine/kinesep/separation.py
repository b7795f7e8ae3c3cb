"""`separate` and `iterate`: the one boundary between labelled data and the methods' arrays."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xarray as xr

from kinesep._version import __version__
from kinesep.errors import ConvergenceWarning, SlowFitWarning
from kinesep.methods import common_options as common
from kinesep.methods.interface import Method, Step
from kinesep.methods.option_help import with_options
from kinesep.methods.registry import DEFAULT_METHOD, method_named
from kinesep.numerics.threads import at_work, serial_blas
from kinesep.options import resolve
from kinesep.prepare.chain import Chain
from kinesep.prepare.signed import prepare_signed
from kinesep.prepare.tracer import prepare_tracer
from kinesep.prepare.tracer_study import SOUND
from kinesep.sequence import as_sequence, originals_of, study_attrs

_SLOW_SECONDS = 15


@with_options
def separate(sequence: Any, method: str = DEFAULT_METHOD, **options: Any) -> xr.Dataset:
    """Separate a study into source images and their curves.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    method : str
        A name in `METHODS`.
    **options
        The method's options, listed under Other Parameters.

    Returns
    -------
    Dataset
        `images(source, ...)`, each with a peak of 1, and `curves(source, time)` in the study's
        units, so that `xr.dot(images, curves, dim="source")` is the fitted study. Convolution
        methods add `input_function` and `kernels`, and Bayesian ones standard deviations. Its
        `attrs` hold the options with their settled values, `converged` and `notes`.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs(), r_max=5)
    >>> result.images.shape, result.converged
    ((3, 50, 50), True)
    """
    sequence = as_sequence(sequence)
    _warn_if_slow(sequence, method, options)
    return _warned(separate_quietly(sequence, method, **options))


def _warned(result: xr.Dataset) -> xr.Dataset:
    if not result.converged and result.options["tol"] > 0:
        warnings.warn(
            f"{result.method} had not settled after {result.n_iter} iterations; "
            "raise max_iter or tol",
            ConvergenceWarning,
            stacklevel=3,
        )
    return result


def separate_prepared(chain: Chain[Any], method: Method, fitted: xr.DataArray) -> xr.Dataset:
    """For a problem that no single study gave. `fitted` lends the result its labels."""
    with serial_blas():
        return _warned(_Fit(chain, method, fitted, originals_of(fitted)).finished())


def separate_quietly(sequence: Any, method: str = DEFAULT_METHOD, **options: Any) -> xr.Dataset:
    """`separate`, for callers that report on convergence themselves."""
    with serial_blas():  # held throughout, to save switching it for each step
        return _started(sequence, method, options).finished()


@with_options
def iterate(
    sequence: Any,
    method: str = DEFAULT_METHOD,
    *,
    every: float | Callable[[], bool] = 0,
    warn: bool = True,
    **options: Any,
) -> Iterator[xr.Dataset]:
    """What `separate` returns, after each iteration. Bad input raises here, before the first.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    method : str
        A name in `METHODS`.
    every : float or function
        Seconds for which the fit runs on between two results, since a result costs more than an
        iteration. The first and the last are always given. Or a function that is called after each
        iteration but the last, and says whether its result is wanted.
    warn : bool
        Whether a fit that will be slow gives a `SlowFitWarning`.
    **options
        The method's options, listed under Other Parameters.

    Returns
    -------
    iterator of Dataset
        Stop iterating to cancel the fit.

    Examples
    --------
    >>> import kinesep as ks
    >>> [fit.n_iter for fit in ks.iterate(ks.phantoms.three_discs(), max_iter=3)]
    [1, 2, 3]
    """
    sequence = as_sequence(sequence)
    if warn:
        _warn_if_slow(sequence, method, options)
    return _started(sequence, method, options).results(every)


def cost_warning(sequence: Any, method: str = DEFAULT_METHOD, **options: Any) -> str:
    """How long a slow fit will take, and a quicker way.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    method : str
        A name in `METHODS`.
    **options
        Options of the fit, as for `separate`.

    Returns
    -------
    str
        Empty for a fit that should take under 15 seconds.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.cost_warning(ks.phantoms.three_discs(), "s-bss-vecdc")
    ''
    """
    chosen, sequence = method_named(method), as_sequence(sequence)
    resolved = resolve(chosen.options, options, method)
    if chosen.cost is None:
        return ""
    frames = sequence["time"].sel(time=slice(*resolved[common.TIME_RANGE] or [None])).size
    pixels = (
        sequence[0].size if (mask := resolved[common.MASK]) is None else int(np.count_nonzero(mask))
    )
    seconds, quicker = chosen.cost(frames, pixels // resolved[common.BINNING] ** 2, resolved)
    if seconds < _SLOW_SECONDS:
        return ""
    length = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{round(seconds, -1):.0f} seconds"
    return f"{method} will take roughly {length} on this study. {quicker}."


def _warn_if_slow(sequence: Any, method: str, options: dict[str, Any]) -> None:
    if message := cost_warning(sequence, method, **options):
        warnings.warn(message, SlowFitWarning, stacklevel=3)


def warm_up(method: str = DEFAULT_METHOD) -> None:
    """Compile or load a method's loops now, so that the first fit starts at once.

    Parameters
    ----------
    method : str
        A name in `METHODS`.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.warm_up("bss+")
    """
    # Large enough to take the paths that a real study takes.
    study = np.random.default_rng(0).random((48, 8, 8), np.float32)
    separate(study, method, r_max=3, max_iter=2, tol=0)


def _started(sequence: Any, method: str, options: dict[str, Any]) -> "_Fit":
    chosen, sequence = method_named(method), as_sequence(sequence)
    resolved = resolve(chosen.options, options, method)
    with at_work():
        chain: Chain[Any] = (prepare_signed if chosen.signed else prepare_tracer)(
            sequence, resolved
        )
    originals = originals_of(sequence, *options.values())
    return _Fit(chain, chosen, chain.study.selection.sequence, originals)


class _Fit:
    def __init__(
        self, chain: Chain[Any], method: Method, fitted: xr.DataArray, originals: Any
    ) -> None:
        self.chain, self.method, self.options = chain, method, chain.options
        self._fitted, self._originals = fitted, originals
        with at_work():
            self._steps = method.start(chain.study.problem, self.options)
        self._changes: list[float] = []
        self._counts: list[int] = []

    def steps(self) -> Iterator[Step]:
        for _ in range(self.options[common.MAX_ITER]):
            with at_work():
                step = next(self._steps)
            self._changes.append(step.change)
            self._counts.append(step.n_sources)
            yield step
            if step.converged:
                return

    def finished(self) -> xr.Dataset:
        (last,) = deque(self.steps(), maxlen=1)
        return self.result(last)

    def results(self, every: float | Callable[[], bool]) -> Iterator[xr.Dataset]:
        due = time.monotonic()
        is_wanted = every if callable(every) else lambda: time.monotonic() >= due
        for count, step in enumerate(self.steps(), 1):
            if step.converged or count == self.options[common.MAX_ITER] or is_wanted():
                yield self.result(step)
                due = time.monotonic() + (0 if callable(every) else every)

    def result(self, step: Step) -> xr.Dataset:
        with at_work():
            snapshot = step.snapshot()
        variables = self.chain.restore(snapshot)
        iterations, sequence = len(self._changes), self._fitted
        result = xr.Dataset(
            variables
            | {
                "iteration": xr.Variable("iteration", np.arange(1, iterations + 1)),
                "change": xr.Variable("iteration", np.array(self._changes)),
                "n_sources": xr.Variable("iteration", np.array(self._counts)),
            },
            coords=sequence.drop_vars(SOUND, errors="ignore").coords,
            attrs={
                **study_attrs(sequence.attrs),
                "method": self.method.name,
                "options": self.options.recorded({**self.chain.settled, **snapshot.settled}),
                "version": __version__,
                "n_iter": iterations,
                "converged": bool(step.converged),
                "notes": [*self.chain.notes, *snapshot.notes],
            },
        )
        result.encoding = dict(self._originals)
        return result.set_coords("source_name") if "source_name" in result else result
