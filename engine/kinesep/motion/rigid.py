"""Slides, creep and small turns: a path that is a straight line in time, with a few jumps."""

from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from kinesep.motion.misfit import Misfit
from kinesep.motion.overview import Overview
from kinesep.motion.warping import along_axes

# Sizes are in cells of the overview, of which a study has some thirty along a side.
_LEAST_JUMP, _LEAST_CREEP, _USUAL_SIZE = 0.1, 0.17, 1.25
# Where cells are no larger than pixels, tracer passing through an organ seems to move it so far.
_TRAVEL_PIXELS = 0.7
# What a jump must take off the misfit. Noise alone gains up to 15 somewhere in a long study.
_LEAST_GAIN = 17.0
_MOST_JUMPS, _MOST_ROUNDS, _SETTLED = 16, 10, 0.012
# The quadratic form only bounds the misfit, whose minimum lies about twice as far off.
_STRIDE = 2.0


class _Modes:
    """A shift along each axis and a turn in each plane, of sizes that move the image alike."""

    def __init__(self, overview: Overview, spacing: np.ndarray) -> None:
        axes, self._spacing = len(spacing), spacing
        extent = (np.array(overview.shape) - 1) * spacing
        self._corners = (np.indices((2,) * axes).reshape(axes, -1) - 0.5) * extent[:, None]
        self._cell, self._radius = (overview.steps * spacing).mean(), extent.max() / 3
        self._steps = overview.steps.mean()
        self._planes = list(combinations(range(axes), 2))
        self.count = axes + len(self._planes)
        slight = self.displacement(1e-4 * np.eye(self.count)) * 1e4
        fields = along_axes(slight.astype("f4"), overview.from_knots((2,) * axes))[:, :, None]
        fields = np.broadcast_to(fields, (self.count, axes, *overview.weights.shape))
        self.fields = np.array(
            [overview.by_patch(field) for field in fields]
        )  # (modes, patches, axes, cells)

    def metric(self, misfit: Misfit) -> np.ndarray:
        """(modes, modes): for the mean square of a move, taken where the study has edges."""
        edges = (misfit.gradients**2).sum(axis=(0, 2))
        return (
            np.einsum(
                "mpac,npac,pc->mn", self.fields, self.fields, edges / edges.sum(), optimize=True
            )
            / self._steps**2
        )

    def displacement(self, path: np.ndarray) -> np.ndarray:
        """From (frames, modes)."""
        axes, lengths = len(self._spacing), path * self._cell
        vectors = np.zeros((len(path), 3))
        for (first, second), turn in zip(self._planes, lengths[:, axes:].T, strict=True):
            vectors += np.outer(turn / self._radius, np.cross(np.eye(3)[first], np.eye(3)[second]))
        turned = (Rotation.from_rotvec(vectors).as_matrix() - np.eye(3))[
            :, :axes, :axes
        ] @ self._corners
        moved = (turned + lengths[:, :axes, None]) / self._spacing[:, None]
        return moved.reshape(len(path), axes, *(2,) * axes)


class _Quadratic:
    """The misfit as a function of a path (frames, modes), in time that is linear in the frames."""

    def __init__(self, misfit: Misfit, modes: _Modes, path: np.ndarray) -> None:
        directions, count = misfit.directions.astype(float), misfit.directions.shape[1]
        # (patches, modes and components, cells): how each mode changes each component's image
        changes = np.einsum("mpac,apkc->pmkc", modes.fields, misfit.gradients).reshape(
            len(misfit.data), -1, misfit.data.shape[2]
        )
        grams = (changes @ changes.swapaxes(1, 2)) * misfit.precisions[:, None, None]
        grams = grams.reshape(len(grams), modes.count, count, modes.count, count).astype(float)
        self._own = np.einsum(
            "tk,akbl,tl->tab",
            directions,
            grams.sum(axis=0),
            directions,
            optimize=["einsum_path", (0, 1), (0, 1)],
        )
        self._pairs = (directions[:, :, None] * directions[:, None]).reshape(len(path), -1)
        shared = np.tensordot(misfit.excused, grams, (0, 0))  # (i, j, a, k, b, l)
        self._shared = shared.transpose(2, 0, 3, 4, 1, 5).reshape(
            modes.count, count**2, modes.count, count**2
        )
        pulls = (
            (misfit.weighed(misfit.data) @ changes.swapaxes(1, 2))
            .sum(axis=0)
            .reshape(len(path), modes.count, count)
        )
        # The minimum is where `times` a path gives this.
        moved = sum(self.times(path[:, [mode]])[:, :, mode, 0] for mode in range(modes.count))
        self.target = moved - _STRIDE * np.einsum("tak,tk->ta", pulls, directions)

    def times(self, shapes: np.ndarray) -> np.ndarray:
        """(frames, modes, modes, shapes): the curvature times each course in each mode."""
        shared = np.tensordot(self._pairs, self._shared @ (self._pairs.T @ shapes), (1, 1))
        return self._own[..., None] * shapes[:, None, None] - shared

    def solved(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The best size (modes, shapes) of each course, with the curvatures that give it."""
        curved, modes = self.times(shapes), self.target.shape[1]
        matrix = np.einsum("ti,tabj->aibj", shapes, curved).reshape(modes * shapes.shape[1], -1)
        matrix += np.eye(len(matrix)) / _USUAL_SIZE**2
        return (
            np.linalg.solve(matrix, (self.target.T @ shapes).ravel()).reshape(modes, -1),
            matrix,
            curved,
        )

    def best_jump(self, shapes: np.ndarray) -> int:
        """The frame at which a jump gains most beyond these courses, or 0 if none gains enough."""
        sizes, matrix, curved = self.solved(shapes)
        pairs, frames = _from_each_on(self._pairs), len(shapes)
        crossed = _from_each_on(curved).reshape(frames, len(sizes), -1)
        pull = _from_each_on(self.target) - crossed @ sizes.ravel()
        shared = np.einsum("tabq,tq->tab", np.tensordot(pairs, self._shared, (1, 1)), pairs)
        curvature = (
            _from_each_on(self._own)
            - shared
            - crossed @ np.linalg.inv(matrix) @ crossed.swapaxes(1, 2)
        )
        jumps = np.linalg.solve(curvature + 4 * np.eye(len(sizes)), pull[..., None])[..., 0]
        gains = (
            (jumps * pull).sum(axis=1) / _STRIDE**2 * (np.linalg.norm(jumps, axis=1) > _LEAST_JUMP)
        )
        return int(gains.argmax()) * bool(gains.max() > _LEAST_GAIN)


def _from_each_on(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1], axis=0)[::-1]


def rigid_motion(
    overview: Overview, gains: np.ndarray, times: np.ndarray, spacing: np.ndarray, still: Misfit
) -> np.ndarray:
    """The displacement from the first frame's position; all zero if there is next to none."""
    modes, progress = _Modes(overview, spacing), (times - times[0]) / np.ptp(times)
    # A jump must be sudden, so it is judged beside any slow course.
    knots = np.linspace(0, 1, np.clip(len(times) // 8, 2, 9))
    slow = np.array([np.interp(progress, knots, unit) for unit in np.eye(len(knots))]).T
    path, misfit, jumps = np.zeros((len(times), modes.count)), still, list[int]()

    least_creep = max(_LEAST_CREEP, _TRAVEL_PIXELS / overview.steps.mean())

    def with_jumps(*others: np.ndarray) -> np.ndarray:
        return np.column_stack([*others, np.arange(len(times))[:, None] >= jumps])

    for _ in range(_MOST_ROUNDS):
        quadratic = _Quadratic(misfit, modes, path)
        while len(jumps) < _MOST_JUMPS and (frame := quadratic.best_jump(with_jumps(slow))):
            jumps.append(frame)
        shapes = with_jumps(np.ones(len(times)), progress)
        sizes = quadratic.solved(shapes)[0][:, 1:]
        before, path = path, shapes[:, 1:] @ sizes.T
        if np.abs(path - before).max() < _SETTLED or (
            not jumps and np.linalg.norm(sizes) < least_creep / 2
        ):
            break
        misfit = Misfit(overview, gains, modes.displacement(path), still.noise)
    seen = np.sqrt(np.einsum("as,ab,bs->s", sizes, modes.metric(still), sizes))
    sizes *= seen > [least_creep, *[_LEAST_JUMP] * len(jumps)]
    return modes.displacement(shapes[:, 1:] @ sizes.T)
