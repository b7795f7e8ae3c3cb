"""The starts and lengths of frames, from instants, lengths or a BIDS sidecar."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from kinesep.errors import ChoiceNeeded, TimingError
from kinesep.io.parsing import damaged, parsing
from kinesep.sequence import durations_between, seconds_per

Timing = tuple[np.ndarray, np.ndarray]  # starts and durations, in seconds

# Studies this long, in unstated units, can be neither in minutes nor in milliseconds.
_SURELY_SECONDS = (240, 30_000)
# A shorter step is the time between excitations, and a longer one may well be in milliseconds.
_SHORTEST_STEP, _LONGEST_STEP, _LONGEST_UNSTATED_STEP = 0.04, 360, 60


def unit_of(last: float, units: str | None, what: str) -> float:
    """Seconds per unit, for times that end at `last`: as the user says, or where it is plain."""
    if units is not None:
        return seconds_per(units)
    if _SURELY_SECONDS[0] <= last <= _SURELY_SECONDS[1]:
        return 1.0
    raise ChoiceNeeded(
        f"{what} ends at {last:g}, in no stated unit", "time_units", ("s", "min", "ms")
    )


def from_step(
    step: float, stated: str, units: str | None, frames: int, first: float = 0
) -> Timing | None:
    """Frames of the length that a header gives in its `stated` unit, or in the user's."""
    # 1 is what a writer leaves when it is told nothing.
    if not step > 0 or (step == 1 and not (stated or units)):
        return None
    factor = 1e-6 if stated == "usec" and not units else seconds_per(units or stated or "s")
    if not units and factor == 1 and step > (_LONGEST_STEP if stated else _LONGEST_UNSTATED_STEP):
        unit = "s, which is long for a frame" if stated else "in no unit"
        raise ChoiceNeeded(f"the time step is {step:g} {unit}", "time_units", ("s", "ms"))
    if not units and step * factor < _SHORTEST_STEP:
        raise TimingError(
            f"the time step is {1000 * step * factor:g} ms, too short for a frame: it may be the "
            "sequence's TR. Give timing"
        )
    return (first + step * np.arange(frames)) * factor, np.full(frames, step * factor)


def from_instants(times: np.ndarray, name: str) -> Timing:
    """Back-to-back frames from one time each: its start, middle or end, as the name says."""
    if len(times) < 2 or not (np.diff(times) > 0).all():
        raise TimingError(f"the times in {name!r} must rise from each frame to the next")
    if "end" in name.lower():
        durations = np.diff(times, prepend=0)
        return times - durations, durations
    if "start" in name.lower() or (times[0] == 0 and "mid" not in name.lower()):
        return times, np.r_[np.diff(times), times[-1] - times[-2]]
    durations = durations_between(times)
    return times - durations / 2, durations


def from_lengths(timing: Any, units: str | None, frames: int) -> Timing:
    """Back-to-back frames from their lengths, or from one length for all."""
    try:
        durations = np.asarray(timing, float).ravel() * seconds_per(units or "s")
    except (TypeError, ValueError) as error:
        raise TimingError(f"timing must be frame lengths, a schedule or a file ({error})") from None
    if not (np.isfinite(durations).all() and (durations > 0).all()):
        raise TimingError("every frame length in timing must be above zero")
    durations = np.repeat(durations, frames) if len(durations) == 1 else durations
    return np.cumsum(durations) - durations, durations


def sidecar_fields(file: Path) -> dict[str, Any]:
    """The fields of a JSON sidecar, if it is there."""
    if not file.is_file():
        return {}
    with parsing(file):
        fields = json.loads(file.read_bytes())
    if not isinstance(fields, dict):
        raise damaged(file, "it holds no fields")
    return fields


def _seconds(fields: dict[str, Any], name: str) -> np.ndarray:
    try:
        return np.asarray(fields[name], float).ravel()
    except (TypeError, ValueError):
        raise TimingError(
            f"in the sidecar, {name} must hold numbers. Mend it, or give timing"
        ) from None


def injection_of(fields: dict[str, Any]) -> float:
    """In seconds after the sidecar's `TimeZero`."""
    return float(_seconds(fields, "InjectionStart")[0]) if fields.get("InjectionStart") else 0.0


def from_sidecar(fields: dict[str, Any], frames: int, units: str | None = None) -> Timing | None:
    """The timing that BIDS fields give, from the injection. `units` is for a doubtful step."""
    start_field = next((n for n in ("FrameTimesStart", "VolumeTiming") if n in fields), None)
    if start_field is None:
        if not fields.get("RepetitionTime"):
            return None
        step = _seconds(fields, "RepetitionTime")[0]
        return from_step(step, "s", units if step > _LONGEST_STEP else None, frames)
    starts = _seconds(fields, start_field)
    problems = []
    if len(starts) != frames:
        problems.append(f"{start_field} has {len(starts)} frames, but the image has {frames}")
    if "FrameDuration" not in fields:
        durations = from_instants(starts, "start")[1]
    elif len(durations := _seconds(fields, "FrameDuration")) != len(starts):
        problems.append(f"FrameDuration has {len(durations)} values for {len(starts)} starts")
    elif (durations[:-1] > 1.1 * np.diff(starts)).any():
        ends = " (it seems to hold end times)" if np.allclose(durations[:-1], starts[1:]) else ""
        problems.append(f"FrameDuration makes frames overlap{ends}")
    if problems:
        raise TimingError(f"in the sidecar, {', and '.join(problems)}. Mend it, or give timing")
    return starts - injection_of(fields), durations
