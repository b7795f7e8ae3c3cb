"""Maps of kinetic models: their error on model-breaking phantoms, and their speed beside peers."""

import importlib.util

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import binary_erosion, gaussian_filter
from scipy.optimize import curve_fit
from scipy.signal import lfilter
from timing import SEED, best_seconds

import kinesep as ks


def errors(found, truth, regions):
    """The root mean square over the first region and the bias in each, in % of the true mean."""
    difference = np.nan_to_num(np.asarray(found)) - (truth := np.asarray(truth))
    whole = next(iter(regions.values()))
    return {"error": 100 * np.sqrt((difference[whole] ** 2).mean()) / truth[whole].mean()} | {
        f"bias, {name}": 100 * difference[own].mean() / truth[own].mean()
        for name, own in regions.items()
    }


def maps(seed, noise):
    study = ks.phantoms.pet_patient(seed, noise=noise)
    result, blood = ks.separate(study), study.blood.rename(sample_time="time")
    brain = study.images.sel(source=["grey matter", "white matter", "tumour"]).sum("source") > 0.5
    regions = {"all": brain.values, "lesion": study.images.sel(source="tumour").values > 0.5}
    quiet = ks.patlak(ks.phantoms.pet_patient(seed, noise=0).sequence, blood).ki
    raw = ks.patlak(study.sequence, blood).ki
    separated = ks.pet_kinetics(result, "Patlak", blood=blood).maps.Ki
    yield from compared("Patlak Ki", study.ki, regions, quiet, raw, separated=separated)

    study, silent = (ks.phantoms.dce_patient(seed, quantitative=True, noise=n) for n in (noise, 0))
    result = ks.separate(study, t1=1.2)
    tissue = study.images.sel(source=["rim", "core", "tissue"]).sum("source").values > 0.95
    # The fat at the skin has another T1 than the one that is given.
    tissue &= binary_erosion(study.baseline.values < 160, iterations=2)
    regions = {"all": tissue, "lesion": study.images.sel(source="rim").values > 0.5}
    quiet, raw = (
        ks.tofts(ks.concentration(s.sequence, 1.2, result.options["arrival"]), study.plasma).ktrans
        for s in (silent, study)
    )
    separated = {
        name: ks.dce_kinetics(study, result, blood_t1=1.5, plasma=given).maps.Ktrans
        for name, given in (("separated", study.plasma), ("separated, blind input", "blind"))
    }
    yield from compared("Ktrans", study.ktrans, regions, quiet, raw, **separated)


def compared(name, truth, regions, quiet, raw, **others):
    blurred = gaussian_filter(raw.fillna(0), 1)
    for source, found in {"no noise": quiet, "raw": raw, "raw, blurred": blurred, **others}.items():
        yield {"map": name, "from": source, **errors(found, truth, regions)}


def speed():
    study = ks.phantoms.dce_patient(SEED, quantitative=True)
    image, plasma = ks.concentration(study.sequence, 1.2, 5), study.plasma.assign_attrs(units="mM")
    image = image.fillna(0)
    times, step = image.time.values, 4 / 60
    print(f"Tofts, 96 x 96 x 70: {best_seconds(ks.tofts, image, plasma):.3f} s")
    some = image.values[:, 24:72:4, 24:72:4].reshape(len(image), -1).T.astype(float)

    def model(_, ktrans, kep, vp):
        return vp * plasma.values + lfilter(
            [ktrans * step / 2] * 2, [1, -np.exp(-kep * step)], plasma.values
        )

    def loop():
        for curve in some:
            curve_fit(model, times, curve, [0.1, 0.5, 0.02], bounds=(0, 20), maxfev=10_000)

    scale = image[0].size / len(some)
    print(f"curve_fit, scaled up from {len(some)} pixels: {scale * best_seconds(loop):.1f} s")
    if importlib.util.find_spec("dcmri"):
        import dcmri

        signal = study.sequence.values[:, 24:72:8, 24:72:8].reshape(len(image), -1).T.astype(float)
        peer = dcmri.TissueArray(
            (len(signal),),
            "HF",
            ca=plasma.values / 1000,
            t=times,
            n0=5,
            TR=0.004,
            FA=15,
            parallel=False,
        )
        seconds = best_seconds(peer.train, times, signal) * image[0].size / len(signal)
        print(f"dcmri's extended Tofts, scaled up from {len(signal)} pixels: {seconds:.0f} s")
        pixels = image.values.reshape(len(image), -1).astype(float)
        seconds = best_seconds(dcmri.deconv, pixels, plasma.values, dt=4.0)
        print(f"dcmri's model-free deconvolution, which gives no Tofts values: {seconds:.3f} s")
    volume = ks.phantoms.pet(shape=(90, 128, 128), trapping=False, rng=SEED)
    reference = xr.DataArray(volume.curves.sel(source="grey matter")).assign_attrs(
        volume.sequence.attrs
    )
    print(f"SRTM, 128 x 128 x 90: {best_seconds(ks.srtm, volume.sequence, reference):.1f} s")


if __name__ == "__main__":
    rows = [
        {"noise": noise, **row}
        for noise in (1, 2.5)
        for seed in range(SEED, SEED + 6)
        for row in maps(seed, noise)
    ]
    print(pd.DataFrame(rows).groupby(["map", "noise", "from"]).mean().round(1))
    speed()
