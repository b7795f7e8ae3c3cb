"""When the tracer arrives, judged by each frame's total."""

from dataclasses import replace
from functools import partial

import numpy as np

from kinesep.errors import InputError, UnsuitableMethod
from kinesep.methods import common_options as common
from kinesep.methods.interface import SIGNED_METHODS, Extra
from kinesep.options import Options
from kinesep.prepare.chain import Done, Outputs
from kinesep.prepare.tracer_study import TracerStudy

_EMPTY_SHARE = 0.01


def start_at_arrival(study: TracerStudy, options: Options) -> Done[TracerStudy]:
    """Leave out the frames before the tracer, and take their mean off the rest if it is steady."""
    data, baseline, first = study.data, options[common.BASELINE], options[common.ARRIVAL]
    totals = data.sum(axis=1).astype(float)
    steady = steady_frames(totals) if baseline != "keep" else 0
    if baseline == "auto" and not steady:
        check_not_resting(data, totals)
    if first is None:
        first = max(steady or empty_frames(totals), int(baseline == "remove"))
    if first > len(data) - 2:
        raise InputError(f"arrival must leave two of the {len(data)} frames to fit, not {first}")
    notes, records = [], {}
    if baseline == "auto":
        baseline = "remove" if steady and first else "keep"
        if baseline == "remove":
            notes.append(f"The mean of the first {first} frames was removed as a baseline.")
    if baseline == "remove":
        if first == 0:
            raise InputError("baseline='remove' needs frames before the arrival, which is 0")
        level = np.average(data[:first], axis=0, weights=study.exposures[:first])
        records["baseline"] = Extra(("pixel",), level * study.selection.unit)
        data -= level.astype(np.float32)
    return Done(
        replace(
            study, data=data[first:], frames=study.frames[first:], exposures=study.exposures[first:]
        ),
        partial(_zero_before, first, len(data)),
        records,
        {"arrival": first, "baseline": baseline},
        tuple(notes),
    )


def _zero_before(first: int, frames: int, outputs: Outputs) -> Outputs:
    def padded(output: Extra) -> Extra:
        if output.dims[-1:] != ("time",) or output.values.shape[-1] == frames:
            return output
        empty = np.zeros((*output.values.shape[:-1], first))
        return output._replace(values=np.concatenate([empty, output.values], axis=-1))

    return {name: padded(output) for name, output in outputs.items()}


def empty_frames(totals: np.ndarray) -> int:
    """How many frames come before the first with more than a trace of the peak activity."""
    return min(int(np.argmax(totals > _EMPTY_SHARE * totals.max())), len(totals) - 2)


def steady_frames(totals: np.ndarray) -> int:
    """How many frames hold a level signal before a clear rise, as in DCE-MRI; else 0."""
    rise = totals.max() - totals[0]
    if len(totals) < 5 or totals[0] <= _EMPTY_SHARE * totals.max() or rise <= 10 * _jitter(totals):
        return 0
    halfway = int(np.argmax(totals > totals[0] + rise / 2))
    knee = int(np.argmax(totals > totals[0] + rise / 8))
    while knee > 1 and totals[knee - 1] > np.median(totals[: knee - 1]) + 0.025 * rise:
        knee -= 1
    if not 2 <= knee <= len(totals) - 2:
        return 0
    drift = abs(np.polyfit(np.arange(knee), totals[:knee], 1)[0])
    climb = (totals[halfway] - totals[knee - 1]) / (halfway - knee + 1)
    return knee if drift < 0.12 * climb else 0


def _jitter(totals: np.ndarray) -> float:
    return float(np.median(np.abs(np.diff(totals, 2)))) / 2


def check_not_resting(data: np.ndarray, totals: np.ndarray) -> None:
    """Small swings about a level that is there from the start, as in fMRI, are no tracer."""
    if len(totals) < 20 or np.ptp(totals) > 0.1 * totals.mean():
        return
    sample = data[:, :: max(1, data.shape[1] // 2048)]
    if np.linalg.norm(sample - sample.mean(axis=0)) < 0.1 * np.linalg.norm(sample):
        raise UnsuitableMethod(
            "the study only fluctuates about a steady level, as fMRI does, and no tracer arrives "
            "(set baseline to fit it as a tracer study anyway)",
            SIGNED_METHODS,
        )
