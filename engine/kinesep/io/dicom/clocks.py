"""The moments that a header names, in seconds since a distant midnight."""

from datetime import datetime

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DA, DT, TM

from kinesep.errors import InputError
from kinesep.io.dicom.tags import item, text

DAY = 86_400.0
# Further from the scan, an injection's date was not shifted with the others by an anonymiser.
_LONGEST_UPTAKE = 14 * DAY


def moment(dataset: Dataset, event: str) -> float:
    """Of an event such as "Acquisition", from its date and time, apart or together; else NaN."""
    try:
        # Old files have colons in their times, and dots in their dates.
        if time := TM(text(dataset, f"{event}Time").replace(":", "")):
            date = DA(text(dataset, f"{event}Date").replace(".", ""))
            return _seconds(datetime.combine(date or datetime.min, time))
    except ValueError:
        raise InputError(f"the header's {event.lower()} date or time is not valid") from None
    return stamp(dataset, f"{event}DateTime")


def stamp(dataset: Dataset, keyword: str) -> float:
    """From an attribute that holds both date and time; else NaN."""
    if len(value := text(dataset, keyword)) < len("YYYYMMDDHH"):
        return np.nan
    try:
        return _seconds(DT(value).replace(tzinfo=None))
    except ValueError:
        raise InputError(f"the header's {keyword} is not valid") from None


def _seconds(when: datetime) -> float:
    midnight = datetime.combine(when.date(), datetime.min.time())
    # Fewer days keep the microseconds.
    return when.toordinal() % 10_000 * DAY + (when - midnight).total_seconds()


def nearest(clock: float, to: float) -> float:
    """That time of day, on the day that brings it nearest to another moment."""
    return to + (clock - to + DAY / 2) % DAY - DAY / 2


def injection(file: Dataset, start: float, end: float) -> float:
    """Of a study between these moments. NaN if it is not stated, or comes after the end."""
    tracer = item(file, "RadiopharmaceuticalInformationSequence")
    dated = stamp(tracer, "RadiopharmaceuticalStartDateTime")
    if start - _LONGEST_UPTAKE < dated < end and dated % DAY:
        return dated
    stated = dated, moment(tracer, "RadiopharmaceuticalStart"), moment(file, "ContrastBolusStart")
    # Midnight on the dot is what a console writes when it is told nothing.
    times = (nearest(each, start) for each in stated if each % DAY > 0)
    return next((each for each in times if each < end), np.nan)
