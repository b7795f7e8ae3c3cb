"""The second-order form of spatiotemporal separation: lagged covariances on both sides."""

from collections.abc import Iterator

from kinesep.methods.interface import Method, Reduced, Step
from kinesep.methods.spatiotemporal.declarations import declared
from kinesep.options import Options


def start(study: Reduced, options: Options) -> Iterator[Step]:
    from kinesep.methods.spatiotemporal.rotation import rotate, space_lags, time_lags

    return rotate(study, options, time_lags, space_lags, whiten=False)


METHOD = Method(
    name="st-sobi",
    title="Spatiotemporal SOBI",
    summary="Signed sources from lagged covariances in time and space (Goldhacker et al.).",
    options=declared(temporal_weight=0.5),
    start=start,
    signed=True,
)
