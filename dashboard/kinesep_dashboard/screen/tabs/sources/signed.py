"""The plots of signed sources: z-maps, and a row for each time course and its spectrum."""

from functools import partial

import numpy as np
import xarray as xr

import kinesep as ks

from ....session.messages import with_labels
from ....session.session import Session
from ....work.components import threshold_of
from ....work.document import choose
from ... import elements as ui
from ... import plots
from ...elements import Element
from ...noise import noise_of
from .common import true_curves

ROWS = 10


def maps(session: Session, fit: xr.Dataset) -> Element:
    threshold, labels = threshold_of(session.work), plots.labels_of(fit)
    z, top = plots.planes(session, fit["z_maps"]), max(2 * threshold, 6)
    mean = plots.planes(session, fit.get("mean_image", fit["baseline"]))
    layers = [
        # Never white, so that the colours stand out.
        plots.layer(
            "mean_image", mean, "greys", 0, 1.6 * max(float(mean.max()), 0) or 1, under_all=True
        ),
        plots.layer("z_maps", np.where(np.abs(z) < threshold, np.nan, z), "z", -top, top),
    ]

    noise = noise_of(session) if fit is session.work.result else {}
    titles = [
        f"{name}{' ×' * (n in noise)}" for name, n in zip(plots.titles_of(fit), labels, strict=True)
    ]

    def turn_to(label: int) -> None:
        if label in labels:
            session.see(first_course=labels.index(label) // ROWS * ROWS)

    label = f"Threshold: |z| ≥ {threshold:.1f} (brightest at {top:.3g})"
    move = partial(session.do, lambda work, z: choose(work, threshold=z), gesture="threshold")
    return ui.card(
        "maps",
        ui.heading(
            "Source maps", "z-scores on the mean image: warm above 0, cold below. × is noise"
        ),
        plots.tiles(
            session,
            "z_maps",
            layers,
            titles,
            labels,
            {"point": turn_to} if len(labels) > ROWS else None,
        ),
        plots.slice_slider(session),
        ui.slider(label, threshold, (0, 6), move, "threshold", 0.1),
    )


def courses(session: Session, fit: xr.Dataset) -> Element:
    first, page = _page(session, fit)
    labels, names, times = plots.labels_of(page), plots.titles_of(page), page["time"].values
    rows, places = _to_height(page["curves"].values, 0.36), -np.arange(len(labels))
    marks, verdict = true_curves(
        session,
        fit,
        dict(zip(labels, rows, strict=True)),
        dict(zip(labels, places.tolist(), strict=True)),
    )
    remark = ""
    if (task := session.work.task) is not None:
        try:
            found = ks.task_correlation(fit, task[:1]).isel(trial_type=0)
        except ks.InputError as refusal:
            remark = with_labels(f"No task is marked: {refusal}.", fit.attrs["method"])
        else:
            r = found.to_series()
            best, delay = r.abs().idxmax(), found["delay"].values[r.abs().argmax()]
            names = [f"{name}   r = {r[n]:.2f}" for name, n in zip(names, labels, strict=True)]
            lag = f", {abs(delay):g} s {'late' if delay > 0 else 'early'}" * bool(delay)
            remark = f"Task (grey): source {best}, r = {r[best]:.2f}{lag}."
            if best in labels:
                response = np.interp(times - delay, task["time"], task[0])
                expected = _to_height(np.sign(r[best]) * (response - response.mean()), 0.3)
                marks.append(
                    plots.line("task", times, expected - labels.index(best), width=6, alpha=0.35)
                )
    marks += plots.source_lines("courses", labels, times, rows + places[:, None], width=1.2)
    marks += [
        plots.title("course_titles", times[0], 0.28 + place, label, text=name, anchor="bottom_left")
        for label, name, place in zip(labels, names, places, strict=True)
    ]
    count = fit.sizes["source"]
    pages = {f"{at + 1}–{min(at + ROWS, count)}": at for at in range(0, count, ROWS)}
    pager = ui.toggles(
        pages,
        [list(pages)[first // ROWS]],
        lambda name: session.see(first_course=pages[name]),
        "pager",
    )
    return ui.card(
        "courses",
        ui.heading("Time courses"),
        remark and ui.remark(remark),
        plots.time_chart(session, "courses", marks, y=(0.4 - len(labels), 1.0), bare=True),
        ui.row(
            ui.remark(verdict or "Each is drawn to its own scale."),
            count > ROWS and pager,
            css="foot wrap apart",
        ),
    )


def spectra(session: Session, fit: xr.Dataset) -> Element:
    _, page = _page(session, fit)
    try:
        power = ks.spectra(page)
    except ks.InputError:
        return ui.card(
            "spectra", ui.heading("Spectra"), ui.remark("These need equally spaced frames.")
        )
    frequency, labels = power["frequency"], plots.labels_of(page)
    rows = _to_height(power.values, 0.8) - 0.3 - np.arange(len(labels))[:, None]
    marks = plots.source_lines("spectra", labels, frequency.values, rows, width=1.2)
    axes = {
        "x": (0, float(frequency[-1])),
        "y": (0.4 - len(labels), 1.0),
        "bare": True,
        "minor": True,
    }
    return ui.card(
        "spectra",
        ui.heading("Spectra"),
        session.work.task is not None and ui.remark("\N{NO-BREAK SPACE}"),  # level with the courses
        plots.chart(
            "spectra", marks, None, x_label=f"Frequency ({frequency.attrs['units']})", **axes
        ),
        ui.row(ui.remark("Own scales."), css="foot"),
    )


def singular_values(session: Session, fit: xr.Dataset) -> Element:
    values, kept = fit["singular_values"], fit.sizes["source"]
    floor = values.attrs.get("noise_threshold", np.nan)  # only an automatic count measures it
    above = int((values.values > floor).sum())
    return ui.card(
        "singular",
        ui.heading("Singular values"),
        plots.spectrum("singular_values", values.values, floor, kept, max(kept, above), minor=True),
        ui.remark(f"{above} above the noise, " * np.isfinite(floor).item() + f"{kept} kept (blue)"),
    )


def _page(session: Session, fit: xr.Dataset) -> tuple[int, xr.Dataset]:
    """Where the sources that have a row at the moment begin, and their curves."""
    first = min(session.look.first_course, (fit.sizes["source"] - 1) // ROWS * ROWS)
    return first, fit[["curves"]].isel(source=slice(first, first + ROWS))


def _to_height(rows: np.ndarray, height: float) -> np.ndarray:
    peaks = np.abs(rows).max(axis=-1, keepdims=True)
    return height * rows / np.where(peaks > 0, peaks, 1)
