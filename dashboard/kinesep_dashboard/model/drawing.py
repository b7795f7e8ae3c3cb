"""What can be done with a drawn region."""

from itertools import count
from typing import Any

import numpy as np

import kinesep as ks

from .fit_settings import accepted, declared
from .state import State

HINTING_METHOD = next(name for name in ks.METHODS if "hints" in declared(name))


def add(state: State, xs: np.ndarray, ys: np.ndarray, slices: slice = slice(None)) -> None:
    """Keep the pixels within this outline, if there are any, as a new region."""
    study, shape = state.study, state.study.sequence.shape[1:]
    mask = ks.polygon_mask((study.n_slices, *study.plane_shape), xs, ys, slices).reshape(shape)
    if mask.any():
        name = _numbered(state, "Region", 1)
        state.param.update(regions={**state.regions, name: mask}, region=name)


def rename(state: State, old: str, new: str) -> None:
    """A name that is taken gets a number."""
    if (new := new.strip()) in ("", old):
        return
    new = _numbered(state, new, 2) if new in state.regions else new

    def renamed(masks: dict[str, Any]) -> dict[str, Any]:
        return {new if name == old else name: mask for name, mask in masks.items()}

    state.param.update(
        regions=renamed(state.regions),
        region=new if state.region == old else state.region,
        background=new if state.background == old else state.background,
    )
    if is_hint(state, old):
        state.set_option("hints", renamed(state.options["hints"]))


def delete(state: State, name: str) -> None:
    """Its crop and its hint go with it."""
    if is_crop(state, name):
        uncrop(state)
    if is_hint(state, name):
        unhint(state, name)
    others = {other: mask for other, mask in state.regions.items() if other != name}
    state.param.update(
        regions=others,
        region=state.region if state.region in others else next(reversed(others), ""),
        background=state.background if state.background in others else "",
    )


def crop(state: State, name: str) -> None:
    option, value = _as_crop(state.regions[name])
    state.fit(state.method, {**state.options, "box": None, "mask": None, option: value})


def uncrop(state: State, name: str = "") -> None:
    state.fit(state.method, {**state.options, "box": None, "mask": None})


def is_crop(state: State, name: str) -> bool:
    option, value = _as_crop(state.regions[name])
    return np.array_equal(state.options.get(option, ()), value)


def hint(state: State, name: str) -> None:
    """Changes to a method that takes hints, if the current one does not."""
    method = state.method if "hints" in declared(state.method) else HINTING_METHOD
    hints = {**state.options.get("hints", {}), name: state.regions[name]}
    state.fit(method, {**accepted(method, state.options), "hints": hints})


def unhint(state: State, name: str) -> None:
    others = {other: mask for other, mask in state.options["hints"].items() if other != name}
    state.set_option("hints", others or None)


def is_hint(state: State, name: str) -> bool:
    return name in (state.options.get("hints") or {})


def _numbered(state: State, stem: str, first: int) -> str:
    return next(name for n in count(first) if (name := f"{stem} {n}") not in state.regions)


def _as_crop(mask: np.ndarray) -> tuple[str, Any]:
    """A box where the region is one, since a box can be written out in code and a mask cannot."""
    axes = range(mask.ndim)
    filled = [np.flatnonzero(mask.any(tuple(set(axes) - {axis}))) for axis in axes]
    box = [[int(at[0]), int(at[-1]) + 1] for at in filled if len(at)]
    is_box = box and mask[tuple(slice(*span) for span in box)].all()
    return ("box", box) if is_box else ("mask", mask)
