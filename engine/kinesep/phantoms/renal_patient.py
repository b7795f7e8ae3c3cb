"""Renograms that obey no method's model: some twenty compartments, projected from 3-D."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import ndimage, special

from kinesep.errors import InputError
from kinesep.phantoms.assembly import FINE_STEP, convolved, fine_times, frame_means, with_truth
from kinesep.phantoms.trunk import FIELD, SIDES, Kidney, Trunk
from kinesep.sequence import VIEW, VIEWS, build_sequence

ANATOMIES = ("usual", "solitary", "transplant", "high", "cut")
Parts = dict[str, tuple[np.ndarray, np.ndarray]]  # activity in each voxel, times a curve


def renal_patient(
    rng: int = 0,
    *,
    obstructed: bool = False,
    left_share: float | None = None,
    anatomy: str = "usual",
    view: str = "posterior",
    deeper: float | None = None,
    counts: float | None = None,
    size: int = 128,
    durations: ArrayLike = (10.0,) * 120,
    vein: bool = False,
    injection: float = 0.0,
    furosemide: float | None = None,
    slide: float = 0.0,
    creep: float = 0.0,
    turn: float = 0.0,
    breathing: float = 0.0,
    lost_frame: int | None = None,
) -> xr.Dataset:
    """A renogram that obeys no method's model: some twenty compartments, projected from 3-D.

    Each seed is another patient, with attenuation, scatter and blur that grows with depth.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    obstructed : bool
        Whether one kidney is slow, with a wide pelvis that hardly drains.
    left_share : float, optional
        The left kidney's share of the function, from 0 to 1. By default it is drawn.
    anatomy : str
        "usual", "solitary", "transplant", "high" (under the liver) or "cut" (by the field's edge).
    view : str
        "posterior", "anterior" or "both".
    deeper : float, optional
        How much further from the back the right kidney lies than the left, in mm. By default their
        depths are drawn.
    counts : float, optional
        The study's total. By default, 1 to 6 million.
    size : int
        Pixels along each side of the 400 mm field.
    durations : array_like
        Each frame's length, in seconds.
    vein : bool
        Whether the injected arm is in view.
    injection : float
        Its time, in seconds.
    furosemide : float, optional
        The time from which the pelvis drains faster, in seconds.
    slide : float
        A sudden move after a third of the study, in pixels.
    creep : float
        A steady move over the whole study, in pixels.
    turn : float
        A turn halfway through, in degrees.
    breathing : float
        Its depth, in pixels.
    lost_frame : int, optional
        A frame that is empty.

    Returns
    -------
    Dataset
        The `sequence` in counts/s, true `images` and `curves`, and the arterial `input_function`.
        For each `side`, the `parenchyma` and `pelvis` curves and the parenchyma's `transit_time` in
        seconds. Each frame's `shift` in pixels.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.renal_patient(size=32).parenchyma.dims
    ('side', 'time')
    """
    if anatomy not in ANATOMIES or view not in (*VIEWS, "both"):
        raise InputError(f"anatomy must be one of {ANATOMIES}, and view one of {VIEWS} or both")
    random, lengths = np.random.default_rng(rng), np.asarray(durations, float)
    t, trunk = fine_times(lengths), Trunk(random, size)
    affected, drawn_share = str(random.choice(list(SIDES))), random.uniform(0.25, 0.75)
    total = random.uniform(1e6, 6e6) if counts is None else counts
    if anatomy in ("solitary", "transplant"):
        left_share = float(affected == "left") if left_share is None else round(left_share)
    shares = {"left": drawn_share if left_share is None else left_share}
    shares["right"] = 1 - shares["left"]

    parts, arterial = _circulation(trunk, t - injection, vein)
    clearance, drained, transits = random.uniform(4, 6), np.zeros_like(t), []  # ml/s
    for side, sign in SIDES.items():
        blocked = obstructed and side == affected
        kidney = _placed(random, sign, anatomy, blocked)
        if deeper is not None:
            kidney.centre[0] = 65 + sign * deeper / 2
        shapes = trunk.kidney_parts(kidney)
        transits.append(random.uniform(260, 400) if blocked else random.uniform(140, 230))
        emptying = random.uniform(600, 1500) if blocked else random.uniform(40, 90)
        rates = np.full_like(t, 1 / emptying)
        if furosemide is not None:
            rates += (t > furosemide) / random.uniform(200, 600)
        inflow = clearance * shares[side] * arterial
        amounts = _nephrons(inflow, t, transits[-1], rates)
        drained += np.cumsum(inflow) * FINE_STEP - sum(amounts.values())
        parts |= {f"{side} {n}": (shapes[n] / shapes[n].sum(), a) for n, a in amounts.items()}
        vessels = (shapes["cortex"] + 0.5 * shapes["medulla"]) * min(2 * shares[side] ** 0.5, 1)
        parts[f"{side} vessels"] = 0.2 * trunk.millilitres * vessels, _spread(arterial, 5)
    bladder = trunk.organ((140, 352, 200), (35, 32, 40))
    parts["bladder"] = bladder / bladder.sum(), np.maximum(drained, 0)

    cameras = [trunk.camera(side) for side in (VIEWS if view == "both" else [view])]
    images = np.array([[camera(activity) for camera in cameras] for activity, _ in parts.values()])
    images[:, 1:] = images[:, 1:, :, ::-1]
    curves = np.array([frame_means(curve, lengths) for _, curve in parts.values()])
    curves *= total / (images[:, -1].sum(axis=(1, 2)) @ curves @ lengths)
    motion = slide, creep, turn, breathing
    moved = [_moved(own, curves, list(parts), lengths, *motion) for own in images.swapaxes(0, 1)]
    rates, shift = np.stack([frames for frames, _ in moved], axis=1), moved[0][1]
    if lost_frame is not None:
        rates[lost_frame] = 0
    measured = (random.poisson((rates.T * lengths).T).T / lengths).T
    attrs = {"units": "counts/s", "view": view}
    sequence = build_sequence(np.ascontiguousarray(measured, "f4"), durations=lengths, attrs=attrs)
    if view == "both":
        sequence = (
            sequence.rename(z=VIEW)
            .assign_coords({VIEW: list(VIEWS)})
            .assign_attrs(view=", ".join(VIEWS))
        )
    else:
        sequence, images = sequence.isel(z=0), images[:, 0]
    blood = frame_means(arterial, lengths)
    return (
        _truth(sequence, list(parts), images, curves, blood)
        .assign(transit_time=("side", transits), shift=(("time", "axis"), shift))
        .assign_attrs(left_share=shares["left"], obstructed=affected if obstructed else "")
    )


def _spread(curve: np.ndarray, mean: float, shape: float = 3) -> np.ndarray:
    """The curve after a passage whose times have a gamma distribution with this mean."""
    edges = np.arange(len(curve) + 1) * FINE_STEP
    return convolved(curve, np.diff(special.gammainc(shape, edges * shape / mean)) / FINE_STEP)


def _circulation(trunk: Trunk, t: np.ndarray, vein: bool) -> tuple[Parts, np.ndarray]:
    """What lies around the kidneys, and the concentration in the arteries."""
    random, s = trunk.random, np.maximum(t, 0)
    width, fast, slow = random.uniform((2.5, 60, 900), (5, 120, 1800))
    bolus = (s / width) ** 2 * np.exp(2 - 2 * s / width) * random.uniform(9, 14) / width
    mixed = -np.expm1(-((s / 18) ** 3)) * (0.55 * np.exp(-s / fast) + 0.35 * np.exp(-s / slow))
    right = _spread(bolus + mixed, 2)
    lungs = _spread(right, random.uniform(2, 4))
    left = _spread(lungs, random.uniform(3, 5))
    arterial = _spread(left, 1.5)
    elapsed = np.arange(len(t)) * FINE_STEP
    liver, spleen = (
        trunk.organ((105, 105, 268), (68, 58, 72)),
        trunk.organ((52, 105, 105), (28, 40, 26)),
    )
    chest = sum(trunk.organ((90, 5, x), (65, 62, 58)) for x in (120, 280))
    muscle = (
        trunk.body * (1 + 0.25 * np.cos(np.linspace(0, random.uniform(3, 9), trunk.size)))[:, None]
    )
    concentrations = {
        "right heart": (0.7 * trunk.organ((140, 38, 212), (32, 34, 30)), right),
        "lungs": (0.13 * chest, lungs),
        "left heart": (0.8 * trunk.organ((112, 34, 172), (38, 36, 36)), left),
        "aorta": (trunk.organ((78, 150, 192), (11, 170, 11)), arterial),
        "spleen": (0.35 * spleen, _spread(arterial, random.uniform(6, 12), 2)),
        "liver's blood": (0.2 * liver, _spread(arterial, random.uniform(15, 30), 2)),
        "liver": (
            liver,
            convolved(arterial, random.uniform(2, 6) * 1e-4 * np.exp(-elapsed / 2500)),
        ),
        "small vessels": (0.03 * trunk.body, _spread(arterial, random.uniform(10, 20), 2)),
        "tissue": (muscle, convolved(arterial, 3e-4 * np.exp(-elapsed / random.uniform(300, 700)))),
    }
    arm = trunk.organ((100, 20, 362), (6, 70, 6), 0.45)
    # Some of the dose stays on the vein's wall.
    stuck = convolved(
        bolus, random.uniform(1, 4) * 1e-3 * np.exp(-elapsed / random.uniform(40, 300))
    )
    if vein:
        concentrations["vein"] = 12 * arm, bolus + stuck
    return {n: (trunk.millilitres * where, c) for n, (where, c) in concentrations.items()}, arterial


def _placed(random: np.random.Generator, sign: int, anatomy: str, dilated: bool) -> Kidney:
    centre = np.array([random.uniform(50, 75), 178 + 7 * sign, FIELD / 2 + 66 * sign])
    centre[1:] += random.normal(0, 5, 2)
    if anatomy == "transplant":
        centre += [55, 110, 15 * sign]
    elif anatomy == "high" and sign > 0:
        centre[1] -= 62
    elif anatomy == "cut" and sign < 0:
        centre[2] = 14
    return Kidney(centre, random.uniform(0.9, 1.1), dilated)


def _nephrons(
    inflow: np.ndarray, t: np.ndarray, transit: float, emptying: np.ndarray
) -> dict[str, np.ndarray]:
    """The amount in each part. Nephrons' transit times spread by a fifth of their mean."""
    in_cortex, in_parenchyma = (
        convolved(inflow, special.gammaincc(25, 25 * t / (share * transit))) for share in (0.55, 1)
    )
    kept = np.exp(-np.cumsum(emptying) * FINE_STEP)
    pelvis = kept * np.cumsum(_spread(inflow, transit, 25) / kept) * FINE_STEP
    return {
        "cortex": in_cortex,
        "medulla": np.maximum(in_parenchyma - in_cortex, 0),
        "pelvis": pelvis,
        "ureter": convolved(emptying * pelvis, np.exp(-t / 12)),
    }


def _moved(
    images: np.ndarray,
    curves: np.ndarray,
    names: list[str],
    lengths: np.ndarray,
    *motion: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The frames, and each one's shift in pixels."""
    slide, creep, turn, breathing = motion
    progress = (np.cumsum(lengths) - lengths / 2) / lengths.sum()
    shift = np.outer(progress > 1 / 3, [slide, 0]) + np.outer(progress, [0.6 * creep, 0.8 * creep])
    still = np.isin(names, ["tissue", "small vessels", "bladder", "vein"])
    wall, organs = (np.tensordot(curves[which].T, images[which], 1) for which in (still, ~still))
    if breathing:
        # Each frame averages the breaths in it, whose depth changes over minutes.
        depths = breathing * (1 + 0.6 * np.sin(progress * lengths.sum() / 37))
        for frame, depth in zip(organs, depths, strict=True):
            frame[:] = np.mean(
                [
                    ndimage.shift(frame, (d * depth, 0), order=1, mode="nearest")
                    for d in (0, 0.25, 1)
                ],
                axis=0,
            )
    frames, middle = wall + organs, np.array(images.shape[1:]) / 2 - 0.5
    for frame, step, angle in zip(frames, shift, np.radians(turn) * (progress > 0.5), strict=True):
        if step.any() or angle:
            back = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            frame[:] = ndimage.affine_transform(
                frame, back, middle - back @ (middle + step), order=1, mode="nearest"
            )
    return frames, shift


def _truth(
    sequence: xr.DataArray,
    names: list[str],
    images: np.ndarray,
    curves: np.ndarray,
    blood: np.ndarray,
) -> xr.Dataset:
    def summed(*parts: str) -> tuple[np.ndarray, np.ndarray]:
        """The parts' mean image with a sum of 1, and their rate in the whole image."""
        rows = [names.index(part) for part in parts]
        image = np.tensordot(curves[rows].sum(axis=1) + 1e-300, images[rows].astype(float), 1)
        return image / image.sum(), images[rows].reshape(len(rows), -1).sum(axis=1) @ curves[rows]

    sources = {"blood pool": summed("left heart", "aorta")}
    for side in SIDES:
        sources[f"{side} parenchyma"] = summed(f"{side} cortex", f"{side} medulla")
        sources[f"{side} pelvis"] = summed(f"{side} pelvis")
    by_side = {
        part: (("side", "time"), [sources[f"{side} {part}"][1] for side in SIDES])
        for part in ("parenchyma", "pelvis")
    }
    sources |= {"bladder": summed("bladder"), "tissue": summed("tissue")}
    present = {name: pair for name, pair in sources.items() if pair[1].max() > 1e-9}
    truth = with_truth(sequence, present).assign(by_side)
    return truth.assign(side=list(SIDES), input_function=("time", blood / blood.max()))
