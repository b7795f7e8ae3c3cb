"""The study as a result explains it."""

import xarray as xr

from kinesep.sequence import decay_attrs, study_attrs


def fitted(result: xr.Dataset) -> xr.DataArray:
    """The fit, comparable with the study as it was read: with its baseline and its decay.

    Parameters
    ----------
    result : Dataset
        A result of `separate`. Select a frame, a pixel or a slice of it first to compute only that
        part.

    Returns
    -------
    DataArray
        In the study's units. Its attributes say that any decay is there, so that `patlak` and
        `logan` correct for it.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.fitted(result.isel(time=0)).shape
    (50, 50)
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


def z_maps(result: xr.Dataset) -> xr.DataArray:
    """The images with unit variance over the fitted pixels."""
    return result["images"] / result["images"].where(result["mask"]).std(result["mask"].dims)
