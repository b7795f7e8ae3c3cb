"""From stored integers to values in a unit."""

from typing import NamedTuple

import numpy as np
from pydicom import Dataset

from kinesep.io.dicom.tags import item, number, text
from kinesep.units import recognised

# PS3.3, C.8.9.1.1.3.
_UNITS = {
    "BQML": "Bq/ml",
    "CNTS": "counts",
    "CPS": "counts/s",
    "PROPCNTS": "proportional counts",
    "PROPCPS": "a.u.",
    "NONE": "a.u.",
    "STDDEV": "a.u.",
    "GML": "g/ml",
    "CM2": "cm2",
    "CM2ML": "cm2/ml",
    "PCNT": "%",
    "MGMINML": "mg/min/ml",
    "UMOLMINML": "umol/min/ml",
    "MLMING": "ml/min/g",
    "MLG": "ml/g",
    "1CM": "1/cm",
    "UMOLML": "umol/ml",
    "MLMINML": "ml/min/ml",
    "MLML": "ml/ml",
}
_UCUM = {
    "{counts}": "counts",
    "{counts}/s": "counts/s",
    "{propcounts}": "proportional counts",
    "[hnsf'U]": "HU",
}
# What grows with a frame's length, and its unit once divided by that.
RATES = {"counts": "counts/s", "proportional counts": "a.u./s"}
_PHILIPS_MR_SLOPE, _PHILIPS_FRAME = 0x2005100E, 0x2005140F
_PHILIPS_PET = {0x70531009: "Bq/ml", 0x70531000: "g/ml"}


class Scale(NamedTuple):
    slope: float
    intercept: float
    unit: str


def scale_of(file: Dataset, rescale: Dataset, mapped: Dataset, frame: Dataset) -> Scale:
    """The last three hold the rescale, the real-world mappings and the maker's own tags."""
    slope, intercept = number(rescale, "RescaleSlope", 1), number(rescale, "RescaleIntercept", 0)
    unit, modality = _UNITS.get(text(file, "Units")), text(file, "Modality")
    if text(file, "Manufacturer").lower().startswith("philips"):
        own = frame[_PHILIPS_FRAME][0] if _PHILIPS_FRAME in frame else frame
        # Only these floating-point values can be compared from one series to the next.
        if modality == "MR" and slope and (divisor := _private(own, _PHILIPS_MR_SLOPE)):
            return Scale(1 / divisor, intercept / slope / divisor, "a.u.")
        for tag, calibrated in _PHILIPS_PET.items():
            if unit == "counts" and (factor := _private(file, tag)):
                return Scale(slope * factor, intercept * factor, calibrated)
    if unit is None and (mappings := _mappings(mapped)):
        return next((each for each in mappings if each.unit == "Bq/ml"), mappings[0])
    unstated = {"NM": "counts", "CT": "HU"}.get(modality, "a.u.")
    return Scale(slope, intercept, unit or _UNITS.get(text(rescale, "RescaleType"), unstated))


def _mappings(holder: Dataset) -> list[Scale]:
    found = []
    for mapping in holder.get("RealWorldValueMappingSequence") or ():
        code = text(item(mapping, "MeasurementUnitsCodeSequence"), "CodeValue")
        unit = _UCUM.get(code) or recognised(code.partition("{")[0])
        if slope := number(mapping, "RealWorldValueSlope", 0):
            intercept = number(mapping, "RealWorldValueIntercept", 0)
            found.append(Scale(slope, intercept, unit if unit not in ("", "1") else "a.u."))
    return found


def _private(dataset: Dataset, tag: int) -> float:
    value = dataset[tag].value if tag in dataset else None
    # Without its creator's name, an element of an implicit syntax stays bytes.
    if isinstance(value, bytes) and tag == _PHILIPS_MR_SLOPE:
        value = np.frombuffer(value, "<f4", 1)[0]
    return float(value or 0)
