"""Options that several methods share."""

from typing import Any

from kinesep.options import Option

MOST_SOURCES = 12

R_MAX: Option[int | None] = Option(
    name="r_max",
    kind="int",
    label="Most sources",
    symbol="r_max",
    help="The most sources to look for; the fit keeps those that the data support.",
    group="sources",
    limits=(1, MOST_SOURCES),
    slider=(1, MOST_SOURCES),
)
R_MIN: Option[int | None] = Option(
    name="r_min",
    kind="int",
    label="Fewest sources",
    symbol="r_min",
    help="Removal stops at this many sources.",
    group="solver",
    limits=(1, MOST_SOURCES),
)
SCALING: Option[str] = Option(
    name="scaling",
    kind="choice",
    label="Scaling",
    help="Evens out the noise before the fit: correspondence for counts, standardize per pixel.",
    group="sources",
    default="none",
    choices=("none", "correspondence", "standardize"),
)
MASK: Option[Any] = Option(
    name="mask",
    kind="mask",
    label="Mask",
    help="Fit only the pixels where this image is not zero.",
    group="prepare",
)
BOX: Option[Any] = Option(
    name="box",
    kind="box",
    label="Box",
    help="Fit only this range of pixel indices along each axis, the last index left out.",
    group="prepare",
)
ARRIVAL: Option[int | None] = Option(
    name="arrival",
    kind="int",
    label="Arrival frame",
    help="The first frame with tracer in it, counted from 0.",
    group="prepare",
    limits=(0, 20_000),
)
MAX_ITER: Option[int] = Option(
    name="max_iter",
    kind="int",
    label="Most iterations",
    help="The fit stops here even if it has not settled.",
    group="solver",
    default=1000,
    limits=(1, 100_000),
)
TOL: Option[float] = Option(
    name="tol",
    kind="float",
    label="Tolerance",
    help="The fit has settled when an iteration changes the curves by less; 0 runs to max_iter.",
    group="solver",
    default=3e-4,
    limits=(0, 1),
)
RNG: Option[int] = Option(
    name="rng",
    kind="int",
    label="Seed",
    help="Seed for any random choice; most methods make none.",
    group="solver",
    default=0,
    limits=(0, 2**32 - 1),
)

TIME_RANGE: Option[tuple[float | None, float | None] | None] = Option(
    name="time_range",
    kind="range",
    label="Time range",
    help="Fit only the frames whose middles lie in this range, in the units of the time axis.",
    group="prepare",
)
BINNING: Option[int] = Option(
    name="binning",
    kind="int",
    label="Binning",
    help="Average blocks of this many pixels a side before the fit: quicker, and less noisy.",
    group="prepare",
    default=1,
    limits=(1, 16),
)
AUTO_MASK: Option[bool] = Option(
    name="auto_mask",
    kind="flag",
    label="Automatic mask",
    help="Leave out the faint pixels around the body.",
    group="prepare",
    default=False,
)
BASELINE: Option[str] = Option(
    name="baseline",
    kind="choice",
    label="Baseline",
    help="Subtract the mean of the frames before arrival; auto does if they hold a steady signal.",
    group="prepare",
    default="auto",
    choices=("auto", "remove", "keep"),
)
HALF_LIFE: Option[float | None] = Option(
    name="half_life",
    kind="float",
    label="Half-life (s)",
    help="Correct for decay to time zero with this half-life, in seconds.",
    group="prepare",
    limits=(1, 1e9),
)
MOTION: Option[str] = Option(
    name="motion",
    kind="choice",
    label="Motion",
    help="Undo slides, creep and turns (rigid) or breathing (deformable); auto does if need be.",
    group="prepare",
    default="auto",
    choices=("auto", "none", "rigid", "deformable"),
)
SKIP_FRAMES: Option[tuple[int, ...] | None] = Option(
    name="skip_frames",
    kind="indices",
    label="Frames to leave out",
    help="These frames, counted from 0, get no weight, such as those in which the patient moves.",
    group="prepare",
)

T1: Option[float | None] = Option(
    name="t1",
    kind="float",
    label="T1 (s)",
    help="The tissue's T1 before contrast, in seconds. With it, MR signal is fitted as mM.",
    group="contrast",
    limits=(0.05, 10),
)
T1_MAP: Option[Any] = Option(
    name="t1_map",
    kind="image",
    label="T1 map",
    help="A T1 for each pixel, in seconds or milliseconds, in place of the one number.",
    group="contrast",
)
FLIP_ANGLE: Option[float | None] = Option(
    name="flip_angle",
    kind="float",
    label="Flip angle (°)",
    help="Of the spoiled gradient echo, in degrees; automatic is the file's.",
    group="contrast",
    limits=(0.1, 90),
)
REPETITION_TIME: Option[float | None] = Option(
    name="repetition_time",
    kind="float",
    label="TR (s)",
    help="Between excitations, in seconds; automatic is the file's.",
    group="contrast",
    limits=(1e-4, 0.5),
)
RELAXIVITY: Option[float] = Option(
    name="relaxivity",
    kind="float",
    label="r1 (1/s/mM)",
    help="The contrast agent's relaxivity, per second and mM.",
    group="contrast",
    default=4.5,
    limits=(0.1, 100),
)

INITIAL: Option[Any] = Option(
    name="initial",
    kind="result",
    label="Continue from",
    help="Start from the sources of this result, which keep their labels and names.",
    group="solver",
)
HINTS: Option[Any] = Option(
    name="hints",
    kind="masks",
    label="Hints",
    help="Rough regions by name, which guide and name the sources.",
    group="images",
)
INPUT_FUNCTION: Option[Any] = Option(
    name="input_function",
    kind="curve",
    label="Pinned input",
    help="A measured blood curve, or a mask over blood, to use as the input function.",
    group="input",
)
CLUSTERS: Option[int] = Option(
    name="clusters",
    kind="int",
    label="Clusters",
    help="The most clusters of pixels that the sources are chosen from.",
    group="sources",
    default=50,
    limits=(2, 200),
    slider=(10, 100),
)
FAINT_SHARE: Option[float] = Option(
    name="faint_share",
    kind="float",
    label="Faint pixels",
    help="The share of pixels, faintest first, that is too noisy to be clustered.",
    group="sources",
    default=0.1,
    limits=(0, 0.95),
    slider=(0, 0.95),
)

SELECTION = (MASK, AUTO_MASK, BOX, BINNING, TIME_RANGE)
TRACER: tuple[Option, ...] = (
    SCALING,
    *SELECTION,
    MOTION,
    SKIP_FRAMES,
    ARRIVAL,
    BASELINE,
    HALF_LIFE,
    T1,
    T1_MAP,
    FLIP_ANGLE,
    REPETITION_TIME,
    RELAXIVITY,
    MAX_ITER,
    TOL,
    RNG,
)
