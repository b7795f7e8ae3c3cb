"""What is known of signed sources: their threshold, their tie to the task, and which are noise."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

import kinesep as ks

from .. import style
from .document import Work, choose
from .quantities import numbered_names

_FEATURES = {
    "fast_share": "fast",
    "slow_share": "slow",
    "edge_share": "edge",
    "confound_r": "confound r",
}
_RULES = (
    "Fast and slow are shares of the power, and edge of the map. Noise is proposed by fixed rules"
)


@dataclass
class Components:
    table: pd.DataFrame  # as the page and the report show it
    basis: str
    saved: pd.DataFrame  # a row for each source


def threshold_of(work: Work) -> float:
    return work.choices.get("threshold", style.Z_THRESHOLD)


def _keys(result: xr.Dataset) -> dict[int, str]:
    """A mark belongs to a curve, so it outlasts edits of the others and comes back with its fit."""
    curves = zip(result["source"].values.tolist(), result["curves"].values, strict=True)
    return {label: str(zlib.crc32(curve.tobytes())) for label, curve in curves}


def own_marks(work: Work, result: xr.Dataset) -> dict[int, bool]:
    marks = work.choices.get("noise", {})
    return {label: marks[key] for label, key in _keys(result).items() if key in marks}


def mark(work: Work, result: xr.Dataset, label: int, is_noise: bool) -> Work:
    return choose(work, noise={**work.choices.get("noise", {}), _keys(result)[label]: is_noise})


def noise_reasons(proposal: xr.Dataset, marks: Mapping[int, bool]) -> dict[int, str]:
    """For the sources that count as noise, by label."""
    reasons = proposal["reason"].to_series().to_dict()
    return {
        label: "marked" if label in marks else f"proposed: {reason}"
        for label, reason in reasons.items()
        if marks.get(label, bool(reason))
    }


def as_shown(work: Work, result: xr.Dataset) -> xr.Dataset:
    """With all that the page shows of it, for downloads and the report."""
    if not ks.is_signed(result):
        return result
    noise = noise_reasons(ks.propose_noise(result), own_marks(work, result))
    result = ks.mark_noise(result, noise)
    result["z_maps"] = result["z_maps"].assign_attrs(threshold=threshold_of(work))
    if work.task is not None:
        with suppress(ks.InputError):  # `findings` says why
            r = ks.task_correlation(result, work.task).isel(trial_type=0)
            result.coords["task_correlation"] = "source", r.values
            result.coords["task_delay"] = "source", r["delay"].values
    return result


def findings(
    result: xr.Dataset, task: xr.DataArray | None, marks: Mapping[int, bool]
) -> Components:
    proposal, names = ks.propose_noise(result), numbered_names(result)
    noise, values = noise_reasons(proposal, marks), dict[str, Any]()
    basis = "Give the events under Task in the sidebar to see how each source follows them."
    if task is not None:
        try:
            r = ks.task_correlation(result, task)
        except ks.InputError as refusal:
            basis = f"No correlation with the task: {refusal}."
        else:
            whole, *types = r.transpose("trial_type", ...)
            values = {"task r": whole, f"delay ({r['delay'].units})": whole["delay"]}
            values |= {f"“{each['trial_type'].item()}” r": each for each in types}
            basis = "Each r is at the delay that suits it best, within 8 s."
    values |= {words: proposal[name] for name, words in _FEATURES.items()}
    wide = pd.DataFrame({name: each.values for name, each in values.items()}).dropna(axis=1)
    shown = [f"{name} (noise, {noise[n]})" if n in noise else name for n, name in names.items()]
    table = wide.assign(source=shown).melt("source", var_name="quantity").assign(units="", note="")
    about = {"source": list(names), "name": ks.source_names(result)}
    about["noise"] = [noise.get(label, "") for label in names]
    checked = (
        f", and the user has set {len(marks)} by hand." if marks else ", and nobody has changed it."
    )
    return Components(table, f"{basis} {_RULES}{checked}", pd.DataFrame(about).join(wide))
