"""Keeps what each frame costs the browser small."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource


def send(source: ColumnDataSource, columns: dict[str, Any]) -> None:
    """Update only the columns that differ: every array is a message of its own."""
    changed = {
        name: column
        for name, column in columns.items()
        if name not in source.data or not _same(source.data[name], column)
    }
    if changed:
        source.data.update(changed)


def send_rows(source: ColumnDataSource, keys: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """The keys are given because in a notebook the source's own do not keep their order."""
    send(source, {key: [row[at] for row in rows] for at, key in enumerate(keys)})


def _same(old: Any, new: Any) -> bool:
    return len(old) == len(new) and all(map(_equal, old, new))


def _equal(old: Any, new: Any) -> bool:
    return np.array_equal(old, new, equal_nan=True) if isinstance(new, np.ndarray) else old == new
