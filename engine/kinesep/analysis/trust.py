"""How many sources a study holds, and what a fit leaves unexplained."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.settings import settings_of
from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.methods import common_options
from kinesep.methods.registry import METHODS, is_signed
from kinesep.methods.reduction.coarse import Coarse
from kinesep.methods.reduction.components import Components
from kinesep.numerics.threads import at_work
from kinesep.options import resolve
from kinesep.prepare.tracer import prepare_tracer
from kinesep.prepare.tracer_study import Posed
from kinesep.sequence import as_sequence

_PREPARING = {option.name for option in common_options.TRACER if option.group == "prepare"}
# A frame with this many times the usual squared residual stands out, if chance cannot explain it.
_ODD_FRAME = 1.4


def _measured(sequence: Any, settings: dict[str, Any]) -> tuple[Posed, Spectrum]:
    """The study with its noise measured and evened out, whatever scaling a fit of it used."""
    given = {name: value for name, value in settings.items() if name in _PREPARING}
    options = resolve(METHODS["smooth-dc"].options, given, "the noise estimate")
    preparation = prepare_tracer(as_sequence(sequence), options).study
    if len(preparation.problem.starts) < 4:
        raise InputError("the noise cannot be measured on fewer than four frames")
    return preparation, Spectrum(Coarse(preparation.problem, options), preparation.problem)


def singular_values(sequence: Any, **options: Any) -> xr.Dataset:
    """How many sources a tracer study holds, judged after smoothing in space and time.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    **options
        Options of the preparation, such as `mask` and `time_range`.

    Returns
    -------
    Dataset
        The `singular_values` in units of the `noise_floor`, and the `suggested_rank`.

    Examples
    --------
    >>> import kinesep as ks
    >>> int(ks.singular_values(ks.phantoms.three_discs()).suggested_rank)
    3
    """
    with at_work():
        _, spectrum = _measured(sequence, options)
    floor = max(spectrum.floor, 1e-12 * spectrum.squares[0])
    values = np.sqrt(np.maximum(spectrum.squares, 0) / floor)
    return xr.Dataset(
        {
            "singular_values": ("component", values),
            "noise_floor": 1.0,
            "suggested_rank": spectrum.count(USUAL_MOST),
        },
        {"component": np.arange(1, len(values) + 1)},
    )


def residuals(sequence: Any, result: xr.Dataset) -> xr.Dataset:
    """What a tracer fit leaves unexplained: its squared residual over the expected noise.

    It is near 1 where the fit is right, and is taken on small blocks of pixels, where a faint
    structure shows.

    Parameters
    ----------
    sequence : DataArray, ndarray or Dataset
        The study: a DataArray with a `time` dimension, an array with time first, or a phantom.
    result : Dataset
        A result of `separate`.

    Returns
    -------
    Dataset
        Its mean over time (`image`), over space (`curve`) and over both (`misfit`), and how many
        `missing_sources` stand clear of the noise. `attrs["findings"]` says what stands out, in
        words.

    Examples
    --------
    >>> import kinesep as ks
    >>> discs = ks.phantoms.three_discs()
    >>> int(ks.residuals(discs, ks.separate(discs, r_max=2)).missing_sources)
    1
    """
    if is_signed(result):
        raise InputError("signed fits have no noise model; see the result's singular_values")
    with at_work():
        sequence = ordered_like(as_sequence(sequence), result["mask"])
        preparation, spectrum = _measured(sequence, settings_of(result))
    coarse, first, selection = spectrum.coarse, preparation.frames[0], preparation.selection
    images = np.array([selection.taken(image) for image in result["images"].values])
    curves = (
        result["curves"].values[:, first:] * coarse.weights / preparation.problem.pixel_scale.max()
    )
    squares = (coarse.data - curves.T @ (coarse.blocks.means(images) * coarse.gains)) ** 2
    by_block = coarse.blur(squares.mean(axis=0)[None])[0]
    image = selection.placed(by_block[coarse.blocks.of_pixel])
    curve = np.r_[np.full(first, np.nan), squares.mean(axis=1)]
    count = result.sizes["source"]
    missing = max(spectrum.count(max(count, USUAL_MOST)) - count, 0)

    findings = []
    if missing:
        findings.append(f"{count + missing} sources stand clear of the noise; the fit has {count}.")
    if (
        odd := curve
        > max(_ODD_FRAME, 1 + 6 * (2 / len(by_block)) ** 0.5) * max(np.nanmedian(curve), 1)
    ).any():
        time = result["time"]
        findings.append(
            f"{odd.sum()} frames fit badly, the worst at {time.values[np.nanargmax(curve)]:g} "
            f"{time.attrs['units']}: a short-lived source may be missing, or the patient moved."
        )
    return xr.Dataset(
        {
            "image": (result["mask"].dims, np.where(selection.inside, image, np.nan)),
            "curve": ("time", curve),
            "misfit": squares.mean(),
            "missing_sources": missing,
        },
        result["time"].coords,
        {"findings": findings},
    )
