"""The frames and pixels that enter a fit, and the way back to the whole image."""

from functools import partial

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra
from kinesep.numerics import columns
from kinesep.numerics.binning import Blocks
from kinesep.numerics.threads import across
from kinesep.options import Options
from kinesep.prepare import masks
from kinesep.prepare.chain import Done, labelled
from kinesep.sequence import VIEW, decay_attrs, space_of


class Selection:
    """Applies the box, the masks and the binning, and leaves out dead pixels."""

    def __init__(self, sequence: xr.DataArray, allowed: np.ndarray, options: Options) -> None:
        self.sequence = sequence
        self._values = np.ascontiguousarray(sequence.values).reshape(len(sequence), -1)
        survey = columns.survey(self._values)
        self.whole_mean = survey.mean.reshape(allowed.shape)
        if options[common.AUTO_MASK]:
            allowed = allowed & masks.body(self.whole_mean, len(space_of(sequence)))
        self.inside = self.grid = _alive(survey, allowed)
        if VIEW in sequence.dims:
            self.grid = _stacked(self.inside)
        self._pixels = self._columns = np.flatnonzero(self.inside)
        self.survey = columns.Survey(*(part[self._pixels] for part in survey))
        # Dividing by this frees the data of units before float32 could overflow or lose them.
        self.unit = float(max(self.survey.high.max(), -self.survey.low.min()))
        self.mean = self.survey.mean
        self._blocks = None
        if options[common.BINNING] > 1:
            self._blocks = Blocks(self.grid, options[common.BINNING])
            self._values = self._blocks.means(self._values[:, self._pixels])
            self.grid, self._columns = self._blocks.grid, np.arange(self._values.shape[1])
            self.mean = self._values.mean(axis=0, dtype=float)
        self.shape = len(self._values), len(self._columns)

    def image(self, values: np.ndarray, *dims: str) -> Extra:
        """Images on the study's own grid, for a result."""
        return Extra((*dims, *map(str, self.sequence.dims[1:])), values)

    def columns(self, span: slice | np.ndarray, offset: np.ndarray) -> np.ndarray:
        """A float32 copy of these pixels' curves, less their offsets and divided by `unit`."""
        pixels, offset = (np.ascontiguousarray(each[span]) for each in (self._columns, offset))
        out = np.empty((self.shape[0], len(pixels)), np.float32)
        arguments = self._values, pixels, offset, 1 / self.unit, out
        across(columns.gather, len(out), *arguments, least=1 + 1_000_000 // len(pixels))
        return out

    def taken(self, image: np.ndarray) -> np.ndarray:
        """A whole image's values at the pixels of the fit."""
        values = image[self.inside].astype(float)
        return values if self._blocks is None else self._blocks.means(values[None])[0]

    def placed(self, values: np.ndarray) -> np.ndarray:
        """(..., pixels of the fit) as whole images, with zeros where nothing was fitted."""
        if self._blocks is not None:
            values = values[..., self._blocks.of_pixel]
        if len(self._pixels) == self.inside.size:
            whole = np.ascontiguousarray(values, np.float32)
        else:
            whole = np.zeros((*values.shape[:-1], self.inside.size), np.float32)
            for row, fitted in zip(np.atleast_2d(whole), np.atleast_2d(values), strict=True):
                row[self._pixels] = fitted
        return whole.reshape(*values.shape[:-1], *self.inside.shape)


def select_frames(sequence: xr.DataArray, options: Options) -> Done[xr.DataArray]:
    """Apply the time range. As the first step, it also gives the outputs their units."""
    span, time = options[common.TIME_RANGE], sequence["time"]
    part, clock = sequence if span is None else sequence.sel(time=slice(*span)), time.attrs["units"]
    if span is not None and len(part) < 2:
        raise InputError(
            f"time_range {list(span)} holds fewer than two frames; "
            f"the study runs from {time.values[0]:g} to {time.values[-1]:g} {clock}"
        )
    decay, units = decay_attrs(sequence.attrs), sequence.attrs.get("units")
    attrs = {
        "curves": ({"units": units} if units else {}) | decay,
        "input": {"units": "relative"} | decay,
        "time": {"units": clock},
        "rate": {"units": f"1/{clock}"},
    }
    return Done(part, partial(labelled, attrs=attrs))


def select_pixels(sequence: xr.DataArray, options: Options) -> Done[Selection]:
    selection = Selection(sequence, masks.allowed_pixels(sequence, options), options)
    frame, settled, given = sequence.isel(time=0, drop=True), {}, {}
    if options[common.BOX] is not None:
        settled["box"] = masks.checked_box(options[common.BOX], frame)
    if options[common.MASK] is not None:
        given["given_mask"] = masks.checked_mask(options[common.MASK], frame)

    def on_the_grid(output: Extra) -> Extra:
        if output.dims[-1:] != ("pixel",):
            return output
        placed = selection.image(selection.placed(output.values), *output.dims[:-1])
        return output._replace(dims=placed.dims, values=placed.values)

    return Done(
        selection,
        lambda outputs: {name: on_the_grid(output) for name, output in outputs.items()},
        {name: selection.image(m) for name, m in {"mask": selection.inside, **given}.items()},
        settled,
    )


def _stacked(views: np.ndarray) -> np.ndarray:
    """One above the other, too far apart to be neighbours. The pixels keep their order."""
    gap = np.zeros((views.shape[1] // 4 + 1, *views.shape[2:]), bool)
    return np.concatenate([part for view in views for part in (view, gap)][:-1])


def _alive(survey: columns.Survey, allowed: np.ndarray) -> np.ndarray:
    """The allowed pixels that are finite throughout and not constant."""
    finite = allowed.ravel() & np.isfinite(survey.mean)
    alive = finite & (survey.high > survey.low)
    if alive.any():
        return alive.reshape(allowed.shape)
    where = "the study" if allowed.all() else "the chosen region"
    if not finite.any():
        raise InputError(f"no pixel of {where} is free of NaN and infinity in every frame")
    if not survey.high[finite].any():
        raise InputError(f"{where} is all zeros, so there is nothing to separate")
    raise InputError(f"no pixel of {where} changes over time, so there is nothing to separate")
