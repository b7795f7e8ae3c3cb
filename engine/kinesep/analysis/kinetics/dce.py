"""A DCE-MRI fit's kinetics, by source and by pixel."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.fitted import corrected
from kinesep.analysis.kinetics.compartments import tofts
from kinesep.analysis.kinetics.findings import (
    Findings,
    check_tracer,
    cores,
    maps_of,
    region_rows,
    tracer_image,
    tracer_in,
)
from kinesep.analysis.kinetics.plasma import HEMATOCRIT, parker
from kinesep.analysis.quantities.timed_curves import not_blood
from kinesep.errors import InputError
from kinesep.prepare.concentration import concentration, conversion_of

# The middle of a vessel that fills its pixels has at least this share of the image's peak.
_WIDE_VESSEL = 0.6


def dce_kinetics(
    sequence: Any,
    result: xr.Dataset,
    *,
    plasma: xr.DataArray | str = "blind",
    extended: bool = True,
    blood_t1: float = 1.6,
    hematocrit: float = HEMATOCRIT,
    regions: Mapping[str, Any] | None = None,
    maps: Mapping[Any, Any] | bool = True,
) -> Findings:
    """Tofts values for each source's region, and for each pixel of the separated study.

    Parameters
    ----------
    sequence : DataArray or Dataset
        The study, as signal or in mM.
    result : Dataset
        A result of `separate` for it. Signal must have been fitted with `t1` or `t1_map`.
    plasma : DataArray, "blind" or "parker"
        A measured curve in mM on the study's clock, the blood that the fit found, or the
        population's curve.
    extended : bool
        Whether to fit `vp`.
    blood_t1 : float
        In seconds, for the blood source where the fit has one `t1`.
        A blind input is sensitive to it.
    hematocrit : float
        The share of the blood that is cells.
    regions : dict, optional
        Masks by name, for further rows.
    maps : bool or dict
        Whether to make maps, or of which part, such as `{"z": 20}`.

    Returns
    -------
    Findings
        A source's region is where it is the largest part, and within 60% of its peak there.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.dce_patient(quantitative=True)
    >>> list(ks.dce_kinetics(study, ks.separate(study, t1=1.2)).maps)
    ['Ktrans', 've', 'vp', 'kep']
    """
    if isinstance(plasma, str) and plasma not in ("blind", "parker"):
        raise InputError("plasma must be a curve, 'blind' or 'parker'")
    check_tracer(result)
    if not 0 <= hematocrit < 1:
        raise InputError("hematocrit is a share, such as 0.42")
    if result["curves"].attrs.get("units") != "mM":
        raise InputError("Tofts needs a concentration; give the fit t1 or t1_map")
    starts = (result["time"] - result["frame_duration"] / 2).values
    arrival = int(np.argmax(result["curves"].values.any(axis=0)))
    vessel, conversion, basis = _vessel(result), conversion_of(result), ""
    if "t1_map" in result:
        basis = "T1 is a map. "
    elif conversion:
        basis = f"T1 is {conversion['t1']:g} s. "
    if isinstance(plasma, xr.DataArray):
        curve, words = plasma, "the measured curve"
    elif plasma == "parker":
        curve = parker(
            np.arange(starts[0], float(result["time"][-1]) + 60, 0.5), starts[arrival], hematocrit
        )
        words = "Parker's population curve"
    else:
        curve, words = _blind(result, corrected(sequence, result), blood_t1, hematocrit)
    fit = partial(tofts, plasma=curve, extended=extended)
    if isinstance(plasma, str) and plasma == "parker":
        tissue = tracer_in(result, {"tissue": result["mask"].values & ~vessel})
        delay = tofts(tissue, curve, delay="fit")["delay"].fillna(0).item()
        fit, words = partial(fit, delay=delay), f"{words}, which the tissue lags by {delay:g} s"
    part = result.isel(maps) if isinstance(maps, Mapping) else result
    images = None if maps is False else fit(tracer_image(part))
    title = "Extended Tofts" if extended else "Tofts"
    basis = f"{title}, where each source is strongest. {basis}The input is {words}."
    rows = region_rows(fit, sequence, result, regions)
    return Findings(rows[0], basis, rows[1], maps_of(part, images))


def _vessel(result: xr.Dataset) -> np.ndarray:
    found = result["input_function"].attrs if "input_function" in result else {}
    if found.get("kind") == "blood" and found.get("source") in result["source"].values:
        return cores(result)[found["source"]]
    return np.zeros(result["mask"].shape, bool)


def _blind(
    result: xr.Dataset, study: xr.DataArray, blood_t1: float, hematocrit: float
) -> tuple[xr.DataArray, str]:
    if not (vessel := _vessel(result)).any():
        reason = "input_function" in result and not_blood(result["input_function"])
        raise InputError(reason or "the fit has no blood source; give plasma")
    image = result["images"].sel(source=result["input_function"].attrs["source"]).values
    # The rim of a vessel is part tissue, so only the brighter half of it counts.
    pure = vessel & (image >= np.median(image[vessel]))
    if image[pure].mean() < _WIDE_VESSEL:
        raise InputError("the blood source is no wider than the blur; give plasma")
    # The mean comes first, since near saturation each pixel's noise would become a bias.
    blood = xr.DataArray(study.values[:, pure].mean(axis=1), study["time"].coords, "time")
    words = f"the middle of the fit's blood source, at a hematocrit of {hematocrit:g}"
    if conversion := conversion_of(result):
        if "t1_map" in result:
            blood_t1 = float(np.median(result["t1_map"].values[pure]))
        conversion["t1"] = blood_t1
        blood = concentration(blood, **conversion)
        words += f" and a T1 of {blood_t1:.3g} s"
        if blood.isnull().any():
            raise InputError(f"the blood is brighter than a T1 of {blood_t1:.3g} s allows")
    return (blood / (1 - hematocrit)).assign_attrs(units="mM"), words
