"""Preparation for the methods whose sources are non-negative."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.errors import InputError
from kinesep.methods.interface import Extra, Problem
from kinesep.prepare import arrival, continuation, guidance, scaling
from kinesep.prepare.decay import decay_factors
from kinesep.prepare.preparation import Preparation


class TracerPreparation(Preparation):
    """Decay correction, arrival, baseline and scaling."""

    def __init__(self, sequence: xr.DataArray, options: dict[str, Any]) -> None:
        super().__init__(sequence, options)
        selection = self.selection
        data = selection.columns(slice(None), np.zeros(selection.shape[1]))
        scaling.check_positive(data)
        durations = selection.sequence["frame_duration"].values
        starts = selection.sequence["time"].values - durations / 2
        # How long each frame would have had to be for the same precision without decay.
        exposures = durations
        if options["half_life"] is not None:
            correction = decay_factors(selection.sequence, options["half_life"])
            data *= correction.astype(np.float32)[:, None]
            exposures = durations / correction
            self.record("decay_factor", Extra(("time",), correction))
            self.decay = {"decay_corrected": 1, "half_life": options["half_life"]}

        first = self.skipped_frames = self._settle_arrival(data, options)
        if options["baseline"] == "remove":
            baseline = np.average(data[:first], axis=0, weights=exposures[:first])
            self.record("baseline", Extra(("pixel",), baseline * selection.unit))
            data -= baseline.astype(np.float32)
        data = data[first:]
        hints, given_input = guidance.prepared(self, options, data)

        weights, pixel_factors = scaling.factors(data, exposures[first:], options["scaling"])
        if np.ptp(weights):
            data *= weights.astype(np.float32)[:, None]
        if np.ptp(pixel_factors):
            data *= pixel_factors.astype(np.float32)
        else:
            pixel_factors[:] = 1
        largest = max(data.max(), -data.min())
        if largest == 0:
            raise InputError(f"the study is all zeros from frame {first}, the arrival, on")
        data *= 1 / largest
        self.pixel_scale = selection.unit * float(largest) / pixel_factors
        self.problem = Problem(
            data,
            weights,
            starts[first:],
            durations[first:],
            selection.grid,
            self.pixel_scale,
            _is_tomographic(selection.sequence),
            hints,
            given_input,
            continuation.prepared(self, options, weights),
        )

    def _settle_arrival(self, data: np.ndarray, options: dict[str, Any]) -> int:
        totals = data.sum(axis=1).astype(float)
        steady = arrival.steady_frames(totals) if options["baseline"] != "keep" else 0
        if options["baseline"] == "auto" and not steady:
            arrival.check_not_resting(data, totals)
        if options["arrival"] is None:
            least = options["baseline"] == "remove"
            options["arrival"] = max(steady or arrival.empty_frames(totals), int(least))
        first = options["arrival"]
        if first > len(data) - 2:
            raise InputError(
                f"arrival must leave two of the {len(data)} frames to fit, not {first}"
            )
        if options["baseline"] == "auto":
            options["baseline"] = "remove" if steady and first else "keep"
            if steady and first:
                self.notes = (f"The mean of the first {first} frames was removed as a baseline.",)
        if options["baseline"] == "remove" and first == 0:
            raise InputError("baseline='remove' needs frames before the arrival, which is 0")
        return first


def _is_tomographic(sequence: xr.DataArray) -> bool:
    is_volume = sum(size > 1 for size in sequence.shape[1:]) == 3
    return is_volume or str(sequence.attrs.get("units")).lower().endswith(("/ml", "/cc"))
