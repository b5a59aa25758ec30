"""Cutting lines into cells, with or without quotes."""

import csv
import importlib.util
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

from eigenlex.formats.files import limits

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


class QuoteError(Exception):
    """The quotes of the row that starts on `line` do not match."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def bare_rows(lines: Iterable[str], separator: str, start: int = 1) -> Iterator[Row]:
    """Yield a row for each line. Quotes are text."""
    return enumerate((line.rstrip("\r\n").split(separator) for line in lines), start)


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


def quoted_rows(
    lines: Iterable[str], separator: str, on_stray: Callable[[int], None] | None = None
) -> Iterator[Row]:
    """Yield the rows of standard CSV, in which a quoted cell may span lines.

    TSV is often written with no quoting at all. With `on_stray`, a quote that never closes, or
    that would swallow other rows, shows the file to be such a one: `on_stray` gets its line, and
    quotes are text from there on.
    """
    rest, number, width = iter(lines), 1, 0
    held: list[str] = []

    def holding() -> Iterator[str]:
        for line in rest:
            held.append(line)
            yield line

    try:
        for cells in _reader(holding(), separator):
            if on_stray and (len(held) > 1 or len(cells) < width):
                if _are_rows(held, separator, max(len(cells), width)):
                    break
                if len(held) > 1:  # The file does quote its cells.
                    on_stray = None
            yield number, cells
            number, width = number + len(held), len(cells) or width
            held.clear()
    except _own_csv().Error as error:
        if on_stray is None:
            raise QuoteError(number, str(error)) from None
    if on_stray and held:
        on_stray(number)
        yield from bare_rows(chain(held, rest), separator, number)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Say whether each line is a whole row, and they all start alike."""
    rows = [line.split(separator) for line in lines if line.strip("\r\n")]
    starts = {(bool(row[0].strip()), row[0].isdigit()) for row in rows}
    whole = all(len(row) >= max(width, 2) for row in rows)
    return whole and len(starts) == 1 and len(rows) >= min(len(lines), 2) and '"' in lines[0]


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    rows: Iterator[list[str]] = _own_csv().reader(
        lines, csv.excel, delimiter=separator, strict=True, skipinitialspace=separator != "\t"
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
