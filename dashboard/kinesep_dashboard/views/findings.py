"""What the numbers of a kinetic model rest on."""

import holoviews as hv
import numpy as np

import kinesep as ks

from .. import style
from .parts import PANEL, arranged, literal

_CHART = {"backend": "bokeh", "frame_height": 230, **PANEL}


def findings(found: ks.Findings) -> hv.Layout:
    """The regions' curves as dots with the model's as lines, and the middle slice of each map.

    Parameters
    ----------
    found : Findings
        From `kinesep.pet_kinetics`, `dce_kinetics` or `liver_uptake`.

    Returns
    -------
    Layout
        For a notebook, or the `view` of a report.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> result = ks.separate(ks.phantoms.pet(shape=(32, 32)))
    >>> len(views.findings(ks.pet_kinetics(result, "SUVR", reference=2)))
    2
    """
    times, layers = found.curves["time"].values, []
    axes = "time (s)", literal(found.curves["measured"].attrs.get("units", "")) or "value"
    for at, name in enumerate(found.curves["region"].values.tolist()):
        own, look = (
            found.curves.isel(region=at),
            {"backend": "bokeh", "color": style.colour(at + 1)},
        )
        layers.append(
            hv.Scatter((times, own["measured"].values), *axes, label=literal(name)).opts(
                size=4, **look
            )
        )
        if "fitted" in own:
            layers.append(hv.Curve((times, own["fitted"].values), *axes).opts(**look))
    panels = [
        hv.Overlay(layers).opts(title="Curves", frame_width=280, legend_position="right", **_CHART)
    ]
    for name, image in found.maps.items():
        planes = ks.upright(image).values.reshape(
            -1, *np.atleast_2d(ks.upright(image).values).shape[-2:]
        )
        plane = planes[len(planes) // 2]
        high = max(np.quantile(np.nan_to_num(plane), 0.995), 0) or 1
        panels.append(
            hv.Image(plane, vdims=[literal(str(name))]).opts(
                title=literal(f"{name} {image.attrs.get('units', '')}"),
                cmap="viridis",
                clim=(0, high),
                colorbar=True,
                xaxis=None,
                yaxis=None,
                frame_width=round(230 * plane.shape[1] / plane.shape[0]),
                **_CHART,
            )
        )
    return arranged(panels, 2)
