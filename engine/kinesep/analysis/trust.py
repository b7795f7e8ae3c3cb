"""How many sources a study holds, and what a fit leaves unexplained."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.settings import settings_of
from kinesep.axes import ordered_like
from kinesep.errors import InputError
from kinesep.methods import common_options
from kinesep.methods.bayes import priors
from kinesep.methods.interface import Problem
from kinesep.methods.reduction.coarse import Coarse
from kinesep.methods.reduction.components import Components
from kinesep.methods.registry import DEFAULT_METHOD, METHODS, is_signed, method_named
from kinesep.methods.smooth.fit import SmoothFit
from kinesep.numerics.threads import at_work
from kinesep.options import resolve
from kinesep.prepare.signed import prepare_signed
from kinesep.prepare.tracer import prepare_tracer
from kinesep.prepare.tracer_study import Posed
from kinesep.sequence import as_sequence

_MEASURING = (
    *(option for option in common_options.TRACER if option.prepares),
    replace(common_options.SCALING, default="measured"),
    *priors.NOISE_PRIOR,
)
_PREPARING = {option.name for option in common_options.TRACER if option.prepares}
# A frame with this many times the usual squared residual stands out, if chance cannot explain it.
_ODD_FRAME = 1.6
# Squared residuals over the noise that no right fit leaves: overall, and in one place.
_POOR_FIT, _POOR_PLACE = 1.3, 2.5
# A singular value this many times the noise floor is more than a fit's own small errors leave.
_PLAINLY = 1.5


def _measured(sequence: Any, settings: dict[str, Any]) -> tuple[Posed, Components]:
    """The study with its noise measured and evened out, whatever scaling a fit of it used."""
    given = {name: value for name, value in settings.items() if name in _PREPARING}
    options = resolve(_MEASURING, given, "the noise estimate")
    study = prepare_tracer(as_sequence(sequence), options).study
    if len(study.frames) < 4:
        raise InputError("the noise cannot be measured on fewer than four frames")
    return study, Components(Coarse(study.problem, options))


def _distinct_sources(problem: Problem) -> int:
    with at_work():
        return len(
            SmoothFit(problem, resolve(METHODS["smooth-dc"].options, {}, "the count")).labels
        )


def holds_sources(sequence: Any, result: xr.Dataset) -> bool:
    """Whether anything in a fit's study changes by more than the noise does."""
    if result["curves"].any("source").sum() < 4:
        return True
    sequence = ordered_like(as_sequence(sequence), result["mask"])
    return bool(singular_values(sequence, **settings_of(result))["suggested_rank"] > 0)


def singular_values(sequence: Any, **options: Any) -> xr.Dataset:
    """How many sources a study holds.

    A tracer study is judged after smoothing in space and time. With a signed `method` among the
    options, it is judged against noise that is correlated in both.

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
    method = method_named(options.pop("method", DEFAULT_METHOD))
    with at_work():
        if method.signed:
            resolved = resolve(method.options, options | {"r_max": None}, method.name)
            spectrum = (
                prepare_signed(as_sequence(sequence), resolved).steps[-1].records["singular_values"]
            )
            heights = spectrum.values / spectrum.attrs["noise_threshold"]
            count = int((heights > 1).sum())
        else:
            _, found = _measured(sequence, options)
            heights, count = found.heights, found.count()
    return xr.Dataset(
        {"singular_values": ("component", heights), "noise_floor": 1.0, "suggested_rank": count},
        {"component": np.arange(1, len(heights) + 1)},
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
        study, components = _measured(sequence, settings_of(result))
    coarse, selection = components.coarse, study.selection
    images = coarse.blocks.means(np.array([selection.taken(i) for i in result["images"].values]))
    curves = result["curves"].values[:, study.frames] * coarse.weights
    squares = (
        coarse.data - curves.T @ (images * coarse.gains) / study.problem.pixel_scale.max()
    ) ** 2
    by_block = coarse.blur(squares.mean(axis=0)[None])[0]
    image = selection.placed(by_block[coarse.blocks.of_pixel])
    by_frame = np.full(result.sizes["time"], np.nan)
    by_frame[study.frames] = squares.mean(axis=1)
    # A lost source whose curve is nearly a mixture of the others' leaves no residual. It still
    # has a place of its own, which a fit with one source more shows.
    missing = components.count_beyond(curves, _PLAINLY) or max(
        _distinct_sources(study.problem) - len(curves), 0
    )

    findings = []
    if not components.count():
        findings.append("Nothing changes by more than the noise does: trust no source.")
    if missing:
        more = f"{missing} more source{'s stand' if missing > 1 else ' stands'}"
        findings.append(f"{more} clear of the noise; the fit has {len(curves)}.")
    if squares.mean() > _POOR_FIT:
        findings.append(f"The fit leaves {squares.mean():.1f} times the noise unexplained.")
    elif by_block.max() > _POOR_PLACE:
        where = tuple(int(at) for at in np.unravel_index(image.argmax(), image.shape))
        findings.append(f"Around pixel {where} it leaves {by_block.max():.1f} times the noise.")
    chance = max(_ODD_FRAME, 1 + 6 * (2 / len(by_block)) ** 0.5)
    if (odd := by_frame > chance * max(np.nanmedian(by_frame), 1)).any():
        time = result["time"]
        findings.append(
            f"{odd.sum()} of the frames fit badly, the worst at "
            f"{time.values[np.nanargmax(by_frame)]:g} "
            f"{time.attrs['units']}: a short-lived source may be missing, or the patient moved."
        )
    return xr.Dataset(
        {
            "image": (result["mask"].dims, np.where(selection.inside, image, np.nan)),
            "curve": ("time", by_frame),
            "misfit": squares.mean(),
            "missing_sources": missing,
        },
        result["time"].coords,
        {"findings": findings},
    )
