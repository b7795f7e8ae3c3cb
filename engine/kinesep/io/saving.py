"""`save`: a result or a study, in the format that the name asks for."""

import importlib
import os
from pathlib import Path

import xarray as xr

from kinesep.axes import upright
from kinesep.errors import InputError
from kinesep.io import atomic
from kinesep.io.endings import suffix
from kinesep.io.originals import check_spared
from kinesep.sequence import ORIGINALS, as_sequence

RESULT_FORMATS = {
    ".nc": "netCDF: the whole result",
    ".csv": "CSV: the curves",
    ".nii.gz": "NIfTI: the images",
    ".nii": "NIfTI: the images, not compressed",
    ".mat": "MATLAB: the whole result",
    ".ica": "A folder for FSLeyes",
}
_MODULES = {".nc": "netcdf", ".csv": "curves_csv", ".mat": "matlab", ".ica": "melodic"}


def save(
    result: xr.Dataset | xr.DataArray, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write a result or a study, whole or not at all.

    Parameters
    ----------
    result : Dataset or DataArray
        A result, or a study.
    path : path
        Its ending picks the format: .nc, .csv, .nii.gz, .nii, .mat or .ica, or for a study .nc or
        NIfTI. Only .nc can be loaded again whole.
    overwrite : bool
        Whether to replace a file that exists. The files that the study was read from are never
        replaced.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.save(result, "curves.csv", overwrite=True)
    """
    target = Path(path).expanduser()
    if suffix(target) not in RESULT_FORMATS:
        raise InputError(f"{target.name} must end in one of {', '.join(RESULT_FORMATS)}")
    if target.is_dir() and not (target / "melodic_mix").exists():
        raise InputError(f"{target.name} is a folder that holds something else")
    atomic.check_free(target, overwrite)
    if isinstance(result, xr.DataArray):
        files = _study_files(as_sequence(result), target)
    else:
        files = {target: _rendered(result, suffix(target))}
    for file in files:
        check_spared(file, result.encoding.get(ORIGINALS, ()))
    atomic.write(files, overwrite)


def save_maps(maps: xr.Dataset, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write maps as the volumes of one NIfTI file, which lies where their study does.

    Parameters
    ----------
    maps : Dataset
        The `maps` of `Findings`. Their names and units go into a JSON comment in the header.
    path : path
        Ending in .nii or .nii.gz.
    overwrite : bool
        Whether to replace a file that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.pet(shape=(32, 32)))
    >>> ks.save_maps(ks.pet_kinetics(result, "SUVR", reference=2).maps, "a.nii", overwrite=True)
    """
    from kinesep.io import nifti

    target = Path(path).expanduser()
    if suffix(target) not in (".nii", ".nii.gz") or not maps:
        raise InputError("this takes one or more maps, and a name that ends in .nii or .nii.gz")
    check_spared(target, maps.encoding.get(ORIGINALS, ()))
    units = [each.attrs.get("units", "") for each in maps.values()]
    about = {"outcome": "maps", "names": list(map(str, maps)), "units": units}
    stack = upright(maps.to_dataarray().astype("f4"))
    image = nifti.render_stack(stack, maps.attrs, about=about)
    atomic.write(
        {target: nifti.compressed(image) if suffix(target) != ".nii" else image}, overwrite
    )


def save_labels(
    result: xr.Dataset, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write which sources are signal and which noise, as FSLeyes and FIX read it.

    Parameters
    ----------
    result : Dataset
        A result after `mark_noise`. Saved as .ica, it gets this file as labels.txt.
    path : path
        A text file, which FSLeyes expects in the .ica folder.
    overwrite : bool
        Whether to replace a file that exists.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.fmri(), "st-local", r_max=3)
    >>> ks.save_labels(ks.mark_noise(result, [2]), "labels.txt", overwrite=True)
    """
    from kinesep.io.melodic import labels

    check_spared(target := Path(path).expanduser(), result.encoding.get(ORIGINALS, ()))
    atomic.write({target: labels(result).encode()}, overwrite)


def _rendered(result: xr.Dataset, kind: str) -> atomic.Rendered:
    if kind != ".nc" and "method" not in result.attrs:
        raise InputError(f"only the result of one fit can be saved as {kind}; use .nc")
    module = importlib.import_module(f"kinesep.io.{_MODULES.get(kind, 'nifti')}")
    # Only netCDF names its axes.
    rendered = module.render(result if kind == ".nc" else upright(result))
    return module.compressed(rendered) if kind == ".nii.gz" else rendered


def _study_files(sequence: xr.DataArray, target: Path) -> dict[Path, atomic.Rendered]:
    from kinesep.io import netcdf, nifti

    if suffix(target) == ".nc":
        return {target: netcdf.render(sequence.to_dataset(name="sequence"))}
    if suffix(target) not in (".nii", ".nii.gz"):
        raise InputError(f"a study is saved as .nc, .nii or .nii.gz, not as {suffix(target)}")
    image, sidecar = nifti.render_sequence(upright(sequence))
    packed = nifti.compressed(image) if suffix(target) == ".nii.gz" else image
    return {nifti.sidecar_of(target): sidecar, target: packed}
