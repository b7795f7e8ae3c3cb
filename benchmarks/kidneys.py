"""Renal quantities on renograms that break the model, beside the conventional ROIs'."""

import argparse
import time

import numpy as np
import pandas as pd
import xarray as xr
from timing import SEED

import kinesep as ks

ODD = ({"left_share": 0.1}, {"anatomy": "high"}, {"vein": True, "injection": 15.0})
DIURETIC = {"furosemide": 900.0, "durations": (10.0,) * 212}


def true_table(study, **options):
    """The same formulas on the true curves, and the transit time that was planted."""
    kidney = (study.parenchyma + study.pelvis).expand_dims(approach=["separated"])
    blood = study.input_function.expand_dims(approach=["separated"])
    curves = xr.Dataset({"kidney": kidney, "blood": blood, "parenchyma": study.parenchyma})
    table = ks.renal_table(curves, **options).set_index(["quantity", "side"]).value
    for side in study.side.values:
        table["Mean transit time, parenchyma", side] = study.transit_time.sel(side=side).item() / 60
    return table


def curve_error(found, true):
    return float(((found / found.max("time") - true / true.max("time")) ** 2).mean())


def measure(seed, **options):
    study = ks.phantoms.renal_patient(seed, obstructed=seed % 3 == 2, **options)
    result, timing = ks.separate(study), {"furosemide": options.get("furosemide")}
    boxes, start = ks.find_kidneys(result, study), time.perf_counter()
    curves = ks.renal_curves(study, result, boxes)
    table = ks.renal_table(curves, **timing)
    row = {"seconds": time.perf_counter() - start}
    truth = true_table(study, time_zero=curves.time_zero, **timing)
    table["true"] = truth[list(zip(table.quantity, table.side, strict=True))].to_numpy()
    table["obstructed"] = table.side == study.obstructed
    whole = study.parenchyma + study.pelvis
    return table, row | {
        "parenchyma": curve_error(curves.parenchyma, study.parenchyma),
        "outer ROI": curve_error(curves.outer, study.parenchyma),
        "kidney": curve_error(curves.kidney[0], whole),
        "kidney ROI": curve_error(curves.kidney[1], whole),
        "input": curve_error(curves.blood[0], study.input_function),
        "heart ROI": curve_error(curves.blood[1], study.input_function),
    }


def errors(tables):
    table = pd.concat(tables).dropna(subset=["value", "true"])
    table["error"] = (table.value - table.true).abs()
    table["percent"] = 100 * table.error / table.true.abs()
    table["obstructed percent"] = table.percent.where(table.obstructed)
    table["covered"] = table.error <= table.uncertainty
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=24)
    seeds = np.arange(parser.parse_args().studies) + SEED
    sets = {
        "Usual": [measure(seed) for seed in seeds],
        "Weak, under the liver, or with a vein": [measure(s, **ODD[s // 3 % 3]) for s in seeds[:9]],
        "With furosemide": [measure(seed, **DIURETIC) for seed in seeds[:9]],
    }
    for name, measured in sets.items():
        tables, rows = zip(*measured, strict=True)
        shown = ["error", "percent", "obstructed percent", "covered"]
        means = errors(tables).groupby(["quantity", "approach"], sort=False)[shown].mean()
        print(name, means.unstack().round(2).to_string(), sep="\n")
        print(pd.DataFrame(rows).agg(["mean", "median"]).round(4).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
