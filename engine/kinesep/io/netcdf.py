"""netCDF: studies, and results that plain xarray opens and `load` restores whole."""

import io
import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import xarray as xr
from xarray.backends import H5NetCDFStore

from kinesep.analysis.fitted import z_maps
from kinesep.axes import upright
from kinesep.errors import InputError
from kinesep.io.arrays import Arrays, to_sequence
from kinesep.io.parsing import parsing
from kinesep.io.request import Request, choose
from kinesep.methods.registry import is_signed
from kinesep.sequence import as_sequence, check_size, study_attrs

FORMAT_VERSION = 1
# netCDF attributes cannot hold these values as they are.
_AS_JSON = ("options", "converged", "notes", "edits")


def _encoded(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    return {name: json.dumps(value) if name in _AS_JSON else value for name, value in attrs.items()}


def _decoded(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    return {
        name: json.loads(value) if name in _AS_JSON and isinstance(value, str) else value
        for name, value in attrs.items()
    }


def _holders(dataset: xr.Dataset) -> list[Any]:
    return [dataset, *dataset.variables.values()]


def render(result: xr.Dataset) -> memoryview:
    return render_groups({None: result})


def render_groups(groups: Mapping[str | None, xr.Dataset]) -> memoryview:
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for group, dataset in groups.items():
            _add(dataset, file.create_group(group) if group else file)
    return buffer.getbuffer()


def _add(result: xr.Dataset, group: h5netcdf.Group) -> None:
    stored = result.copy()
    for holder in _holders(stored):
        holder.attrs = _encoded(holder.attrs)
    # With a checksum, damage gives an error instead of wrong numbers.
    checked = {
        name: {"fletcher32": True}
        for name, variable in stored.variables.items()
        if variable.ndim and variable.size and variable.dtype.kind in "biuf"
    }
    stored.attrs["kinesep_format"] = FORMAT_VERSION
    # `to_netcdf` would ask a Dask cluster for a lock on the buffer.
    stored.dump_to_store(H5NetCDFStore(group, mode="w", lock=threading.Lock()), encoding=checked)


def load(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a result that `save` wrote as netCDF, in this release or an earlier one.

    Parameters
    ----------
    path : path
        A .nc file.

    Returns
    -------
    Dataset
        The result as it was saved.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.save(result, "fit.nc", overwrite=True)
    >>> ks.load("fit.nc").identical(result)
    True
    """
    return load_group(Path(path).expanduser(), None)


def load_group(file: Path, group: str | None) -> xr.Dataset:
    with parsing(file), _opened(file, group) as result:
        version = result.attrs.pop("kinesep_format", None)
        if version is None:
            raise InputError(f"{file.name} is not a Kinesep result")
        if version > FORMAT_VERSION:
            raise InputError(f"{file.name} has format {version}; it needs a newer Kinesep")
        for holder in _holders(result):
            check_size(getattr(holder, "shape", ()))
            holder.attrs = _decoded(holder.attrs) | study_attrs(holder.attrs)
        return _completed(result.load().drop_encoding())


def _completed(result: xr.Dataset) -> xr.Dataset:
    """With what the first release left out: decay on the curves, and z-maps after a merger."""
    if is_signed(result) and "edits" in result.attrs and "z_maps" not in result:
        result["z_maps"] = z_maps(result)
    if result.attrs.get("decay_corrected") == 0:
        for name in result.keys() & {"curves", "input_function"}:
            result[name].attrs.setdefault("decay_corrected", int("decay_factor" in result))
    return result


def _opened(file: Path, group: str | None = None) -> xr.Dataset:
    if h5py.is_hdf5(file):
        # If h5netcdf is the first to meet a damaged root, it prints a traceback as it is collected.
        with h5py.File(file) as root:
            dict(root.attrs)
    return xr.open_dataset(file, group=group, decode_timedelta=False)


def is_result(file: Path) -> bool:
    with suppress(OSError), h5py.File(file) as root:
        return "kinesep_format" in root.attrs and "sequence" not in root
    return False


def _arrays(dataset: xr.Dataset) -> Arrays:
    numeric = {str(n): v for n, v in dataset.variables.items() if v.dtype.kind in "biuf"}
    return Arrays({name: v.shape for name, v in numeric.items()}, lambda name: numeric[name].values)


def read(file: Path, request: Request) -> xr.DataArray:
    with _opened(file) as dataset:
        if "kinesep_format" in dataset.attrs and "sequence" not in dataset:
            raise InputError(f"{file.name} is a result, not a study; kinesep.load opens it")
        timed = [str(n) for n, v in dataset.items() if "time" in v.dims and v.ndim > 1]
        if not timed:
            return to_sequence(_arrays(dataset), request)
        timed = [name for name in timed if dataset[name].ndim > 2] or timed
        study = dataset[choose(timed, request.variable, "variable", "the file has several studies")]
        check_size(study.shape, study.sizes["time"])
        labels = ("time", "frame_duration", "run") if request.timing is None else ()
        study = study.drop_vars([name for name in study.coords if name not in labels]).load()
        if request.time_units and "time" in study.coords:
            study["time"].attrs["units"] = request.time_units
        return upright(as_sequence(study))


def read_image(file: Path, variable: str | None) -> xr.DataArray:
    with _opened(file) as dataset:
        turned = dataset.map(upright)
        return xr.DataArray(
            _arrays(turned).pick(variable or ("mask" if "mask" in turned else None))
        )
