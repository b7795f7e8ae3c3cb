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


def recipe(study: Study, result: xr.Dataset) -> Recipe:
    """A study with no known path is read from a download of it."""
    path, answers = study.origin or (file_name(study, "-study.nc"), {})
    python = ks.as_python(result, path, SAVED_RESULT, **answers)
    command = ks.as_command(result, path, SAVED_RESULT, **answers)
    return Recipe(python, command, study.origin is None, f"ks.load({SAVED_RESULT!r})" in python)
