"""Which source is the blood, and its curve without what lies over it.

Blood has a first pass, which rises fast and gives way to a lower level once it has mixed. So does
an injected vein, but that keeps nothing, and so does the right heart, but earlier.
"""

from typing import NamedTuple

import numpy as np

from kinesep.methods.reduction.coarse import Coarse
from kinesep.numerics.rows import cosines

# In seconds: a first pass peaks within this of the arrival, rises this fast, and lasts this long.
_LATEST_PEAK, _SLOWEST_RISE, _USUAL_WIDTH = 120.0, 45.0, 20.0
# Seconds after the peak in which the blood has mixed, and in which it has begun to clear.
_MIXED, _CLEARED = (20.0, 60.0), (150.0, 300.0)
# The mixed level over the peak. A vein keeps less, and tissue more.
_LEAST_TAIL, _MOST_TAIL = 0.06, 0.7
_BROADER = 1.3
_CUT = 0.3
_SPANS = (2, 3)
_WIDTH = 1.2
_TAILCAP = 5.0
_MIX = 0.5
_SIGMA = 6.0
_IRLS = 1.0
_SWITCH = 1.1
_PURE_TAIL = 0.4
_STRONG = 0.6
_EARLY = 150
_CORE = 0.6
_ALIKE = 0.98
_DEBUG = 0


class Pass(NamedTuple):
    time: float
    tail: float
    width: float
    later: float


class Blood(NamedTuple):
    source: int
    first_pass: Pass
    probe: np.ndarray | None = None  # weights on the blocks that measure it better than its source


def find_blood(coarse: Coarse, images: np.ndarray, curves: np.ndarray) -> Blood | None:
    """The latest narrow first pass with a tail. The curves are without the frames' weights."""
    found = []
    for source, (image, curve) in enumerate(zip(np.maximum(images, 0), curves, strict=True)):
        if coarse.spatial and not coarse.is_projection:
            own, probe = None, _core_probe(coarse, image)
        else:
            own = first_pass(curve, coarse)
            probe = _edge_probe(coarse, image, curve) if coarse.spatial else None
        probed = None if probe is None else first_pass(coarse.data @ probe / coarse.weights, coarse)
        if probed and probe is not None:
            # A probe may have strayed to where another source is the stronger.
            at_peak = curves[:, np.abs(coarse.times - probed.time).argmin()]
            probed = probed if (images @ (probe * coarse.gains) * at_peak).argmax() == source else None
        if _DEBUG: print("   ", source, own and np.round(own,2), probed and np.round(probed,2))
        if own and own.tail < _LEAST_TAIL:
            continue
        if probed and probed.tail > _LEAST_TAIL and (not own or _is_mixed(own, probed)):
            found.append(Blood(source, probed, probe))
        elif own:
            found.append(Blood(source, own))
    widest = max(_BROADER * min((each.first_pass.width for each in found), default=0), _USUAL_WIDTH)
    narrow = (each for each in found if each.first_pass.width <= widest)
    return max(narrow, key=lambda each: each.first_pass.time, default=None)


def _is_mixed(own: Pass, probed: Pass) -> bool:
    """A source with a sharp pass is the better measure, since a probe feels its neighbours."""
    return own.tail > _PURE_TAIL and max(own.tail / probed.tail, own.later / max(probed.later, 1e-9)) > _SWITCH


def earliest(curves: np.ndarray, coarse: Coarse, in_seconds: bool) -> int:
    """Without blood: the source with most of its activity in the first moments, but for a vein."""
    durations = np.gradient(coarse.times)
    mass = np.maximum(curves, 0) * durations
    reached = np.cumsum(mass, axis=1) / (mass.sum(axis=1, keepdims=True) + 1e-300)
    lead = reached @ (durations / (coarse.times - coarse.times[0] + durations) ** 1.5)
    passes = [first_pass(curve, coarse) if in_seconds else None for curve in curves]
    return int((lead * [not (each and each.tail < _LEAST_TAIL) for each in passes]).argmax())


def first_pass(curve: np.ndarray, coarse: Coarse) -> Pass | None:
    seconds, peak = coarse.times, int(curve.argmax())
    if curve[peak] <= 0 or seconds[peak] - seconds[0] > _LATEST_PEAK or peak > len(curve) - 3:
        return None
    shape = curve / curve[peak]
    tail = shape[_after(seconds, peak, _MIXED)].mean()
    has_cleared = seconds[-1] - seconds[peak] > _CLEARED[0]
    later = shape[_after(seconds, peak, _CLEARED)].mean() if has_cleared else tail
    if coarse.is_projection:
        # A camera's frames may be too long to show the first pass.
        falls = tail < _MOST_TAIL or later < 0.55
    else:
        # Around a small vessel the tissue soon outshines it. Only in MR does blood stay high.
        falls = tail < _MOST_TAIL and (coarse.has_baseline or later < 0.35 or not has_cleared)
    rise = seconds[np.argmax(shape > 0.9)] - seconds[np.argmax(shape > 0.15)]
    # Breathing and motion are as sudden as a bolus, but they come back.
    comes_back = (shape[peak:] - np.minimum.accumulate(shape[peak:]))[seconds[peak:] < seconds[peak] + _MIXED[1]].max()
    falters = (np.maximum.accumulate(shape[: peak + 1]) - shape[: peak + 1]).max()
    if not falls or later > tail + 0.05 or rise > _SLOWEST_RISE or max(comes_back, 2 * falters) > 0.35:
        return None
    top = np.maximum(shape - (1 + tail) / 2, 0)
    width = np.gradient(seconds) @ np.clip((shape - 0.6) / 0.2, 0, 1)
    return Pass(float(top @ seconds / top.sum()), float(tail), float(width), float(later))


def _after(seconds: np.ndarray, peak: int, span: tuple[float, float]) -> np.ndarray:
    """The frames in this span of time after the peak, or the nearest that the study has."""
    since = seconds - seconds[peak]
    begun = since >= min(span[0], since[-2])
    return begun & (since <= max(span[1], since[begun][0]))


def _core_probe(coarse: Coarse, image: np.ndarray) -> np.ndarray:
    """In a slice a vessel has pure blocks: those like the sharpest of the source's brightest."""
    core = np.argsort(image)[-min(int((image >= _CORE * image.max()).sum()), 50) :]
    curves = coarse.data[:, core].T / coarse.gains[core, None]
    early = coarse.times - coarse.times[0] < _LATEST_PEAK
    plain = (curves / coarse.weights)[:, early]
    smooth = plain.max(axis=1) ** 2 / (np.abs(np.diff(plain, prepend=0)).sum(axis=1) + 1e-300)
    alike = cosines(curves, curves[[smooth.argmax()]])[:, 0] >= _ALIKE
    probe = np.zeros(len(image))
    probe[core] = (image[core] * alike) / coarse.gains[core]
    return probe


def _edge_probe(coarse: Coarse, image: np.ndarray, curve: np.ndarray) -> np.ndarray | None:
    """In a projection tissue lies over the blood, but smoothly, so only curvature is counted."""
    seconds, weights = coarse.times, coarse.weights
    early = seconds - seconds[0] < _LATEST_PEAK
    peak = int(np.argmax(curve > 0.85 * curve[early].max()))
    if curve[peak] < 0.6 * curve.max() or not early[peak] or peak > len(curve) - 4:
        return None
    # A source that holds tissue too peaks late, so the frames before are tried as well.
    tried = np.flatnonzero(np.abs(seconds - seconds[peak] + 4) <= max(6.1, seconds[peak] - seconds[max(peak - 1, 0)] - 3.9))
    tried = tried[tried <= peak + 1][:: 1 + len(tried) // 8]
    windows = np.array([[np.abs(seconds - seconds[k]) <= 2.1, _after(seconds, k, _MIXED)] for k in tried])
    means = (windows * weights / (windows @ weights**2)[..., None]).reshape(-1, len(seconds))
    blurred = coarse.blurring(_WIDTH)(means @ coarse.data / coarse.gains)
    first, mixed = blurred[::2], blurred[1::2]
    kept = mixed - coarse.blurring(3.0)(mixed)
    shape = coarse.blur(image[None])[0]
    excesses = np.minimum(first - mixed, np.maximum(kept, 0) * _TAILCAP) * (shape > 0.25 * shape.max())
    strengths = excesses.max(axis=1)
    latest = np.flatnonzero(strengths >= min(_STRONG * strengths.max(), strengths.max()))[-1]
    excess, (during, after) = excesses[latest], windows[latest]
    place = np.maximum(excess - _CUT * max(excess.max(), 0), 0)
    matrix, middles = coarse.curvatures(_SPANS)
    if not len(near := np.flatnonzero(place[middles])):
        return None
    matrix = matrix[near]
    edges = matrix @ coarse.data.T
    shapes = edges @ ((seconds - seconds[0] < _EARLY) * weights) * place[middles[near]] ** _MIX
    found = shapes @ edges
    found /= np.linalg.norm(found) + 1e-300
    # An edge that follows other curves too belongs to a neighbour.
    rest = (edges - np.outer(edges @ found, found)) @ coarse.directions[:, :8]
    probe = (shapes / np.maximum((rest**2).mean(axis=1), 1) ** _IRLS) @ matrix
    contrast = (during / during.sum() - after / after.sum()) / weights
    is_clear = contrast @ coarse.data @ probe > _SIGMA * np.linalg.norm(contrast) * np.linalg.norm(probe)
    return probe if is_clear else None
