"""The small files that lie beside the real studies, each with the result that it must give."""

import numpy as np
import pydicom
import pytest

import kinesep as ks
from study_files import starts_of


@pytest.fixture
def cases(data_dir):
    if not (folder := data_dir.parent / "cases").is_dir():
        pytest.skip("needs the folder cases beside the studies")
    return folder


def levels(study):
    return study.values.reshape(len(study), -1).max(axis=1)


def test_a_view_without_a_code(cases):
    study = ks.read(cases / "anterior-by-orientation.dcm")
    assert study.attrs["view"] == "anterior"
    table = ks.renal_table(ks.renal_curves(study, ks.separate(study)))
    left = table.query("quantity == 'Split function, integral' and side == 'left'")
    np.testing.assert_allclose(left.value, 70, atol=3)


def test_late_pet(cases):
    study = ks.read(cases / "late-pet.zip")
    assert starts_of(study)[0] == 1800
    plasma = ks.read_input(cases / "late-pet-plasma.csv", units="Bq/ml")
    assert float(ks.patlak(study[:, 0, 0, 0], plasma)["ki"]) == pytest.approx(0.020, rel=0.02)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("t1-maps-beside-dce.zip", [100, 150, 200, 250]),
        ("enhanced-pet.dcm", [100, 200, 300, 400]),
        ("already-calibrated.v", 5000),
    ],
)
def test_values(cases, name, values):
    study = ks.read(cases / name)
    np.testing.assert_allclose(levels(study), values, rtol=1e-5)
    assert study.units == ("a.u." if "dce" in name else "Bq/ml")


@pytest.mark.parametrize(
    ("name", "ratios"),
    [
        ("proportional-counts.zip", 1),
        ("flow-and-function.zip", 1),
        ("philips-scale.zip", [1, 2, 3, 2.5]),
    ],
)
def test_ratios(cases, name, ratios):
    found = levels(ks.read(cases / name))
    np.testing.assert_allclose(found / found[0], ratios, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "starts"),
    [
        ("spect-rotations.zip", [0, 60, 120, 180]),
        ("coarse-clock.zip", 0.7 * np.arange(12)),
        ("magnitude-and-phase.zip", [0, 10, 20, 30, 40]),
        ("spectroscopy-beside.zip", [0, 6, 12, 18]),
        ("flow-and-function.zip", [0, 2, 4, 6, 21, 36, 51]),
    ],
)
def test_frames(cases, name, starts):
    study = ks.read(cases / name)
    np.testing.assert_allclose(starts_of(study), starts, atol=1e-6)
    assert study.frame_duration[-1] == pytest.approx(starts[-1] - starts[-2])


def test_an_inherited_sidecar(cases):
    assert (ks.read(cases / "bids-inherited").frame_duration == 2.5).all()


def test_timing_is_asked_for(cases):
    for name in ("excitation-tr.nii", "one-clock.zip"):
        with pytest.raises(ks.TimingError, match="ive timing"):
            ks.read(cases / name)
    assert levels(ks.read(cases / "one-clock.zip", timing=3)).tolist() == [100, 110, 120, 130, 140]


def test_stacks(cases):
    assert len(ks.read(cases / "lzw.tif")) == 5
    with pytest.raises(ks.ChoiceNeeded, match="3 positions"):
        ks.read(cases / "three-positions.ome.tif")
    assert ks.read(cases / "three-positions.ome.tif", variable="position 2").shape == (5, 6, 8)
    with pytest.raises(ks.ChoiceNeeded, match="one image"):
        ks.read(cases / "static.npy")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("two-blocks.csv", "second header on line 6"),
        ("two-scans.csv", "several scans"),
        ("open-quote.csv", "line 3"),
        ("footnote-mark.csv", "line 3"),
    ],
)
def test_tables_that_need_a_word(cases, name, said):
    with pytest.raises(ks.InputError, match=said):
        ks.read_blood(cases / name)


def test_tables(cases):
    assert ks.read_input(cases / "two-scans.csv", scan="2").values.tolist() == [50, 40, 30]
    assert ks.read_input(cases / "title-rows.csv").values.tolist() == [5, 4]
    rates = ks.read_input(cases / "counts-per-frame.csv")
    assert (rates.values.tolist(), rates.units) == ([10] * 4, "counts/s")
    events = ks.read_events(cases / "events-na.tsv")
    assert events.trial_type.values.tolist() == ["cue", "faces"]
    assert events.duration.values.tolist() == [0, 2]


def test_real_fmri_with_one_acquisition_time(data_dir):
    study = ks.read(data_dir / "fmri-ge" / "series.zip")
    assert study.shape == (10, 15, 64, 64)
    assert (study.frame_duration == 5).all()


def test_one_real_tomogram_is_no_study(data_dir):
    file = data_dir / "spect-phantom" / "dyn_1.dcm"
    with pytest.raises(ks.InputError, match="not a dynamic study: its frames are slices"):
        ks.read(file)
    assert pydicom.dcmread(file).NumberOfFrames == 64
