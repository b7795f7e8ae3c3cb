"""Asks the engine what speaks for and against a fit. This runs in the background."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

import kinesep as ks

from .study import Study


@dataclass
class Measures:
    singular_values: np.ndarray
    noise_floor: float
    suggested_rank: int
    residuals: xr.Dataset | None  # signed fits have no noise model


def measure(study: Study, result: xr.Dataset) -> Measures:
    method = ks.METHODS[result.attrs["method"]]
    if method.signed:
        values = result["singular_values"]
        floor = float(values.attrs["noise_threshold"])
        return Measures(values.values, floor, int((values > floor).sum()), None)
    preparing = {option.name for option in method.options if option.group == "prepare"}
    settings = {name: v for name, v in ks.settings_of(result).items() if name in preparing}
    spectrum = ks.singular_values(study.sequence, **settings)
    return Measures(
        spectrum["singular_values"].values,
        float(spectrum["noise_floor"]),
        int(spectrum["suggested_rank"]),
        ks.residuals(study.sequence, result),
    )
