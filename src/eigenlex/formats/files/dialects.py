"""How a table is laid out, as its first rows show: the separator, the quoting and the header."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from eigenlex.formats.files.rows import QuoteError, Row, bare_rows, line_rows, quoted_rows
from eigenlex.formats.files.streams import HEAD_BYTES, Stream

RowTest = Callable[[list[str]], bool]

_TITLE_ROWS = 10
_SNIFFED_LINES = 200
_DECLARED = re.compile(r"sep=([\t,;|])\s*\n")


@dataclass(frozen=True)
class Dialect:
    """A way to cut a table, with how well it fits the first rows.

    Attributes:
        separator: What stands between cells.
        quoted: Whether quotes enclose cells, or are only text.
        named: Whether a row passed the test for a header.
        width: The number of columns.
        regular: The share of rows that have that many, or that pass the test for data.
        rows: The first rows, with any title and header.
    """

    separator: str
    quoted: bool
    named: bool
    width: int
    regular: float
    rows: list[list[str]]


@dataclass(frozen=True)
class WordRows:
    """What is known of a table of words and numbers, which has one row on each line.

    Attributes:
        fits: Says whether cells could be a row of data.
        whole: Matches the lines that are not rows, such as comments. Each is kept as one cell.
    """

    fits: RowTest
    whole: re.Pattern[str] | None = None


def sniff(
    stream: Stream, is_header: RowTest | None = None, words: WordRows | None = None
) -> Dialect:
    """Return the way to cut a table that best fits its first rows."""
    text, whole = stream.head.decode(errors="replace"), len(stream.head) < HEAD_BYTES
    lines, declared = io.StringIO(text, newline="").readlines(), _DECLARED.match(text)
    only = "\t" if stream.sheet else declared[1] if declared else None
    if words is not None:  # Commas come last, since they may be decimal ones.
        dialects = [_fit_words(lines, mark, words) for mark in only or "\t;|,"]
        return next((d for d in dialects if d.regular > 0.5), dialects[0])
    marks = only or (",\t;|" if stream.suffix == ".csv" else "\t,;|")
    if declared and not stream.sheet:
        lines = io.StringIO(text[declared.end() :], newline="").readlines()
    dialects = [_fit_text(lines, mark, is_header, whole=whole) for mark in marks]
    return max(
        dialects, key=lambda d: (d.named and d.width > 1, d.named, d.regular * (d.width > 1))
    )


def filled(rows: Iterable[Row], *, empty_cells: bool = False) -> Iterator[Row]:
    """Leave out empty rows, and the line on which Excel is told the separator.

    With `empty_cells`, a row of one empty cell stays if it is not the first: in a table of one
    column, that is a row of data.
    """
    begun = False
    for line, cells in rows:
        if "".join(cells).strip() and not (line == 1 and cells[0].startswith("sep=")):
            begun = True
            yield line, cells
        elif empty_cells and begun and cells == [""]:
            yield line, cells


def find_start(
    rows: list[list[str]], dialect: Dialect, is_header: RowTest | None, words: WordRows | None
) -> tuple[int, bool]:
    """Return the table's first row below any title, and whether that names the columns."""
    if words is not None:
        return _start_of_words(rows[:_TITLE_ROWS], dialect.width, is_header, words.fits)
    if (place := _named_header(rows, is_header)) is not None:
        return place, True
    # A title fills one cell, however many separators follow it.
    full = (k for k, r in enumerate(rows[:_TITLE_ROWS]) if len(r) == dialect.width and any(r[1:]))
    place = next(full, 0)
    return place, dialect.width > 1 and place + 1 < len(rows) and all(map(_could_name, rows[place]))


def lacks_first_name(rows: list[list[str]]) -> bool:
    """Say whether the first row names all columns but the first, as when R writes a table."""
    longer = [len(cells) == len(rows[0]) + 1 > 2 and cells[-1] for cells in rows[1:]]
    return bool(longer) and all(longer) and all(map(_could_name, rows[0]))


def _fit_text(
    lines: list[str], separator: str, is_header: RowTest | None, *, whole: bool
) -> Dialect:
    found: list[Row] = []
    quoted = True
    try:
        found.extend(quoted_rows(lines, separator))
    except QuoteError as error:
        if separator == "\t" and (whole or "end of data" not in str(error)):
            found, quoted = list(bare_rows(lines, separator)), False
    rows = [cells for _, cells in found[: None if whole else max(len(found) - 1, 1)] if any(cells)]
    header = _named_header(rows, is_header)
    widths = [len(row) for row in rows[header:]] or [1]
    width = widths[0] if header is not None else _commonest(widths)
    regular = widths.count(width) / len(widths)
    if header is None and regular < 0.6:
        width = 1
    return Dialect(separator, quoted, header is not None, width, regular, rows)


def _fit_words(lines: list[str], separator: str, words: WordRows) -> Dialect:
    kept = [line for line in lines if not (words.whole and words.whole.match(line))]
    rows = [cells for _, cells in filled(line_rows(kept[:_SNIFFED_LINES], separator))]
    fitting = [words.fits(cells) for cells in rows]
    if not any(fitting):
        return Dialect(separator, True, False, 1, 0.0, rows)
    above = min(fitting.index(True), _TITLE_ROWS)
    width = _commonest([len(cells) for cells, fits in zip(rows, fitting, strict=True) if fits])
    return Dialect(separator, True, False, width, sum(fitting) / (len(rows) - above), rows)


def _commonest(widths: list[int]) -> int:
    return Counter(reversed(widths)).most_common(1)[0][0]


def _start_of_words(
    rows: list[list[str]], width: int, is_header: RowTest | None, fits: RowTest
) -> tuple[int, bool]:
    for place, cells in enumerate(rows):
        is_full = len(cells) >= width and all(cells[1:width])  # A title over columns leaves gaps.
        if is_full and is_header and is_header(cells):
            return place, True
        if is_full and fits(cells):
            break
    # A short row that ends in numbers is a broken one, and not a title.
    broken = [bool(cells[2:]) and not all(map(_could_name, cells[-2:])) for cells in rows]
    return next((k for k, cells in enumerate(rows) if len(cells) >= width or broken[k]), 0), False


def _named_header(rows: list[list[str]], is_header: RowTest | None) -> int | None:
    """Return the row that names a wanted column. Data may hold such a name too, as a value."""
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        follows = place > 0 and len(rows[place - 1]) == len(row) and any(rows[place - 1][1:])
        is_data = not all(map(_could_name, row)) if follows else row[0].strip().isdigit()
        if is_header and is_header(row) and not is_data:
            return place
    return None


def _could_name(cell: str) -> bool:
    return len(cell.split()) <= 3 and re.match(r"\s*[-+]?\d", cell) is None
