"""S-BSS-vecDC against the plain NumPy transcription, for equal numbers of iterations."""

from threadpoolctl import threadpool_limits
from timing import SEED, best_seconds

import kinesep as ks
import oracle

RANK, ITERATIONS = 6, 100

ks.warm_up("s-bss-vecdc")
print("frames  Kinesep ms/iteration  NumPy ms/iteration  speed-up")
for frames in (36, 180):
    # The floor of counts keeps every pixel in the fit, so both sides do the same work.
    sequence = ks.phantoms.renogram(rng=SEED, frames=frames).sequence
    sequence[-1] += 0.1
    matrix = sequence.values.reshape(frames, -1).T.astype(float, order="C")
    fixed = {"r_max": RANK, "r_min": RANK, "max_iter": ITERATIONS, "tol": 0, "scaling": "none"}
    ours = best_seconds(ks.separate, sequence, "s-bss-vecdc", **fixed) / ITERATIONS
    # NumPy's and SciPy's BLAS threads get in each other's way, so the baseline has its pick.
    plain = float("inf")
    for threads in (1, None):
        with threadpool_limits(threads):
            seconds = best_seconds(oracle.fit, matrix / matrix.max(), RANK, ITERATIONS, repeats=2)
        plain = min(plain, seconds / ITERATIONS)
    print(f"{frames:6}  {ours * 1e3:20.2f}  {plain * 1e3:18.1f}  {plain / ours:8.1f}")
