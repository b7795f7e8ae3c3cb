"""A sweep as a map of fit quality and source count."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr
from bokeh.palettes import Blues256

import kinesep as ks

from .parts import arranged

# Pale enough throughout for black text; the best fit is the strongest blue.
_QUALITY = list(Blues256[95:250])
_WAITING = "rgba(127, 138, 150, 0.15)"
_SUMMARY = ("unexplained", "n_sources", "converged")

Axes = Mapping[str, Sequence[Any]]
# Each finished cell's summary, by its indices.
Cells = Mapping[tuple[int, ...], tuple[float, ...]]


def sweep(swept: xr.Dataset) -> hv.Layout:
    """The share that each cell of a sweep leaves unexplained, and its number of sources.

    Parameters
    ----------
    swept : Dataset
        What `kinesep.sweep` returns for one or two options.

    Returns
    -------
    holoviews.Layout
        One map.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> view = views.sweep(ks.sweep(ks.phantoms.three_discs(), {"r_max": [2, 3]}))
    """
    if "unexplained" not in getattr(swept, "data_vars", ()) or swept["unexplained"].ndim > 2:
        raise ks.InputError("sweep needs a result of kinesep.sweep over one or two options")
    grid = {str(name): swept[name].values.tolist() for name in swept["unexplained"].dims}
    summaries = np.stack([swept[name].values for name in _SUMMARY], axis=-1)
    cells = {place: tuple(summaries[place]) for place in np.ndindex(summaries.shape[:-1])}
    height = 70 * swept["unexplained"].size // len(next(iter(grid.values())))
    return arranged(
        [_map(grid, cells).opts(backend="bokeh", frame_width=560, frame_height=height)], 1
    )


def _contents(axes: Axes, cells: Cells) -> tuple[np.ndarray, tuple[float, float], list[str]]:
    """Each cell's share, the ends of the colour scale, and each cell's caption."""
    places = list(np.ndindex(*map(len, axes.values())))
    shares = np.array([cells.get(place, [np.nan])[0] for place in places])
    low, high = (np.nanmin(shares), np.nanmax(shares)) if cells else (0.0, 1.0)
    words = [_caption(*cells[place]) if place in cells else "" for place in places]
    # Differences under a hundredth are noise, and must not span the colours.
    return shares, (float(low), float(max(high, 1.01 * low, 1e-12))), words


def _map(axes: Axes, cells: Cells) -> hv.Overlay:
    """The first option runs across, and the second upwards."""
    x, y = np.array([(*place, 0)[:2] for place in np.ndindex(*map(len, axes.values()))]).T
    shares, limits, words = _contents(axes, cells)
    ticks = [
        [(at, f"{value:g}" if isinstance(value, float) else str(value)) for at, value in pairs]
        for pairs in map(enumerate, axes.values())
    ]
    tiles = hv.Rectangles((x - 0.48, y - 0.47, x + 0.48, y + 0.47, shares), vdims=["unexplained"])
    tiles.opts(
        backend="bokeh",
        color="unexplained",
        cmap=_QUALITY,
        clim=limits,
        clipping_colors={"NaN": _WAITING},
        line_alpha=0,
        default_tools=[],
    )
    labels = hv.Labels((x, y, words), vdims=["caption"]).opts(
        backend="bokeh",
        text_color="black",
        text_font_size="10pt" if x.max() < 6 else "7pt",
        default_tools=[],
    )
    across, upwards = (*axes, "")[:2]
    return (tiles * labels).opts(
        backend="bokeh",
        xlabel=across,
        ylabel=upwards,
        xticks=ticks[0],
        xlim=(-0.5, x.max() + 0.5),
        ylim=(-0.5, y.max() + 0.5),
        show_frame=False,
        **({"yticks": ticks[1]} if upwards else {"yaxis": None}),
    )


def _caption(unexplained: float, count: float, converged: float) -> str:
    sources = f"{count:.0f} source{'s' * int(count != 1)}"
    return f"{100 * unexplained:.2f}%\n{sources}{'' if converged else ' *'}"
