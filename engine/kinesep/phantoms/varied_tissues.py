"""PET and DCE-MRI that obey no method's model: every pixel has kinetics of its own."""

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter, shift

from kinesep.phantoms.assembly import convolved, fine_times, frame_means, positions, with_truth
from kinesep.phantoms.compartments import FLUORINE_HALF_LIFE, PET_FRAMES, ball, blood_curve, brain
from kinesep.sequence import build_sequence

_RATES = np.geomspace(1e-5, 0.2, 160)  # per second


class _Exchange:
    """The blood convolved with a decay, for a rate in every pixel, as means over the frames."""

    def __init__(self, blood: np.ndarray, t: np.ndarray, lengths: np.ndarray) -> None:
        self._table = np.array(
            [frame_means(convolved(blood, np.exp(-k * t)), lengths) for k in _RATES]
        ).T

    def __call__(self, rates: np.ndarray) -> np.ndarray:
        place = np.interp(
            np.log(np.maximum(rates, _RATES[0])), np.log(_RATES), np.arange(len(_RATES))
        )
        below = np.minimum(place.astype(int), len(_RATES) - 2)
        return self._table[:, below] + (place - below) * np.diff(self._table)[:, below]


def _varied(random: np.random.Generator, shape: tuple[int, ...], typical: float) -> np.ndarray:
    """A rate per second that differs by 15% from patient to patient, and smoothly within one."""
    field = gaussian_filter(random.normal(size=shape), max(shape) / 12)
    return typical / 60 * random.uniform(0.85, 1.15) * np.exp(0.15 * field / field.std())


def _summary(
    fraction: np.ndarray, activity: np.ndarray, blur: float
) -> tuple[np.ndarray, np.ndarray]:
    """A tissue's blurred image, and its mean curve."""
    total = activity.reshape(len(activity), -1).sum(axis=1)
    return gaussian_filter(fraction, blur), total / fraction.sum()


def pet_patient(
    rng: int = 0,
    *,
    shape: tuple[int, ...] = (96, 96),
    input_function: xr.DataArray | None = None,
    vessels: bool = True,
    noise: float = 1.0,
) -> xr.Dataset:
    """A brain PET study whose kinetics vary within each tissue, with spill-over and smoothed noise.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    shape : tuple of int
        Pixels along two or three axes.
    input_function : DataArray, optional
        A measured blood curve along `time` in seconds, to drive the study.
    vessels : bool
        Whether arteries and veins are in view.
    noise : float
        A factor on the usual noise.

    Returns
    -------
    Dataset
        The `sequence`, true `images` and `curves`, the `input_function`, and a map of `ki`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.pet_patient(shape=(32, 32)).ki.shape
    (32, 32)
    """
    random, blur = np.random.default_rng(rng), max(shape) / 60
    t, fractions = fine_times(PET_FRAMES), brain(random, shape)
    blood = 100 * blood_curve(input_function, t, 12, random.uniform(3000, 6000))
    exchange, framed = _Exchange(blood, t, PET_FRAMES), frame_means(blood, PET_FRAMES)
    head = np.minimum(fractions["blood"], 0.04)
    large = (fractions.pop("blood") - head) * vessels
    veins = large * (positions(shape)[-2] > 0)
    venous = frame_means(convolved(blood, np.exp(-t / 6) / 6), PET_FRAMES)
    activity = np.multiply.outer(framed, large - veins + head) + np.multiply.outer(venous, veins)
    sources = {"blood": (gaussian_filter(large + head, blur), framed)} if vessels else {}
    typical = {
        "grey matter": (0.1, 0.2, 0.05),
        "white matter": (0.05, 0.07, 0.015),
        "tumour": (0.06, 0.2, 0.25),
    }
    ki = np.zeros(shape)
    for name, fraction in fractions.items():
        k1, k2, k3 = (_varied(random, shape, rate) for rate in typical[name])
        own = fraction * k1 / (k2 + k3) * (k3 * exchange(0 * k2) + k2 * exchange(k2 + k3))
        activity += own
        ki += 60 * fraction * k1 * k3 / (k2 + k3)
        sources[name] = _summary(fraction, own, blur)
    values = gaussian_filter(activity, (0, *[blur] * len(shape))).astype("f4")
    decay = 2 ** (np.cumsum(PET_FRAMES) / FLUORINE_HALF_LIFE)
    for frame, exposure in zip(values, PET_FRAMES / decay, strict=True):
        field = gaussian_filter(random.standard_normal(shape, np.float32), 0.8)
        frame += noise * 3 * np.sqrt((frame + 0.3 * frame.mean()) / exposure) * field / field.std()
    attrs = {"units": "kBq/ml", "decay_corrected": True}
    sequence = build_sequence(values, durations=PET_FRAMES, attrs=attrs)
    return with_truth(sequence, sources).assign(
        input_function=("time", framed / framed.max()),
        blood=xr.DataArray(blood[::8], {"sample_time": t[::8]}, attrs={"units": "kBq/ml"}),
        ki=(sequence.dims[1:], gaussian_filter(ki, blur)),
    )


def dce_patient(
    rng: int = 0,
    *,
    frames: int = 70,
    input_function: xr.DataArray | None = None,
    breathing: float = 0.0,
    quantitative: bool = False,
    noise: float = 1.0,
) -> xr.Dataset:
    """A DCE-MRI slice with a baseline, a signal that saturates, and a tumour that varies.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    frames : int
        How many frames of 4 s.
    input_function : DataArray, optional
        A measured blood curve along `time` in seconds, to drive the study.
    breathing : float
        Its depth, in pixels.
    quantitative : bool
        Whether enhancement scales with the baseline, so that `concentration` holds. T1 is 1.2 s.
    noise : float
        A factor on the usual noise.

    Returns
    -------
    Dataset
        The `sequence`, true `images` and `curves`, the `input_function` as a concentration, the
        `plasma` in mM and a map of `ktrans`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.dce_patient(frames=30).sizes["time"]
    30
    """
    random, lengths, shape = np.random.default_rng(rng), np.full(frames, 4.0), (96, 96)
    t, grid = fine_times(lengths), positions(shape)
    centre, body = tuple(random.uniform(0.1, 0.3, 2)), ball(grid, (0, 0), 0.92)
    core, tumour, artery = (
        ball(grid, centre, 0.17),
        ball(grid, centre, 0.33),
        ball(grid, (-0.45, -0.35), 0.1),
    )
    plasma = 5 * blood_curve(input_function, t, 24, 900)  # mM
    exchange, framed = _Exchange(plasma, t, lengths), frame_means(plasma, lengths)

    def enhancement(concentration: np.ndarray, t1: float) -> np.ndarray:
        """Of a spoiled gradient echo with a TR of 4 ms and a flip angle of 15 degrees."""
        kept = np.exp(-0.004 * (1 / t1 + 4.5 * np.array([concentration, 0 * concentration])))
        after, before = 1500 * (1 - kept) / (1 - kept * np.cos(np.radians(15)))
        return 100 * (after / before - 1) if quantitative else 0.4 * (after - before)

    signal = np.multiply.outer(enhancement(0.58 * framed, 1.5), artery)
    sources = {"artery": _summary(artery, signal, 0.8)}
    tissues = {
        "rim": (tumour - core, 0.6, 1.8, 0.06),
        "core": (core, 0.08, 0.15, 0.01),
        "tissue": (body - artery - tumour, 0.05, 0.4, 0.01),
    }
    transfer = np.zeros(shape)
    for name, (fraction, ktrans, kep, vp) in tissues.items():
        rate = _varied(random, shape, ktrans)
        transfer += 60 * fraction * rate
        leaked = rate * exchange(_varied(random, shape, kep))
        own = fraction * enhancement(leaked + vp * framed[:, None, None], 1.2)
        signal += own
        sources[name] = _summary(fraction, own, 0.8)
    texture = 200 * gaussian_filter(random.normal(size=shape), 3)
    signal *= 1 + quantitative * texture / 100
    fat = 220 * (body - ball(grid, (0, 0), 0.84))
    baseline = gaussian_filter((100 + texture) * body + fat, 0.8)
    values = gaussian_filter(signal, (0, 0.8, 0.8)) + baseline
    if breathing:
        for frame, phase in zip(values, np.cumsum(random.uniform(3, 6, frames)), strict=True):
            frame[:] = (1 + 0.02 * np.sin(phase)) * shift(
                frame, (breathing * np.sin(phase), 0), order=1
            )
    real, imaginary = 4 * noise * random.normal(size=(2, *values.shape))
    magnitude = np.hypot(values + real, imaginary).astype("f4")
    attrs = {
        "units": "a.u.",
        **({"flip_angle": 15, "repetition_time": 0.004} if quantitative else {}),
    }
    sequence = build_sequence(magnitude, durations=lengths, attrs=attrs)
    return with_truth(sequence, sources).assign(
        baseline=(("y", "x"), baseline),
        input_function=("time", framed / framed.max()),
        plasma=("time", framed, {"units": "mM"}),
        ktrans=(("y", "x"), gaussian_filter(transfer, 0.8)),
    )
