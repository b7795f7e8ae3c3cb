"""The sources of a separation."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr
from bokeh.palettes import Greys256

import kinesep as ks

from .. import style
from .parts import PANEL, arranged, diverging, literal, over_time
from .sheet import Sheet

# Height and width in screen pixels. A volume has a row to itself.
_CURVE_SIZE, _VOLUME_CURVE_SIZE = (150, 190), (200, 480)
# Dark greys only, so that the palest colour of a z-map stands out.
_ANATOMY = list(Greys256[20:140])
_TILE: dict[str, Any] = {"bgcolor": "black", **PANEL}


def sources(
    result: xr.Dataset, truth: xr.Dataset | None = None, *, threshold: float | None = None
) -> hv.Layout:
    """Each source's image beside its curve.

    Parameters
    ----------
    result : Dataset
        A result of `kinesep.separate`, or a phantom.
    truth : Dataset, optional
        A phantom. Each of its curves is dashed over its match, scaled to the same peak, with its
        error in the title.
    threshold : float, optional
        Signed sources are z-maps over the mean image, hidden where |z| is below this. By default
        the one that a result from the dashboard carries, or else 2.5.

    Returns
    -------
    holoviews.Layout
        It shows in a notebook, and `save` writes it as HTML.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> len(views.sources(ks.phantoms.three_discs()))
    6
    """
    if not {"images", "curves"} <= set(getattr(result, "data_vars", ())):
        raise ks.InputError("sources needs a result of kinesep.separate, with images and curves")
    if threshold is None:
        threshold = result.get("z_maps", result).attrs.get("threshold", style.Z_THRESHOLD)
    if not threshold >= 0:
        raise ks.InputError(f"threshold must be 0 or more, not {threshold}")
    result = ks.upright(result)
    sheet = Sheet(
        result["mask"].values if "mask" in result else np.ones(result["images"].shape[1:], bool)
    )
    scores = None if truth is None else ks.score(result, truth)
    size = _VOLUME_CURVE_SIZE if sheet.is_volume else _CURVE_SIZE
    panels = []
    for position, name in enumerate(ks.source_names(result)):
        source = result.isel(source=position)
        label = source["source"].item()
        # A phantom's sources have names in place of numbers.
        number, title = (position + 1, label) if isinstance(label, str) else (label, name)
        quantity = hv.Dimension("signal", label=source["curves"].attrs.get("units") or "signal")
        curve = over_time(source["curves"], quantity, *size).opts(
            backend="bokeh", color=style.colour(number)
        )
        if truth is not None and scores is not None:
            matched = scores.isel(source=scores["match"].values == label)
            curve = _with_truth(curve, source, truth["curves"], matched, size)
        if ks.is_signed(source):
            title += f"{' (noise)' * bool(source.coords.get('is_noise'))}, |z| ≥ {threshold:g}"
        if "task_correlation" in source.coords:
            r, delay = source["task_correlation"].item(), source["task_delay"].item()
            curve.opts(backend="bokeh", title=f"Task: r = {r:.2f} at {delay:+g} s")
        panels += [
            _tile(source, sheet, threshold).opts(backend="bokeh", title=literal(title)),
            curve,
        ]
    return arranged(panels, 2 if sheet.is_volume else 4)


def _tile(source: xr.Dataset, sheet: Sheet, threshold: float) -> hv.Overlay:
    hover = {"tools": ["hover"], "hover_tooltips": [("value", "@image")], **_TILE}
    if ks.is_signed(source):
        z = source["z_maps"].values
        shown = sheet.image(np.where(np.abs(z) >= threshold, z, np.nan), "z")
        layers = [
            sheet.image(source.get("mean_image", source["baseline"]).values, "mean").opts(
                backend="bokeh", cmap=_ANATOMY, **_TILE
            ),
            shown.opts(backend="bokeh", **diverging(z), **hover),
        ]
    else:
        image = sheet.image(source["images"].values, "weight")
        layers = [image.opts(backend="bokeh", cmap=list(Greys256), clim=(0, 1), **hover)]
    return hv.Overlay([*layers, *sheet.slice_marks()])


def _with_truth(
    curve: hv.Curve,
    source: xr.Dataset,
    true_curves: xr.DataArray,
    matched: xr.Dataset,
    size: tuple[int, int],
) -> hv.Overlay:
    estimate, signed = source["curves"], ks.is_signed(source)
    layers, errors = [curve], []
    for name in matched["source"].values:
        true, score = true_curves.sel(source=name), matched.sel(source=name)
        values = (true if len(true) == len(estimate) else true.sel(time=estimate["time"])).values
        if signed:
            # The fit has removed the mean, and cannot know the sign.
            values = values - values.mean()
            values = np.copysign(1, values @ estimate.values) * values
        values = values * np.abs(estimate.values).max() / (np.abs(values).max() or 1)
        line = over_time(estimate.copy(data=values), curve.vdims[0], *size)
        layers.append(line.opts(backend="bokeh", color="#333333", line_dash="dashed", line_width=1))
        error = f"r {score['curve_r']:.2f}" if signed else f"MSE {score['mse']:.2g}"
        errors.append(f"dashed: {name}, {error}")
    return hv.Overlay(layers).opts(
        backend="bokeh", title=literal("\n".join(errors)) or "matches no true source"
    )
