"""The options of the spatiotemporal methods."""

from dataclasses import replace
from typing import Any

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
    help="1 makes the maps uncorrelated, 0 the time courses; automatic follows α.",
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
UNSTEADY: Option[int | None] = Option(
    name="unsteady",
    kind="int",
    label="Unsteady volumes",
    help="How many volumes to leave out at each run's start; automatic finds the bright ones.",
    group="prepare",
    limits=(0, 1000),
)
SMOOTHING: Option[float] = Option(
    name="smoothing",
    kind="float",
    label="Smoothing (mm)",
    help="The full width at half maximum of a Gaussian blur, in mm.",
    group="prepare",
    default=0.0,
    limits=(0, 50),
)
HIGH_PASS: Option[float | None] = Option(
    name="high_pass",
    kind="float",
    label="High pass (Hz)",
    help="Frequencies below this are removed; 0.01 is usual.",
    group="prepare",
    limits=(0, 100),
)
LOW_PASS: Option[float | None] = Option(
    name="low_pass",
    kind="float",
    label="Low pass (Hz)",
    help="Frequencies above this are removed; 0.1 is usual at rest.",
    group="prepare",
    limits=(1e-4, 100),
)
CONFOUNDS: Option[Any] = Option(
    name="confounds",
    kind="table",
    label="Confounds",
    help="A table with a row for each volume, such as fMRIPrep's, or one for each run.",
    group="prepare",
)
# In place of a table, where studies are paths: the one that fMRIPrep wrote beside each.
CONFOUNDS_BESIDE = "bids"
CONFOUND_SET: Option[str] = Option(
    name="confound_set",
    kind="choice",
    label="Confounds to remove",
    help="Of fMRIPrep's columns: basic is motion, white matter and CSF.",
    group="prepare",
    default="basic",
    choices=("basic", "motion", "full", "compcor", "all", "none"),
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
        UNSTEADY,
        SMOOTHING,
        HIGH_PASS,
        LOW_PASS,
        CONFOUNDS,
        CONFOUND_SET,
        *common.SELECTION,
        replace(common.MAX_ITER, default=300),
        replace(
            common.TOL,
            help="The fit has settled when no rotation in a sweep has a larger sine.",
            default=1e-4,
        ),
        common.RNG,
    )
