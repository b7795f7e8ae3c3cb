"""Each kidney on its own, against the truth of renograms that break the model."""

import numpy as np
import pytest
import xarray as xr

import kinesep as ks

TRANSIT, SPLIT = "Mean transit time, parenchyma", "Split function, integral"


def analysed(seed, **options):
    study = ks.phantoms.renal_patient(seed, **options)
    result = ks.separate(study)
    return study, result, ks.renal_curves(study, result)


def rows(curves, quantity, approach="separated", **timing):
    table = ks.renal_table(curves, **timing)
    return table[(table.quantity == quantity) & (table.approach == approach)].set_index("side")


def true_split(study):
    uptake = study.parenchyma.sel(time=slice(60, 120)).sum("time")
    return 100 * float(uptake[0] / uptake.sum())


@pytest.fixture(scope="module")
def obstructed():
    return analysed(2, obstructed=True)


def test_an_obstructed_kidney_reads_as_slow_and_beats_the_outer_roi(obstructed):
    study, _, curves = obstructed
    separated, roi = (rows(curves, TRANSIT, approach) for approach in ("separated", "ROI"))
    truth = study.transit_time.values / 60
    assert separated.value[study.obstructed] == pytest.approx(truth.max(), rel=0.1)
    assert (abs(separated.value - truth) < separated.uncertainty).all()
    assert abs(separated.value - truth).sum() < abs(roi.value - truth).sum()
    assert rows(curves, SPLIT).value["left"] == pytest.approx(true_split(study), abs=1.4)


def test_the_pelvis_is_where_the_true_one_is_and_can_be_corrected(obstructed):
    study, result, curves = obstructed
    side = study.obstructed
    true = study.images.sel(source=f"{side} pelvis").values
    assert curves.pelvis_roi.sel(side=side).values.flat[true.argmax()]
    spans = [[int(at.min()), int(at.max()) + 1] for at in np.nonzero(true > 0.1 * true.max())]
    corrected = ks.renal_curves(study, result, pelves={side: spans})
    assert not corrected.pelvis_roi.equals(curves.pelvis_roi)
    truth = study.transit_time.sel(side=side).item() / 60
    assert rows(corrected, TRANSIT).value[side] == pytest.approx(truth, rel=0.15)


def test_the_frames_give_the_tables_patlak_split(obstructed):
    frames = ks.renal_frames(obstructed[2]).query("in_window and approach == 'separated'")
    left, right = (np.polyfit(f.patlak_x, f.patlak_y, 1)[0] for _, f in frames.groupby("side"))
    split = rows(obstructed[2], "Split function, Patlak-Rutland").value["left"]
    assert split == pytest.approx(100 * left / (left + right))


@pytest.mark.parametrize("anatomy", ["solitary", "transplant"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_single_kidney_has_its_numbers_and_no_split(anatomy, side):
    study, _, curves = analysed(51, anatomy=anatomy, left_share=float(side == "left"))
    transit = rows(curves, TRANSIT).value
    assert transit.dropna().index.tolist() == [side]
    assert 60 * transit[side] == pytest.approx(study.transit_time.sel(side=side).item(), rel=0.15)
    assert rows(curves, SPLIT).value.isna().all()


@pytest.mark.parametrize(
    "options", [{"left_share": 0.05}, {"left_share": 0.95}, {"anatomy": "high"}]
)
def test_a_weak_kidney_or_one_under_the_liver_is_found(options):
    study, _, curves = analysed(59, **options)
    assert rows(curves, SPLIT).value["left"] == pytest.approx(true_split(study), abs=2.5)


def test_a_kidney_that_the_field_cuts_has_no_split():
    assert "edge of the field" in rows(analysed(56, anatomy="cut")[2], SPLIT).note["left"]


def test_a_brain_slice_is_no_renogram():
    study = ks.phantoms.pet_patient(shape=(64, 64))
    with pytest.raises(ks.InputError, match="no renogram"):
        ks.renal_curves(study, ks.separate(study))


@pytest.mark.parametrize("name", ["anterior", "posterior", "second-anterior"])
def test_a_real_liver_study_is_no_renogram(data_dir, name):
    study = ks.read(data_dir / "hepatobiliary" / f"{name}.dcm")
    with pytest.raises(ks.InputError, match="no renogram"):
        ks.renal_curves(study, ks.separate(study))


def test_the_diuretic_response_of_an_exponential_washout():
    times = np.arange(5, 2400, 10.0)
    blood = xr.DataArray(np.exp(-times / 600), {"time": times})
    kidney = blood.copy(data=np.minimum(times / 900, np.exp((900 - times) / 500)))
    found = ks.renogram(kidney, blood, furosemide=900)
    assert found.diuretic_half_time == pytest.approx(500 * np.log(2), rel=0.01)
    assert found.diuretic_remainder == pytest.approx(np.exp(-1200 / 500), rel=0.01)
    assert (
        "20 minutes" in ks.renogram(kidney[:180], blood, furosemide=900).diuretic_remainder.reason
    )
    assert "not cover" in ks.renogram(kidney, blood, furosemide=5000).diuretic_half_time.reason


def test_a_tight_crop_or_a_dead_pixel_keeps_the_background(obstructed):
    study, result, curves = obstructed
    boxes, sequence = ks.find_kidneys(result), study.sequence.copy()
    rows_, columns = np.nonzero(curves.roi.any("side").values)
    sequence[:, rows_[50], columns[50]] = np.nan
    crop = [[int(at.min()) - 1, int(at.max()) + 2] for at in (rows_, columns)]
    found = ks.renal_curves(sequence, ks.separate(sequence, box=crop), boxes)
    assert found.background[:, : crop[0][0]].any()
    assert rows(found, SPLIT).value["left"] == pytest.approx(true_split(study), abs=2.5)
