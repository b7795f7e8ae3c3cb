"""The choices of the Quantities tab, and what the engine makes of them."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import kinesep as ks

from . import kinetics
from .document import Work, choose, without_none
from .study import Study

Choices = Mapping[str, Any]
RENAL, PET = "Renal", "PET"
UPTAKE_WINDOW = (60.0, 120.0)
PLOTS = {"Patlak Ki": (ks.patlak, "ki"), "Logan VT": (ks.logan, "vt")}
NO_LINE = {
    "Patlak Ki": "the source has no line after t*",
    "Logan VT": "the source has no rising line after t*, as happens when the tracer is trapped",
}
FMRI = "fMRI"


@dataclass
class Renal:
    """Without a `table`, the `basis` says why there is none."""

    boxes: dict[str, list[list[int]]]
    roles: dict[str, list[int]]
    confirmed: bool
    time_zero: float
    window: tuple[float, float]
    picture: np.ndarray
    pelves: dict[str, list[list[int]]]
    furosemide: float | None
    basis: str = ""
    curves: xr.Dataset | None = None
    table: pd.DataFrame | None = None

    @property
    def timing(self) -> dict[str, Any]:
        return {"time_zero": self.time_zero, "uptake_window": self.window}

    def described(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the choices that it rests on, since a file is read without the page."""
        return table.assign(
            time_zero_s=self.time_zero,
            uptake_from_s=self.window[0],
            uptake_to_s=self.window[1],
            furosemide_s=self.furosemide,
            box=[str(self.boxes.get(side, "")) for side in table["side"]],
            confirmed=self.confirmed,
            basis=self.basis,
        )


@dataclass
class Pet:
    blood: xr.DataArray
    samples: xr.DataArray | None
    t_star: float
    lines: dict[str, xr.Dataset]
    table: pd.DataFrame
    basis: str


def choices_of(work: Work) -> Choices:
    """Blood samples that the fit is pinned to serve here too, unless others are given."""
    own, pinned = work.choices.get("quantities", {}), work.recipe.options.get("input_function")
    usual = {"kind": _suited(work)}
    if pinned is not None and "time" in getattr(pinned, "dims", ()):
        return {
            **usual,
            "blood": as_choice(pinned.rename(pinned.name or "the pinned input")),
            **own,
        }
    return {**usual, **own}


def _suited(work: Work) -> str:
    study, fits = work.study, [work.result, *(fit.result for fit in work.fits)]
    if work.recipe.signed:
        return FMRI
    attrs, (start, end) = study.sequence.attrs, study.span
    of_tracer = [fit for fit in fits if fit is not None and not ks.METHODS[fit.method].signed]
    has_baseline = any("baseline" in fit for fit in of_tracer)
    if has_baseline or "flip_angle" in attrs or attrs.get("units") == "mM":
        return kinetics.DCE
    if ks.is_tomographic(study.sequence):
        return PET
    # The liver's uptake is over in six minutes, where a renogram takes twenty or more.
    return kinetics.LIVER if study.time_units == "s" and 340 <= end - start <= 480 else RENAL


def decide(work: Work, **changes: Any) -> Work:
    """None takes a choice back."""
    return choose(work, quantities=without_none({**work.choices.get("quantities", {}), **changes}))


def fingerprint(result: xr.Dataset) -> int:
    """Roles belong to one fit: in the next, the same label may be another organ."""
    return zlib.crc32(np.ascontiguousarray(result["curves"].values).tobytes())


def renal(result: xr.Dataset, study: Study, choices: Choices) -> Renal:
    boxes, unfound = choices.get("boxes"), ""
    if boxes is None:
        try:
            boxes = ks.find_kidneys(result, study.sequence)
        except ks.InputError as refusal:
            boxes, unfound = _boxes_to_drag(study), str(refusal)
    own = choices if choices.get("fit") == fingerprint(result) else {}
    # The first third, before the bladder outshines the kidneys; and of two views, the posterior.
    early = ks.corrected(study.sequence, result).values[: result.sizes["time"] // 3 + 1]
    found = Renal(
        boxes,
        roles=own.get("roles") or ks.propose_roles(result, boxes),
        confirmed=own.get("confirmed", False),
        time_zero=choices.get("time_zero", 0.0),
        window=tuple(choices.get("window", UPTAKE_WINDOW)),
        picture=early.mean(axis=0).reshape(-1, *study.plane_shape)[-1],
        pelves=choices.get("pelves", {}),
        furosemide=choices.get("furosemide"),
    )
    try:
        if unfound:
            raise ks.InputError(unfound)
        found.curves = ks.renal_curves(
            study.sequence, result, boxes, found.roles, pelves=found.pelves
        )
        found.time_zero = choices.get("time_zero", found.curves.attrs["time_zero"])
        found.table = ks.renal_table(found.curves, furosemide=found.furosemide, **found.timing)
        found.basis = _renal_basis(found, numbered_names(result))
    except ks.InputError as refusal:
        found.basis = f"No table: {refusal}."
    return found


def _boxes_to_drag(study: Study) -> dict[str, list[list[int]]]:
    rows, columns = study.plane_shape
    return {
        side: [[rows // 4, 3 * rows // 4], [start * columns // 10, (start + 3) * columns // 10]]
        for side, start in (("left", 1), ("right", 6))
    }


def numbered_names(result: xr.Dataset) -> dict[int, str]:
    named = zip(result["source"].values.tolist(), ks.source_names(result), strict=True)
    return {n: name if name.endswith((f" {n}", f"({n})")) else f"{name} ({n})" for n, name in named}


def _renal_basis(found: Renal, names: dict[int, str]) -> str:
    blood = ", ".join(names[label] for label in found.roles["blood"])
    diuretic = (
        "" if found.furosemide is None else f" Furosemide was given at {found.furosemide:g} s."
    )
    return (
        f"Sides and roles are {'confirmed' if found.confirmed else 'not confirmed yet'}; the blood "
        f"is {blood}. Time zero is at {found.time_zero:g} s, with uptake from {found.window[0]:g} "
        f"to {found.window[1]:g} s after it.{diuretic} ± is a 95% interval, measured on phantoms."
    )


def read_samples(path: Path, **answers: Any) -> xr.DataArray:
    samples = ks.read_input(path, **answers)
    if "time" not in samples.dims:
        raise ks.InputError("give a table of times and activities, not an image")
    return samples


def as_choice(samples: xr.DataArray) -> dict[str, Any]:
    samples = samples.dropna("time")
    return {
        "name": str(samples.name),
        "units": samples.attrs.get("units", ""),
        "time": samples["time"].values.tolist(),
        "values": samples.values.tolist(),
    }


def pet(result: xr.Dataset, choices: Choices) -> Pet:
    if "input_function" not in result:
        raise ks.InputError(f"this method gives no input function; {ks.DEFAULT_METHOD} does")
    blood, samples, unusable = result["input_function"], None, ""
    if given := choices.get("blood"):
        samples = xr.DataArray(
            given["values"],
            {"time": given["time"]},
            "time",
            given["name"],
            {"units": given["units"] or choices.get("blood_units", "")},
        )
        try:
            blood = ks.scale_input(result, samples, choices.get("blood_kind"))
        except ks.InputError as refusal:
            unusable = str(refusal)  # the page stays, so that other samples can be given
        cannot_scale = blood.attrs.get("kind") == "common" or "no_absolute_ki" in blood.attrs
        if cannot_scale and ks.holds_the_bolus(samples):
            blood, unusable = samples, ""
    lines = {
        title: fit(_with_units(result["curves"], choices), blood, choices.get("t_star"))
        for title, (fit, _) in PLOTS.items()
    }
    rows, unscaled = [], {}
    for title, line in lines.items():
        values = slopes(line, title)
        if values.attrs["units"] == "relative":
            unscaled[title] = unusable or line[PLOTS[title][1]].attrs["reason"]
        reason = values.attrs.get("reason", NO_LINE[title])
        for name, value in zip(ks.source_names(result), values.values, strict=True):
            note = "" if np.isfinite(value) else reason
            rows.append((name, title, np.nan if note else value, values.attrs["units"], note))
    t_star = float(line.attrs["t_star"])
    if len(unscaled) == len(lines):
        scale = f"Relative values only: {unscaled[title]}."
    elif blood is samples:
        scale = f"The input is {samples.name} as it was measured."
    else:
        scale = f"The input is scaled to {choices['blood']['name']}, as {blood.attrs['scaled_to']}"
        scale += ", with no correction for plasma or metabolites."
        scale += "".join(f" {plot} is relative: {reason}." for plot, reason in unscaled.items())
    basis = (
        f"{scale} Lines are fitted from t* = {t_star:.0f} s, at each source's brightest pixel. "
        "Ki suits a tracer that is trapped, and VT one that washes out."
    )
    table = pd.DataFrame(rows, columns=["source", "quantity", "value", "units", "note"])
    return Pet(blood, samples, t_star, lines, table, basis)


def _with_units(tissue: xr.DataArray, choices: Choices) -> xr.DataArray:
    return tissue.assign_attrs(units=choices["image_units"]) if "image_units" in choices else tissue


def slopes(line: xr.Dataset, title: str) -> xr.DataArray:
    """Ki or VT, or their relative values where the input has no scale."""
    name = PLOTS[title][1]
    return line.get(f"relative_{name}", line[name])


def pet_with_maps(
    result: xr.Dataset, choices: Choices, place: dict[Any, Any]
) -> tuple[Pet, dict[str, xr.DataArray]]:
    """With Ki and VT for each pixel of one slice."""
    found = pet(result, choices)
    # Like the curves, the maps are of the corrected tracer alone.
    part = result.isel(place).drop_vars(["baseline", "decay_factor"], errors="ignore")
    tissue = _with_units(ks.fitted(part, motion=False), choices)
    return found, {
        title: slopes(fit(tissue, found.blood, found.t_star), title).where(part["mask"])
        for title, (fit, _) in PLOTS.items()
    }


def for_report(result: xr.Dataset, work: Work) -> Pet | Renal | ks.Findings | str:
    """What the Quantities tab finds, or why there is nothing."""
    study, choices = work.study, choices_of(work)
    try:
        if choices["kind"] == FMRI:
            return ""
        if choices["kind"] not in (RENAL, PET):
            return kinetics.findings(
                result, study, choices, work.regions, study.place(study.n_slices // 2)
            )
        return pet(result, choices) if choices.get("kind") == PET else renal(result, study, choices)
    except ks.InputError as refusal:
        return f"No table: {refusal}."
