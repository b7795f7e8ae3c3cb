"""Preparation for the methods whose sources are non-negative."""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.methods import common_options as common
from kinesep.methods.interface import Problem
from kinesep.options import Options
from kinesep.prepare import scaling
from kinesep.prepare.arrival import start_at_arrival
from kinesep.prepare.chain import Chain, Done
from kinesep.prepare.concentration import convert_signal
from kinesep.prepare.continuation import continue_from
from kinesep.prepare.decay import correct_decay
from kinesep.prepare.flaws import leave_out_frames, mend
from kinesep.prepare.guidance import take_guidance
from kinesep.prepare.motion import correct_motion
from kinesep.prepare.selection import select_frames, select_pixels
from kinesep.prepare.through_plane import hold_unsteady_pixels
from kinesep.prepare.tracer_study import Posed, TracerStudy, gather
from kinesep.sequence import VIEW


def prepare_tracer(sequence: xr.DataArray, options: Options) -> Chain[Posed]:
    still = (
        Chain(sequence, options)
        .then(select_frames)
        .then(partial(mend, sequence["time"].values))
        .then(partial(correct_motion, sequence.values))
    )
    if options[common.T1] is not None or options[common.T1_MAP] is not None:
        still = _as_concentration(still)
    chain = _from_arrival(still).then(leave_out_frames)
    chain = replace(chain, options=options)
    if chain.settled["motion"] == "deformable":
        chain = chain.then(hold_unsteady_pixels)
    return chain.then(take_guidance).then(even_out).then(continue_from)


def _from_arrival(chain: Chain[xr.DataArray]) -> Chain[TracerStudy]:
    return chain.then(select_pixels).then(gather).then(correct_decay).then(start_at_arrival)


def _as_concentration(signal: Chain[xr.DataArray]) -> Chain[xr.DataArray]:
    """The baseline is found in the signal, since a concentration has none to tell it by."""
    options = signal.options
    found = _from_arrival(signal).settled
    if not found["arrival"] or not (found["baseline"] == "remove" or options[common.ARRIVAL]):
        raise InputError("t1 needs frames before the contrast, and none were found; set arrival")
    options = options.changed(arrival=found["arrival"], baseline="remove", auto_mask=False)
    return replace(signal, options=options).then(partial(convert_signal, found["arrival"]))


def even_out(study: TracerStudy, options: Options) -> Done[Posed]:
    """Weigh frames and pixels as `scaling` says, and bring the largest value to 1."""
    data, selection = study.data, study.selection
    weights, pixel_factors = scaling.factors(data, study.exposures, options[common.SCALING])
    if np.ptp(weights):
        data *= weights.astype(np.float32)[:, None]
    if np.ptp(pixel_factors):
        data *= pixel_factors.astype(np.float32)
    else:
        pixel_factors[:] = 1
    largest = max(data.max(), -data.min())
    if largest == 0:
        raise InputError(f"the study is all zeros from frame {study.frames[0]}, the arrival, on")
    data *= 1 / largest
    pixel_scale = selection.unit * float(largest) / pixel_factors
    problem = Problem(
        data,
        weights,
        study.times - study.durations / 2,
        study.durations,
        selection.grid,
        pixel_scale,
        study.has_baseline,
        selection.sequence["time"].attrs["units"] == "s",
        study.hints,
        study.given_input,
        views=selection.sequence.sizes.get(VIEW, 1),
    )
    return Done(Posed(problem, selection, study.frames), partial(scaling.undone, pixel_scale))
