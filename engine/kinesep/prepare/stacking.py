"""The SVD of many sessions stacked in time, from one session at a time.

After each session only the leading components are kept, as in Smith et al. (2014), "Group-PCA for
very large fMRI datasets", doi:10.1016/j.neuroimage.2014.07.051.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra, Reduced
from kinesep.numerics import spectrum
from kinesep.numerics.threads import across
from kinesep.options import Options
from kinesep.prepare import scaling
from kinesep.prepare.chain import Chain, Done
from kinesep.prepare.cleaning import Cleaned
from kinesep.prepare.counting import count_sources, settled_rank, spectrum_of
from kinesep.prepare.decomposition import decompose
from kinesep.prepare.runs import run_spans
from kinesep.prepare.selection import Selection, select_pixels
from kinesep.prepare.signed import Centred

# Faint shared sources must outlast the noise of the first sessions.
_KEPT_PER_SOURCE, _LEAST_KEPT = 3, 100


class Stack:
    """The sessions so far are about `loadings @ rows`, on the `pixels` that any of them has."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._size = max(_KEPT_PER_SOURCE * (options[common.R_MAX] or 0), _LEAST_KEPT)
        self.loadings, self.rows = np.empty((0, 0)), np.empty((0, 0), np.float32)
        self.pixels, self.counts = np.empty(0, int), list[int]()

    def add(self, session: Cleaned) -> None:
        own, held = np.flatnonzero(session.selection.inside), len(self.rows)
        pixels = np.union1d(self.pixels, own)
        both = np.zeros((held + session.shape[0], len(pixels)), np.float32)
        both[:held, _places(self.pixels, pixels)] = self.rows
        both[held:, _places(own, pixels)] = values = session.whole()
        if self._options[common.R_MAX] is None:
            # Standardising turns down the very voxels that hold a source.
            scale = session.deviation.astype(np.float32)
            alone = decompose(lambda span: values[:, span] * scale[span], values.shape)
            self.counts.append(count_sources(alone, session))
        leading = spectrum.leading_directions(both, self._size)
        self.loadings = np.vstack([self.loadings @ leading[:held], leading[held:]])
        self.rows, self.pixels = np.empty((leading.shape[1], len(pixels)), np.float32), pixels
        single = leading.T.astype(np.float32)

        def project(first: int, stop: int) -> None:
            self.rows[:, first:stop] = single @ both[:, first:stop]

        across(project, len(pixels))

    def prepared(self, whole: xr.DataArray) -> Chain[Centred]:
        """`whole` has the shape, times and labels of all sessions; its values are unused."""
        images = np.zeros((len(self.rows), whole[0].size), np.float32)
        images[:, self.pixels] = self.rows
        rows = whole[[0] * len(images)].copy(data=images.reshape(-1, *whole.shape[1:]))
        chain = Chain(rows, self._options.changed(auto_mask=False)).then(select_pixels)
        return replace(chain, options=self._options).then(partial(self._reduce, whole))

    def _reduce(self, whole: xr.DataArray, selection: Selection, options: Options) -> Done[Centred]:
        columns = partial(selection.columns, offset=np.zeros(selection.shape[1]))
        svd = decompose(columns, selection.shape)
        # One session with much motion must not set the count of all.
        clear = round(np.median(self.counts)) if self.counts else None
        wanted, notes = settled_rank(options[common.R_MAX], clear, svd.temporal.shape[1])
        rank, pixels = min(wanted, svd.temporal.shape[1]), selection.shape[1]
        problem = Reduced(
            self.loadings @ svd.temporal[:, :rank],
            svd.singular[:rank],
            svd.spatial(columns, pixels, rank),
            run_spans(whole["run"].values),
            selection.grid,
        )
        records = {
            "baseline": Extra(("pixel",), np.zeros(pixels)),
            "global_signal": Extra(("time",), selection.unit * self.loadings @ svd.means),
            "singular_values": spectrum_of(selection.unit * svd.singular, clear),
        }
        undo = partial(scaling.undone, np.full(pixels, selection.unit))
        return Done(Centred(problem, selection), undo, records, {"r_max": wanted}, notes)


def _places(some: np.ndarray, among: np.ndarray) -> np.ndarray | slice:
    return slice(None) if len(some) == len(among) else np.searchsorted(among, some)
