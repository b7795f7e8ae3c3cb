"""The scale of an image-derived input, from blood samples."""

import re

import numpy as np
import xarray as xr

from kinesep.analysis.quantities.timed_curves import decay_corrected, frame_edges, timed, value_at
from kinesep.errors import InputError
from kinesep.sequence import decay_attrs, seconds_per

BLOOD_KINDS = ("whole blood", "plasma", "parent plasma")
_NAMED = {
    "parent plasma": r"parent|metab|unchanged|intact|\baif\b",
    "plasma": r"plasma|\bcpl?\b",
    "whole blood": r"blood|\bwb\b|\bc(w?b|bl)\b",
}
# Past this ratio between the factors that early and late samples ask for, no one factor will do.
_DRIFT = 1.5


def scale_input(
    input_function: xr.DataArray | xr.Dataset, samples: xr.DataArray, kind: str | None = None
) -> xr.DataArray:
    """Bring an image-derived input to the units of blood samples, by one factor.

    Samples in the bolus are left out where there are later ones: the curve is steep there, and a
    few seconds of delay would set the scale.

    Parameters
    ----------
    input_function : DataArray or Dataset
        The input along `time`, or a result that has one.
    samples : DataArray
        Along `time` in seconds, with `units`, corrected for decay.
    kind : {"whole blood", "plasma", "parent plasma"}, optional
        What was sampled; by default, read from the samples' name. An image shows whole blood, so
        only that gives an absolute VT, and parent plasma gives no absolute Ki either.

    Returns
    -------
    DataArray
        The scaled input, for `patlak` and `logan`.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.pet(shape=(32, 32))
    >>> blood = study.blood.rename(sample_time="time")
    >>> ks.scale_input(study.input_function, blood[[300, 600, 1200]]).units
    'kBq/ml'
    """
    if isinstance(input_function, xr.Dataset):
        if "input_function" not in input_function:
            raise InputError("this method gives no input function")
        input_function = input_function["input_function"]
    curve, _ = decay_corrected(timed(input_function, "input_function"), "input")
    if not isinstance(samples, xr.DataArray) or samples.dims != ("time",):
        raise InputError("samples must be a DataArray along time")
    if kind is not None and kind not in BLOOD_KINDS:
        raise InputError(f"kind must be one of {BLOOD_KINDS}, not {kind!r}")
    times = samples["time"].values * seconds_per(samples["time"].attrs.get("units", "s"))
    usable = np.isfinite(samples.values) & (times > 0) & (times <= frame_edges(curve)[1][-1])
    late = usable & (times > 60 + 2 * float(curve.idxmax()))
    usable = late if late.any() else usable
    shape, values = value_at(curve, times[usable]), samples.values[usable]
    if not shape @ values > 0:
        raise InputError("no blood sample above zero lies within the study")
    kind = kind or _kind_named(samples.name)
    attrs = {
        **decay_attrs(curve.attrs),
        "units": samples.attrs.get("units", ""),
        **({"kind": curve.attrs["kind"]} if "kind" in curve.attrs else {}),
        "scaled_to": kind or "samples of no stated kind",
        **_objections(kind, late.any() and _drifts(times[usable], shape, values)),
    }
    scaled = curve.copy(data=curve.values * (shape @ values / (shape @ shape)))
    return scaled.drop_attrs(deep=False).assign_attrs(attrs)


def _kind_named(name: object) -> str | None:
    words = re.sub(r"[\W_]+", " ", str(name).lower())
    return next((kind for kind, pattern in _NAMED.items() if re.search(pattern, words)), None)


def _drifts(times: np.ndarray, shape: np.ndarray, values: np.ndarray) -> bool:
    early = times < np.median(times)
    if not early.any():
        return False
    first, last = (values[half].sum() * shape[~half].sum() for half in (early, ~early))
    return not (first < _DRIFT * last and last < _DRIFT * first)


def _objections(kind: str | None, drifts: bool) -> dict[str, str]:
    """Why Ki or VT would be wrong with this input, as attributes that `patlak` and `logan` heed."""
    if kind == "parent plasma":
        reason = "a factor cannot turn the image's whole blood into parent plasma"
    elif drifts:
        reason = "the samples fall at another rate than the image's input, so no factor fits them"
    elif kind == "whole blood":
        return {}
    else:
        # A trapped tracer such as FDG has no metabolites in plasma, and a steady plasma ratio.
        return {"no_absolute_vt": "VT needs samples whose kind is stated as whole blood"}
    return {"no_absolute_ki": reason, "no_absolute_vt": reason}
