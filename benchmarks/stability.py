"""Whether stability ranks true sources above those of a fit that was forced to keep too many."""

import warnings
from itertools import product

import numpy as np
from timing import SEED

import kinesep as ks
from kinesep.analysis.alignment import likeness
from kinesep.analysis.scoring import match

PHANTOMS = {
    "Three discs": ks.phantoms.three_discs,
    "Renograms": ks.phantoms.renogram,
    "PET": ks.phantoms.pet,
    "DCE": ks.phantoms.dce,
    "fMRI": ks.phantoms.fmri,
}

warnings.simplefilter("ignore")
for name, make in PHANTOMS.items():
    pairs = []
    for seed, surplus in product(range(SEED, SEED + 5), (1, 2)):
        study = make(rng=seed)
        count = study.sizes["source"] + surplus
        options = {"method": "st-local"} if name == "fMRI" else {"r_min": count}
        result = ks.separate(study, r_max=count, **options)
        scores = ks.stability(study, result).values
        true = match(-likeness(study.assign(mask=result.mask), result))
        pairs.append(scores[true, None] > np.delete(scores, true))
    share = np.concatenate(pairs, axis=None).mean()
    perfect = sum(map(np.all, pairs))
    print(
        f"{name}: {share:.0%} of pairs in order, and all of them in {perfect} of {len(pairs)} fits"
    )
