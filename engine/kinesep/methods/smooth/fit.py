"""The loop of `smooth-dc`: separate with smooth curves, then tie them to one input function."""

import itertools
from collections.abc import Iterator

import numpy as np

from kinesep.errors import UnsuitableMethod
from kinesep.methods import common_options as common
from kinesep.methods.bayes.factors import CurveMoments
from kinesep.methods.bayes.loop import relative_change
from kinesep.methods.bayes.starting import with_unit_images
from kinesep.methods.interface import Extra, Problem, Snapshot, Step
from kinesep.methods.rank import continued, first_labels
from kinesep.methods.smooth import bases, count
from kinesep.methods.smooth.blood import Input, earliest
from kinesep.methods.smooth.coarse import Coarse
from kinesep.methods.smooth.hints import Hints
from kinesep.methods.smooth.sharpen import Sharpener
from kinesep.methods.smooth.smooth_curves import SmoothCurves, look_ahead
from kinesep.methods.smooth.start import Spectrum
from kinesep.options import Options

_TRIAL = 12
_LONGEST_FREE = 50
_SHORTEST_TIED = 5
# Past this many pixels, only the last iteration's images are worked out pixel by pixel.
_LIVE_PIXELS = 100_000
# The posterior takes neighbouring blocks as independent, and so is too sure of itself. These
# factors on the variances from noise and from mixing were set on phantoms.
_BAND_FACTORS = (4.0, 50.0)


class SmoothFit:
    def __init__(self, problem: Problem, options: Options) -> None:
        if len(problem.starts) < 4:
            raise UnsuitableMethod("smooth-dc needs four or more frames with tracer", ["bss+"])
        self.problem, self.options = problem, options
        self.coarse = coarse = Coarse(problem, options)
        spectrum = Spectrum(coarse, problem)
        self.knots = spectrum.knots
        self.hints = Hints(problem, coarse)
        if problem.initial is None:
            self.count = count.settle(spectrum, len(self.hints.names), options)
            curves = spectrum.starting_curves(self.count.starting)
        else:
            given = len(problem.initial.labels)
            self.count = count.Count(given, given, continued(given, options))
            curves = problem.initial.curves * coarse.frame_gains
            curves = with_unit_images(curves, coarse.data / coarse.gains)
        self.labels = first_labels(problem, len(curves))
        self.images, self.curves = count.factors(spectrum, curves, options)
        self.sharpener = Sharpener(coarse)
        self.input: Input | None = None
        self.iteration, self.converged = 0, False

    def steps(self) -> Iterator[Step]:
        moments = before = self.curves.moments()
        shares, tied_at = np.zeros_like(moments.mean), 0
        for self.iteration in itertools.count(1):
            # Hints wait until the sources have taken enough shape to be matched with them.
            hints = self.hints if self.iteration > _TRIAL else None
            images = self.images.update(look_ahead(moments, before, self.iteration), hints)
            if self.input is not None:
                self.input.update(self.curves.mean, images)
                self.curves.design = self.input.design()
            self.curves.update(images)
            before, moments = moments, self.curves.moments()

            change, shares = relative_change(shares, images, moments)
            settled = change < self.options[common.TOL]
            if len(shares) > self.count.kept and (settled or self.iteration >= _TRIAL):
                shares, settled = shares[self._drop_faintest(moments)], False
                before = moments = self.curves.moments()
            free_for = min(_LONGEST_FREE, self.options[common.MAX_ITER] * 3 // 4)
            if self.input is None and (settled or self.iteration >= free_for):
                self._tie(moments)
                self.curves.update(images)
                before = moments = self.curves.moments()
                tied_at = self.iteration
            self.converged = settled and self.iteration >= tied_at + _SHORTEST_TIED
            yield Step(change, len(shares), self.converged, self.snapshot)

    def _drop_faintest(self, moments: CurveMoments) -> np.ndarray:
        energy = (self.images.mean**2).sum(axis=1) * (
            (moments.mean / self.coarse.frame_gains) ** 2
        ).sum(axis=1)
        kept = np.delete(np.arange(len(energy)), energy.argmin())
        self.images.keep(kept)
        self.curves.keep(kept)
        self.labels = self.labels[kept]
        return kept

    def _tie(self, moments: CurveMoments) -> None:
        self.input = Input(
            self.problem, self.coarse.weights, self.knots, moments.mean, self.options
        )
        self.input.settle(moments.mean, self._variances(moments.mean))
        kernels = self.input.kernels_for(moments.mean)
        self.curves = SmoothCurves(self.input.design(), self.input.lags, kernels, self.options)

    def _variances(self, weighted: np.ndarray, factors: tuple[float, float] = (1, 1)) -> np.ndarray:
        """Of the weighted curves: from the noise, and from how far they may be mixed."""
        mixing = self.images.mixing_variance() @ weighted**2
        return factors[0] * self.curves.variances(self.curves.design) + factors[1] * mixing

    def snapshot(self) -> Snapshot:
        mean, spread = self.images.mean, self.images.variance
        is_last = self.converged or self.iteration == self.options[common.MAX_ITER]
        is_sharp = is_last or self.problem.data.shape[1] <= _LIVE_PIXELS
        if is_sharp:
            mean, spread = self.sharpener.sharpened(mean, spread, self.curves.moments())
        images, deviations = np.maximum(mean, 0), np.sqrt(spread)
        design, weights = self.curves.design, self.coarse.weights
        coefficients = np.maximum(self.curves.mean, 0)
        variance = self._variances(coefficients @ design.T, _BAND_FACTORS) / weights**2
        if self.input is not None:
            shares, blood = self.input.vascular_shares(coefficients), self.input.source
            images[blood] += shares.astype(images.dtype) @ images
            coefficients = np.maximum(coefficients - np.outer(shares, coefficients[blood]), 0)
        if not is_sharp:
            images, deviations = map(self.sharpener.enlarged, (images, deviations))
        images /= self.coarse.unscale
        deviations /= self.coarse.unscale
        curves = coefficients @ design.T / weights
        extras = {
            "images_std": Extra(("source", "pixel"), deviations, like="images"),
            "curves_std": Extra(("source", "time"), np.sqrt(variance), like="curves"),
            **self._deconvolution(coefficients, curves, variance),
        }
        if self.hints.names:
            extras["source_name"] = Extra(("source",), self.hints.source_names(self.images.mean))
        notes = self.count.notes + (self.input.notes if self.input else ())
        settled = {**self.count.settled, "edge_weight": self.coarse.edge_weight}
        return Snapshot(self.labels, images, curves, extras, notes, settled)

    def _deconvolution(
        self, kernels: np.ndarray, curves: np.ndarray, variance: np.ndarray
    ) -> dict[str, Extra]:
        blood = earliest(curves, self.problem)
        shown, spread = curves[blood], variance[blood] / (curves[blood].max() ** 2 or 1)
        if self.input is None:
            return {"input_function": Extra(("time",), shown / (shown.max() or 1), "input")}
        shown = self.input.on_frames @ self.input.mean
        grid = self.input.convolution.grid
        lags = np.union1d(np.round(grid.starts).clip(0, grid.cells - 1), self.input.lags)
        basis = bases.hats(self.input.lags, lags) * shown.max()
        return {
            "input_function": Extra(("time",), shown / shown.max(), "input"),
            "input_function_std": Extra(("time",), np.sqrt(spread) * (not self.input.pinned)),
            "lag": Extra(("lag",), lags * grid.step, like="time", attrs={"step": grid.step}),
            "kernels": Extra(("source", "lag"), kernels @ basis.T, "curves"),
            "kernels_std": Extra(
                ("source", "lag"), np.sqrt(self.curves.variances(basis)), "curves"
            ),
        }
