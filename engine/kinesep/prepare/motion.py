"""The step that undoes a patient's motion."""

from collections.abc import Callable

import numpy as np
import xarray as xr
from scipy import ndimage

from kinesep.errors import InputError
from kinesep.geometry import pixel_size
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra
from kinesep.motion import warping
from kinesep.motion.finding import FEWEST_FRAMES, SMALLEST_SIDE, find_motion
from kinesep.motion.memo import key_of, remembered
from kinesep.numerics import columns
from kinesep.options import Options
from kinesep.prepare.chain import Done
from kinesep.sequence import space_of

# Past this mean count to a pixel, moving each count would take too long.
_MOST_COUNTS = 40


def correct_motion(
    original: np.ndarray, sequence: xr.DataArray, options: Options
) -> Done[xr.DataArray]:
    """`original` holds the values that the caller gave."""
    kind, space = options[common.MOTION], space_of(sequence)
    moving = [dim for dim in space if sequence.sizes[dim] > 1]
    sizes = sorted(sequence.sizes[dim] for dim in moving)
    if len(sizes) < 2 or sizes[-2] < SMALLEST_SIDE or len(sequence) < FEWEST_FRAMES:
        if kind not in ("auto", "none"):
            raise InputError(
                f"motion={kind!r} needs images of {SMALLEST_SIDE} pixels a side, and "
                f"{FEWEST_FRAMES} frames"
            )
        kind = "none"
    values, displacement = sequence.values, None
    if kind != "none":
        frames = np.ascontiguousarray(values).reshape(
            len(values), -1, *(sequence.sizes[dim] for dim in moving)
        )
        kind, displacement = _found(original, frames, sequence, moving, kind)
    if displacement is None:
        still = Extra(
            ("time", "axis"), np.zeros((len(sequence), len(space))), attrs={"units": "pixels"}
        )
        return Done(
            sequence, records={"axis": _axes(space), "shift": still}, settled={"motion": "none"}
        )
    values = undone(original, frames, displacement, sequence["frame_duration"].values).reshape(
        values.shape
    )
    whole = np.zeros((len(sequence), len(space), *displacement.shape[2:]), "f4")
    whole[:, [space.index(dim) for dim in moving]] = displacement
    whole = np.expand_dims(
        whole, tuple(2 + at for at, dim in enumerate(space) if dim not in moving)
    )
    shift = _shift(whole)
    frame_shape = [sequence.sizes[dim] for dim in space]
    records = {
        "axis": _axes(space),
        "shift": Extra(("time", "axis"), shift, attrs={"units": "pixels"}),
        "displacement": Extra(
            ("time", "axis", *(f"knot_{dim}" for dim in space)),
            whole,
            attrs={"units": "pixels", "frame_shape": frame_shape},
        ),
    }
    return Done(
        sequence.copy(data=values),
        records=records,
        settled={"motion": kind},
        notes=(_note(kind, shift, sequence),),
    )


def _axes(space: list[str]) -> Extra:
    return Extra(("axis",), np.array(space))


def _shift(displacement: np.ndarray) -> np.ndarray:
    """That of the image's middle, or where the parts move differently, of those that move most."""
    flat = displacement.reshape(*displacement.shape[:2], -1).astype(float)
    is_rigid = max(displacement.shape[2:]) <= 2
    weights = None if is_rigid else flat.var(axis=0).sum(axis=0)
    return np.average(flat, axis=2, weights=weights)


def _note(kind: str, shift: np.ndarray, sequence: xr.DataArray) -> str:
    sizes = pixel_size(sequence)
    lengths = shift * [sizes[dim] if sizes else 1 for dim in space_of(sequence)]
    largest = f"{np.linalg.norm(np.ptp(lengths, axis=0)):.1f} {'mm' if sizes else 'pixels'}"
    what = "Breathing" if kind == "deformable" else "The patient's motion"
    return f"{what} was corrected, over a range of {largest}."


def _found(
    original: np.ndarray, frames: np.ndarray, sequence: xr.DataArray, moving: list[str], kind: str
) -> tuple[str, np.ndarray | None]:
    survey, sizes = columns.survey(frames.reshape(len(frames), -1)), pixel_size(sequence)
    timing = sequence["time"].values, sequence["frame_duration"].values
    spacing = np.array([sizes[dim] or 1 if sizes else 1.0 for dim in moving])
    key = frames.shape, key_of(survey.signature, *timing, spacing)

    def find() -> tuple[str, np.ndarray | None]:
        dead = _dead(survey).reshape(frames.shape[1:])
        finite = frames if np.isfinite(survey.mean).all() else np.where(dead, 0, frames)
        found = find_motion(finite, dead, *timing, spacing, kind)
        remembered(found[0], key, original, lambda: found)  # which its result's settings ask for
        return found

    return remembered(kind, key, original, find)


def _dead(survey: columns.Survey) -> np.ndarray:
    return ~(np.isfinite(survey.mean) & (survey.high > survey.low))


def undone(
    original: np.ndarray, frames: np.ndarray, displacement: np.ndarray, durations: np.ndarray
) -> np.ndarray:
    """(frames, views, *space) in the reference position. Counts stay whole counts."""
    lengths = durations.reshape(-1, *[1] * (frames.ndim - 1)).astype(frames.dtype)

    def move(live: np.ndarray) -> np.ndarray:
        counts = np.rint(exact := live * lengths)
        are_counts = (
            0 <= counts.min() <= counts.mean() < _MOST_COUNTS
            and np.abs(exact - counts).max() < 1e-3
        )
        return (
            warping.recounted(counts, displacement) / lengths
            if are_counts
            else warping.resampled(live, displacement)
        )

    survey = columns.survey(np.ascontiguousarray(frames).reshape(len(frames), -1))
    dead = _dead(survey).reshape(frames.shape[1:])
    key = frames.shape, key_of(survey.signature, displacement, durations)
    return remembered("resampling", key, original, lambda: _past_dead_pixels(frames, dead, move))


def _past_dead_pixels(
    frames: np.ndarray, dead: np.ndarray, move: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Pixels that measure nothing belong to the camera: they stay put, and spread to no other."""
    if not dead.any():
        return move(frames)
    apart = (sum(dead.shape), *[1] * (dead.ndim - 1))  # the views are no neighbours
    nearest = ndimage.distance_transform_edt(
        dead, apart, return_distances=False, return_indices=True
    )
    filled = frames.reshape(len(frames), -1).take(
        np.ravel_multi_index(tuple(nearest), dead.shape), axis=1
    )
    return np.where(dead, frames, move(filled))
