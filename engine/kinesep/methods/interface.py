"""What a method is given, and what it gives back. No heavy import here: `--help` reads this."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from kinesep.options import Option, Options

if TYPE_CHECKING:
    import numpy as np

SIGNED_METHODS = ("st-local", "st-sobi", "st-jade")
# What an input function is: the blood that was found, what the user gave or chose, or only what
# the curves have in common.
InputKind = Literal["blood", "given", "common"]


class Initial(NamedTuple):
    """An earlier fit to continue from."""

    labels: np.ndarray
    curves: np.ndarray  # (sources, frames), with the frames' weights, in any scale
    input_function: np.ndarray | None


@dataclass(frozen=True)
class Problem:
    """A prepared study."""

    data: np.ndarray  # (frames, pixels), float32, scaled, largest magnitude 1
    weights: np.ndarray  # (frames,) the factor that each frame was multiplied by
    starts: np.ndarray  # (frames,)
    durations: np.ndarray  # (frames,)
    grid: np.ndarray  # True where the pixels lie in the image
    pixel_scale: np.ndarray  # (pixels,) takes an image back to the study's units
    has_baseline: bool = False  # a steady image was taken off, as from MR or CT
    in_seconds: bool = False  # or else the times count frames
    hints: Mapping[str, np.ndarray] = field(default_factory=dict)  # (pixels,) each, from 0 to 1
    given_input: tuple[np.ndarray, np.ndarray] | None = None  # times and values
    initial: Initial | None = None
    views: int = 1  # how many images of the same patient the grid holds


@dataclass(frozen=True)
class Reduced:
    """A centred study, reduced to temporal diag(singular) spatial'."""

    temporal: np.ndarray  # (frames, rank), orthonormal
    singular: np.ndarray  # (rank,)
    spatial: np.ndarray  # (pixels, rank), orthonormal, float32
    runs: tuple[slice, ...]
    grid: np.ndarray
    # Work that depends on nothing else, kept for the next fit of this study.
    memo: dict[Any, Any] = field(default_factory=dict)


class Extra(NamedTuple):
    """A further output, and what it scales with when the preparation is undone.

    The dimensions are "source", "pixel", "time", or names of the method's own.
    """

    dims: tuple[str, ...]
    values: np.ndarray
    like: str = ""  # "images", "curves", "input", "time", "rate", or nothing
    attrs: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Snapshot:
    """The estimate: data ~ (curves * weights)' images."""

    labels: np.ndarray  # (sources,)
    images: np.ndarray  # (sources, pixels)
    curves: np.ndarray  # (sources, frames), without the frames' weights
    extras: Mapping[str, Extra] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    settled: Mapping[str, Any] = field(default_factory=dict)  # options that were left automatic


class Step(NamedTuple):
    """One iteration. The snapshot is costly and holds only until the next, so it is on demand."""

    change: float
    n_sources: int
    converged: bool
    snapshot: Callable[[], Snapshot]


@dataclass(frozen=True, kw_only=True)
class Method:
    """A way to separate a study.

    `start` checks the options against the problem and returns the steps, which run until the method
    has converged. A `signed` method is given the study as `Reduced`, and any other as a `Problem`.
    """

    name: str
    title: str
    summary: str
    options: tuple[Option, ...]
    start: Callable[[Any, Options], Iterator[Step]]
    signed: bool = False
    # Where cost grows steeply: from (frames, pixels, options) to seconds and a quicker way.
    cost: Callable[[int, int, Options], tuple[float, str]] | None = None
