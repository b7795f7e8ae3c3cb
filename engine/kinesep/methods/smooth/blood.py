"""Which source is the blood, and its curve without what lies over it.

Blood has a first pass, which rises fast and gives way to a lower level once it has mixed. So does
an injected vein, but that keeps nothing, and so does the right heart, but earlier.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from kinesep.methods.reduction.coarse import Coarse
from kinesep.methods.smooth.first_pass import MIXED, Pass, after, first_pass
from kinesep.methods.smooth.probes import core_probe, edge_probe

# The mixed level over the peak: a vein keeps less than the first, and pure blood than the second.
_LEAST_TAIL, _PURE_TAIL = 0.06, 0.4
# Blood's pass has at least this share of the highest, in a slice and in a projection.
_PURE_HEIGHT, _POOL_HEIGHT = 0.7, 0.55
# A pass counts as narrow up to these seconds, or this many times the narrowest.
_USUAL_WIDTH, _BROADER = 20.0, 1.3


class Blood(NamedTuple):
    source: int
    first_pass: Pass
    probe: np.ndarray | None = None  # weights on the blocks that measure it better than its source


def find_blood(coarse: Coarse, images: np.ndarray, curves: np.ndarray) -> Blood | None:
    """The latest narrow first pass with a tail. The curves are without the frames' weights."""
    found = []
    for source, (image, curve) in enumerate(zip(np.maximum(images, 0), curves, strict=True)):
        if coarse.spatial and not coarse.is_projection:
            own, probe = None, core_probe(coarse, image)
        else:
            own = first_pass(curve, coarse)
            probe = edge_probe(coarse, image, curve) if coarse.spatial else None
        probed = None if probe is None else first_pass(coarse.data @ probe / coarse.weights, coarse)
        owner = source
        if probed and probe is not None:
            # A probe may have strayed to where another source is the stronger.
            at_peak = curves[:, np.abs(coarse.times - probed.time).argmin()]
            owner = int((images @ (probe * coarse.gains) * at_peak).argmax())
        if own and own.tail < _LEAST_TAIL:
            continue
        is_better = probed and probed.tail > _LEAST_TAIL and (not own or _is_mixed(own, probed))
        is_broad = not own or own.width > 2 * _USUAL_WIDTH
        if probed and is_better and (owner == source or is_broad):
            found.append(Blood(owner, probed, probe))
        elif own:
            found.append(Blood(source, own))
    if found and coarse.spatial:
        # A spleen has a pass too, and so has an edge that moves, but not at the height of blood.
        heights = np.array([_height(each, coarse, images[each.source]) for each in found])
        least = _POOL_HEIGHT if coarse.is_projection else _PURE_HEIGHT
        found = list(compress(found, heights >= least * max(heights.max(), 0)))
    widest = max(_BROADER * min((each.first_pass.width for each in found), default=0), _USUAL_WIDTH)
    narrow = (each for each in found if each.first_pass.width <= widest)
    return max(narrow, key=lambda each: each.first_pass.time, default=None)


def _height(blood: Blood, coarse: Coarse, image: np.ndarray) -> float:
    if not coarse.is_projection:
        return float((coarse.data @ blood.probe / coarse.weights).max())
    # In a projection, whatever lies over the blood is still there once the pass is over.
    peak = int(np.abs(coarse.times - blood.first_pass.time).argmin())
    later = after(coarse.times, peak, MIXED)
    contrast = (np.arange(len(later)) == peak) - later / later.sum()
    excess = coarse.blur((contrast / coarse.weights @ coarse.data / coarse.gains)[None])[0]
    place = image if blood.probe is None else blood.probe
    return float(excess[place >= 0.5 * place.max()].max())


def _is_mixed(own: Pass, probed: Pass) -> bool:
    """A source with a sharp pass is the better measure, since a probe feels its neighbours."""
    return (
        own.tail > _PURE_TAIL
        and max(own.tail / probed.tail, own.later / max(probed.later, 1e-9)) > 1.1
    )


def earliest(curves: np.ndarray, coarse: Coarse, in_seconds: bool) -> int:
    """Without blood: the source with most of its activity in the first moments, but for a vein."""
    durations = np.gradient(coarse.times)
    mass = np.maximum(curves, 0) * durations
    reached = np.cumsum(mass, axis=1) / (mass.sum(axis=1, keepdims=True) + 1e-300)
    lead = reached @ (durations / (coarse.times - coarse.times[0] + durations) ** 1.5)
    passes = [first_pass(curve, coarse) if in_seconds else None for curve in curves]
    return int((lead * [not (each and each.tail < _LEAST_TAIL) for each in passes]).argmax())
