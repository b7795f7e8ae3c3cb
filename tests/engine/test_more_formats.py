"""Interfile, NRRD, nibabel's other formats, sidecars, and studies in many files."""

import json
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import pytest
import tifffile
from fsl.data.melodicimage import MelodicImage

import kinesep as ks
from study_files import VALUES, ecat_file, nifti, starts_of

SAMPLES = Path(nib.__file__).parent / "tests" / "data"
VOLUMES = np.random.default_rng(1).integers(0, 250, (5, 3, 6, 8)).astype("i2")


def interfile(folder, heads=1, name="study.h33", kind="Dynamic"):
    lines = ["!INTERFILE :=", "!name of data file := C:\\CAMERA\\STUDY.I33", "patient name := A^B"]
    lines += [f"!type of data := {kind}", f"!total number of images := {5 * heads}"]
    for number, (count, length, pause) in [*enumerate([(3, 2, 0), (2, 15, 4)], 1)] * heads:
        lines += [
            f"!frame group number := {number} ; a comment",
            "!matrix size [1] := 8\n!MATRIX SIZE[2] := 8\n!number format := unsigned integer",
            "!number of bytes per pixel := 2",
            f"!number of images this frame group := {count}\n!image duration (sec) := {length}",
            f"pause between frame groups (sec) := {pause}",
        ]
    (folder / name).write_text("\n".join([*lines, "!END OF INTERFILE :="]))
    np.array([VALUES + head for head in range(heads)], ">u2").tofile(folder / "study.i33")
    return folder / name


@pytest.mark.parametrize("name", ["study.h33", "study.hdr"])
def test_interfile(tmp_path, name):
    for source in (interfile(tmp_path, name=name), tmp_path / "study.i33", tmp_path):
        study = ks.read(source)
        assert (starts_of(study), study.units) == ([0, 2, 4, 10, 25], "counts/s")
        np.testing.assert_allclose(study * study.frame_duration, VALUES, rtol=1e-6)
    assert ks.sides(study) is None


def test_interfile_with_two_heads_or_no_study(tmp_path):
    second = ks.read(header := interfile(tmp_path, heads=2), view="detector 2")
    np.testing.assert_allclose(second * second.frame_duration, VALUES + 1, rtol=1e-6)
    (tmp_path / "study.i33").write_bytes(b"\0" * 700)
    with pytest.raises(ks.InputError, match="cut short"):
        ks.read(header, view="detector 2")
    with pytest.raises(ks.InputError, match="not a dynamic study"):
        ks.read(interfile(tmp_path, kind="Static"))


def test_a_slicer_sequence_and_its_segmentation(tmp_path):
    place = {"space": "left-posterior-superior", "space origin": [1, 2, 3]}
    header = place | {
        "kinds": ["list", "domain", "domain", "domain"],
        "space directions": np.vstack([[np.nan] * 3, np.diag([2, 3, 4])]),
        "MultiVolume.FrameLabels": "1000,3000,5000,9000,13000",
        "MultiVolume.FrameIdentifyingDICOMTagUnits": "ms",
    }
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUMES.transpose(0, 3, 2, 1), header)
    study = ks.read(tmp_path / "a.nrrd")
    np.testing.assert_array_equal(study, VOLUMES)
    assert starts_of(study) == [0, 2, 4, 8, 12]
    assert study.affine[:12] == [-2, 0, 0, -1, 0, -3, 0, -2, 0, 0, 4, 3]
    inside = VOLUMES[0] > 100
    place["space directions"] = np.diag([2, 3, 4])
    nrrd.write(str(tmp_path / "m.nrrd"), inside.T.astype("u1"), place)
    curve = ks.roi_curve(study, ks.read_mask(tmp_path / "m.nrrd"))
    np.testing.assert_allclose(curve, VOLUMES[:, inside].mean(axis=1))


def test_a_header_reaches_no_other_folder(tmp_path):
    text = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 2 2 2 2\nencoding: raw\ndata file: ../x\n"
    (tmp_path / "a.nhdr").write_text(text)
    with pytest.raises(ks.InputError, match="beside it"):
        ks.read(tmp_path / "a.nhdr")


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("phantom_EPI_asc_CLEAR_2_1.REC", 2),
        ("example4d+orig.BRIK.gz", 3),
        ("minc1_4d.mnc", 1),
        ("minc2_4d.mnc", 1),
    ],
)
def test_nibabels_samples(name, step):
    study = ks.read(SAMPLES / name)
    image = nib.load(SAMPLES / name, **{"scaling": "fp"} if "REC" in name else {})
    # The brightest voxel has one value and one place, in whatever order the axes come.
    values = np.moveaxis(image.get_fdata(), 0, -1) if "minc" in name else image.get_fdata()
    frames = (study.values[-1].T, values[..., -1])
    places = [
        nib.affines.apply_affine(affine, np.argwhere(frame == frame.max())).mean(axis=0)
        for affine, frame in zip(
            (np.reshape(study.affine, (4, 4)), image.affine), frames, strict=True
        )
    ]
    np.testing.assert_allclose(*places, atol=1e-3)
    assert frames[0].max() == pytest.approx(frames[1].max())
    assert np.diff(study.time) == pytest.approx(step)


def test_mgz(tmp_path):
    image = nib.MGHImage(VOLUMES.T, np.eye(4))
    image.header["tr"] = 2500
    nib.save(image, tmp_path / "a.mgz")
    np.testing.assert_array_equal(study := ks.read(tmp_path / "a.mgz"), VOLUMES)
    assert starts_of(study)[1] == 2.5


def test_analyze_by_its_pixels_with_a_sif(tmp_path):
    nib.save(nib.AnalyzeImage(VOLUMES.T, np.eye(4)), tmp_path / "a.img")
    rows = "".join(f"{a} {b} 9 1\n" for a, b in [(0, 5), (5, 10), (10, 30), (40, 60), (60, 120)])
    (tmp_path / "a.sif").write_text(f"1/1/2001 10:00:00 5 4 1 X1 C-11\n{rows}")
    np.testing.assert_array_equal(study := ks.read(tmp_path / "a.img"), VOLUMES)
    assert starts_of(study) == [0, 5, 10, 40, 60]
    assert study.half_life == pytest.approx(1222, abs=3)
    assert ks.sides(study) is None


def test_time_on_the_fifth_axis(tmp_path):
    nifti(tmp_path / "a.nii", VOLUMES[:, None], step=2)
    np.testing.assert_array_equal(study := ks.read(tmp_path / "a.nii"), VOLUMES)
    assert starts_of(study)[1] == 2


def test_a_file_for_each_frame(tmp_path):
    for number, volume in enumerate(VOLUMES, 8):
        nifti(tmp_path / f"frame{number}.nii", volume)
    nifti(tmp_path / "mask.nii", VOLUMES[0])
    with pytest.raises(ks.TimingError, match="give timing"):
        ks.read(tmp_path)
    np.testing.assert_array_equal(ks.read(tmp_path, timing=5), VOLUMES)
    for number in range(8, 13):
        fields = {"FrameTimesStart": [120 - 10 * number], "FrameDuration": [6]}
        (tmp_path / f"frame{number}.json").write_text(json.dumps(fields))
    np.testing.assert_array_equal(study := ks.read(tmp_path), VOLUMES[::-1])
    assert starts_of(study) == [0, 10, 20, 30, 40]


def test_bids_inheritance_and_the_injection(tmp_path):
    (folder := tmp_path / "sub-01" / "pet").mkdir(parents=True)
    top = {"FrameTimesStart": [0, 20, 40, 60, 80], "InjectionStart": 5, "Units": "Bq/ml"}
    for name, fields in {
        "dataset_description.json": {},
        "pet.json": top,
        "trc-other_pet.json": {"Units": "g/ml"},
        "sub-01/pet/sub-01_pet.json": {"InjectionStart": 30},
    }.items():
        (tmp_path / name).write_text(json.dumps(fields))
    nifti(folder / "sub-01_pet.nii")
    study = ks.read(folder / "sub-01_pet.nii")
    assert (starts_of(study), study.units) == ([-30, -10, 10, 30, 50], "Bq/ml")
    (blood := folder / "sub-01_recording-manual_blood.tsv").write_text(
        "time\tplasma\n40\t1\n90\t2\n"
    )
    assert ks.read_blood(blood).time.values.tolist() == [10, 60]


@pytest.mark.parametrize(
    ("step", "sidecar", "said"),
    [
        (0.0045, {}, "too short"),
        (1, {"RepetitionTime": 0.0045}, "too short"),
        (2000, {}, "long for a frame"),
        (3, {"RepetitionTime": 2}, "header's time step is 3"),
    ],
)
def test_a_doubtful_step_is_questioned(tmp_path, step, sidecar, said):
    nifti(tmp_path / "a.nii", step=step)
    (tmp_path / "a.json").write_text(json.dumps(sidecar))
    with pytest.raises(ks.InputError, match=said):
        ks.read(tmp_path / "a.nii")
    assert starts_of(ks.read(tmp_path / "a.nii", timing=2))[1] == 2


@pytest.mark.parametrize(
    ("stated", "starts"),
    [
        ({"TimeIncrement": 500, "TimeIncrementUnit": "ms"}, [0, 0.5, 1, 1.5, 2]),
        ({"Plane": {"DeltaT": [0.0, 1, 2, 4, 8]}}, [0, 1, 2, 4, 8]),
    ],
)
def test_ome_timing(tmp_path, stated, starts):
    tifffile.imwrite(tmp_path / "a.ome.tif", VALUES, metadata={"axes": "TYX"} | stated)
    assert starts_of(ks.read(tmp_path / "a.ome.tif")) == starts


def test_ecat_that_is_calibrated_already(tmp_path):
    raw = bytearray(ecat_file(tmp_path / "a.v").read_bytes())
    raw[149] = 1  # calibration_units, the two bytes after the factor
    (tmp_path / "b.v").write_bytes(raw)
    np.testing.assert_array_equal(ks.read(tmp_path / "a.v"), 2 * ks.read(tmp_path / "b.v"))


def test_pmod_curves(tmp_path):
    (tmp_path / "a.crv").write_text("sample-time[minutes]\tplasma[kBq/cc]\n0.5\t9\n2\t4\n")
    assert ks.read_input(tmp_path / "a.crv").time.values.tolist() == [30, 120]
    (tmp_path / "a.tac").write_text("start[minutes]\tend[kBq/cc]\taorta\n0\t1\t9\n1\t3\t4\n")
    curve = ks.read_input(tmp_path / "a.tac")
    assert (curve.time.values.tolist(), curve.units) == ([30, 120], "kBq/cc")


def test_rows_whose_times_start_again_are_not_merged(tmp_path):
    (tmp_path / "a.csv").write_text("time_s,plasma\n1,5\n2,4\n5,3\n1.1,50\n2.2,40\n5.1,30\n")
    with pytest.raises(ks.InputError, match="line 5"):
        ks.read_blood(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.nii", "a.npy"])
def test_too_many_frames_are_refused_by_the_header(tmp_path, name):
    file, values = tmp_path / name, np.zeros((20_001, 2, 3, 4), "u1")
    nifti(file, values) if "nii" in name else np.save(file, values)
    file.write_bytes(file.read_bytes()[:2000])
    with pytest.raises(ks.InputError, match="20,001 frames"):
        ks.read(file)


@pytest.mark.parametrize("sources", [1, 3])
def test_fsl_opens_the_ica_folder(tmp_path, sources):
    study = ks.phantoms.fmri(frames=60).sequence
    result = ks.separate(study, method="st-local", r_max=3).isel(source=slice(sources))
    ks.save(result, tmp_path / "a.ica")
    opened = MelodicImage(str(tmp_path / "a.ica"))
    assert opened.tr == study.frame_duration[0] != 1
    assert opened.numComponents() == max(sources, 2)
    np.testing.assert_allclose(opened.getComponentTimeSeries(0), result.curves[0], rtol=1e-6)
