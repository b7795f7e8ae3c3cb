"""The input function: the blood's curve, or as much of it as every other curve has in common.

Left free, a slow decay can move between the input and all the kernels, and the input loses its
tail. So it starts from the earliest source and is held near that.
"""

import numpy as np
from scipy import sparse

from kinesep.methods.bayes import priors
from kinesep.methods.bayes.factors import ImageMoments
from kinesep.methods.interface import Problem
from kinesep.methods.smooth import bases
from kinesep.numerics.convolution import Convolution, TimeGrid
from kinesep.numerics.extrapolation import continued
from kinesep.numerics.gaussian import marginals
from kinesep.numerics.least_squares import nnls
from kinesep.options import Options

# Tissue uptake that the earliest source may hold, per length of the study.
_UPTAKES = (0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 9, 14, 25, 50)
# How far, as a share of its peak, a curve may be from any convolution of the input.
_TOLERATED = 0.015
_DEVIATIONS = 3.0
# The precision, for a peak of 1, with which the input is held to where it settled.
_HOLD = 5e4


def earliest(curves: np.ndarray, problem: Problem) -> int:
    """The source with the largest share of its activity in the first moments."""
    elapsed = problem.starts - problem.starts[0]
    mass = np.maximum(curves, 0) * problem.durations
    reached = np.cumsum(mass, axis=1) / (mass.sum(axis=1, keepdims=True) + 1e-300)
    return int((reached @ (problem.durations / (elapsed + problem.durations) ** 1.5)).argmax())


class Input:
    """The input's coefficients `mean`, and the `convolution` that they enter."""

    def __init__(
        self,
        problem: Problem,
        weights: np.ndarray,
        knots: np.ndarray,
        curves: np.ndarray,
        options: Options,
    ) -> None:
        self.problem, self.weights = problem, weights
        self.shape, self.rate = options[priors.ZETA0], options[priors.ETA0]
        grid = TimeGrid.for_frames(problem.starts, problem.durations)
        cells = np.arange(grid.cells)
        self.places = (grid.starts + grid.ends - 1)[knots] / 2
        self.source = earliest(curves / weights, problem)
        blood = curves[self.source] / weights
        peak = int(np.argmax(blood >= 0.9 * blood.max()))
        # Lags much shorter than the bolus cannot be told apart.
        lags = np.round(self.places[self.places > grid.starts[peak] / 2])
        self.lags = np.unique(np.r_[0, 1, lags].clip(0, grid.cells - 1))
        # True blood is ahead of every other source on the way up to its peak.
        rising = np.cumsum(curves / weights * problem.durations, axis=1)[:, : peak + 1]
        early = rising[:, max(peak // 2 - 1, 0)] / (rising[:, -1] + 1e-300)
        share = rising[:, -1] / (curves / weights).max(axis=1)
        matters = share > 0.5 * share[self.source]
        self.leads = bool((early[matters] <= 1.25 * early[self.source] + 0.01).all())
        self.notes: tuple[str, ...] = ()
        self.pinned = problem.given_input is not None
        if problem.given_input is None:
            basis = bases.hats(self.places, cells)
        else:
            basis = _on_cells(*problem.given_input, problem.starts[0], grid)[:, None]
        self.convolution = Convolution(
            grid, weights, sparse.csr_array(basis), sparse.csr_array(bases.hats(self.lags, cells))
        )
        self.on_frames = self.convolution.averaging @ basis
        self.mean = self.centre = np.ones(basis.shape[1])
        self.variance = np.zeros_like(self.mean)

    def design(self) -> np.ndarray:
        return self.convolution.for_kernel.matrices(self.mean)

    def kernels_for(self, curves: np.ndarray) -> np.ndarray:
        design = self.design()
        bends = 1e-3 * np.abs(design).max() * bases.bends(self.lags)
        system, padding = np.vstack([design, bends]), np.zeros(len(bends))
        return np.array([nnls(system, np.r_[x, padding])[0] for x in curves])

    def settle(self, curves: np.ndarray, variances: np.ndarray) -> None:
        """Take the longest input that explains these weighted curves within their variances."""
        if self.pinned:
            return
        blood = nnls(self.on_frames * self.weights[:, None], curves[self.source])[0]
        peaks = np.abs(curves / self.weights).max(axis=1)
        allowed = _DEVIATIONS**2 * variances.sum(axis=1) + (_TOLERATED * peaks) ** 2 * (
            self.weights @ self.weights
        )
        low, high = 0, len(_UPTAKES)
        while low < high:
            middle = (low + high) // 2 if low else 0
            self.mean = self._without_uptake(blood, middle)
            misfit = ((self.kernels_for(curves) @ self.design().T - curves) ** 2).sum(axis=1)
            low, high = (low, middle) if (misfit <= allowed).all() else (middle + 1, high)
        self.mean = self.centre = self._without_uptake(blood, low)
        if self.mean.sum() < blood.sum() / blood.max(initial=1e-300) / 2:
            self.notes = (
                "The input function is shorter than the earliest source's curve, from which the "
                "others could not be made; do not read it as the blood's.",
            )

    def _without_uptake(self, blood: np.ndarray, index: int) -> np.ndarray:
        """b in blood = b + uptake x (the integral of b); past the last uptake, a pulse."""
        if index == len(_UPTAKES) or not blood.any():
            return np.eye(len(blood))[0]
        gaps = np.diff(self.places) * _UPTAKES[index] / (self.places[-1] + 1)
        curve, taken = blood.copy(), 0.0
        for i, gap in enumerate(gaps, 1):
            curve[i] = max(blood[i] - taken - gap * curve[i - 1] / 2, 0) / (1 + gap / 2)
            taken += gap * (curve[i - 1] + curve[i]) / 2
        return curve / curve.max()

    def vascular_shares(self, kernels: np.ndarray) -> np.ndarray:
        """How much of the blood source's curve each source holds: its kernel's spike at lag 0.

        No image prior can place blood that is spread evenly through an organ. It is handed to the
        blood source, so that kernels read as retention functions.
        """
        design, own = self.design(), kernels[self.source]
        is_pure = np.linalg.norm(design[:, 1:] @ own[1:]) < 0.2 * np.linalg.norm(design @ own)
        if not (self.leads and is_pure) or len(self.lags) < 3:
            return np.zeros(len(kernels))
        slope = np.maximum(kernels[:, 1] - kernels[:, 2], 0) / (self.lags[2] - 1)
        shares = np.maximum(kernels[:, 0] - kernels[:, 1] - slope, 0) / own[0]
        shares[self.source] = 0
        return shares

    def update(self, kernels: np.ndarray, images: ImageMoments) -> None:
        """Equation (24) of Tichý and Šmídl, with the prior centred on the settled curve."""
        if self.pinned:
            return
        precision, linear = self.convolution.input_system(kernels, images.gram, images.projected)
        size = len(linear)
        hold = np.full(size, (self.shape + size / 2) / (self.rate + size / 2 / _HOLD))
        mean, self.variance = marginals(precision, hold, linear + hold * self.centre)
        self.mean = np.maximum(mean, 0)


def _on_cells(times: np.ndarray, values: np.ndarray, start: float, grid: TimeGrid) -> np.ndarray:
    """Samples as means over the cells. Past the last sample, its decay goes on."""
    fine = start + (np.arange(8 * grid.cells) + 0.5) * grid.step / 8
    if len(times) >= len(grid.starts) and np.allclose(
        times[-len(grid.starts) :], start + (grid.starts + grid.ends) / 2 * grid.step
    ):
        return grid.steps() @ values[-len(grid.starts) :]
    return continued(times, values, fine).reshape(-1, 8).mean(axis=1)
