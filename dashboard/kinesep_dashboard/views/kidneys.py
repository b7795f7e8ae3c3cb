"""What the numbers of a renogram rest on."""

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

import kinesep as ks

from .. import style
from .parts import PANEL, arranged, literal

_CHART = {"backend": "bokeh", "frame_height": 230, "frame_width": 250, **PANEL}


def kidneys(
    curves: xr.Dataset,
    *,
    time_zero: float | None = None,
    uptake_window: tuple[float, float] = (60.0, 120.0),
) -> hv.Layout:
    """Each kidney's outline, pelvis and side on the image, with its curves and its Patlak plot.

    Parameters
    ----------
    curves : Dataset
        What `kinesep.renal_curves` returns.
    time_zero : float, optional
        The injection, in seconds on the curves' clock. By default, the tracer's arrival.
    uptake_window : (float, float)
        Its start and end, in seconds after `time_zero`.

    Returns
    -------
    holoviews.Layout
        Three panels.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> study = ks.phantoms.renogram(size=64)
    >>> len(views.kidneys(ks.renal_curves(study, ks.separate(study))))
    3
    """
    frames = ks.renal_frames(curves, time_zero=time_zero, uptake_window=uptake_window)
    frames = frames.dropna(subset="kidney")
    over_time = _curves(frames, uptake_window, literal(curves["kidney"].attrs.get("units", "")))
    return arranged([_picture(curves), over_time, _patlak(frames)], 3)


def _picture(curves: xr.Dataset) -> hv.Overlay:
    picture = curves["picture"].values
    rows, columns = picture.shape
    place = {"kdims": ["x", "y"], "bounds": (0, 0, columns, rows)}
    layers = [hv.Image(picture, **place).opts(backend="bokeh", cmap="gray")]
    for side, colour in style.SIDE_COLOURS.items():
        outline, pelvis = (curves[name].sel(side=side).values for name in ("roi", "pelvis_roi"))
        if not outline.any():
            continue
        for region, shade in ((outline, colour), (pelvis, style.PELVIS)):
            edge = np.where(region & ~ndimage.binary_erosion(region), 1, np.nan)
            layers.append(hv.Image(edge, **place).opts(backend="bokeh", cmap=[shade], clim=(0, 1)))
        ys, xs = np.nonzero(outline)
        name = side.title() + "?" * (not curves.attrs.get("sides_known", True))
        label = hv.Text(xs.mean(), min(rows * 1.04 - ys.min(), 0.96 * rows), name, fontsize=10)
        layers.append(label.opts(backend="bokeh", color=colour))
    look = _CHART | {"frame_width": round(230 * columns / rows), "xaxis": None, "yaxis": None}
    return hv.Overlay(layers).opts(title="Outlines, with each pelvis in yellow", **look)


def _curves(frames: pd.DataFrame, window: tuple[float, float], units: str) -> hv.Overlay:
    layers = [hv.VSpan(*window).opts(backend="bokeh", color=style.colour(3), alpha=0.2)]
    for side, own in frames.groupby("side"):
        separated, roi = (own[own["approach"] == name] for name in ("separated", "ROI"))
        for times, values, dash in (
            (separated["time"], separated["kidney"], "solid"),
            (separated["time"], separated["parenchyma"], "dotted"),
            (roi["time"], roi["kidney"], "dashed"),
        ):
            curve = hv.Curve((times, values))
            layers.append(
                curve.opts(
                    backend="bokeh",
                    color=style.SIDE_COLOURS[str(side)],
                    line_dash=dash,
                    line_width=1.5,
                )
            )
    axes = {"xlabel": "seconds after time zero", "ylabel": units}
    return hv.Overlay(layers).opts(title="Kidney; parenchyma dotted, ROI dashed", **axes, **_CHART)


def _patlak(frames: pd.DataFrame) -> hv.Overlay:
    shown = frames[(frames["approach"] == "separated") & (frames["time"] > 0)]
    shown = shown[shown["time"] <= 2 * shown["time"][shown["in_window"]].max()]
    layers = [hv.Scatter([], "∫blood / blood (s)", "kidney / blood")]
    for (side, inside), own in shown.groupby(["side", "in_window"]):
        points = hv.Scatter((own["patlak_x"], own["patlak_y"]), *layers[0].dimensions())
        layers.append(
            points.opts(
                backend="bokeh",
                color=style.SIDE_COLOURS[str(side)],
                fill_alpha=float(bool(inside)),
                size=5,
            )
        )
    return hv.Overlay(layers).opts(title="Patlak plot; filled in the window", **_CHART)
