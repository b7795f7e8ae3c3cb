"""Share work between cores.

A thread pool runs loops that release the GIL. Numba's own parallel loops would abort the process
when two fits run at once, and BLAS threads spin on the cores between calls, so a fit keeps BLAS to
one thread. The work is cut the same way on any machine, so results do not depend on the core count.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator

# Imported by its own name, so that its hook for forks is older than ours and runs after it.
from concurrent.futures.thread import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numba
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

CORES: int = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]
# Set while a fit is one of many that already fill the cores.
sharing_cores: ContextVar[bool] = ContextVar("sharing_cores", default=False)

_blas = ThreadpoolController().select(user_api="blas")


@dataclass
class _Holders:
    """Who is using BLAS. A forked child starts with none, since it has none of their threads."""

    changed: threading.Condition = field(default_factory=threading.Condition)
    limit: ExitStack = field(default_factory=ExitStack)
    count: int = 0
    working: list[int] = field(default_factory=list)  # threads in the middle of a step
    forks_waiting: int = 0


_holders = _Holders()


@functools.cache
def _pool(job: str, threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix=f"kinesep-{job}")


def together(*tasks: Callable[[], object], worthwhile: bool = True) -> None:
    """Run the tasks side by side; the caller takes over any that no other thread has begun."""
    if CORES == 1 or not worthwhile or sharing_cores.get():
        for task in tasks:
            task()
        return
    futures = [_pool("loop", CORES - 1).submit(task) for task in tasks[1:]]
    tasks[0]()
    for task, future in zip(tasks[1:], futures, strict=True):
        if future.cancel():
            task()
        else:
            future.result()


def across(loop: Callable[..., object], count: int, *arguments: Any, least: int = 1) -> None:
    """Call `loop(first, stop, *arguments)` on shares of `range(count)`, of `least` or more each."""
    shares = max(1, min(CORES, count // least))
    edges = [count * share // shares for share in range(shares + 1)]
    together(*(functools.partial(loop, *span, *arguments) for span in pairwise(edges)))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread until the last fit that asked for it has left."""
    holders = _holders
    with holders.changed:
        if holders.count == 0:
            _keep(lambda: holders.limit.enter_context(_blas.limit(limits=1)))
        holders.count += 1
    try:
        yield
    finally:
        with holders.changed:
            holders.count -= 1
            if holders.count == 0:
                _keep(holders.limit.close)


def _keep(change: Callable[[], object]) -> None:
    # The limit is for the whole process, and only the thread that set it may lift it.
    _pool("blas", 1).submit(change).result()


@contextmanager
def at_work() -> Iterator[None]:
    """One step of a fit. It may hold locks of BLAS, numba or an import, so a fork waits for it."""
    holders, thread = _holders, threading.get_ident()
    with holders.changed:
        holders.changed.wait_for(lambda: not holders.forks_waiting or thread in holders.working)
        holders.working.append(thread)
    try:
        with serial_blas():
            yield
    finally:
        with holders.changed:
            holders.working.remove(thread)
            holders.changed.notify_all()


def _before_fork() -> None:
    _holders.changed.acquire()
    _holders.forks_waiting += 1
    _holders.changed.wait_for(lambda: set(_holders.working) <= {threading.get_ident()})


def _after_fork_in_parent() -> None:
    _holders.forks_waiting -= 1
    _holders.changed.notify_all()
    _holders.changed.release()


def _after_fork_in_child() -> None:
    global _holders
    inherited, _holders = _holders, _Holders()
    _pool.cache_clear()
    inherited.limit.close()
    inherited.changed.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
