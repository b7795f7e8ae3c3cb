"""The options' part of `help(separate)`, written from their declarations."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from kinesep.methods.registry import METHODS, declared_options
from kinesep.options import Option

Function = TypeVar("Function", bound=Callable[..., Any])

_TYPES = {
    "flag": "bool",
    "range": "(float, float)",
    "box": "list of (int, int)",
    "mask": "array of bool",
    "masks": "dict of arrays of bool",
    "curve": "DataArray or array",
    "result": "Dataset",
    "image": "array",
    "table": "DataArray, DataFrame or array",
}


def with_options(function: Function) -> Function:
    """Add every method's options to its docstring, as Other Parameters."""
    section = "\n".join(["Other Parameters", "-" * 16, *map(_entry, declared_options()), ""])
    function.__doc__ = (inspect.getdoc(function) or "").replace("Examples", f"{section}\nExamples")
    return function


def _entry(name: str) -> str:
    """Methods that declare the option alike share a paragraph."""
    users: dict[str, list[str]] = {}
    for method in METHODS.values():
        for option in method.options:
            if option.name == name:
                users.setdefault(f"{option.help} {_values(option)}", []).append(method.name)
    lines = [
        f"{name} : {_TYPES.get(kind := declared_options()[name].kind, kind)}".replace(
            "choice", "str"
        )
    ]
    for text, names in users.items():
        whose = "" if len(names) == len(METHODS) else f"In {', '.join(names)}: "
        lines.append(
            textwrap.indent(textwrap.fill(whose + text, 92, break_on_hyphens=False), "    ")
        )
    return "\n".join(lines)


def _values(option: Option) -> str:
    legal = ""
    if option.choices:
        legal = f"One of {', '.join(map(repr, option.choices))}. "
    elif option.limits:
        legal = f"From {option.limits[0]:g} to {option.limits[1]:g}. "
    return f"{legal}Default: {option.default!r}."
