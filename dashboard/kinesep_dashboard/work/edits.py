"""Names, mergers and removals, and how they follow their organs into the next fit."""

from dataclasses import replace
from typing import Literal

import xarray as xr

import kinesep as ks

from . import history
from .document import Edit, Work

_LOST = {
    "name": "No source is like the one named {name}.",
    "merge": "The sources that were merged have no match in this fit, so none are merged.",
    "remove": "A source that was removed has no match in this fit.",
}


def settle(work: Work, fitted: xr.Dataset) -> Work:
    """Take in the recipe's finished fit, and do to it what was done to earlier ones."""
    result, lost, found = fitted, [], _Finder(work)
    for edit in work.edits:
        if edit.kind != "name" and edit in work.recipe.inherited:
            continue
        labels = found.labels(edit, result)
        if len(labels) < len(edit.labels) and (edit.name or edit.kind != "name"):
            lost.append(_LOST[edit.kind].format(name=edit.name))
        fewest, most = 1 + (edit.kind == "merge"), result.sizes["source"] - (edit.kind == "remove")
        if fewest <= len(labels) <= most:
            result = _applied(replace(edit, labels=labels), result)
    if lost:
        result = result.assign_attrs(notes=[*result.attrs["notes"], *dict.fromkeys(lost)])
    return history.keep(replace(work, result=result))


def rename(work: Work, shown: xr.Dataset, label: int, name: str) -> Work:
    """`shown` may be an iteration of a fit that goes on."""
    found = _Finder(work)
    others = [e for e in work.edits if e.kind != "name" or found.labels(e, shown) != (label,)]
    edit = Edit("name", (label,), shown, work.recipe, name.strip())
    work = replace(work, edits=(*others, edit))
    if work.result is None or label not in work.result["source"]:
        return work
    return history.keep(replace(work, result=_applied(edit, work.result)))


def combine(
    work: Work, shown: xr.Dataset, kind: Literal["merge", "remove"], labels: tuple[int, ...]
) -> Work:
    """Merge or remove sources. Doing so to a paused iteration makes that the fit's end."""
    edit = Edit(kind, labels, shown, work.recipe)
    earlier = work.edits if shown is work.result else names_only(work.edits)
    return history.keep(replace(work, edits=(*earlier, edit), result=_applied(edit, shown)))


def names_only(edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    return tuple(edit for edit in edits if edit.kind == "name")


def named_as_in(work: Work, shown: xr.Dataset) -> tuple[Edit, ...]:
    """The edits, with each name that this fit shows tied to its source there."""
    names = shown["source_name"].to_series() if "source_name" in shown else {}
    hints = work.recipe.options.get("hints", {})  # whose names the engine gives
    own = [
        Edit("name", (n,), shown, work.recipe, name)
        for n, name in names.items()
        if name and name not in hints
    ]
    return (*(edit for edit in work.edits if edit.name not in {e.name for e in own}), *own)


def named(work: Work, iteration: xr.Dataset) -> xr.Dataset:
    """An iteration of the current fit, with the names that its labels are known to have."""
    names = {e.labels[0]: e.name for e in names_only(work.edits) if e.recipe is work.recipe}
    if work.result is not None and "source_name" in work.result:
        names = work.result["source_name"].to_series().to_dict() | names
    names = {label: name for label, name in names.items() if label in iteration["source"]}
    return ks.name_sources(iteration, names) if names else iteration


def _applied(edit: Edit, result: xr.Dataset) -> xr.Dataset:
    if edit.kind == "name":
        return ks.name_sources(result, {edit.labels[0]: edit.name})
    return (ks.merge_sources if edit.kind == "merge" else ks.remove_sources)(result, edit.labels)


class _Finder:
    """Finds an edit's sources in a fit of the current recipe. Names mostly share one basis."""

    def __init__(self, work: Work) -> None:
        self._recipe = work.recipe
        self._matched: dict[tuple[bytes, bytes], dict[int, int]] = {}

    def labels(self, edit: Edit, result: xr.Dataset) -> tuple[int, ...]:
        match = {label: label for label in result["source"].values.tolist()}
        if edit.recipe is not self._recipe:
            pair = edit.basis["curves"].values.tobytes(), result["curves"].values.tobytes()
            if pair not in self._matched:
                own = ks.align([edit.basis, result])[1]["fit_label"]
                self._matched[pair] = own.to_series().to_dict()
            match = self._matched[pair]
        return tuple(match[label] for label in edit.labels if label in match)
