"""When the tracer arrives, and whether a steady image lies under it."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from kinesep.errors import InputError, UnsuitableMethod
from kinesep.methods import common_options as common
from kinesep.methods.interface import SIGNED_METHODS, Extra
from kinesep.numerics.binning import Blocks
from kinesep.options import Options
from kinesep.prepare.chain import Done, Outputs
from kinesep.prepare.tracer_study import TracerStudy

_EMPTY_SHARE = 0.01
# Blocks are large enough to hold a breath's worth of motion, and small enough for a vessel to tell.
_BLOCKS = 1000
# As shares of the steady image: the least rise that is a bolus, and the most gain that is drift.
_LEAST_RISE, _MOST_GAIN = 0.15, 0.08
# Seconds in which a bolus is half way up. Without timing, that is taken as six frames.
_SLOWEST_RISE = 60.0


def start_at_arrival(study: TracerStudy, options: Options) -> Done[TracerStudy]:
    """Leave out the frames before the tracer, and take their mean off the rest if it is steady."""
    data, baseline, first = study.data, options[common.BASELINE], options[common.ARRIVAL]
    totals = (data @ np.ones(data.shape[1], data.dtype)).astype(float)
    steady, sound = 0, np.flatnonzero(study.sound)
    # A steady image is there from the first frame.
    least = max(_EMPTY_SHARE * totals.max(), totals[sound[:2]].max() / (1 + _MOST_GAIN))
    if baseline != "keep" and len(sound) >= 5 and totals[sound[0]] >= least:
        blocks, times = _block_means(study)[sound], study.times[sound]
        if study.selection.sequence["time"].attrs["units"] != "s":
            times = times * _SLOWEST_RISE / 6
        steady = int(sound[knee]) if (knee := _steady_frames(blocks, times)) else 0
        if baseline == "auto":
            _check_rising(blocks, times)
        if baseline == "auto" and not steady:
            _check_not_resting(data, totals)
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
        weights = study.exposures[:first] * (study.sound[:first] + 1e-9)
        level = np.average(data[:first], axis=0, weights=weights)
        records["baseline"] = Extra(("pixel",), level * study.selection.unit)
        data -= level.astype(np.float32)
    return Done(
        replace(study.at(slice(first, None)), has_baseline=baseline == "remove"),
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


def _block_means(study: TracerStudy) -> np.ndarray:
    grid = study.selection.grid
    axes = sum(size > 1 for size in grid.shape)
    side = max(math.ceil((study.data.shape[1] / _BLOCKS) ** (1 / axes)), 3) if axes > 1 else 1
    return Blocks(grid, side).means(study.data)


def _lasting_rise(blocks: np.ndarray) -> np.ndarray:
    """How far each block is above its first values, for two frames on end.

    Breathing swings both ways, and lasts no longer than it did at the start.
    """
    return np.minimum(blocks[1:], blocks[:-1]) - blocks[:2].max(axis=0)


def _steady_frames(blocks: np.ndarray, times: np.ndarray) -> int:
    """How many frames are steady before a bolus takes some blocks up; else 0."""
    change, level = _lasting_rise(blocks), np.abs(blocks[:2]).mean(axis=0)
    # Against its own level, a chamber that fills outdoes a bright edge that moves.
    scale = level + np.median(level[level >= 0.5 * level.mean()])
    heights = change.max(axis=0) / scale
    if not heights.max() > _LEAST_RISE:
        return 0
    halfway = (change > change.max(axis=0) / 2).argmax(axis=0)
    totals = blocks.sum(axis=1, dtype=float)
    knees = [_knee(totals, times) * (totals.max() - totals[0] > _LEAST_RISE * abs(totals[0]))]
    # The bolus must be plain in the totals or where it is strongest.
    # It may show earlier where it is weaker.
    for share, leading in ((0.5, 0.25), (0.25, 0.05)):
        strong = np.flatnonzero(heights > share * heights.max())
        earliest = strong[halfway[strong] <= np.quantile(halfway[strong], leading)]
        knees.append(
            _knee((blocks[:, earliest] / scale[earliest]).mean(axis=1, dtype=float), times)
        )
    found = sorted({knee for knee in knees if knee and any(knees[:2])})
    # The frame before a knee may already hold a little of the bolus.
    for knee in (*found, *(knee - 1 for knee in found if knee > 3)):
        soon = slice(knee - 1, max(np.searchsorted(times, times[knee] + _SLOWEST_RISE), knee + 2))
        up, down = ((each[soon] / scale).max() for each in (change, _lasting_rise(-blocks)))
        # Noise and motion take as much away in one place as they add in another.
        if knee == 2:  # two frames say little of the noise, so it is taken at its worst
            down = max(down, 1.5 * (np.abs(blocks[1] - blocks[0]) / scale).max())
        if up > 1.5 * down and _is_one_image(blocks[:knee], change):
            return knee
    return 0


def _knee(curve: np.ndarray, times: np.ndarray) -> int:
    """The frame at which a level curve begins a sudden and clear rise; else 0."""
    rise = curve.max() - curve[:2].mean()
    top = knee = int(np.argmax(curve > curve[:2].mean() + rise / 2))
    while knee > 1:
        before = curve[: knee - 1]
        swing = np.median(np.abs(np.diff(before))) if len(before) > 2 else 0
        if curve[knee - 1] <= np.median(before) + max(0.03 * rise, 2 * swing):
            break
        knee -= 1
    if not 2 <= knee <= len(curve) - 2:
        return 0
    climb = (curve[top] - curve[knee - 1]) / (top - knee + 1)
    is_level = abs(np.polyfit(np.arange(knee), curve[:knee], 1)[0]) < 0.2 * climb
    is_sudden = times[top] - times[knee] <= _SLOWEST_RISE
    is_clear = rise > 5 * np.median(np.abs(np.diff(curve, 2)))
    return knee if is_level and is_sudden and is_clear else 0


def _is_one_image(frames: np.ndarray, change: np.ndarray) -> bool:
    """A faint background is mostly noise, so it need only be still against what comes after."""
    mean = frames.mean(axis=0)
    allowed = max(0.3 * np.linalg.norm(mean), 0.03 * np.linalg.norm(change.max(axis=0)))
    is_still = np.linalg.norm(frames - mean, axis=1).max() < allowed
    # MR's first frame is often brighter than the rest, so only a gain counts against the totals.
    totals = frames.sum(axis=1)
    return bool(is_still and totals[1:].max() - totals.min() < _MOST_GAIN * abs(mean.sum()))


def _check_rising(blocks: np.ndarray, times: np.ndarray) -> None:
    rises, falls = (
        np.maximum(_lasting_rise(each), 0).sum(axis=1).max() for each in (blocks, -blocks)
    )
    if falls < 3 * rises or not (knee := _steady_frames(-blocks, times)):
        return
    totals = blocks.sum(axis=1)
    level, least = totals[:knee].mean(), totals[knee:].min()
    # A tracer that washes out does not come back.
    if least < 0.97 * level and totals[-1] - least > 0.2 * (level - least):
        raise UnsuitableMethod(
            f"the signal falls with the bolus, from frame {knee} on, as in susceptibility-weighted "
            "MR, and this method needs sources that add signal (fit -log(signal / baseline), or "
            "set baseline to fit it as it is)",
            SIGNED_METHODS,
        )


def _check_not_resting(data: np.ndarray, totals: np.ndarray) -> None:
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
