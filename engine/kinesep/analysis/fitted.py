"""The study as a result explains it, and as its fit saw it."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.motion import warping
from kinesep.prepare.concentration import as_signal, concentration, conversion_of
from kinesep.prepare.flaws import filled_in, flaws_of
from kinesep.prepare.motion import undone
from kinesep.sequence import as_sequence, decay_attrs, space_of, study_attrs


def fitted(result: xr.Dataset, *, motion: bool = True) -> xr.DataArray:
    """The fit, comparable with the study as it was read: with baseline, trends, decay and motion.

    Parameters
    ----------
    result : Dataset
        A result of `separate`. Select a frame, a pixel or a slice of it first to compute only that
        part.
    motion : bool
        Whether to put back any motion that was corrected. That takes whole images, so a pixel or a
        slice comes without it, and is comparable with `corrected`. Maps need False.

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
    attrs = decay_attrs(result.attrs) | result["curves"].attrs
    if "baseline" in result and conversion_of(result):
        fit, attrs = as_signal(fit, result), attrs | result["baseline"].attrs
    elif "baseline" in result:
        fit += result["baseline"]
    if "removed_images" in result:
        fit += xr.dot(
            result["removed_curves"], result["removed_images"], dim="removed", optimize=True
        )
    if "decay_factor" in result:
        fit /= result["decay_factor"]
        attrs |= {
            "decay_corrected": 0,
            "half_life": result.attrs.get("options", {}).get("half_life"),
        }
    if motion and (stack := _stacked(fit, result)):
        frames, displacement, restore = stack
        fit = restore(warping.resampled(frames, warping.inverse(displacement, frames.shape[2:])))
    return fit.assign_attrs(study_attrs(attrs))


def corrected(sequence: Any, result: xr.Dataset) -> xr.DataArray:
    """The study as its fit saw it: with the motion undone, and bad frames and samples filled in.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    result : Dataset
        A result of `separate` for it.

    Returns
    -------
    DataArray
        The frames that were fitted, in the study's units. `save` writes it.

    Examples
    --------
    >>> import kinesep as ks
    >>> study = ks.phantoms.renal_patient(size=64, slide=2)
    >>> ks.corrected(study, ks.separate(study)).shape
    (120, 64, 64)
    """
    study = ordered_like(as_sequence(sequence), result["mask"])
    original = study.values
    frames = study.indexes["time"].get_indexer(result["time"].values)
    if study.shape[1:] != result["mask"].shape or frames.min() < 0:
        raise InputError("the result is not of this study: their frames differ")
    study = filled_in(study[frames[0] : frames[-1] + 1], flaws_of(result))
    if stack := _stacked(study, result):
        images, displacement, restore = stack
        durations = study["frame_duration"].values
        return restore(undone(original, images, displacement, durations).copy())
    return study


def tracer_frames(sequence: Any, result: xr.Dataset) -> xr.DataArray:
    """What images times curves stand for: `corrected`, without baseline or decay, in their unit."""
    study = corrected(sequence, result)
    if "decay_factor" in result:
        study = study * result["decay_factor"]
    if conversion := conversion_of(result):
        return concentration(study, **conversion).fillna(0)
    return study - result["baseline"] if "baseline" in result else study


def _stacked(data: xr.DataArray, result: xr.Dataset) -> tuple[np.ndarray, np.ndarray, Any] | None:
    """As (frames, views, *space), with the displacement and the way back; None if it has none."""
    if "displacement" not in result:
        return None
    sizes = dict(
        zip(
            result["axis"].values.tolist(),
            np.ravel(result["displacement"].attrs["frame_shape"]),
            strict=True,
        )
    )
    if {dim: data.sizes[dim] for dim in space_of(data)} != sizes:
        return None
    moving = [dim for dim, size in sizes.items() if size > 1]
    knots = result["displacement"].sel(axis=moving).values
    knots = knots.reshape(-1, len(moving), *(result.sizes[f"knot_{dim}"] for dim in moving))
    ordered = data.transpose(..., *sizes)
    frames = ordered.values.reshape(len(knots), -1, *(sizes[dim] for dim in moving))
    return (
        frames,
        knots,
        lambda values: ordered.copy(data=values.reshape(ordered.shape)).transpose(*data.dims),
    )


def z_maps(result: xr.Dataset) -> xr.DataArray:
    """The images with unit variance over the fitted pixels."""
    return result["images"] / result["images"].where(result["mask"]).std(result["mask"].dims)
