"""The steps of CAM-CM: cluster the pixels, find the corners, fit a compartment to each."""

import threading
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.cluster import AffinityPropagation, KMeans
from sklearn.mixture import GaussianMixture

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra, Problem, Snapshot, Step
from kinesep.methods.rank import SourceRange
from kinesep.numerics.convolution import Convolution, TimeGrid
from kinesep.numerics.least_squares import nnls, nonnegative
from kinesep.numerics.spectrum import leading_directions
from kinesep.options import Options

_FEW_PIXELS = 1500
_MOST_PIXELS = 20_000
# Two threads inside `catch_warnings` at once would leave its filter behind.
_QUIET = threading.Lock()


def run(problem: Problem, options: Options, sources: SourceRange) -> Iterator[Step]:
    """Each step swaps every corner for the cluster that best takes its place."""
    totals = problem.data.sum(axis=0, dtype=float)
    bright = np.flatnonzero(
        (totals > 0) & (totals >= np.quantile(totals, options[common.FAINT_SHARE]))
    )
    bright = bright[:: 1 + len(bright) // _MOST_PIXELS]
    if len(bright) <= sources.count:
        raise InputError(f"cam-cm needs more than {sources.count} pixels with signal")

    def steps() -> Iterator[Step]:
        directions = leading_directions(problem.data, sources.count + 1)
        points = (problem.data[:, bright] / totals[bright]).T @ directions
        centres = _cluster(points, totals[bright], sources.count, options)
        corners: list[int] = []
        while len(corners) < sources.count:
            corners.append(_best_addition(centres, corners))
        misfit = np.inf
        while True:
            for _ in range(len(corners)):
                corners = [*corners[1:], _best_addition(centres, corners[1:])]
            before, misfit = misfit, _misfit(centres, corners)
            change = 1.0 if np.isinf(before) else (before - misfit) / (before or 1)
            curves = np.maximum(centres[corners] @ directions.T, 0)
            snapshot = partial(_snapshot, problem, curves, sources)
            yield Step(max(change, 1e-12), len(corners), change < options[common.TOL], snapshot)

    return steps()


def _cluster(points: np.ndarray, totals: np.ndarray, least: int, options: Options) -> np.ndarray:
    scale = points.std(axis=0).max()
    if scale < 1e-6 * np.abs(points).max():
        return points[:least]
    points = points / scale
    with _QUIET, warnings.catch_warnings(action="ignore", category=UserWarning):
        centres = np.empty((0, 0))
        if len(points) < _FEW_PIXELS:
            propagation = AffinityPropagation(damping=0.8, random_state=options[common.RNG])
            centres = np.array(propagation.fit(points).cluster_centers_)
        if not least < len(centres) <= options[common.CLUSTERS]:
            count = max(min(options[common.CLUSTERS], len(points) // 10), least)
            means = KMeans(count, random_state=options[common.RNG])
            # Dividing by a small total blows up a pixel's noise.
            centres = means.fit(points, sample_weight=(totals / totals.max()) ** 2).cluster_centers_
        mixture = GaussianMixture(
            len(centres),
            covariance_type="spherical",
            means_init=centres,
            init_params="random_from_data",
            max_iter=30,
            random_state=options[common.RNG],
        )
        return mixture.fit(points).means_ * scale


def _misfit(centres: np.ndarray, corners: list[int]) -> float:
    """The total distance from the clusters to the hull of these corners."""
    hull = centres[corners].T
    return sum(nnls(hull, centre)[1] / np.linalg.norm(centre) for centre in centres)


def _best_addition(centres: np.ndarray, corners: list[int]) -> int:
    others = (index for index in range(len(centres)) if index not in corners)
    return min(others, key=lambda index: _misfit(centres, [*corners, index]))


def _snapshot(problem: Problem, weighted: np.ndarray, sources: SourceRange) -> Snapshot:
    curves = weighted / problem.weights
    masses = curves * problem.durations
    # The plasma is the source whose activity comes earliest; it is put first.
    order = np.argsort(masses @ problem.starts / masses.sum(axis=1))
    weighted, curves = weighted[order], curves[order]
    images = nonnegative(weighted @ weighted.T, weighted.astype(np.float32) @ problem.data)
    # Ktrans compares concentrations, so each source's brightest pixel is taken as pure.
    pure = curves * (images * problem.pixel_scale).max(axis=1, keepdims=True)
    grid = TimeGrid.for_frames(problem.starts, problem.durations)
    convolution = Convolution(grid, problem.weights, grid.steps(), grid.steps())
    design = convolution.for_kernel.matrices(pure[0]) * grid.step
    lags = np.maximum(grid.starts + grid.ends - 1, 0) / 2 * grid.step
    rates = [_compartment(design, lags, curve * problem.weights) for curve in pure[1:]]
    ktrans, kep = np.array([(np.nan, np.nan), *rates]).T
    extras = {
        "input_function": Extra(
            ("time",), curves[0] / curves[0].max(), "input", {"kind": "common"}
        ),
        "ktrans": Extra(("source",), ktrans, like="rate"),
        "kep": Extra(("source",), kep, like="rate"),
    }
    return Snapshot(
        np.arange(1, len(curves) + 1), images, curves, extras, sources.notes, sources.settled
    )


def _compartment(design: np.ndarray, lags: np.ndarray, curve: np.ndarray) -> tuple[float, float]:
    """Ktrans and kep in curve = Ktrans (plasma * exp(-kep t))."""

    def fit(log_kep: float) -> tuple[np.ndarray, float]:
        return nnls((design @ np.exp(-np.exp(log_kep) * lags))[:, None], curve)

    bounds = np.log(1e-3 / lags[-1]), np.log(5 / lags[lags > 0][0])
    best = minimize_scalar(lambda log_kep: fit(log_kep)[1], bounds=bounds).x
    return float(fit(best)[0][0]), float(np.exp(best))
