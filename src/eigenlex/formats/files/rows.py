"""Cutting a table into cells: row by row, or in bulk where many rows are regular."""

import csv
import importlib.util
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import limits, streams
from eigenlex.formats.files.decoding import bad_bytes
from eigenlex.formats.files.streams import Stream

BytesTest = Callable[[bytes], bool]
Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


class QuoteError(EigenlexError):
    """A row whose quotes do not match."""


@dataclass(eq=False)
class Cutter:
    """Reads the rows of standard CSV, in which a quoted cell may span lines.

    Attributes:
        stream: UTF-8.
        separator: What stands between cells.
        quoted: Whether quotes enclose cells, or are only text.
        trims: Whether blanks after a separator go, so that a quote may follow them.
        on_stray: Tabs and bars are often written with no quoting at all. With this, a quote that
            never closes, or that would swallow other rows, shows the file to be such a one. It gets
            the line, and quotes are text from there on.
        advice: One more way to mend a broken row.
        bytes_advice: What to do about bytes that are not UTF-8, if no flag helps.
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
        self._waiting, self._rest, self._line = deque[bytes](), b"", 0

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

    def columns(
        self, width: int, places: set[int], by_row: BytesTest
    ) -> Iterator[dict[int, bytes]]:
        """Yield columns, a cell a line, up to a row that is irregular or is wanted `by_row`."""
        from eigenlex.formats.files.grids import cut_columns

        data, rules = (
            b"".join(self._waiting),
            {"quoted": self.quoted, "multiline": not self.on_stray},
        )
        while not by_row(data):
            columns, size, lines = cut_columns(data, self.separator, width, places, **rules)
            if not size:
                break
            self._line += lines
            yield columns
            data = data[size:] + self._piece()
        self._waiting, self.fresh = deque(data.splitlines(keepends=True)), False

    def _piece(self) -> bytes:
        """Return the next whole lines; nothing at the end."""
        for piece in self.stream.pieces:
            if cut := piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1:
                lines, self._rest = b"".join((self._rest, memoryview(piece)[:cut])), piece[cut:]
                return lines
            self._rest += piece
            if len(self._rest) > limits.MAX_LINE_BYTES:
                raise EigenlexError(
                    f"{self.stream.name}, line {self._line + 1}: it is over"
                    f" {limits.MAX_LINE_BYTES >> 20} MB long. Check that this is the right file."
                )
        lines, self._rest = self._rest, b""
        return lines

    def _lines(self, held: list[str] | deque[str]) -> Iterator[str]:
        while True:
            if not self._waiting:
                self._waiting = deque((piece := self._piece()).splitlines(keepends=True))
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
    """Yield a row for each line, less its empty last cells. Quotes that do not match are text.

    A line that matches `whole` is one cell.
    """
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


def _reader(lines: Iterable[str], separator: str, *, trims: bool = True) -> Iterator[list[str]]:
    rows: Iterator[list[str]] = _own_csv().reader(
        lines,
        csv.excel,
        delimiter=separator,
        strict=True,
        skipinitialspace=trims and separator != "\t",
    )
    return rows


@cache
def _own_csv() -> Any:
    """Load the parser of `csv` a second time, so that our limit on a cell is not the program's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.MAX_LINE_BYTES)
    return module
