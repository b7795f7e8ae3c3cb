"""The last outcome of each slow step, so that tuning a prior does not repeat it."""

import weakref
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Outcome = TypeVar("Outcome")

_last: dict[str, dict[tuple[Any, ...], Any]] = {}


def key_of(*arrays: Any) -> tuple[Any, ...]:
    return tuple((np.shape(each), zlib.crc32(np.ascontiguousarray(each).data)) for each in arrays)


def remembered(
    step: str, key: tuple[Any, ...], study: np.ndarray, compute: Callable[[], Outcome]
) -> Outcome:
    """It is kept until another takes its place, or the caller lets go of the `study`."""
    if key in (kept := _last.get(step, {})):
        return kept[key]
    outcome = compute()
    _last[step] = {key: outcome}
    while isinstance(study.base, np.ndarray):
        study = study.base
    weakref.finalize(study, lambda: _last[step].pop(key, None))
    return outcome


def forget() -> None:
    for kept in _last.values():
        kept.clear()
