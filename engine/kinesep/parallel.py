"""Many independent jobs, on local cores or on a Dask cluster.

Not joblib: it starts workers at once, which takes longer than a small sweep, and stops if one dies.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import ExitStack
from typing import Any, TypeVar

from kinesep.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Starting worker processes takes a few seconds, so less work than this is done sooner without.
_WORTH_WORKERS = 6.0
_ATTEMPTS = 3
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def completed(
    job: Callable[[Item], Outcome], items: Sequence[Item], executor: Any = None
) -> Iterator[tuple[int, Outcome]]:
    """Each item's index and outcome, as it finishes. Closing the iterator cancels the rest.

    `executor` is a `concurrent.futures` executor, a Dask client or a Dask scheduler's address.
    Without one, jobs run here until it is plain that the rest is worth a process for each core.
    """
    waiting, began = dict(enumerate(items)), 0.0
    while waiting and executor is None:
        index = next(iter(waiting))
        yield index, job(waiting.pop(index))
        # The first job is not timed, since it also loads the compiled loops.
        began = began or time.perf_counter()
        if index and (time.perf_counter() - began) / index * len(waiting) > _WORTH_WORKERS:
            break
    for attempt in range(1, _ATTEMPTS + 1):
        if not waiting:
            return
        with ExitStack() as stack:
            pool = _executor(executor, stack)
            futures = {pool.submit(_alone, job, item): index for index, item in waiting.items()}
            try:
                for future in as_completed(futures):
                    index = futures.pop(future)
                    outcome = future.result()
                    del waiting[index]
                    yield index, outcome
            except BrokenExecutor:
                # A local worker was killed; the pool is made anew. Dask sees to this itself.
                if executor is not None or attempt == _ATTEMPTS:
                    raise
            finally:
                for future in futures:
                    future.cancel()


def _alone(job: Callable[[Item], Outcome], item: Item) -> Outcome:
    from kinesep.numerics.threads import sharing_cores

    token = sharing_cores.set(True)
    try:
        return job(item)
    finally:
        sharing_cores.reset(token)


def _executor(given: Any, stack: ExitStack) -> Executor:
    if given is None:
        from loky import get_reusable_executor

        return get_reusable_executor(timeout=60, env=_ONE_THREAD)
    if isinstance(given, str):
        try:
            from distributed import Client

            given = stack.enter_context(Client(given, timeout=10, set_as_default=False))
        except ImportError:
            raise InputError("a scheduler needs Dask: install Kinesep's cluster extra") from None
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {given}") from error
    if hasattr(given, "get_executor"):
        return given.get_executor(pure=False)
    if not hasattr(given, "submit"):
        raise InputError("executor must be an executor, a Dask client or a scheduler's address")
    return given
