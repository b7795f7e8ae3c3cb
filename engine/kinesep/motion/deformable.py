"""Breathing: a smooth displacement for each frame, found from coarse to fine."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.sparse import linalg

from kinesep.motion.misfit import Misfit
from kinesep.motion.overview import Overview
from kinesep.motion.warping import along_axes, dense
from kinesep.numerics.spectrum import nearly_leading_directions

_CELLS_TO_A_KNOT, _MOST_KNOTS = 3, 90
# The cost of a move by one cell, against the next knot and against lying still.
_STIFFNESS, _STAY = 0.5, 0.01
_STRIDE, _LONGEST_STEP = 1.2, 0.7  # the latter in cells
_CG_STEPS = 12
# A breath moves everything together, so the frames' displacements are mixtures of a few.
_PATTERNS = 8


def _knots_for(overview: Overview) -> tuple[int, ...]:
    return tuple(
        min(max(round(cells / _CELLS_TO_A_KNOT) + 1, 3), _MOST_KNOTS)
        for cells in overview.frames.shape[2:]
    )


def refined(
    overview: Overview, gains: np.ndarray, displacement: np.ndarray, rounds: int
) -> np.ndarray:
    """From the displacement that a coarser overview gave, on this one's knots."""
    displacement = dense(displacement, _knots_for(overview))
    for _ in range(rounds):
        misfit = Misfit(overview, gains, displacement, strict=True)
        displacement = displacement + _step(misfit, displacement)
        flat = (displacement - displacement.mean(axis=0)).reshape(len(displacement), -1)
        courses = nearly_leading_directions(flat, _PATTERNS).astype("f4")
        displacement = (courses @ (courses.T @ flat)).reshape(displacement.shape)
    return displacement


def _step(misfit: Misfit, displacement: np.ndarray) -> np.ndarray:
    """Towards the least of the misfit plus the displacement's stretch."""
    overview, (frames, axes, *knots) = misfit.overview, displacement.shape
    spread = overview.from_knots(tuple(knots))
    gather, cell = (
        [matrix.T for matrix in spread],
        overview.steps.reshape(-1, *[1] * axes).astype("f4"),
    )
    # (axes, patches, frames, cells), for a move by one cell
    slopes = misfit.directions @ misfit.gradients * cell.reshape(-1, 1, 1, 1)

    def at_knots(values: np.ndarray) -> np.ndarray:
        return along_axes(
            np.stack([overview.by_cell(each).sum(axis=1) for each in values], 1), gather
        )

    def changes(field: np.ndarray) -> np.ndarray:
        at_cells = along_axes(field, spread)[:, :, None]
        shape = (frames, *overview.weights.shape)
        moves = [
            overview.by_patch(np.broadcast_to(at_cells[:, axis], shape)) for axis in range(axes)
        ]
        return np.einsum("aptc,aptc->ptc", slopes, moves)

    # Roughly the curvature at each knot, which scales the solver's steps.
    kept = 1 - np.einsum(
        "tk,pkl,tl->pt", misfit.directions, misfit.excused, misfit.directions, optimize=True
    )
    weights = at_knots(slopes**2 * (kept * misfit.precisions[:, None])[:, :, None])
    stiffness = np.float32(_STIFFNESS)

    def restoring(field: np.ndarray) -> np.ndarray:
        bends = sum(
            ndimage.correlate1d(field, [-1, 2, -1], axis, mode="nearest")
            for axis in range(2, 2 + axes)
        )
        return stiffness * (bends + _STAY * field)

    def operator(act: Callable[[np.ndarray], np.ndarray]) -> linalg.LinearOperator:
        return linalg.LinearOperator(
            (displacement.size,) * 2,
            lambda flat: act(flat.reshape(displacement.shape)).ravel(),
            dtype="f4",
        )

    pull = -at_knots(slopes * misfit.weighed(misfit.data)) - restoring(displacement / cell)
    curvature = operator(
        lambda field: at_knots(slopes * misfit.weighed(changes(field))) / _STRIDE + restoring(field)
    )
    scaling = operator(lambda field: field / (weights / (2 * _STRIDE) + 2 * axes * stiffness))
    found = linalg.cg(curvature, pull.ravel(), M=scaling, maxiter=_CG_STEPS, rtol=0.03)[0]
    return np.clip(found.reshape(displacement.shape), -_LONGEST_STEP, _LONGEST_STEP) * cell
