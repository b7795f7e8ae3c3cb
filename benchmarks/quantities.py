"""Errors of the reported numbers, and of unequal frames, on fresh phantoms."""

import numpy as np
from timing import SEED

import kinesep as ks

SEEDS = range(SEED, SEED + 24)
SHARES = (0.5, 0.4, 0.7, 0.2, 0.9, 0.6, 0.3, 0.8, 0.1)

splits, transits = [], []
for index, seed in enumerate(SEEDS):
    share = SHARES[index % len(SHARES)]
    phantom = ks.phantoms.renogram(
        "obstructed" if index % 4 == 3 else "normal", seed, left_share=share
    )
    table = ks.renal_table(ks.renal_curves(phantom, ks.separate(phantom)))
    rows = table[table.quantity.str.startswith("Split") & (table.side == "left")]
    splits.append(abs(rows.set_index(["approach", "quantity"]).value - 100 * share))
    transit = table[table.quantity == "Mean transit time, parenchyma"].value
    transits += list(abs(60 * transit / phantom.transit_time - 1))
for (approach, quantity), error in zip(splits[0].index, np.nanmean(splits, axis=0), strict=True):
    print(f"{quantity}, {approach}: mean error {error:.2f} points")
missing = np.isnan(transits).sum()
print(f"Parenchymal transit time: mean error {np.nanmean(transits):.1%}, {missing} not given")

for trapping, plot, name in ((True, ks.patlak, "ki"), (False, ks.logan, "vt")):
    errors = []
    for seed in SEEDS[:8]:
        phantom = ks.phantoms.pet(seed, trapping=trapping)
        result = ks.separate(phantom)
        blood = ks.scale_input(result, phantom.blood.rename(sample_time="time")[[300, 600, 1200]])
        grey = phantom.images.sel(source="grey matter") > 0.97
        found = plot(ks.fitted(result), blood, 1500)[name].where(grey).median()
        errors.append(abs(found / phantom[name].sel(source="grey matter") - 1))
    print(f"Grey matter {name} from a scaled input: mean error {np.mean(errors):.1%}")

for method in ("smooth-dc", "s-bss-vecdc", "s-bss-dc"):
    equal, unequal = (
        np.mean([ks.score(ks.separate(p, method, r_max=5), p).mse[0] for p in phantoms])
        for durations in (np.full(102, 10), np.repeat([2, 15, 60], [30, 40, 6]))
        if (
            phantoms := [ks.phantoms.renogram(rng=seed, durations=durations) for seed in SEEDS[:10]]
        )
    )
    print(f"{method}: parenchyma error {equal:.5f} on equal frames, {unequal:.5f} on unequal ones")
