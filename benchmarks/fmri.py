"""`st-local` on real scans beside FastICA, its count of sources, and groups beside CanICA."""

import os
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.decomposition import CanICA
from scipy.signal import detrend
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.decomposition import FastICA
from timing import SEED, timed

import kinesep as ks
from kinesep.analysis.scoring import correlations, match

COLOURS = [(0, 0), (0.4, 0), (0.8, 0), (0.3, 1), (0.6, 1.5)]


def matched(truth, found):
    r = np.abs(correlations(*(np.reshape(part, (len(part), -1)) for part in (truth, found))))
    return r[np.arange(len(r)), match(-r)].mean()


def ours(study, count, inside):
    result = ks.separate(study, "st-local", r_max=count, mask=inside)
    return result.images.values[:, inside], result.curves.values


def fastica(study, count, inside, seed=0):
    matrix, ica = study.values[:, inside], FastICA(count, max_iter=1000, random_state=seed)
    return ica.fit_transform((matrix - matrix.mean(axis=0)).T.astype(float)).T, ica.mixing_.T


def task(folder):
    bold, mask = ks.read(folder / "bold.nii.gz"), ks.read_mask(folder / "mask.nii.gz")
    events, rows = ks.read_events(folder / "bold_events.tsv"), []
    for frames in np.arange(len(bold)).reshape(12, -1):
        run = bold[frames].assign_coords(time=bold.time[: len(frames)])
        result = ks.separate(run, "st-local", mask=mask)
        r = ks.task_correlation(result, events)
        best, count = abs(r).argmax("source"), result.sizes["source"]
        # The ROI is what the marked map points at, which an operator would not have.
        roi = ks.roi_curve(run, result.z_maps[best] > 2.5).values
        others = {"FastICA": fastica(run, count, mask.values)[1], "ROI": np.tile(roi, (count, 1))}
        rows.append(
            {"sources": count, "delay": r.delay[best].item(), "st-local": abs(r).max().item()}
            | {"proposed as noise": ks.propose_noise(result).is_noise.sum().item()}
            | {"the task among them": 1 * ks.propose_noise(result).is_noise[best].item()}
            | {
                name: abs(
                    ks.task_correlation(result.assign(curves=result.curves.copy(data=c)), events)
                )
                .max()
                .item()
                for name, c in others.items()
            }
        )
    print(pd.DataFrame({"first run": rows[0], "mean": pd.DataFrame(rows).mean()}).round(3))


def retinotopy(folder):
    """The measures of the notebook."""
    runs = [ks.read(file) for file in sorted(folder.glob("*func*"))]
    places = np.stack([ks.read_map(next(folder.glob(f"*{axis}_pos*"))) for axis in "xy"], -1)
    sectors = KMeans(6, n_init=10, random_state=0).fit_predict(
        places[fitted := places.any(axis=-1)]
    )
    for name, inside in (
        ("all voxels", np.ptp(runs[0].values, axis=0) > 0),
        ("in the mask", fitted),
    ):
        scaled = [run.copy(data=np.zeros(run.shape, "f4")) for run in runs]
        for run, own in zip(runs, scaled, strict=True):
            own.values[:, inside] = zscore(detrend(run.values[:, inside].astype(float), axis=0))
        both = ks.join_runs(scaled)
        curves = [both.values[:, fitted][:, sectors == n].mean(axis=1) for n in range(6)]
        for method, repeats in ((ours, [()]), (fastica, [(seed,) for seed in range(5)])):
            scores = [
                [
                    (
                        matched(curves, method(both, count, inside, *seed)[1]),
                        matched(*(method(run, count, inside, *seed)[0] for run in scaled)),
                    )
                    for seed in repeats
                ]
                for count in (6, 8, 12, 16)
            ]
            print(
                name,
                method.__name__,
                "time course, agreement:",
                np.mean(scores, 1).T.round(2).tolist(),
            )


def counts():
    for colour in COLOURS:
        found = {
            sources: [
                ks.singular_values(
                    ks.phantoms.fmri(rng=seed, sources=max(sources, 1), colour=colour, **options),
                    method="st-local",
                ).suggested_rank.item()
                for seed in range(SEED, SEED + 6)
            ]
            for sources, options in {
                0: {"noise": 1e4, "frames": 1000},
                5: {},
                12: {},
                20: {"shape": (96, 96), "frames": 300},
            }.items()
        }
        print(f"Count, with noise of colour {colour}:", found)


def group(folder, sources=20):
    shape, random = (30, 40, 40), np.random.default_rng(SEED)
    maps = ks.phantoms.fmri(rng=SEED, shape=shape, frames=20, sources=sources).images.values
    inside, files = ks.phantoms.fmri(shape=shape, frames=20).sequence.values[0] > 0, []
    for number in range(20):
        curves = ks.phantoms.fmri(
            rng=SEED + number, shape=(8, 8), frames=150, sources=sources
        ).curves.values
        # Each subject's networks lie a little elsewhere, and are weaker or stronger.
        own = np.array([np.roll(m, random.integers(-1, 2, 3), (0, 1, 2)) for m in maps])
        noise = ks.phantoms.fmri(
            rng=number, shape=shape, frames=150, sources=1, noise=1e4, colour=(0.3, 0.6)
        )
        values = (
            1000
            + noise.sequence.values / 1e4
            + np.tensordot(curves.T * random.uniform(0.5, 1.5, sources), own, 1)
        )
        files.append(folder / f"{number}.nii")
        ks.save(noise.sequence.copy(data=(values * inside).astype("f4")), files[-1])

    def canica(**options):
        mask = nib.Nifti1Image(inside.T.astype("u1"), np.eye(4))
        model = CanICA(
            mask=mask,
            n_components=sources,
            smoothing_fwhm=None,
            threshold=None,
            random_state=0,
            **options,
        )
        return model.fit(list(map(str, files))).components_img_.get_fdata().T

    jobs = {
        "separate_group": lambda: ks.separate_group(files, r_max=sources).images.values,
        "CanICA, one start": lambda: canica(n_init=1),
        "CanICA, ten starts as by default": canica,
    }
    ks.warm_up("st-local")
    for name, job in jobs.items():
        seconds, found = timed(job)
        tracemalloc.start()
        job()
        memory = tracemalloc.get_traced_memory()[1] / files[0].stat().st_size
        tracemalloc.stop()
        r = matched(maps[:, inside], found[:, inside])
        print(f"{name}: {seconds:.1f} s, map r {r:.3f}, memory of {memory:.1f} sessions")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if data := os.environ.get("KINESEP_DATA"):
        task(Path(data, "fmri-task"))
        retinotopy(Path(data, "fmri-retinotopy"))
    counts()
    with tempfile.TemporaryDirectory() as scratch:
        group(Path(scratch))
