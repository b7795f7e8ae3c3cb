"""Which side of the patient a planar view was taken from."""

import re

from pydicom import Dataset

from kinesep.io.dicom import tags

# PS3.16, CID 26, as SNOMED RT and as SNOMED CT.
_CODES = {
    "anterior": ("G-5215", "399321004"),
    "posterior": ("G-5216", "399001007"),
    "left lateral": ("G-5223", "399118008"),
    "right lateral": ("G-5222", "399297009"),
    "left anterior oblique": ("G-5207", "399074003"),
    "right anterior oblique": ("G-5206", "399108003"),
    "left posterior oblique": ("G-5209", "399136008"),
    "right posterior oblique": ("G-5208", "399075002"),
}
_WORDS = re.compile(r"\b(?:left|right|anterior|posterior|lateral|oblique)\b")
_OPPOSITE = {"anterior", "posterior"}
_ALIGNED, _SQUARE_ON = 0.94, 20  # as a cosine, and in degrees


def view_of(file: Dataset, detector: int) -> str:
    """Empty where nothing says, or where one field says the front and another the back."""
    camera = tags.item(file, "DetectorInformationSequence", detector)
    code = tags.item(camera, "ViewCodeSequence")
    value = tags.text(code, "CodeValue")
    coded = next((name for name, values in _CODES.items() if value in values), "")
    oriented = _by_orientation(file, camera)
    # The angle comes last, since consoles leave it at 0.
    stated = [coded, oriented] if coded else [oriented, _by_words(code) or _by_angle(camera)]
    if set(stated) == _OPPOSITE:
        return ""
    return stated[0] or stated[1]


def _by_orientation(file: Dataset, camera: Dataset) -> str:
    if cosines := tags.numbers(camera, "ImageOrientationPatient"):
        if cosines[5] > -_ALIGNED or abs(cosines[0]) < _ALIGNED:
            return ""
        return "anterior" if cosines[0] > 0 else "posterior"
    # This one is for the whole file, and so cannot tell two heads apart.
    if len(file.get("DetectorInformationSequence") or ()) > 1:
        return ""
    letters = "".join(file.get("PatientOrientation") or ())
    return {"LF": "anterior", "RF": "posterior"}.get(letters, "")


def _by_angle(camera: Dataset) -> str:
    """Zero is at the patient's back (PS3.3, C.8.4.11)."""
    from_front = abs(tags.number(camera, "StartAngle") % 360 - 180)
    if from_front < _SQUARE_ON:
        return "anterior"
    return "posterior" if from_front > 180 - _SQUARE_ON else ""


def _by_words(code: Dataset) -> str:
    """For a maker's own codes."""
    return " ".join(_WORDS.findall(tags.text(code, "CodeMeaning").lower()))
