"""The one reader of tables: its first rows show the separator, the quoting and the header."""

import csv
import importlib.util
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, dropwhile, islice
from typing import Any

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files import limits, streams
from eigenlex.formats.files.decoding import Note, bad_bytes, tell, text_lines, whole_lines
from eigenlex.formats.files.streams import HEAD_BYTES, Stream

RowTest = Callable[[list[str]], bool]
BytesTest = Callable[[bytes], bool]
Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""
Bulk = dict[int, bytes]
"""Columns by their places, with a cell on each line."""


class QuoteError(EigenlexError):
    """A row whose quotes do not match."""


@dataclass(eq=False)
class Cutter:
    """Reads the rows of standard CSV in UTF-8, in which a `quoted` cell may span lines.

    Attributes:
        trims: Whether blanks after a separator go, so that a quote may follow them.
        on_stray: Tabs and bars are often written with no quoting at all. With this, a quote that
            never closes, or that would swallow other rows, shows the file to be such a one. It gets
            the line, and quotes are text from there on.
        fresh: Whether lines have come that `columns` has not tried, and enough to load its kernel.
    """

    stream: Stream
    separator: str
    quoted: bool = True
    trims: bool = True
    on_stray: Callable[[int], None] | None = None
    advice: str = ""
    bytes_advice: str | None = None
    fresh: bool = False

    def __post_init__(self) -> None:
        self._waiting, self._line = deque[bytes](), 0
        self._pieces = whole_lines(self.stream, lambda: self._line)

    def rows(self) -> Iterator[Row]:
        """Yield the rows that `columns` does not take."""
        held: list[str] = []
        width, sep = 0, self.separator
        try:
            for cells in _reader(self._lines(held), sep, trims=self.trims) if self.quoted else ():
                if self.on_stray and (len(held) > 1 or len(cells) < width):
                    if _are_rows(held, sep, max(len(cells), width)):
                        break
                    if len(held) > 1:  # The file does quote its cells.
                        self.on_stray = None
                yield self._line - len(held) + 1, cells
                width = len(cells) or width
                held.clear()
        except _own_csv().Error as error:
            if self.on_stray is None:
                raise QuoteError(
                    f"{self.stream.name}, line {self._line - len(held) + 1}: the row's quotes do"
                    f" not match ({error}). Double each quote inside a cell{self.advice}."
                ) from None
        self._waiting.extendleft(line.encode() for line in reversed(held))
        self._line, self.quoted = self._line - len(held), False
        if self.on_stray and held:
            self.on_stray(self._line + 1)
        for line in self._lines(deque(maxlen=0)):
            yield self._line, line.rstrip("\r\n").split(sep) if line.strip("\r\n") else []

    def columns(self, width: int, places: set[int], by_row: BytesTest) -> Iterator[Bulk]:
        """Yield columns, up to a row that is irregular or is wanted `by_row`."""
        from eigenlex.formats.files.grids import cut_columns

        data = b"".join(self._waiting)
        rules = {"quoted": self.quoted, "multiline": not self.on_stray}
        while not by_row(data):
            columns, size, lines = cut_columns(data, self.separator, width, places, **rules)
            if not size:
                break
            self._line += lines
            yield columns
            data = data[size:] + next(self._pieces, b"")
        self._waiting, self.fresh = deque(data.splitlines(keepends=True)), False

    def _lines(self, held: list[str] | deque[str]) -> Iterator[str]:
        while True:
            if not self._waiting:
                piece = next(self._pieces, b"")
                self._waiting = deque(piece.splitlines(keepends=True))
                self.fresh = 4 * len(piece) > streams.PIECE_BYTES
                if not piece:
                    return
            self._line += 1
            try:
                line = self._waiting.popleft().decode()
            except UnicodeDecodeError as error:
                raise bad_bytes(self.stream.name, self._line, error, self.bytes_advice) from None
            held.append(line)
            yield line


def line_rows(
    lines: Iterable[str], separator: str, whole: re.Pattern[str] | None = None
) -> Iterator[Row]:
    """Yield a row for each line, less its empty last cells. Quotes that do not match are text."""
    padding = f" \r\n{separator}"
    for number, padded in enumerate(lines, 1):
        line = padded.rstrip(padding)
        cells = line.split(separator)
        if whole and whole.match(line):
            cells = [line]
        elif '"' in line:
            try:
                unquoted = next(_reader([line], separator))
            except _own_csv().Error:
                unquoted = cells
            if not any("\t" in cell for cell in unquoted):  # Or two words `"` would be one cell.
                cells = unquoted
            while cells and not cells[-1]:
                cells.pop()
        yield number, cells


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Say whether each line is a whole row, and they all start alike."""
    rows = [line.split(separator) for line in lines if line.strip("\r\n")]
    starts = {(bool(row[0].strip()), row[0].isdigit()) for row in rows}
    whole = all(len(row) >= max(width, 2) for row in rows)
    return whole and len(starts) == 1 and len(rows) >= min(len(lines), 2) and '"' in lines[0]


def _reader(lines: Iterable[str], separator: str, *, trims: bool = True) -> Any:
    rules = {"delimiter": separator, "skipinitialspace": trims and separator != "\t"}
    return _own_csv().reader(lines, csv.excel, strict=True, **rules)


@cache
def _own_csv() -> Any:
    """Load the parser of `csv` a second time, so that our limit on a cell is not the program's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.MAX_LINE_BYTES)
    return module


TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".psv"})

_SAMPLE_ROWS = 200
_TITLE_ROWS = 10
_BATCH_ROWS = 20_000
_OFTEN_UNQUOTED = "\t|"
_HEADINGS = {"title", "headline", "question", "answer", "response", "description", "summary"}
_DECLARED = re.compile(r"sep=([\t,;|])\s*\n")
_INDEX_NAME = re.compile(r"|#|no\.?|nr\.?|index|idx|(.+[_.])?id|row(_?names?)?|unnamed:_.*|\.\.\.1")
_SECOND_HEADER = re.compile(r'\{"ImportId":.*|Response ?ID|Start Date|Open-Ended Response')
"""A cell of the rows that Qualtrics and SurveyMonkey put under the header."""
_STRAY = (
    "{{}}: a quote starts a cell and does not end it on its line, so quotes are read as text from"
    " line {} on. If cells span lines, save the table as CSV."
)


@dataclass(frozen=True)
class WordRows:
    """A table of words and numbers, with one row on each line. The cells of data pass `fits`."""

    fits: RowTest
    whole: re.Pattern[str] | None = None  # A matching line, such as a comment, stays one cell.


@dataclass(frozen=True)
class Dialect:
    """A way to cut a table, and the first `rows` that it gives, with any title and header."""

    separator: str
    quoted: bool
    named: bool  # Whether a row passed the test for a header.
    width: int
    regular: float  # The share of rows that have the `width`, or that pass the test for data.
    rows: list[list[str]]


@dataclass(frozen=True)
class Table:
    """A table whose `rows` can be read once; they start with those of the `sample`."""

    name: str
    names: list[str]  # Without a `header`, numbers from 1.
    header: Row | None
    titles: list[Row]  # The other rows above the data.
    separator: str
    sample: list[Row]
    rows: Iterator[Row]  # An empty line is a row only if there is one column.
    _cutter: Cutter

    def place(self, line: int) -> str:
        """Name the file and a line of it, to start a message."""
        return f"{self.name}, {'row' if self._cutter.stream.sheet else 'line'} {line}"

    def all_rows(self) -> Iterator[Row]:
        """Yield the titles and the header too, for a caller that tells them apart itself."""
        return chain(self.titles, [self.header] if self.header else [], self.rows)

    def is_header(self, cells: list[str]) -> bool:
        """Say whether a row repeats a header of several names, perhaps after a byte-order mark."""
        if len(cells) < 2 or cells[-1] != self.names[-1] or not self.header:
            return False
        return [cells[0].strip('\ufeff"'), *cells[1:]] == self.names

    def warn_of_titles(self) -> None:
        """Name each row that is passed over as a title."""
        for line, cells in self.titles:
            warn(f"{self.place(line)}: {self.separator.join(cells)[:50]!r} is taken for a title.")

    def whole_rows(self, rows: Iterable[Row] | None = None) -> Iterator[Row]:
        """Yield all the rows or some, refusing one with more cells than there are columns."""
        width = len(self.names)
        for line, cells in self.rows if rows is None else rows:
            if len(cells) <= width:
                yield line, cells
            elif width == 1:  # With one column, a separator is part of the text.
                yield line, [self.separator.join(cells)]
            elif not any(cells[width:]):
                yield line, cells[:width]
            else:
                raise EigenlexError(
                    f"{self.place(line)}: {len(cells)} cells under {width} columns. Put quotes"
                    f" around text that holds {self.separator!r}{self._cutter.advice}."
                )

    def batches(self, places: set[int], by_row: BytesTest) -> Iterator[Bulk | list[Row]]:
        """Yield the rows of a table of text. Many regular ones come as the columns at `places`."""
        yield list(islice(self.rows, len(self.sample)))
        top = self._cutter.stream.head.splitlines()
        header = b"".join(top[self.header[0] - 1 :][:1]) if self.header and self.names[1:] else b""

        def needs_rows(data: bytes) -> bool:
            return by_row(data) or (header != b"" and header in data)

        while True:
            if self._cutter.fresh:
                yield from self._cutter.columns(len(self.names), places, needs_rows)
            batch = []
            for row in self.rows:
                batch.append(row)
                if self._cutter.fresh or len(batch) == _BATCH_ROWS:
                    break
            if not batch:
                return
            yield batch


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


def read_table(
    stream: Stream,
    is_header: RowTest | None = None,
    *,
    words: WordRows | None = None,
    advice: str = "",
    bytes_advice: str | None = None,
    note: Note = tell,
) -> Table:
    """Read a file or a sheet in UTF-8, which holds running text unless it holds `words`.

    `is_header` says whether a row names a wanted column. If none does in a table of text, a row of
    labels over the data is the header. `advice` is one more way to mend a broken row, such as
    `, or pass ...`, and `bytes_advice` is for bytes that are not UTF-8, if no flag helps.
    """
    dialect = sniff(stream, is_header, words)
    sep, width = dialect.separator, dialect.width
    cutter = Cutter(stream, sep, dialect.quoted, width > 1, None, advice, bytes_advice)
    if sep in _OFTEN_UNQUOTED and not stream.sheet:
        cutter.on_stray = lambda line: note(_STRAY.format(line), stream.name)
    if words is not None:
        rest = filter(_is_filled, line_rows(text_lines(stream, bytes_advice), sep, words.whole))
    else:
        rows = enumerate((row[1] for row in cutter.rows()), 1) if stream.sheet else cutter.rows()
        rows = dropwhile(lambda row: not _is_filled(row), rows)
        rest = filter(lambda row: width == 1 or row[1][1:] or _is_filled(row), rows)
    top = list(islice(rest, _SAMPLE_ROWS))
    filled = list(filter(_is_filled, top))
    cells = [cells for _, cells in filled]
    longer = [len(row) == len(cells[0]) + 1 > 2 and row[-1] for row in cells[1:]]
    if sep == "\t" and longer and all(longer) and all(map(_could_name, cells[0])):
        cells[0].insert(0, "")  # R gives its first column no name.
    place, headed = find_start(cells, dialect, is_header, words)
    header, above = filled[place] if headed else None, filled[:place]
    start = top.index(filled[place]) + headed if filled else 0
    under = [any(map(_SECOND_HEADER.fullmatch, row)) for _, row in top[start : start + 2 * headed]]
    more = 2 if under[1:] == [True] else sum(under)  # The first may be in any language.
    above, start = above + top[start : start + more], start + more
    names = header[1] if header else [str(k + 1) for k in range(width)]
    sample = top[start:]
    return Table(stream.name, names, header, above, sep, sample, chain(sample, rest), cutter)


def sniff(
    stream: Stream, is_header: RowTest | None = None, words: WordRows | None = None
) -> Dialect:
    """Return the way to cut a table that best fits its first rows."""
    text = stream.head.decode(errors="replace")
    declared = _DECLARED.match(text)
    only = "\t" if stream.sheet else declared[1] if declared else None
    if words is not None:  # Commas come last, since they may be decimal ones.
        lines = re.split(r"\r\n?|\n", text)
        dialects = [_fit_words(lines, mark, words) for mark in only or "\t;|,"]
        return next((d for d in dialects if d.regular > 0.5), dialects[0])
    marks = only or (",\t;|" if stream.suffix == ".csv" else "\t,;|")
    return max(
        (_fit_text(replace(stream, head=text.encode()), mark, is_header) for mark in marks),
        key=lambda d: (d.named and d.width > 1, d.named, d.regular * (d.width > 1)),
    )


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
    if not rows[(place := next(full, 0)) + 1 :]:
        return place, False
    first, below = rows[place], rows[place + 1 :]
    if dialect.width == 1:  # One word stands over sentences, or is a usual heading.
        spaces = sum(" ".join(row).count(" ") for row in below)
        heads = spaces >= 2 * len(below) or first[0].casefold() in _HEADINGS
        return place, len(first) == 1 and first[0].isidentifier() and heads
    # A form names its columns by whole questions, but one of them is over numbers or dates.
    numbered = any(all(map(_is_numbered, column)) for column in zip(*below, strict=False))
    return place, all(map(_could_name, first)) or (numbered and not any(map(_is_numbered, first)))


def _is_filled(row: Row) -> bool:
    """Say whether a row holds something, and is not the line that tells Excel the separator."""
    return bool("".join(row[1]).strip()) and not (row[0] == 1 and row[1][0].startswith("sep="))


def _fit_text(stream: Stream, separator: str, is_header: RowTest | None) -> Dialect:
    whole = len(stream.head) < HEAD_BYTES
    for quoted in (True, False):
        found: list[Row] = []
        cutter = Cutter(replace(stream, pieces=iter([stream.head])), separator, quoted)
        try:
            found += islice(filter(_is_filled, cutter.rows()), _SAMPLE_ROWS)
        except QuoteError as error:
            if separator in _OFTEN_UNQUOTED and (whole or "end of data" not in str(error)):
                continue
        break
    rows = [cells for _, cells in found[: None if whole else max(len(found) - 1, 1)]]
    header = _named_header(rows, is_header)
    widths = [len(row) for row in rows[header:]] or [1]
    width = widths[0] if header is not None else _commonest(widths)
    regular = widths.count(width) / len(widths)
    if header is None and regular < 0.6:
        width = 1
    return Dialect(separator, quoted, header is not None, width, regular, rows)


def _fit_words(lines: list[str], separator: str, words: WordRows) -> Dialect:
    kept = [line for line in lines if not (words.whole and words.whole.match(line))]
    rows = [cells for _, cells in filter(_is_filled, line_rows(kept[:_SAMPLE_ROWS], separator))]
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
    return len(cell.split()) <= 3 and not _is_numbered(cell)


def _is_numbered(cell: str) -> bool:
    return re.match(r"\s*[-+]?\d", cell) is not None
