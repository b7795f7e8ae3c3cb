"""Each reader and each export through each interface, beside the format's library alone.

The command's time includes its start and one iteration of the fit. A page's time runs until the
study shows, or until the download is on the disk.
"""

import tempfile
import warnings
from pathlib import Path

import nibabel as nib
import numpy as np
import pydicom
import scipy.io
import tifffile
import xarray as xr
from inputs import RENOGRAM, VOLUME, phantom, saved
from interfaces import command, screens
from timing import Table, best_seconds

import dicom_files
import kinesep as ks
import study_files

ONE_ITERATION = ("--max-iter", 1, "--overwrite")
# Each ends with floating-point values, as Kinesep does.
READERS = {
    "dcm": lambda path: pydicom.dcmread(path).pixel_array.astype("f4"),
    "slices": lambda path: np.array([pydicom.dcmread(f).pixel_array for f in path.iterdir()], "f4"),
    "nii.gz": lambda path: nib.load(path).get_fdata(dtype="f4"),
    "v": lambda path: nib.ecat.load(path).get_fdata(dtype="f4"),
    "tif": lambda path: tifffile.imread(path).astype("f4"),
    "mat": scipy.io.loadmat,
    "npy": np.load,
    "nc": xr.load_dataset,
}
WRITERS = {
    ".nc": lambda fit, path: fit.drop_attrs().to_netcdf(path),
    ".csv": lambda fit, path: fit.curves.to_pandas().T.to_csv(path),
    ".nii.gz": lambda fit, path: nib.save(nib.Nifti1Image(fit.images.values.T, None), path),
    ".mat": lambda fit, path: scipy.io.savemat(
        path, {name: fit[name].values for name in fit}, do_compression=True
    ),
}
WRITERS[".nii"] = WRITERS[".nii.gz"]
WRITERS[".ica"] = lambda fit, path: WRITERS[".nii"](fit, path.with_suffix(".nii.gz"))


def written(folder, size, planar, volumes):
    """The label and path of these counts in each format."""
    count, paths = len(volumes), {kind: folder / f"{size}.{kind}" for kind in READERS}
    phases = [(len(planar), 10_000, 0, 0)]
    dicom_files.save(dicom_files.dynamic_nm({"Posterior": planar}, phases), paths["dcm"])
    dicom_files.slice_files(paths["slices"], volumes, 10.0 * np.arange(count), [10] * count)
    study_files.nifti(paths["nii.gz"], volumes)
    study_files.ecat_file(paths["v"], volumes[:30], range(30), [1] * 30)
    tifffile.imwrite(paths["tif"], planar)
    scipy.io.savemat(paths["mat"], {"D": planar.transpose(1, 2, 0) * 1.0}, do_compression=True)
    np.save(paths["npy"], volumes.astype("f4"))
    ks.save(ks.read(paths["nii.gz"]), paths["nc"])
    return [(kind, path, ks.read(path).size) for kind, path in paths.items()]


def reading(folder):
    def counts(size):
        return np.round(10 * phantom(size).sequence.values).astype(np.uint16)

    small, large = counts(RENOGRAM)[::3, ::2, ::2], counts("128 x 128 x 180")
    files = written(folder, "small", small, np.tile(small[:, None], (1, 4, 1, 1)))
    finer = large.repeat(2, axis=1).repeat(2, axis=2)
    files += written(folder, "large", finer, np.tile(large[:120:3, None], (1, 90, 1, 1)))
    rows = {f"{kind}, {size / 1e6:.2g} million": (kind, path) for kind, path, size in files}
    table = Table("File and values")
    for row, (kind, path) in rows.items():
        table.put(row, "Library", best_seconds(READERS[kind], path))
        table.put(row, "Python", best_seconds(ks.read, path))
        run = ("kinesep", "run", path, "-o", folder / "curves.csv", *ONE_ITERATION)
        table.put(row, "Command", best_seconds(command, *run, repeats=1))
    for page, screen in screens():
        for row, (_, path) in rows.items():
            table.put(row, page, screen.open_study(path))
    return table


def exporting(folder):
    table = Table("Export")
    for label, size in (("renogram", RENOGRAM), ("volume", VOLUME)):
        result, study = ks.separate(phantom(size)), saved(size, folder)
        for suffix in ks.RESULT_FORMATS:
            row, path = f"`{suffix}`, {label}", folder / f"fit{suffix}"
            table.put(row, "Library", best_seconds(WRITERS[suffix], result, path))
            table.put(row, "Python", best_seconds(ks.save, result, path, overwrite=True))
            run = ("kinesep", "run", study, "-o", path, *ONE_ITERATION)
            table.put(row, "Command", best_seconds(command, *run, repeats=1))
        for page, screen in screens(study):
            for suffix in ks.RESULT_FORMATS:
                screen.choose("Format", f"{suffix} · {ks.RESULT_FORMATS[suffix]}")
                screen.rest()
                table.put(f"`{suffix}`, {label}", page, screen.time_download("Download result"))
    return table


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (reading, exporting):
        with tempfile.TemporaryDirectory() as name:
            print(part(Path(name)))
