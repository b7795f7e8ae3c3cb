"""Half-lives, for files that name their nuclide."""

import re

_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86_400.0
_HALF_LIVES = {
    ("c", "carbon", 11): 20.36 * _MINUTE,
    ("n", "nitrogen", 13): 9.965 * _MINUTE,
    ("o", "oxygen", 15): 122.24,
    ("f", "fluorine", 18): 109.77 * _MINUTE,
    ("cu", "copper", 62): 9.67 * _MINUTE,
    ("cu", "copper", 64): 12.70 * _HOUR,
    ("ga", "gallium", 68): 67.71 * _MINUTE,
    ("rb", "rubidium", 82): 75.45,
    ("zr", "zirconium", 89): 78.41 * _HOUR,
    ("tc", "technetium", 99): 6.007 * _HOUR,
    ("in", "indium", 111): 2.805 * _DAY,
    ("i", "iodine", 123): 13.22 * _HOUR,
    ("i", "iodine", 124): 4.176 * _DAY,
    ("i", "iodine", 131): 8.025 * _DAY,
    ("lu", "lutetium", 177): 6.647 * _DAY,
}


def half_life_of(nuclide: object) -> float | None:
    """In seconds, from a name such as F18, 18F, Tc-99m or ^18^Fluorine."""
    text = str(nuclide).lower()
    mass = re.search(r"(\d+)m?", text)
    element = re.sub(r"[^a-z]", "", text.replace(mass[0], "")) if mass else ""
    for (symbol, name, number), seconds in _HALF_LIVES.items():
        if mass and int(mass[1]) == number and element in (symbol, name):
            return seconds
    return None
