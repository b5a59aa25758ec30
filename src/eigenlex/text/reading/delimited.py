"""The text of CSV and TSV files and of workbooks: one document a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from eigenlex.formats.files.rows import Row
from eigenlex.formats.files.streams import Stream
from eigenlex.formats.files.tables import Table, column_key, read_table
from eigenlex.text.reading.columns import (
    NoTextColumnError,
    choose_columns,
    is_header,
    is_prose,
)
from eigenlex.text.reading.content import Columns, Content, Record, Request
from eigenlex.text.reading.metadata import names_files

_TITLE_WORDS = 30
_AS_TEXT = "--input-format=text to read every line whole"
_SHORT = "{}: some rows end before the text column, and give no words."
_TITLES = f"{{}}: the lines above the table's header are left out. Pass {_AS_TEXT}."
_NO_ROWS = f"{{}}: its only row is taken for a header, and left out. Pass {_AS_TEXT}."
_NO_HEADER = "{}: the first row is read as text. If it is a header, name it with --text-column."
_ABOUT_FILES = "{}: this is read as text. If it describes the files, pass it as --metadata."
_RAGGED = "{}: some rows do not fit the table's columns, and are read whole."
_OTHER_SHEET = (
    "Left out the sheet {}, which lacks the text column. Choose with --text-column, or with"
    " --where and the field 'sheet'."
)


def table_content(stream: Stream, request: Request, *, guessed: bool = False) -> Content:
    """Return the rows of a table. In one that is only `guessed`, no row is an error."""
    reading = request.reading
    table = read_table(
        stream,
        partial(is_header, wanted=reading.text_column),
        advice=f", or pass {_AS_TEXT}",
        note=request.notes.add,
    )
    kind = "TSV" if table.separator == "\t" else "CSV"
    if not (table.sample or table.header):
        return Content(kind, "row")
    samples = partial(by_column, [cells for _, cells in table.sample], len(table.names))
    columns = choose_columns(table.names, samples, stream.name, request)
    guess = reading.text_column is None and not is_header(columns.text_names, None)
    if guess and names_files(table.names) and not is_prose(samples()[columns.text[0]]):
        request.notes.add(_ABOUT_FILES, stream.name)
    rows = _fitted(table, columns, request) if guessed else table.whole_rows()
    return Content(kind, "row", _records(table, rows, columns, request), columns)


def workbook_content(sheets: Sequence[Stream], request: Request) -> Content:
    """Return the rows of the main sheet, and of the others that have its text column."""
    tables, errors = {}, []
    for sheet in sheets:
        try:
            tables[sheet.name] = (table_content(sheet, request), len(sheet.head))
        except NoTextColumnError as error:
            errors.append(error)
    if not tables:
        raise errors[0]
    # A sheet of notes may come first, so the main one has a usual name or else the most rows.
    main, _ = max(tables.values(), key=lambda t: (is_header(t[0].columns.text_names, None), t[1]))
    alike = {name: t for name, (t, _) in tables.items() if _text_keys(t) == _text_keys(main)}
    for name in {sheet.name for sheet in sheets} - alike.keys():
        request.notes.add(_OTHER_SHEET, name)
        request.notes.leave_out("sheet", "without the text column", name)
    records = (
        (text, {"sheet": sheet_title(name), **fields})
        for name, table in alike.items()
        for text, fields in table.records
    )
    names = [*main.columns.names, "sheet", *(n for t in alike.values() for n in t.columns.names)]
    return Content("a workbook", "row", records, replace(main.columns, names=names))


def sheet_title(name: str) -> str:
    """Return the title of a sheet from the name of its stream."""
    return name.rpartition("/")[2]


def by_column(rows: Sequence[Sequence[str]], width: int) -> dict[int, list[str]]:
    """Return the cells of some rows, column by column."""
    return {k: [cells[k] for cells in rows if k < len(cells)] for k in range(width)}


def _text_keys(content: Content) -> list[str]:
    return list(map(column_key, content.columns.text_names))


def _records(
    table: Table, rows: Iterable[Row], columns: Columns, request: Request
) -> Iterator[Record]:
    _note_top(table, request)
    kept, places, width = columns.fields(request).items(), columns.text, len(table.names)
    last = max(places)
    for _, cells in rows:
        if len(cells) < width:
            if len(cells) <= last:
                request.notes.add(_SHORT, table.name)
            cells.extend([""] * (width - len(cells)))
        text = cells[last] if len(places) == 1 else " ".join([cells[k] for k in places])
        yield text, {name: cells[k].strip() for name, k in kept}


def _note_top(table: Table, request: Request) -> None:
    """Account for the rows above the data, and warn where they may be text or a header."""
    notes, cells = request.notes, [cells[0] for _, cells in table.sample]
    notes.leave_out("line", "above a table", table.name, len(table.titles))
    if sum(len(cell.split()) for _, row in table.titles for cell in row) > _TITLE_WORDS:
        notes.add(_TITLES, table.name)
    if not cells:
        notes.add(_NO_ROWS, table.name)
    unnamed = len(table.names) == 1 and not table.header and request.reading.text_column is None
    if unnamed and is_prose(cells[1:]) and len(cells[0].split()) == 1 and not is_prose(cells[:1]):
        notes.add(_NO_HEADER, table.name)


def _fitted(table: Table, columns: Columns, request: Request) -> Iterator[Row]:
    """Yield the rows, with the whole of one that does not fit in the text column."""
    width, place = len(table.names), columns.text[0]
    for line, cells in table.rows:
        if len(cells) <= place or any(cells[width:]):
            request.notes.add(_RAGGED, table.name)
            yield line, [" ".join(cells) if k == place else "" for k in range(width)]
        else:
            yield line, cells
