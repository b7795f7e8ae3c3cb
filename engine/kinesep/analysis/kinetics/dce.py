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
    core_of,
    findings_of,
    source_regions,
    tracer_image,
    tracer_in,
)
from kinesep.analysis.kinetics.plasma import HEMATOCRIT, parker
from kinesep.analysis.quantities.timed_curves import not_blood
from kinesep.errors import InputError
from kinesep.prepare.concentration import RELAXIVITY, concentration
from kinesep.separation import separate

# Below this share of a bright baseline lies air, where noise would become a huge concentration.
_FAINT = 0.1


def dce_kinetics(
    sequence: Any,
    result: xr.Dataset,
    t1: Any = None,
    *,
    plasma: xr.DataArray | str = "blind",
    extended: bool = True,
    blood_t1: float = 1.6,
    flip_angle: float | None = None,
    repetition_time: float | None = None,
    relaxivity: float = RELAXIVITY,
    hematocrit: float = HEMATOCRIT,
    regions: Mapping[str, Any] | None = None,
    maps: Mapping[Any, Any] | bool = True,
) -> Findings:
    """Tofts values for each source's region, and for each pixel of the separated study.

    The study, with the fit's motion undone, becomes a `concentration` and is separated again.

    Parameters
    ----------
    sequence : DataArray or Dataset
        The study, as signal or in mM.
    result : Dataset
        A result of `separate` for it.
    t1 : float or array, optional
        Before contrast, in seconds: one number for all tissue, or a map. Signal needs it.
    plasma : DataArray, "blind" or "parker"
        A measured curve in mM on the study's clock, the blood that the fit found, or the
        population's curve.
    extended : bool
        Whether to fit `vp`.
    blood_t1 : float
        In seconds, for the blood source where `t1` is one number. A blind input is sensitive to it.
    flip_angle : float, optional
        In degrees. By default the file's.
    repetition_time : float, optional
        Between excitations, in seconds. By default the file's.
    relaxivity : float
        r1, per second and mM.
    hematocrit : float
        The share of the blood that is cells.
    regions : dict, optional
        Masks by name, for further rows.
    maps : bool or dict
        Whether to make maps, or of which part, such as `{"z": 20}`.

    Returns
    -------
    Findings
        A source's region is where its image has 60% of its peak.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.dce_patient(quantitative=True)
    >>> list(ks.dce_kinetics(study, ks.separate(study), t1=1.2).maps)
    ['Ktrans', 've', 'vp', 'kep']
    """
    if isinstance(plasma, str) and plasma not in ("blind", "parker"):
        raise InputError("plasma must be a curve, 'blind' or 'parker'")
    check_tracer(result)
    if not 0 <= hematocrit < 1:
        raise InputError("hematocrit is a share, such as 0.42")
    study = corrected(sequence, result)
    starts = (result["time"] - result["frame_duration"] / 2).values
    arrival = int(np.argmax(result["curves"].values.any(axis=0)))
    vessel, in_mm, basis = _vessel(result), result, ""
    if study.attrs.get("units") != "mM":
        if "baseline" not in result:
            raise InputError(
                "the fit found no baseline before the contrast; set arrival and baseline"
            )
        is_number = t1 is not None and np.ndim(t1) == 0
        basis = f"T1 is {t1:g} s, and {blood_t1:g} s in blood. " if is_number else "T1 is a map. "
        study = concentration(
            study,
            np.where(vessel, blood_t1, t1) if is_number else t1,
            arrival,
            flip_angle=flip_angle,
            repetition_time=repetition_time,
            relaxivity=relaxivity,
        )
        level = result["baseline"].values
        body = result["mask"].values & ((level > _FAINT * np.quantile(level, 0.95)) | vessel)
        in_mm = separate(study, mask=body, arrival=arrival, baseline="keep", motion="none")
        in_mm.encoding = result.encoding
    if isinstance(plasma, xr.DataArray):
        curve, words = plasma, "the measured curve"
    elif plasma == "parker":
        curve = parker(
            np.arange(starts[0], float(result["time"][-1]) + 60, 0.5), starts[arrival], hematocrit
        )
        words = "Parker's population curve"
    else:
        curve, words = _blind(result, study, hematocrit)
    fit = partial(tofts, plasma=curve, extended=extended)
    inside = in_mm["mask"].values
    own = {
        name: mask & inside
        for name, mask in source_regions(result).items()
        if (mask & inside).any()
    }
    measured = tracer_in(in_mm, {**own, **(regions or {})})
    if isinstance(plasma, str) and plasma == "parker":
        tissue = tracer_in(in_mm, {"tissue": inside & ~vessel})
        delay = tofts(tissue, curve, delay="fit")["delay"].fillna(0).item()
        fit, words = partial(fit, delay=delay), f"{words}, which the tissue lags by {delay:g} s"
    part = in_mm.isel(maps) if isinstance(maps, Mapping) else in_mm
    images = None if maps is False else fit(tracer_image(part))
    title = "Extended Tofts" if extended else "Tofts"
    basis = f"{title}, where each source has 60% of its peak. {basis}The input is {words}."
    return findings_of(part, measured, fit(measured), images, basis)


def _vessel(result: xr.Dataset) -> np.ndarray:
    found = result["input_function"].attrs if "input_function" in result else {}
    if found.get("kind") == "blood" and found.get("source") in result["source"].values:
        return core_of(result, found["source"])
    return np.zeros(result["mask"].shape, bool)


def _blind(result: xr.Dataset, values: xr.DataArray, hematocrit: float) -> tuple[xr.DataArray, str]:
    if not (vessel := _vessel(result)).any():
        reason = "input_function" in result and not_blood(result["input_function"])
        raise InputError(reason or "the fit has no blood source; give plasma")
    image = result["images"].sel(source=result["input_function"].attrs["source"]).values
    # The rim of a vessel is part tissue, so only the brighter half of it counts.
    pure = vessel & (image >= np.median(image[vessel]))
    blood = np.nanmedian(values.values[:, pure], axis=1) / (1 - hematocrit)
    curve = xr.DataArray(blood, values["time"].coords, "time", attrs={"units": "mM"})
    return curve, f"the middle of the fit's blood source, at a hematocrit of {hematocrit:g}"
