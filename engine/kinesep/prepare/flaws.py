"""Frames and samples that are no measurement: lost, cut short, missing or far too hot."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra
from kinesep.numerics import columns
from kinesep.options import Options
from kinesep.prepare.chain import Done, Outputs
from kinesep.prepare.masks import allowed_pixels
from kinesep.prepare.tracer_study import SOUND, TracerStudy

# A frame that misses more than this share of its pixels is left out whole.
_MOST_MISSING = 0.02
# A frame's total may be this far from its neighbours', as a ratio, however steady they are.
_MOST_JUMP = 1.25


class Flaws(NamedTuple):
    frames: np.ndarray  # True for each frame that is left out
    samples: np.ndarray  # (count, axes): the indices of the bad samples in the other frames


def mend(all_times: np.ndarray, sequence: xr.DataArray, options: Options) -> Done[xr.DataArray]:
    """Fill in bad samples and frames from the frames beside them, and mark those frames.

    `all_times` are those of the whole study, whose frames `skip_frames` counts.
    """
    flaws = _find(sequence.values, allowed_pixels(sequence, options))
    given = options[common.SKIP_FRAMES]
    found, skipped = flaws.frames, list(given or ())
    if skipped and skipped[-1] >= len(all_times):
        raise InputError(
            f"skip_frames has {skipped[-1]}, but the last frame is {len(all_times) - 1}"
        )
    frames = found | np.isin(sequence["time"].values, all_times[skipped])
    if frames.sum() > len(frames) - 2:
        raise InputError("skip_frames leaves fewer than two frames to fit")
    flaws = Flaws(frames, flaws.samples[~frames[flaws.samples[:, 0]]])
    if not (flaws.frames.any() or len(flaws.samples)):
        return Done(sequence)
    time, records, notes = sequence["time"], {}, []
    if flaws.frames.any():
        records["frame_used"] = Extra(("time",), ~flaws.frames)
    if found.any():
        listed = _listed(f"{n} ({time.values[n]:g} {time.units})" for n in np.flatnonzero(found))
        notes.append(f"Empty, cut short or missing values, and so left out: frame {listed}.")
    if len(flaws.samples):
        records["bad_samples"] = Extra(("bad_sample", "sample_axis"), flaws.samples)
        listed = _listed(f"frame {frame} at {tuple(at)}" for frame, *at in flaws.samples.tolist())
        notes.append(f"Missing or far too large, and so left out: the samples of {listed}.")
    mended = filled_in(sequence, flaws).assign_coords({SOUND: ("time", ~flaws.frames)})
    return Done(mended, records=records, notes=tuple(notes))


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    return ", ".join(every[:5]) + f" and {len(every) - 5} more" * (len(every) > 5)


def flaws_of(result: xr.Dataset) -> Flaws:
    used = (
        result["frame_used"].values
        if "frame_used" in result
        else np.ones(result.sizes["time"], bool)
    )
    samples = result["bad_samples"].values if "bad_samples" in result else np.empty((0, 1), int)
    return Flaws(~used, samples)


def filled_in(sequence: xr.DataArray, flaws: Flaws) -> xr.DataArray:
    """A copy in which each flaw lies on the line between the nearest sound values of its pixel."""
    if not (flaws.frames.any() or len(flaws.samples)):
        return sequence
    times, values = sequence["time"].values, sequence.values.copy()
    flat = values.reshape(len(values), -1)
    if len(flaws.samples):
        pixels = np.ravel_multi_index(tuple(flaws.samples[:, 1:].T), values.shape[1:])
        order = np.argsort(pixels, kind="stable")
        distinct, firsts = np.unique(pixels[order], return_index=True)
        for pixel, frames in zip(
            distinct, np.split(flaws.samples[order, 0], firsts[1:]), strict=True
        ):
            sound = ~flaws.frames
            sound[frames] = False
            flat[frames, pixel] = np.interp(times[frames], times[sound], flat[sound, pixel])
    flat[flaws.frames] = _between(times[flaws.frames], times, np.flatnonzero(~flaws.frames), flat)
    return sequence.copy(data=values)


def _between(at: np.ndarray, times: np.ndarray, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows at these times, from the `known` ones on either side, or the nearest past the ends."""
    place = np.interp(at, times[known], np.arange(len(known)))
    before, share = place.astype(int), (place % 1)[:, None]
    after = np.minimum(before + 1, len(known) - 1)
    with np.errstate(invalid="ignore"):
        return (1 - share) * rows[known[before]] + share * rows[known[after]]


def leave_out_frames(study: TracerStudy, options: Options) -> Done[TracerStudy]:
    """A method sees a gap there, across which its curves are then joined by lines."""
    if study.sound.all():
        return Done(study)
    if study.sound.sum() < 2:
        raise InputError("fewer than two frames after the arrival hold a whole image")
    return Done(study.at(study.sound), partial(_across_gaps, study.times, study.sound))


def _across_gaps(times: np.ndarray, sound: np.ndarray, outputs: Outputs) -> Outputs:
    def joined(output: Extra) -> Extra:
        if output.dims[-1:] != ("time",) or output.values.shape[-1] != sound.sum():
            return output
        line = partial(np.interp, times, times[sound])
        return output._replace(values=np.apply_along_axis(line, -1, output.values))

    return {name: joined(output) for name, output in outputs.items()}


def _find(values: np.ndarray, allowed: np.ndarray) -> Flaws:
    flat = np.ascontiguousarray(values).reshape(len(values), -1)
    totals, gaps_by_frame, gaps, heights = columns.scan(flat, allowed.ravel())
    # A pixel that is mostly missing is left out of the fit, and is no frame's fault.
    live = allowed.ravel() & (gaps <= len(flat) / 2)
    gaps_by_frame = gaps_by_frame - (~np.isfinite(flat[:, allowed.ravel() & ~live])).sum(axis=1)
    frames = gaps_by_frame > _MOST_MISSING * live.sum()
    if frames.sum() > len(frames) / 2:
        return Flaws(np.zeros_like(frames), np.empty((0, values.ndim), int))
    if (holed := np.flatnonzero(live & (gaps > 0))).size:
        frame, column = np.nonzero(~np.isfinite(flat[:, holed]))
        samples = np.c_[frame, holed[column]]
    else:
        samples = np.empty((0, 2), int)
    hot = _hot_samples(flat, allowed.shape, np.where(live, heights, 0))
    if len(hot):
        # What is left of a total beside a vast value is rounding, so those are summed anew.
        for frame in np.unique(hot[:, 0]):
            kept = live & np.isfinite(flat[frame])
            kept[hot[hot[:, 0] == frame, 1]] = False
            totals[frame] = flat[frame, kept].sum(dtype=float)
    frames[~frames] = _odd_totals(totals[~frames])
    samples = np.unique(np.vstack([samples, hot]), axis=0)
    samples = samples[~frames[samples[:, 0]]]
    return Flaws(
        frames, np.c_[samples[:, 0], np.transpose(np.unravel_index(samples[:, 1], allowed.shape))]
    )


def _hot_samples(flat: np.ndarray, shape: tuple[int, ...], heights: np.ndarray) -> np.ndarray:
    """(frame, pixel) of values that dwarf their neighbours in space and in time, and the organs."""
    if sum(size > 1 for size in shape) < 2 or not heights.any():
        return np.empty((0, 2), int)
    sample = heights[:: 1 + len(heights) // 50_000]
    bright = np.quantile(sample[sample > 0], 0.99) if sample.any() else heights.max()
    pixels = np.flatnonzero(heights > 2 * bright)
    frame, column = np.nonzero(np.abs(flat[:, pixels]) > 2 * bright)
    found = np.c_[frame, np.transpose(np.unravel_index(pixels[column], shape))]
    values, around = flat.reshape(-1, *shape), np.zeros(len(found))
    for step in np.vstack([np.eye(values.ndim, dtype=int), -np.eye(values.ndim, dtype=int)]):
        beside = np.clip(found + step, 0, np.array(values.shape) - 1)
        level = np.nan_to_num(np.abs(values[tuple(beside.T)]), posinf=0)
        around = np.maximum(around, level * (beside != found).any(axis=1))
    is_hot = np.abs(flat[frame, pixels[column]]) > 4 * around + bright
    return np.c_[frame, pixels[column]][is_hot]


def _odd_totals(totals: np.ndarray) -> np.ndarray:
    """Frames that are empty after the tracer has come, or that break a steady course."""
    odd = np.zeros(len(totals), bool)
    if len(totals) < 6 or not (largest := totals.max()) > 0:
        return odd
    last = 0.0  # the total of the latest frame that was not empty
    for frame, total in enumerate(totals.tolist()):
        odd[frame] = last > 0.05 * largest and abs(total) <= 1e-3 * last
        last = last if odd[frame] else total
    # The first pass jumps by right, so the course is judged from just after it.
    usual = np.median(totals[~odd & (totals > 0.01 * largest)])
    rest = np.flatnonzero(~odd)
    rest = rest[rest > np.argmax(totals > 0.5 * usual) + 3]
    if len(rest) >= 6 and (totals[rest] > 0).all():
        course = np.log(totals[rest])
        jumps = np.abs(course - ndimage.median_filter(course, 5, mode="mirror"))
        steps = ndimage.median_filter(np.abs(np.diff(course, prepend=course[1])), 7, mode="mirror")
        odd[rest] = jumps > np.maximum(np.log(_MOST_JUMP), 8 * steps)
    return odd
