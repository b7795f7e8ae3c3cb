"""Each curve as the input convolved with a kernel."""

from typing import NamedTuple

import numpy as np

from kinesep.methods.interface import Extra, InputKind, Problem
from kinesep.methods.reduction import bases
from kinesep.numerics.convolution import TimeGrid
from kinesep.numerics.extrapolation import continued
from kinesep.numerics.least_squares import nnls
from kinesep.numerics.rows import cosines

# How far, as a share of its size, a curve may be from a convolution that stands in for it.
_TOLERATED = 0.1
# The weight of a kernel's bends, against the curve that its strongest coefficient gives.
_STIFFNESS = 0.05
_SAME_CURVE = 0.995


class Input(NamedTuple):
    kind: InputKind
    on_cells: np.ndarray
    on_frames: np.ndarray  # with a peak of 1
    source: int | None  # the source that has this curve
    is_source: bool  # whether it was taken from that source


class Deconvolved(NamedTuple):
    curves: np.ndarray
    vascular: np.ndarray  # (sources,): how much of the input's source each has handed over to it
    extras: dict[str, Extra]


class Deconvolver:
    """Kernels are hat functions, with a spike of its own at lag 0 for the blood in an organ."""

    def __init__(self, problem: Problem, weights: np.ndarray, knots: np.ndarray) -> None:
        self.start, self.weights = problem.starts[0], weights
        self.grid = grid = TimeGrid.for_frames(problem.starts, problem.durations)
        self.places = (grid.starts + grid.ends - 1)[knots] / 2
        self.averaging = grid.averaging()
        self._hats = bases.hats(self.places, np.arange(grid.cells))
        self._to_knots = np.linalg.pinv(self.averaging @ self._hats * weights[:, None])

    def input_from_source(self, curves: np.ndarray, source: int, kind: InputKind) -> Input:
        cells = np.maximum(self._hats @ (self._to_knots @ (curves[source] * self.weights)), 0)
        return Input(kind, *self._with_unit_peak(cells), source, True)

    def input_from_samples(
        self, times: np.ndarray, values: np.ndarray, curves: np.ndarray
    ) -> Input:
        """Past the last sample, its decay goes on."""
        grid, frames = self.grid, len(self.weights)
        middles = self.start + (grid.starts + grid.ends) / 2 * grid.step
        if len(times) >= frames and np.allclose(times[-frames:], middles):
            cells = grid.steps() @ values[-frames:]
        else:
            fine = self.start + (np.arange(8 * grid.cells) + 0.5) * grid.step / 8
            cells = continued(times, values, fine).reshape(-1, 8).mean(axis=1)
        cells, on_frames = self._with_unit_peak(cells)
        alike = cosines(curves * self.weights, (on_frames * self.weights)[None])[:, 0]
        return Input(
            "given",
            cells,
            on_frames,
            int(alike.argmax()) if alike.max() > _SAME_CURVE else None,
            False,
        )

    def _with_unit_peak(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        on_frames = self.averaging @ cells
        peak = on_frames.max() or 1
        return cells / peak, on_frames / peak

    def deconvolve(
        self, used: Input, curves: np.ndarray, variances: np.ndarray, roots: np.ndarray
    ) -> Deconvolved:
        """A source that the input cannot make, such as a vein or motion, keeps its own curve.

        `roots` are (sources, frames, n), the square roots of the curves' covariances.
        """
        grid, cells, weights = self.grid, used.on_cells, self.weights
        # Lags much shorter than the bolus cannot be told apart.
        rising = np.argmax(cells >= 0.9 * cells.max()) - np.argmax(cells >= 0.05 * cells.max())
        lags = np.unique(
            np.r_[0, 1, np.round(self.places[self.places > rising / 2])].clip(0, grid.cells - 1)
        )
        plain = grid.convolved(cells, bases.hats(lags, np.arange(grid.cells)))
        design = plain * weights[:, None]
        bends = _STIFFNESS * np.abs(design).max() * bases.bends(lags)[1:]
        basis, triangle = np.linalg.qr(np.vstack([design, bends]))
        onto = basis[: len(design)].T * weights
        kernels = np.array([nnls(triangle, onto @ curve)[0] for curve in curves])
        if used.is_source:
            kernels[used.source] = np.eye(len(lags))[0] * curves[used.source].max()
        allowed = (_TOLERATED**2 * curves**2 + 4 * variances) @ weights**2
        fits = (kernels @ plain.T - curves) ** 2 @ weights**2 <= allowed
        kernels *= fits[:, None]
        vascular = _vascular_shares(kernels, lags, used.source)
        if used.source is not None:
            kernels = np.maximum(kernels - np.outer(vascular, kernels[used.source]), 0)
        shown = np.union1d(np.round(grid.starts).clip(0, grid.cells - 1), lags)
        hats = bases.hats(lags, shown)
        spreads = [
            np.linalg.norm(
                hats[:, own > 0] @ np.linalg.lstsq(triangle[:, own > 0], onto @ root)[0], axis=1
            )
            for own, root in zip(kernels, roots, strict=True)
        ]
        extras = {
            "lag": Extra(("lag",), shown * grid.step, like="time", attrs={"step": grid.step}),
            "kernels": Extra(("source", "lag"), kernels @ hats.T, "curves"),
            "kernels_std": Extra(("source", "lag"), np.array(spreads), "curves"),
            "has_kernel": Extra(("source",), fits),
        }
        return Deconvolved(
            np.where(fits[:, None], np.maximum(kernels @ plain.T, 0), curves), vascular, extras
        )


def _vascular_shares(kernels: np.ndarray, lags: np.ndarray, blood: int | None) -> np.ndarray:
    """How much of the blood source's curve each source holds: its kernel's spike at lag 0.

    No image prior can place blood that is spread evenly through an organ. It is handed to the
    blood source, so that kernels read as retention functions.
    """
    if blood is None or len(lags) < 3 or not kernels[blood, 0] > 0:
        return np.zeros(len(kernels))
    slope = np.maximum(kernels[:, 1] - kernels[:, 2], 0) / (lags[2] - 1)
    shares = np.maximum(kernels[:, 0] - kernels[:, 1] - slope, 0) / kernels[blood, 0]
    shares[blood] = 0
    return shares
