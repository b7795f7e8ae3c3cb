"""How many sources a fit starts with, and how many it keeps."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.smooth.local_images import LocalImages
from kinesep.methods.smooth.smooth_curves import SmoothCurves, look_ahead
from kinesep.methods.smooth.start import USUAL_MOST, Spectrum
from kinesep.numerics.rows import cosines
from kinesep.numerics.spectrum import rank_notes
from kinesep.options import Options

_PILOT_ITERATIONS = 16
# Cosines above which two images, or two curves, are one source that was split.
_SAME_IMAGE, _SAME_CURVE = 0.65, 0.99
# The least peak of a source that is not noise, in units of a block's noise.
_FAINTEST = 15.0


class Count(NamedTuple):
    starting: int
    kept: int
    settled: Mapping[str, Any]
    notes: tuple[str, ...] = ()


def factors(
    spectrum: Spectrum, curves: np.ndarray, options: Options
) -> tuple[LocalImages, SmoothCurves]:
    """Images and curves that start from these weighted curves."""
    start = np.linalg.lstsq(spectrum.design, curves.T)[0].T
    return (
        LocalImages(spectrum.coarse, spectrum.span, len(curves), options),
        SmoothCurves(spectrum.design, spectrum.knot_times, start, options),
    )


def settle(spectrum: Spectrum, hints: int, options: Options) -> Count:
    least = max(options[common.R_MIN] or 1, hints)
    most = options[common.R_MAX] or max(least, USUAL_MOST)
    if least > most:
        what = "r_min" if least == options[common.R_MIN] else "the number of hints"
        raise InputError(f"{what} ({least}) must not exceed r_max ({most})")
    room = min(most, spectrum.rank())
    kept = starting = min(max(spectrum.count(most), least), room)
    if kept < room and spectrum.has_tail(most):
        # A long tail cut the count short, so one more source tries for the last place.
        starting += 1
    elif kept < room and spectrum.coarse.spatial and _all_distinct(spectrum, kept + 1, options):
        kept = starting = kept + 1
    notes = rank_notes(spectrum.rank(), most)
    if not notes and kept < most > USUAL_MOST:
        notes = (f"Only {kept} stand clear of the noise; raise r_min to get more sources.",)
    return Count(starting, kept, {"r_max": most}, notes)


def _all_distinct(spectrum: Spectrum, count: int, options: Options) -> bool:
    """Whether a short fit gives so many sources, each bright and with a place of its own.

    A structure whose curve is nearly a combination of the others' has no singular value to show
    for itself. An obstructed renal pelvis is often one.
    """
    images, curves = factors(spectrum, spectrum.starting_curves(count), options)
    moments = before = curves.moments()
    for iteration in range(1, _PILOT_ITERATIONS + 1):
        curves.update(images.update(look_ahead(moments, before, iteration), None))
        before, moments = moments, curves.moments()
    shapes = spectrum.coarse.blur(np.maximum(images.mean, 0) * spectrum.coarse.gains)
    peaks = shapes.max(axis=1) * np.linalg.norm(moments.mean, axis=1)
    return bool(
        peaks.min() > _FAINTEST
        and _closest(shapes) < _SAME_IMAGE
        and _closest(moments.mean) < _SAME_CURVE
    )


def _closest(rows: np.ndarray) -> float:
    return float(np.triu(cosines(rows, rows), 1).max())
