"""Kinetic models, beside differential equations, SciPy's fits and OSIPI's test vectors."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.integrate import cumulative_trapezoid, solve_ivp
from scipy.io import loadmat
from scipy.optimize import least_squares
from scipy.signal import lfilter

import kinesep as ks
from kinesep.cli.run import main

LENGTHS = np.repeat([10.0, 30, 120, 300], [8, 6, 5, 15])
ENDS = np.cumsum(LENGTHS)
FINE = np.arange(0, ENDS[-1] + 1, 0.5)


def sampled(times, values, units="kBq/ml"):
    return xr.DataArray(np.asarray(values, float), {"time": times}, "time", attrs={"units": units})


def framed(fine):
    total = cumulative_trapezoid(fine, FINE, initial=0)
    means = np.diff(np.interp([0, *ENDS], FINE, total)) / LENGTHS
    return sampled(ENDS - LENGTHS / 2, means).assign_coords(frame_duration=("time", LENGTHS))


def bolus(seconds):
    minutes = np.maximum(seconds - 15, 0) / 60
    return 600 * minutes * np.exp(-4 * minutes) + 9 * (
        np.exp(-0.03 * minutes) - np.exp(-4 * minutes)
    )


def tissue(k1, k2, k3=0.0, k4=0.0, vb=0.0, delay=0):
    def change(t, c):
        bound = k3 * c[0] - k4 * c[1]
        return np.array([k1 * bolus(t - delay) - k2 * c[0] - bound, bound]) / 60

    held = solve_ivp(change, FINE[[0, -1]], [0, 0], t_eval=FINE, rtol=1e-8, max_step=5).y.sum(
        axis=0
    )
    return framed((1 - vb) * held + vb * bolus(FINE - delay))


PLASMA = sampled(FINE, bolus(FINE))


@pytest.mark.parametrize(
    "planted",
    [
        {"k1": 0.3, "k2": 0.08, "vb": 0.04},
        {"k1": 0.05, "k2": 0.6, "vb": 0.1},
        {"k1": 0.12, "k2": 0.15, "k3": 0.06, "k4": 0.03, "vb": 0.05},
        {"k1": 0.4, "k2": 0.3, "k3": 0.1, "k4": 0.08, "vb": 0.03},
    ],
)
@pytest.mark.parametrize("delay", [0, 11])
def test_planted_rates_come_back(planted, delay):
    model = ks.two_tissue if "k3" in planted else ks.one_tissue
    found = model(tissue(**planted, delay=delay), PLASMA, delay="fit" if delay else 0)
    assert {name: found[name].item() for name in planted} == pytest.approx(planted, rel=0.02)
    assert float(found.get("delay", 0)) == delay


def test_reference_models_and_a_trapped_tracer():
    reference, target = tissue(0.2, 0.15), tissue(0.24, 0.18 / 2.5)
    found = ks.srtm(target, reference)
    assert [found.bp, found.r1, found.k2] == pytest.approx([1.5, 1.2, 0.18], rel=0.02)
    assert ks.reference_logan(target, reference, 2400).dvr == pytest.approx(2.5, rel=0.03)
    late = ENDS[-1] - 1200 < ENDS
    ratio = ks.suvr(target, reference, (ENDS[-1] - 1200, ENDS[-1])).suvr
    assert ratio == pytest.approx(float(target[late].mean() / reference[late].mean()))
    trapped = ks.two_tissue(tissue(0.1, 0.15, 0.05), PLASMA)
    assert trapped.ki == pytest.approx(0.025, rel=0.02)
    assert np.isnan(trapped.vt)


def test_standard_errors_match_the_scatter_and_pixels_match_curves():
    clean = tissue(0.3, 0.08, vb=0.04)
    noise = np.random.default_rng(0).normal(size=(len(clean), 400)) * 3 / np.sqrt(LENGTHS)[:, None]
    noisy = clean.expand_dims(copy=400, axis=1)
    found = ks.one_tissue(noisy := noisy.copy(data=noisy.values + noise), PLASMA)
    for name in ("k1", "k2", "vb"):
        assert found[f"{name}_std"].mean() == pytest.approx(float(found[name].std()), rel=0.2)
    np.testing.assert_array_equal(
        ks.one_tissue(noisy.expand_dims("x", 2), PLASMA).vt[:, 0], found.vt
    )


@pytest.mark.parametrize(
    ("plasma", "said"),
    [
        (PLASMA.drop_attrs(), "state the units"),
        (PLASMA.assign_attrs(units="relative"), "not scaled"),
        (PLASMA.assign_attrs(kind="common"), "no blood"),
        (PLASMA[2000:], "too long after"),
    ],
)
def test_what_is_missing_is_said(plasma, said):
    found = ks.one_tissue(tissue(0.3, 0.08), plasma)
    assert np.isnan(found.vt)
    assert said in found.vt.reason


def numbers(text):
    return np.array(text.split(), float)


def test_osipis_vectors(data_dir):
    for row in pd.read_csv(
        data_dir / "dce-reference" / "dce_DRO_data_extended_tofts.csv"
    ).itertuples():
        curves = (
            sampled(numbers(t), numbers(c), "mM") for t, c in ((row.t, row.C), (row.ta, row.ca))
        )
        found = ks.tofts(*curves)
        assert abs(found.ktrans - row.Ktrans) <= 0.005 + 0.1 * row.Ktrans, row.label
        assert abs(found.ve - row.ve) <= 0.05
        assert abs(found.vp - row.vp) <= 0.025
    for row in pd.read_csv(data_dir / "dce-reference" / "SI2Conc_data.csv").itertuples():
        signal = sampled(np.arange(len(numbers(row.s))), numbers(row.s), "a.u.")
        settings = {"flip_angle": row.FA, "repetition_time": row.TR, "relaxivity": row.r1}
        found = ks.concentration(signal, row.T1base, slice(1, row.numbaselinepts), **settings)
        np.testing.assert_allclose(found, numbers(row.conc), atol=1e-5)


def scipy_fit(curve, plasma, direct, terms, lowest=0):
    """The amounts and rates of a recursive filter on a grid of its own, from several starts."""
    times, lengths = curve.time.values, curve.frame_duration.values
    grid = np.arange(0.25, times[-1] + lengths[-1] / 2 + 1, 0.5)
    given, entering = (
        np.interp(grid, [0, *c.time.values], [0, *c.values]) for c in (plasma, direct)
    )

    def residual(p):
        fine = p[0] * entering
        for amount, rate in p[1:].reshape(-1, 2):
            gain = amount / 240
            fine = fine + lfilter([gain, gain], [1, -np.exp(-rate / 120)], given)
        total = np.interp(
            [times - lengths / 2, times + lengths / 2], grid + 0.25, np.cumsum(fine) / 2
        )
        return (np.diff(total, axis=0)[0] / lengths - curve.values) * lengths**0.5

    bounds = [0, *[lowest, 1e-4] * terms], [np.inf, *[np.inf, 5] * terms]
    starts = [[0.05, 0.1, 0.03 * speed, 0.05, 0.2 * speed][: 1 + 2 * terms] for speed in (0.5, 2)]
    return min((least_squares(residual, x, bounds=bounds) for x in starts), key=lambda f: f.cost).x


def real_curves(file, column, units):
    for scan, rows in pd.read_csv(file).query("Duration > 0").groupby(column):
        lengths = units * rows.Duration.values
        coords = {
            "time": units * rows.StartTime.values + lengths / 2,
            "frame_duration": ("time", lengths),
        }
        yield (
            scan,
            {
                name: xr.DataArray(rows[name].values, coords, "time", attrs={"units": "Bq/ml"})
                for name in rows
            },
        )


def test_every_real_scan_beside_scipy(data_dir):
    folder = data_dir / "pet-curves"
    blood = (
        pd.read_csv(folder / "pbr28_blooddata.csv").drop_duplicates(["PET", "Time"]).groupby("PET")
    )
    for scan, curves in real_curves(folder / "pbr28_tacdata.csv", "PET", 1):
        rows = blood.get_group(scan).query("Time > 0")
        plasma, whole = (
            sampled(rows.Time.values, rows[n], "Bq/ml") for n in ("Cpl_metabcorr", "Cbl_dispcorr")
        )
        curve = curves["FC"][curves["FC"].time + curves["FC"].frame_duration / 2 <= rows.Time.max()]
        for terms, model in enumerate((ks.one_tissue, ks.two_tissue), 1):
            p = scipy_fit(curve, plasma, whole, terms)
            expected = (p[1::2] / p[2::2]).sum() / (1 - p[0])
            expected = expected if p[2::2].min() > 1.1e-4 else np.nan  # no washout to be seen
            found = model(curve, plasma, whole).vt.item()
            assert found == pytest.approx(expected, rel=0.02, nan_ok=True), scan
    for scan, curves in real_curves(folder / "simref_tacdata.csv", "scan", 60):
        r1, amount, rate = scipy_fit(curves["ROI1"], *[curves["Reference"]] * 2, 1, -np.inf)
        found = ks.srtm(curves["ROI1"], curves["Reference"])
        assert found.bp == pytest.approx(amount / rate + r1 - 1, rel=0.02), scan


def test_the_images_input_becomes_parent_plasma():
    study = ks.phantoms.pet(trapping=False)
    result, whole = ks.separate(study), study.blood.rename(sample_time="time")
    few = whole.sel(time=[300, 900, 1800, 3000], method="nearest")
    plain = ks.pet_kinetics(result, "Logan", blood=xr.Dataset({"whole blood": few, "plasma": few}))
    richer = xr.Dataset({"whole blood": few, "plasma": few.copy(data=1.25 * few.values)})
    found = ks.pet_kinetics(result, "Logan", blood=richer)
    np.testing.assert_allclose(1.25 * found.table.value, plain.table.value, rtol=1e-6)
    measured = ks.pet_kinetics(result, "Logan", blood=whole)
    np.testing.assert_allclose(plain.table.value, measured.table.value, rtol=0.15)
    for model, said in (("SRTM", "needs a reference"), ("One tissue", "needs blood")):
        with pytest.raises(ks.InputError, match=said):
            ks.pet_kinetics(result, model)


def test_dce_from_signal_to_saved_maps(tmp_path):
    study = ks.phantoms.dce_patient(3, quantitative=True)
    result = ks.separate(study)
    with pytest.raises(ks.InputError, match="give the fit t1"):
        ks.dce_kinetics(study, result)
    rim = study.images.sel(source="rim").values > 0.9
    found = ks.dce_kinetics(study, result := ks.separate(study, t1=1.2), blood_t1=1.5)
    assert np.median(found.maps.Ktrans.values[rim] / study.ktrans.values[rim]) == pytest.approx(
        1, abs=0.15
    )
    ks.save_maps(found.maps, tmp_path / "maps.nii.gz")
    saved = nib.load(tmp_path / "maps.nii.gz").get_fdata()
    np.testing.assert_allclose(saved[:, :, 0, 0].T, found.maps.Ktrans, rtol=1e-6)


def test_a_fit_in_millimolar_gives_the_signal_back_and_repeats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = ks.phantoms.dce_patient(4, quantitative=True)
    t1 = np.where(study.images.sel(source="artery") > 0.5, 1500, 1200)  # as a scanner writes it
    result = ks.separate(study, t1_map=t1)
    assert (result.curves.units, ks.fitted(result).units) == ("mM", "a.u.")
    residual = (study.sequence - ks.fitted(result)).values[:, result["mask"].values]
    assert np.median(np.abs(residual)) < 4  # the noise's standard deviation
    middle = study.images.sel(source="artery").values > 0.99
    blood = ks.source_curves(result, middle).sum("source")
    assert blood.values.sum() == pytest.approx(0.58 * study.plasma.values.sum(), rel=0.1)
    ks.save(study.sequence, "study.nc")
    np.save("t1.npy", t1)
    assert main(["run", "study.nc", "-o", "out", "--t1-map", "t1.npy", "--quantities", "dce"]) == 0
    saved = ks.load("out/study.nc")
    np.testing.assert_allclose(saved.curves, result.curves, atol=1e-4)
    again = ks.separate(study, **ks.settings_of(saved))
    np.testing.assert_allclose(again.curves, result.curves, atol=1e-4)
    rim = pd.read_csv("out/quantities.csv").query("quantity == 'Ktrans'").nlargest(1, "value")
    true = study.ktrans.values[study.images.sel(source="rim").values > 0.6].mean()
    assert [rim.value.item(), rim.roi_value.item()] == pytest.approx([true, true], rel=0.15)
    assert ks.residuals(study, result).misfit < 3
    assert ks.sweep(study, {"r_max": [4]}, t1_map=t1).unexplained.item() < 0.3


def test_t1_says_what_else_it_needs():
    with pytest.raises(ks.InputError, match="needs flip_angle and repetition_time"):
        ks.separate(ks.phantoms.dce_patient(frames=30), t1=1.2)
    with pytest.raises(ks.InputError, match="frames before the contrast"):
        ks.separate(ks.phantoms.three_discs(), t1=1.2, flip_angle=15, repetition_time=0.004)


def test_ekmans_rate_of_a_closed_system():
    """The blood is cleared at 12% a minute, all of it into the liver."""
    times, (y, x) = np.arange(5, 400, 10), np.indices((32, 32))
    left = np.exp(-0.002 * times)
    liver, heart = (y > 16) & (x < 16), np.hypot(y - 7, x - 22) < 4
    images = np.array([heart / heart.sum(), liver / liver.sum()])
    study = xr.DataArray(
        1e6 * np.tensordot(np.array([left, 1 - left]).T, images, 1),
        {"time": times},
        ("time", "y", "x"),
    )
    result = ks.separate(study, input_function=heart, r_max=2, motion="none")
    found = ks.liver_uptake(study, result, body_surface=2, remnant=liver & (x < 4))
    by_roi = found.table.query("approach == 'ROI'").value.tolist()
    assert by_roi == pytest.approx([12, 25, 3, 6, 1.5], rel=0.02)


def test_the_real_liver(data_dir):
    study = ks.read(
        [data_dir / "hepatobiliary" / f"{side}.dcm" for side in ("anterior", "posterior")],
        view="both",
    )
    rates = ks.liver_uptake(study, ks.separate(study)).table.set_index("approach").value
    assert rates["ROI"] == pytest.approx(9, rel=0.25)  # with other outlines, on which it depends
    assert 6 < rates["separated"] < 15


def test_a_cohort_ends_in_one_table_and_one_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for n in (1, 2):
        ks.save(ks.phantoms.renogram(size=48, rng=n).sequence, f"a&{n}.nc")
    ks.save(ks.phantoms.pet(shape=(32, 32)).sequence, "brain.nc")
    assert main(["run", "a&1.nc", "brain.nc", "-o", "out", "--quantities", "renal"]) == 0
    assert main(["run", "a&1.nc", "a&2.nc", "-o", "out", "--quantities", "renal"]) == 0
    table, study = pd.read_csv("out/quantities.csv"), ks.read("a&1.nc")
    expected = ks.renal_table(ks.renal_curves(study, ks.load("out/a&1.nc")))
    assert list(table)[: 1 + len(expected.columns)] == ["study", *expected]
    np.testing.assert_allclose(table.query("study == 'a&1.nc'").value, expected.value)
    assert table.query("study == 'brain.nc'").note.str.contains("renogram").tolist() == [True]
    assert (tmp_path / "out" / "overview.html").read_text("utf-8").count("<h2>a&amp;") == 2


def test_a_cohort_finds_each_studys_blood(tmp_path):
    study = ks.phantoms.pet(shape=(32, 32), trapping=False)
    for n in (1, 2):
        ks.save(study.sequence, tmp_path / f"sub-{n}_pet.nii")
    rows = "".join(
        f"{t}\t{v}\n" for t, v in zip(study.sample_time.values, study.blood.values, strict=True)
    )
    (tmp_path / "sub-1_recording-manual_blood.tsv").write_text(f"time\tplasma (kBq/ml)\n{rows}")
    ks.run_cohort(sorted(tmp_path.glob("*.nii")), tmp_path / "out", quantities="pet")
    first, second = (
        rows for _, rows in pd.read_csv(tmp_path / "out" / "quantities.csv").groupby("study")
    )
    by_model = first.query("quantity == 'VT'").groupby("model").value.max()
    assert by_model["Two tissues"] == pytest.approx(by_model["Logan"], rel=0.15)
    assert "need a BIDS blood table" in second.note.item()


def test_the_real_breast_tumour(data_dir):
    file = data_dir / "dce-breast" / "invivo.mat"
    study, known = ks.read(file, variable="DCEdata"), loadmat(file, squeeze_me=True)
    scan = {"flip_angle": float(known["DCEflip"]), "repetition_time": float(known["TR"])}
    result = ks.separate(study, t1=1.4, **scan)
    assert result.curves.max() < 5  # the moving heart and skin alone would give tens of mM
    tumour = np.hypot(*(np.indices((192, 192)) - np.reshape([110, 98], (2, 1, 1)))) < 11
    plasma = sampled(study.time.values, known["Cp"], "mM")
    found = ks.dce_kinetics(study, result, plasma=plasma, regions={"tumour": tumour})
    row = found.table.set_index(["source", "quantity"]).loc["tumour", "Ktrans"]
    assert row.value == pytest.approx(row.roi_value, rel=0.05)
    assert 0.08 < row.value < 0.25
    assert found.maps.Ktrans.where(tumour).median() > 10 * found.maps.Ktrans.median()
