"""A PET fit's kinetics, by source and by pixel."""

from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any

import xarray as xr

from kinesep.analysis.kinetics.compartments import one_tissue, srtm, two_tissue
from kinesep.analysis.kinetics.findings import (
    Findings,
    check_tracer,
    cores,
    maps_of,
    region_rows,
    tracer_image,
    tracer_in,
)
from kinesep.analysis.kinetics.plasma import column, holds_the_bolus, parent_plasma
from kinesep.analysis.kinetics.reference import reference_logan, suvr
from kinesep.analysis.names import source_names
from kinesep.analysis.quantities.blood_scale import scale_input
from kinesep.analysis.quantities.graphical import logan, patlak
from kinesep.errors import InputError

PET_MODELS = {
    "SRTM": "reference",
    "Reference Logan": "reference",
    "SUVR": "reference",
    "One tissue": "blood",
    "Two tissues": "blood",
    "Patlak": "blood",
    "Logan": "blood",
}


def pet_kinetics(
    result: xr.Dataset,
    model: str,
    *,
    sequence: Any = None,
    reference: Any = None,
    blood: xr.DataArray | xr.Dataset | None = None,
    t_star: float | None = None,
    regions: Mapping[str, Any] | None = None,
    maps: Mapping[Any, Any] | bool = True,
) -> Findings:
    """A model's values for each source's region, and for each pixel of the separated study.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    model : str
        A name in `PET_MODELS`, which says whether it needs a reference or blood.
    sequence : DataArray or Dataset, optional
        The study. With it, each value has an uncertainty and the plain ROI's value beside it.
    reference : int or array, optional
        A source's label, or a mask over the reference tissue.
    blood : DataArray or Dataset, optional
        A measured input, whole-blood samples to scale the image's input to, or a table of plasma,
        whole blood and parent fraction, as for `parent_plasma`.
    t_star : float, optional
        The start of a graphical model's line or of SUVR's window, in seconds.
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
    >>> result = ks.separate(ks.phantoms.pet(shape=(32, 32), trapping=False))
    >>> list(ks.pet_kinetics(result, "SRTM", reference=2).maps)
    ['BP', 'R1', 'k2']
    """
    check_tracer(result)
    if model not in PET_MODELS:
        raise InputError(f"model must be one of {', '.join(PET_MODELS)}")
    fit: Callable[..., xr.Dataset]
    if PET_MODELS[model] == "reference":
        curve, basis = _reference(result, reference, model)
        end = float(result["time"][-1] + result["frame_duration"][-1] / 2)
        fit = {
            "SRTM": partial(srtm, reference=curve),
            "Reference Logan": partial(reference_logan, reference=curve, t_star=t_star),
            "SUVR": partial(
                suvr, reference=curve, window=None if t_star is None else (t_star, end)
            ),
        }[model]
    else:
        plasma, whole, basis = _input(result, blood, model)
        fit = {
            "One tissue": partial(one_tissue, plasma=plasma, blood=whole),
            "Two tissues": partial(two_tissue, plasma=plasma, blood=whole),
            "Patlak": partial(patlak, blood=plasma, t_star=t_star),
            "Logan": partial(logan, blood=plasma, t_star=t_star),
        }[model]
        if "tissue" in model and "scaled_to" not in plasma.attrs:
            # Samples are drawn at the arm. One delay, of the whole field, serves every pixel.
            delay = fit(tracer_in(result, {"all": result["mask"]}), delay="fit")["delay"].fillna(0)
            fit = partial(fit, delay=delay.item())
            basis += f" The tissue lags it by {delay.item():g} s."
    part = result.isel(maps) if isinstance(maps, Mapping) else result
    images = None if maps is False else fit(tracer_image(part))
    basis = f"{model}, where each source is strongest. {basis}"
    table, curves = region_rows(fit, sequence, result, regions)
    if PET_MODELS[model] == "reference" and isinstance(reference, Integral):
        own = dict(zip(result["source"].values, source_names(result), strict=True))[reference]
        table = table[(table["source"] != own) | (table["source"].nunique() == 1)]
    return Findings(
        table.reset_index(drop=True),
        basis,
        curves,
        maps_of(part, images),
    )


def _reference(result: xr.Dataset, reference: Any, model: str) -> tuple[xr.DataArray, str]:
    if reference is None:
        raise InputError(f"{model} needs a reference: a source or a region without the target")
    named = "a region"
    if isinstance(reference, Integral):
        if reference not in result["source"]:
            raise InputError(f"the fit has no source {reference} to be the reference")
        reference, named = cores(result)[reference], f"source {reference}"
    curve = tracer_in(result, {"reference": reference}).isel(region=0, drop=True)
    return curve, f"The reference is {named}."


def _input(result: xr.Dataset, blood: Any, model: str) -> tuple[xr.DataArray, Any, str]:
    """The plasma, whole blood if that is known apart from it, and where they come from."""
    if blood is None:
        raise InputError(f"{model} needs blood samples")
    if isinstance(blood, xr.Dataset):
        whole = column(blood, "whole blood")
        if whole is not None and column(blood, "plasma") is not None:
            origin = "the measured whole blood"
            if not holds_the_bolus(whole):
                whole, origin = (
                    scale_input(result, whole, "whole blood"),
                    "the image's, scaled to whole blood,",
                )
            parent = " and the parent fraction" * (column(blood, "parent") is not None)
            words = f"The input is {origin} times the plasma ratio{parent}."
            return parent_plasma(whole, blood), whole, words
        if len(blood) > 1:
            raise InputError("of several curves, one must be called plasma and one whole blood")
        (blood,) = blood.values()
    if holds_the_bolus(blood := blood.dropna("time")):
        return blood, None, "The input is the curve as it was measured."
    words = "The input is the image's, scaled to the samples, with no correction for metabolites."
    return scale_input(result, blood), None, words
