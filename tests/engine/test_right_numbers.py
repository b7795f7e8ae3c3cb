"""Quantities and exports of studies that are not laid out, timed or labelled as usual."""

import nibabel as nib
import numpy as np
import pytest
import scipy.io
import xarray as xr

import kinesep as ks
from dicom_files import item, slice_files
from kinesep.cli import main
from kinesep.phantoms.assembly import convolved, fine_times, frame_means

RENOGRAM = ks.phantoms.renogram(size=64, counts=150, frames=130)
AFFINE = np.array([[-2.0, 0, 0, 40], [0, 3, 0, -20], [0, 0, 4, 5], [0, 0, 0, 1]])
SPLIT, PARENCHYMA = "Split function, integral", "Mean transit time, parenchyma"
FLUORINE = 6586.2


@pytest.fixture(scope="module")
def fit():
    return ks.separate(RENOGRAM)


def table(study, result, *choices):
    rows = ks.renal_table(ks.renal_curves(study, result, *choices))
    return rows.set_index(["approach", "quantity", "side"]).sort_index().loc["separated"]


def test_the_order_of_the_axes_changes_no_number_and_no_export(fit, tmp_path):
    study = RENOGRAM.sequence.assign_attrs(affine=AFFINE)
    turned = study.transpose("x", "y", "time")
    result = ks.separate(turned)
    assert table(turned, result).value[SPLIT, "left"] == pytest.approx(
        100 * RENOGRAM.left_share, abs=2
    )
    np.testing.assert_allclose(table(study, result).value, table(study, fit).value, rtol=0.1)
    assert ks.residuals(study, result).misfit < 1.2

    for name, data in (
        ("fit.nii", result),
        ("fit.mat", result),
        ("fit.ica", result),
        ("study.nii", turned),
    ):
        ks.save(data, tmp_path / name)
    expected = result.images.transpose("x", "y", "source").values
    for name in ("fit.nii", "fit.ica/melodic_IC.nii.gz"):
        np.testing.assert_array_equal(nib.load(tmp_path / name).get_fdata()[:, :, 0], expected)
    np.testing.assert_array_equal(
        scipy.io.loadmat(tmp_path / "fit.mat")["images"], expected.swapaxes(0, 1)
    )
    np.testing.assert_array_equal(ks.read(tmp_path / "study.nii"), study)


@pytest.mark.parametrize("options", [{}, {"time_range": (60, None)}])
def test_times_count_from_a_late_injection(fit, options):
    late = RENOGRAM.sequence.shift(time=6, fill_value=0)
    found, expected = table(late, ks.separate(late, **options)), table(RENOGRAM, fit)
    for name in ("NORA at 20 min", "Time to peak", SPLIT):
        np.testing.assert_allclose(found.value[name], expected.value[name], rtol=0.03)


def curves(retention, vascular=0.0, delay=0):
    """Blood, and a kidney with a share of that blood in it, which comes `delay` seconds later."""
    durations = np.full(240, 10.0)
    t = fine_times(durations)
    blood = (t / 8) ** 2 * np.exp(2 - t / 4) - np.expm1(-t / 8) * 0.4 * np.exp(-t / 900)
    kidney = convolved(blood, retention(t)) + vascular * np.interp(t - delay, t, blood)
    time = {"time": np.cumsum(durations) - 5, "frame_duration": ("time", durations)}
    return [xr.DataArray(frame_means(each, durations), time, "time") for each in (kidney, blood)]


def test_bare_curves_count_from_their_arrival():
    kidney, blood = curves(lambda t: 1.0 * (t < 200))
    late = ks.renogram(*(curve.shift(time=6, fill_value=0) for curve in (kidney, blood)))
    assert late.nora == pytest.approx(ks.renogram(kidney, blood).nora.item())


@pytest.mark.parametrize("frames", [np.r_[130:240], np.r_[:60, 180:240]], ids=["late", "gap"])
def test_no_twenty_minute_quantities_without_frames_at_twenty_minutes(frames):
    found = ks.renogram(*(curve[frames] for curve in curves(lambda t: 1.0 * (t < 200))))
    for name in ("nora", "ratio_20_min_to_peak", "output_efficiency"):
        assert np.isnan(found[name]) and "20 minutes" in found[name].reason


@pytest.mark.parametrize(
    ("first", "unknown"), [(4, "mean_transit_time"), (60, "ratio_20_min_to_peak")]
)
def test_a_late_start_gives_nothing_that_rests_on_what_was_missed(first, unknown):
    found = ks.renogram(*(curve[first:] for curve in curves(lambda t: 1.0 * (t < 200))))
    assert np.isnan(found[unknown]) and np.isnan(found.output_efficiency)


@pytest.mark.parametrize(("vascular", "delay"), [(0, 0), (20, 0), (80, 0), (80, 12)])
def test_blood_in_the_kidney_changes_neither_output_nor_transit(vascular, delay):
    blocked = ks.renogram(*curves(np.ones_like, vascular, delay))
    assert blocked.output_efficiency == pytest.approx(0, abs=0.02)
    normal = ks.renogram(*curves(lambda t: 1.0 * (t < 200), vascular, delay))
    assert normal.mean_transit_time == pytest.approx(200, rel=0.03)


def test_a_real_renogram_with_a_strong_vascular_phase(data_dir):
    rates = ks.read_blood(data_dir / "renal-curves" / "dtpa.csv")
    for side, transit, peak in (("left", 176, 171), ("right", 162, 162)):
        found = ks.renogram(rates[side], rates.blood)
        assert found.mean_transit_time == pytest.approx(transit, rel=0.07)
        assert found.time_to_peak == pytest.approx(peak, rel=0.07)


@pytest.mark.parametrize(("side", "other"), [("left", "right"), ("right", "left")])
def test_one_kidney_keeps_its_side_and_has_no_split(fit, side, other):
    box = ks.find_kidneys(fit)[side]
    cropped = ks.separate(RENOGRAM, box=box)
    assert list(ks.find_kidneys(cropped)) == [side]
    both = ks.find_kidneys(fit)
    for found in (
        table(RENOGRAM, cropped),
        table(RENOGRAM, cropped, both),
        table(RENOGRAM, fit, {"left": box, "right": box}),
    ):
        assert found.value[SPLIT].isna().all() and found.note[SPLIT].all()
        assert np.isnan(found.value["Time to peak", other])
        assert found.value["Time to peak", side] == pytest.approx(
            table(RENOGRAM, fit).value["Time to peak", side], rel=0.15
        )


def test_no_split_from_a_cut_kidney_and_no_side_from_half_a_body(fit):
    cut = table(RENOGRAM, ks.separate(RENOGRAM, box=[(0, 64), (0, 43)]), ks.find_kidneys(fit))
    assert "cuts through the right kidney" in cut.note[SPLIT, "left"]
    with pytest.raises(ks.InputError, match="side cannot be told"):
        ks.find_kidneys(ks.separate(RENOGRAM.sequence[:, :, :32]))


def test_parenchymal_transit_needs_no_pelvis_source(fit):
    boxes = ks.find_kidneys(fit)
    found = table(RENOGRAM, fit, boxes, ks.propose_roles(fit, boxes) | {"pelvis": []})
    np.testing.assert_allclose(60 * found.value[PARENCHYMA], RENOGRAM.transit_time, rtol=0.1)


PET = ks.phantoms.pet(shape=(48, 48), noise=0.2)
BLOOD = PET.blood.rename(sample_time="time")
GREY = PET.images.sel(source="grey matter") > 0.9


def grey_ki(tissue, blood=BLOOD):
    return float(ks.patlak(tissue, blood, 1500).ki.where(GREY).median())


def decayed(**attrs):
    study = PET.sequence * 2 ** (-PET.time / FLUORINE)
    return study.drop_attrs(deep=False).assign_attrs(units="kBq/ml", **attrs)


@pytest.mark.parametrize(
    ("attrs", "options"),
    [({}, {"half_life": FLUORINE}), ({"decay_corrected": 0, "half_life": FLUORINE}, {})],
)
def test_ki_is_corrected_for_decay_exactly_once(attrs, options, tmp_path):
    ks.save(ks.separate(decayed(**attrs), **options), tmp_path / "fit.nc")
    result = ks.load(tmp_path / "fit.nc")
    by_hand = xr.dot(result.images, result.curves, dim="source").assign_attrs(result.curves.attrs)
    for tissue in (ks.fitted(result), by_hand):
        assert grey_ki(tissue) == pytest.approx(grey_ki(PET.sequence), rel=0.03)
    scaled = ks.scale_input(result, BLOOD[[300, 600, 1200]])
    assert grey_ki(ks.fitted(result), scaled) == pytest.approx(grey_ki(PET.sequence), rel=0.12)


def test_uncorrected_without_a_nuclide_gives_no_ki_and_unknown_is_not_no():
    study = decayed(decay_corrected=0)
    for tissue in (study, ks.roi_curve(study, GREY)):
        found = ks.patlak(tissue, BLOOD).ki
        assert found.isnull().all() and "half_life" in found.reason
    assert grey_ki(PET.sequence.drop_attrs(deep=False).assign_attrs(units="kBq/ml")) > 0


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, {}),
        ({"DecayCorrection": "START"}, {"decay_corrected": 1}),
        ({"CorrectedImage": ["ATTN"]}, {"decay_corrected": 0}),
        (
            {
                "DecayCorrection": "NONE",
                "RadiopharmaceuticalInformationSequence": [
                    item(RadionuclideCodeSequence=[item(CodeMeaning="^18^Fluorine")])
                ],
            },
            {"decay_corrected": 0, "half_life": FLUORINE},
        ),
    ],
)
def test_what_dicom_says_of_decay(tmp_path, tags, expected):
    slice_files(tmp_path, np.ones((3, 1, 4, 4)), [0, 10, 20], [10] * 3, **tags)
    attrs = ks.read(tmp_path).attrs
    assert {n: attrs[n] for n in attrs.keys() - {"units", "affine"}} == pytest.approx(expected)


def test_a_factor_gives_no_absolute_value_against_parent_plasma(data_dir):
    files = [data_dir / "pet-curves" / f"pbr28_{kind}data.csv" for kind in ("tac", "blood")]
    tissue, blood = (ks.read_blood(file, scan="rwrd_1", units="kBq/ml") for file in files)
    samples = blood.Cpl_metabcorr.sel(time=[1200, 2400, 3600], method="nearest")
    for named in (samples, samples.rename(None), samples.rename("plasma")):
        found = ks.logan(tissue.FC, ks.scale_input(blood.Cbl_dispcorr, named), 1800)
        assert np.isnan(found.vt) and found.vt.reason and found.relative_vt > 0


def test_samples_that_fall_faster_than_the_input_give_no_ki_whatever_they_are_called():
    samples = (BLOOD * np.exp(-BLOOD.time / 1500)).assign_attrs(BLOOD.attrs)[[300, 600, 1200]]
    found = ks.patlak(PET.curves, ks.scale_input(BLOOD, samples, "whole blood"))
    assert found.ki.isnull().all() and "another rate" in found.ki.reason


def test_units_are_asked_for_and_can_be_stated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ks.save((1000 * PET.sequence).drop_attrs(deep=False), "study.nii")
    BLOOD.to_series().rename_axis("time (s)").to_csv("blood.csv")
    for units in (None, "a.u."):
        found = ks.patlak(
            ks.read("study.nii", units=units), ks.read_input("blood.csv", units=units)
        )
        assert found.ki.isnull().all() and "state the units" in found.ki.reason
    stated = ks.read("study.nii", units="Bq/ml"), ks.read_input("blood.csv", units="kBq/cm³")
    assert grey_ki(*stated) == pytest.approx(grey_ki(PET.sequence), rel=1e-4)
    flags = "--units Bq/ml --input-function blood.csv --blood-units kBq/ml"
    assert main(["run", "study.nii", "-o", "fit.nc", *flags.split()]) == 0
    result = ks.load("fit.nc")
    assert grey_ki(ks.fitted(result), ks.settings_of(result)["input_function"]) == pytest.approx(
        grey_ki(PET.sequence), rel=0.05
    )


def test_a_group_keeps_its_sessions_affine_and_mean(tmp_path):
    sessions = [
        ks.phantoms.fmri(rng=seed, shape=(20, 24), frames=60).sequence.assign_attrs(affine=AFFINE)
        for seed in (0, 1)
    ]
    group = ks.separate_group(sessions, r_max=4)
    for name in ("group.nii.gz", "group.ica"):
        ks.save(group, tmp_path / name)
    mean = nib.load(tmp_path / "group.ica" / "mean.nii.gz")
    for image in (nib.load(tmp_path / "group.nii.gz"), mean):
        np.testing.assert_allclose(image.affine, AFFINE)
    np.testing.assert_allclose(mean.get_fdata().squeeze().T, np.mean(sessions, (0, 1)), rtol=1e-4)
    with pytest.raises(ks.InputError, match="affine"):
        ks.separate_group([sessions[0], sessions[1].assign_attrs(affine=np.abs(AFFINE))])
