"""What went wrong while a file was read: the file, the computer, or Kinesep itself."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinesep.errors import InputError

# These raise errors of every type on bytes that they cannot make sense of.
_PARSERS = (
    *(
        "pydicom",
        "nibabel",
        "nrrd",
        "tifffile",
        "imagecodecs",
        "PIL",
        "h5py",
        "h5netcdf",
        "xarray.backends",
    ),
    *("scipy.io", "numpy.lib._format_impl", "numpy.lib.format", "numpy.lib._npyio_impl"),
    *("zipfile", "gzip", "json"),
)


@contextmanager
def parsing(file: Path) -> Iterator[None]:
    """Turn what a parser raises on this file into an `InputError`. Other errors stay."""
    if not file.exists():
        raise InputError(f"{file.name or file} is not there")
    try:
        yield
    except (InputError, ImportError):
        raise
    except MemoryError:
        raise InputError(f"{file.name} does not fit in this computer's memory") from None
    except Exception as error:
        if isinstance(error, OSError) and error.filename and error.strerror:
            raise InputError(f"cannot read {file.name}: {error.strerror.lower()}") from None
        if not _is_from_parser(error):
            raise
        # A parser's own message can quote the file's bytes, and with them a patient's name.
        raise damaged(file, type(error).__name__) from None


def damaged(file: Path, detail: str) -> InputError:
    return InputError(f"{file.name} is damaged, cut short or not what its name says ({detail})")


def _is_from_parser(error: Exception) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith(_PARSERS) for frame, _ in frames)
