"""The one reader of tables: it finds the separator and the header, and streams the rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, Note, as_utf8, tell, text_lines
from eigenlex.formats.files.dialects import (
    Dialect,
    RowTest,
    WordRows,
    filled,
    find_start,
    lacks_first_name,
    sniff,
)
from eigenlex.formats.files.rows import QuoteError, Row, bare_rows, line_rows, quoted_rows
from eigenlex.formats.files.streams import Stream, open_stream

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".psv"})

_SAMPLE_ROWS = 200
_INDEX_NAME = re.compile(r"|#|no\.?|nr\.?|index|idx|(.+[_.])?id|row(_?names?)?|unnamed:_.*|\.\.\.1")


@dataclass(frozen=True)
class Table:
    """A table whose rows can be read once. Empty rows are left out.

    Attributes:
        name: That of the file or sheet.
        names: The columns' names; without a header, their numbers from 1.
        header: The row that names the columns, if there is one.
        titles: The rows above the table.
        separator: What stood between cells.
        sample: The first rows of data.
        rows: All rows of data, those of `sample` too.
    """

    name: str
    names: list[str]
    header: Row | None
    titles: list[Row]
    separator: str
    sample: list[Row]
    rows: Iterator[Row]
    _unit: str
    _advice: str

    def place(self, line: int) -> str:
        """Name the file and a line of it, to start a message."""
        return f"{self.name}, {self._unit} {line}"

    def all_rows(self) -> Iterator[Row]:
        """Yield the titles and the header too, for a caller that tells them apart itself."""
        return chain(self.titles, [self.header] if self.header else [], self.rows)

    def warn_of_titles(self) -> None:
        """Name each row that is passed over as a title."""
        for line, cells in self.titles:
            warn(f"{self.place(line)}: {self.separator.join(cells)[:50]!r} is taken for a title.")

    def whole_rows(self) -> Iterator[Row]:
        """Yield the rows, refusing one with more cells than there are columns."""
        width = len(self.names)
        for line, cells in self.rows:
            if len(cells) <= width:
                yield line, cells
            elif width == 1:  # With one column, a separator is part of the text.
                yield line, [self.separator.join(cells)]
            elif not any(cells[width:]):
                yield line, cells[:width]
            else:
                raise EigenlexError(
                    f"{self.place(line)}: {len(cells)} cells under {width} columns. Put quotes"
                    f" around text that holds {self.separator!r}{self._advice}."
                )


def column_key(name: str) -> str:
    """Return a column's name as it is compared: `Full Text` is `full_text`."""
    return name.strip().casefold().replace(" ", "_")


def find_column(names: Sequence[str], *wanted: str) -> int | None:
    """Return the place of the first wanted name that a column has, spelt exactly or loosely."""
    keys = [column_key(name) for name in names]
    for name in wanted:
        if column_key(name) in keys:
            return names.index(name) if name in names else keys.index(column_key(name))
    return None


def is_index_name(name: str) -> bool:
    """Say whether a column's name is one for the numbers of rows, as pandas and R add them."""
    return _INDEX_NAME.fullmatch(column_key(name)) is not None


def listed(names: Sequence[str]) -> str:
    """List names for a message."""
    return ", ".join(repr(name[:30]) for name in names[:20]) + (", ..." if names[20:] else "")


@contextmanager
def open_table(path: Path, is_header: RowTest | None = None) -> Iterator[Table]:
    """Open a file that holds one table."""
    with open_stream(path) as stream:
        yield read_table(as_utf8(stream), is_header, bytes_advice=SAVE_AS_UTF8)


def read_table(
    stream: Stream,
    is_header: RowTest | None = None,
    *,
    words: WordRows | None = None,
    advice: str = "",
    bytes_advice: str | None = None,
    note: Note = tell,
) -> Table:
    """Read a table from a stream of UTF-8.

    Args:
        stream: A file or a sheet.
        is_header: Says whether a row names a wanted column. If none does in a table of text, a
            row of short labels over the data is the header.
        words: What the rows are like, if they hold words and numbers and not running text.
        advice: One more way to mend a broken row, such as `, or pass ...`.
        bytes_advice: What to do about bytes that are not UTF-8, if no flag helps.
        note: Takes warnings.
    """
    dialect = sniff(stream, is_header, words)
    lines = text_lines(stream, bytes_advice)
    if words is not None:
        rest = filled(line_rows(lines, dialect.separator, words.whole))
    else:
        rows = _text_rows(lines, stream, dialect, advice, note)
        rest = filled(rows, empty_cells=dialect.width == 1)
    top = list(islice(rest, _SAMPLE_ROWS))
    cells = [cells for _, cells in top]
    if dialect.separator == "\t" and lacks_first_name(cells):
        cells[0].insert(0, "")
    place, headed = find_start(cells, dialect, is_header, words)
    sample = top[place + headed :]
    return Table(
        name=stream.name,
        names=cells[place] if headed else [str(k + 1) for k in range(dialect.width)],
        header=top[place] if headed else None,
        titles=top[:place],
        separator=dialect.separator,
        sample=sample,
        rows=chain(sample, rest),
        _unit="row" if stream.sheet else "line",
        _advice=advice,
    )


def _text_rows(
    lines: Iterator[str], stream: Stream, dialect: Dialect, advice: str, note: Note
) -> Iterator[Row]:
    """Yield rows whose cells may span lines. A quote in TSV may be only text."""

    def stray(line: int) -> None:
        note(
            "{}: a quote starts a cell and does not end it on its line, so quotes are read as"
            f" text from line {line} on. If cells span lines, save the table as CSV.",
            stream.name,
        )

    separator = dialect.separator
    try:
        if stream.sheet:
            yield from enumerate((cells for _, cells in quoted_rows(lines, separator)), 1)
        elif dialect.quoted:
            yield from quoted_rows(lines, separator, stray if separator == "\t" else None)
        else:
            yield from bare_rows(lines, separator)
    except QuoteError as error:
        raise EigenlexError(
            f"{stream.name}, line {error.line}: the row's quotes do not match ({error})."
            f" Double each quote inside a cell{advice}."
        ) from None
