"""One message a frame: what has changed on the page since the last, as one packed buffer.

It holds the length of a JSON header, the header, and the arrays that the header points at, each on
a multiple of eight bytes. `frames.js` unpacks it.
"""

import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..screen.elements import Act, Element

Looks = dict[str, dict[str, Any]]  # of every element, by its key


class _Array(NamedTuple):
    """Equal for equal content, NaN included."""

    kind: str
    shape: tuple[int, ...]
    content: bytes


def flattened(root: Element) -> tuple[Looks, dict[str, Mapping[str, Act]]]:
    """Each element's look and acts, under a key that stays the same while the element does."""
    looks: Looks = {}
    acts = {}

    def visit(element: Element, key: str) -> str:
        children = [
            visit(child, f"{key}/{json.dumps(child.key) if child.key else at}{child.kind[:2]}")
            for at, child in enumerate(element.children)
            if isinstance(child, Element)
        ]
        looks[key] = _plain(element.look) | {"kind": element.kind, "children": children}
        if element.acts:
            acts[key] = element.acts
            looks[key]["acts"] = list(element.acts)
        return key

    visit(root, "")
    return looks, acts


def differences(before: Looks, after: Looks) -> dict[str, Any]:
    """A part of a look that is no longer there becomes null."""
    changed = {}
    for key, look in after.items():
        if look != (old := before.get(key, {})):
            changed[key] = {n: look.get(n) for n in {*old, *look} if old.get(n) != look.get(n)}
    return {"changed": changed, "gone": list(before.keys() - after.keys())}


def packed(frame: Mapping[str, Any]) -> bytes:
    starts: dict[bytes, int] = {}
    arrays = bytearray()

    def placed(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = _plain(value)
        if isinstance(value, _Array):
            if value.content not in starts:
                starts[value.content] = len(arrays)
                arrays.extend(value.content)
                arrays.extend(bytes(-len(arrays) % 8))
            return {"$array": value.kind, "shape": value.shape, "start": starts[value.content]}
        if isinstance(value, Mapping):
            return {name: placed(part) for name, part in value.items()}
        return list(map(placed, value)) if isinstance(value, list) else value

    header = json.dumps(placed(frame), separators=(",", ":"), allow_nan=False).encode()
    header += b" " * (-len(header) % 8)
    return b"".join((len(header).to_bytes(8, "little"), header, arrays))


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, np.ndarray):
        return _Array(value.dtype.name, value.shape, value.tobytes())
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return _plain(value.item()) if isinstance(value, np.generic) else list(map(_plain, value))
