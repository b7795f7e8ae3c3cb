"""One kidney's pixels as two stages that tracer passes in turn: the parenchyma and the pelvis.

All that enters the pelvis has left the parenchyma, and nothing leaves that in its first minute.
The age at which tracer moves on is fitted, and each stage's image follows from it.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import optimize, special

from kinesep.analysis.quantities.retention import responses
from kinesep.analysis.quantities.timed_curves import frame_edges

# Seconds of the study that are used. Later, the pelvis may empty in gushes or under a diuretic.
_SPAN = 900.0
_LAGS = np.r_[np.arange(0, _SPAN + 1, 7.5), 1e5]
_AGES = _LAGS[:-1] + 3.75
# The parenchyma's transit time (s), the spread of its nephrons' times over their mean, and the
# pelvis's emptying time (s): the least, the usual and the most.
_LEAST, _USUAL, _MOST = np.log([[90, 0.06, 10], [200, 0.25, 100], [800, 0.5, 1e4]])
# How far each is believed to stray, in logarithms. It settles what the data leave open.
_LEEWAY = np.array([0.5, 0.3, 1.5])
_STARTS = np.log([(t, 0.25, e) for t in (130, 170, 220, 290, 380, 500) for e in (50, 150, 1000)])
# Seconds over which what the stages leave unexplained is smoothed, and then put back.
_WHOLE_SMOOTHING, _PART_SMOOTHING = 15.0, 60.0


class Stages(NamedTuple):
    """Sums over the pixels, without the blood in them."""

    kidney: np.ndarray
    parenchyma: np.ndarray


def fit_stages(pixels: np.ndarray, blood: xr.DataArray, may_drain: np.ndarray) -> Stages:
    """`pixels` are (frames, pixels) above the background, on the frames of the timed `blood`.

    The pelvis lies within the pixels that `may_drain`.
    """
    by_age, passing = responses(blood, blood, _LAGS)
    # Blood reaches a kidney at once, within a quarter of a minute, or later.
    vessels = np.add.reduceat(passing, [0, 1, 4], axis=1)
    starts, ends = frame_edges(blood)
    used = (ends > 0) & (starts < _SPAN)
    total = np.maximum(pixels[used].sum(axis=1), 0)
    weights = np.sqrt((ends - starts)[used] / (total + 0.3 * total.max() + 1e-30))[:, None]
    known = np.linalg.qr(vessels[used] * weights)[0]
    data, design = (
        x - known @ (known.T @ x) for x in (pixels[used] * weights, by_age[used] * weights)
    )
    levels = np.maximum(pixels[used].mean(axis=0), 0)
    evened = data / np.sqrt(levels + 0.1 * levels.mean() + 1e-30)
    strengths = np.linalg.svd(evened, compute_uv=False)
    noise = np.median(strengths) / max(evened.shape) ** 0.5 + 1e-4 * strengths[0] + 1e-30
    inside, outside = (_leading(evened[:, part] / noise) for part in (may_drain, ~may_drain))
    whole = data.sum(axis=1) / noise / np.sqrt(1.1 * levels.sum() + 1e-30)

    def misfit(logs: np.ndarray) -> np.ndarray:
        curves = design @ _retained(logs)
        both, first = np.linalg.qr(curves)[0], _unit(curves[:, 0])
        together = _unit(curves.sum(axis=1))
        return np.r_[
            (inside - both @ (both.T @ inside)).ravel(),
            (outside - np.outer(first, first @ outside)).ravel(),
            whole - together * (together @ whole),
            (logs - _USUAL) / _LEEWAY,
        ]

    start = min(_STARTS, key=lambda logs: (misfit(logs) ** 2).sum())
    logs = optimize.least_squares(misfit, start, bounds=(_LEAST, _MOST), ftol=1e-3).x
    curves = by_age @ _retained(logs)
    images = np.linalg.lstsq(np.c_[curves, vessels][used] * weights, pixels[used] * weights)[0]
    cleared, modelled = pixels - vessels @ images[2:], curves * images[:2].sum(axis=1)
    shapes = np.maximum(images[:2], 0) * [np.ones(len(may_drain)), may_drain]
    measured = np.linalg.lstsq(shapes.T, cleared.T)[0][0] * images[0].sum()
    # The model errs with the blood's curve, and the frames with the images, so each counts half.
    parenchyma = modelled[:, 0] + 0.5 * _smoothed(measured - modelled[:, 0], blood, _PART_SMOOTHING)
    rest = cleared.sum(axis=1) - modelled.sum(axis=1)
    return Stages(modelled.sum(axis=1) + _smoothed(rest, blood, _WHOLE_SMOOTHING), parenchyma)


def _smoothed(values: np.ndarray, frames: xr.DataArray, width: float) -> np.ndarray:
    (starts, ends), times = frame_edges(frames), frames["time"].values
    weights = np.exp(-(np.subtract.outer(times, times) ** 2) / (2 * width**2)) * (ends - starts)
    return weights @ values / weights.sum(axis=1)


def _retained(logs: np.ndarray) -> np.ndarray:
    """(ages, 2): the share of the tracer of each age that is in each stage."""
    transit, spread, emptying = np.exp(logs)
    parenchyma = special.gammaincc(spread**-2, _AGES / transit / spread**2)
    pelvis = np.convolve(-np.diff(parenchyma, prepend=1), np.exp(-_LAGS[:-1] / emptying))
    return np.c_[parenchyma, pelvis[: len(_AGES)]]


def _leading(data: np.ndarray) -> np.ndarray:
    """A few curves that hold all of these pixels' signal."""
    curves, strengths, _ = np.linalg.svd(data, full_matrices=False)
    return (curves * strengths)[:, :4]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + 1e-300)
