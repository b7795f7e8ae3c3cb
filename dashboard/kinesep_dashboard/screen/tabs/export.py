"""The Export tab: the report, and the code and files that give the fit again."""

from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

import kinesep as ks

from ...session.downloads import file_name
from ...session.session import Session
from ...work import components, quantities
from ...work.document import Work
from .. import elements as ui
from ..elements import Element
from ..waiting import of_finished_fit

SAVED_RESULT = "fit.nc"
REPORT = "One HTML file that opens offline, with the sources, their curves, notes and settings."
NO_TABLE = "To add a table of quantities, visit the Quantities tab first."
TABLE = "It also holds the table from the Quantities tab."
NEEDS_STUDY = "The code reads the study from this download. Put it in the folder where you run it."
NEEDS_RESULT = (
    "Masks, curves and starting sources cannot be written as code, so it takes them from the "
    f"saved result. Put {SAVED_RESULT} in the folder where you run it."
)


@of_finished_fit
def tab(session: Session, result: xr.Dataset) -> Element:
    work, study, download = session.work, session.work.study, session.downloads.request
    # A study with no path that this visitor may see is read from a download of it.
    origin, copy = study.origin if session.may_see_paths else None, file_name(study, "-study.nc")
    path, answers = origin or (copy, {})
    has_arrays = bool(ks.settings_of(result).keys() - {"method", *result.attrs["options"]})
    has_table = work.recipe.signed or "quantities" in {*session.remembered, *work.choices}
    report = partial(
        download, file_name(study, "-report.html"), partial(_report, work, result, has_table)
    )
    save_study = ui.button(
        "Download study", partial(download, copy, partial(ks.save, study.sequence))
    )
    save_fit = ui.button(
        f"Download {SAVED_RESULT}", partial(download, SAVED_RESULT, partial(ks.save, result))
    )
    return ui.box(
        "stack",
        ui.box(
            "card",
            ui.heading("Report", ks.RESEARCH_USE),
            ui.remark(f"{REPORT} {TABLE if has_table else NO_TABLE}"),
            ui.row(ui.button("Download report", report, css="main-act")),
        ),
        ui.box(
            "card",
            ui.heading("Repeat this fit"),
            origin is None and ui.row(save_study, ui.remark(NEEDS_STUDY)),
            has_arrays and ui.row(save_fit, ui.remark(NEEDS_RESULT)),
            ui.code(
                ks.as_python(result, path, SAVED_RESULT, **answers), "In Python", "export-python"
            ),
            ui.code(
                ks.as_command(result, path, SAVED_RESULT, **answers), "In a shell", "export-command"
            ),
        ),
    )


def _report(work: Work, result: xr.Dataset, has_table: bool, path: Path) -> None:
    # HoloViews takes a second to import, so it waits until a report is wanted.
    from ...export import save_report
    from ...views import findings, kidneys

    found: Any = has_table and not work.recipe.signed and quantities.for_report(result, work)
    view = None
    if work.recipe.signed:
        found = components.findings(result, work.task, components.own_marks(work, result))
    if isinstance(found, quantities.Renal) and found.curves is not None and found.table is not None:
        view = kidneys(found.curves, **found.timing)
    if isinstance(found, ks.Findings):
        view = findings(found)
    table, basis = (
        (None, found or "") if isinstance(found, str | bool) else (found.table, found.basis)
    )
    save_report(
        components.as_shown(work, result),
        path,
        table,
        title=work.study.title,
        basis=basis,
        view=view,
    )
