"""One small study, written in each format by that format's own library."""

import zipfile

import h5py
import nibabel as nib
import numpy as np
import scipy.io
import tifffile
import xarray as xr
from nibabel import ecat
from pydicom import uid

from dicom_files import dynamic_nm, save

VALUES = np.random.default_rng(0).integers(0, 250, (5, 8, 8)).astype(np.uint16)


def nifti(path, values=VALUES[:, None], step=1.0, units="sec", affine=None):
    image = nib.Nifti1Image(values.T, np.eye(4) if affine is None else affine)
    image.header.set_xyzt_units("mm", units)
    image.header["pixdim"][4] = step
    nib.save(image, path)
    return path


def ecat_file(path, values=VALUES[:, None], starts=range(5), durations=(1,) * 5):
    """Blocks of 512 bytes: main header, directory, then a subheader and data for each frame."""
    main = np.zeros((), ecat.hdr_dtype.newbyteorder(">"))
    main["magic_number"], main["sw_version"], main["file_type"] = b"MATRIX72v", 72, 7
    main["num_frames"], main["ecat_calibration_factor"] = len(values), 2
    main["patient_orientation"], main["data_units"] = 8, b"Bq/cc"
    directory, body = np.zeros((32, 4), ">i4"), b""
    directory[0] = 31 - len(values), 2, 0, len(values)
    for frame, volume in enumerate(values):
        sub = np.zeros((), ecat.subhdr_dtype.newbyteorder(">"))
        sub["data_type"], sub["scale_factor"] = 6, 0.5
        sub["x_dimension"], sub["y_dimension"], sub["z_dimension"] = volume.shape[::-1]
        sub["x_pixel_size"] = sub["y_pixel_size"] = sub["z_pixel_size"] = 0.2
        sub["frame_start_time"], sub["frame_duration"] = 1e3 * starts[frame], 1e3 * durations[frame]
        data = volume.astype(">i2").tobytes()
        part = sub.tobytes().ljust(512, b"\0") + data.ljust(-(-len(data) // 512) * 512, b"\0")
        first = 3 + len(body) // 512
        directory[frame + 1] = 0x1010001 + frame, first, first + len(part) // 512 - 1, 1
        body += part
    path.write_bytes(main.tobytes().ljust(512, b"\0") + directory.tobytes() + body)
    return path


def matlab_73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file[name] = values.T
    return path


def dicom(path, syntax=None):
    dataset = dynamic_nm({"Posterior": VALUES}, [(5, 1000, 0, 0)])
    if syntax:
        dataset.compress(syntax)
    return save(dataset, path)


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(dicom(path.with_name("inner")), "export/DICOM/IM1")
        archive.writestr("export/README.txt", "A stray file.")


def paged_tiff(path):
    tifffile.imwrite(path, VALUES, metadata=None, compression="zlib")


WRITERS = {
    "study.dcm": dicom,
    "rle.dcm": lambda path: dicom(path, uid.RLELossless),
    "study.zip": zipped,
    "study.nii": nifti,
    "study.nii.gz": nifti,
    "study.v": ecat_file,
    "study.tif": lambda path: tifffile.imwrite(path, VALUES, imagej=True, metadata={"axes": "ZYX"}),
    "pages.tif": paged_tiff,
    "study.mat": lambda path: scipy.io.savemat(path, {"D": VALUES.transpose(1, 2, 0)}),
    "packed.mat": lambda path: scipy.io.savemat(path, {"D": VALUES}, do_compression=True),
    "v73.mat": lambda path: matlab_73(path, D=VALUES.transpose(1, 2, 0)),
    "study.npy": lambda path: np.save(path, VALUES),
    "study.npz": lambda path: np.savez_compressed(path, D=VALUES),
    "study.nc": lambda path: xr.DataArray(VALUES, dims=("time", "y", "x")).to_netcdf(path),
}


def starts_of(study):
    return (study.time - study.frame_duration / 2).values.round(6).tolist()
