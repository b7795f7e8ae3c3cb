"""The quantities of one study of a cohort, with roles found automatically."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from kinesep.analysis.kinetics.dce import dce_kinetics
from kinesep.analysis.kinetics.liver import liver_uptake
from kinesep.analysis.kinetics.pet import PET_MODELS, pet_kinetics
from kinesep.analysis.quantities.kidney_curves import renal_curves
from kinesep.analysis.quantities.renal_table import renal_table
from kinesep.batch import overview
from kinesep.errors import InputError
from kinesep.io.bids import blood_tables, mask_for
from kinesep.io.reading import read_mask
from kinesep.io.tables import read_blood
from kinesep.units import conversion

# What may be said of every study, for each kind.
KINDS = {
    "renal": ("furosemide",),
    "liver": ("window", "body_surface"),
    "pet": ("reference", "t_star"),
    "dce": ("blood_t1", "plasma", "extended", "hematocrit"),
}


def checked(given: str | Mapping[str, Any]) -> dict[str, Any]:
    wanted = {"kind": given} if isinstance(given, str) else dict(given)
    if wanted.get("kind") not in KINDS:
        raise InputError(f"quantities must be one of {', '.join(KINDS)}")
    if unknown := set(wanted) - {"kind", *KINDS[wanted["kind"]]}:
        raise InputError(f"{wanted['kind']} quantities take no {unknown.pop()}")
    return wanted


def measured(
    file: Path, sequence: xr.DataArray, result: xr.Dataset, wanted: Mapping[str, Any]
) -> tuple[pd.DataFrame, str]:
    """The table, and pictures as HTML. Where there is no number, a row says why."""
    options, drawn = {name: value for name, value in wanted.items() if name != "kind"}, ""
    try:
        if wanted["kind"] == "renal":
            curves = renal_curves(sequence, result)
            table, drawn = renal_table(curves, **options), overview.kidneys(curves)
        elif wanted["kind"] == "pet":
            table, drawn = _pet(file, result, {"sequence": sequence, **options})
        else:
            if wanted["kind"] == "liver":
                found = liver_uptake(
                    sequence, result, **_masks(file, "liver", "remnant"), **options
                )
            else:
                found = dce_kinetics(sequence, result, **options)
            table, drawn = found.table.assign(basis=found.basis), overview.findings(found)
    except InputError as refusal:
        table = pd.DataFrame({"note": [str(refusal)]})
    return table.assign(fit_notes=" ".join(result.attrs["notes"])), overview.sources(result) + drawn


def _masks(study: Path, *labels: str) -> dict[str, Any]:
    return {label: read_mask(file) for label in labels if (file := mask_for(study, label))}


def _pet(file: Path, result: xr.Dataset, options: dict[str, Any]) -> tuple[pd.DataFrame, str]:
    given = {"blood": _blood(file), **options, **_masks(file, "reference")}
    tables, drawn = [], ""
    for model, needed in PET_MODELS.items():
        if given.get(needed) is not None:
            found = pet_kinetics(result, model, maps=False, **given)
            tables.append(found.table.assign(model=model, basis=found.basis))
            drawn += overview.findings(found) * (model in ("SRTM", "Two tissues"))
    if not tables:
        raise InputError("PET quantities need a BIDS blood table beside the study, or a reference")
    return pd.concat(tables), drawn


def _blood(study: Path) -> xr.Dataset | None:
    """Manual samples overrule the autosampler's at the same time."""
    joined = None
    for file in sorted(blood_tables(study), key=lambda each: "manual" not in each.name):
        table = read_blood(file)
        if joined is None:
            joined = table
            continue
        for name in set(table) & set(joined):
            own, wanted = table[name].units, joined[name].units
            if not (factor := 1.0 if own == wanted else conversion(own, wanted)):
                raise InputError("the blood tables' units cannot be compared")
            table[name].values *= factor
        joined = joined.combine_first(table)
    return joined
