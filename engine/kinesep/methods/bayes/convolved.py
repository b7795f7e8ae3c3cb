"""Curves as one input function convolved with a kernel for each source: X = B U."""

import numpy as np

from kinesep.errors import UnsuitableMethod
from kinesep.methods.bayes import priors, starting
from kinesep.methods.bayes.factors import CurveMoments, ImageMoments
from kinesep.methods.interface import Extra, Problem
from kinesep.numerics.convolution import Convolution, TimeGrid
from kinesep.numerics.gaussian import kronecker_marginals, marginals
from kinesep.numerics.least_squares import nonnegative
from kinesep.numerics.truncated_normal import positive_moments
from kinesep.options import Options

MAX_FRAMES = 1000


class JointKernels:
    """The paper's model, with all kernels in one posterior (section III-B)."""

    def __init__(self, problem: Problem, rank: int, options: Options) -> None:
        if len(problem.starts) > MAX_FRAMES:
            raise UnsuitableMethod(
                f"this method takes up to {MAX_FRAMES} frames, not {len(problem.starts)}",
                ["smooth-dc"],
            )
        self.options, self.weights = options, problem.weights
        grid = TimeGrid.for_frames(problem.starts, problem.durations)
        edges = grid.lag_edges()
        self.lags = edges[:-1]
        self.convolution = Convolution(grid, problem.weights, grid.steps(), grid.boxes(edges))
        self.input = starting.input_function(problem, options[priors.STARTING_INPUT])
        self.input_variance = np.zeros_like(self.input)
        self.input_precision = 1.0
        self._take_input()
        self.kernels = starting.pulses(self.lags, rank)
        self.kernels /= np.maximum((self.kernels @ self.design.T).max(axis=1, keepdims=True), 1e-9)
        if problem.initial is not None:
            curves = starting.with_unit_images(problem.initial.curves, problem.data)
            self.kernels = nonnegative(self.design_gram, self.design.T @ curves.T).T + 1e-9
        self.kernel_variance = np.zeros_like(self.kernels)
        # 1 on equal frames. On a finer grid, the same curve takes smaller kernel values.
        self.kernel_precision = np.full_like(self.kernels, (grid.cells / len(grid.starts)) ** 2)

    def _take_input(self) -> None:
        """B and <B'B>."""
        for_kernel = self.convolution.for_kernel
        self.design = for_kernel.matrices(self.input)
        self.design_gram = self.design.T @ self.design + for_kernel.spread(self.input_variance)

    def moments(self) -> CurveMoments:
        gram = self.kernels @ self.design_gram @ self.kernels.T
        gram += np.diag(self.kernel_variance @ self.design_gram.diagonal())
        return CurveMoments(self.kernels @ self.design.T, gram)

    def update(self, images: ImageMoments, noise: float) -> None:
        self._update_kernels(images, noise)
        self._update_input(images, noise)

    def _update_kernels(self, images: ImageMoments, noise: float) -> None:
        """Equation (23)."""
        linear = noise * images.projected @ self.design
        self._solve_kernels(noise * images.gram, linear)
        self.kernel_precision = (self.options[priors.ALPHA0] + 0.5) / (
            self.options[priors.BETA0] + 0.5 * (self.kernels**2 + self.kernel_variance)
        )

    def _solve_kernels(self, gram: np.ndarray, linear: np.ndarray) -> None:
        prior = self.kernel_precision.ravel()
        moments = kronecker_marginals(gram, self.design_gram, prior, linear.ravel())
        self.kernels, self.kernel_variance = (
            moment.reshape(linear.shape) for moment in positive_moments(*moments)
        )

    def _update_input(self, images: ImageMoments, noise: float) -> None:
        """Equation (24)."""
        precision, linear = self.convolution.input_system(
            self.kernels, noise * images.gram, noise * images.projected
        )
        spread = noise * images.gram.diagonal() @ self.kernel_variance
        precision += self.convolution.for_input.spread(spread)
        prior = np.full(len(linear), self.input_precision)
        self.input, self.input_variance = positive_moments(*marginals(precision, prior, linear))
        self.input_precision = (self.options[priors.ZETA0] + len(self.input) / 2) / (
            self.options[priors.ETA0] + 0.5 * (self.input @ self.input + self.input_variance.sum())
        )
        self._take_input()

    def keep(self, sources: np.ndarray) -> None:
        self.kernels, self.kernel_variance, self.kernel_precision = (
            state[sources] for state in (self.kernels, self.kernel_variance, self.kernel_precision)
        )

    def estimate(self) -> tuple[np.ndarray, dict[str, Extra]]:
        convolution = self.convolution
        curves, curve_variance = convolution.curves(
            self.input, self.input_variance, self.kernels, self.kernel_variance
        )
        on_frames = convolution.averaging @ convolution.input_basis
        peak = (on_frames @ self.input).max()
        step = convolution.grid.step
        lags = self.lags * step
        return curves, {
            "curves_std": Extra(("source", "time"), np.sqrt(curve_variance), like="curves"),
            "input_function": Extra(
                ("time",), on_frames @ self.input / peak, "input", {"kind": "common"}
            ),
            "input_function_std": Extra(
                ("time",), np.sqrt(on_frames.power(2) @ self.input_variance) / peak
            ),
            "lag": Extra(("lag",), lags, like="time", attrs={"step": step}),
            "kernels": Extra(("source", "lag"), peak * self.kernels, like="curves"),
            "kernels_std": Extra(
                ("source", "lag"), peak * np.sqrt(self.kernel_variance), like="curves"
            ),
        }


class SeparateKernels(JointKernels):
    """The same model, with each kernel in a posterior of its own."""

    def _solve_kernels(self, gram: np.ndarray, linear: np.ndarray) -> None:
        for k, own in enumerate(gram.diagonal()):
            others = gram[k] @ self.kernels - own * self.kernels[k]
            remainder = linear[k] - self.design_gram @ others
            self.kernels[k], self.kernel_variance[k] = positive_moments(
                *marginals(own * self.design_gram, self.kernel_precision[k], remainder)
            )
