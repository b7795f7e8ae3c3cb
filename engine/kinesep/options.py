"""An option is declared once; sliders, command-line flags and validation come from that."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from operator import index
from typing import Any, Generic, Literal, TypeVar, overload

from kinesep.errors import InputError

Kind = Literal[
    "int",
    "float",
    "choice",
    "flag",
    "range",
    "indices",
    "box",
    "mask",
    "masks",
    "curve",
    "result",
    "image",
    "table",
]
Value = TypeVar("Value")
# A result holds these as variables, and not among its options.
ARRAY_KINDS = ("mask", "masks", "curve", "result", "image", "table")


@dataclass(frozen=True, kw_only=True)
class Option(Generic[Value]):
    """One setting of a fit. A `default` of None means that the study decides."""

    name: str
    kind: Kind
    label: str
    help: str
    group: str
    default: Any = None
    symbol: str = ""
    limits: tuple[float, float] | None = None
    slider: tuple[float, float] | None = None
    log: bool = False
    choices: tuple[str, ...] = ()

    @property
    def prepares(self) -> bool:
        """Whether it belongs to the study's preparation, which comes before any method."""
        return self.group in ("prepare", "contrast")

    def checked(self, value: Any) -> Any:
        """The value in its plain Python form, or an error that names the legal values."""
        if value is None:
            return self.default
        if self.kind in ("int", "float"):
            return self._checked_number(value)
        if self.kind == "choice" and not (isinstance(value, str) and value in self.choices):
            raise self._refusal(f"one of {', '.join(map(repr, self.choices))}", value)
        if self.kind == "flag":
            if not (getattr(value, "ndim", 0) == 0 and value in (True, False)):
                raise self._refusal("True or False", value)
            return bool(value)
        if self.kind == "range":
            return self._checked_range(value)
        if self.kind == "indices":
            return self._checked_indices(value)
        # What remains can only be checked against a study.
        return value

    def _checked_number(self, value: Any) -> float:
        assert self.limits is not None
        low, high = self.limits
        whole = self.kind == "int"
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and low <= value <= high):
            wanted = "a whole number" if whole else "a number"
            raise self._refusal(f"{wanted} from {low:g} to {high:g}", value)
        return int(value) if whole else float(value)

    def _checked_range(self, value: Any) -> tuple[float | None, float | None]:
        with suppress(TypeError, ValueError):
            low, high = (None if end is None else float(end) for end in value)
            if not isinstance(value, str) and (low is None or high is None or low < high):
                return low, high
        raise self._refusal("a start and a later end, either of which may be None", value)

    def _checked_indices(self, value: Any) -> tuple[int, ...] | None:
        with suppress(TypeError):
            indices = sorted({index(each) for each in value})
            if min(indices, default=0) >= 0 and not any(isinstance(each, bool) for each in value):
                return tuple(indices) or None
        raise self._refusal("a list of whole numbers from 0 up", value)

    def _refusal(self, wanted: str, value: Any) -> InputError:
        return InputError(f"{self.name} must be {wanted}, not {value!r}")


class Options(Mapping[str, Any]):
    """The checked options of one fit. They never change; what is settled goes into the result.

    Looked up by its declaration, as in `options[R_MAX]`, a value has that declaration's type.
    """

    def __init__(self, declared: Mapping[str, Option[Any]], values: Mapping[str, Any]) -> None:
        self._declared, self._values = declared, values

    @overload
    def __getitem__(self, key: Option[Value]) -> Value: ...
    @overload
    def __getitem__(self, key: str) -> Any: ...
    def __getitem__(self, key: Option[Any] | str) -> Any:
        return self._values[key.name if isinstance(key, Option) else key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def given(self, option: Option[Value]) -> Value | None:
        """The value of an option that not every method has."""
        return self._values.get(option.name)

    def changed(self, **values: Any) -> "Options":
        """Other options, for steps that follow one which has settled these."""
        return Options(self._declared, {**self._values, **values})

    def recorded(self, settled: Mapping[str, Any]) -> dict[str, Any]:
        """As a result keeps them: without arrays, with the settled values, and as JSON would."""
        values = {**self._values, **settled}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if self._declared[name].kind not in ARRAY_KINDS
        }


def resolve(declared: Iterable[Option[Any]], given: Mapping[str, Any], owner: str) -> Options:
    """Every declared option with its checked or default value."""
    by_name = {option.name: option for option in declared}
    for name in sorted(given.keys() - by_name.keys()):
        close = difflib.get_close_matches(name, by_name, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise InputError(f"{owner} has no option {name!r}. {hint}It takes: {', '.join(by_name)}")
    return Options(by_name, {name: o.checked(given.get(name)) for name, o in by_name.items()})
