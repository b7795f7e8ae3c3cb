"""The phantom of Tichý and Šmídl, section IV-B."""

import numpy as np
import xarray as xr

from kinesep.phantoms.assembly import ellipse, with_truth
from kinesep.sequence import build_sequence


def three_discs(rng: int = 0, *, noise: float = 0.5) -> xr.Dataset:
    """The phantom of Tichý and Šmídl: 50 frames of 50 x 50 pixels.

    The curves and the noise are the paper's. It does not give its images: these are three
    overlapping discs.

    Parameters
    ----------
    rng : int
        The seed of every random choice.
    noise : float
        The noise's standard deviation over the root of the signal.

    Returns
    -------
    Dataset
        The `sequence`, and its true `images`, `curves` and `input_function`.

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.phantoms.three_discs().source.values.tolist()
    ['washout', 'plasma', 'uptake']
    """
    t = np.arange(1, 51)
    blood = np.exp(-t / 3)
    kernels = {
        "washout": np.exp(-t / 10),
        "plasma": 100 * np.exp(-4.0 * t),
        "uptake": 0.5 * np.exp(t / 100),
    }
    centres = (0.36, 0.36), (0.36, 0.64), (0.62, 0.5)
    sources = {
        name: (1.0 * (ellipse(50, centre, (0.27, 0.27)) > 0), np.convolve(blood, kernel)[:50])
        for (name, kernel), centre in zip(kernels.items(), centres, strict=True)
    }
    clean = sum(np.multiply.outer(curve, image) for image, curve in sources.values())
    measured = np.random.default_rng(rng).normal(clean, noise * np.sqrt(clean))
    phantom = with_truth(build_sequence(np.asarray(measured, np.float32)), sources)
    return phantom.assign(input_function=("time", blood / blood.max()))
