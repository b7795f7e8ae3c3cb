"""Pixels that breathing carries out of the slice, which no displacement within it brings back."""

import numpy as np
from scipy import ndimage

from kinesep.methods.interface import Extra
from kinesep.options import Options
from kinesep.prepare.chain import Done
from kinesep.prepare.tracer_study import TracerStudy

# As a share of the image: how far from the place that one tissue left another may have come in.
_REACH = 0.035
# Tracer only adds. So a place is unsteady that loses this share of what it gains,
_LOSS = 0.3
# if that is this many times what the calmest quarter of the image loses to noise.
_PLAIN = 3.0


def hold_unsteady_pixels(study: TracerStudy, options: Options) -> Done[TracerStudy]:
    """They are held at their baseline, and so are in no source."""
    grid = study.selection.grid
    if not study.has_baseline:
        return Done(study)

    def around(values: np.ndarray) -> np.ndarray:
        image = np.zeros(grid.shape)
        image[grid] = np.maximum(values, 0) ** 2
        return ndimage.gaussian_filter(image, _REACH * np.array(grid.shape))[grid] ** 0.5

    lost, gained = around(-study.data.min(axis=0)), around(study.data.max(axis=0))
    unsteady = (lost > _LOSS * gained) & (lost > _PLAIN * np.quantile(lost, 0.25))
    if not unsteady.any():
        return Done(study)
    study.data[:, unsteady] = 0
    note = (
        f"{unsteady.sum():,} pixels lose signal as tissue moves through the slice, and "
        "are in no source."
    )
    return Done(study, records={"unsteady": Extra(("pixel",), unsteady)}, notes=(note,))
