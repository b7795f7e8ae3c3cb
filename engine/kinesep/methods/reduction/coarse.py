"""The study on a coarse grid with even noise, which is all that the curves need."""

import functools
import math
from collections.abc import Callable

import numpy as np
from scipy import ndimage, sparse

from kinesep.methods import common_options as common
from kinesep.methods.bayes import priors
from kinesep.methods.interface import Problem
from kinesep.methods.reduction.noise import evened, is_correlated, residual
from kinesep.numerics.binning import Blocks
from kinesep.numerics.neighbours import Resampler, curvatures
from kinesep.options import Options

# The most blocks, by the number of axes that the image extends along.
_NODES = {2: 1100, 3: 16_000}
# In blocks: the distances over which curvature is measured.
_SPANS = (2, 4)
# Past this ratio of signal to noise in an average block, the model's own error is the larger.
_CLEAREST = 300.0


class Coarse:
    """`data` is (frames, blocks): block means times `frame_gains` and `gains`, with unit noise."""

    def __init__(self, problem: Problem, options: Options) -> None:
        # Blurring costs as much as the grid is large, so the empty margins go.
        inside = problem.grid[ndimage.find_objects(problem.grid.view(np.uint8))[0]]
        axes = sum(size > 1 for size in inside.shape)
        # A list of regions has no neighbours.
        self.spatial = axes > 1
        pixels = problem.data.shape[1]
        side = (
            math.ceil((pixels / problem.views / _NODES[axes]) ** (1 / axes)) if self.spatial else 1
        )
        self.blocks = Blocks(inside, side)
        self.grid = self.blocks.grid
        # Neighbours are alike in the study's own scale, so any scaling of pixels is undone here.
        self.unscale = (problem.pixel_scale / problem.pixel_scale.max()).astype(np.float32)
        self.fine = problem.data * self.unscale if np.ptp(self.unscale) else problem.data
        # Only in a projection do organs lie over each other. Its pixels count photons one by one.
        self.is_projection = axes == 2 and not (
            problem.has_baseline or is_correlated(self.fine, inside)
        )
        means = self.blocks.means(self.fine).astype(float)
        variances = self.blocks.means(self.unscale[None] ** 2)[0] / self.blocks.sizes

        self.has_baseline = problem.has_baseline
        self.blurring = functools.cache(self._blurring)
        self.blur = self.blurring(1.0)
        frame_gains, gains = np.ones(len(means)), variances**-0.5
        pattern = np.ones(means.shape, np.float32)
        if options[common.SCALING] == "measured":
            frame_gains, gains, pattern = evened(means, problem.weights, gains, self.blur)
        data = means * frame_gains[:, None] * gains
        self.directions, _, squares = residual(data, self.blur)
        floor = np.vdot(data, data) / data.shape[1] / _CLEAREST**2
        # Equation (22) of Tichý and Šmídl, in the units of the whole study.
        count, in_study = problem.data.size / 2, np.mean(1 / (gains**2 * variances))
        measured = max(squares.mean(), floor) * in_study
        noise = (
            (options[priors.RHO0] + count * measured) / (options[priors.THETA0] + count) / in_study
        )
        self.data, self.gains = data / noise**0.5, gains / noise**0.5
        self.frame_gains = frame_gains
        self.unevenness = np.sqrt(pattern / pattern.mean(), dtype=np.float32)
        self.weights = frame_gains * problem.weights
        self.times = problem.starts + problem.durations / 2

    @functools.cached_property
    def curvatures(self) -> tuple[sparse.csr_array, np.ndarray]:
        """The matrix that takes blocks to second differences with unit noise, and their middles."""
        return curvatures(self.grid, _SPANS * self.spatial, self.gains)

    def _blurring(self, width: float) -> Callable[[np.ndarray], np.ndarray]:
        return Resampler(self.grid, self.grid, width) if self.spatial else np.asarray

    def placed(self, values: np.ndarray) -> np.ndarray:
        """A value for each block, as an image."""
        image = np.zeros(self.grid.shape, values.dtype)
        image[self.grid] = values
        return image
