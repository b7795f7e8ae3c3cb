"""The default method on a whole PET volume beside NMF, and how its cost grows."""

import tracemalloc
import warnings

import numpy as np
from inputs import PET_FRAMES, STUDIES, VOLUME
from peers import nmf
from timing import SEED, best_seconds, timed

import kinesep as ks

warnings.simplefilter("ignore")
ks.warm_up()
phantom = STUDIES[VOLUME]()
ours = best_seconds(ks.separate, phantom, repeats=2)
tracemalloc.start()
error = ks.score(ks.separate(phantom), phantom).mse.mean()
memory = tracemalloc.get_traced_memory()[1] / phantom.sequence.nbytes
tracemalloc.stop()
print(
    f"128 x 128 x 90 x 40: {ours:.1f} s, error {error:.4f}, adds {memory:.2f} x the data's memory"
)

peer, curves = timed(nmf, phantom.sequence, 4)
print(f"NMF at the true rank: {peer:.1f} s, error {ks.score(curves, phantom).mse.mean():.4f}")

tenth = best_seconds(ks.separate, ks.phantoms.pet(SEED, shape=(42, 59, 59), durations=PET_FRAMES))
print(
    f"A tenth of the voxels: {tenth:.2f} s, so ten times the voxels cost {ours / tenth:.1f} times"
)
few, many = (
    best_seconds(ks.separate, ks.phantoms.renogram(rng=SEED, durations=np.full(n, 1200 / n)))
    for n in (120, 1200)
)
print(f"128 x 128 x 120: {few:.2f} s; ten times the frames cost {many / few:.1f} times")
