"""The fourth-order form of spatiotemporal separation: cumulants on both sides."""

from collections.abc import Iterator

from kinesep.methods import costs
from kinesep.methods.interface import Method, Reduced, Step
from kinesep.methods.spatiotemporal.declarations import declared
from kinesep.options import Options


def start(study: Reduced, options: Options) -> Iterator[Step]:
    from kinesep.methods.spatiotemporal.rotation import rotate, space_cumulants, time_cumulants

    return rotate(study, options, time_cumulants, space_cumulants, whiten=False)


METHOD = Method(
    name="st-jade",
    title="Spatiotemporal JADE",
    summary="Signed sources from fourth-order cumulants in time and space (Goldhacker et al.).",
    options=declared(temporal_weight=0.5, most_sources=60),
    start=start,
    cost=costs.cumulants,
    signed=True,
)
