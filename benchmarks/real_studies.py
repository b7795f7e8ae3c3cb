"""The default fit of every real tracer study, beside a plain ROI. Needs KINESEP_DATA."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import kinesep as ks

# For each study, how it is read, and the (rows, columns) of a ROI over blood where it shows any.
STUDIES = {
    "hepatobiliary/anterior.dcm": ({}, np.s_[32:44, 58:74]),
    "hepatobiliary/posterior.dcm": ({}, np.s_[32:44, 54:70]),
    "hepatobiliary/second-anterior.dcm": ({}, np.s_[32:44, 58:74]),
    "mr-first-pass/kidneys-breathing.zip": ({}, np.s_[40:100, 272:288]),
    "mr-first-pass/heart-rest.zip": ({}, np.s_[128:136, 104:112]),
    "dce-breast": ({"variable": "DCEdata"}, np.s_[118:130, 166:178]),
    "pet-slice": ({"frame_shape": (93, 95), "time_units": "min"}, None),
    "cardiac-first-pass": ({"variable": "Y", "frame_shape": "18x27"}, None),
    "spect-phantom": ({}, None),
}


def measure(path, answers, roi):
    study = ks.read(path, **answers)
    result = ks.separate(study)
    found = result.input_function
    row = {"sources": result.sizes["source"], "input": found.attrs["kind"]}
    row["misfit"] = ks.residuals(study, result).misfit.item()
    if roi:
        curve = (study - result.get("baseline", 0)).values[:, *roi].mean(axis=(1, 2))
        late = slice(len(curve) // 2, None)
        row["r with ROI"] = np.corrcoef(found, curve)[0, 1]
        row["late level"] = found.values[late].mean()
        row["ROI's"] = curve[late].mean() / curve.max()
    return row


if folder := os.environ.get("KINESEP_DATA"):
    warnings.simplefilter("ignore")
    rows = {name: measure(Path(folder, name), *how) for name, how in STUDIES.items()}
    print(pd.DataFrame.from_dict(rows, "index").round(2).to_string())
