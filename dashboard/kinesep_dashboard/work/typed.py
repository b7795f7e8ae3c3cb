"""Numbers as people type them."""

import math
import re

import kinesep as ks

_THOUSAND_OR_FRACTION = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def number(text: str, label: str) -> float | None:
    """None for an empty field. A comma is a decimal point, unless it could mark thousands."""
    if not (text := text.strip().replace("\N{MINUS SIGN}", "-")):
        return None
    if _THOUSAND_OR_FRACTION.fullmatch(text):
        whole, fraction = text.replace(",", ""), text.replace(",", ".")
        raise ks.InputError(f"{label}: {text} could be {whole} or {fraction}; type one of those.")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ks.InputError(f"{label} takes a number, not {text!r}.")
    return int(value) if value.is_integer() else value


def words(text: str) -> list[str]:
    """A list's entries. Where spaces or semicolons part them, a comma may be a decimal point."""
    text = text.strip()
    separator = r"[;,]*[\s;][\s;,]*|,$" if re.search(r"[\s;]", text) else ","
    return [word for word in re.split(separator, text) if word]


def box(text: str, label: str, shape: tuple[int, int]) -> list[list[int]]:
    """Rows and columns, first to last, as spans whose ends are left out."""
    ends = [int(word) for word in re.findall(r"\d+", text)]
    if len(ends) != 4 or "." in text or max(ends[:2]) >= shape[0] or max(ends[2:]) >= shape[1]:
        most = f"0-{shape[0] - 1}, 0-{shape[1] - 1}"
        raise ks.InputError(f"{label} takes its first and last row and column, within {most}.")
    return [[min(pair), max(pair) + 1] for pair in (ends[:2], ends[2:])]


def indices(text: str, label: str) -> list[int]:
    """From a list like 3, 7, 10-12."""
    found: list[int] = []
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", text)):
        if not (span := re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", word)):
            raise ks.InputError(f"{label} takes a list like 3, 7, 10-12, not {word!r}.")
        first, last = sorted((int(span[1]), int(span[2] or span[1])))
        found += range(first, last + 1)
    return found
