"""A small and a large study of each kind, new for each seed."""

import functools

import numpy as np
from timing import SEED

import kinesep as ks

PET_FRAMES = np.repeat([10.0, 30, 60, 180, 300], [12, 6, 10, 5, 7])
KIDNEY = [(32, 76), (28, 58)]

STUDIES = {
    "50 x 50 x 50": lambda: ks.phantoms.three_discs(SEED),
    "128 x 128 x 120": lambda: ks.phantoms.renogram(rng=SEED),
    "128 x 128 x 180": lambda: ks.phantoms.renogram(rng=SEED, frames=180),
    "96 x 96 x 37": lambda: ks.phantoms.pet(SEED),
    "128 x 128 x 90 x 40": lambda: ks.phantoms.pet(
        SEED, shape=(90, 128, 128), durations=PET_FRAMES
    ),
    "64 x 64 x 200": lambda: ks.phantoms.fmri(rng=SEED),
    "60,000 x 300": lambda: ks.phantoms.fmri(
        rng=SEED, shape=(30, 40, 50), frames=300, sources=20, head=False
    ),
}
RENOGRAM, VOLUME = "128 x 128 x 120", "128 x 128 x 90 x 40"


@functools.cache
def phantom(size):
    return STUDIES[size]()


def saved(size, folder):
    path = folder / f"{size.replace(' ', '').replace(',', '')}.nc"
    if not path.exists():
        ks.save(phantom(size).sequence, path)
    return path
