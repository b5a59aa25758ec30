"""The text of CSV and TSV files and of workbooks: one document a row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from eigenlex.formats.files.streams import Stream, packed_suffix
from eigenlex.formats.files.tables import Row, Table, column_key, find_start, read_table, sniff
from eigenlex.text.reading.blocks import Block
from eigenlex.text.reading.boilerplate import has_boilerplate
from eigenlex.text.reading.content import (
    Batch,
    Columns,
    Content,
    NoTextColumnError,
    Record,
    Request,
    batched,
    choose_columns,
    clear_column,
    is_header,
    is_prose,
)
from eigenlex.text.reading.metadata import names_files
from eigenlex.text.settings import Reading

GUESSED_TABLE = "guessed table"
"""Rows of tabs under a header with no name that we know."""
DOUBTFUL_TABLE = "doubtful table"
"""Lines that are like a table's, but not enough to leave any of their words out."""

_SURE_ROWS = 10
_CELL_ENDS = re.compile(r'["\t,;|]')
_BARE_SEPARATOR = re.compile(r"\t|[,;|](?:[^\s\d]|(?<!\d.)\d)")
_NUMBER = re.compile(r"\s*[-+]?\d[\d\s.:/+TZ-]*")
_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "zsav": "SPSS"}
_TITLE_WORDS = 30
_AS_TEXT = "--input-format=text to read every line whole"
_SHORT = "{}: some rows end before the text column, and give no words."
_TITLES = f"{{}}: the lines above the table's header are left out. Pass {_AS_TEXT}."
_NO_ROWS = f"{{}}: its only row is taken for a header, and left out. Pass {_AS_TEXT}."
_ABOUT_FILES = "{}: this is read as text. If it describes the files, pass it as --metadata."
_RAGGED = "{}: some rows do not fit the table's columns, and are read whole."
_OTHER_SHEET = (
    "Left out the sheet {}, which lacks the text column. Choose with --text-column, or with"
    " --where and the field 'sheet'."
)


def table_or_text(stream: Stream, reading: Reading) -> str:
    """Return `csv`, `text` or a table in doubt. Prose has commas, so those alone show nothing."""
    wanted = reading.text_column
    names_text = partial(is_header, wanted=wanted)
    top = stream.head[:2000].decode(errors="replace").splitlines()[:_SURE_ROWS]
    header = next((line for line in top if names_text(_CELL_ENDS.split(line))), "")
    marks = [_BARE_SEPARATOR.search(line) is not None for line in top if line.strip()]
    unspaced = 2 * sum(marks) > max(len(marks), 2)  # In prose, a blank follows a separator.
    if len(top) < 2 or not (header or unspaced):
        return "text"
    dialect = sniff(stream, names_text)
    used = {k for row in dialect.rows for k, cell in enumerate(row) if cell.strip()}
    if dialect.width < 2 or len(used) < 2:  # Tabs may only indent.
        return "text"
    start, headed = find_start(dialect.rows, dialect, names_text, None)
    rows, tabs = dialect.rows[start + headed :], dialect.separator == "\t"
    columns = _by_column(rows, dialect.width)
    if dialect.named and rows and dialect.regular > 0.9:
        bare = tabs or f"{dialect.separator} " not in header
        numbered = any(all(map(_NUMBER.fullmatch, cells)) for cells in columns.values() if cells)
        sure = bare or numbered or wanted is not None or len(rows) >= _SURE_ROWS
        return "csv" if sure else "text"
    regular = sum(len(row) == dialect.width for row in rows) / max(len(rows), 1)
    if wanted is None:
        has_text = (headed or reading.metadata) and clear_column(columns) is not None
    else:
        has_text = {*wanted.split(",")} <= {str(place + 1) for place in columns}
    if dialect.separator in "\t|" and regular > 0.9 and has_text:
        return GUESSED_TABLE
    alike = regular > (0.6 if tabs else 0.9) and unspaced
    return DOUBTFUL_TABLE if alike and any(map(is_prose, columns.values())) else "text"


def table_content(stream: Stream, request: Request, *, guessed: bool = False) -> Content:
    """Return the rows of a table. In one that is only `guessed`, no row is an error."""
    wanted, advice = request.reading.text_column, f", or pass {_AS_TEXT}"
    names_text = partial(is_header, wanted=wanted)
    table = read_table(stream, names_text, advice=advice, note=request.notes.add)
    kind = "TSV" if table.separator == "\t" else "CSV"
    if not (table.sample or table.header):
        return Content(kind, "row")
    samples = _by_column([cells for _, cells in table.sample], len(table.names))
    columns = choose_columns(table.names, samples, stream.name, wanted)
    guess = wanted is None and not is_header(columns.text_names, None)
    if guess and names_files(table.names) and not is_prose(samples[columns.text[0]]):
        request.notes.add(_ABOUT_FILES, stream.name)
    columns = replace(columns, separator="" if stream.sheet else table.separator)
    return Content(kind, "row", (), columns, batches=_batches(table, columns, request, guessed))


def workbook_content(sheets: Sequence[Stream], request: Request) -> Content:
    """Return the rows of the main sheet, and of the others that have its text column."""
    tables, errors = {}, []
    for sheet in sheets:
        try:
            tables[sheet.name] = table_content(sheet, request)
        except NoTextColumnError as error:
            errors.append(error)
    if not tables:
        raise errors[0]
    keys = {name: [*map(column_key, table.columns.text_names)] for name, table in tables.items()}
    sizes = {sheet.name: len(sheet.head) for sheet in sheets}
    # A sheet of notes may come first, so the main one has a usual name or else the most rows.
    best = max(tables, key=lambda name: (is_header(keys[name], None), sizes[name]))
    main, alike = tables[best], {name: tables[name] for name in tables if keys[name] == keys[best]}
    for name in sizes.keys() - alike.keys():
        request.notes.add(_OTHER_SHEET, name)
        request.notes.leave_out("sheet", "without the text column", name)
    if program := _PROGRAMS.get(packed_suffix(sheets[0].name.rpartition("/")[0])[1:]):
        return replace(main, kind=program)
    batches = (
        (block, {"sheet": f"{sheet_title(name)}\n".encode() * block.count_ends(), **fields})
        for name, table in alike.items()
        for block, fields in table.batches or ()
    )
    names = [*main.columns.names, "sheet", *(n for t in alike.values() for n in t.columns.names)]
    return Content("a workbook", "row", columns=replace(main.columns, names=names), batches=batches)


def sheet_title(name: str) -> str:
    """Return the title of a sheet from the name of its stream."""
    return name.rpartition("/")[2]


def _by_column(rows: Sequence[Sequence[str]], width: int) -> dict[int, list[str]]:
    """Return the cells of some rows, column by column."""
    return {k: [cells[k] for cells in rows if k < len(cells)] for k in range(width)}


def _batches(table: Table, columns: Columns, request: Request, guessed: bool) -> Iterator[Batch]:
    notes, kept = request.notes, columns.fields(request)
    notes.leave_out("line", "above a table", table.name, len(table.titles))
    above = (row for line, row in table.titles if not table.header or line < table.header[0])
    if sum(len(cell.split()) for row in above for cell in row) > _TITLE_WORDS:
        notes.add(_TITLES, table.name)
    if not table.sample:
        notes.add(_NO_ROWS, table.name)
    places, width = columns.text, len(table.names)

    def records(rows: list[Row]) -> Iterator[Record]:
        for _, row in rows if guessed else table.whole_rows(rows):
            cells = row + [""] * (width - len(row))
            is_short = len(row) <= max(places) and any(row)
            if guessed and (is_short or any(row[width:])):
                notes.add(_RAGGED, table.name)
                yield " ".join(row), {}
                continue
            if is_short:
                notes.add(_SHORT, table.name)
            yield " ".join([cells[k] for k in places]), {name: cells[k] for name, k in kept.items()}

    # A book's licence is found by its line ends, which only a row keeps.
    for batch in table.batches({*places, *kept.values()}, has_boilerplate):
        if isinstance(batch, list):
            yield from batched(records(batch), table.name, request)
            continue
        text = batch[places[0]]
        if places[1:]:
            rows = zip(*(batch[k].splitlines() for k in places), strict=True)
            text = b"\n".join([*map(b" ".join, rows), b""])
        yield Block(text, table.name, 1), {name: batch[k] for name, k in kept.items()}
