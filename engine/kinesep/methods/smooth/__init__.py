"""The parts of `smooth-dc`."""

from kinesep.options import Option

EDGE_WEIGHT: Option[float | None] = Option(
    name="edge_weight",
    kind="float",
    label="Few edges",
    help="Higher fills the hole that one organ leaves in another; low for tomography.",
    group="images",
    limits=(0, 10),
    slider=(0, 3),
)
BLOOD_SOURCE: Option[int | None] = Option(
    name="blood_source",
    kind="int",
    label="Blood source",
    help="The label of the source whose curve is the blood's, and so the input function.",
    group="input",
    limits=(1, 1000),
)
