"""Tables as people save them: any usual delimiter and decimal mark, titles and empty rows."""

import csv
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from kinesep.errors import InputError

_MAX_BYTES = 50_000_000
_DELIMITERS = "\t;,| "
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = {"", "n/a", "na", "nan", "-", "#n/a", "null", "none"}
_UNIT = re.compile(r"(.*?)\s*[(\[]\s*(.*?)\s*[)\]]")

Row = tuple[int, list[str]]  # with its line number


@dataclass(frozen=True)
class Column:
    name: str
    units: str
    cells: list[str]


@dataclass(frozen=True)
class Table:
    file: str
    columns: list[Column]
    lines: list[int]
    decimal_comma: bool
    header_line: int

    def is_numeric(self, column: Column) -> bool:
        filled = [cell for cell in column.cells if cell.lower() not in _MISSING]
        return 2 * sum(bool(re.match(r"[-+<>]?[.,]?\d", cell)) for cell in filled) > len(filled)

    def numbers(self, column: Column, *, required: bool = False) -> np.ndarray:
        values = np.full(len(self.lines), np.nan)
        for row, (line, cell) in enumerate(zip(self.lines, column.cells, strict=True)):
            if cell.lower() in _MISSING and not required:
                continue
            if not _NUMBER.fullmatch(cell) or ("." if self.decimal_comma else ",") in cell:
                # A row that starts with a word may be a title, with a patient's name in it.
                is_data = re.match(r"[-+<>]?[.,]?\d", self.columns[0].cells[row])
                what = repr(cell[:20]) if is_data else "the value"
                raise InputError(
                    f"{self.file}, line {line}: {what} in column {self.columns.index(column) + 1} "
                    "is not a plain number; use one decimal mark throughout, and no thousands "
                    "separators or units"
                )
            values[row] = float(cell.replace(",", "."))
        return values


def read_table(file: Path) -> Table:
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(
            f"{file.name} is larger than the {_MAX_BYTES // 10**6} MB limit for tables"
        )
    text = file.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{file.name} is not UTF-8 text; save it as CSV UTF-8")
    # A raised or circled digit is a footnote's mark, and must not become one of the number's own.
    plain = {
        ord(each): unicodedata.normalize("NFKC", each)
        for each in set(text)
        if unicodedata.category(each) != "No"
    }
    lines = text.translate(plain).replace("−", "-").splitlines()
    # `csv.Sniffer` is misled by title rows and by decimal commas, and would not say so.
    delimiter = max(_DELIMITERS, key=lambda mark: _fitness(_rows(lines[:200], mark), mark))
    _check_quotes(file, lines, delimiter)
    rows = _rows(lines, delimiter)
    first = _first_data_row(rows)
    if first is None:
        raise InputError(f"{file.name} has no rows of numbers under a header")
    if first == 0:
        raise InputError(f"{file.name} needs a header row that names its columns")
    _check_one_block(file, rows[:first])
    names, units = _header(rows[:first])
    body = [row for row in rows[first:] if row[1] != rows[first - 1][1]]
    for line, cells in body:
        if len(cells) > len(names):
            raise InputError(
                f"{file.name}, line {line}: {len(cells)} values under {len(names)} column names"
            )
    columns = [
        Column(name, unit, [cells[i] if i < len(cells) else "" for _, cells in body])
        for i, (name, unit) in enumerate(zip(names, units, strict=True))
        if name
    ]
    numbers, decimal_comma = [line for line, _ in body], _decimal_comma(file, body, delimiter)
    return Table(file.name, columns, numbers, decimal_comma, rows[first - 1][0])


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        lines = [re.sub(r"\s+(?=[(\[])", "", line).strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        records = [(reader.line_num, record) for record in reader]
    except csv.Error:
        raise InputError(f"line {reader.line_num} of the table holds no plain values") from None
    for number, record in records:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("# "):
            rows.append((number, cells))
    return rows


def _check_quotes(file: Path, lines: list[str], delimiter: str) -> None:
    """A cell may hold several lines, but one that holds a row lacks its closing quote."""
    reader, first = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    with suppress(csv.Error):  # which `_rows` reports
        for _ in reader:
            swallowed = (line.split(delimiter) for line in lines[first + 1 : reader.line_num])
            if any(len(cells) > 1 and _are_numbers(cells) > 1 for cells in swallowed):
                raise InputError(f"{file.name}, line {first + 1}: a quotation mark is not closed")
            first = reader.line_num


def _are_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells)


def _check_one_block(file: Path, above: list[Row]) -> None:
    """What stands above the header is a title, unless it is a table of times itself."""
    for (_, names), (line, cells) in pairwise(above):
        is_header = _are_numbers(names) > 1 or re.search(r"time|start|onset", str(names), re.I)
        if is_header and _are_numbers(cells) > max(1, len(cells) / 2):
            raise InputError(
                f"{file.name} has numbers from line {line} and a second header on line "
                f"{above[-1][0]}; put all rows under one header"
            )


def _first_data_row(rows: list[Row]) -> int | None:
    """The first row that is mostly numbers, after the widest row of words above the last one."""
    mostly = [2 * sum(map(bool, map(_NUMBER.fullmatch, cells))) >= len(cells) for _, cells in rows]
    some = [any(map(_NUMBER.fullmatch, cells)) for _, cells in rows]
    if not any(some):
        return None
    last = len(rows) - 1 - some[::-1].index(True)
    headers = [i for i in range(last) if not some[i] and some[i + 1]]
    if not headers:
        return 0 if mostly[0] else None

    # A title such as "Patient, Name" over "Weight, 71" looks like a header, but no row of numbers
    # alone follows it.
    def rank(row: int) -> tuple[bool, int, int]:
        numeric = all(map(_NUMBER.fullmatch, rows[row + 1][1]))
        return numeric and len(rows[row][1]) > 1, sum(map(bool, rows[row][1])), -row

    return 1 + max(headers, key=rank)


def _fitness(rows: list[Row], delimiter: str) -> tuple[bool, bool]:
    """Whether this delimiter splits a header that has numbers under it, and fits those too."""
    first = _first_data_row(rows)
    if not first:
        return False, False
    width = len(rows[first - 1][1])
    return width > 1, width >= len(rows[first][1]) and delimiter != " "


def _header(rows: list[Row]) -> tuple[list[str], list[str]]:
    """Names and units, from "Time (min)" or from a row of units under the names."""
    cells = rows[-1][1]
    is_units = any(re.fullmatch(r"[(\[]?(ms|s|sec|min|h)[)\]]?", c, re.IGNORECASE) for c in cells)
    names, below = (rows[-2][1], cells) if is_units and len(rows) > 1 else (cells, [])
    split = [match.groups() if (match := _UNIT.fullmatch(n)) else (n, "") for n in names]
    units = [cell.strip("()[]") for cell in below] + [""] * len(names)
    return [name for name, _ in split], [unit or units[i] for i, (_, unit) in enumerate(split)]


def _decimal_comma(file: Path, body: list[Row], delimiter: str) -> bool:
    numbers = [(line, cell) for line, cells in body for cell in cells if _NUMBER.fullmatch(cell)]
    marked = {mark: [entry for entry in numbers if mark in entry[1]] for mark in ",."}
    for mark in ",." if delimiter == ";" else ",":
        if marked[mark] and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in marked[mark]):
            line, cell = marked[mark][0]
            raise InputError(
                f"{file.name}, line {line}: in {cell} the {mark!r} may mark decimals or thousands; "
                "save the table with commas between columns, decimal points and no thousands marks"
            )
    return len(marked[","]) > len(marked["."])
