"""A cohort's `quantities.csv` and `overview.html`."""

from pathlib import Path
from typing import Any

import pandas as pd

from kinesep.batch import overview, summary
from kinesep.io.atomic import check_free, save_text
from kinesep.io.curves_csv import save_table

TABLE, PAGE = "quantities.csv", "overview.html"
_MARKS = {TABLE: ",fit_notes", PAGE: overview.TITLE}
_LAST = ["value", "units", "note", "uncertainty", "roi_value", "basis", "fit_notes"]
_HEADLINES = 4


def _is_ours(file: Path) -> bool:
    return file.is_file() and _MARKS[file.name].encode() in file.read_bytes()[:300]


def check_ours(folder: Path, overwrite: bool) -> None:
    for name in _MARKS:
        if (file := folder / name).is_file() and not _is_ours(file):
            check_free(file, overwrite)


def write(folder: Path, rows: list[dict[str, Any]]) -> None:
    """Earlier rows of other studies stay in the table. The page shows these studies."""
    tables = [
        row.get("quantities", pd.DataFrame({"note": [row["message"]]})).assign(study=row["study"])
        for row in rows
    ]
    pictured = [
        (row["study"], _remark(table, row), row.get("pictures", ""))
        for row, table in zip(rows, tables, strict=True)
    ]
    with summary.locked(file := folder / TABLE):
        if _is_ours(file):
            earlier = pd.read_csv(file, converters={"study": summary.as_typed})
            again = {Path(row["study"]).expanduser().resolve() for row in rows}
            tables.insert(
                0, earlier[[Path(s).expanduser().resolve() not in again for s in earlier["study"]]]
            )
        columns = dict.fromkeys(
            ["study", *(name for t in tables for name in t if name not in _LAST), *_LAST]
        )
        records = [record for table in tables for record in table.to_dict("records")]
        save_table(pd.DataFrame(records, columns=list(columns)), file, overwrite=True)
        save_text(overview.page(pictured), folder / PAGE, overwrite=True)


def _remark(table: pd.DataFrame, row: dict[str, Any]) -> str:
    if "value" not in table:
        return f"No quantities: {table['note'].iloc[0]}."
    first = table[table["quantity"] == table["quantity"].iloc[0]].head(_HEADLINES)
    keys = [name for name in first if name not in (*_LAST, "study", "quantity")]
    values = "; ".join(
        f"{', '.join(str(each[key]) for key in keys)}: {each['value']:.3g} {each['units']}".strip()
        for each in first.to_dict("records")
    )
    return f"{first['quantity'].iloc[0]}. {values}. {row['message']}"
