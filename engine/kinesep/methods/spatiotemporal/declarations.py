"""The options of the spatiotemporal methods."""

from dataclasses import replace

from kinesep.methods import common_options as common
from kinesep.options import Option

TEMPORAL_WEIGHT: Option[float | None] = Option(
    name="temporal_weight",
    kind="float",
    label="Temporal weight",
    symbol="α",
    help="0 separates by the maps alone, 1 by the time courses alone.",
    group="sources",
    limits=(0, 1),
    slider=(0, 1),
)
ENERGY_SPLIT: Option[float | None] = Option(
    name="energy_split",
    kind="float",
    label="Energy split",
    symbol="g",
    help="1 makes the maps uncorrelated, 0 the time courses; automatic is 1 − α.",
    group="solver",
    limits=(0, 1),
    slider=(0, 1),
)
DETREND: Option[int] = Option(
    name="detrend",
    kind="int",
    label="Detrending",
    help="Degree of the polynomial removed from each run; 0 removes only its mean.",
    group="prepare",
    default=0,
    limits=(0, 10),
)
RUNS: Option[int | None] = Option(
    name="runs",
    kind="int",
    label="Runs",
    help="Treat the study as this many runs of equal length.",
    group="prepare",
    limits=(1, 1000),
)


def declared(temporal_weight: float | None, most_sources: int = 100) -> tuple[Option, ...]:
    return (
        replace(
            common.R_MAX,
            label="Sources",
            help="How many singular vectors are kept and separated.",
            limits=(1, most_sources),
            slider=(2, 40),
        ),
        replace(
            common.SCALING,
            help="Standardize gives every voxel the same variance.",
            choices=("none", "standardize"),
        ),
        replace(TEMPORAL_WEIGHT, default=temporal_weight),
        ENERGY_SPLIT,
        DETREND,
        RUNS,
        *common.SELECTION,
        replace(common.MAX_ITER, default=300),
        replace(
            common.TOL,
            help="The fit has settled when no rotation in a sweep has a larger sine.",
            default=1e-4,
        ),
        common.RNG,
    )
