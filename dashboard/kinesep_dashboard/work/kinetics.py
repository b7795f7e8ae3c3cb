"""The Quantities tab's choices for kinetic models and the liver, put to the engine."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

import kinesep as ks

from .study import Study

MODELS, DCE, LIVER = "PET models", "DCE", "Liver"
MEASURED = "measured"
DCE_NUMBERS = {"blood_t1": "Blood T1 (s)", "hematocrit": "Hematocrit"}


def as_table(samples: xr.Dataset) -> dict[str, Any]:
    """In the plain form that a workspace keeps."""
    found = {str(name): curve.dropna("time") for name, curve in samples.items()}
    return {
        name: [curve["time"].values.tolist(), curve.values.tolist(), curve.attrs.get("units", "")]
        for name, curve in found.items()
    }


def samples_of(table: Mapping[str, Any] | None) -> xr.Dataset | None:
    curves = [
        xr.DataArray(values, {"time": times}, "time", name, {"units": units})
        for name, (times, values, units) in (table or {}).items()
    ]
    return (
        xr.Dataset({each.name: each for each in xr.align(*curves, join="outer")})
        if curves
        else None
    )


def findings(
    result: xr.Dataset,
    study: Study,
    choices: Mapping[str, Any],
    regions: Mapping[str, Any],
    maps: Mapping[Any, Any] | bool,
) -> ks.Findings:
    """A region is chosen by its name, and a source by its label."""
    kind = choices["kind"]
    # A region outside a crop has no fitted pixel.
    rows = {
        name: inside
        for name, mask in regions.items()
        if (inside := mask & result["mask"].values).any()
    }
    if kind == LIVER:
        masks: dict[str, Any] = {
            name: regions.get(choices.get(name, "")) for name in ("liver", "remnant")
        }
        return ks.liver_uptake(
            study.sequence, result, body_surface=choices.get("body_surface"), **masks
        )
    if kind == DCE:
        plasma: Any = choices.get("plasma", "blind")
        if plasma == MEASURED:
            samples = samples_of(choices.get("plasma_table"))
            if samples is None or len(samples) > 1:
                raise ks.InputError("give a table with one curve: the plasma, in mM")
            plasma = next(iter(samples.values()))
        numbers = {name: choices[name] for name in DCE_NUMBERS if name in choices}
        extended = choices.get("extended", True)
        return ks.dce_kinetics(
            study.sequence,
            result,
            plasma=plasma,
            extended=extended,
            regions=rows,
            maps=maps,
            **numbers,
        )
    reference = choices.get("reference")
    if isinstance(reference, str):
        reference = regions.get(reference)
    if "image_units" in choices:
        result = result.assign(curves=result["curves"].assign_attrs(units=choices["image_units"]))
    return ks.pet_kinetics(
        result,
        choices.get("model", next(iter(ks.PET_MODELS))),
        sequence=study.sequence,
        reference=reference,
        blood=samples_of(choices.get("blood_table")),
        t_star=choices.get("t_star"),
        regions=rows,
        maps=maps,
    )
