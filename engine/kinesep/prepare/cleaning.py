"""A study's pixels as the signed methods take them: smoothed, without nuisances, and scaled."""

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter

from kinesep.geometry import pixel_size
from kinesep.methods import common_options as common
from kinesep.methods.spatiotemporal.declarations import SMOOTHING, UNSTEADY
from kinesep.numerics import spectrum
from kinesep.numerics.threads import across
from kinesep.options import Options
from kinesep.prepare.nuisance import nuisances, unsteady_volumes
from kinesep.prepare.runs import run_spans
from kinesep.prepare.selection import Selection

# What is left of a pixel that is all trend, relative to its range: float32 rounding.
FLAT = 1e-5
_FWHM = np.sqrt(8 * np.log(2))


class Cleaned:
    """Gives the columns a chunk at a time, and notes meanwhile what it has taken out of them."""

    def __init__(self, selection: Selection, table: xr.DataArray | None, options: Options) -> None:
        self.selection, self.shape = selection, selection.shape
        self.runs = run_spans(selection.sequence["run"].values)
        self.unsteady = _unsteady(selection, self.runs, options)
        self.nuisances = nuisances(selection.sequence, self.runs, table, self.unsteady, options)
        self.standardize = options[common.SCALING] == "standardize"
        self.deviation = np.ones(self.shape[1])
        # The mean of a single run is the baseline, which is off already.
        is_mean_only = len(self.runs) == 1 and self.nuisances[0].basis.shape[1] == 1
        self.projected = [] if is_mean_only else self.nuisances
        self.amounts = [np.empty((n.slow, self.shape[1]), np.float32) for n in self.projected]
        self._options, self._smooth = options, np.empty((0, 0), np.float32)

    def load(self) -> None:
        """Do what takes the whole study at once. It comes before `columns`."""
        if self._options[SMOOTHING] and not self._smooth.size:
            self._smooth = _smoothed(self.selection, self._options)

    def columns(self, span: slice | np.ndarray) -> np.ndarray:
        if self._smooth.size:
            chunk = self._smooth[:, span].copy()
        else:
            chunk = self.selection.columns(span, self.selection.mean)
        removed = np.zeros(chunk.shape[1], np.float32)
        for (run, basis, slow), kept in zip(self.projected, self.amounts, strict=True):
            amounts = basis.T @ chunk[run]
            chunk[run] -= basis @ amounts
            kept[:, span] = amounts[:slow]
            removed += np.einsum("ij,ij->j", amounts, amounts)
        if self.standardize:
            energy = np.einsum("ij,ij->j", chunk, chunk)
            deviation = np.where(energy > FLAT**2 * removed, np.sqrt(energy / len(chunk)), 1)
            self.deviation[span] = deviation
            chunk /= deviation
        return chunk

    def whole(self) -> np.ndarray:
        self.load()
        values = np.empty(self.shape, np.float32)

        def fill(span: slice) -> None:
            values[:, span] = self.columns(span)

        spectrum.for_each_chunk(self.shape[1], fill)
        return values

    def notes(self) -> tuple[str, ...]:
        notes = []
        if any(self.unsteady) and self._options[UNSTEADY] is None:
            counts = ", ".join(map(str, self.unsteady))
            notes.append(f"Unsteady volumes at the start of each run were left out: {counts}.")
        if self._options[SMOOTHING] and pixel_size(self.selection.sequence) is None:
            notes.append("The study states no voxel size, so smoothing counts in voxels.")
        return tuple(notes)


def _unsteady(selection: Selection, runs: tuple[slice, ...], options: Options) -> list[int]:
    if (given := options[UNSTEADY]) is not None:
        return [given] * len(runs)
    pixels = selection.shape[1]
    sample = selection.columns(slice(None, None, 1 + pixels // 512), np.zeros(pixels))
    means = sample.mean(axis=1, dtype=float)
    return [unsteady_volumes(means[run]) for run in runs]


def _smoothed(selection: Selection, options: Options) -> np.ndarray:
    """Only what changes is blurred, and nothing comes in from outside the mask."""
    grid, sizes = selection.grid, pixel_size(selection.sequence)
    lengths = np.array([(sizes or {}).get(str(dim), 1) for dim in selection.sequence.dims[1:]])
    widths = options[SMOOTHING] / _FWHM / lengths[-grid.ndim :] / options[common.BINNING]
    values = selection.columns(slice(None), selection.mean)

    def blur(first: int, stop: int) -> None:
        image = np.zeros(grid.shape, np.float32)
        for frame in values[first:stop]:
            image[grid] = frame
            frame[:] = gaussian_filter(image, widths)[grid]

    across(blur, len(values))
    return values
