"""A table of quantities as HTML, for the page and for the report."""

import math
from html import escape

import pandas as pd

from .. import style

CSS = f"""
.quantities-table {{ border-collapse: collapse; width: 100%; font: inherit; color: inherit }}
.quantities-table :is(th, td) {{
  padding: 3px 4px; text-align: right; border-bottom: {style.BORDER}; overflow-wrap: normal
}}
.quantities-table th:first-child {{ text-align: left; font-weight: normal }}
"""
MEASURE = ["value", "units", "note", "uncertainty", "roi_value"]


def table_html(table: pd.DataFrame) -> str:
    """The first column names the rows; those before `value`, `units` and `note` name the columns.

    A missing value points to its reason, which comes first so that it is seen without scrolling.
    """
    first, *others = (name for name in table.columns if name not in MEASURE)
    reasons: list[str] = []
    cells: dict[str, dict[str, str]] = {}
    columns: dict[str, None] = {}
    # The last key varies slowest, which puts each side's approaches next to each other.
    for _, group in table.groupby(others[-1], sort=False):
        for row in group.to_dict("records"):
            column = ", ".join(str(row[name]) for name in others[::-1])
            columns[column] = None
            if math.isnan(row["value"]):
                reasons += [row["note"]] * (row["note"] not in reasons)
                cell = f"none ({chr(ord('a') + reasons.index(row['note']))})"
            else:
                cell = f"{_rounded(row['value'])}\N{NO-BREAK SPACE}{row['units']}".strip()
                if math.isfinite(doubt := row.get("uncertainty", math.nan)):
                    cell += f" ±{float(f'{doubt:.2g}'):g}"
                if math.isfinite(roi := row.get("roi_value", math.nan)):
                    cell += f" (ROI\N{NO-BREAK SPACE}{_rounded(roi)})"
            cells.setdefault(str(row[first]), {})[column] = cell
    head = "".join(f"<th>{escape(_heading(name))}</th>" for name in ["", *columns])
    rows = "".join(
        f"<tr><th>{escape(name)}</th>"
        + "".join(f"<td>{escape(found.get(column, ''))}</td>" for column in columns)
        + "</tr>"
        for name, found in cells.items()
    )
    notes = "".join(f"<li>{escape(reason)}</li>" for reason in reasons)
    legend = f'<ol type="a" style="margin: 0; padding-left: 20px">{notes}</ol>' if notes else ""
    body = f'<table class="quantities-table"><tr>{head}</tr>{rows}</table>'
    return f"<style>{CSS}</style>{legend}{body}"


def _heading(name: str) -> str:
    """Symbols such as k2 and ve keep their case."""
    return name if len(name) <= 3 else name[0].upper() + name[1:]


def _rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
