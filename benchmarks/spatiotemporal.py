"""`st-local` against FastICA at its fastest, on 60,000 voxels x 300 volumes."""

import tracemalloc

import numpy as np
from peers import fastica
from timing import SEED, timed

import kinesep as ks
from kinesep.analysis.scoring import correlations, match

SHAPE, FRAMES, SEEDS = (30, 40, 50), 300, range(SEED, SEED + 5)


def ours(sequence, count, **options):
    return ks.separate(sequence, "st-local", r_max=count, **options).images.values


def accuracy(maps, truth):
    r = np.abs(correlations(*(part.reshape(len(part), -1) for part in (truth, maps))))
    return r[np.arange(len(r)), match(-r)].mean()


ks.warm_up("st-local")
print(" K  st-local s  FastICA s  st-local r  FastICA r  new weight s  added memory / data")
for count in (20, 40):
    rows = []
    for seed in SEEDS:
        # Each study is new, so nothing is cached.
        phantom = ks.phantoms.fmri(
            rng=seed, shape=SHAPE, frames=FRAMES, sources=count, noise=0.25, head=False
        )
        runs = [timed(job, phantom.sequence, count) for job in (ours, fastica)]
        again, _ = timed(ours, phantom.sequence, count, temporal_weight=0.4)
        shifted = phantom.sequence + 1
        tracemalloc.start()
        ours(shifted, count)
        memory = tracemalloc.get_traced_memory()[1] / shifted.nbytes
        tracemalloc.stop()
        scores = [accuracy(maps, phantom.images.values) for _, maps in runs]
        rows.append([runs[0][0], runs[1][0], *scores, again, memory])
    print(f"{count:2}", *(f"{value:10.3f}" for value in np.median(rows, axis=0)))
