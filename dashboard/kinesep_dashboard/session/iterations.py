"""The iterations of one fit, kept for replay within a memory budget."""

import threading
from bisect import bisect_right

import xarray as xr

BUDGET_BYTES = 128 * 2**20


class Iterations:
    """Snapshots by iteration number. Over budget it thins out, but keeps the first and newest."""

    def __init__(self, budget: int = BUDGET_BYTES) -> None:
        self.newest: xr.Dataset | None = None
        self.length = 0
        self._budget = budget
        self._kept: dict[int, xr.Dataset] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    @property
    def held(self) -> list[int]:
        """The iterations still held, in order."""
        with self._lock:
            return list(self._kept)

    def append(self, snapshot: xr.Dataset) -> None:
        with self._lock:
            self.length = snapshot.attrs["n_iter"]
            self._kept[self.length] = self.newest = snapshot
            self._bytes += snapshot.nbytes
            while self._bytes > self._budget and len(self._kept) > 2:
                self._bytes -= self._kept.pop(self._least_missed()).nbytes

    def at(self, iteration: int) -> xr.Dataset | None:
        """The last snapshot held that is not later than `iteration`."""
        with self._lock:
            kept = list(self._kept)
            return self._kept[kept[max(bisect_right(kept, iteration) - 1, 0)]] if kept else None

    def after(self, iteration: int) -> int:
        """The next iteration that can be shown, which may not be computed yet."""
        return next((kept for kept in self.held if kept > iteration), iteration + 1)

    def _least_missed(self) -> int:
        # Most of the movement is in the early iterations, so a gap there counts for more.
        kept = list(self._kept)
        inner = range(1, len(kept) - 1)
        return kept[min(inner, key=lambda i: (kept[i + 1] - kept[i - 1]) / kept[i] ** 0.5)]
