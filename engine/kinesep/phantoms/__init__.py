"""Simulated studies with their truth.

Each is a Dataset: `sequence` is the study, and `images` and `curves` are its true sources.
One that needs a particular kind of method names it in its `method` attribute.
"""

from collections.abc import Callable
from functools import partial

import xarray as xr

from kinesep.phantoms.compartments import dce, pet
from kinesep.phantoms.discs import three_discs
from kinesep.phantoms.fmri import connectivity_sessions, fmri, retinotopy
from kinesep.phantoms.renal_patient import renal_patient
from kinesep.phantoms.two_kidneys import renogram
from kinesep.phantoms.varied_tissues import dce_patient, pet_patient

__all__ = [
    "EXAMPLES",
    "connectivity_sessions",
    "dce",
    "dce_patient",
    "fmri",
    "pet",
    "pet_patient",
    "renal_patient",
    "renogram",
    "retinotopy",
    "three_discs",
]

EXAMPLES: dict[str, Callable[[], xr.Dataset]] = {
    "Renogram, normal": renogram,
    "Renogram, obstructed": partial(renogram, "obstructed"),
    "Renogram, unequal kidneys": partial(renogram, "unequal"),
    "Three discs (Tichý and Šmídl)": three_discs,
    "Brain PET": pet,
    "DCE-MRI": dce,
    "fMRI, block design": fmri,
}
