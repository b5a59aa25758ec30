"""The sheets of Excel and OpenDocument workbooks, and tables of Stata and SPSS, as quoted TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import chain, islice, repeat
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.runtime.extras import require

STATISTICS = re.compile(rb"<stata_dta>|\$FL[23]@\(#\)|[\x68-\x73][\x01\x02]\x01\x00")
"""The start of a file of Stata or of SPSS."""
MAX_EMPTY_CELLS = 10_000_000
"""A sheet is held as one block up to its last cell, with 32 bytes for each."""

_BATCH_ROWS = 1000
_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^<>]*(?<!/)>')


def read_sheets(file: Any, name: str) -> list[tuple[str, Iterator[bytes]]]:
    """Return the title and the content of each visible sheet that holds something."""
    if STATISTICS.match(data := file.read()):
        return [("data", _pieces(_labelled_rows(data, name)))]
    calamine = require("python_calamine", "io", f"Reading {name}")
    if data.startswith(b"PK"):
        _refuse_far_cells(data, name)
    try:
        book = calamine.load_workbook(io.BytesIO(data))
        shown = (s for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible)
        sheets = [book.get_sheet_by_name(sheet.name) for sheet in shown]
    except calamine.CalamineError as error:
        raise EigenlexError(
            f"{name} cannot be read as a workbook ({error}). Save it as CSV."
        ) from None
    return [(s.name, _pieces(_sheet_rows(s, data, calamine))) for s in sheets if s.end is not None]


def _labelled_rows(data: bytes, name: str) -> Iterator[Sequence[object]]:
    """Return the names and the rows of Stata's or SPSS's table, with labels for their codes."""
    library = require("pyreadstat", "io", f"Reading {name}")
    read = library.read_sav if data.startswith(b"$FL") else library.read_dta
    try:
        columns, facts = read(io.BytesIO(data), output_format="dict")
    except (library.ReadstatError, library.PyreadstatError, UnicodeError) as error:
        raise EigenlexError(f"{name} cannot be read ({error}). Save it as CSV.") from None
    for column, labels in facts.variable_value_labels.items():
        columns[column] = [labels.get(code, code) for code in columns[column]]
    return chain([list(columns)], zip(*columns.values(), strict=True))


def _refuse_far_cells(data: bytes, name: str) -> None:
    """Refuse a sheet that would take gigabytes for one stray cell, before it is loaded."""
    from zipfile import ZipFile

    archive = ZipFile(io.BytesIO(data))
    for entry in archive.infolist():
        rows = columns = 0
        if re.fullmatch(r"xl/worksheets/[^/]*\.xml", entry.filename):
            with archive.open(entry) as sheet:
                while piece := sheet.read(1 << 22):
                    cells = _CELL.findall(piece) or [(b"A", b"0")]
                    letters = max({cell[0] for cell in cells}, key=lambda c: (len(c), c))
                    place = sum((c - 64) * 26**k for k, c in enumerate(reversed(letters)))
                    rows, columns = max(rows, int(cells[-1][1])), max(columns, place)
        elif entry.filename == "content.xml":  # OpenDocument counts the empty rows and cells.
            xml = archive.read(entry).rpartition(b"value-type")[0]
            rows = sum(map(int, re.findall(rb'rows-repeated="(\d+)"', xml)))
            gaps = re.findall(rb'columns-repeated="(\d+)"/>\s*<table:table-cell [^>]*office:', xml)
            columns = max(map(int, gaps), default=1)
        if rows * columns > MAX_EMPTY_CELLS + entry.file_size:
            raise EigenlexError(
                f"{name} has a stray cell, which makes a sheet {rows:,} rows by {columns:,}"
                " columns. Delete what lies below and beside the table, or save it as CSV."
            )


def _sheet_rows(sheet: Any, data: bytes, calamine: Any) -> Iterator[Sequence[object]]:
    """Yield the rows up to the last that holds something."""
    empty, numbers = 0, None
    for place, row in enumerate(sheet.iter_rows()):
        if all(isinstance(cell, str) and not cell.strip() for cell in row):
            empty += 1
            continue
        if time in map(type, row) and data.startswith(b"PK"):
            # Calamine takes a day before 1900, which is a negative number, for a time of day.
            if numbers is None:
                book = calamine.load_workbook(_without_styles(data))
                numbers = enumerate(book.get_sheet_by_name(sheet.name).iter_rows())
            days = next(cells for k, cells in numbers if k == place)
            for k, (cell, day) in enumerate(zip(row, days, strict=False)):
                if isinstance(cell, time) and isinstance(day, float) and -693_593 < day < 0:
                    row[k] = datetime(1899, 12, 30) + timedelta(day)
        yield from repeat([""] * len(row), empty)
        empty = 0
        yield row


def _without_styles(data: bytes) -> io.BytesIO:
    from zipfile import ZipFile

    with ZipFile(io.BytesIO(data)) as old, ZipFile(copy := io.BytesIO(), "w") as new:
        for member in set(old.namelist()) - {"xl/styles.xml"}:
            new.writestr(member, old.read(member))
    return io.BytesIO(copy.getvalue())


def _pieces(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    rest = iter(rows)
    while batch := list(islice(rest, _BATCH_ROWS)):
        text = io.StringIO()
        csv.writer(text, csv.excel_tab).writerows(map(_spelt, row) for row in batch)
        yield text.getvalue().encode()


def _spelt(value: object) -> str:
    """Spell a cell as the sheet shows it. It stores every number as a float."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool) else str(value)
