import json
from itertools import islice

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xarray as xr
from scipy.spatial.transform import Rotation

import kinesep as ks
from dicom_files import dynamic_nm, save
from study_files import VALUES, nifti


@pytest.fixture(scope="module")
def result():
    return ks.separate(ks.phantoms.renogram(size=24, frames=30), box=[(2, 20), (0, 24)])


def test_a_saved_result_loads_whole_and_opens_in_plain_xarray(result, tmp_path):
    ks.save(result, tmp_path / "result.nc")
    xr.testing.assert_identical(ks.load(tmp_path / "result.nc"), result)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "result.nc").curves, result.curves)


def test_saving_keeps_an_existing_file_unless_told(result, tmp_path):
    path = tmp_path / "result.nc"
    path.write_text("precious")
    with pytest.raises(ks.InputError, match="already exists"):
        ks.save(result, path)
    with pytest.raises(TypeError):
        ks.save(result.assign_attrs(unwritable=object()), path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]
    ks.save(result, path, overwrite=True)
    assert ks.load(path).n_iter == result.n_iter


def test_other_files_do_not_load(result, tmp_path):
    (tmp_path / "text.nc").write_text("not netCDF")
    result.drop_attrs().to_netcdf(tmp_path / "foreign.nc")
    result.drop_attrs().assign_attrs(kinesep_format=99).to_netcdf(tmp_path / "future.nc")
    causes = {"text": "damaged", "foreign": "not a Kinesep", "future": "newer", "gone": "not there"}
    for name, cause in causes.items():
        with pytest.raises(ks.InputError, match=cause):
            ks.load(tmp_path / f"{name}.nc")


def test_csv_has_times_units_and_names_that_stay_text(result, tmp_path):
    names = ['=HYPERLINK("x")', *[""] * (result.sizes["source"] - 1)]
    ks.save(result.assign_coords(source_name=("source", names)), tmp_path / "curves.csv")
    table = pd.read_csv(tmp_path / "curves.csv")
    np.testing.assert_allclose(table["time (s)"], result.time)
    np.testing.assert_allclose(table['\'=HYPERLINK("x") (counts/s)'], result.curves[0], rtol=1e-8)


def test_an_unfinished_fit_says_so_in_every_format_with_its_notes_and_labels(tmp_path):
    (_, early) = islice(ks.iterate(ks.phantoms.three_discs()), 2)
    early = ks.name_sources(ks.remove_sources(early, [2]), {3: "játra"})
    for ending in (".csv", ".nii", ".mat"):
        ks.save(early, tmp_path / f"fit{ending}")
    header = json.loads(nib.load(tmp_path / "fit.nii").header.extensions[0].get_content())
    assert (header["labels"], header["names"]) == ([1, 3], ["source 1", "játra"])
    stored = scipy.io.loadmat(tmp_path / "fit.mat", simplify_cells=True)
    written = pd.read_csv(tmp_path / "fit.csv").notes[0]
    assert stored["source"].tolist() == [1, 3] and "3, játra" in written
    for notes in (written, " ".join(header["notes"]), " ".join(stored["notes"])):
        assert "stopped at iteration 2" in notes and "[2] were removed" in notes


def test_mat_has_sources_last(result, tmp_path):
    ks.save(result, tmp_path / "fit.mat")
    stored = scipy.io.loadmat(tmp_path / "fit.mat", simplify_cells=True)
    fit = np.moveaxis(stored["images"] @ stored["curves"].T, 2, 0)
    np.testing.assert_allclose(fit, ks.fitted(result))
    assert stored["options"]["r_max"] == result.options["r_max"]


def test_an_oblique_study_keeps_its_affine_in_every_export(tmp_path):
    affine = np.eye(4)
    affine[:3] = np.c_[Rotation.from_rotvec([0.2, -0.4, 0.1]).as_matrix() * [-2, 3, 4], [5, 6, 7]]
    values = ks.phantoms.fmri(shape=(6, 10, 12), frames=40, sources=3).sequence.values
    study = ks.read(nifti(tmp_path / "in.nii", values, step=2500, units="msec", affine=affine))
    fit = ks.separate(study, "st-local", r_max=3)
    for name in ("maps.nii.gz", "fit.ica", "fit.nc"):
        ks.save(fit, tmp_path / name)
    ks.save(fit, tmp_path / "fit.ica", overwrite=True)
    xr.testing.assert_identical(ks.load(tmp_path / "fit.nc"), fit)
    for name in ("maps.nii.gz", "fit.ica/melodic_IC.nii.gz"):
        image = nib.load(tmp_path / name)
        np.testing.assert_allclose(image.affine, affine, atol=1e-5)
        np.testing.assert_array_equal(image.get_fdata().T, fit.z_maps)
    assert image.header.get_zooms()[3] == 2.5
    np.testing.assert_allclose(np.loadtxt(tmp_path / "fit.ica/melodic_mix").T, fit.curves)
    assert np.loadtxt(tmp_path / "fit.ica/melodic_FTmix").shape == (20, 3)


@pytest.mark.parametrize("name", ["study.nc", "study.nii.gz"])
def test_a_posterior_view_comes_back_unchanged(tmp_path, name):
    phases = [(3, 1000, 0, 0), (2, 10000, 5000, 0)]
    study = ks.read(save(dynamic_nm({"Posterior": VALUES}, phases), tmp_path / "a.dcm"))
    assert nib.aff2axcodes(np.reshape(study.affine, (4, 4)))[:2] == ("R", "I")
    study.to_netcdf(tmp_path / "plain.nc")
    xr.testing.assert_identical(ks.read(tmp_path / "plain.nc"), study)
    ks.save(study, tmp_path / name)
    xr.testing.assert_identical(ks.read(tmp_path / name), study)
