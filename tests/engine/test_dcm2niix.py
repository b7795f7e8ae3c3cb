"""Values, places and times beside dcm2niix, an independent reader."""

import gzip
import json
import subprocess
import zipfile
from pathlib import Path

import dcm2niix
import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom import uid
from scipy.spatial.transform import Rotation

import kinesep as ks
from dicom_files import clock, save, slice_files
from study_files import starts_of

STORED = np.random.default_rng(0).integers(1, 999, (4, 3, 6, 8))


def converted(folder):
    (output := folder.parent / "converted").mkdir()
    subprocess.run([dcm2niix.bin, "-f", "a", "-o", output, folder], check=True, capture_output=True)
    (file,) = output.glob("*.nii")
    return file


def assert_same_voxels(study, file):
    image = nib.load(file)
    ours = study.values.reshape(len(study), -1, *study.shape[-2:]).T
    affine = np.reshape(study.affine, (4, 4))
    turn = nib.orientations.ornt_transform(*map(nib.io_orientation, (image.affine, affine)))
    theirs = image.as_reoriented(turn)
    np.testing.assert_allclose(theirs.get_fdata().reshape(ours.shape), ours, rtol=1e-5)
    # One slice has no step to the next.
    columns = [0, 1, 3] if ours.shape[2] == 1 else slice(None)
    np.testing.assert_allclose(theirs.affine[:, columns], affine[:, columns], atol=0.02)


def series(folder, angles, starts, durations=None, **tags):
    axes = Rotation.from_euler("xyz", angles, degrees=True).as_matrix().T
    common = {
        "ImageOrientationPatient": axes[:2].ravel().round(6).tolist(),
        "ImagePositionPatient": lambda t, z: (4 * z * axes[2] - 20).round(4).tolist(),
        "InstanceNumber": lambda t, z: 3 * t + z + 1,
        "AcquisitionNumber": lambda t, z: t + 1,
        "SliceThickness": 4,
        "SeriesNumber": 1,
        "StudyTime": "090000",
        "SeriesTime": clock(starts[0]),
        "ImageType": ["ORIGINAL", "PRIMARY"],
    }
    return slice_files(folder, STORED, starts, durations, **common | tags)


@pytest.mark.parametrize("angles", [(0, 0, 0), (90, 0, 0), (90, 0, 90), (20, -15, 170)])
def test_mr_in_any_plane_and_a_mask_drawn_on_its_conversion(tmp_path, angles):
    tags = {"Modality": "MR", "Units": "", "SOPClassUID": uid.MRImageStorage, "RescaleSlope": 2}
    series(tmp_path / "in", angles, 36_000 + 2.5 * np.arange(4), RepetitionTime=2500, **tags)
    study, file = ks.read(tmp_path / "in"), converted(tmp_path / "in")
    assert_same_voxels(study, file)
    assert starts_of(ks.read(file)) == starts_of(study)
    image = nib.load(file)
    drawn = nib.Nifti1Image((image.get_fdata()[..., 0] > 1000).astype("u1"), image.affine)
    for turned in (drawn, drawn.as_reoriented(np.array([[2, -1], [0, 1], [1, -1]]))):
        nib.save(turned, tmp_path / "mask.nii")
        curve = ks.roi_curve(study, ks.read_mask(tmp_path / "mask.nii"))
        np.testing.assert_allclose(curve, study.values[:, study.values[0] > 1000].mean(axis=1))


def test_pet_with_a_slope_for_each_frame(tmp_path):
    lengths = np.array([10, 20, 60, 300])
    starts = np.cumsum(lengths) - lengths
    tags = {"SOPClassUID": uid.PositronEmissionTomographyImageStorage, "Manufacturer": "SIEMENS"}
    tags["FrameReferenceTime"] = lambda t, z: 1000 * (starts[t] + lengths[t] / 2)
    series(tmp_path / "in", (0, 0, 0), 36_000 + starts, lengths, **tags)
    study, file = ks.read(tmp_path / "in"), converted(tmp_path / "in")
    assert_same_voxels(study, file)
    sidecar = json.loads(file.with_suffix(".json").read_text())
    assert sidecar["FrameTimesStart"] == starts_of(study)
    assert sidecar["FrameDuration"] == study.frame_duration.values.tolist()


def test_philips_floating_point_values(tmp_path):
    tags = {"Modality": "MR", "Units": "", "SOPClassUID": uid.MRImageStorage, "RescaleSlope": 1.5}
    tags |= {"Manufacturer": "Philips", "RescaleIntercept": -3, "RepetitionTime": 2000}
    for path in series(tmp_path / "in", (0, 0, 0), 36_000 + 2 * np.arange(4), **tags):
        dataset = pydicom.dcmread(path)
        block = dataset.private_block(0x2005, "Philips MR Imaging DD 001", create=True)
        block.add_new(0x0E, "FL", 0.25)
        save(dataset, path)
    assert_same_voxels(ks.read(tmp_path / "in"), converted(tmp_path / "in"))


def test_a_siemens_mosaic(tmp_path):
    sample = Path(nib.__file__).parent / "nicom" / "tests" / "data" / "siemens_dwi_0.dcm.gz"
    (tmp_path / "in").mkdir()
    for frame in range(2):
        with gzip.open(sample) as stream:
            dataset = pydicom.dcmread(stream)
        shape = dataset.Rows, dataset.Columns
        dataset.PixelData = np.random.default_rng(frame).integers(0, 999, shape, "<u2").tobytes()
        dataset.AcquisitionTime = clock(36_000 + frame * dataset.RepetitionTime / 1000)
        dataset.InstanceNumber = dataset.AcquisitionNumber = frame + 1
        dataset.SOPInstanceUID = uid.generate_uid()
        save(dataset, tmp_path / "in" / f"{frame}.dcm")
    study = ks.read(tmp_path / "in")
    assert study.shape == (2, 48, 128, 128)
    assert_same_voxels(study, converted(tmp_path / "in"))


@pytest.mark.parametrize(
    "name",
    ["fmri-ge/series.zip", "mr-first-pass/heart-rest.zip", "mr-first-pass/kidneys-breathing.zip"],
)
def test_real_series(tmp_path, data_dir, name):
    with zipfile.ZipFile(data_dir / name) as archive:
        archive.extractall(tmp_path / "in")
    study, file = ks.read(tmp_path / "in"), converted(tmp_path / "in")
    assert_same_voxels(study, file)
    if "fmri" in name:
        assert starts_of(ks.read(file)) == starts_of(study)
