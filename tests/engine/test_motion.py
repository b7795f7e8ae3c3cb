"""Motion correction, against planted paths and real breathing."""

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage

import kinesep as ks
from kinesep.cli import main
from kinesep.motion import finding, warping
from kinesep.prepare import motion as step

patient = ks.phantoms.renal_patient


@pytest.fixture(scope="module")
def moving():
    study = patient(41, slide=3, creep=2, turn=1)
    return study, ks.separate(study)


def path_error(result, true):
    return np.sqrt(((result["shift"].values - true) ** 2).sum(axis=1).mean())


def slid(sequence, frame, shift):
    moved, true = sequence.copy(), np.zeros((len(sequence), len(shift)))
    moved.values[frame:] = ndimage.shift(
        sequence.values[frame:], (0, *shift), order=0, mode="nearest"
    )
    true[frame:] = shift
    return moved, true


def test_a_slide_creep_and_a_turn_are_found_and_give_the_still_studys_numbers(moving):
    study, result = moving
    assert result.options["motion"] == "rigid" and path_error(result, study["shift"].values) < 0.4
    assert "motion was corrected" in " ".join(result.notes)
    assert ks.residuals(study, result).misfit < 1.15
    table = ks.renal_table(ks.renal_curves(study, result)).query("approach == 'separated'")
    transit = table[table.quantity == "Mean transit time, parenchyma"].value * 60
    np.testing.assert_allclose(transit, study.transit_time, rtol=0.12)


@pytest.mark.parametrize("frame", [4, 9], ids=["end of the first pass", "uptake"])
def test_an_early_slide(frame):
    study, true = slid(patient(42).sequence, frame, (3, 0))
    assert path_error(ks.separate(study), true) < 0.4


@pytest.mark.parametrize(
    "make",
    [
        lambda: patient(43, obstructed=True),
        lambda: patient(44, vein=True, injection=15),
        lambda: patient(45, counts=1e10),
        lambda: ks.phantoms.pet_patient(46),
        lambda: ks.phantoms.dce_patient(47),
        lambda: ks.phantoms.three_discs(48),
    ],
)
def test_a_still_study_is_left_exactly_as_it_is(make):
    study = make()
    result = ks.separate(study)
    assert not result["shift"].any() and result["shift"].dims == ("time", "axis")
    xr.testing.assert_identical(result, ks.separate(study, motion="none"))


def test_a_volume_with_thick_slices_under_a_papers_method():
    volume = ks.phantoms.pet(3, shape=(20, 48, 48)).sequence
    study, true = slid(volume.assign_attrs(affine=np.diag([2, 2, 4, 1])), 25, (1, -2, 0))
    result = ks.separate(study, "bss+", max_iter=5, tol=0)
    assert result["axis"].values.tolist() == ["z", "y", "x"] and path_error(result, true) < 0.3
    assert "5.7 mm" in " ".join(result.notes) or "5.6 mm" in " ".join(result.notes)


def test_the_axes_keep_the_studys_order_and_dead_pixels_stay_put():
    study, true = slid(patient(42, size=64).sequence, 60, (2, 0))
    study[:, :6] = study[:, 30, 5] = np.nan
    result = ks.separate(study.transpose("x", "time", "y"))
    assert result["axis"].values.tolist() == ["x", "y"] and path_error(result, true[:, ::-1]) < 0.3
    still = ks.corrected(study, result).transpose(*study.dims)
    np.testing.assert_array_equal(np.isnan(still), np.isnan(study))


def test_fitted_puts_the_motion_back_and_corrected_takes_it_out(moving):
    study, result = moving

    def misfit(frames, model):
        return float((10 * (frames - model) ** 2 / model).where(model > 1).mean())

    still, unmoved = ks.corrected(study, result), ks.fitted(result, motion=False)
    assert misfit(study.sequence, ks.fitted(result)) == pytest.approx(1, abs=0.15)
    assert misfit(still, unmoved) == pytest.approx(1, abs=0.15)
    assert misfit(study.sequence, unmoved) > 2
    xr.testing.assert_allclose(ks.fitted(result.isel(time=90)), ks.fitted(result)[90], atol=1e-4)
    assert ks.separate(still).options["motion"] == "none"


def test_moved_counts_stay_independent_poisson_counts():
    counts = np.random.default_rng(0).poisson(5, (40, 1, 64, 64)).astype("f4")
    moved = warping.recounted(counts, np.full((40, 2, 2, 2), 0.5, "f4"))[..., 2:-2, 2:-2]
    assert (moved == np.rint(moved)).all()
    assert (moved.mean(), moved.var()) == pytest.approx((5, 5), rel=0.02)
    assert abs(np.corrcoef(moved[..., 1:].ravel(), moved[..., :-1].ravel())[0, 1]) < 0.01


def test_a_result_saves_and_repeats_itself_and_a_prior_does_not_repeat_the_search(
    moving, tmp_path, monkeypatch
):
    study, result = moving
    for ending in ks.RESULT_FORMATS:
        ks.save(result, tmp_path / f"fit{ending}")
    loaded = ks.load(tmp_path / "fit.nc")
    xr.testing.assert_allclose(ks.fitted(loaded), ks.fitted(result))
    xr.testing.assert_equal(ks.separate(study, **ks.settings_of(loaded)), result)

    searches, copy = [], study.sequence.copy()
    monkeypatch.setattr(
        step, "find_motion", lambda *a: searches.append(1) or finding.find_motion(*a)
    )
    copy[50, 60, 60] += 1
    for phi0 in (0.01, 0.1):
        ks.separate(copy, phi0=phi0, box=[(20, 90), (10, 120)])
    assert len(searches) == 1
    copy[51, 60, 60] += 1
    ks.separate(copy)
    assert len(searches) == 2


def test_frames_are_left_out_by_their_number_in_the_whole_study(tmp_path):
    study = ks.phantoms.three_discs().sequence.copy()
    spoilt = study.copy()
    spoilt[20] = study[20, ::-1].values
    ks.save(spoilt, tmp_path / "spoilt.nc")
    flags = ["--skip-frames=20", f"--time-range={float(study.time[2])}:"]
    assert main(["run", str(tmp_path / "spoilt.nc"), "-o", str(tmp_path / "fit.nc"), *flags]) == 0
    result = ks.load(tmp_path / "fit.nc")
    assert np.flatnonzero(~result.frame_used).tolist() == [18]
    xr.testing.assert_allclose(result.curves, ks.separate(study, **ks.settings_of(result)).curves)
    for bad in ([50], [-1], 3, "12", range(49)):
        with pytest.raises(ks.InputError, match="skip_frames"):
            ks.separate(study, skip_frames=bad)


def test_organs_that_breathe_inside_a_still_wall():
    phantom = ks.phantoms.dce_patient(5, frames=40)
    study, depths = phantom.sequence.copy(), 2.5 * np.sin(2.1 * np.arange(40))
    rows, columns = np.indices(study.shape[1:])
    reach = np.exp(-((np.hypot(rows - 48, columns - 48) / 30) ** 4))
    for frame, depth in zip(study.values, depths, strict=True):
        frame[:] = ndimage.map_coordinates(frame, [rows - depth * reach, columns], mode="nearest")
    result = ks.separate(study)
    assert result.options["motion"] == "deformable"
    assert np.corrcoef(result["shift"].sel(axis="y"), depths)[0, 1] > 0.95
    errors = [abs(each - phantom.sequence).mean() for each in (ks.corrected(study, result), study)]
    assert errors[0] < 0.75 * errors[1]


def test_a_study_too_small_to_register_says_so():
    with pytest.raises(ks.InputError, match="16 pixels"):
        ks.separate(ks.phantoms.three_discs().sequence[:, :8], motion="rigid")


def brightest_at(result, place):
    return result.isel(
        source=int(
            (
                result.images.values[:, *place].mean(axis=(1, 2)) * result.curves.max("time").values
            ).argmax()
        )
    )


def test_real_breathing_is_no_source(data_dir):
    result = ks.separate(ks.read(data_dir / "mr-first-pass" / "kidneys-breathing.zip"))
    assert result.options["motion"] == "deformable"
    curves = (result.curves / result.curves.max("time")).values
    assert np.abs(np.diff(curves, 2)).mean(axis=1).max() < 0.12

    result = ks.separate(ks.read(data_dir / "mr-first-pass" / "heart-rest.zip"))
    heart = result.images[:, 105:145, 65:130]
    assert (heart.max(["y", "x"]) == 1).all()  # no source is brightest in the chest wall
    right, left = (brightest_at(result, np.s_[122:130, c : c + 6]) for c in (80, 103))
    late = brightest_at(result, np.s_[126:136, 91:94])  # the septum
    peaks = [float(source.curves.idxmax()) for source in (right, left, late)]
    assert peaks[0] < peaks[1] < peaks[2]


def test_copies_of_a_still_slice_lie_still():
    volume = np.tile(ks.phantoms.pet_patient().sequence.values[:, None], (1, 30, 1, 1))
    assert ks.separate(volume, max_iter=1, tol=0).options["motion"] == "none"
