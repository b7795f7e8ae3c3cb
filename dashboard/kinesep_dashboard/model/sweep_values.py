"""Which options can be swept, and their values as text."""

import ast
from typing import Any

import numpy as np

import kinesep as ks

MOST_VALUES = 10
SUGGESTED = 5


def sweepable(method: str) -> dict[str, ks.Option]:
    kinds = ("int", "float", "choice", "flag")
    return {option.name: option for option in ks.METHODS[method].options if option.kind in kinds}


def suggested(option: ks.Option) -> str:
    """Values across the range in which the option acts."""
    if option.kind in ("choice", "flag"):
        return ", ".join(option.choices or ("False", "True"))
    values: Any
    if option.name == "r_max":
        values = range(2, 2 + SUGGESTED)
    elif option.slider:
        values = (np.geomspace if option.log else np.linspace)(*option.slider, SUGGESTED)
    elif option.default and option.default != 1:
        values = option.default * np.array([0.1, 1, 10])
    else:
        values = (option.limits or (0,))[0] + np.arange(3)
    if option.kind == "int":
        return ", ".join(str(round(value)) for value in values)
    return ", ".join(f"{float(f'{value:.2g}'):g}" for value in values)


def parsed(option: ks.Option, text: str) -> list[Any]:
    words = text.replace(",", " ").split()
    if not 0 < len(words) <= MOST_VALUES:
        raise ks.InputError(f"give {option.label} from 1 to {MOST_VALUES} values, with commas")
    return [option.checked(_literal(word)) for word in words]


def _literal(word: str) -> Any:
    """Anything that is no number goes on as a word, for the engine to judge."""
    try:
        return ast.literal_eval(word)
    except (ValueError, SyntaxError):
        return word
