"""The two factors of D = A X' + noise, as each sees the other."""

from typing import NamedTuple, Protocol

import numpy as np

from kinesep.methods.interface import Extra
from kinesep.methods.rank import SourceRange

# Passes over the sources in one update, where they are updated one at a time.
INNER_SWEEPS = 3


class CurveMoments(NamedTuple):
    mean: np.ndarray  # (r, frames): X', with the frames' weights
    gram: np.ndarray  # (r, r): <X'X>


class ImageMoments(NamedTuple):
    projected: np.ndarray  # (r, frames): A'D
    gram: np.ndarray  # (r, r): <A'A>
    uncertainty: np.ndarray  # (r,): the variances' part of its diagonal
    pixels: int


class Images(Protocol):
    def update(self, curves: CurveMoments, noise: float) -> ImageMoments: ...
    def keep(self, sources: np.ndarray) -> None: ...
    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]: ...
    def peaks(self) -> np.ndarray: ...


class Pruning(Protocol):
    wait: int
    sources: SourceRange

    def surplus(
        self, peaks: np.ndarray, images: ImageMoments, curves: CurveMoments, noise: float
    ) -> int | None: ...


class Curves(Protocol):
    def moments(self) -> CurveMoments: ...
    def update(self, images: ImageMoments, noise: float) -> None: ...
    def keep(self, sources: np.ndarray) -> None: ...
    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]: ...
