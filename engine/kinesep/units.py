"""Units of activity and concentration."""

import re

_PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "m": 1e-3, "u": 1e-6, "n": 1e-9}
_MOLAR = {"M": 1e3, "mol/l": 1e3, "mM": 1.0, "mmol/l": 1.0, "mmol/L": 1.0, "uM": 1e-3}
_CONCENTRATION = re.compile(r"([kmgun]?)(bq|ci)/(ml|cc|cm\^?3|l)", re.IGNORECASE)
_WORD = (
    r"[kmgunpcd]?(?:bq|ci|l|g|m|mol|s|cps|cpm|counts?|cts|v|hz)|cc|min|sec|hu|suv(?:bw|lbm|bsa)?"
    r"|a\.?u\.?|arbitrary|units?|relative|id|per|frame|pixel|voxel|signal|unitless|fraction|ratio"
)
_UNIT = re.compile(rf"(?:{_WORD})?(?:(?:[ /*%]|\^?-?[1-3]\b)+(?:{_WORD})?){{0,5}}", re.IGNORECASE)


def _plain(units: str) -> str:
    return units.translate(str.maketrans("µμ³", "uu3"))


def recognised(text: object) -> str:
    """The text if it is a unit, else nothing: a header's field can hold anything, names too."""
    units = str(text).strip()
    return units if len(units) < 24 and _UNIT.fullmatch(_plain(units)) else ""


def is_stated(units: str) -> bool:
    """False for no unit and for arbitrary ones, which say nothing of the scale."""
    word = re.sub(r"\W", "", units.lower())
    return bool(units.strip()) and not word.startswith(("au", "arbitrary"))


def conversion(given: str, wanted: str) -> float | None:
    """What to multiply by to go from one unit to another; None where that is not known."""
    if (moles := [_MOLAR.get(_plain(each).replace(" ", "")) for each in (given, wanted)])[0]:
        return moles[0] / moles[1] if moles[1] else None
    own, other = _becquerels_per_ml(given), _becquerels_per_ml(wanted)
    if own and other:
        return own / other
    return 1.0 if is_stated(given) and given.lower() == wanted.lower() else None


def _becquerels_per_ml(units: str) -> float | None:
    if not (match := _CONCENTRATION.fullmatch(_plain(units).replace(" ", ""))):
        return None
    prefix, activity, volume = (part.lower() for part in match.groups())
    # Nobody images millibecquerels or megacuries, whatever the letter's case.
    prefix = {"m": "M" if activity == "bq" else "m", "g": "G"}.get(prefix, prefix)
    return _PREFIXES[prefix] * (3.7e10 if activity == "ci" else 1) / (1000 if volume == "l" else 1)
