"""Patterns and states of dynamic connectivity."""

import math
from html import escape

import holoviews as hv
import numpy as np
import xarray as xr
from bokeh.palettes import Blues256

import kinesep as ks

from .. import style
from .parts import PANEL, arranged, diverging, over_time, time_axis

_SIDE = 170  # screen pixels
_MOST_TICKS = 10
_COLUMNS = 4


def connectivity_patterns(found: xr.Dataset) -> hv.Layout:
    """Each pattern's matrix beside its weight in every window.

    Parameters
    ----------
    found : Dataset
        What `kinesep.dynamic_connectivity` or `kinesep.connectivity_patterns` returns.

    Returns
    -------
    holoviews.Layout
        A row for each pattern.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> view = views.connectivity_patterns(ks.dynamic_connectivity(phantom.curves, count=2))
    """
    _require(found, "patterns")
    weight = hv.Dimension("weight", unit="Fisher z")
    panels = []
    for number in found["pattern"].values.tolist():
        matrix = found["patterns"].sel(pattern=number)
        curve = over_time(found["weights"].sel(pattern=number), weight, _SIDE, 3 * _SIDE)
        panels += [
            _matrix(matrix, "loading", f"Pattern {number}").opts(
                backend="bokeh", **diverging(matrix.values)
            ),
            curve.opts(
                backend="bokeh", color=style.colour(number), title=f"Weight of pattern {number}"
            ),
        ]
    return arranged(panels, 2)


def connectivity_states(found: xr.Dataset) -> hv.Layout:
    """The states' matrices on one scale, when each is active, and their statistics.

    Parameters
    ----------
    found : Dataset
        What `kinesep.dynamic_connectivity` or `kinesep.connectivity_states` returns.

    Returns
    -------
    holoviews.Layout
        The matrices, above a timeline, occupancy, dwell time and transitions.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard import views
    >>> phantom = ks.phantoms.connectivity_sessions(sessions=2, regions=5)
    >>> view = views.connectivity_states(ks.dynamic_connectivity(phantom.curves, count=2))
    """
    _require(found, "states")
    if not found.sizes["state"]:
        return hv.Layout(
            [hv.Div(escape(" ".join(found.attrs.get("notes", ["There are no states."]))))]
        )
    scale = diverging(found["states"].values)
    matrices = [
        _matrix(state, "Fisher z", f"State {state['state'].item()}").opts(backend="bokeh", **scale)
        for state in found["states"]
    ]
    for matrix in matrices[:-1]:
        matrix.opts(backend="bokeh", colorbar=False)
    padding = [hv.Empty() for _ in range(-len(matrices) % _COLUMNS)]
    dwell_time = hv.Dimension("dwell time", unit=found["dwell_time"].attrs.get("units"))
    summaries = [
        _timeline(found),
        _bars(found["occupancy"], hv.Dimension("share of windows"), "Occupancy"),
        _bars(found["dwell_time"], dwell_time, "Mean dwell time"),
        _transitions(found["transitions"]),
    ]
    return arranged([*matrices, *padding, *summaries], _COLUMNS)


def _require(found: xr.Dataset, variable: str) -> None:
    if variable not in getattr(found, "data_vars", ()):
        raise ks.InputError(
            f"there are no {variable} here; pass the result of kinesep.dynamic_connectivity "
            f"or kinesep.connectivity_{variable}"
        )


def _grid(matrix: xr.DataArray, values: np.ndarray, quantity: str, title: str) -> hv.Image:
    """A square table as a picture. It is drawn by position, as labels may be names or have gaps."""
    rows, columns = (str(dim).replace("_", " ") for dim in matrix.dims)
    labels, positions = matrix[matrix.dims[0]].values.astype(str), np.arange(len(matrix))
    ticks = list(enumerate(labels.tolist()))[:: math.ceil(len(labels) / _MOST_TICKS)]
    edges = (-0.5, -0.5, len(labels) - 0.5, len(labels) - 0.5)
    image = hv.Image((positions, positions, values), [columns, rows], quantity, bounds=edges)
    return image.opts(
        backend="bokeh",
        title=title,
        frame_width=_SIDE,
        frame_height=_SIDE,
        invert_yaxis=True,
        xticks=ticks,
        yticks=ticks,
        xrotation=90 if max(map(len, labels)) > 2 else 0,
        **PANEL,
    )


def _matrix(matrix: xr.DataArray, quantity: str, title: str) -> hv.Image:
    # A region's connectivity with itself is not estimated.
    values = np.where(np.eye(len(matrix)), np.nan, matrix)
    return _grid(matrix, values, quantity, f"{title} ({quantity})").opts(
        backend="bokeh",
        clipping_colors={"NaN": "#BBBBBB"},
        labelled=[],
        tools=["hover"],
        hover_tooltips=[(quantity, "@image")],
    )


def _timeline(found: xr.Dataset) -> hv.Rectangles:
    """A row for each session, with a bar for each visit to a state."""
    active = found["active_state"]
    state, run, time = active.values, active["run"].values, active["time"].values
    half = active["frame_duration"].values / 2
    new_session = np.r_[True, run[1:] != run[:-1]]
    first = np.flatnonzero(new_session | np.r_[True, state[1:] != state[:-1]])
    last = np.r_[first[1:], len(state)] - 1
    session = np.cumsum(new_session)[first]
    zero = (time - half)[new_session][session - 1]
    bars = (time - half)[first] - zero, session - 0.4, (time + half)[last] - zero, session + 0.4
    visits = (*bars, state[first], list(map(style.colour, state[first])))
    corners = [time_axis(active), "session", "until", "top"]
    return hv.Rectangles(visits, corners, ["state", "colour"]).opts(
        backend="bokeh",
        title="Active state",
        color="colour",
        line_alpha=0,
        invert_yaxis=True,
        xticks=4,
        yticks=list(range(1, session[-1] + 1, math.ceil(session[-1] / _MOST_TICKS))),
        frame_width=_SIDE,
        frame_height=_SIDE,
        tools=["hover"],
        hover_tooltips=["state"],
        **PANEL,
    )


def _bars(values: xr.DataArray, quantity: hv.Dimension, title: str) -> hv.Bars:
    states = values["state"].values.tolist()
    table = list(map(str, states)), values.values, list(map(style.colour, states))
    return hv.Bars(table, "state", [quantity, "colour"]).opts(
        backend="bokeh",
        title=title,
        color="colour",
        line_alpha=0,
        frame_width=_SIDE,
        frame_height=_SIDE,
        tools=["hover"],
        hover_tooltips=[quantity.name],
        **PANEL,
    )


def _transitions(counts: xr.DataArray) -> hv.Overlay:
    """Changes of state only: staying put is so common that it would hide them."""
    changes = np.where(np.eye(len(counts)), np.nan, counts)
    rows, columns = np.nonzero(np.isfinite(changes))
    text = [str(count) for count in counts.values[rows, columns]]
    image = _grid(counts, changes, "count", "Transitions").opts(
        backend="bokeh",
        cmap=list(Blues256[:100:-1]),
        clim=(0, np.nanmax(changes, initial=1)),
        clipping_colors={"NaN": "#BBBBBB"},
    )
    labels = hv.Labels((columns, rows, text), image.kdims, "text")
    return image * labels.opts(backend="bokeh", text_color="black", text_font_size="9pt", **PANEL)
