"""Continuing from an earlier result."""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Extra, Initial
from kinesep.methods.registry import is_signed
from kinesep.numerics.rows import cosines, matches
from kinesep.options import Options
from kinesep.prepare.chain import Done, Outputs
from kinesep.prepare.tracer_study import Posed


def continue_from(study: Posed, options: Options) -> Done[Posed]:
    """Start from the curves of `initial`, whose names go to the sources that are like theirs."""
    earlier = options.given(common.INITIAL)
    if earlier is None:
        return Done(study)
    if not (isinstance(earlier, xr.Dataset) and "curves" in earlier and "time" in earlier.coords):
        raise InputError("initial must be a result, with curves along time")
    time, labels = study.selection.sequence["time"].values, earlier["source"].values
    if not np.isin(time, earlier["time"].values).all():
        raise InputError("initial does not cover these frames; start afresh instead")
    if len(labels) > (most := common.MOST_SOURCES) or is_signed(earlier):
        raise InputError(f"initial must have non-negative sources, and at most {most}")
    earlier = earlier.sel(time=time)
    labels = labels if labels.dtype.kind == "i" else np.arange(1, len(labels) + 1)
    whole = earlier["curves"].transpose("source", "time").values.astype(float)
    curves = np.maximum(whole[:, study.frames], 0)
    if not (np.isfinite(curves).all() and curves.any(axis=1).all()):
        raise InputError("a curve of initial is empty or not finite; remove that source first")
    records = {
        "initial_source": Extra(("initial_source",), labels),
        "initial_curves": Extra(("initial_source", "time"), whole),
    }
    names, images, blood = [], None, None
    if "source_name" in earlier:
        names, frame = earlier["source_name"].values.tolist(), study.selection.sequence[0]
        if "images" in earlier and earlier["images"][0].size == frame.size:
            stack = ordered_like(earlier["images"], frame).values
            images = np.array([study.selection.taken(image) for image in stack])
            images /= study.problem.pixel_scale
    if "input_function" in earlier:
        records["initial_input"] = Extra(("time",), earlier["input_function"].values)
        blood = earlier["input_function"].values[study.frames]
    initial = Initial(labels, curves / curves.max() * study.problem.weights, blood)
    problem = replace(study.problem, initial=initial)
    return Done(replace(study, problem=problem), partial(_named, names, initial, images), records)


def _named(
    names: list[str], initial: Initial, images: np.ndarray | None, outputs: Outputs
) -> Outputs:
    """A source can turn into another organ as the fit goes on, so its label is the last resort."""
    if not any(names):
        return outputs
    labels = outputs["source"].values
    alike = 1.0 * (initial.labels[:, None] == labels)
    if images is not None:
        alike = cosines(images, outputs["images"].values)
        alike *= cosines(initial.curves, outputs["curves"].values)
    kept = list(outputs["source_name"].values) if "source_name" in outputs else [""] * len(labels)
    for row, column in matches(alike):
        kept[column] = names[row] or kept[column]
    return outputs | {"source_name": Extra(("source",), np.array(kept))}
