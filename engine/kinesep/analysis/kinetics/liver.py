"""Ekman's uptake rate, from hepatobiliary scintigraphy."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

from kinesep.analysis.fitted import corrected
from kinesep.analysis.kinetics.findings import Findings, placed
from kinesep.analysis.quantities.timed_curves import not_blood, reaches, timed, value_at
from kinesep.errors import InputError
from kinesep.prepare.masks import checked_mask
from kinesep.sequence import VIEW

_OUTLINE, _HEART, _RISE = 0.3, 0.5, 1.1


def uptake_rate(liver: np.ndarray, blood: np.ndarray, field: np.ndarray, area: float) -> float:
    """Per second, from each curve at the window's ends, and the `area` under the blood in it."""
    left = blood[1] / blood[0]
    dose = (field[1] - liver[0] - (field[0] - liver[0]) * left) / (1 - left)
    return (
        float((liver[1] - liver[0]) / (dose * area / blood[0])) if left < 1 and dose > 0 else np.nan
    )


def liver_uptake(
    sequence: Any,
    result: xr.Dataset,
    *,
    window: tuple[float, float] = (150.0, 350.0),
    body_surface: float | None = None,
    liver: Any = None,
    remnant: Any = None,
) -> Findings:
    """The share of the tracer that the liver clears in a minute, separated and by ROI.

    Parameters
    ----------
    sequence : DataArray or Dataset
        A planar study. Read it with `view="both"` for the geometric mean.
    result : Dataset
        A result of `separate` for it.
    window : (float, float)
        In seconds after the tracer's arrival.
    body_surface : float, optional
        In m², for the rates over it.
    liver : array, optional
        A mask over the liver. By default, 30% of the peak of the sources that rise in the window.
    remnant : array, optional
        A mask over the part that surgery would leave.

    Returns
    -------
    Findings
        In %/min. Published cut-offs hold for the ROI's figure from both views only.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renogram(size=32)
    >>> ks.liver_uptake(study, ks.separate(study), window=(40, 100)).table.units[0]
    '%/min'
    """
    study = timed(corrected(sequence, result), "the study")
    if study.ndim != 3 + (VIEW in study.dims):
        raise InputError("the liver's uptake rate needs a planar study")
    if "input_function" not in result or not_blood(result["input_function"]):
        raise InputError("the fit found no blood; say which source is the blood")
    if body_surface is not None and not 0.1 < body_surface < 4:
        raise InputError("body_surface is in m², such as 1.8")
    curves, plane = result["curves"].values, study.shape[-2:]
    arrived = int(curves.any(axis=0).argmax())
    zero = float(study["time"][arrived] - study["frame_duration"][arrived] / 2)
    # Without an empty frame before the tracer, the study's own clock counts from the injection.
    ends = np.add(window, zero * bool(arrived))
    if not study["time"][0] <= ends[0] < ends[1] <= reaches(study):
        raise InputError(f"the study does not cover {window[0]:g} to {window[1]:g} s after arrival")
    frames = study.values.reshape(len(study), -1, *plane)
    images = result["images"].values.reshape(len(curves), -1, *plane)
    first, last = np.array([value_at(curve, ends) for curve in result["curves"]]).T
    if not (rising := last > _RISE * first).any():
        raise InputError("no source rises in the window, so none is a liver")
    gathered = np.tensordot(curves.T[:, rising], images[rising], 1)
    picture = np.tensordot(last[rising], images[rising], 1).mean(axis=0)

    def drawn(mask: Any, name: str) -> np.ndarray:
        frame = study.isel(time=0, drop=True)
        return np.max(checked_mask(mask, frame, name).reshape(-1, *plane), axis=0)

    outline = _largest(picture, _OUTLINE) if liver is None else drawn(liver, "liver")
    blood = result["input_function"]
    label = blood.attrs.get("source")
    at = np.argmax(result["source"].values == label) if label else np.argmax(first / (last + 1e-30))
    heart = _largest(
        images[at].mean(axis=0) * ~ndimage.binary_dilation(outline, iterations=2), _HEART
    )

    def mean_of_views(values: np.ndarray, region: Any) -> np.ndarray:
        sums = np.maximum(values[..., region].sum(axis=-1, dtype=float), 0)
        return sums.prod(axis=1) ** (1 / sums.shape[1])

    field = mean_of_views(frames, np.ones(plane, bool))
    approaches = {
        "separated": (gathered, blood.values),
        "ROI": (frames, mean_of_views(frames, heart)),
    }
    note, rows, shown = (
        "from one view, not the geometric mean" * (frames.shape[1] == 1),
        [],
        dict[str, Any](),
    )
    fine, times = np.linspace(ends[0], ends[1], 201), study["time"].values
    for approach, (values, pool) in approaches.items():
        own = mean_of_views(values, outline)
        liver_at, blood_at, field_at = [
            np.interp(ends, times, curve) for curve in (own, pool, field)
        ]
        rate = 6000 * uptake_rate(
            liver_at, blood_at, field_at, np.trapezoid(np.interp(fine, times, pool), fine)
        )
        found = {"Uptake rate": (rate, "%/min")}
        if remnant is not None:
            part = mean_of_views(values, outline & drawn(remnant, "remnant"))
            share = np.interp(fine, times, part).sum() / np.interp(fine, times, own).sum()
            found |= {
                "Remnant's share": (100 * share, "%"),
                "Remnant's uptake rate": (share * rate, "%/min"),
            }
        if body_surface:
            rates = {name: value for name, (value, units) in found.items() if units == "%/min"}
            found |= {
                f"{n} over body surface": (v / body_surface, "%/min/m²") for n, v in rates.items()
            }
        for name, (value, units) in found.items():
            why = note if np.isfinite(value) else "the blood does not fall in the window"
            rows.append((name, approach, value, units, why, np.nan))
        shown |= {f"liver, {approach}": own / own.max(), f"blood, {approach}": pool / pool.max()}
    table = pd.DataFrame(
        rows, columns=["quantity", "approach", "value", "units", "note", "uncertainty"]
    )
    coords = {**study["time"].coords, "region": list(shown)}
    measured = xr.DataArray(
        np.array([*shown.values()]).T,
        coords,
        ("time", "region"),
        attrs={"units": "share of the peak"},
    )
    regions = {
        "Liver": picture,
        "Liver and heart ROIs": picture / picture.max() / 2 + (outline | heart) / 2,
    }
    maps = {name: (("y", "x"), image, {"units": ""}) for name, image in regions.items()}
    basis = (
        f"Ekman's rate from {ends[0]:g} to {ends[1]:g} s, {note or 'from the geometric mean'}. "
        "Published cut-offs hold for the ROI's figure from both views only."
    )
    return Findings(table, basis, xr.Dataset({"measured": measured}), placed(maps, result))


def _largest(image: np.ndarray, share: float) -> np.ndarray:
    """The part above this share of the peak that holds the most."""
    smooth = ndimage.gaussian_filter(image, 1)
    parts, _ = ndimage.label(smooth >= share * smooth.max())
    fullest = 1 + int(np.bincount(parts.ravel(), smooth.ravel())[1:].argmax())
    return np.isin(parts, [fullest])
