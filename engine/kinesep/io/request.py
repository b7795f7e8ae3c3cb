"""What the user said about how to read a study, and how an open question is put to them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from kinesep.errors import ChoiceNeeded

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Request:
    series: str | None = None
    view: str | None = None
    variable: str | None = None
    time_axis: int | str | None = None
    frame_shape: Any = None
    timing: Any = None
    time_units: str | None = None
    progress: Callable[[int, int], None] | None = None

    def tracked(self, items: list[Item], stage: int, stages: int) -> Iterator[Item]:
        """The items, reporting progress through one of several equal stages."""
        for done, item in enumerate(items, 1):
            yield item
            if self.progress:
                self.progress(stage * len(items) + done, stages * len(items))


def choose(names: Iterable[str], wanted: object, argument: str, reason: str) -> str:
    """The name that the user asked for in any letter case, or the only one."""
    options = list(names)
    if wanted is None:
        if len(options) == 1:
            return options[0]
        raise ChoiceNeeded(reason, argument, options)
    matches = [name for name in options if name.lower() == str(wanted).strip().lower()]
    if not matches:
        raise ChoiceNeeded(f"there is no {argument} {wanted!r}", argument, options)
    return str(wanted) if wanted in matches else matches[0]
