"""How many signed sources a study holds."""

import numpy as np

from kinesep.methods.interface import Extra
from kinesep.numerics import coloured_noise, spectrum
from kinesep.prepare.cleaning import Cleaned
from kinesep.prepare.decomposition import Decomposition

_MOST_AUTOMATIC = 40
# Voxels count as independent below this correlation; fewer than so many of them tell nothing.
_UNCORRELATED, _FEWEST_VOXELS = 0.25, 20


def count_sources(svd: Decomposition, study: Cleaned) -> int:
    """Noise that is blurred or uneven has patterns of its own, so something must also stand out
    among voxels that lie far apart and are scaled to one noise."""
    rank, bases = svd.temporal.shape[1], [each.basis for each in study.nuisances]
    frames = study.shape[0] - sum(basis.shape[1] for basis in bases)
    # Without noise there is no bulk to judge by, and all that is there is a source.
    if (
        rank < (min(frames, study.shape[1]) - 1) / 3
        and svd.singular[rank] < 0.3 * svd.singular[rank - 1]
    ):
        return rank
    if not (found := coloured_noise.count(svd.temporal * svd.singular[:rank], study.runs, bases)):
        return 0
    study.load()
    if len(apart := _independent_voxels(study)) < _FEWEST_VOXELS:
        return found
    even = study.columns(apart)
    even /= np.maximum(np.diff(even, axis=0).std(axis=0), 1e-30)
    even -= even.mean(axis=1, keepdims=True)
    return found if coloured_noise.count(even, study.runs, bases, rounds=1) else 0


def _independent_voxels(study: Cleaned) -> np.ndarray:
    """A lattice as wide as the noise's blur, which second differences in time show."""
    grid, middle = study.selection.grid, study.shape[1] // 2
    noise = np.diff(study.columns(slice(max(middle - 1024, 0), middle + 1024))[:100], 2, axis=0)
    limit, steps = _UNCORRELATED * (noise**2).sum(), range(1, 6)
    step = next((n for n in steps if (noise[:, n:] * noise[:, :-n]).sum() <= limit), steps.stop)
    lattice = np.zeros_like(grid)
    lattice[tuple(slice(step // 2 * (size > step), None, step) for size in grid.shape)] = True
    return np.flatnonzero(lattice[grid])


def settled_rank(
    given: int | None, clear: int | None, available: int
) -> tuple[int, tuple[str, ...]]:
    """`r_max`, and what to say of it. `clear` is the count, where that was left automatic."""
    if given:
        return given, spectrum.rank_notes(min(given, available), given)
    wanted, notes = min(max(clear or 0, 2), available, _MOST_AUTOMATIC), []
    if not clear:
        notes.append("Nothing stands clear of the noise: trust no source.")
    elif clear > wanted:
        notes.append(f"{clear} components stand clear of the noise; raise r_max to keep them all.")
    return wanted, tuple(notes)


def spectrum_of(singular: np.ndarray, clear: int | None) -> Extra:
    """With a `noise_threshold` that the counted ones pass."""
    attrs = {}
    if clear is not None:
        attrs["noise_threshold"] = float(np.r_[1.1 * singular[0], singular, 0][clear:][:2].mean())
    return Extra(("component",), singular, attrs=attrs)
