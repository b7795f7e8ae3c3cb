"""FAROI: factor analysis with integrated regions of interest."""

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
        images.RegionImages(problem, sources.count, options),
        free_curves.FreeCurves(problem, sources.count, options),
        pruning.FadedSources(sources),
        at_least=images.PLAIN_UPDATES + 2,
    )


METHOD = Method(
    name="faroi",
    title="FAROI",
    summary="BSS+ with a region of interest for each source, found automatically.",
    options=(
        common.R_MAX,
        common.R_MIN,
        common.INITIAL,
        *common.TRACER,
        *priors.REGION_PRIOR,
        *priors.CURVE_PRIOR,
        *priors.NOISE_PRIOR,
    ),
    start=start,
)
