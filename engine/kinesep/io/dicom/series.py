"""Which series of slices make a dynamic study, alone or together."""

from collections import defaultdict
from typing import Any

import numpy as np

from kinesep.errors import InputError
from kinesep.io.dicom import clocks, tags
from kinesep.io.dicom.frames import frames_of, levels
from kinesep.io.dicom.parts import Part, chained
from kinesep.io.dicom.slice_headers import Kind, Slice


def dynamic_studies(series: dict[tuple[Kind, str], list[Slice]]) -> list[list[list[Slice]]]:
    """Each as its parts: series that visit a position twice, and sets of like ones that do not."""
    has_magnitude = {uid for kind, uid in series if not kind.component}
    found = []
    static: dict[Any, list[Slice]] = defaultdict(list)
    for (kind, uid), slices in series.items():
        if kind.component and uid in has_magnitude:
            continue
        if _repeats(slices):
            found.append((kind, slices))
        else:
            static[kind, _protocol(slices[0])] += slices
    found += [(kind, slices) for (kind, _), slices in static.items()]
    # A lone series has nothing to follow, and its frames need not be timed twice.
    studies = [[found[0][1]]] if len(found) == 1 else chained(_part(*each) for each in found)
    return [parts for parts in studies if len(parts) > 1 or _repeats(parts[0])]


def _repeats(slices: list[Slice]) -> bool:
    return len(slices) > levels(slices).max() + 1


def _protocol(entry: Slice) -> tuple:
    """What may vary within a series, but makes two series incomparable."""
    file = entry.file
    tracer = tags.item(file, "RadiopharmaceuticalInformationSequence")
    return (
        *(round(tags.number(file, f"{name}Time", 0), 1) for name in ("Repetition", "Inversion")),
        frozenset(tags.words(file, "CorrectedImage")),
        tags.decay(file)["decay_corrected"],
        tags.text(tracer, "RadiopharmaceuticalStartTime"),
    )


def _part(kind: Kind, slices: list[Slice]) -> Part:
    alone = Part(slices, None, np.nan, np.nan, np.nan)
    # Two dynamic MR series are two runs, each with its own gain and steady state.
    if kind.modality not in ("PT", "NM"):
        return alone
    try:
        frames = frames_of(slices)
    except InputError:
        return alone  # and says why when it is chosen
    start, end = frames.clock, frames.clock + frames.starts[-1] + frames.durations[-1]
    places = tuple(tuple(np.round(entry.position)) for entry in frames.slices[0])
    alike = kind, places, _protocol(slices[0])
    return Part(slices, alike, start, end, clocks.injection(slices[0].file, start, end))
