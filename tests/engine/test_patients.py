"""The default method on studies that break its model."""

import numpy as np
import pytest
from scipy import ndimage

import kinesep as ks


@pytest.fixture(scope="module")
def patient():
    return ks.phantoms.renal_patient(7, size=64)


@pytest.fixture(scope="module")
def result(patient):
    return ks.separate(patient)


def box(shape, *spans):
    mask = np.zeros(shape, bool)
    mask[tuple(slice(*span) for span in spans)] = True
    return mask


def input_error(result, study):
    return float(((result.input_function - study.input_function) ** 2).mean())


@pytest.mark.parametrize("count", [1, 2, 7, 8, 12])
def test_distinct_organs_give_as_many_sources(count):
    times, images = np.linspace(0, 1, 80), np.zeros((count, 64, 64))
    for k, image in enumerate(images):
        image[4 + 15 * (k // 4) :, 3 + 15 * (k % 4) :][:11, :11] = 60
    peaks = np.linspace(0.1, 0.9, count)
    curves = np.exp(-(np.subtract.outer(times, peaks) ** 2) / 0.01) + 0.05
    expected = np.tensordot(curves, ndimage.gaussian_filter(images, (0, 1, 1)), 1)
    assert ks.separate(np.random.default_rng(count).poisson(expected)).sizes["source"] == count


def test_pure_noise_is_not_trusted():
    noise = np.random.default_rng(0).poisson(5, (40, 48, 48))
    result = ks.separate(noise)
    assert "trust no source" in result.notes[0]
    assert "trust no source" in ks.residuals(noise, result).findings[0]


@pytest.mark.parametrize("seed", [20, 22])
def test_the_blood_is_found_past_a_vein_and_the_right_heart(seed):
    study = ks.phantoms.renal_patient(seed, vein=True, injection=20.0)
    result = ks.separate(study)
    assert result.input_function.attrs["kind"] == "blood"
    assert input_error(result, study) < 0.004


def test_an_input_that_is_not_blood_gives_no_quantity():
    result = ks.separate(ks.phantoms.pet_patient(0, vessels=False))
    assert result.input_function.attrs["kind"] == "common"
    line = ks.patlak(result.curves, result.input_function, 1500)
    assert line.ki.isnull().all() and "no blood" in line.ki.attrs["reason"]


def test_the_user_can_say_which_source_is_the_blood(patient):
    result = ks.separate(patient, blood_source=2)
    assert result.input_function.attrs["kind"] == "given"
    assert np.corrcoef(result.input_function, result.curves.sel(source=2))[0, 1] > 0.999
    with pytest.raises(ks.InputError, match="blood_source"):
        ks.separate(patient, blood_source=40)


def test_a_pinned_input_adds_no_source(patient, result):
    pinned = ks.separate(patient, input_function=patient.input_function)
    assert pinned.sizes["source"] == result.sizes["source"]


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (np.s_[-1], 0),
        (np.s_[-3:], 0),
        (np.s_[50], 0),
        (np.s_[40, 30, 20], 1e5),
        (np.s_[60, :32], np.nan),
    ],
)
def test_bad_frames_and_samples_get_no_weight_and_are_named(patient, result, place, value):
    spoilt = patient.sequence.copy()
    spoilt.values[place] = value
    found = ks.separate(spoilt)
    assert found.sizes["source"] == result.sizes["source"] and found.notes
    assert float(ks.score(found, result).mse.max()) < 0.003
    assert found["mask"].sum() >= 0.99 * result["mask"].sum()


def test_a_signal_that_falls_with_the_bolus_is_refused():
    since = np.maximum(np.arange(60) - 12, 0) / 4
    bolus = since**2 * np.exp(-2 * since) + 0.01 * (since > 0)
    signal = 500 * np.exp(-np.multiply.outer(bolus, np.add.outer(*[np.linspace(0.5, 2, 32)] * 2)))
    with pytest.raises(ks.InputError, match="falls"):
        ks.separate(np.random.default_rng(0).normal(signal, 5))


def test_units_choose_no_prior():
    study = ks.phantoms.pet_patient(1, shape=(48, 48)).sequence
    first, second = (ks.separate(study.assign_attrs(units=units)) for units in ("kBq/ml", "a.u."))
    np.testing.assert_array_equal(first.curves, second.curves)


def test_hints_on_two_kidneys_split_a_source(patient):
    hints = {"left": box((64, 64), (17, 40), (13, 29)), "right": box((64, 64), (18, 42), (35, 51))}
    result = ks.separate(patient, hints=hints)
    for name, hint in hints.items():
        (image,) = result.images.values[result.source_name.values == name]
        assert image[hint].sum() > 10 * image[hint[:, ::-1]].sum()


def test_trust_notices_a_lost_source_that_leaves_no_residual():
    study = ks.phantoms.renogram("obstructed", 1)
    assert ks.residuals(study, ks.separate(study, r_max=5)).missing_sources == 1
    assert not ks.residuals(study, ks.separate(study)).findings


def test_real_blood_is_found_past_an_injected_arm(data_dir):
    study = ks.read(data_dir / "hepatobiliary" / "second-anterior.dcm")
    heart = study[:, 32:44, 58:74].mean(["y", "x"])
    ratio = ks.separate(study).input_function[15:].mean() / (heart[15:].mean() / heart.max())
    assert 1 / 1.6 < ratio < 1.6


def test_a_loose_box_names_the_real_liver(data_dir):
    study = ks.read(data_dir / "hepatobiliary" / "anterior.dcm")
    result = ks.separate(study, hints={"liver": box((128, 128), (40, 85), (32, 92))})
    assert result.curves.values[result.source_name.values == "liver"].argmax() > 30


def test_a_real_mr_first_pass_follows_the_left_ventricle(data_dir):
    study = ks.read(data_dir / "mr-first-pass" / "heart-rest.zip")
    found = ks.separate(study).input_function
    assert not found[:5].any()
    assert np.corrcoef(found, study[:, 128:136, 104:112].mean(["y", "x"]))[0, 1] > 0.9


def test_trust_objects_to_a_poor_fit_of_a_real_study(data_dir):
    study = ks.read(data_dir / "dce-breast", variable="DCEdata")
    assert any("times the noise" in f for f in ks.residuals(study, ks.separate(study)).findings)
