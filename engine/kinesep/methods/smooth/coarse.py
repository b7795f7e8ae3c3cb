"""The study on a coarse grid with even noise, which is all that the curves need."""

import math
from collections.abc import Callable

import numpy as np
from scipy import ndimage

from kinesep.methods import common_options as common
from kinesep.methods.bayes import priors
from kinesep.methods.interface import Problem
from kinesep.methods.smooth import EDGE_WEIGHT
from kinesep.numerics.binning import Blocks
from kinesep.numerics.neighbours import Resampler
from kinesep.numerics.spectrum import leading_directions
from kinesep.options import Options

# The most blocks, by the number of axes that the image extends along.
_NODES = {2: 1100, 3: 16_000}
# Past this ratio of signal to noise in an average block, the model's own error is the larger.
_CLEAREST = 300.0
_UNREST = 2.0
_FAINT = 0.02


class Coarse:
    """`data` is (frames, blocks): block means times `frame_gains` and `gains`, with unit noise."""

    def __init__(self, problem: Problem, options: Options) -> None:
        # In a slice or a volume the holes are real.
        usual, given = 0.2 if problem.tomographic else 1.0, options[EDGE_WEIGHT]
        self.edge_weight = usual if given is None else given
        # Blurring costs as much as the grid is large, so the empty margins go.
        inside = problem.grid[ndimage.find_objects(problem.grid.view(np.uint8))[0]]
        axes = sum(size > 1 for size in inside.shape)
        # A list of regions has no neighbours.
        self.spatial = axes > 1
        pixels = problem.data.shape[1]
        side = math.ceil((pixels / _NODES[axes]) ** (1 / axes)) if self.spatial else 1
        self.blocks = Blocks(inside, side)
        self.grid = self.blocks.grid
        # Neighbours are alike in the study's own scale, so any scaling of pixels is undone here.
        self.unscale = (problem.pixel_scale / problem.pixel_scale.max()).astype(np.float32)
        self.fine = problem.data * self.unscale if np.ptp(self.unscale) else problem.data
        means = self.blocks.means(self.fine).astype(float)
        variances = self.blocks.means(self.unscale[None] ** 2)[0] / self.blocks.sizes

        self.blur = self.blurring(1.0)
        frame_gains, gains = np.ones(len(means)), variances**-0.5
        if options[common.SCALING] == "measured":
            frame_gains, gains = _evened(means, problem.weights, gains, self.blur)
        data = means * frame_gains[:, None] * gains
        squares = _residual(data)[1].mean()
        floor = np.vdot(data, data) / data.shape[1] / _CLEAREST**2
        # Equation (22) of Tichý and Šmídl, in the units of the whole study.
        count, in_study = problem.data.size / 2, np.mean(1 / (gains**2 * variances))
        measured = max(squares, floor) * in_study
        noise = (
            (options[priors.RHO0] + count * measured) / (options[priors.THETA0] + count) / in_study
        )
        self.data, self.gains = data / noise**0.5, gains / noise**0.5
        self.frame_gains = frame_gains
        self.weights = frame_gains * problem.weights

    def blurring(self, width: float) -> Callable[[np.ndarray], np.ndarray]:
        return Resampler(self.grid, self.grid, width) if self.spatial else np.asarray


def _residual(data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A generous low-rank fit, the squared noise of each value, and each frame's share of it."""
    rank = max(1, min(8, min(data.shape) // 3))
    directions = leading_directions(data[:, :: 1 + data.shape[1] // 2000], rank)
    fit = directions @ (directions.T @ data)
    free = 1 - (directions**2).sum(axis=1)
    share = max(free.mean() * (1 - rank / data.shape[1]), 0.05)
    return fit, (data - fit) ** 2 / share, free


def _evened(
    means: np.ndarray,
    weights: np.ndarray,
    gains: np.ndarray,
    blur: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Factors for frames and blocks that give every frame and every block the same mean noise.

    The variance is taken as a constant plus a multiple of the signal, which covers counts, MR and
    what lies between, and then corrected frame by frame.
    """
    fit, squares, free = _residual(means * gains)
    signal = np.maximum(fit / gains / weights[:, None], 0)
    signal /= signal.mean() or 1
    told = free > 0.5 * free.max()
    level, seen = (
        signal[told].ravel(),
        (squares * (free.mean() / np.maximum(free, 1e-6))[:, None])[told].ravel(),
    )
    weight = 1 / (level + 0.3) ** 2
    sums = [[weight.sum(), weight @ level], [weight @ level, (weight * level) @ level + 1e-9]]
    constant, slope = np.maximum(np.linalg.solve(sums, [weight @ seen, (weight * level) @ seen]), 0)
    if not constant + slope > 0:
        return np.ones(len(means)), gains
    variance = (constant + slope * (signal + _FAINT)) / (constant + slope)
    # In PET, for one, late frames are noisier than their length says, because of decay.
    excess = np.log((squares / variance).mean(axis=1)[told] / free[told] + 1e-300)
    frames = np.linspace(-1, 1, len(means))
    trend = np.polynomial.Legendre.fit(frames[told], excess, min(3, told.sum() // 6), [-1, 1])
    inside = np.clip(frames, frames[told][0], frames[told][-1])
    variance *= np.exp(trend(inside) - excess.mean())[:, None]
    variance *= _unrest(means * gains / weights[:, None], variance / weights[:, None] ** 2, blur)
    by_frame = np.ones(len(means))
    for _ in range(6):
        by_block = 1 / (by_frame @ variance)
        by_frame = 1 / (variance @ by_block)
    return np.sqrt(by_frame / by_frame.mean()), gains * np.sqrt(by_block / by_block.mean())


def _unrest(
    data: np.ndarray, variance: np.ndarray, blur: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """How many times more than others each block jumps from frame to frame, as ghosts do in MR."""
    jumps = blur(np.median(np.diff(data, 2, axis=0) ** 2 / variance[1:-1], axis=0)[None])[0]
    return np.maximum(jumps / (_UNREST * np.median(jumps) + 1e-300), 1)
