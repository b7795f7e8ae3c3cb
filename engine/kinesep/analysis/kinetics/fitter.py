"""One fitter for every model of the form C = a D + sum of b (P * exp(-rate t)).

P is the input, and D is what enters without delay: blood, or the reference.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from scipy.interpolate import CubicSpline

from kinesep.analysis.quantities.graphical import LATEST_START, continued_blood, in_tissue_units
from kinesep.analysis.quantities.timed_curves import (
    decay_corrected,
    frame_edges,
    integral_of,
    not_blood,
    timed,
)
from kinesep.errors import InputError
from kinesep.numerics.convolution import TimeGrid
from kinesep.numerics.rate_search import STRIDE, search
from kinesep.numerics.threads import across, serial_blas

_ROWS, _COMPUTED_ROWS, _MOST_CELLS = 24 * STRIDE + 1, 49, 8192
_DELAYS, _FINER_DELAYS = np.arange(-30.0, 31, 3), np.arange(-2, 2.1, 0.5)


@dataclass(frozen=True)
class Model:
    """`parameters` gives named values from a, then b and the rate (per minute) of each term."""

    parameters: Callable[..., Mapping[str, np.ndarray]]
    units: Mapping[str, str]
    rates: tuple[float, float]  # the slowest and the fastest
    terms: int = 1
    signed: bool = False  # whether b may be negative


@dataclass(frozen=True)
class _Basis:
    direct: np.ndarray
    table: np.ndarray  # (rows, frames)
    slopes: np.ndarray  # of the table, by the rate's logarithm


def _cell_means(curve: xr.DataArray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    integral = integral_of(curve)
    return np.diff(integral(np.clip([starts, ends], *integral.x[[0, -1]])), axis=0)[0] / (
        ends - starts
    )


def _basis(
    tissue: xr.DataArray, source: xr.DataArray, direct: Any, rates: np.ndarray, delay: float
) -> _Basis:
    starts, ends = (edges - delay for edges in frame_edges(tissue))
    origin = min(0, starts[0], frame_edges(source)[0][0])
    step = max((ends - starts).min() / 4, (ends[-1] - origin) / _MOST_CELLS)
    step = min(step, max(1.0, (ends[-1] - origin) / _MOST_CELLS))
    if "frame_duration" not in tissue.coords:  # samples are instants
        starts, ends = (tissue["time"].values - delay + side * step for side in (-0.5, 0.5))
        origin = starts[0] - step * np.ceil((starts[0] - origin) / step)
    grid = TimeGrid(step, (starts - origin) / step, (ends - origin) / step)
    edges = origin + step * np.arange(grid.cells + 1)
    some = np.geomspace(rates[0], rates[-1], _COMPUTED_ROWS)
    # The exponential, averaged over the cell that tracer enters and the one that it is seen in.
    x, lags = some * step / 60, np.arange(grid.cells - 1)[:, None]
    kernels = np.vstack([x + np.expm1(-x), np.exp(-x * lags) * np.expm1(-x) ** 2]) / x**2
    columns = grid.convolved(_cell_means(source, edges[:-1], edges[1:]), kernels * step / 60)
    spline = CubicSpline(np.log(some), columns.T)
    if direct is None:
        level = np.zeros(len(starts))
    elif "frame_duration" in tissue.coords:
        level = _cell_means(direct, starts, ends)
    else:
        level = np.interp(tissue["time"].values - delay, direct["time"], direct, left=0)
    return _Basis(level, spline(np.log(rates)), spline(np.log(rates), 1))


def _searched(model: Model, curves: np.ndarray, roots: np.ndarray, basis: _Basis) -> np.ndarray:
    direct, table = basis.direct * roots, np.ascontiguousarray(basis.table * roots)
    products = np.column_stack([table @ direct, (table**2).sum(axis=1)])
    found = np.full((curves.shape[1], 6), np.nan)
    arguments = curves, roots, direct, table, products, model.terms == 2, model.signed, found
    across(search, len(found), *arguments, least=200)
    return found


def _inputs(
    tissue: xr.DataArray, given: Mapping[str, Any]
) -> tuple[xr.DataArray, list[xr.DataArray], str]:
    """All corrected for decay and in the tissue's unit, and any reason why they cannot be."""
    tissue, reason = decay_corrected(tissue, "tissue")
    curves = []
    for name, curve in given.items():
        curve, undecayed = decay_corrected(timed(curve, name), name)
        if curve.ndim > 1:
            raise InputError(f"{name} must be one curve over time, not {curve.dims}")
        objection = not_blood(curve) or curve.attrs.get("no_absolute_vt", "")
        if frame_edges(curve)[0][0] > LATEST_START:
            objection = f"the {name} begins too long after injection"
        unscaled = ""
        # A reference comes from the image itself, so its unit need not be known.
        if name != "reference" or curve.attrs.get("units") != tissue.attrs.get("units"):
            curve, unscaled = in_tissue_units(curve, tissue)
        reason = reason or undecayed or objection or unscaled
        curves.append(continued_blood(curve, frame_edges(tissue)[1][-1]))
    return tissue, curves, reason


def _weighted(tissue: Any, weights: Any) -> xr.DataArray:
    """The weights become a coordinate, so that they stay with their frames."""
    if weights is None:
        tissue = timed(tissue, "tissue")
        starts, ends = frame_edges(tissue)
        is_framed = "frame_duration" in tissue.coords
        return tissue.assign_coords(weight=("time", (ends - starts) ** is_framed))
    timed(tissue, "tissue")
    values = np.asarray(weights, float)
    if values.shape != tissue["time"].shape or not (values >= 0).all():
        raise InputError("weights must be one number, not below zero, for each frame")
    return timed(tissue.assign_coords(weight=("time", values)), "tissue")


@serial_blas()
def fit(
    model: Model,
    tissue: Any,
    inputs: Mapping[str, Any],
    has_direct: bool,
    weights: Any,
    delay: float | str,
) -> xr.Dataset:
    """`inputs` holds P by name, and then D if that is another curve."""
    if isinstance(delay, str) and delay != "fit":
        raise InputError(f"delay must be seconds or 'fit', not {delay!r}")
    tissue, curves, reason = _inputs(_weighted(tissue, weights), inputs)
    reach = min(frame_edges(curve)[1][-1] for curve in curves)
    roots = np.sqrt(tissue["weight"].values * (tissue["time"].values <= reach))
    tissue, unknowns = tissue.drop_vars("weight"), has_direct + 2 * model.terms + (delay == "fit")
    if np.count_nonzero(roots) <= unknowns:
        reason = reason or "too few frames have a weight and an input"
    values, rates = tissue.values.reshape(len(tissue), -1), np.geomspace(*model.rates, _ROWS)
    found, delays = np.full((values.shape[1], 6), np.nan), np.full(values.shape[1], np.nan)
    bases: dict[float, _Basis] = {}

    def attempt(seconds: float, which: Any) -> None:
        if seconds not in bases:
            direct = curves[-1] if has_direct else None
            bases[seconds] = _basis(tissue, curves[0], direct, rates, seconds)
        new = _searched(model, np.ascontiguousarray(values[:, which]), roots, bases[seconds])
        better = np.isfinite(new[:, 0]) & ~(new[:, 0] >= found[which, 0])
        places = np.arange(len(found))[which][better]
        found[places], delays[places] = new[better], seconds

    for seconds in () if reason else _DELAYS if delay == "fit" else [float(delay)]:
        attempt(seconds, slice(None))
    if delay == "fit":
        for seconds in np.unique((rough := delays.copy())[np.isfinite(delays)]):
            for change in _FINER_DELAYS:
                attempt(seconds + change, np.flatnonzero(rough == seconds))

    rows = np.nan_to_num(found[:, 6 - model.terms :]).astype(int)
    raw = np.column_stack([found[:, 1], found[:, 4 - model.terms : 4], np.log(rates)[rows]])
    raw[np.isnan(found[:, 0])] = np.nan
    others, shape, variables = tissue.dims[1:], tissue.shape[1:], dict[str, Any]()
    for name, value in _meant(model, raw).items():
        why = reason or "the curve does not determine it" * bool(np.isnan(value).all())
        attrs = {"units": model.units[name], **({"reason": why} if why else {})}
        variables[name] = others, value.reshape(shape), attrs
    if delay == "fit":
        variables["delay"] = others, delays.reshape(shape), {"units": "s"}
    if tissue.ndim <= 2:
        fitted, errors = (
            np.full(values.shape, np.nan),
            np.full((len(model.units), len(raw)), np.nan),
        )
        for n in np.flatnonzero(np.isfinite(delays)):
            basis = bases[delays[n]]
            columns = np.vstack([basis.direct, basis.table[rows[n]]])
            fitted[:, n] = (amounts := raw[n, : len(columns)]) @ columns
            jacobian = np.vstack([columns, amounts[1:, None] * basis.slopes[rows[n]]]) * roots
            squares = (((values[:, n] - fitted[:, n]) * roots) ** 2).sum()
            noise = squares / (np.count_nonzero(roots) - unknowns)
            errors[:, n] = _errors(model, raw[n], jacobian, noise)
        variables["fitted"] = tissue.dims, fitted.reshape(tissue.shape), tissue.attrs
        for name, error in zip(model.units, errors, strict=True):
            variables[f"{name}_std"] = others, error.reshape(shape), {"units": model.units[name]}
    return xr.Dataset(variables, tissue.coords)


def _meant(model: Model, raw: np.ndarray) -> dict[str, np.ndarray]:
    """From rows of a, each b, and each rate's logarithm."""
    amounts, rates = raw.T[1 : 1 + model.terms], np.exp(raw.T[1 + model.terms :])
    terms = [each for pair in zip(amounts, rates, strict=True) for each in pair]
    with np.errstate(divide="ignore", invalid="ignore"):
        named = model.parameters(raw[:, 0], *terms)
    return {name: np.where(np.isfinite(named[name]), named[name], np.nan) for name in model.units}


def _errors(model: Model, raw: np.ndarray, jacobian: np.ndarray, noise: float) -> np.ndarray:
    """To first order, at the delay that was found."""
    sizes = np.linalg.norm(jacobian, axis=1)
    sizes[sizes == 0] = np.inf
    scaled = jacobian / sizes[:, None]
    covariance = noise * np.linalg.pinv(scaled @ scaled.T, 1e-14) / np.outer(sizes, sizes)
    steps = 1e-6 * np.maximum(np.abs(raw), 1e-3)
    moved = np.array([*_meant(model, np.vstack([raw, raw + np.diag(steps)])).values()])
    gradients = (moved[:, 1:] - moved[:, :1]) / steps
    return np.sqrt(np.abs(np.einsum("pi,ij,pj->p", gradients, covariance, gradients)))
