"""Curve error of every tracer method of NMF, and of ROIs drawn on the true images.

Sets that need third-party data are left out unless KINESEP_DATA names its folder.
"""

import argparse
import os
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import xarray as xr
from peers import nmf
from timing import SEED

import kinesep as ks

TRACER_METHODS = [name for name, method in ks.METHODS.items() if not method.signed]
CONDITIONS = ("normal", "unequal", "obstructed")


def phantom_sets(seeds):
    renogram, patient = ks.phantoms.renogram, ks.phantoms.renal_patient
    yield "Renal patients", [patient(seed, obstructed=seed % 3 == 2) for seed in seeds]
    yield "With a vein", [patient(seed, vein=True, injection=seed % 30) for seed in seeds]
    yield "PET patients", [ks.phantoms.pet_patient(seed) for seed in seeds]
    yield "DCE patients", [ks.phantoms.dce_patient(seed) for seed in seeds]
    yield "With breathing", [ks.phantoms.dce_patient(seed, breathing=1) for seed in seeds[:3]]
    yield "Three discs", [ks.phantoms.three_discs(seed) for seed in seeds]
    for counts in (10, 40, 160):
        studies = [renogram(CONDITIONS[seed % 3], seed, counts=counts) for seed in seeds]
        yield f"Renograms, {counts} counts", studies
    yield "Renograms, blood 15 s late", [renogram(rng=seed, delay=15) for seed in seeds[:3]]
    yield "Renograms, 1 pixel of motion", [renogram(rng=seed, motion=1) for seed in seeds[:3]]


def third_party_sets(folder, seeds):
    table = folder / "pet-curves" / "pbr28_blooddata.csv"
    scans = pd.read_csv(table)["PET"].unique()
    bloods = [ks.read_blood(table, scan=scans[seed % len(scans)]).Cbl_dispcorr for seed in seeds]
    yield (
        "PET, real inputs",
        [
            ks.phantoms.pet(seed, input_function=blood)
            for seed, blood in zip(seeds, bloods, strict=True)
        ],
    )
    with zipfile.ZipFile(folder / "dce-renal-curves" / "KRUK.dmr.zip") as archive:
        curves = pd.read_csv(archive.open("rois.csv"), header=None, skiprows=3).to_numpy()
    studies = []
    for seed in seeds:
        times, aorta = curves[:, 4 * (seed % (curves.shape[1] // 4)) :][:, :2].T
        known = np.isfinite(times + aorta)
        enhancement = xr.DataArray(aorta[known] - aorta[:3].mean(), {"time": times[known]})
        # The bolus is put at 40 s, after a stretch of baseline.
        enhancement["time"] = enhancement.time - enhancement.idxmax() + 40
        studies.append(
            ks.phantoms.dce(seed, input_function=enhancement.where(enhancement.time > 20, 0))
        )
    yield "DCE, real inputs", studies
    studies = []
    for file in sorted((folder / "renal-simulated").glob("*.mat")):
        stored = scipy.io.loadmat(file)
        variables = {
            "sequence": ks.read(file, variable="Y"),
            "curves": (("source", "time"), stored["F_GT"]),
            "regions": (("y", "x", "source"), stored["M"]),
        }
        studies.append(xr.Dataset(variables))
    yield "RUDUR's kidneys", studies


def coverage(result, study):
    """The share of the true curves, at their best scale, within two standard deviations."""
    found = result.sel(source=ks.score(result, study).match.values)
    curves, truth = found.curves.values, study.curves.values
    truth = truth * ((curves * truth).sum(axis=1) / (truth**2).sum(axis=1))[:, None]
    fitted = found.curves_std.values.any(axis=0)
    return (np.abs(curves - truth) <= 2 * found.curves_std.values)[:, fitted].mean()


def measure(study, methods):
    """Methods of fixed rank are told the true one; the papers' others start from six."""
    rank, row = study.sizes["source"], {}
    for method in methods:
        most = {"cam-cm": rank, "smooth-dc": None}.get(method, 6)
        try:
            result = ks.separate(study, method, r_max=most)
        except ks.InputError as refusal:
            print(f"{method}: {refusal}")
            continue
        row[method] = float(ks.score(result, study).mse.mean())
        if method == "smooth-dc":
            row |= {
                "found": result.sizes["source"],
                "true": rank,
                "coverage": coverage(result, study),
            }
            if "input_function" in study:
                row["input"] = float(((result.input_function - study.input_function) ** 2).mean())
    row["NMF"] = float(
        ks.score(nmf(study.sequence - study.get("baseline", 0), rank), study).mse.mean()
    )
    if "regions" in study:
        regions = study["regions"] > 0
    else:
        regions = study.images > 0.5 * study.images.max(["y", "x"])
    means = (study.sequence - study.get("baseline", 0)).where(regions).mean(["y", "x"])
    row["ROI"] = float(ks.score(means.transpose("source", "time").values, study).mse.mean())
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=9)
    parser.add_argument("--methods", nargs="+", default=TRACER_METHODS)
    arguments = parser.parse_args()
    seeds = range(SEED, SEED + arguments.studies)
    warnings.simplefilter("ignore")
    sets = list(phantom_sets(seeds))
    if folder := os.environ.get("KINESEP_DATA"):
        sets += third_party_sets(Path(folder), seeds)
    rows = {}
    for name, studies in sets:
        table = pd.DataFrame(measure(study, arguments.methods) for study in studies)
        surplus = table.pop("found") - table.pop("true")
        counts = {"right": (surplus == 0).sum(), "more": (surplus > 0).sum(), "of": len(table)}
        rows[name] = table.mean().to_dict() | counts
    print(pd.DataFrame(rows).T.to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
