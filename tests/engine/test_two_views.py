"""Anterior and posterior together."""

import numpy as np
import pytest
import xarray as xr

import kinesep as ks
from dicom_files import dynamic_nm, save

COUNTS = np.random.default_rng(0).poisson(9, (2, 8, 6, 7)).astype(np.uint16)
PHASES = [(8, 2000, 0, 0)]


@pytest.fixture(scope="module")
def pair():
    study = ks.phantoms.renal_patient(51, view="both", deeper=30, slide=2)
    return study, ks.separate(study)


@pytest.mark.parametrize("files", ["one", "two", "two NIfTI", "saved"])
def test_both_views_are_read_with_the_posterior_mirrored(files, tmp_path):
    views = {"Anterior": COUNTS[0], "Posterior": COUNTS[1]}
    paths = [save(dynamic_nm(views, PHASES), tmp_path / "both.dcm")]
    if files == "two":
        paths = [save(dynamic_nm({v: c}, PHASES), tmp_path / f"{v}.dcm") for v, c in views.items()][
            ::-1
        ]
    elif files != "one":
        for view in ("posterior", "anterior") if files == "two NIfTI" else ("both",):
            ks.save(ks.read(tmp_path / "both.dcm", view=view), tmp_path / f"{view}.nii")
        paths = list(tmp_path.glob("*.nii"))
    study = ks.read(paths, view="both")
    assert study.dims == ("time", "view", "y", "x") and ks.sides(study) == ("R", "L")
    np.testing.assert_allclose(2 * study.sel(view="anterior"), COUNTS[0])
    np.testing.assert_allclose(2 * study.sel(view="posterior"), COUNTS[1, ..., ::-1])
    assert not ks.is_tomographic(study)


def test_views_that_do_not_belong_together_are_refused(tmp_path):
    front = save(dynamic_nm({"Anterior": COUNTS[0]}, PHASES), tmp_path / "a.dcm")
    back = save(dynamic_nm({"Posterior": COUNTS[1]}, [(8, 3000, 0, 0)]), tmp_path / "b.dcm")
    with pytest.raises(ks.InputError, match="differ in timing"):
        ks.read([front, back], view="both")
    with pytest.raises(ks.InputError, match="no view 'both'"):
        ks.read(front, view="both")
    np.save(tmp_path / "frames.npy", COUNTS[0])
    with pytest.raises(ks.InputError, match="one anterior and one posterior"):
        ks.read(tmp_path / "frames.npy", view="both", time_axis=0)


def test_the_geometric_mean_does_not_depend_on_depth(pair):
    study, result = pair
    assert result.images.dims == ("source", "view", "y", "x")
    assert result["shift"][-1].values == pytest.approx([2, 0], abs=0.3)
    table = ks.renal_table(ks.renal_curves(study, result)).query(
        "side == 'left' and approach == 'separated'"
    )
    errors = (table.set_index("quantity").value - 100 * study.left_share).abs()
    assert errors["Split function, geometric mean"] < min(3, errors["Split function, integral"] / 2)


def test_regions_hints_trust_and_files_take_two_views(pair, tmp_path):
    study, result = pair
    bladder = study.images.sel(source="bladder", view="anterior").values > 0.5
    options = {"hints": {"bladder": bladder}, "box": [(10, 128), (10, 118)], "binning": 2}
    hinted = ks.separate(study, auto_mask=True, **options)
    assert "bladder" in ks.source_names(hinted) and not hinted["mask"][:, :10].any()
    assert ks.residuals(study, result).misfit < 1.2
    assert ks.roi_curve(study, bladder).argmax() > 100
    for ending in ks.RESULT_FORMATS:
        ks.save(hinted, tmp_path / f"fit{ending}")
    ks.save_workspace(ks.Workspace(study.sequence, hinted), tmp_path / "work.kinesep")
    work = ks.load_workspace(tmp_path / "work.kinesep")
    xr.testing.assert_equal(ks.separate(work.sequence, **ks.settings_of(work.result)), hinted)


@pytest.mark.parametrize("method", [name for name, m in ks.METHODS.items() if not m.signed])
def test_every_tracer_method_fits_one_set_of_curves(method):
    discs = ks.phantoms.three_discs().sequence
    both = xr.concat(
        [discs, discs[:, ::-1] / 2], xr.DataArray(["anterior", "posterior"], dims="view")
    )
    images = ks.separate(both, method, r_max=3, max_iter=30, tol=0).images.values
    assert np.corrcoef(images[:, 0].ravel(), images[:, 1, ::-1].ravel())[0, 1] > 0.95


def test_the_real_pair_fits_at_the_poisson_level_with_a_liver_free_of_the_first_pass(data_dir):
    study = ks.read(
        [data_dir / "hepatobiliary" / f"{v}.dcm" for v in ("anterior", "posterior")], view="both"
    )
    result = ks.separate(study)
    model = ks.fitted(result)
    assert (10 * (study - model) ** 2 / model).where(model > 0.1).mean() == pytest.approx(
        1, abs=0.1
    )
    liver = result.curves[int(result.curves[:, -1].argmax("source"))]
    assert liver.sel(time=35) < 0.15 * liver[-1] and (liver.diff("time") > -0.01 * liver[-1]).all()
