"""The code that gives a fit again, and the files that it needs."""

from dataclasses import dataclass

import xarray as xr

import kinesep as ks

from .deliveries import file_name
from .study import Study

SAVED_RESULT = "fit.nc"


@dataclass(frozen=True)
class Recipe:
    python: str
    command: str
    needs_study: bool
    needs_result: bool


def recipe(study: Study, result: xr.Dataset, may_see_paths: bool) -> Recipe:
    """A study with no path that this visitor may see is read from a download of it."""
    origin = study.origin if may_see_paths else None
    path, answers = origin or (file_name(study, "-study.nc"), {})
    python = ks.as_python(result, path, SAVED_RESULT, **answers)
    command = ks.as_command(result, path, SAVED_RESULT, **answers)
    arrays = ks.settings_of(result).keys() - {"method", *result.attrs["options"]}
    return Recipe(python, command, origin is None, bool(arrays))
