"""Correction for radioactive decay."""

from dataclasses import replace
from functools import partial

import numpy as np

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra
from kinesep.options import Options
from kinesep.prepare.chain import Done, labelled
from kinesep.prepare.tracer_study import TracerStudy


def frame_factors(starts: np.ndarray, durations: np.ndarray, half_life: float) -> np.ndarray:
    """What takes each frame's mean activity back to time zero. A sample is a frame of no length."""
    rate = np.log(2) / half_life
    if rate * (starts[-1] + durations[-1]) > 20 * np.log(2):
        raise InputError(f"the study outlasts 20 half-lives of {half_life:g} s; is it in seconds?")
    decayed = np.maximum(rate * durations, 1e-12)
    return np.exp(rate * starts) * decayed / -np.expm1(-decayed)


def correct_decay(study: TracerStudy, options: Options) -> Done[TracerStudy]:
    """Apply `half_life`. The curves stay corrected, and the result keeps the `decay_factor`."""
    half_life, sequence = options[common.HALF_LIFE], study.selection.sequence
    if half_life is None:
        return Done(study)
    if sequence["time"].attrs["units"] != "s":
        raise InputError("half_life needs the study's timing in seconds, and it has none")
    if sequence.attrs.get("decay_corrected"):
        raise InputError("the study is already corrected for decay; leave half_life unset")
    factors = frame_factors(study.times - study.durations / 2, study.durations, half_life)
    np.multiply(study.data, factors.astype(np.float32)[:, None], out=study.data)
    corrected = {"decay_corrected": 1, "half_life": half_life}
    return Done(
        replace(study, exposures=study.exposures / factors),
        partial(labelled, attrs=dict.fromkeys(("curves", "input"), corrected)),
        {"decay_factor": Extra(("time",), factors)},
    )
