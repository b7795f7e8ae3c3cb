"""Rough regions that name sources, and split off the part of a source that they hold."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from kinesep.methods.reduction.coarse import Coarse

# How many times brighter than around its region a source must be inside, to be the hint's.
_CONTRAST = 1.5
# A structure ends where its image falls to this share of its peak.
_OUTLINE = 0.25
# A source is split if this share of its bright part lies in other structures than the hint's.
_ELSEWHERE = 0.15


class Naming(NamedTuple):
    """The sources once they are split."""

    parents: np.ndarray  # (sources,): the earlier source that each is a part of
    supports: np.ndarray  # (sources, blocks): where each may lie
    names: list[str]
    notes: tuple[str, ...]


def named(
    hints: Mapping[str, np.ndarray],
    coarse: Coarse,
    images: np.ndarray,
    sizes: np.ndarray,
    most: int,
) -> Naming:
    """`sizes` are the norms of the curves. There may be `most` sources in the end."""
    regions = coarse.blocks.means(np.array(list(hints.values())))
    regions /= regions.max(axis=1, keepdims=True)
    shapes = coarse.blurring(0.6)(np.maximum(images, 0))
    claims = np.array([_claims(region, shapes, coarse) * sizes for region in regions])
    chosen = _chosen(claims, regions)
    parents, names = list(range(len(images))), [""] * len(images)
    supports, notes, called = list(np.ones(images.shape, bool)), [], list(hints)
    for source in sorted(set(chosen.values())):
        own = [hint for hint, wanted in chosen.items() if wanted == source]
        parts = _parts(shapes[source], regions[own], coarse)
        if len(parents) + len(parts) - 1 > most:
            notes += [
                f"The hint {called[h]!r} holds only part of a source; raise r_max." for h in own
            ]
            continue
        titles = [*(called[hint] for hint in own), ""][: len(parts)]
        names[source], supports[source] = titles[0], parts[0]
        parents += [source] * (len(parts) - 1)
        names += titles[1:]
        supports += parts[1:]
    notes += [
        f"No source stands out in the hint {n!r}." for h, n in enumerate(called) if h not in chosen
    ]
    return Naming(np.array(parents), np.array(supports), names, tuple(notes))


def _claims(region: np.ndarray, shapes: np.ndarray, coarse: Coarse) -> np.ndarray:
    """How much each image holds in the region above its level around it; 0 if it is no brighter."""
    inside = coarse.placed(region > 0)
    ring = (ndimage.binary_dilation(inside, iterations=3) & ~ndimage.binary_dilation(inside))[
        coarse.grid
    ]
    around = np.median(shapes[:, ring], axis=1) if ring.any() else np.zeros(len(shapes))
    top = (shapes * (region >= 0.5)).max(axis=1)
    stands_out = top > np.maximum(_CONTRAST * around, _OUTLINE / 2 * shapes.max(axis=1))
    excess = np.maximum(shapes - around[:, None], 0)
    # Of two that are as bright, the hint means the one that ends where it does.
    held = (
        excess
        @ region
        / (
            excess @ np.maximum(region, ring | ndimage.binary_dilation(inside)[coarse.grid])
            + 1e-300
        )
    )
    return stands_out * (excess @ region) * held**2


def _chosen(claims: np.ndarray, regions: np.ndarray) -> dict[int, int]:
    """Each hint's source. Hints that lie apart may share one, and those that overlap may not."""
    inside = regions >= 0.5
    overlap = (1.0 * inside) @ inside.T > 0.2 * np.minimum.outer(*[inside.sum(axis=1)] * 2)
    chosen = {}
    count, groups = connected_components(overlap)
    for group in (np.flatnonzero(groups == number) for number in range(count)):
        for row, source in zip(
            *linear_sum_assignment(-np.log(claims[group] + 1e-300)), strict=True
        ):
            if claims[group[row], source] > 0:
                chosen[int(group[row])] = int(source)
    return chosen


def _parts(shape: np.ndarray, regions: np.ndarray, coarse: Coarse) -> list[np.ndarray]:
    """The blocks of each hint's part of this image, and then those of any rest."""
    bright = shape > _OUTLINE * (shape * (regions >= 0.5)).max(axis=1).min()
    structures = ndimage.label(coarse.placed(bright))[0][coarse.grid]
    distances = [
        ndimage.distance_transform_edt(~coarse.placed(r >= 0.5))[coarse.grid] for r in regions
    ]
    rest = bright & ~np.isin(structures, structures[bright & (regions >= 0.5).any(axis=0)])
    owners = np.argmin(distances, axis=0)
    if shape[rest].sum() > _ELSEWHERE * shape[bright].sum():
        away = [
            ndimage.distance_transform_edt(~coarse.placed(part))[coarse.grid]
            for part in (rest, bright & ~rest)
        ]
        owners[away[0] < away[1]] = len(regions)
    return [owners == part for part in range(max(len(regions), owners.max() + 1))]
