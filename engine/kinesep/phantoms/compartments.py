"""PET and DCE-MRI: tissues that exchange tracer with the blood."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from kinesep.phantoms.assembly import convolved, fine_times, frame_means, positions, with_truth
from kinesep.sequence import build_sequence

PET_FRAMES = np.repeat([10.0, 30, 60, 180, 300], [12, 6, 8, 4, 7])
FLUORINE_HALF_LIFE = 6586.2


def blood_curve(
    given: xr.DataArray | None, t: np.ndarray, arrival: float, slow: float
) -> np.ndarray:
    """With a peak of 1: the given curve along `time` in seconds, or a bolus and two decays."""
    if given is not None:
        curve = np.maximum(np.interp(t, given["time"], given), 0)
    else:
        s = np.maximum(t - arrival, 0)
        tail = 0.16 * np.exp(-s / 200) + 0.1 * np.exp(-s / slow)
        curve = (s / 18) ** 2 * np.exp(2 - s / 9) - np.expm1(-s / 18) * tail
    return curve / curve.max()


def ball(grid: np.ndarray, centre: tuple[float, ...], radius: float) -> np.ndarray:
    """The centre is (z, y, x), of which a slice uses the last two."""
    return 1.0 * (radius > np.linalg.norm(grid.T - centre[-len(grid) :], axis=-1).T)


def _framed(
    images: dict[str, np.ndarray], curves: dict[str, np.ndarray], durations: np.ndarray, blur: float
) -> tuple[dict[str, tuple[np.ndarray, np.ndarray]], np.ndarray]:
    sources = {
        name: (gaussian_filter(image, blur), frame_means(curves[name], durations))
        for name, image in images.items()
    }
    maps, courses = (np.array(factor, "f4") for factor in zip(*sources.values(), strict=True))
    return sources, np.tensordot(courses.T, maps, 1)


def brain(random: np.random.Generator, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """The share of each pixel that each tissue fills."""
    grid = positions(shape)
    radius, angle = np.linalg.norm(grid, axis=0), np.arctan2(grid[-1], grid[-2])
    folds = 0.62 + 0.07 * np.sin(9 * angle + random.uniform(0, 6))
    tumour = ball(grid, (0, *random.uniform(0.15, 0.3, 2)), 0.16)
    vessels = sum(ball(grid[-2:], (-0.45, side), 0.07) for side in (-0.25, 0.25))
    vessels = (vessels + ball(grid[-2:], (0.88, 0), 0.08)) * (radius < 1)
    grey = (radius < 0.82) * (radius > folds) + ball(grid, (0, -0.1, -0.25), 0.13)
    tissue = np.maximum(1 - vessels - 0.8 * tumour, 0)
    return {
        "blood": vessels + 0.04 * (radius < 0.82),
        "grey matter": grey * tissue,
        "white matter": ((radius < 0.82) - grey).clip(0) * tissue,
        "tumour": tumour,
    }


def pet(
    rng: int = 0,
    *,
    shape: tuple[int, ...] = (96, 96),
    durations: ArrayLike = PET_FRAMES,
    input_function: xr.DataArray | None = None,
    trapping: bool = True,
    noise: float = 1.0,
) -> xr.Dataset:
    """A brain slice or volume: blood, grey matter, white matter and a tumour.

    Each tissue has two compartments. The noise is correlated in space, and grows as the tracer
    decays.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    shape : tuple of int
        A slice's or a volume's.
    durations : list of float
        The frames' lengths, in seconds.
    input_function : DataArray, optional
        The blood's curve along `time` in seconds, in place of a made-up bolus.
    trapping : bool
        Whether the tracer stays in the second compartment.
    noise : float
        A factor on the noise.

    Returns
    -------
    Dataset
        The `sequence` in kBq/ml, its true `images`, `curves` and `input_function`, and finely timed
        `blood` samples. With trapping it has `ki` per minute, and without it `vt`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.pet(shape=(8, 16, 16)).sequence.dims
    ('time', 'z', 'y', 'x')
    """
    random, lengths = np.random.default_rng(rng), np.asarray(durations, float)
    t, images = fine_times(lengths), brain(random, shape)
    curves = {"blood": 100 * blood_curve(input_function, t, 12, random.uniform(3000, 6000))}
    rates = {
        "grey matter": (0.1, 0.2, 0.05),
        "white matter": (0.05, 0.07, 0.015),
        "tumour": (0.06, 0.2, 0.25),
    }
    slopes = [np.nan]
    for name, typical in rates.items():
        k1, k2, k3 = np.multiply(typical, random.uniform(0.85, 1.15, 3)) / 60
        k4 = 0 if trapping else 0.12 / 60
        slow, fast = np.sort(np.roots([1, -(k2 + k3 + k4), k2 * k4]))
        response = (k3 + k4 - slow) * np.exp(-slow * t) + (fast - k3 - k4) * np.exp(-fast * t)
        curves[name] = convolved(curves["blood"], k1 / (fast - slow) * response)
        slopes.append(60 * k1 * k3 / (k2 + k3) if trapping else k1 / k2 * (1 + k3 / k4))

    sources, values = _framed(images, curves, lengths, 1.0)
    decay = 2 ** (np.cumsum(lengths) / FLUORINE_HALF_LIFE)
    for frame, exposure in zip(values, lengths / decay, strict=True):
        field = gaussian_filter(random.standard_normal(shape, np.float32), 0.6)
        frame += noise * 3 * np.sqrt((frame + 0.3 * frame.mean()) / exposure) * field / field.std()
    attrs = {"units": "kBq/ml", "decay_corrected": True}
    phantom = with_truth(build_sequence(values, durations=lengths, attrs=attrs), sources)
    blood, peaks = sources["blood"][1], [image.max() for image, _ in sources.values()]
    phantom["ki" if trapping else "vt"] = "source", np.multiply(slopes, peaks)
    return phantom.assign(
        input_function=("time", blood / blood.max()),
        blood=xr.DataArray(
            curves["blood"][::8], {"sample_time": t[::8]}, attrs={"units": "kBq/ml"}
        ),
    )


def dce(
    rng: int = 0,
    *,
    frames: int = 70,
    input_function: xr.DataArray | None = None,
    noise: float = 1.0,
) -> xr.Dataset:
    """An artery, a tumour's rim and core, and normal tissue, on a baseline.

    The tissues follow the Tofts model, and the signal is linear in the concentration.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    frames : int
        The number of frames of 4 s.
    input_function : DataArray, optional
        The artery's curve along `time` in seconds, in place of a made-up bolus.
    noise : float
        A factor on the noise.

    Returns
    -------
    Dataset
        The `sequence`, and its true `images`, `curves`, `input_function` and `baseline`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.dce(frames=30).sequence.shape
    (30, 96, 96)
    """
    random, lengths = np.random.default_rng(rng), np.full(frames, 4.0)
    t, grid = fine_times(lengths), positions((96, 96))
    centre, body = tuple(random.uniform(0.1, 0.3, 2)), ball(grid, (0, 0), 0.92)
    core, tumour = ball(grid, centre, 0.17), ball(grid, centre, 0.33)
    artery = ball(grid, (-0.45, -0.35), 0.1)
    images = {
        "artery": artery + 0.08 * (tumour - core),
        "rim": tumour - 0.8 * core,
        "core": core,
        "tissue": body - artery - 0.7 * tumour,
    }
    curves = {"artery": 300 * blood_curve(input_function, t, 24, 900)}
    for name, typical in {"rim": (0.9, 2.5), "core": (0.12, 0.1), "tissue": (0.15, 0.7)}.items():
        ktrans, kep = np.multiply(typical, random.uniform(0.8, 1.2, 2)) / 60
        curves[name] = convolved(curves["artery"], ktrans * np.exp(-kep * t))
    sources, values = _framed(images, curves, lengths, 0.8)
    baseline = 20 + 100 * body + 200 * gaussian_filter(random.normal(size=body.shape), 3) * body
    values += baseline + 4 * noise * random.normal(size=values.shape)
    blood = sources["artery"][1]
    return with_truth(
        build_sequence(values, durations=lengths, attrs={"units": "a.u."}), sources
    ).assign(baseline=(("y", "x"), baseline), input_function=("time", blood / blood.max()))
