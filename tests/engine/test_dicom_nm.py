import numpy as np
import pytest

import kinesep as ks
from dicom_files import PATIENT, dynamic_nm, image, item, save

COUNTS = np.random.default_rng(0).integers(0, 900, (5, 4, 6))
PHASES = [(3, 1000, 0, 0), (2, 10000, 5000, 0)]


def starts(sequence):
    return (sequence.time - sequence.frame_duration / 2).values.tolist()


def test_phases_give_starts_and_rates(tmp_path):
    sequence = ks.read(save(dynamic_nm({"Posterior": COUNTS}, PHASES), tmp_path / "no-extension"))
    assert starts(sequence) == [0, 1, 2, 8, 18]
    assert (sequence.units, sequence.view) == ("counts/s", "posterior")
    np.testing.assert_allclose(sequence * sequence.frame_duration, COUNTS, rtol=1e-6)


def test_pauses_lie_between_the_frames_of_a_phase(tmp_path):
    dataset = dynamic_nm({"Posterior": COUNTS}, [(3, 1000, 0, 500), (2, 2000, 1000, 0)])
    assert starts(ks.read(save(dataset, tmp_path / "a.dcm"))) == [0, 1.5, 3, 5, 7]


def test_shuffled_detectors_are_sorted_and_chosen_by_name(tmp_path):
    order = np.random.default_rng(1).permutation(10)
    dataset = dynamic_nm({"Anterior": COUNTS, "Posterior": COUNTS + 1}, PHASES, order)
    path = save(dataset, tmp_path / "a.dcm")
    with pytest.raises(ks.ChoiceNeeded) as question:
        ks.read(path)
    assert question.value.argument == "view"
    assert question.value.choices == ("anterior", "posterior", "both")
    sequence = ks.read(path, view="Posterior")
    np.testing.assert_allclose(sequence * sequence.frame_duration, COUNTS + 1, rtol=1e-6)


def test_energy_windows_are_views(tmp_path):
    dataset = dynamic_nm({"Anterior": COUNTS, "Posterior": COUNTS + 1}, PHASES)
    dataset.EnergyWindowVector, dataset.DetectorVector = dataset.DetectorVector, [1] * 10
    span = item(EnergyWindowLowerLimit=126, EnergyWindowUpperLimit=154)
    dataset.EnergyWindowInformationSequence = [item(), item(EnergyWindowRangeSequence=[span])]
    sequence = ks.read(save(dataset, tmp_path / "a.dcm"), view="anterior, window 2 (126-154 keV)")
    np.testing.assert_allclose(sequence * sequence.frame_duration, COUNTS + 1, rtol=1e-6)


@pytest.mark.parametrize(
    ("kind", "frames"),
    [("STATIC", "static views"), ("WHOLE BODY", "whole-body"), ("TOMO", "projection angles")],
)
def test_other_multi_frame_files_are_refused_saying_what_their_frames_are(tmp_path, kind, frames):
    dataset = image(COUNTS, Modality="NM", ImageType=["ORIGINAL", "PRIMARY", kind, "EMISSION"])
    with pytest.raises(ks.InputError, match=f"not a dynamic study.*{frames}"):
        ks.read(save(dataset, tmp_path / "a.dcm"))


def test_no_identifier_reaches_a_saved_result(tmp_path):
    dataset = dynamic_nm({f"Anterior {PATIENT}": COUNTS}, PHASES)
    result = ks.separate(ks.read(save(dataset, tmp_path / "a.dcm")), max_iter=2, tol=0)
    ks.save(result, tmp_path / "result.nc")
    saved = (tmp_path / "result.nc").read_bytes().lower()
    assert not any(word in saved for word in (b"identifiable", b"id-4711", b"20240229"))


@pytest.mark.parametrize(("view", "total"), [("anterior", 1_549_255), ("posterior", 974_026)])
def test_real_hepatobiliary_study(data_dir, view, total):
    sequence = ks.read(data_dir / "hepatobiliary" / f"{view}.dcm")
    assert (sequence.shape, sequence.view) == ((36, 128, 128), view)
    assert float((sequence * sequence.frame_duration).sum()) == pytest.approx(total)
    assert starts(sequence) == list(range(0, 360, 10))
