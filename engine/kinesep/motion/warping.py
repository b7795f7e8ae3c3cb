"""Displacements from their knots to every pixel, and frames resampled along them."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from kinesep.numerics.threads import across


def hats(places: np.ndarray, size: int, knots: int) -> np.ndarray:
    """(places, knots): the weights that interpolate linearly along an axis of this size."""
    at = np.clip(places, 0, size - 1) * (knots - 1) / max(size - 1, 1)
    return np.maximum(1 - np.abs(at[:, None] - np.arange(knots)), 0).astype(np.float32)


def along_axes(values: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Each (new, old) matrix applied to one of the last axes."""
    for axis, matrix in enumerate(matrices, values.ndim - len(matrices)):
        if axis == values.ndim - 1:
            values = (values.reshape(-1, values.shape[-1]) @ matrix.T).reshape(
                *values.shape[:-1], -1
            )
        else:
            stacked = values.reshape(-1, values.shape[axis], int(np.prod(values.shape[axis + 1 :])))
            values = (matrix @ stacked).reshape(*values.shape[:axis], -1, *values.shape[axis + 1 :])
    return values


def dense(displacement: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(..., axes, *knots) at every pixel of an image."""
    knots = displacement.shape[-len(shape) :]
    weights = [hats(np.arange(size), size, count) for size, count in zip(shape, knots, strict=True)]
    return along_axes(displacement.astype(np.float32), weights)


def sampled(image: np.ndarray, field: np.ndarray, order: int = 1) -> np.ndarray:
    """The image's values at x + field(x), with its edges continued."""
    last = np.reshape(image.shape, (-1, *[1] * image.ndim)) - 1
    places = np.minimum(np.maximum(_pixels(image.shape) + field, 0), last)
    # Any other mode would pad the image first, which takes longer than the rest on a small one.
    return ndimage.map_coordinates(image, places, order=order, mode="mirror")


@functools.lru_cache(1)
def _pixels(shape: tuple[int, ...]) -> np.ndarray:
    return np.indices(shape, np.float32)


def inverse(displacement: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The displacement that leads back, as a fixed point at the knots."""
    knots = displacement.shape[2:]
    spacing = np.reshape(
        [max(size - 1, 1) / max(count - 1, 1) for size, count in zip(shape, knots, strict=True)],
        (-1, *[1] * len(shape)),
    )
    # Continued in a line, since the corners of a turned image lie outside it.
    padded = np.pad(
        displacement, [(0, 0)] * 2 + [(1, 1)] * len(shape), "reflect", reflect_type="odd"
    )
    frames, *at = np.indices((len(displacement), *knots))
    back = -displacement
    for _ in range(3):
        places = [frames, *(np.add(at, 1) + (back / spacing).swapaxes(0, 1))]
        back = -np.stack(
            [
                ndimage.map_coordinates(part, places, order=1, mode="nearest")
                for part in padded.swapaxes(0, 1)
            ],
            1,
        )
    return back


def each_frame(frames: np.ndarray, work: Callable[[int], np.ndarray | None]) -> np.ndarray:
    """The frames that `work` gives for each index, or else the frame as it is, on all cores."""
    out = np.empty_like(frames)

    def loop(first: int, stop: int) -> None:
        for index in range(first, stop):
            out[index] = frames[index] if (made := work(index)) is None else made

    across(loop, len(frames), least=1 + 100_000 // frames[0].size)
    return out


def resampled(frames: np.ndarray, displacement: np.ndarray) -> np.ndarray:
    # A spline blurs less, but would take a volume ten times as long as its fit.
    order = 3 if frames.ndim == 4 else 1

    def work(index: int) -> np.ndarray | None:
        if not displacement[index].any():
            return None
        field = dense(displacement[index], frames.shape[2:])
        return np.array([sampled(view, field, order) for view in frames[index]])

    return each_frame(frames, work)


def recounted(counts: np.ndarray, displacement: np.ndarray) -> np.ndarray:
    """Each count moved on its own, from a random place in its pixel.

    On average that is linear interpolation. But the pixels stay independent Poisson counts, where
    interpolating would smooth the noise of some frames and not of others.
    """
    shape = counts.shape[2:]
    back, pixels = inverse(displacement, shape), _pixels(shape)
    last = np.reshape(shape, (-1, *[1] * len(shape))) - 1

    def work(index: int) -> np.ndarray | None:
        if not displacement[index].any():
            return None
        random, moved = np.random.default_rng(index), np.empty_like(counts[index])
        targets = (pixels + dense(back[index], shape) + 1).reshape(len(shape), -1)
        origins = pixels + dense(displacement[index], shape)
        unseen = ((origins < 0) | (origins > last)).any(axis=0)
        nearest = tuple(np.clip(np.rint(origins[:, unseen]), 0, last.reshape(-1, 1)).astype(int))
        for image, out in zip(counts[index], moved, strict=True):
            places = np.repeat(targets, image.ravel().astype(np.intp), axis=1)
            places += random.random(places.shape, np.float32)
            # With a rim of one pixel, for the counts that leave the image.
            rimmed = np.add(shape, 2)
            bins = np.ravel_multi_index(tuple(places.astype(np.intp)), rimmed, mode="clip")
            out[:] = np.bincount(bins, minlength=rimmed.prod()).reshape(rimmed)[
                (slice(1, -1),) * len(shape)
            ]
            out[unseen] = image[nearest]
        return moved

    return each_frame(counts, work)
