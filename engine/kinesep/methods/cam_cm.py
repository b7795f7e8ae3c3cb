"""CAM-CM: convex analysis of mixtures, then compartment modelling."""

from collections.abc import Iterator
from dataclasses import replace

from kinesep.methods import common_options as common
from kinesep.methods.interface import Method, Problem, Step
from kinesep.options import Options


def start(problem: Problem, options: Options) -> Iterator[Step]:
    from kinesep.methods import convex_mixtures, rank

    return convex_mixtures.run(problem, options, rank.choose(problem, options, ratio=0.75))


METHOD = Method(
    name="cam-cm",
    title="CAM-CM",
    summary="The purest clusters of pixels as sources, with Ktrans and kep for each.",
    options=(
        replace(common.R_MAX, label="Sources", help="How many sources to find."),
        common.CLUSTERS,
        common.FAINT_SHARE,
        *common.TRACER,
    ),
    start=start,
)
