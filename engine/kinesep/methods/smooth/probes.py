"""Weights on the blocks that measure a blood pool without the tissue that its source holds too."""

import numpy as np

from kinesep.methods.reduction.coarse import Coarse
from kinesep.methods.smooth.first_pass import LATEST_PEAK, MIXED, after, first_pass
from kinesep.numerics.rows import cosines

# In seconds: the frames that are taken together at a peak, and how far back it is looked for.
_NEAR, _BEFORE = 2.1, 10.1
# The first pass must stand this many standard deviations above the mixed level.
_CLEAR = 6.0
# Blocks of one vessel have curves this alike, and peaks of this share of the highest.
_ALIKE, _PURE = 0.98, 0.65


def core_probe(coarse: Coarse, image: np.ndarray) -> np.ndarray | None:
    """In a slice a vessel has pure blocks: the source's with the highest pass, and its like."""
    core = np.argsort(image)[-min(int((image >= 0.4 * image.max()).sum()), 50) :]
    curves = (coarse.data[:, core] / coarse.gains[core]).T
    plain = curves / coarse.weights
    peaks = plain.max(axis=1)
    # In MR, the edge of bright fat that moves can outshine the blood.
    least = (0.4 if coarse.has_baseline else _PURE) * peaks.max()
    high = (k for k in np.argsort(-peaks) if peaks[k] > least)
    if (best := next((k for k in high if first_pass(plain[k], coarse)), None)) is None:
        return None
    is_pure = (cosines(curves, curves[[best]])[:, 0] > _ALIKE) & (peaks > _PURE * peaks[best])
    probe = np.zeros(len(image))
    probe[core] = is_pure / coarse.gains[core] / is_pure.sum()
    return probe


def edge_probe(coarse: Coarse, image: np.ndarray, curve: np.ndarray) -> np.ndarray | None:
    """In a projection tissue lies over the blood, but smoothly, so only curvature is counted."""
    seconds, weights = coarse.times, coarse.weights
    early = seconds - seconds[0] < LATEST_PEAK
    peak = int(np.argmax(curve > 0.85 * curve[early].max()))
    if curve[peak] < 0.6 * curve.max() or not early[peak] or peak > len(curve) - 4:
        return None
    place, during, later = _pool(coarse, image, peak)
    matrix, middles = coarse.curvatures
    if not len(near := np.flatnonzero(place[middles])):
        return None
    matrix = matrix[near]
    probe = (matrix @ (early * weights @ coarse.data) * place[middles[near]]) @ matrix
    contrast = (during / during.sum() - later / later.sum()) / weights
    noise = np.linalg.norm(contrast) * np.linalg.norm(probe)
    return probe if contrast @ coarse.data @ probe > _CLEAR * noise else None


def _pool(coarse: Coarse, image: np.ndarray, peak: int) -> tuple[np.ndarray, ...]:
    """The place of this source's latest strong pass, and the frames at its peak and once mixed."""
    seconds, weights = coarse.times, coarse.weights
    # A source that holds tissue too peaks late, so the frames before are tried as well.
    since = seconds - seconds[peak]
    tried = np.flatnonzero((since >= min(-_BEFORE, since[max(peak - 1, 0)])) & (since <= _NEAR))
    tried = tried[:: 1 + len(tried) // 8]
    windows = np.array(
        [[np.abs(seconds - seconds[k]) <= _NEAR, after(seconds, k, MIXED)] for k in tried.tolist()]
    )
    means = (windows * weights / (windows @ weights**2)[..., None]).reshape(-1, len(seconds))
    blurred = coarse.blur(means @ coarse.data / coarse.gains)
    first, mixed = blurred[::2], blurred[1::2]
    # A vein has the strongest pass of all, but does not show once the blood has mixed.
    kept = np.maximum(mixed - coarse.blurring(3.0)(mixed), 0)
    shape = coarse.blur(image[None])[0]
    excesses = np.minimum(first - mixed, 5 * kept) * (shape > 0.25 * shape.max())
    strengths = excesses.max(axis=1)
    latest = np.flatnonzero(strengths >= min(0.6 * strengths.max(), strengths.max()))[-1]
    excess = excesses[latest]
    return np.maximum(excess - 0.3 * max(excess.max(), 0), 0), *windows[latest]
