"""S-BSS-DC: the model of S-BSS-vecDC, with the kernels taken as independent."""

from collections.abc import Iterator

from kinesep.methods import common_options as common
from kinesep.methods import costs
from kinesep.methods.bayes import priors
from kinesep.methods.interface import Method, Problem, Step
from kinesep.options import Options


def start(problem: Problem, options: Options) -> Iterator[Step]:
    from kinesep.methods import rank
    from kinesep.methods.bayes import convolved, images, loop, pruning

    sources = rank.choose(problem, options)
    return loop.run(
        problem,
        options,
        images.SparseImages(problem, sources.count, options),
        convolved.SeparateKernels(problem, sources.count, options),
        pruning.WeakSources(sources),
    )


METHOD = Method(
    name="s-bss-dc",
    title="S-BSS-DC",
    summary="The forerunner of S-BSS-vecDC: each kernel is estimated alone.",
    options=(common.R_MAX, common.R_MIN, common.INITIAL, *common.TRACER, *priors.DECONVOLUTION),
    start=start,
    cost=costs.separate_kernels,
)
