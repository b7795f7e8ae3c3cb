"""What the Bokeh plots are told. `browser/chart.js` and `browser/tiles.js` draw it."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

import kinesep as ks

from .. import style
from ..session.session import Session
from .elements import Act, Element, slider, toggles

LONGEST_TITLE = 24
Mark = dict[str, Any]


def mark(kind: str, name: str, x: Any, y: Any, source: int | None = None, **look: Any) -> Mark:
    """A line, dots, a band or a title. With a `source`, it has its colour and fades with it."""
    own = {"colour": style.NEUTRAL}
    if source is not None:
        own = {"colour": style.colour(source), "dash": style.dash(source)}
    xs, ys = (np.atleast_1d(np.asarray(values, float)) for values in (x, y))
    return {"kind": kind, "name": name, "x": xs, "y": ys, "source": source, **own, **look}


line, dots, band, title = (
    functools.partial(mark, kind) for kind in ("line", "dots", "band", "title")
)


def source_lines(name: str, labels: Iterable[int], x: Any, rows: Any, **look: Any) -> list[Mark]:
    pairs = zip(labels, rows, strict=True)
    return [line(name, x, y, label, tip=f"Source {label}", **look) for label, y in pairs]


def chart(name: str, marks: list[Mark], acts: dict[str, Act] | None = None, **look: Any) -> Element:
    """`x` is the span across. Upwards it is `y`, or else what the marks and `zero` need."""
    look = {"name": name, "marks": marks, "zero": True} | look
    return Element("log_chart" if look.get("log") else "chart", look, acts=acts or {}, key=name)


def across_the_study(session: Session) -> dict[str, Any]:
    study = session.work.study
    start, end = study.span
    margin = (end - start) / 50
    return {"x": (start - margin, end + margin), "x_label": f"Time ({study.time_units})"}


def time_chart(session: Session, name: str, marks: list[Mark], **look: Any) -> Element:
    """On the shared time axis, with the time cursor."""
    times = session.work.study.times
    acts: dict[str, Act] = {"tap": lambda at: session.see(frame=int(np.abs(times - at).argmin()))}
    cursor = float(times[session.look.frame])
    return chart(name, marks, acts, cursor=cursor, **across_the_study(session), **look)


def layer(name: str, planes: Any, palette: str, low: float, high: float, **look: Any) -> Mark:
    """Images (tile, row, column) on one colour scale, from the `first` tile on."""
    values = np.asarray(planes)
    values = values if values.dtype in (np.uint8, np.uint32) else values.astype("f4", copy=False)
    return {"name": name, "planes": values, "palette": palette, "low": low, "high": high, **look}


def tiles(
    session: Session,
    name: str,
    layers: list[Mark],
    titles: Sequence[str],
    labels: Sequence[int] = (),
    acts: dict[str, Act] | None = None,
    **look: Any,
) -> Element:
    """Pictures that zoom and pan together. With `labels` they are sources, in their colours."""
    study, (_, height, width) = session.work.study, session.work.study.voxel

    def inspect(place: list[int]) -> None:
        row, column = np.clip(place, 0, np.subtract(study.plane_shape, 1)).astype(int).tolist()
        session.see(pixel=(row, column))

    usual = {"shape": study.plane_shape, "aspect": width / height, "pixel": session.look.pixel}
    colours = [style.colour(label) for label in labels]
    look = usual | look | {"name": name, "titles": titles, "labels": labels, "colours": colours}
    return Element(
        "tiles", look | {"layers": layers}, acts={"tap": inspect, **(acts or {})}, key=name
    )


def colour_bar(palette: str, high: float) -> Element:
    return Element(
        "colour_bar", {"palette": palette, "ticks": [f"{high * s:.3g}" for s in (1, 0.5, 0)]}
    )


def slice_slider(session: Session) -> Element | None:
    number, count = session.look.slice_index + 1, session.work.study.n_slices
    choose: Callable[[float], None] = lambda at: session.see(slice_index=int(at) - 1)  # noqa: E731
    if views := session.work.study.views:
        names = [view.title() + ", mirrored" * (view == "posterior") for view in views]
        return toggles(
            names, [names[number - 1]], lambda name: choose(names.index(name) + 1), "views"
        )
    label = f"Slice {number} of {count}"
    return slider(label, number, (1, count), choose, "slice") if count > 1 else None


def measured(session: Session) -> xr.DataArray:
    """The study in the position of the sources: with any motion that the fit found undone."""
    sequence, fit = session.work.study.sequence, session.playback.picture
    if fit is None or "displacement" not in fit:
        return sequence
    motion, still = session.remembered.get("corrected", (None, None))
    if motion is None or not motion.equals(fit["displacement"]):
        still = sequence.copy()
        still.loc[{"time": fit["time"].values}] = ks.corrected(sequence, fit).values
        session.remembered["corrected"] = fit["displacement"], still
    return still


def planes(session: Session, array: xr.DataArray) -> np.ndarray:
    return session.work.study.planes(array, session.look.slice_index)


def units_of(fit: xr.Dataset) -> str:
    """Those of its curves, which are not the study's where signal became a concentration."""
    return fit["curves"].attrs.get("units") or "a.u."


def labels_of(result: xr.Dataset) -> list[int]:
    return result.variables["source"].values.tolist()


def titles_of(result: xr.Dataset) -> list[str]:
    """A source's name where it has one, else its number alone."""
    return [
        str(label)
        if name == f"source {label}"
        else name[:LONGEST_TITLE] + "…" * (len(name) > LONGEST_TITLE)
        for label, name in zip(labels_of(result), ks.source_names(result), strict=True)
    ]


def brightest(image: np.ndarray) -> float:
    """The top of a grey scale, which a few hot pixels do not set."""
    return float(np.quantile(np.nan_to_num(image), 0.999)) or 1


def spectrum(
    name: str, values: np.ndarray, floor: float, blue: int, most: int, **look: Any
) -> Element:
    """Singular values, of which the first are `blue`, well past the `most` that are of interest."""
    values = values[: 2 * most + 5]
    values = values[values > 1e-6 * values[0]]
    ranks, span = np.arange(1.0, len(values) + 1), (0, len(values) + 1)
    marks = [
        dots(name, ranks[:blue], values[:blue], colour=style.colour(1), size=6),
        dots("noise", ranks[blue:], values[blue:], size=6),
        line("floor", span, (floor, floor), dash="dashed", width=1),
    ]
    heights = min(values[-1], floor or values[-1]) / 1.5, 1.5 * max(values[0], floor)
    return chart(name, marks, x=span, y=heights, log=True, **look)
