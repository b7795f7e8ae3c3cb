"""The study as a result explains it."""

import xarray as xr

from kinesep.sequence import decay_attrs, study_attrs


def fitted(result: xr.Dataset) -> xr.DataArray:
    """The fit, comparable with the study as it was read: with its baseline and its decay.

    Its attributes say that the decay is there, so that `patlak` and `logan` correct for it.
    Select from the result first (a frame, a pixel, a slice) to compute only that part.
    """
    fit = xr.dot(result["curves"], result["images"], dim="source", optimize=True)
    if "baseline" in result:
        fit += result["baseline"]
    attrs = decay_attrs(result.attrs) | result["curves"].attrs
    if "decay_factor" in result:
        fit /= result["decay_factor"]
        attrs |= {
            "decay_corrected": 0,
            "half_life": result.attrs.get("options", {}).get("half_life"),
        }
    return fit.assign_attrs(study_attrs(attrs))
