"""What can be done with a drawn region."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

import kinesep as ks

from .document import Work, choose
from .settings import accepted, declared
from .steering import fit_with, set_option

HINTING_METHOD = next(name for name in ks.METHODS if "hints" in declared(name))
_ROLES = ("region", "background")  # the one whose curve is plotted, and the one taken from that


def add(work: Work, xs: Any, ys: Any, slices: slice = slice(None)) -> Work:
    """Keep the pixels within this outline, if there are any, as a new region."""
    study, shape = work.study, work.study.sequence.shape[1:]
    mask = ks.polygon_mask((study.n_slices, *study.plane_shape), xs, ys, slices).reshape(shape)
    if not mask.any():
        return work
    name = _numbered(work, "Region", 1)
    return choose(replace(work, regions={**work.regions, name: mask}), region=name)


def rename(work: Work, old: str, new: str) -> Work:
    """A name that is taken gets a number."""
    if (new := new.strip()) in ("", old) or old not in work.regions:
        return work
    new = _numbered(work, new, 2) if new in work.regions else new

    def renamed(masks: Mapping[str, Any]) -> dict[str, Any]:
        return {new if name == old else name: mask for name, mask in masks.items()}

    work = _pass_roles(replace(work, regions=renamed(work.regions)), old, new)
    hints = _hints(work)
    return set_option(work, "hints", renamed(hints)) if old in hints else work


def delete(work: Work, name: str) -> Work:
    """Its crop and its hint go with it."""
    if name not in work.regions:
        return work
    work = hint(crop(work, name, False), name, False)
    others = {other: mask for other, mask in work.regions.items() if other != name}
    work = _pass_roles(replace(work, regions=others), name, None)
    return choose(work, region=work.choices.get("region") or next(reversed(others), None))


def crop(work: Work, name: str, wanted: bool = True) -> Work:
    if name not in work.regions or wanted == is_crop(work, name):
        return work
    option, value = _as_crop(work.regions[name])
    whole = {**work.recipe.options, "box": None, "mask": None}
    return fit_with(work, {**whole, option: value} if wanted else whole)


def is_crop(work: Work, name: str) -> bool:
    option, value = _as_crop(work.regions[name])
    return np.array_equal(work.recipe.options.get(option, ()), value)


def hint(work: Work, name: str, wanted: bool = True) -> Work:
    """Changes to a method that takes hints, if the current one does not."""
    if name not in work.regions or wanted == is_hint(work, name):
        return work
    recipe, hints = work.recipe, {**_hints(work), name: work.regions[name]}
    if not wanted:
        del hints[name]
    method = recipe.method if "hints" in declared(recipe.method) else HINTING_METHOD
    return fit_with(work, {**accepted(method, recipe.options), "hints": hints or None}, method)


def is_hint(work: Work, name: str) -> bool:
    return name in _hints(work)


def _hints(work: Work) -> Mapping[str, Any]:
    return work.recipe.options.get("hints", {})


def _pass_roles(work: Work, old: str, new: str | None) -> Work:
    return choose(work, **{role: new for role in _ROLES if work.choices.get(role) == old})


def _numbered(work: Work, stem: str, first: int) -> str:
    return next(name for n in count(first) if (name := f"{stem} {n}") not in work.regions)


def _as_crop(mask: np.ndarray) -> tuple[str, Any]:
    """A box where the region is one, since a box can be written out in code and a mask cannot."""
    axes = range(mask.ndim)
    filled = [np.flatnonzero(mask.any(tuple(set(axes) - {axis}))) for axis in axes]
    box = [[int(at[0]), int(at[-1]) + 1] for at in filled if len(at)]
    is_box = box and mask[tuple(slice(*span) for span in box)].all()
    return ("box", box) if is_box else ("mask", mask)
