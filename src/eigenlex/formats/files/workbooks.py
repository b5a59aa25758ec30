"""The sheets of Excel and OpenDocument workbooks, as quoted TSV."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.runtime.extras import require

_BATCH_ROWS = 1000


def read_sheets(file: Any, name: str) -> list[tuple[str, Iterator[bytes]]]:
    """Return the title and the content of each visible sheet that holds something."""
    calamine = require("python_calamine", "io", f"Reading {name}")
    try:
        book = calamine.load_workbook(file)
        shown = [
            s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheets = [book.get_sheet_by_name(title) for title in shown]
    except calamine.CalamineError as error:
        raise EigenlexError(
            f"{name} cannot be read as a workbook ({error}). Save it as CSV."
        ) from None
    return [(sheet.name, _pieces(sheet)) for sheet in sheets if sheet.end is not None]


def _pieces(sheet: Any) -> Iterator[bytes]:
    rows = iter(sheet.iter_rows())
    while batch := list(islice(rows, _BATCH_ROWS)):
        text = io.StringIO()
        csv.writer(text, csv.excel_tab).writerows(map(_spelt, row) for row in batch)
        yield text.getvalue().encode()


def _spelt(value: object) -> str:
    """Spell a cell as the sheet shows it. It stores every number as a float."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value).upper() if isinstance(value, bool) else str(value)
