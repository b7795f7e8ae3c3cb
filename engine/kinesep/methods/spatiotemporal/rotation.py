"""From the condition matrices of both sides to the rotated factors."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra, Reduced, Snapshot, Step
from kinesep.methods.spatiotemporal.declarations import ENERGY_SPLIT, TEMPORAL_WEIGHT
from kinesep.numerics import conditions
from kinesep.numerics.joint_diagonaliser import sweep
from kinesep.options import Options

Side = Callable[[Reduced], np.ndarray]

_TIME_LAGS = range(1, 13)
_LONG_LAGS = range(1, 49)
_SPACE_LAGS = (1, 2, 4, 8)
# Tiles are as large as leaves this many of them, within these sides.
_TILES, _TILE_SIDES = 200, (3, 6)
# The maps of small singular values hold more noise, so they count by this power of their value.
_FAINT_MAPS = 0.25


def time_lags(study: Reduced) -> np.ndarray:
    return conditions.time_lagged(study.temporal, study.runs, _TIME_LAGS)


def long_time_lags(study: Reduced) -> np.ndarray:
    return conditions.time_lagged(study.temporal, study.runs, _LONG_LAGS)


def time_cumulants(study: Reduced) -> np.ndarray:
    return conditions.cumulants(study.temporal * len(study.temporal) ** 0.5)


def space_lags(study: Reduced) -> np.ndarray:
    return conditions.space_lagged(study.spatial, study.grid, _SPACE_LAGS)


def space_cumulants(study: Reduced) -> np.ndarray:
    return conditions.cumulants(study.spatial * len(study.spatial) ** 0.5)


def space_tiles(study: Reduced) -> np.ndarray:
    axes = max(sum(size > 1 for size in study.grid.shape), 1)
    side = np.clip(round((len(study.spatial) / _TILES) ** (1 / axes)), *_TILE_SIDES)
    return conditions.tiled(study.spatial, study.grid, int(side))


def _conditions(study: Reduced, side: Side, power: float) -> np.ndarray:
    """One side's matrices, for its singular vectors times the singular values to this power."""
    if side not in study.memo:
        study.memo[side] = side(study), None, None
    whitened, known_power, known = study.memo[side]
    if power != known_power:
        scale = (study.singular / study.singular[0]) ** power
        pairs = np.outer(scale, scale)
        scaled = whitened * pairs
        if side in (time_cumulants, space_cumulants):
            scaled *= pairs[np.triu_indices(len(scale))][:, None, None]
        known = conditions.condensed(scaled)
        study.memo[side] = whitened, power, known
    return known


def rotate(
    study: Reduced,
    options: Options,
    in_time: Side,
    in_space: Side,
    *,
    whiten: bool,
    usual_weight: float = 0.5,
) -> Iterator[Step]:
    """W = U S^g R and H = R' S^(1 - g) V'. With `whiten`, R is found from U and V, nearly bare."""
    weight = usual_weight if (given := options[TEMPORAL_WEIGHT]) is None else given
    usual_split = 1 - weight / (2 if whiten else 1)
    split = usual_split if (given := options[ENERGY_SPLIT]) is None else given
    settled = {"temporal_weight": weight, "energy_split": split}
    powers = (0.0, _FAINT_MAPS) if whiten else (split, 1 - split)
    if study.grid.ndim == 1:
        # A list of regions or edges has no neighbours.
        in_space = space_cumulants
    sides = tuple(zip((in_time, in_space), (weight, 1 - weight), powers, strict=True))

    def steps() -> Iterator[Step]:
        sets = [
            share**0.5 * _conditions(study, side, power)
            for side, share, power in sides
            if share > 0
        ]
        matrices = np.ascontiguousarray(np.concatenate(sets).transpose(1, 2, 0))
        rotation = np.eye(len(study.singular))
        while True:
            change = sweep(matrices, rotation, options[common.TOL] / 10)
            snapshot = partial(_snapshot, study, rotation, split, settled)
            yield Step(change, len(rotation), change < options[common.TOL], snapshot)

    return steps()


def _snapshot(
    study: Reduced, rotation: np.ndarray, split: float, settled: dict[str, float]
) -> Snapshot:
    """Sources in order of energy, each map with its longer tail on the positive side."""
    to_time, to_space = (study.singular[:, None] ** g * rotation for g in (split, 1 - split))
    deviations = np.linalg.norm(to_space, axis=0) / len(study.spatial) ** 0.5
    to_time, to_space = to_time * deviations, to_space / deviations
    order = np.argsort(-np.linalg.norm(to_time, axis=0), kind="stable")
    maps = to_space[:, order].T.astype(np.float32) @ study.spatial.T
    signs = np.array([-1 if (row * row) @ row < 0 else 1 for row in maps], np.float32)[:, None]
    maps *= signs
    curves = signs * (study.temporal @ to_time[:, order]).T
    z_maps = Extra(("source", "pixel"), maps)
    return Snapshot(np.arange(1, len(maps) + 1), maps, curves, {"z_maps": z_maps}, (), settled)
