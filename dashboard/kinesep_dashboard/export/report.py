"""A fit as one HTML file that needs nothing else."""

import os
from html import escape
from typing import Any

import pandas as pd
import xarray as xr

import kinesep as ks

from .. import style
from ..work.quantities import numbered_names
from .table import table_html

# The browser itself then refuses any request.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
_INPUTS = {
    "blood": " The input function is the blood's curve, as the fit found it.",
    "given": " The input function is the user's.",
    "common": " The input function is not known to be blood.",
}
CSS = f"""
body {{ font: 14px/1.45 {style.FONT}; color: #1B2733; max-width: 1040px; margin: 24px auto }}
h1 {{ font-size: 22px; overflow-wrap: anywhere }} h2 {{ font-size: 16px; margin-top: 28px }}
.settings th {{ text-align: left; font-weight: normal; padding-right: 24px }}
"""


def report(
    result: xr.Dataset,
    table: pd.DataFrame | None = None,
    *,
    title: str = "Kinesep report",
    basis: str = "",
    view: Any = None,
) -> str:
    """A fit as one HTML page, with its sources, curves, notes and settings.

    Parameters
    ----------
    result : Dataset
        A result of `kinesep.separate`.
    table : DataFrame, optional
        Quantities, such as `kinesep.renal_table` returns.
    title : str
        The page's heading.
    basis : str
        What the quantities rest on.
    view : holoviews object, optional
        Shown under the table, such as `views.kidneys` returns.

    Returns
    -------
    str
        HTML that needs nothing else.

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard.export import report
    >>> "3 sources" in report(ks.separate(ks.phantoms.three_discs()))
    True
    """
    scripts, plots, shown = _views(result, view)
    attrs = result.attrs
    summary = (
        f"{ks.METHODS[attrs['method']].title}: {result.sizes['source']} sources, "
        f"{ks.outcome(result)}. Kinesep {attrs['version']}."
    )
    if "input_function" in result:
        summary += _INPUTS.get(result["input_function"].attrs.get("kind", ""), "")
    if "shift" in result:
        kind = attrs["options"]["motion"]
        summary += (
            " No motion was corrected." if kind == "none" else f" Motion was corrected ({kind})."
        )
    quantities = ""
    if table is not None or basis:
        rows = "" if table is None else table_html(table)
        quantities = f"<h2>Quantities</h2><p>{escape(basis)}</p>{rows}{shown}"
    notes = "".join(f"<li>{escape(note)}</li>" for note in attrs["notes"])
    settings = "".join(
        f"<tr><th>{escape(name)}</th><td>{escape(_described(value))}</td></tr>"
        for name, value in ks.settings_of(result).items()
        if value is not None
    )
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(title)}</title><style>{CSS}</style>{scripts}</head><body>
<h1>{escape(title)}</h1><p><b>{ks.RESEARCH_USE}</b></p><p>{escape(summary)}</p>
{quantities}
<h2>Sources and their curves</h2><p>{escape(" · ".join(numbered_names(result).values()))}</p>{plots}
<h2>Notes</h2>{f"<ul>{notes}</ul>" if notes else "<p>The fit left no notes.</p>"}
<h2>Settings</h2><table class="settings">{settings}</table>
</body></html>
"""


def save_report(
    result: xr.Dataset,
    path: str | os.PathLike[str],
    table: pd.DataFrame | None = None,
    *,
    overwrite: bool = False,
    **words: Any,
) -> None:
    """Write `report` to a file, whole or not at all.

    Parameters
    ----------
    result : Dataset
        A result of `kinesep.separate`.
    path : path
        The file to write.
    table : DataFrame, optional
        Quantities, such as `kinesep.renal_table` returns.
    overwrite : bool
        Whether to replace a file that exists.
    **words
        The report's `title`, `basis` and `view`.

    Returns
    -------
    None

    Examples
    --------
    >>> import kinesep as ks
    >>> from kinesep_dashboard.export import save_report
    >>> save_report(ks.separate(ks.phantoms.three_discs()), "report.html", overwrite=True)
    """
    ks.save_text(report(result, table, **words), path, overwrite=overwrite)


def _views(result: xr.Dataset, view: Any) -> tuple[str, str, str]:
    """The scripts for the page's head, and the sources and the view for its body."""
    # HoloViews takes a second to import, so it waits until a report is wanted.
    from ..views import sources
    from ..views.offline import embedded

    return *embedded(sources(result)), "" if view is None else embedded(view, "basis")[1]


def _described(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(map(str, value))
    return str(value) if isinstance(value, str | int | float | list | tuple) else "given"
