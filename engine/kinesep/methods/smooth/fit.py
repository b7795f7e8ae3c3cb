"""The course of `smooth-dc`: count the sources, name them, find the blood, and settle."""

from collections.abc import Iterator, Mapping

import numpy as np

from kinesep.errors import InputError, UnsuitableMethod
from kinesep.methods import common_options as common
from kinesep.methods.bayes import priors
from kinesep.methods.bayes.loop import Alternation
from kinesep.methods.bayes.starting import with_unit_images
from kinesep.methods.interface import Extra, Problem, Snapshot, Step
from kinesep.methods.rank import continued, first_labels
from kinesep.methods.reduction.coarse import Coarse
from kinesep.methods.reduction.components import Components
from kinesep.methods.smooth import BLOOD_SOURCE, EDGE_WEIGHT, count, hints
from kinesep.methods.smooth.blood import Blood, earliest, find_blood
from kinesep.methods.smooth.kernels import Deconvolver, Input
from kinesep.methods.smooth.local_images import LocalImages
from kinesep.methods.smooth.smooth_curves import SmoothCurves, smoothed
from kinesep.methods.smooth.start import starting_curves
from kinesep.numerics.spectrum import rank_notes
from kinesep.options import Options

# Iterations after which sources can be judged, and in which they recover from a change.
_TRIAL, _RECOVERY = 12, 6
# Curves drift slowly along the directions that mix them, so the images see where they head.
_MOMENTUM = 0.7
_CALM = 100
# Past this many pixels, only the last iteration's images are worked out pixel by pixel.
_LIVE_PIXELS = 100_000
# The posterior takes neighbouring blocks as independent, and so is too sure of itself. These
# factors on the variances from noise and from mixing were set on phantoms.
_BAND_FACTORS = (4.0, 50.0)
# The blood source keeps to its measured curve this many times as firmly as to the data.
_HOLD = 3.0
# In a slice or a volume the holes that organs leave in each other are real.
_EDGES_IN_PROJECTION, _EDGES_IN_SLICE = 1.0, 0.2


class SmoothFit:
    def __init__(self, problem: Problem, options: Options) -> None:
        if len(problem.starts) < 4:
            raise UnsuitableMethod("smooth-dc needs four or more frames with tracer", ["bss+"])
        if options[BLOOD_SOURCE] and problem.given_input:
            raise InputError("give either blood_source or input_function, not both")
        self.problem, self.options = problem, options
        self.coarse = coarse = Coarse(problem, options)
        self.study = Components(coarse)
        self.deconvolver = Deconvolver(problem, coarse.weights, self.study.knots)
        usual = _EDGES_IN_PROJECTION if coarse.is_projection else _EDGES_IN_SLICE
        self.edge_weight = usual if (given := options[EDGE_WEIGHT]) is None else given
        self.names: list[str] = []
        self.notes: tuple[str, ...] = ()
        self.held: Blood | None = None
        self.iteration, self.converged = 0, False
        if problem.initial is None:
            least, self.most = self._range()
            self.settled: Mapping[str, int | None] = {"r_max": self.most}
            self._begin(starting_curves(self.study, self._count_from(least)))
        else:
            self.most = len(problem.initial.labels)
            self.settled = continued(self.most, options)
            curves = problem.initial.curves * coarse.frame_gains
            self._begin(with_unit_images(curves, coarse.data / coarse.gains))

    def _range(self) -> tuple[int, int]:
        """How many sources there are at least, and at most."""
        least, most = (
            self.options[common.R_MIN] or 1,
            self.options[common.R_MAX] or common.MOST_SOURCES,
        )
        for what, number in (("r_min", least), ("the number of hints", len(self.problem.hints))):
            if number > most:
                raise InputError(f"{what} ({number}) must not exceed r_max ({most})")
        clear = self.study.count()
        if not clear:
            self.notes = ("Nothing changes by more than the noise does: trust no source.",)
        elif self.options[common.R_MAX] or least > self.study.rank:
            self.notes = rank_notes(self.study.rank, most)
        return min(max(clear, least), most, self.study.rank), most

    def _count_from(self, least: int) -> int:
        """Try one source more than stand clear, and another for each that holds."""
        kept = least
        while self.coarse.spatial and kept < min(self.most, self.study.rank):
            self._begin(starting_curves(self.study, kept + 1))
            for _ in range(_TRIAL):
                self._advance()
            if not count.all_distinct(self.images, self.factors.curve_moments):
                break
            kept += 1
        return kept

    def _advance(self) -> float:
        # A fit that takes long is circling, and momentum would keep it so.
        return self.factors.advance(1.0, _MOMENTUM * (4 < self.factors.steps < _CALM))

    def _begin(self, curves: np.ndarray) -> None:
        self.images = LocalImages(self.study, len(curves), self.options, self.edge_weight)
        self.curves = SmoothCurves(self.study, curves, self.options)
        self.factors = Alternation(self.images, self.curves)
        self.labels = first_labels(self.problem, len(curves))

    def steps(self) -> Iterator[Step]:
        yield from self._run(_TRIAL + _RECOVERY if self.problem.initial is None else _RECOVERY)
        if self.problem.hints:
            self._name()
            yield from self._run(_RECOVERY)
        self._hold_blood()
        yield from self._run(1)
        while True:
            yield self._step(may_end=True)

    def _run(self, iterations: int) -> Iterator[Step]:
        return (self._step() for _ in range(iterations))

    def _step(self, may_end: bool = False) -> Step:
        self.iteration += 1
        change = self._advance()
        self.converged = may_end and change < self.options[common.TOL] * max(
            1, self.factors.steps / _CALM
        )
        return Step(change, len(self.labels), self.converged, self.snapshot)

    def _keep(self, sources: np.ndarray) -> None:
        self.factors.keep(sources)
        self.labels = first_labels(self.problem, len(sources))

    def _name(self) -> None:
        sizes = np.linalg.norm(self.curves.estimate()[0], axis=1)
        naming = hints.named(self.problem.hints, self.coarse, self.images.mean, sizes, self.most)
        self._keep(naming.parents)
        self.images.confine(naming.supports)
        self.names, self.notes = naming.names, self.notes + naming.notes

    def _find_blood(self) -> Blood | None:
        # Without timing, a bolus cannot be told from a tissue that clears fast.
        if not self.problem.in_seconds:
            return None
        return find_blood(self.coarse, self.images.mean, self.curves.estimate()[0])

    def _hold_blood(self) -> None:
        blood = self._find_blood()
        if blood and blood.probe is not None:
            measured = self.coarse.data @ blood.probe / np.linalg.norm(blood.probe)
            half = len(self.study.knots) / 2
            firmness = (self.options[priors.ZETA0] + half) / (
                self.options[priors.ETA0] + half / _HOLD
            )
            self.curves.hold(blood.source, smoothed(self.study, measured, self.options), firmness)
            self.factors.keep(np.arange(len(self.labels)))
            self.held = blood

    def _input(self, curves: np.ndarray) -> Input:
        if self.problem.given_input:
            return self.deconvolver.input_from_samples(*self.problem.given_input, curves)
        label, labels = self.options[BLOOD_SOURCE], self.labels.tolist()
        if label in labels:
            return self.deconvolver.input_from_source(curves, labels.index(label), "given")
        if label and self.converged:
            raise InputError(f"blood_source must be one of the labels {labels}, not {label}")
        if blood := self.held or self._find_blood():
            return self.deconvolver.input_from_source(curves, blood.source, "blood")
        source = earliest(curves, self.coarse, self.problem.in_seconds)
        return self.deconvolver.input_from_source(curves, source, "common")

    def snapshot(self) -> Snapshot:
        is_last = self.converged or self.iteration == self.options[common.MAX_ITER]
        self.images.sharp = is_last or self.problem.data.shape[1] <= _LIVE_PIXELS
        (images, extras), (curves, _) = self.images.estimate(), self.curves.estimate()
        mixing = self.images.mixing_variance() @ curves**2
        noise = self.curves.variances()
        deviations = np.sqrt(_BAND_FACTORS[0] * noise + _BAND_FACTORS[1] * mixing)
        used = self._input(curves)
        found = self.deconvolver.deconvolve(used, curves, noise + mixing, self.curves.roots())
        if used.source is not None:
            images[used.source] += found.vascular.astype(images.dtype) @ images
        extras |= found.extras | {
            "curves_std": Extra(("source", "time"), deviations, like="curves")
        }
        described: dict[str, object] = {"kind": used.kind}
        spread = np.zeros(curves.shape[1])
        if used.source is not None and used.is_source:
            described["source"] = int(self.labels[used.source])
            spread = deviations[used.source] / (curves[used.source].max() or 1)
        extras["input_function"] = Extra(("time",), used.on_frames, "input", described)
        extras["input_function_std"] = Extra(("time",), spread)
        if self.names:
            extras["source_name"] = Extra(("source",), np.array(self.names))
        notes = self.notes + _NO_BLOOD * (
            used.kind == "common" and self.problem.in_seconds and is_last
        )
        settled = {**self.settled, "edge_weight": self.edge_weight}
        return Snapshot(self.labels, images, found.curves, extras, notes, settled)


_NO_BLOOD = (
    "No source has the blood's first pass, so the input is only what the curves have in common. "
    "If one is the blood, say which.",
)
