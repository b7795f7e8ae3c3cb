"""Factors for frames and pixels that even out the noise."""

import numpy as np

from kinesep.errors import UnsuitableMethod
from kinesep.methods.interface import SIGNED_METHODS
from kinesep.prepare.chain import Outputs


def factors(data: np.ndarray, durations: np.ndarray, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    """What to multiply each frame and each pixel of (frames, pixels) rates by."""
    # The variance of a rate falls with the length of its frame.
    frames = np.sqrt(durations)
    if scaling == "correspondence":
        # Equation (5) of Tichý and Šmídl, on counts = rate x duration.
        frames = frames / np.sqrt(_floored(data.sum(axis=1, dtype=float)))
        pixels = 1 / np.sqrt(_floored(durations.astype(data.dtype) @ data))
    elif scaling == "standardize":
        pixels = 1 / _floored(data.std(axis=0))
    else:
        pixels = np.ones(data.shape[1])
    return frames / frames.max(), pixels.astype(float)


def _floored(totals: np.ndarray) -> np.ndarray:
    """An empty or negative total says nothing of the noise, and must not get a vast weight."""
    positive = totals[totals > 0]
    floor = max(1e-3 * positive.mean(), np.abs(totals[totals <= 0]).max(initial=0))
    return np.where(totals > 0, np.maximum(totals, floor), max(floor, positive.min()))


def undone(pixel_scale: np.ndarray, outputs: Outputs) -> Outputs:
    """Images with a peak of 1, and curves in the study's units."""
    unit, images = pixel_scale.max(), outputs["images"].values
    scale = (pixel_scale / unit).astype(images.dtype)
    images = images * scale
    peaks = np.maximum(images.max(axis=1), -images.min(axis=1))[:, None]
    peaks[peaks == 0] = 1
    restored = dict(outputs)
    for name, output in outputs.items():
        if output.like == "images":
            values = images if name == "images" else output.values * scale
            values /= peaks
            restored[name] = output._replace(values=values)
        elif output.like == "curves":
            restored[name] = output._replace(values=output.values * (peaks.astype(float) * unit))
    return restored


def check_positive(data: np.ndarray) -> None:
    """Some negative values are noise; as much below zero as above it is not tracer."""
    sample = data[:, :: max(1, data.shape[1] // 4096)]
    if sample.sum(dtype=float) < 0.05 * np.abs(sample).sum(dtype=float):
        raise UnsuitableMethod(
            "the study has as much below zero as above it, as if its mean had been removed, "
            "and this method needs non-negative sources",
            SIGNED_METHODS,
        )
