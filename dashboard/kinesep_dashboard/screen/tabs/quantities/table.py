"""What the pages of the Quantities tab have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import kinesep as ks

from ....export.table import table_html
from ....session.downloads import Writer, file_name
from ....session.messages import with_labels
from ....session.session import Session
from ... import elements as ui
from ... import plots
from ...elements import Child, Element


def computed(
    session: Session, work: Callable[..., Any], result: Any, *arguments: Any
) -> tuple[Any, bool]:
    """What was found, or the reason to show nothing; and whether it is for the current choices.

    During a drag the last findings for this fit stay, and only the table dims.
    """
    job = session.runner.ask(work, result, *arguments)
    if job.problem:
        return f"No quantities: {job.problem}.", True
    if job.done:
        session.remembered["quantities"] = work, result, job.value
    last_work, last_result, found = session.remembered.get("quantities", (None, None, None))
    return (found if last_work is work and last_result is result else "Computing…"), job.done


def download(session: Session, label: str, ending: str, write: Writer, enabled: bool) -> Element:
    name = file_name(session.work.study, ending)
    return ui.button(label, partial(session.downloads.request, name, write), enabled=enabled)


def table_card(
    session: Session,
    name: str,
    found: Any,
    is_current: bool,
    saved: pd.DataFrame | None,
    *,
    button: Child = None,
    above: Child = None,
) -> Element:
    """`saved` is the table for the download, which may hold more than `found.table`."""
    basis, has_table = with_labels(found.basis, session.work.recipe.method), saved is not None
    csv = download(
        session,
        "Download CSV",
        "-quantities.csv",
        partial(ks.save_table, pd.DataFrame() if saved is None else saved),
        is_current and has_table,
    )
    shown, html = session.remembered.get("table", (None, ""))
    if shown is not found:
        session.remembered["table"] = _, html = found, table_html(found.table) if has_table else ""
    return ui.card(
        "table",
        ui.row(ui.text("Table", css="grow"), csv, button),
        above,
        ui.text(*(("", basis) if has_table else (basis, "")), f"{name}-basis"),
        ui.markup(html, f"{name}-table" + " dim" * (not is_current)),
    )


def map_card(session: Session, values: xr.DataArray, title: str, choice: Child = None) -> Element:
    finite = values.values[np.isfinite(values.values)]
    remark = values.attrs["units"] if len(finite) else f"none: {values.attrs.get('reason', '')}"
    # A few noisy pixels must not set the scale.
    high = max(float(np.quantile(finite, 0.995)) if len(finite) else 0, 0) or 1
    layers = [
        plots.layer(
            "pet_map", values.values.reshape(1, *session.work.study.plane_shape), "viridis", 0, high
        )
    ]
    return ui.card(
        "map",
        ui.heading(f"Map of {title}", remark),
        choice,
        ui.box(
            "scaled",
            plots.tiles(session, "pet_map", layers, [title]),
            plots.colour_bar("viridis", high),
        ),
        plots.slice_slider(session),
    )
