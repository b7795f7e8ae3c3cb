"""Time zero, clocks, scales, sides, and what belongs to one study."""

import numpy as np
import pydicom
import pytest
from pydicom import uid

import kinesep as ks
from dicom_files import clock, dynamic_nm, image, item, save, slice_files
from study_files import starts_of

ONES = np.full((4, 2, 4, 6), 100)
TEN, F18 = 36_000, 6586.2
LENGTHS = np.array([10, 20, 600, 1200])
STARTS = np.cumsum(LENGTHS) - LENGTHS


def levels(study):
    return study.values.reshape(len(study), -1)[:, 0]


def tracer(**tags):
    return {"RadiopharmaceuticalInformationSequence": [item(RadionuclideHalfLife=F18, **tags)]}


def pet(folder, began=TEN, **tags):
    return slice_files(folder, ONES, began + STARTS, LENGTHS, **{"RescaleSlope": 1} | tags)


@pytest.mark.parametrize(
    ("began", "stated", "first"),
    [
        (TEN, {"RadiopharmaceuticalStartTime": clock(TEN - 1800)}, 1800),
        (TEN, {"RadiopharmaceuticalStartTime": clock(TEN + 25)}, -25),
        (600, {"RadiopharmaceuticalStartTime": "235000"}, 1200),
        (TEN, {"RadiopharmaceuticalStartDateTime": "20240227090000"}, 2 * 86_400 + 3600),
        (TEN, {"RadiopharmaceuticalStartDateTime": "19000101093000"}, 1800),
        (TEN, {"RadiopharmaceuticalStartTime": "000000"}, 0),
        (TEN, {"RadiopharmaceuticalStartTime": "150000"}, 0),
    ],
)
def test_zero_is_the_injection(tmp_path, began, stated, first):
    pet(tmp_path, began, AcquisitionDate="20240229", **tracer(**stated))
    assert starts_of(ks.read(tmp_path)) == (first + STARTS).tolist()


@pytest.mark.parametrize("reading", ["start", "middle", "mean activity"])
def test_each_reading_of_the_frame_reference_time(tmp_path, reading):
    decay = np.log(2) / F18
    # The moment at which a decaying source has its mean over the frame.
    mean = [-np.log(np.exp(-decay * np.linspace(0, n, 10**5)).mean()) / decay for n in LENGTHS]
    into = {"start": 0, "middle": LENGTHS / 2, "mean activity": np.array(mean)}[reading]
    times = (1000 * (STARTS + into)).round(1)
    pet(tmp_path, AcquisitionTime="100000", FrameReferenceTime=lambda t, z: times[t], **tracer())
    np.testing.assert_allclose(starts_of(ks.read(tmp_path)), STARTS, atol=0.01)


def test_early_and_late_pet_are_one_study_with_one_decay_reference(tmp_path):
    given = tracer(RadiopharmaceuticalStartTime=clock(TEN)) | {"DecayCorrection": "START"}
    for delay in (0, F18):
        slope = round(2 ** (-delay / F18), 6)
        pet(tmp_path, TEN + delay, SeriesTime=clock(TEN + delay), RescaleSlope=slope, **given)
    study = ks.read(tmp_path)
    np.testing.assert_allclose(starts_of(study), np.r_[STARTS, STARTS + F18], atol=1e-4)
    np.testing.assert_allclose(levels(study), 100, rtol=1e-5)
    again = ks.join_runs([study[:4], study[4:]])
    np.testing.assert_allclose(again.time, study.time)


@pytest.mark.parametrize(
    "other",
    [
        {"began": TEN},
        {"Units": "GML"},
        {"ImageType": ["DERIVED", "PRIMARY"]},
        {"CorrectedImage": ["DECY"]},
        tracer(RadiopharmaceuticalStartTime=clock(TEN + 2000)),
    ],
)
def test_unlike_series_stay_apart(tmp_path, other):
    pet(tmp_path)
    pet(tmp_path, **{"began": TEN + 2000} | other)
    with pytest.raises(ks.ChoiceNeeded, match="several studies"):
        ks.read(tmp_path)


def test_a_study_that_starts_before_its_injection_is_fitted():
    study = ks.phantoms.renogram(size=32).sequence
    early = study.assign_coords(time=("time", study.time.values - 25, study.time.attrs))
    np.testing.assert_allclose(ks.separate(early).curves, ks.separate(study).curves, atol=1e-3)


@pytest.mark.parametrize(
    ("code", "units"),
    [("MLMING", "ml/min/g"), ("1CM", "1/cm"), ("PCNT", "%"), ("UMOLML", "umol/ml"), ("CM2", "cm2")],
)
def test_pet_units(tmp_path, code, units):
    pet(tmp_path, Units=code)
    assert ks.read(tmp_path).units == units


def test_philips_counts_become_activity(tmp_path):
    for path in pet(tmp_path, Units="CNTS", Manufacturer="Philips Medical Systems", RescaleSlope=2):
        dataset = pydicom.dcmread(path)
        dataset.private_block(0x7053, "Philips PET Private Group", create=True).add_new(9, "DS", 3)
        save(dataset, path)
    study = ks.read(tmp_path)
    assert (study.units, levels(study).tolist()) == ("Bq/ml", [600] * 4)


def test_a_real_world_mapping_applies_to_the_stored_values(tmp_path):
    unit = [item(CodeValue="Bq/ml")]
    mapping = item(
        RealWorldValueSlope=0.5, RealWorldValueIntercept=1.0, MeasurementUnitsCodeSequence=unit
    )
    pet(tmp_path, Modality="NM", Units="", RescaleSlope=7, RealWorldValueMappingSequence=[mapping])
    study = ks.read(tmp_path)
    assert (study.units, levels(study).tolist()) == ("Bq/ml", [51] * 4)


def test_order_alone_asks_for_the_timing(tmp_path):
    numbered = {"InstanceNumber": lambda t, z: 4 * z + t, "RepetitionTime": 4.5}
    slice_files(tmp_path, ONES, [TEN] * 4, Modality="MR", Units="", **numbered)
    with pytest.raises(ks.TimingError, match="give timing"):
        ks.read(tmp_path)
    assert levels(ks.read(tmp_path, timing=2)).tolist() == [100, 200, 300, 400]


def test_a_trigger_time_refines_a_clock_in_whole_seconds(tmp_path):
    times = 1.4 * np.arange(4)
    triggers = {"TriggerTime": lambda t, z: round(1000 * times[t])}
    slice_files(tmp_path, ONES, TEN + times // 1, Modality="MR", **triggers)
    np.testing.assert_allclose(starts_of(ks.read(tmp_path)), times)


def test_what_is_no_image_does_not_block_its_folder(tmp_path):
    pet(tmp_path)
    for n, kind in enumerate(
        [uid.MRSpectroscopyStorage, uid.RawDataStorage, "1.3.12.2.1107.5.9.1"]
    ):
        other = image(ONES[0, 0], SOPClassUID=kind)
        del other.PixelData
        save(other, tmp_path / f"{n}.dcm")
    assert len(ks.read(tmp_path)) == 4


def planar(path, camera, began=TEN, length=2000):
    dataset = dynamic_nm({"": ONES[:, 0] * length // 1000}, [(4, length, 0, 0)])
    dataset.DetectorInformationSequence, dataset.AcquisitionTime = [item(**camera)], clock(began)
    return save(dataset, path)


FRONT, BACK = ({"ImageOrientationPatient": [way, 0, 0, 0, 0, -1]} for way in (1, -1))


@pytest.mark.parametrize(
    ("camera", "sides"),
    [
        ({"ViewCodeSequence": [item(CodeValue="G-5215", CodeMeaning="Ventral")]}, ("R", "L")),
        ({"ViewCodeSequence": [item(CodeValue="399001007")], "StartAngle": 180}, ("L", "R")),
        (FRONT, ("R", "L")),
        (BACK, ("L", "R")),
        ({"StartAngle": 181}, ("R", "L")),
        ({"StartAngle": 359}, ("L", "R")),
        ({"StartAngle": 90}, None),
        (FRONT | {"StartAngle": 0}, None),
        ({}, None),
    ],
)
def test_sides(tmp_path, camera, sides):
    assert ks.sides(ks.read(planar(tmp_path / "a", camera))) == sides


def test_a_table_says_that_its_sides_are_unknown():
    study = ks.phantoms.renogram(size=48).sequence
    for view, is_said in (("posterior", False), ("detector 1", True)):
        seen = study.assign_attrs(view=view)
        table = ks.renal_table(ks.renal_curves(seen, ks.separate(seen)))
        assert ("view is unknown" in table.note[0]) == is_said


def test_flow_and_function_keep_their_gap(tmp_path):
    planar(tmp_path / "b", BACK)
    planar(tmp_path / "a", BACK, TEN + 20, 15_000)
    study = ks.read(tmp_path)
    assert starts_of(study) == [0, 2, 4, 6, 20, 35, 50, 65]
    np.testing.assert_allclose(study, 100, rtol=1e-6)
    planar(tmp_path / "c", BACK, TEN + 4 * 3600)
    with pytest.raises(ks.ChoiceNeeded, match="2 views"):
        ks.read(tmp_path)
