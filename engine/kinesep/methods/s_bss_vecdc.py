"""S-BSS-vecDC: sparse blind source separation and vectorised deconvolution.

O. Tichý and V. Šmídl, "Bayesian blind separation and deconvolution of dynamic image sequences
using sparsity priors", IEEE Transactions on Medical Imaging, doi:10.1109/TMI.2014.2352791.
"""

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
        convolved.JointKernels(problem, sources.count, options),
        pruning.WeakSources(sources),
    )


METHOD = Method(
    name="s-bss-vecdc",
    title="S-BSS-vecDC",
    summary="Sparse images and sparse kernels on one input function (Tichý and Šmídl).",
    options=(common.R_MAX, common.R_MIN, common.INITIAL, *common.TRACER, *priors.DECONVOLUTION),
    start=start,
    cost=costs.joint_kernels,
)
