"""Functional MRI: signed sources on a steady image."""

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from kinesep.analysis.tasks import task_regressor
from kinesep.errors import InputError
from kinesep.phantoms.assembly import positions, with_truth
from kinesep.prepare.runs import join_runs
from kinesep.sequence import build_sequence

KINDS = ("blobs", "overlapping", "fields")
_REPETITION = 2.0
_LEVEL = 1000.0
_NOISE = 10.0


def _blobs(
    random: np.random.Generator, shape: tuple[int, ...], count: int, width: float
) -> np.ndarray:
    centres = np.empty((0, len(shape)))
    for _ in range(count):
        # The roomiest of a few tries, so that no two sources coincide.
        tries = random.uniform(-0.62, 0.62, (12, len(shape)))
        room = np.linalg.norm(tries[:, None] - centres, axis=2).min(axis=1, initial=9)
        centres = np.vstack([centres, tries[room.argmax()]])
    grid = positions(shape).T
    distances = np.array([((grid - centre) ** 2).sum(axis=-1).T for centre in centres])
    return np.exp(-distances.T / (2 * (width * random.uniform(0.8, 1.2, count)) ** 2)).T


def _scanned(
    random: np.random.Generator,
    maps: np.ndarray,
    courses: np.ndarray,
    noise: float,
    whole: bool,
    colour: tuple[float, float] = (0, 0),
) -> xr.DataArray:
    """Sources and noise on a head, or on the `whole` grid."""
    radius = np.linalg.norm(positions(maps.shape[1:]), axis=0)
    values = np.tensordot(courses.T.astype("f4"), maps.astype("f4"), 1)
    field, (memory, blur) = random.standard_normal(values.shape, np.float32), colour
    if memory or blur:
        for frame, before in zip(field[1:], field, strict=False):
            frame[:] = memory * before + (1 - memory**2) ** 0.5 * frame
        field = gaussian_filter(field, (0, *[blur] * radius.ndim))
        field /= field.std()
    values += noise * _NOISE * field
    values += (_LEVEL * (1 - 0.25 * radius**2 + 0.08 * np.cos(14 * radius))).astype("f4")
    if not whole:
        values *= radius < 1
    return build_sequence(values, durations=_REPETITION, attrs={"units": "a.u."})


def _standard(rows: np.ndarray) -> np.ndarray:
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)


def _artefacts(
    random: np.random.Generator, shape: tuple[int, ...], time: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    grid = positions(shape)
    radius, beat = np.linalg.norm(grid, axis=0), 2 * np.pi * random.uniform(0.14, 0.22) * time
    rim = np.exp(-(((radius - 1) * max(shape) / 4) ** 2))
    return {
        "motion": (rim * grid[-1], gaussian_filter1d(random.laplace(size=len(time)), 2)),
        "pulse": (
            np.exp(-((radius / 0.12) ** 2)),
            np.sin(beat + random.normal(0, 0.3, len(time)).cumsum()),
        ),
        "drift": (0.4 * grid[-2] * (radius < 1), (time / time[-1] + 0.3) ** 2),
    }


def fmri(
    kind: str = "blobs",
    rng: int = 0,
    *,
    shape: tuple[int, ...] = (64, 64),
    frames: int = 200,
    sources: int = 8,
    noise: float = 1.0,
    head: bool = True,
    colour: tuple[float, float] = (0, 0),
    artefacts: bool = False,
) -> xr.Dataset:
    """Correlated signed sources of like energy, of which the first follows a block design.

    Parameters
    ----------
    kind : {"blobs", "overlapping", "fields"}
        Blobs lie apart, or overlap. Fields are Gaussian, with narrow-band time courses, so that
        only second-order statistics tell them apart.
    rng : int
        The seed of every random choice.
    shape : tuple of int
        A slice's or a volume's.
    frames : int
        The number of frames of 2 s.
    sources : int
        The number of sources.
    noise : float
        A factor on the noise.
    head : bool
        Whether the voxels outside a round head are empty.
    colour : (float, float)
        The noise's correlation between successive frames, and its blur in voxels.
    artefacts : bool
        Whether to add three sources: motion at the rim, a pulse in the middle, and a drift.

    Returns
    -------
    Dataset
        The `sequence`, its true `images` and `curves`, and the `task` regressor.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.fmri(sources=4).curves.shape
    (4, 200)
    """
    if kind not in KINDS:
        raise InputError(f"kind must be one of {KINDS}, not {kind!r}")
    random = np.random.default_rng(rng)
    time = (np.arange(frames) + 0.5) * _REPETITION
    task = task_regressor(time, np.arange(20, time[-1], 50), 22)
    if kind == "fields":
        widths = random.permutation(np.geomspace(0.7, 3, sources))
        maps = np.array([gaussian_filter(random.normal(size=shape), width) for width in widths])
        maps = (maps.T / np.abs(maps).T.max(axis=tuple(range(len(shape))))).T
        bands = np.linspace(0.03, 0.2, sources)[:, None] * 2 * np.pi * time
        courses = np.sin(bands + np.cumsum(random.normal(0, 0.15, bands.shape), axis=1))
    else:
        maps = _blobs(random, shape, sources, 0.11 if kind == "blobs" else 0.22)
        events = random.laplace(size=(sources, frames))
        widths = random.uniform(0.8, 3, sources)
        courses = np.array([gaussian_filter1d(*pair) for pair in zip(events, widths, strict=True)])
    courses[0] = task
    courses = _standard(courses)
    courses[1:] += 0.25 * random.normal(size=(sources - 1, 1)) * courses[-2::-1]
    courses = _standard(courses) * _NOISE * random.uniform(1.3, 1.7, (sources, 1))
    names = ["task", *(f"network {number}" for number in range(1, sources))]
    if artefacts:
        more = _artefacts(random, shape, time)
        names, (images, curves) = [*names, *more], zip(*more.values(), strict=True)
        maps, courses = (
            np.array([*maps, *images]),
            np.vstack([courses, 2 * _NOISE * _standard(np.array(curves))]),
        )
    sequence = _scanned(random, maps, courses, noise, not head, colour)
    phantom = with_truth(sequence, dict(zip(names, zip(maps, courses, strict=True), strict=True)))
    return phantom.assign(task=("time", task)).assign_attrs(method="st-local")


def retinotopy(rng: int = 0, *, sectors: int = 6, frames: int = 240) -> xr.Dataset:
    """A wedge turns once a minute, and each sector of a ring of cortex answers in its turn.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    sectors : int
        The number of sectors.
    frames : int
        The number of frames of 2 s.

    Returns
    -------
    Dataset
        The `sequence`, and its true `images` and `curves`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.retinotopy(sectors=4).images.shape
    (4, 64, 64)
    """
    random = np.random.default_rng(rng)
    time = (np.arange(frames) + 0.5) * _REPETITION
    y, x = positions((64, 64))
    ring = np.exp(-(((np.hypot(y, x) - 0.55) / 0.14) ** 2))
    sources = {}
    for sector in range(sectors):
        angle = np.angle((x + 1j * y) * np.exp(-2j * np.pi * sector / sectors))
        onsets = np.arange(60 * sector / sectors, time[-1], 60)
        # Attention varies from turn to turn.
        course = sum(
            random.uniform(0.5, 1.5) * task_regressor(time, onset, 60 / sectors) for onset in onsets
        )
        sources[f"sector {sector + 1}"] = (
            ring * np.exp(-((angle * sectors / np.pi) ** 2)),
            _NOISE * _standard(np.atleast_2d(course))[0],
        )
    maps, courses = (np.array(factor) for factor in zip(*sources.values(), strict=True))
    sequence = _scanned(random, maps, courses, 1, whole=False)
    return with_truth(sequence, sources).assign_attrs(method="st-local")


def connectivity_sessions(
    rng: int = 0, *, sessions: int = 4, regions: int = 10, states: int = 3, frames: int = 300
) -> xr.Dataset:
    """Sessions whose networks switch between planted states of correlation.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    sessions : int
        The number of sessions, which the `run` coordinate tells apart.
    regions : int
        The number of networks.
    states : int
        The number of states.
    frames : int
        The number of frames of 2 s in each session.

    Returns
    -------
    Dataset
        The `sequence`, the networks' `images` and `curves`, the `states` as correlation matrices,
        and each frame's `active_state`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.connectivity_sessions(states=2).states.shape
    (2, 10, 10)
    """
    random = np.random.default_rng(rng)
    maps = _blobs(random, (40, 40), regions, 0.1)
    # In each state the regions fall into other communities.
    communities = [random.permutation(regions) % 3 for _ in range(states)]
    planted = np.array([0.75 * np.equal.outer(c, c) + 0.25 * np.eye(regions) for c in communities])
    visits = np.cumsum(random.integers(1, max(states, 2), sessions * frames)) % states
    active = np.repeat(visits, random.integers(40, 90, len(visits)))[: sessions * frames]
    white = random.normal(size=(len(active), regions))
    courses = 3 * _NOISE * np.einsum("tij,tj->it", np.linalg.cholesky(planted)[active], white)
    parts = np.split(courses, sessions, axis=1)
    sequence = join_runs(_scanned(random, maps, part, 1, whole=False) for part in parts)
    sources = {f"network {k + 1}": pair for k, pair in enumerate(zip(maps, courses, strict=True))}
    return with_truth(sequence, sources).assign(
        states=(("state", "region", "partner"), planted), active_state=("time", active + 1)
    )
