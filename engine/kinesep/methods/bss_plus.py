"""BSS+: variational separation with positivity, and no model of the curves."""

from collections.abc import Iterator

from kinesep.methods import common_options as common
from kinesep.methods.bayes import priors
from kinesep.methods.interface import Method, Problem, Step
from kinesep.options import Options


def start(problem: Problem, options: Options) -> Iterator[Step]:
    from kinesep.methods import rank
    from kinesep.methods.bayes import free_curves, images, loop, pruning

    sources = rank.choose(problem, options)
    return loop.run(
        problem,
        options,
        images.PlainImages(problem.data, sources.count),
        free_curves.FreeCurves(problem, sources.count, options),
        pruning.FadedSources(sources),
    )


METHOD = Method(
    name="bss+",
    title="BSS+",
    summary="Non-negative images and curves, with no sparsity and no convolution.",
    options=(
        common.R_MAX,
        common.R_MIN,
        common.INITIAL,
        *common.TRACER,
        *priors.CURVE_PRIOR,
        *priors.NOISE_PRIOR,
    ),
    start=start,
)
