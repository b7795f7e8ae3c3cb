"""The changes that call for a new fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import xarray as xr

import kinesep as ks

from .document import Edit, Recipe, Work, without_none
from .edits import named_as_in, names_only
from .settings import BLOOD_SOURCE, INITIAL, accepted, belongs_to_study, declared, where
from .study import Study


def fit_with(work: Work, options: Mapping[str, Any], method: str | None = None) -> Work:
    """Fit afresh. An option of None is left out."""
    # In a fresh fit, the label that was chosen as the blood may be another organ.
    options = without_none({**options, INITIAL: None, BLOOD_SOURCE: None})
    return replace(work, recipe=Recipe(method or work.recipe.method, options), result=None)


def set_option(work: Work, name: str, value: Any) -> Work:
    """None returns it to its default."""
    recipe, option = work.recipe, declared(work.recipe.method).get(name)
    if option is None:  # the method has changed under the user's hand
        return work
    value = None if value is None else option.checked(value)
    options = without_none({**recipe.options, name: value})
    # Other data or another number of sources leave nothing to continue from.
    continues = work.choices.get("continuing") and name != "r_max" and not belongs_to_study(option)
    if continues and work.result is not None and can_continue(work):
        return _continued(work, options, work.result)
    # During a drag, every step continues from where the drag began.
    if name == BLOOD_SOURCE or (continues and INITIAL in options):
        return replace(work, recipe=replace(recipe, options=options), result=None)
    return fit_with(work, options)


def set_method(work: Work, method: str) -> Work:
    return fit_with(work, accepted(method, work.recipe.options), method)


def reset_options(work: Work) -> Work:
    """Return to the defaults, but keep what belongs to this study."""
    return fit_with(work, where(work.recipe.method, work.recipe.options, belongs_to_study))


def reset_preparation(work: Work) -> Work:
    recipe = work.recipe
    return fit_with(work, where(recipe.method, recipe.options, lambda o: not o.prepares))


def can_continue(work: Work) -> bool:
    return INITIAL in declared(work.recipe.method)


def refit(work: Work, shown: xr.Dataset) -> Work:
    """Continue from the sources on the screen."""
    return _continued(work, work.recipe.options, shown)


def restart(work: Work) -> Work:
    """Fit afresh, without the mergers and removals."""
    return fit_with(replace(work, edits=names_only(work.edits)), work.recipe.options)


def choose_blood(work: Work, shown: xr.Dataset, label: int) -> Work:
    options = without_none({**work.recipe.options, BLOOD_SOURCE: label, "input_function": None})
    if "edits" in shown.attrs:  # a fresh fit would not have these labels
        return _continued(work, options, shown)
    return replace(work, recipe=replace(work.recipe, options=options), result=None)


def _continued(work: Work, options: Mapping[str, Any], shown: xr.Dataset) -> Work:
    options = {**options, INITIAL: shown.drop_vars("source_name", errors="ignore")}
    if options.get(BLOOD_SOURCE) not in shown["source"].values.tolist():
        options.pop(BLOOD_SOURCE, None)
    edits = named_as_in(work, shown)
    return replace(
        work, recipe=Recipe(work.recipe.method, options, edits), edits=edits, result=None
    )


def retime(work: Work, study: Study) -> Work:
    """The same pixels with another timing. Fits and times that were chosen go with the old one."""
    clock = dict(zip(work.study.times.tolist(), study.times.tolist(), strict=True))

    def retimed(edit: Edit) -> Edit:
        times = [clock[time] for time in edit.basis["time"].values.tolist()]
        return replace(edit, basis=edit.basis.assign_coords(time=times))

    options = dict(work.recipe.options)
    if span := options.get("time_range"):
        first, stop = work.study.sequence.indexes["time"].slice_locs(*span)
        options["time_range"] = study.times[[min(first, len(clock) - 1), stop - 1]].tolist()
    choices = {k: v for k, v in work.choices.items() if k not in ("quantities", "compared")}
    edits = tuple(map(retimed, work.edits))
    return fit_with(Work(study, work.recipe, edits, regions=work.regions, choices=choices), options)


def begin(study: Study, recipe: Recipe) -> Work:
    task = None if study.truth is None else study.truth.get("task")
    return Work(study, recipe, task=None if task is None else task.expand_dims(trial_type=["all"]))


def recipe_for(study: Study, last: Recipe) -> Recipe:
    """The last study's method and settings, as far as they suit this one. Raises if none do."""
    signed = bool(study.method and ks.METHODS[study.method].signed)
    method = last.method if last.signed == signed else study.method or ks.DEFAULT_METHOD
    general = where(last.method, last.options, lambda option: not belongs_to_study(option))
    is_same_kind = last.signed == ks.METHODS[method].signed
    try:
        return _first_usable(study, method, accepted(method, general) if is_same_kind else {})
    except ks.UnsuitableMethod as refusal:
        if last.method in refusal.methods:
            return _first_usable(study, last.method, general)
        return Recipe(method)  # the refusal on the page offers the methods that suit


def _first_usable(study: Study, method: str, options: Mapping[str, Any]) -> Recipe:
    """Settings tuned for the last study, such as a large r_max, must not lock this one out."""
    try:
        check(study, Recipe(method, options))
    except ks.InputError:
        if not options:
            raise
        return _first_usable(study, method, {})
    return Recipe(method, options)


def check(study: Study, recipe: Recipe) -> None:
    """Raises what the fit would raise before its first iteration."""
    options = dict(recipe.options)
    # The search for motion refuses nothing, and would hold up a study that is being opened.
    if not recipe.signed and options.get("motion", "auto") == "auto":
        options["motion"] = "none"
    ks.iterate(study.sequence, recipe.method, warn=False, **options)
