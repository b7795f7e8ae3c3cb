"""Errors of Ki and VT, and of unequal frames, on fresh phantoms."""

import numpy as np
from timing import SEED

import kinesep as ks

SEEDS = range(SEED, SEED + 10)

for trapping, plot, name in ((True, ks.patlak, "ki"), (False, ks.logan, "vt")):
    errors = []
    for seed in SEEDS[:8]:
        phantom = ks.phantoms.pet(seed, trapping=trapping)
        result = ks.separate(phantom)
        blood = ks.scale_input(result, phantom.blood.rename(sample_time="time")[[300, 600, 1200]])
        grey = phantom.images.sel(source="grey matter") > 0.97
        found = plot(ks.fitted(result, motion=False), blood, 1500)[name].where(grey).median()
        errors.append(abs(found / phantom[name].sel(source="grey matter") - 1))
    print(f"Grey matter {name} from a scaled input: mean error {np.mean(errors):.1%}")

for method in ("smooth-dc", "s-bss-vecdc", "s-bss-dc"):
    equal, unequal = (
        np.mean([ks.score(ks.separate(p, method, r_max=5), p).mse[0] for p in phantoms])
        for durations in (np.full(102, 10), np.repeat([2, 15, 60], [30, 40, 6]))
        if (phantoms := [ks.phantoms.renogram(rng=seed, durations=durations) for seed in SEEDS])
    )
    print(f"{method}: parenchyma error {equal:.5f} on equal frames, {unequal:.5f} on unequal ones")
