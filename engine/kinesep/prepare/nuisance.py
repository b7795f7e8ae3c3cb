"""What is taken out of each run before signed sources are sought.

Trends, unsteady volumes, confounds and the frequencies outside the band leave in one projection,
since one after another each would bring back some of the others.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.linalg import orth

from kinesep.errors import InputError
from kinesep.methods.spatiotemporal import declarations as declared
from kinesep.options import Options
from kinesep.prepare import confounds

_MOST_UNSTEADY = 10


class Nuisance(NamedTuple):
    run: slice
    basis: np.ndarray  # (frames of the run, columns), orthonormal, float32
    slow: int  # how many columns come before those of the low-pass filter


def nuisances(
    sequence: xr.DataArray,
    runs: tuple[slice, ...],
    table: xr.DataArray | None,
    unsteady: list[int],
    options: Options,
) -> list[Nuisance]:
    """`table` has a row for each frame of the sequence."""
    found = []
    for run, skipped in zip(runs, unsteady, strict=True):
        time = sequence["time"][run]
        position = np.interp(time.values, time.values[[0, -1]], [-1, 1])
        below, above = _outside_the_band(time, options)
        columns = [np.polynomial.legendre.legvander(position, options[declared.DETREND]), below]
        columns.append(np.eye(len(time), skipped))
        if table is not None:
            own = confounds.chosen(table[run], options[declared.CONFOUND_SET])
            columns.append((own - own.mean(axis=0))[:, np.ptp(own, axis=0) > 0])
        design = np.hstack(columns)
        slow = orth(design / np.maximum(np.linalg.norm(design, axis=0), 1e-300), 1e-8)
        vectors, sizes, _ = np.linalg.svd(above - slow @ (slow.T @ above), full_matrices=False)
        basis = np.hstack([slow, vectors[:, sizes > 1e-6]]).astype(np.float32)
        if basis.shape[1] >= len(time):
            raise InputError(
                f"a run has too few frames for detrend={options[declared.DETREND]}, its confounds "
                f"and its band: they take up all {len(time)}"
            )
        found.append(Nuisance(run, basis, slow.shape[1]))
    return found


def _outside_the_band(time: xr.DataArray, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """The cosines below it and above it."""
    low, high, frames = options[declared.HIGH_PASS], options[declared.LOW_PASS], len(time)
    if low is None and high is None:
        return np.empty((frames, 0)), np.empty((frames, 0))
    if time.attrs["units"] != "s":
        raise InputError("high_pass and low_pass are in Hz, and the study has no timing")
    if low and high and low >= high:
        raise InputError(f"high_pass ({low:g} Hz) must lie below low_pass ({high:g} Hz)")
    if not np.allclose(steps := np.diff(time.values), steps[0], rtol=0.01):
        raise InputError("high_pass and low_pass need equally spaced frames")
    orders = np.arange(1, frames)
    hertz = orders / (2 * frames * steps.mean())
    cosines = np.cos(np.pi * np.outer(np.arange(frames) + 0.5, orders) / frames)
    return cosines[:, hertz < (low or 0)], cosines[:, hertz > (high or np.inf)]


def unsteady_volumes(means: np.ndarray) -> int:
    """How many volumes at the start of a run are far brighter than its steady level."""
    level = np.median(means)
    spread = 1.48 * np.median(np.abs(means - level))
    if len(means) < 2 * _MOST_UNSTEADY or not spread < 0.02 * level:
        return 0
    is_bright = means[: _MOST_UNSTEADY + 1] - level > max(5 * spread, 0.005 * level)
    return int(is_bright.argmin())
