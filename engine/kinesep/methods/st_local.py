"""Spatiotemporal separation by lags in time and by covariances of small tiles in space."""

from collections.abc import Iterator

from kinesep.methods.interface import Method, Reduced, Step
from kinesep.methods.spatiotemporal.declarations import declared
from kinesep.options import Options


def start(study: Reduced, options: Options) -> Iterator[Step]:
    from kinesep.methods.spatiotemporal.rotation import long_time_lags, rotate, space_tiles

    # The more voxels there are, the surer the tiles are, and the less time has to add.
    weight = round(min(max(0.35 * (5000 / len(study.spatial)) ** 0.25, 0.15), 0.35), 2)
    return rotate(study, options, long_time_lags, space_tiles, whiten=True, usual_weight=weight)


METHOD = Method(
    name="st-local",
    title="Spatiotemporal, local",
    summary="Signed sources that are smooth in time and local in space; the choice for fMRI.",
    options=declared(temporal_weight=None),
    start=start,
    signed=True,
)
