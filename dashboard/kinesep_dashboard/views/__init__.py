"""HoloViews views of finished results. They show in a notebook without the internet."""

from .connectivity import connectivity_patterns, connectivity_states
from .findings import findings
from .kidneys import kidneys
from .offline import save
from .separation import sources
from .sweeps import sweep

__all__ = [
    "connectivity_patterns",
    "connectivity_states",
    "findings",
    "kidneys",
    "save",
    "sources",
    "sweep",
]
