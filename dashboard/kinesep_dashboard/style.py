"""Colours that read on both a light and a dark page."""

# Okabe and Ito's colour-blind-safe set, with olive and grey for its yellow and black,
# which vanish on one of the two backgrounds.
PALETTE = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#B5A800", "#999999")
DASHES = ("solid", "dashed", "dotted", "dashdot")
NEUTRAL = "#7F8A96"
PELVIS = "#F0E442"
MARK = "#FF3D71"
BORDER = "1px solid rgba(127, 138, 150, 0.3)"
# Installed fonts, since a closed network has no others.
FONT = "Helvetica, Arial, sans-serif"


def colour(label: int) -> str:
    return PALETTE[(label - 1) % len(PALETTE)]


def dash(label: int) -> str:
    """Tells apart the sources that share a colour."""
    return DASHES[(label - 1) // len(PALETTE) % len(DASHES)]


SIDE_COLOURS = {"left": colour(1), "right": colour(2)}


# Signed sources are hidden where |z| is below this.
Z_THRESHOLD = 2.5
