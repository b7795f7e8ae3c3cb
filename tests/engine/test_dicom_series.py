import struct
from functools import partial

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

import kinesep as ks
from dicom_files import clock, dynamic_nm, image, item, save, slice_files

STORED = np.random.default_rng(0).integers(0, 900, (4, 3, 5, 6))
SCALED = STORED * np.arange(1, 5)[:, None, None, None]
STARTS, DURATIONS = np.array([0, 10, 20, 80]), [10, 10, 30, 60]
NOON = 43_200


def starts(sequence):
    return (sequence.time - sequence.frame_duration / 2).values.tolist()


@pytest.mark.parametrize("begin", [NOON, 86_385], ids=["noon", "past midnight"])
@pytest.mark.parametrize("dated", [False, True])
def test_a_shuffled_folder_is_ordered_by_time_and_position(tmp_path, begin, dated):
    date = {
        "AcquisitionDate": lambda t, z: "20240301" if begin + STARTS[t] >= 86_400 else "20240229"
    }
    slice_files(tmp_path, STORED, begin + STARTS, DURATIONS, **(date if dated else {}))
    (tmp_path / "notes.txt").write_text("stray")
    (tmp_path / "empty").touch()
    steps = []
    sequence = ks.read(tmp_path, progress=lambda done, total: steps.append(done / total))
    np.testing.assert_array_equal(sequence, SCALED)
    assert (starts(sequence), sequence.units) == (STARTS.tolist(), "Bq/ml")
    assert sequence.affine == [-3, 0, 0, 10, 0, -2, 0, 20, 0, 0, 4, 30, 0, 0, 0, 1]
    assert steps == sorted(steps) and steps[-1] == 1


def test_counts_become_rates(tmp_path):
    sequence = ks.read(slice_files(tmp_path, STORED, STARTS, DURATIONS, Units="CNTS"))
    np.testing.assert_allclose(sequence * sequence.frame_duration, SCALED, rtol=1e-6)


@pytest.mark.parametrize("middle", [0, 0.5])
def test_frame_reference_times_order_slices_that_are_stamped_alike(tmp_path, middle):
    def reference(t, z):
        return 1000 * (STARTS[t] + middle * DURATIONS[t])

    sequence = ks.read(
        slice_files(tmp_path, STORED, [NOON] * 4, DURATIONS, FrameReferenceTime=reference)
    )
    np.testing.assert_array_equal(sequence, SCALED)
    assert starts(sequence) == STARTS.tolist()


def test_mr_with_a_time_for_each_slice_and_a_series_for_each_volume(tmp_path):
    slice_files(
        tmp_path,
        STORED,
        STARTS,
        Modality="MR",
        Units="",
        AcquisitionTime=lambda t, z: clock(NOON + 6 * t + (2 * z) % 3),
        SeriesInstanceUID=lambda t, z: f"1.2.3.{t}",
    )
    sequence = ks.read(tmp_path)
    np.testing.assert_array_equal(sequence, SCALED)
    assert starts(sequence) == [0, 6, 12, 18]


def test_duplicate_times_and_missing_files_are_refused(tmp_path):
    with pytest.raises(ks.InputError, match="same position and acquisition time"):
        ks.read(slice_files(tmp_path / "a", STORED, [0, 10, 10, 20], DURATIONS))
    paths = slice_files(tmp_path / "b", STORED, STARTS, DURATIONS)
    for gone in ({4}, {0, 4, 8}):
        with pytest.raises(ks.InputError, match="files are missing"):
            ks.read([path for n, path in enumerate(paths) if n not in gone])
    with pytest.raises(ks.InputError, match="not a dynamic study"):
        ks.read(paths[:3])


def test_one_of_several_series_is_chosen(tmp_path):
    slice_files(tmp_path, STORED, STARTS, DURATIONS, SeriesNumber=7)
    slice_files(tmp_path, STORED + 1, STARTS, DURATIONS, SeriesNumber=3)
    slice_files(tmp_path, STORED[:1], STARTS, Modality="CT")
    with pytest.raises(ks.ChoiceNeeded, match="series") as question:
        ks.read(tmp_path)
    assert question.value.choices[1] == "2: PT series 7, 12 images of 5 x 6"
    np.testing.assert_array_equal(ks.read(tmp_path, series=question.value.choices[1]), SCALED)


def test_a_file_for_each_view_is_never_joined_in_time(tmp_path):
    for number, view in enumerate(["Anterior", "Posterior"]):
        save(dynamic_nm({view: STORED[:, number]}, [(4, 1000, 0, 0)]), tmp_path / view)
    np.testing.assert_array_equal(ks.read(tmp_path, view="posterior"), STORED[:, 1])


def test_enhanced_multi_frame(tmp_path):
    index = np.random.default_rng(0).permutation(list(np.ndindex(4, 3)))
    groups = [
        item(
            FrameContentSequence=[
                item(
                    FrameAcquisitionDateTime=f"20240229{clock(NOON + STARTS[t])}+0100",
                    FrameAcquisitionDuration=1000.0 * DURATIONS[t],
                )
            ],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 4.0 * z])],
            PixelValueTransformationSequence=[item(RescaleSlope=1.0 + t, RescaleIntercept=-5)],
        )
        for t, z in index
    ]
    shared = item(PixelMeasuresSequence=[item(PixelSpacing=[2, 2])])
    dataset = image(
        STORED[tuple(index.T)],
        Modality="PT",
        PerFrameFunctionalGroupsSequence=groups,
        SharedFunctionalGroupsSequence=[shared],
    )
    sequence = ks.read(save(dataset, tmp_path / "a.dcm"))
    np.testing.assert_array_equal(sequence, SCALED - 5)
    assert starts(sequence) == STARTS.tolist()


def lossless_jpeg(image):
    """Process 14 of ITU-T T.81 with the first predictor, and a code of 5 bits for each category."""
    predicted = np.c_[np.r_[2**15, image[:-1, 0]], image[:, :-1]]
    bits = ""
    for difference in ((image - predicted + 2**15) % 2**16 - 2**15).ravel().tolist():
        size = abs(difference).bit_length()
        extra = f"{(difference - (difference < 0)) % 2**size:0{size}b}" if 0 < size < 16 else ""
        bits += f"{size:05b}{extra}"
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
    frame = struct.pack(">HHBHHB3B", 0xFFC3, 11, 16, *image.shape, 1, 1, 0x11, 0)
    table = b"\xff\xc4\0\x24\0" + bytes([0] * 4 + [17] + [0] * 11) + bytes(range(17))
    return b"\xff\xd8" + frame + table + b"\xff\xda\0\x08\x01\x01\0\x01\0\0" + scan + b"\xff\xd9"


def compressed(folder, stored, syntax, encode, **tags):
    for path in slice_files(folder, stored, STARTS, DURATIONS, RescaleSlope=1, **tags):
        dataset = pydicom.dcmread(path)
        dataset.PixelData = encapsulate([encode(dataset.pixel_array)])
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.save_as(path)
    return folder


@pytest.mark.parametrize(
    ("syntax", "encode", "signed"),
    [
        (uid.JPEGLosslessSV1, lambda image: lossless_jpeg(image.astype(int)), 0),
        (uid.JPEGLossless, lambda image: lossless_jpeg(image.astype(int) % 2**16), 1),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode, 0),
        (uid.JPEG2000Lossless, partial(imagecodecs.jpeg2k_encode, codecformat="j2k"), 1),
    ],
    ids=["lossless JPEG", "signed lossless JPEG", "JPEG-LS", "JPEG 2000"],
)
def test_compressed_pixels(tmp_path, syntax, encode, signed):
    stored = np.random.default_rng(0).integers(0, 40_000, (2, 2, 32, 32)) - 20_000 * signed
    folder = compressed(tmp_path, stored, syntax, encode, PixelRepresentation=signed)
    np.testing.assert_array_equal(ks.read(folder), stored)


def test_a_missing_codec_and_our_own_fault_are_not_called_damage(tmp_path, monkeypatch):
    stored = np.ones((2, 2, 8, 8))
    with pytest.raises(ks.InputError, match=r"MPEG2.*no codec"):
        ks.read(compressed(tmp_path / "video", stored, uid.MPEG2MPML, np.ndarray.tobytes))
    monkeypatch.setattr("kinesep.io.dicom.volumes.build_sequence", None)
    with pytest.raises(TypeError, match="not callable"):
        ks.read(slice_files(tmp_path / "plain", stored, STARTS, DURATIONS))


@pytest.mark.parametrize("signed", [0, 1])
def test_twelve_bit_values_are_read_as_pydicom_reads_them(tmp_path, signed):
    stored = np.random.default_rng(0).integers(0, 2**16, (2, 2, 64, 64))
    tags = {"BitsStored": 12, "HighBit": 11, "PixelRepresentation": signed, "RescaleSlope": 1}
    paths = slice_files(tmp_path, stored, STARTS, DURATIONS, **tags)
    expected = [pydicom.dcmread(path).pixel_array for path in paths]
    np.testing.assert_array_equal(ks.read(paths).values.reshape(4, 64, 64), expected)
