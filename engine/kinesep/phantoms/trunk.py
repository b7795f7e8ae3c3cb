"""A trunk's organs in three dimensions, and a gamma camera. Lengths are in mm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

FIELD = 400.0
SIDES = {"left": -1, "right": 1}
_THICKNESS, _LAYERS = 200.0, 40
_ATTENUATION = 0.012  # per mm
_SCATTER, _SCATTER_WIDTH = 0.2, 25.0


class Kidney(NamedTuple):
    """Its centre, as (depth from the back, down, across), and its size against the usual."""

    centre: np.ndarray
    scale: float
    dilated: bool


class Trunk:
    """Organs as the share of each voxel that they fill, (depth, y, x), seen from behind."""

    def __init__(self, random: np.random.Generator, size: int) -> None:
        self.random, self.size = random, size
        along = ((np.arange(size) + 0.5) * FIELD / size).astype("f4")
        depth = ((np.arange(_LAYERS) + 0.5) * _THICKNESS / _LAYERS).astype("f4")
        self._axes = np.ix_(depth, along, along)
        self.millilitres = _THICKNESS / _LAYERS * (FIELD / size) ** 2 / 1000
        self.body = self.ellipsoid((100, 200, 200), (100, 900, random.uniform(150, 175)))

    def ellipsoid(self, centre: ArrayLike, radii: ArrayLike, tilt: float = 0) -> np.ndarray:
        z, y, x = (axis - float(c) for axis, c in zip(self._axes, np.ravel(centre), strict=True))
        cos, sin, (deep, tall, wide) = np.cos(tilt), np.sin(tilt), np.ravel(radii).tolist()
        plane = ((y * cos + x * sin) / tall) ** 2 + ((x * cos - y * sin) / wide) ** 2
        reach = np.sqrt(plane.astype("f4") + (z / deep) ** 2)
        # A soft edge stands in for the voxels that the surface cuts.
        return np.clip(0.5 + (1 - reach) * (min(deep, tall, wide) / 4), 0, 1)

    def organ(
        self, centre: tuple[float, ...], radii: tuple[float, ...], tilt: float = 0
    ) -> np.ndarray:
        """An ellipsoid whose place and size vary from patient to patient."""
        place = centre + self.random.normal(0, 4, 3)
        return self.ellipsoid(place, np.multiply(radii, self.random.uniform(0.9, 1.1)), tilt)

    def kidney_parts(self, kidney: Kidney) -> dict[str, np.ndarray]:
        inward = -np.sign(kidney.centre[2] - FIELD / 2)
        tilt, radii = (
            inward * self.random.uniform(-0.3, -0.1),
            kidney.scale * np.array([24, 55, 29]),
        )
        hilum = kidney.centre + kidney.scale * np.array([4, 5, 15 * inward])
        whole, inner = (self.ellipsoid(kidney.centre, share * radii, tilt) for share in (1, 0.72))
        pelvis = self.ellipsoid(hilum, radii * (0.6 if kidney.dilated else 0.42), tilt)
        drop = (350 - hilum[1]) / 2
        ureter = self.ellipsoid(
            hilum + np.array([25, drop, 14 * inward]), (5, abs(drop) + 5, 4), -0.1 * inward
        )
        return {
            "cortex": (whole - inner) * (1 - pelvis),
            "medulla": inner * (1 - pelvis),
            "pelvis": pelvis,
            "ureter": ureter,
        }

    def camera(self, view: str) -> Callable[[np.ndarray], np.ndarray]:
        """From voxels' activity to an image: attenuated, blurred more with depth, scattered."""
        order = slice(None, None, 1 if view == "posterior" else -1)
        tissue = self.body[order] * np.float32(_THICKNESS / _LAYERS)
        reaching = np.exp(-_ATTENUATION * (np.cumsum(tissue, axis=0) - tissue / 2))
        pixel = FIELD / self.size

        def image(activity: np.ndarray) -> np.ndarray:
            slabs = (activity[order] * reaching).reshape(5, -1, self.size, self.size).sum(axis=1)
            direct = sum(
                gaussian_filter(slab, (3.2 + 0.8 * depth) / pixel, mode="nearest")
                for depth, slab in enumerate(slabs)
            )
            scattered = gaussian_filter(direct, _SCATTER_WIDTH / pixel, mode="nearest")
            return ((1 - _SCATTER) * direct + _SCATTER * scattered)[:, order]

        return image
