"""The finished fits of one study, kept for comparing and going back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import param
import xarray as xr

import kinesep as ks

MOST_FITS = 12
BUDGET_BYTES = 256 * 2**20
MOST_COMPARED = 4


@dataclass(frozen=True, eq=False)
class Fit:
    result: xr.Dataset
    chosen: tuple[str, ...]  # the options that the user set; the engine picked the others
    number: int = 0
    name: str = ""
    pinned: bool = False

    @property
    def method(self) -> str:
        return self.result.attrs["method"]

    @property
    def options(self) -> dict[str, Any]:
        settings = ks.settings_of(self.result)
        return {name: settings[name] for name in self.chosen if settings.get(name) is not None}

    def repeats(self, result: xr.Dataset) -> bool:
        """Whether that is the same fit with the same edits, whatever its sources are called."""
        keys = ("method", "n_iter", "notes")
        same = all(self.result.attrs[key] == result.attrs[key] for key in keys)
        return same and not ks.differing_settings([self.result, result])


class Shelf(param.Parameterized):
    """Over its limits it drops the oldest fits, but never a pinned one or the newest."""

    fits: param.Parameter[tuple[Fit, ...]] = param.Parameter(())
    ticked = param.Parameter(None, doc="Numbers of the fits to compare; None for the last two.")

    def __init__(self, budget: int = BUDGET_BYTES) -> None:
        super().__init__()
        self._budget, self._count = budget, 0

    def __getitem__(self, number: int) -> Fit:
        return {fit.number: fit for fit in self.fits}[number]

    @property
    def compared(self) -> list[Fit]:
        if self.ticked is None:
            return list(self.fits[-2:])
        return [fit for fit in self.fits if fit.number in self.ticked]

    def keep(self, result: xr.Dataset, chosen: Iterable[str]) -> None:
        if earlier := next((fit for fit in self.fits if fit.repeats(result)), None):
            # Fitting the same again must not take away the names that were given meanwhile.
            if "source_name" in result and earlier.result is not result:
                self.change(earlier.number, result=result)
            return
        fits = [*self.fits, self._numbered(Fit(result, tuple(chosen)))]
        loose = [fit for fit in fits if not fit.pinned]
        while len(loose) > 1 and (
            len(loose) > MOST_FITS or sum(fit.result.nbytes for fit in loose) > self._budget
        ):
            fits.remove(loose.pop(0))
        self.fits = tuple(fits)

    def change(self, number: int, **changes: Any) -> None:
        self.fits = tuple(replace(f, **changes) if f.number == number else f for f in self.fits)

    def tick(self, number: int, wanted: bool) -> None:
        others = [fit.number for fit in self.compared if fit.number != number]
        self.ticked = tuple([*others, number][-MOST_COMPARED:] if wanted else others)

    def refill(self, fits: Iterable[Fit] = ()) -> None:
        self._count = 0
        self.param.update(fits=tuple(map(self._numbered, fits)), ticked=None)

    def _numbered(self, fit: Fit) -> Fit:
        self._count += 1
        while not fit.name and any(kept.name == f"Fit {self._count}" for kept in self.fits):
            self._count += 1
        return replace(fit, number=self._count, name=fit.name or f"Fit {self._count}")
