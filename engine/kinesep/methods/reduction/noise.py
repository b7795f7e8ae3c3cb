"""The noise, read from the study itself."""

from collections.abc import Callable

import numpy as np

from kinesep.numerics.neighbours import numbered
from kinesep.numerics.spectrum import nearly_leading_directions

Blur = Callable[[np.ndarray], np.ndarray]

# The most directions in time that are taken for signal.
_RANK = 14
# A signal's image keeps this share under blurring, or is this many times as strong as most.
_SMOOTH, _STRONG = 0.2, 30
# A block may jump this many times as much as most do before it loses weight.
_UNREST = 2.0
_MEDIAN_JUMP = 2.73  # of the squared second difference of unit noise
# As shares of the mean: no value, and no frame, is taken to be less noisy than these.
_FAINT, _QUIET = 0.05, 0.1
# The degree of the trend that corrects the frames' noise.
_TREND = 3


def is_correlated(data: np.ndarray, inside: np.ndarray) -> bool:
    """Whether neighbouring pixels share their noise, as reconstruction makes them."""
    number = numbered(inside).squeeze()
    pairs = np.c_[number[:, :-1].ravel(), number[:, 1:].ravel()]
    pairs = pairs[(pairs >= 0).all(axis=1)]
    pairs = pairs[:: 1 + len(pairs) // 2000]
    # Late in a study the signal is nearly a line from frame to frame.
    late = data[-max(min(len(data) // 2, 16), 3) :]
    own, other = (np.diff(late[:, side], 2, axis=0) for side in pairs.T)
    return bool(len(pairs) and np.mean(np.sign(own) * np.sign(other)) > 0.2)


def residual(data: np.ndarray, blur: Blur) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The directions in time that hold signal, the fit along them, and each value's squared noise.

    Where the noise lies in a few frames, it has leading directions too. Their images are grainy.
    """
    sample = data[:, :: 1 + data.shape[1] // 2000]
    directions = nearly_leading_directions(sample, max(1, min(_RANK, min(data.shape) // 3)))
    images = directions.T @ data
    energies, smooth = ((each**2).sum(axis=1) for each in (images, blur(images)))
    usual = np.median(energies[energies > 1e-9 * energies[0]])
    is_signal = (smooth > _SMOOTH * energies) | (energies >= min(_STRONG * usual, energies[0]))
    fit, rank = directions[:, is_signal] @ images[is_signal], is_signal.sum()
    share = max((1 - rank / len(data)) * (1 - rank / data.shape[1]), 0.05)
    return directions[:, is_signal], fit, (data - fit) ** 2 / share


def evened(
    means: np.ndarray,
    weights: np.ndarray,
    gains: np.ndarray,
    blur: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Factors for frames and blocks that give every frame and every block the same mean noise.

    Last comes the variance that each value is left with. It is taken as a constant plus a multiple
    of the signal, which covers counts and MR, and is then corrected frame by frame.
    """
    directions, fit, squares = residual(means * gains, blur)
    free = 1 - (directions**2).sum(axis=1)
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
        return np.ones(len(means)), gains, np.ones(means.shape)
    variance = (constant + slope * (signal + _FAINT)) / (constant + slope)
    # In PET, for one, late frames are noisier than their length says, because of decay.
    seen, expected = squares.mean(axis=1) / np.maximum(free, 1e-6), variance.mean(axis=1)
    # A frame with next to no signal says nothing of that.
    excess = np.log(seen / seen[told].mean() + _QUIET) - np.log(
        expected / expected[told].mean() + _QUIET
    )
    excess = excess[told]
    frames = np.linspace(-1, 1, len(means))
    trend = np.polynomial.Legendre.fit(frames[told], excess, min(_TREND, told.sum() // 6), [-1, 1])
    inside = np.clip(frames, frames[told][0], frames[told][-1])
    variance *= np.exp(trend(inside) - excess.mean())[:, None]
    variance *= _unrest(
        means * gains / weights[:, None],
        variance * (constant + slope) / weights[:, None] ** 2,
        blur,
    )
    by_frame = np.ones(len(means))
    for _ in range(6):
        by_block = 1 / (by_frame @ variance)
        by_frame = 1 / (variance @ by_block)
    return (
        np.sqrt(by_frame / by_frame.mean()),
        gains * np.sqrt(by_block / by_block.mean()),
        variance * by_frame[:, None] * by_block,
    )


def _unrest(
    data: np.ndarray, variance: np.ndarray, blur: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """How many times more than others each block jumps from frame to frame, as ghosts do in MR."""
    jumps = blur(np.median(np.diff(data, 2, axis=0) ** 2 / variance[1:-1], axis=0)[None])[0]
    return np.maximum(jumps / (_UNREST * max(np.median(jumps), _MEDIAN_JUMP)), 1)
