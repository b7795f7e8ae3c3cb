"""The finished fits of one study, kept for comparing and going back."""

from dataclasses import replace
from itertools import count

import xarray as xr

import kinesep as ks

from .document import Fit, Work, choose

MOST_FITS = 12
BUDGET_BYTES = 256 * 2**20
MOST_COMPARED = 4


def keep(work: Work, budget: int = BUDGET_BYTES) -> Work:
    """With its result in the history. The oldest fits make room, but never a pinned one."""
    if (result := work.result) is None:
        return work
    if earlier := next((fit for fit in work.fits if repeats(fit, result)), None):
        again = replace(earlier, recipe=work.recipe, edits=work.edits, result=result)
        return work if earlier.pinned else _with(work, again)
    number = max((fit.number for fit in work.fits), default=0) + 1
    taken = {fit.name for fit in work.fits}
    name = next(name for n in count(number) if (name := f"Fit {n}") not in taken)
    fits = [*work.fits, Fit(work.recipe, work.edits, result, number, name)]
    loose = [fit for fit in fits if not fit.pinned]
    while len(loose) > 1 and (
        len(loose) > MOST_FITS or sum(fit.result.nbytes for fit in loose) > budget
    ):
        fits.remove(loose.pop(0))
    return replace(work, fits=tuple(fits))


def repeats(fit: Fit, result: xr.Dataset) -> bool:
    """Whether that is the same fit with the same edits, whatever its sources are called."""
    same = fit.result["curves"].variable.equals(result["curves"].variable)
    return same and (fit.result is result or not ks.differing_settings([fit.result, result]))


def restore(work: Work, fit: Fit) -> Work:
    return replace(work, recipe=fit.recipe, edits=fit.edits, result=fit.result)


def rename(work: Work, number: int, name: str) -> Work:
    return _with(work, replace(_numbered(work, number), name=name.strip() or f"Fit {number}"))


def pin(work: Work, number: int, pinned: bool) -> Work:
    fit = _numbered(work, number)
    return work if fit.pinned == pinned else _with(work, replace(fit, pinned=pinned))


def compared(work: Work) -> list[Fit]:
    """The ticked fits, or else the last two."""
    ticked = work.choices.get("compared")
    return list(work.fits[-2:]) if ticked is None else [f for f in work.fits if f.number in ticked]


def tick(work: Work, number: int, wanted: bool) -> Work:
    others = [fit.number for fit in compared(work) if fit.number != number]
    return choose(work, compared=[*others, number][-MOST_COMPARED:] if wanted else others)


def _numbered(work: Work, number: int) -> Fit:
    for fit in work.fits:
        if fit.number == number:
            return fit
    raise ks.InputError("That fit has left the history.")


def _with(work: Work, fit: Fit) -> Work:
    return replace(work, fits=tuple(fit if f.number == fit.number else f for f in work.fits))
