"""Which kind of motion a study has, if any."""

import math

import numpy as np
from scipy import ndimage

from kinesep.motion.deformable import refined
from kinesep.motion.misfit import Misfit
from kinesep.motion.overview import Overview, overview_of
from kinesep.motion.rigid import rigid_motion

# By the number of axes: the cells of each overview, from coarse to fine, and the rounds on it.
_LEVELS = {2: ((1100, 8), (4400, 6), (16_000, 4), (64_000, 3)), 3: ((12_000, 6), (80_000, 3))}
# Chance makes a tenth of the change from frame to frame look like a shift, and breathing a third.
_BREATHING = 0.2
_PAIRS = 24
# From -1 to 1: how far the patches must agree that a correction helps.
_AGREEMENT = 0.25
SMALLEST_SIDE, FEWEST_FRAMES = 16, 6


def find_motion(
    frames: np.ndarray,
    dead: np.ndarray,
    times: np.ndarray,
    durations: np.ndarray,
    spacing: np.ndarray,
    kind: str,
) -> tuple[str, np.ndarray | None]:
    """The kind that was found, and its displacement; "none" and None for a study that lies still.

    `dead` is (views, *space): where nothing was measured. `spacing` is the pixels' size along each
    axis, and `kind` is "auto", "rigid" or "deformable".
    """
    # Copies of one slice would count its noise many times over, as evidence of motion.
    if len(spacing) == 3 and kind == "auto" and all((f == f[:, :1]).all() for f in frames):
        one = frames[:, :, 0], dead[:, 0], times, durations, spacing[1:], kind
        if find_motion(*one)[1] is None:
            return "none", None
    (cells, rounds), *finer = _LEVELS[len(spacing)]
    overview = overview_of(frames, dead, spacing, cells)
    if not overview.weights.any():
        return "none", None
    level = np.abs(overview.frames * overview.weights**2).reshape(len(frames), -1).mean(axis=1)
    gains = np.sqrt(durations / (level + 0.2 * level.mean()))
    gains = (gains / gains.mean()).astype("f4")
    displacement = np.zeros((len(frames), len(spacing), *[2] * len(spacing)), "f4")
    still = Misfit(overview, gains, displacement)

    def helps(displacement: np.ndarray) -> bool:
        """A bolus can pass for motion in a few patches, but a patient moves in most."""
        gained = still.sizes - Misfit(overview, gains, displacement, still.noise).sizes
        return bool(
            np.sign(gained) @ np.abs(gained) ** 0.5 > _AGREEMENT * (np.abs(gained) ** 0.5).sum()
        )

    if kind == "deformable" or (kind == "auto" and _shifting_share(overview) > _BREATHING):
        found = refined(overview, gains, displacement, rounds)
        if kind == "deformable" or helps(found):
            for cells, rounds in finer:
                if cells < math.prod(frames.shape[2:]):
                    found = refined(overview_of(frames, dead, spacing, cells), gains, found, rounds)
            return "deformable", found.astype("f4")
    found = rigid_motion(overview, gains, times, spacing, still)
    return ("rigid", found.astype("f4")) if found.any() and helps(found) else ("none", None)


def _shifting_share(overview: Overview) -> float:
    """How much of the change from a frame to the next is a shift of each patch, in most frames."""
    first = np.unique(np.linspace(0, len(overview.frames) - 2, _PAIRS).astype(int))
    pairs = overview.frames[[first, first + 1]]
    # Only detail counts, since any broad change looks like a shift within a patch.
    before, after = pairs - ndimage.gaussian_filter(
        pairs, 1.5, axes=range(3, pairs.ndim), mode="nearest"
    )
    images = (before + after) / 2, *overview.gradients((before + after) / 2), after - before
    stack = np.stack([overview.by_patch(image * overview.weights) for image in images], -1).astype(
        float
    )
    # Its last column holds the change's parts along the image, along each gradient, and beyond.
    parts = np.asarray(np.linalg.qr(stack, "r"))[..., 1:, -1] ** 2
    return float(np.median(parts[..., :-1].sum(axis=(0, 2)) / (parts.sum(axis=(0, 2)) + 1e-300)))
