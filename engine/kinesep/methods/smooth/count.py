"""Whether a source on trial has earned its place.

A structure whose curve is nearly a combination of the others' has no singular value to show for
itself; an obstructed renal pelvis is often one. So a short fit tries one source more.
"""

import numpy as np

from kinesep.methods.bayes.factors import CurveMoments
from kinesep.methods.smooth.local_images import LocalImages
from kinesep.numerics.rows import cosines

# The cosine above which two images are one source that was split.
_SAME_IMAGE = 0.65
# The least peak of a source that is not noise, in units of a block's noise.
_FAINTEST = 15.0


def all_distinct(images: LocalImages, curves: CurveMoments) -> bool:
    """Whether each source is bright and has a place of its own."""
    shapes = images.coarse.blur(np.maximum(images.mean, 0) * images.coarse.gains)
    peaks = shapes.max(axis=1) * np.linalg.norm(curves.mean, axis=1)
    closest = np.triu(cosines(shapes, shapes), 1).max()
    return bool(peaks.min() > _FAINTEST and closest < _SAME_IMAGE)
