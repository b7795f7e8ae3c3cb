"""`smooth-dc`: sparse images and smooth curves, with priors that know about neighbours."""

from collections.abc import Iterator
from dataclasses import replace

from kinesep.methods import common_options as common
from kinesep.methods.bayes import priors
from kinesep.methods.interface import Method, Problem, Step
from kinesep.methods.smooth import BLOOD_SOURCE, EDGE_WEIGHT
from kinesep.options import Option, Options


def start(problem: Problem, options: Options) -> Iterator[Step]:
    from kinesep.methods.smooth.fit import SmoothFit

    return SmoothFit(problem, options).steps()


_SMOOTHNESS, _ROUGHNESS = priors.KERNEL_PRIOR
_SHRINKAGE, _FREEDOM = priors.INPUT_PRIOR
_CHANGED: dict[str, Option] = {
    "scaling": replace(
        common.SCALING,
        help="How the noise is evened out; measured reads its level from the study itself.",
        default="measured",
        choices=("measured", *common.SCALING.choices),
    ),
    "tol": replace(common.TOL, default=1e-3),
}

METHOD = Method(
    name="smooth-dc",
    title="Smooth deconvolution",
    summary="Smooth images and kernels on the blood's curve; the choice for tracer studies.",
    options=(
        common.R_MAX,
        replace(common.R_MIN, help="Keep this many sources even if some are as faint as noise."),
        common.INITIAL,
        *(_CHANGED.get(option.name, option) for option in common.TRACER),
        *priors.IMAGE_PRIOR,
        EDGE_WEIGHT,
        replace(_SMOOTHNESS, label="Smoothness", help="Higher leaves fewer bends in a curve."),
        replace(_ROUGHNESS, label="Roughness", help="Higher lets curves bend."),
        replace(
            _SHRINKAGE,
            label="Input hold",
            help="Higher holds the blood source to its measured curve.",
        ),
        replace(_FREEDOM, help="Higher lets the blood source leave its measured curve."),
        *priors.NOISE_PRIOR,
        common.HINTS,
        common.INPUT_FUNCTION,
        BLOOD_SOURCE,
    ),
    start=start,
)
