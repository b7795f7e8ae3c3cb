"""The compartment models. Rates are per minute."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.kinetics.fitter import Model, fit

_RATE, _FLOW, _VOLUME = "1/min", "ml/cm3/min", "ml/cm3"
# Slower than this, a study of hours cannot tell washout from none.
_SLOWEST = 1e-4


def _volume(amount: Any, rate: Any) -> Any:
    return np.where((rate > 1.01 * _SLOWEST) | (amount == 0), amount / rate, np.nan)


def _tofts(vp: Any, ktrans: Any, kep: Any) -> dict[str, Any]:
    kep = np.where(ktrans > 0, kep, np.nan)
    return {
        "ktrans": ktrans,
        "ve": np.where(ktrans <= kep, ktrans / kep, np.nan),
        "vp": vp,
        "kep": kep,
    }


def _one_tissue(vb: Any, amount: Any, k2: Any) -> dict[str, Any]:
    k1 = np.where(vb < 1, amount / (1 - vb), np.nan)
    return {"k1": k1, "k2": np.where(k1 > 0, k2, np.nan), "vt": _volume(k1, k2), "vb": vb}


def _two_tissue(vb: Any, first: Any, one: Any, second: Any, other: Any) -> dict[str, Any]:
    first, second = np.where(vb < 1, [first, second] / (1 - vb), np.nan)
    k1 = first + second
    k2 = (first * one + second * other) / k1
    k3 = first * second * (one - other) ** 2 / (k1**2 * k2)
    k4 = np.where(k3 > 0, one * other / k2, np.nan)
    vt, ki = _volume(first, one) + _volume(second, other), k1 * k3 / (k2 + k3)
    return {"k1": k1, "k2": k2, "k3": k3, "k4": k4, "vt": vt, "ki": ki, "vb": vb}


def _srtm(r1: Any, amount: Any, k2a: Any) -> dict[str, Any]:
    return {"bp": amount / k2a + r1 - 1, "r1": r1, "k2": amount + r1 * k2a}


_TOFTS = Model(_tofts, {"ktrans": _RATE, "ve": "", "vp": "", "kep": _RATE}, (1e-3, 20))
_ONE_TISSUE = Model(_one_tissue, {"k1": _FLOW, "k2": _RATE, "vt": _VOLUME, "vb": ""}, (_SLOWEST, 5))
_TWO_TISSUE = Model(
    _two_tissue,
    {"k1": _FLOW, "k2": _RATE, "k3": _RATE, "k4": _RATE, "vt": _VOLUME, "ki": _FLOW, "vb": ""},
    (_SLOWEST, 5),
    terms=2,
)
_SRTM = Model(_srtm, {"bp": "", "r1": "", "k2": _RATE}, (3e-3, 2), signed=True)


def _inputs(plasma: Any, blood: Any) -> dict[str, Any]:
    return {"plasma": plasma} if blood is None else {"plasma": plasma, "blood": blood}


def tofts(
    tissue: xr.DataArray,
    plasma: xr.DataArray,
    extended: bool = True,
    *,
    weights: Any = None,
    delay: float | str = 0,
) -> xr.Dataset:
    """The Tofts model, C = vp Cp + Ktrans Cp * exp(-Ktrans t / ve), on concentrations.

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`: one curve, or one for each source or pixel.
    plasma : DataArray
        The input along `time` in seconds, with `units`.
    extended : bool
        Whether to fit `vp`, which is otherwise zero.
    weights : list of float, optional
        For each frame's squared residual. By default, the frames' lengths.
    delay : float or "fit"
        Seconds by which the tissue lags the input. "fit" finds each curve's, within 30 s.

    Returns
    -------
    Dataset
        `ktrans` and `kep` per minute, `ve` and `vp`. Curves, unlike images, also get the `fitted`
        curve and standard errors such as `ktrans_std`. What cannot be had is NaN, with a `reason`.

    Examples
    --------
    >>> import kinesep as ks
    >>> plasma = ks.parker(range(300))
    >>> round(ks.tofts(plasma.copy(data=0.1 * plasma.values), plasma).vp.item(), 2)
    0.1
    """
    return fit(_TOFTS, tissue, {"plasma": plasma}, extended, weights, delay)


def one_tissue(
    tissue: xr.DataArray,
    plasma: xr.DataArray,
    blood: xr.DataArray | None = None,
    *,
    weights: Any = None,
    delay: float | str = 0,
) -> xr.Dataset:
    """The one-tissue model, C = vb Cb + (1 - vb) K1 Cp * exp(-k2 t).

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`: one curve, or one for each source or pixel.
    plasma : DataArray
        The input along `time` in seconds, with `units`.
    blood : DataArray, optional
        Whole blood, for the share `vb` that vessels fill. By default the plasma stands in.
    weights : list of float, optional
        For each frame's squared residual. By default, the frames' lengths.
    delay : float or "fit"
        Seconds by which the tissue lags the input. "fit" finds each curve's, within 30 s.

    Returns
    -------
    Dataset
        `k1` and `k2` per minute, `vt` in ml/cm3 and `vb`; otherwise as `tofts`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.pet(shape=(32, 32), trapping=False)
    >>> grey, blood = study.curves.sel(source="grey matter"), study.blood.rename(sample_time="time")
    >>> ks.one_tissue(grey, blood).vt.units
    'ml/cm3'
    """
    return fit(_ONE_TISSUE, tissue, _inputs(plasma, blood), True, weights, delay)


def two_tissue(
    tissue: xr.DataArray,
    plasma: xr.DataArray,
    blood: xr.DataArray | None = None,
    *,
    weights: Any = None,
    delay: float | str = 0,
) -> xr.Dataset:
    """The two-tissue model, with four rates and a share of blood.

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`: one curve, or one for each source or pixel.
    plasma : DataArray
        The input along `time` in seconds, with `units`.
    blood : DataArray, optional
        Whole blood, for the share `vb` that vessels fill. By default the plasma stands in.
    weights : list of float, optional
        For each frame's squared residual. By default, the frames' lengths.
    delay : float or "fit"
        Seconds by which the tissue lags the input. "fit" finds each curve's, within 30 s.

    Returns
    -------
    Dataset
        `k1` to `k4` and `ki` per minute, `vt` in ml/cm3 and `vb`; otherwise as `tofts`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.pet(shape=(32, 32), trapping=False)
    >>> grey, blood = study.curves.sel(source="grey matter"), study.blood.rename(sample_time="time")
    >>> round(ks.two_tissue(grey, blood).vt.item() / study.vt.sel(source="grey matter").item(), 1)
    1.0
    """
    return fit(_TWO_TISSUE, tissue, _inputs(plasma, blood), True, weights, delay)


def srtm(tissue: xr.DataArray, reference: xr.DataArray, *, weights: Any = None) -> xr.Dataset:
    """The simplified reference tissue model, C = R1 Cr + (k2 - R1 k2a) Cr * exp(-k2a t).

    Parameters
    ----------
    tissue : DataArray
        Along `time` in seconds, with `units`: one curve, or one for each source or pixel.
    reference : DataArray
        The curve of a tissue without the target, in the same units.
    weights : list of float, optional
        For each frame's squared residual. By default, the frames' lengths.

    Returns
    -------
    Dataset
        `bp`, which is k2 / k2a - 1, `r1`, and `k2` per minute; otherwise as `tofts`.

    Examples
    --------
    >>> import kinesep as ks
    >>> grey = ks.phantoms.pet(shape=(32, 32), trapping=False).curves.sel(source="grey matter")
    >>> twice = grey.copy(data=2 * grey.values)
    >>> round(ks.srtm(twice, grey).bp.item(), 2)
    1.0
    """
    return fit(_SRTM, tissue, {"reference": reference}, True, weights, 0)
