"""Motion correction and two views, against planted truth; and beside mdreg, if installed."""

import argparse
import importlib.util
import os
from pathlib import Path

import numpy as np
import pandas as pd
from kidneys import curve_error
from scipy import ndimage
from timing import SEED, timed

import kinesep as ks

MOVING = {"slide": 3, "creep": 2, "turn": 1}
patient = ks.phantoms.renal_patient


def errors(study, **options):
    result = ks.separate(study, **options)
    curves = ks.renal_curves(study, result)
    table = ks.renal_table(curves).query("approach == 'separated'").set_index("quantity").value
    transit = 60 * table["Mean transit time, parenchyma"].to_numpy()
    return {
        "path (pixels)": path_error(result, study["shift"].values),
        "all curves": float(ks.score(result, study).mse.mean()),
        "input": curve_error(result.input_function, study.input_function),
        "parenchyma": curve_error(curves.parenchyma, study.parenchyma),
        "transit (%)": 100 * np.abs(transit / study.transit_time.values - 1).mean(),
        "split (points)": abs(
            table["Split function, integral"].iloc[0] - 100 * counted_share(study)
        ),
    }


def counted_share(study):
    uptake = (study.parenchyma + study.pelvis).sel(time=slice(60, 120)).sum("time")
    return float(uptake[0] / uptake.sum())


def path_error(result, true):
    return float(np.sqrt(((result["shift"].values - true) ** 2).sum(axis=1).mean()))


def early_slides(seeds):
    for frame in (2, 3, 4, 6, 9):
        found = 0
        for seed in seeds:
            study, true = patient(seed).sequence.copy(), np.zeros((120, 2))
            study.values[frame:] = ndimage.shift(
                study.values[frame:], (0, 3, 0), order=0, mode="nearest"
            )
            true[frame:, 0] = 3
            found += path_error(ks.separate(study), true) < 1
        print(f"A slide at {10 * frame} s: found within a pixel in {found} of {len(seeds)}")


def speeds():
    for label, motion in (("still", {}), ("moving", MOVING)):
        study = patient(SEED, durations=[10.0] * 180, **motion).sequence
        whole = min(timed(ks.separate, study)[0] for _ in range(5))
        still = ks.corrected(study, ks.separate(study))
        fit = min(timed(ks.separate, still, motion="none")[0] for _ in range(5))
        print(f"128 x 128 x 180, {label}: the fit {fit:.3f} s, motion {whole - fit:.3f} s")


def splits(seeds):
    rows = []
    for seed in seeds:
        study = patient(seed, view="both", deeper=30 * (-1) ** seed, obstructed=seed % 3 == 2)
        table = ks.renal_table(ks.renal_curves(study, ks.separate(study)))
        table = table[(table.side == "left") & table.quantity.str.contains("integral|geometric")]
        error = (table.value - 100 * study.left_share).abs()
        rows.append(table.assign(error=error, covered=error <= table.uncertainty))
    print(pd.concat(rows).groupby(["quantity", "approach"])[["error", "covered"]].mean().round(2))


def edge_agreement(frames):
    """The mean correlation of the edges' directions between frames, which neither optimises."""
    slopes = np.array(
        [ndimage.gaussian_filter(frames, (0, 1.5, 1.5), order=o) for o in np.eye(3, dtype=int)[1:]]
    )
    squares = (slopes**2).sum(axis=0)
    directions = (slopes / np.sqrt(squares + np.quantile(squares, 0.6))).swapaxes(0, 1)
    return np.corrcoef(directions.reshape(len(frames), -1))[np.triu_indices(len(frames), 1)].mean()


def breathing(path):
    study = ks.read(path)
    seconds, result = timed(ks.separate, study)
    print(f"As read: {edge_agreement(study.values):.3f}")
    agreement = edge_agreement(ks.corrected(study, result).values)
    print(f"Kinesep, with the fit: {agreement:.3f} in {seconds:.1f} s")
    if importlib.util.find_spec("mdreg"):
        import mdreg

        seconds, (moved, *_) = timed(mdreg.fit, np.moveaxis(study.values, 0, -1).astype(float))
        print(f"mdreg: {edge_agreement(np.moveaxis(moved, -1, 0)):.3f} in {seconds:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=18)
    seeds = range(SEED, SEED + parser.parse_args().studies)
    rows = {"still": [], "moving": [], "moving, not corrected": []}
    for seed in seeds:
        moving = patient(seed, obstructed=seed % 3 == 2, **MOVING)
        rows["still"].append(errors(patient(seed, obstructed=seed % 3 == 2)))
        rows["moving"].append(errors(moving))
        rows["moving, not corrected"].append(errors(moving, motion="none"))
    print(pd.DataFrame({name: pd.DataFrame(found).mean() for name, found in rows.items()}).round(4))
    early_slides(seeds[:6])
    splits(seeds[:12])
    speeds()
    if folder := os.environ.get("KINESEP_DATA"):
        breathing(Path(folder, "mr-first-pass", "kidneys-breathing.zip"))


if __name__ == "__main__":
    main()
