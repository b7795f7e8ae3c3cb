"""A seeded family of two-kidney renograms, seen from behind."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter, shift
from scipy.special import expit

from kinesep.errors import InputError
from kinesep.phantoms.assembly import convolved, ellipse, fine_times, frame_means, with_truth
from kinesep.sequence import build_sequence

CONDITIONS = ("normal", "obstructed", "unequal")
_SIDES = {"left": -1, "right": 1}
_FIELD_MM = 400.0
_BLUR_MM = 4.5


def renogram(
    condition: str = "normal",
    rng: int = 0,
    *,
    frames: int = 120,
    durations: ArrayLike | None = None,
    counts: float = 40.0,
    left_share: float | None = None,
    size: int = 128,
    delay: float = 0.0,
    motion: float = 0.0,
) -> xr.Dataset:
    """Parenchyma, pelvis, bladder, blood pool and tissue, blurred and with Poisson noise.

    It is seen from behind, so the patient's left is on the left of the image.

    Parameters
    ----------
    condition : {"normal", "obstructed", "unequal"}
        An obstructed kidney's pelvis drains slowly, and is a sixth source.
    rng : int
        The seed of the anatomy, the kinetics and the noise.
    frames : int
        The number of frames of 10 s.
    durations : list of float, optional
        The frames' lengths in seconds, in place of `frames`.
    counts : float
        The parenchyma's peak counts per pixel in 10 s.
    left_share : float, optional
        The left kidney's share of the function, from 0 to 1.
    size : int
        The pixels along each side of a field of 400 mm.
    delay : float
        Seconds by which the blood pool lags the kidneys' input.
    motion : float
        Pixels by which the patient slides, a third of the way through.

    Returns
    -------
    Dataset
        The `sequence` in counts/s, and its true `images`, `curves` and `input_function`. Its
        attributes give the `left_share`, and the parenchyma's `transit_time` in seconds.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.renogram("obstructed", size=32).images.shape
    (6, 32, 32)
    """
    if condition not in CONDITIONS:
        raise InputError(f"condition must be one of {CONDITIONS}, not {condition!r}")
    random = np.random.default_rng(rng)
    lengths = np.full(frames, 10.0) if durations is None else np.asarray(durations, float)
    affected = str(random.choice(list(_SIDES)))
    weaker = random.uniform(0.15, 0.35) if condition == "unequal" else random.uniform(0.45, 0.5)
    if left_share is None:
        left_share = weaker if affected == "left" else 1 - weaker
    shares = {"left": left_share, "right": 1 - left_share}

    shapes = _anatomy(random, size)
    times = fine_times(lengths)
    curves, transit_time = _kinetics(random, times)
    curves["blood"] = np.interp(times - delay, times, curves["blood"], left=0)
    kidneys = {side: shares[side] * shapes[f"{side} parenchyma"] for side in _SIDES}
    pelves = {side: shares[side] * shapes[f"{side} pelvis"] for side in _SIDES}
    parenchyma = kidneys["left"] + kidneys["right"]
    # Tracer is conserved from parenchyma to pelvis to bladder, so they share one scale.
    peak = counts / 10
    renal = peak / (parenchyma.max() * curves["parenchyma"].max())
    drained = curves["drained"]
    sources = {"parenchyma": (renal * parenchyma, curves["parenchyma"])}
    if condition == "obstructed":
        # A dilated pelvis, and a kidney that sends little on.
        dilated = shares[affected] * shapes[f"{affected} dilated pelvis"]
        sources["obstructed pelvis"] = (renal * dilated, curves["obstructed"])
        drained = drained + shares[affected] * (curves["pelvis"] - curves["obstructed"])
        del pelves[affected]
    sources |= {
        "pelvis": (renal * sum(pelves.values()), curves["pelvis"]),
        "bladder": (0.6 * renal * shapes["bladder"], drained),
        "blood pool": (1.1 * peak * shapes["blood"] / shapes["blood"].max(), curves["blood"]),
        "tissue": (0.12 * peak * shapes["body"] / shapes["body"].max(), curves["tissue"]),
    }
    framed = {
        name: (image, frame_means(curve, lengths)) for name, (image, curve) in sources.items()
    }
    rates: Any = sum(np.multiply.outer(curve, image) for image, curve in framed.values())
    if motion:
        moved = rates[len(rates) // 3 :]
        moved[:] = shift(moved, (0, motion, 0), order=1, mode="nearest")
    measured = random.poisson(rates * lengths[:, None, None]) / lengths[:, None, None]
    sequence = build_sequence(
        measured.astype(np.float32),
        durations=lengths,
        attrs={"units": "counts/s", "view": "posterior"},
    )
    blood = framed["blood pool"][1]
    return (
        with_truth(sequence, framed)
        .assign(input_function=("time", blood / blood.max()))
        .assign_attrs(condition=condition, left_share=left_share, transit_time=transit_time)
    )


def _anatomy(random: np.random.Generator, size: int) -> dict[str, np.ndarray]:
    """Each structure as the camera sees it, with a sum of 1."""

    def organ(y: float, x: float, height: float, width: float, tilt: float = 0) -> np.ndarray:
        dy, dx = random.normal(0, 0.008, 2)
        scale = random.uniform(0.9, 1.1)
        return ellipse(size, (y + dy, x + dx), (height * scale, width * scale), tilt)

    shapes = {
        "body": ellipse(size, (0.5, 0.5), (1.0, 0.42)),
        "bladder": organ(0.87, 0.5, 0.075, 0.095),
        "blood": organ(0.09, 0.45, 0.09, 0.11)  # heart
        + 0.35 * organ(0.42, 0.49, 0.36, 0.022)  # aorta
        + 0.45 * organ(0.25, 0.68, 0.12, 0.16)  # liver
        + 0.45 * organ(0.27, 0.25, 0.08, 0.06)  # spleen
        + 0.12 * ellipse(size, (0.5, 0.5), (1.0, 0.42)),
    }
    for side, sign in _SIDES.items():
        y, x = np.array([0.43 + 0.015 * sign, 0.5 + 0.16 * sign]) + random.normal(0, 0.01, 2)
        scale, tilt = random.uniform(0.9, 1.1), -sign * random.uniform(0.1, 0.3)
        hilum = (y + 0.015, x - sign * 0.035 * scale)
        kidney = ellipse(size, (y, x), (0.135 * scale, 0.075 * scale), tilt)
        sinus = ellipse(size, hilum, (0.06 * scale, 0.035 * scale), tilt)
        shapes[f"{side} parenchyma"] = np.maximum(kidney - 0.65 * sinus, 0)
        shapes[f"{side} pelvis"] = sinus
        shapes[f"{side} dilated pelvis"] = ellipse(size, hilum, (0.085, 0.055), tilt)
    blurred = {name: gaussian_filter(s, _BLUR_MM * size / _FIELD_MM) for name, s in shapes.items()}
    return {name: shape / shape.sum() for name, shape in blurred.items()}


def _kinetics(random: np.random.Generator, t: np.ndarray) -> tuple[dict[str, np.ndarray], float]:
    """The curves at the fine times, and the parenchyma's mean transit time."""
    bolus, fast, slow = random.uniform((5, 60, 900), (9, 120, 1800))
    blood = 0.55 * (t / bolus) ** 2 * np.exp(2 - 2 * t / bolus) - np.expm1(-((t / bolus) ** 2)) * (
        0.45 * np.exp(-t / fast) + 0.3 * np.exp(-t / slow)
    )
    transit = random.uniform(150, 240)
    retention = expit((transit - t) / (0.12 * transit))
    uptake, parenchyma = convolved(blood, np.ones_like(t)), convolved(blood, retention)
    outflow = convolved(blood, -np.gradient(retention, t))
    pelvis = convolved(outflow, np.exp(-t / random.uniform(50, 90)))
    tissue = convolved(blood, np.exp(-t / random.uniform(500, 900)))
    curves = {
        "blood": blood / blood.max(),
        "tissue": tissue / tissue.max(),
        "parenchyma": parenchyma,
        "pelvis": pelvis,
        "obstructed": convolved(outflow, np.exp(-t / random.uniform(600, 1500))),
        "drained": np.maximum(uptake - parenchyma - pelvis, 0),
    }
    return curves, transit
