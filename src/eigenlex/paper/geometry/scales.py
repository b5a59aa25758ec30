"""A user's table of words, as scales to predict and as distances between the words."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.cells import unguarded
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8
from eigenlex.formats.files.streams import open_stream
from eigenlex.formats.files.tables import find_column, is_index_name, listed, read_table
from eigenlex.formats.word_lists import WORD_COLUMNS
from eigenlex.text.documents import find_name, value_key
from eigenlex.text.field_types import Scale
from eigenlex.text.vocabulary import Vocabulary

MIN_WORDS = 7
"""The days of the week will do."""
_MAX_CODE = 64
"""More categories than this get random codes of this length, and not a column each."""
_DEGREES = re.compile(r"(?:^|[\W_])(?:(lat|latitude)|lon|long|lng|longitude)(?:$|[\W_])")
_FIGURES = re.compile(r"\W*\d[\W\d]*")
_EARTH_KM = 6371


@dataclass(frozen=True, eq=False)
class Column:
    """A number for each word, or the place of its category; NaN where it has none."""

    name: str
    values: Array
    categories: tuple[str, ...] = ()
    period: float | None = None

    def encoded(self, values: Array) -> Array:
        """Return rows for a linear map to predict: a number, a point on a circle, or a code."""
        if self.categories:
            return np.asarray(self._codes[values.astype(np.intp)])
        if self.period is None:
            return values[:, None]
        angles = 2 * np.pi * values / self.period
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def decoded(self, rows: Array) -> Array:
        """Return the values nearest to some such rows. A cycle starts at the least of its own."""
        values: Array = (rows @ self._codes.T).argmax(axis=1) if self.categories else rows[:, 0]
        if self.period is not None:
            start, turns = np.nanmin(self.values), np.arctan2(rows[:, 1], rows[:, 0]) / (2 * np.pi)
            values = start + (turns * self.period - start) % self.period
        return values

    def gaps(self, first: Array, second: Array) -> Array:
        """Return how far apart values are: on a cycle the short way, and for categories 0 or 1."""
        gaps: Array = 1.0 * (first != second) if self.categories else np.abs(first - second)
        return gaps if self.period is None else np.minimum(gaps % self.period, -gaps % self.period)

    @cached_property
    def _codes(self) -> Array:
        if (count := len(self.categories)) <= _MAX_CODE:
            return np.eye(count)
        return unit_rows(np.random.default_rng(0).standard_normal((count, _MAX_CODE)))


@dataclass(frozen=True, eq=False)
class Scales:
    """The `columns` of a table for the words with the rising `ids`, and its `missing` words."""

    ids: Array
    columns: tuple[Column, ...]
    missing: tuple[str, ...]

    @cached_property
    def globe(self) -> tuple[Column, ...]:
        """The latitude and the longitude, if two columns are named so and hold degrees."""
        named = ((_DEGREES.search(c.name.lower()), c) for c in self.columns if not c.categories)
        found = {not match[1]: column for match, column in named if match}
        fits = len(found) == 2 and np.nanmax(np.abs(found[False].values)) <= 90
        return (found[False], found[True]) if fits else ()

    @property
    def shape(self) -> str:
        """`tree`, `cycle`, `map`, `line`, or `space` for several other scales."""
        first, plain = self.columns[0], "space" if self.columns[1:] else "line"
        curved = "cycle" if first.period else "map" if self.globe else plain
        return "tree" if first.categories else curved

    def distances(self, rows: Array) -> Array:
        """Return those between some words: in kilometres, levels, or the units of one column.

        Several columns count alike, each in its standard deviations.
        """
        if self.globe:
            north, east = (np.radians(column.values[rows]) for column in self.globe)
            points = np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east)])
            cosines = points.T @ points + np.outer(np.sin(north), np.sin(north))
            return np.asarray(_EARTH_KM * np.arccos(cosines.clip(-1, 1))).round()
        gaps = [c.gaps(c.values[rows, None], c.values[rows]) for c in self.columns]
        if self.shape != "space":
            return np.asarray(sum(gaps))
        spreads = np.array([np.nanstd(column.values) for column in self.columns])
        return np.asarray(np.linalg.norm(gaps / spreads[:, None, None], axis=0))


def read_scales(
    table: Any, vocabulary: Vocabulary, wanted: Sequence[str] | None, period: float | None
) -> Scales:
    """Find a table's words in a vocabulary, and read its `wanted` columns or the usual ones."""
    source, cells, separator = _cells(table)
    typed = {name: Scale.of(name, column, separator) for name, column in cells.items()}
    numeric = [name for name in cells if typed[name].type != "category"]
    usable = [name for name in cells if not (name in numeric and is_index_name(name))]
    key = _word_column({name: cells[name] for name in usable or cells}, numeric, vocabulary)
    rows: dict[int | None, list[int]] = {}
    for row, word in enumerate(cells[key]):
        if word:
            rows.setdefault(vocabulary.find(unguarded(word)), []).append(row)
    missing = tuple(dict.fromkeys(cells[key][row] for row in rows.pop(None, [])))
    if len(rows) < MIN_WORDS:
        lacking = f" They lack {listed(missing)}." * bool(missing)
        raise EigenlexError(
            f"{source}: the vectors have only {len(rows)} of the words in the column {key!r}, and"
            f" it takes {MIN_WORDS}.{lacking} Add words, or name their column 'word'."
        )
    if wanted is None:
        others = [name for name in usable if name != key and any(map(value_key, cells[name]))]
        others = others or [key] * (key in numeric) or numeric
        groups = [name for name in others if 3 * len({*cells[name]}) <= 2 * len(cells[name])]
        names = [name for name in others if name in numeric] or groups
        for name in others:
            if np.mean([bool(_FIGURES.fullmatch(cell)) for cell in cells[name]]) > 0.75:
                typed[name].numbers()  # Numbers with a slip among them are no categories.
    else:
        names = list(dict.fromkeys(find_name(cells, name, "column") for name in wanted))
    if not names or len({name in numeric for name in names}) > 1:
        raise EigenlexError(
            f"{source} has {listed(list(cells))}. Beside its words, give columns of numbers or"
            " columns of categories, and choose one kind with --columns."
        )
    if period is not None and (names[1:] or names[0] not in numeric):
        raise EigenlexError("--period is for one column of numbers. Choose it with --columns.")
    if repeated := [cells[key][own[0]] for own in rows.values() if own[1:]]:
        kept = "the mean of their numbers" if names[0] in numeric else "their first category"
        warn(f"{source}: words in several rows get {kept}: {listed(repeated)}.")
    ids = sorted(i for i in rows if i is not None)
    if names[0] in numeric:
        columns = [_numbers(n, typed[n].numbers(), [rows[i] for i in ids], period) for n in names]
    else:
        columns = _tree({name: [cells[name][rows[i][0]] for i in ids] for name in names})
    for column in columns:
        _check(column, source)
    return Scales(np.array(ids), tuple(columns), missing)


def _cells(table: Any) -> tuple[str, dict[str, list[str]], str]:
    """Return a table's name, its columns as text, and its separator."""
    if isinstance(table, str | os.PathLike):
        with open_stream(Path(table)) as stream:
            read = read_table(as_utf8(stream), _names_words, bytes_advice=SAVE_AS_UTF8)
            read.warn_of_titles()
            rows = [[*cells, *[""] * len(read.names)] for _, cells in read.whole_rows()]
        names = [name.strip() or f"Unnamed: {k}" for k, name in enumerate(read.names)]
        cells = {name: [row[k].strip() for row in rows] for k, name in enumerate(names)}
        if len(cells) < len(names):
            raise EigenlexError(f"{read.name} has two columns of one name. Rename one.")
        return read.name, cells, read.separator
    if hasattr(table, "reset_index"):
        table = table.reset_index().to_dict("list")
    elif isinstance(table, Mapping) and all(map(np.isscalar, table.values())):
        table = {"word": list(table), "value": list(table.values())}
    if not isinstance(table, Mapping) or len({np.shape(each) for each in table.values()}) != 1:
        raise EigenlexError(
            "A table is a path, a data frame, or a dictionary: of columns of one length, or from"
            f" word to value. Got {table!r:.60}."
        )
    return "The table", {str(name): list(map(str, each)) for name, each in table.items()}, ""


def _names_words(header: list[str]) -> bool:
    return find_column(header, *WORD_COLUMNS) is not None


def _word_column(cells: dict[str, list[str]], numeric: list[str], vocabulary: Vocabulary) -> str:
    """Return the column that is named so, or else the first of many known words; text first."""
    if (place := find_column(list(cells), *WORD_COLUMNS)) is not None:
        return list(cells)[place]
    known = {name: sum(map(vocabulary.__contains__, {*each})) for name, each in cells.items()}
    varied = [n for n in cells if n not in numeric and 2 * len({*cells[n]}) > len(cells[n])]
    most = max(known[name] for name in varied or cells)
    return next(name for name in varied or cells if 2 * known[name] >= most)


def _numbers(name: str, numbers: Array, rows: list[list[int]], period: float | None) -> Column:
    *rest, last = numbers
    if abs(np.nansum(rest) - last) < 1e-4 * abs(last) and not (np.abs(rest) >= abs(last)).any():
        raise EigenlexError(f"The last row of {name!r} is the total of the others. Delete it.")
    column, values = Column(name, numbers, period=period), numbers[[own[0] for own in rows]]
    for k, own in enumerate(rows):
        if own[1:] and len(given := numbers[own][~np.isnan(numbers[own])]):
            values[k] = column.decoded(column.encoded(given).mean(axis=0, keepdims=True))[0]
    return Column(name, values, period=period)


def _tree(cells: dict[str, list[str]]) -> list[Column]:
    """Return the levels, coarse to fine. A category is its whole path, so names may repeat."""
    keys = {name: list(map(value_key, each)) for name, each in cells.items()}
    first, *rest = keys.values()
    backwards = rest and len({*first}) == len({*zip(first, *rest, strict=True)})
    columns, paths = [], [""] * len(first)
    for name in reversed(keys) if backwards else keys:
        paths = [key and f"{path}\n{key}" for path, key in zip(paths, keys[name], strict=True)]
        labels = {path: cell for path, cell in zip(paths, cells[name], strict=True) if path}
        places = {path: place for place, path in enumerate(labels)}
        values = np.array([places.get(path, np.nan) for path in paths], float)
        columns.append(Column(name, values, tuple(labels.values())))
    return columns


def _check(column: Column, source: str) -> None:
    values, fault = column.values[~np.isnan(column.values)], ""
    if len(values) < MIN_WORDS:
        fault = f"has a value for only {len(values)} known words, and it takes {MIN_WORDS}"
    elif not column.gaps(values, values[:1]).any():
        fault = "is constant: it has the same value for every known word"
    elif len(column.categories) == len(values):
        fault = "has another category for every known word"
    if fault:
        raise EigenlexError(
            f"{source}: the column {column.name!r} {fault}. Choose others with --columns."
        )
