"""Vectors in tables: a column of words and one for each dimension, or labels in a second file."""

import re
from array import array
from itertools import islice
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.cells import as_number, tsv_words
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, text_lines
from eigenlex.formats.files.rows import line_rows
from eigenlex.formats.files.streams import Stream, open_stream
from eigenlex.formats.files.tables import (
    Table,
    WordRows,
    find_column,
    is_index_name,
    listed,
    read_table,
    sniff,
)
from eigenlex.formats.word_lists import WORD_COLUMNS

_WORD_NAMES = (*WORD_COLUMNS, "label", "name", "key", "item", "lemma", "vocab")
_NOT_DIMENSIONS = ("count", "counts", "freq", "frequency", "rank")


def is_vector_table(stream: Stream) -> bool:
    """Say whether UTF-8 text has separators between a word and its numbers, and not blanks."""
    return sniff(stream, words=WordRows(_fits)).regular > 0.5


def read_vector_table(
    stream: Stream, limit: int | None, bytes_advice: str
) -> tuple[list[str], Array, bool]:
    """Return a table's words, its vectors, and whether a header names the column of words."""
    table = read_table(stream, _is_header, words=WordRows(_fits), bytes_advice=bytes_advice)
    table.warn_of_titles()
    column, dimensions = _columns(table)
    words, numbers, width = [], array("f"), len(table.names)
    last = max(column, *dimensions)
    for line, cells in islice(table.rows, limit):
        try:
            if not last < len(cells) <= width:
                raise ValueError(f"it has {len(cells):,} cells under {width:,} columns")
            words.append(cells[column].strip(" "))
            numbers.extend(_numbers([cells[k] for k in dimensions]))
        except ValueError as error:
            raise EigenlexError(
                f"{table.place(line)}: expected a word and {len(dimensions):,} numbers ({error})."
                " Correct or remove it."
            ) from None
    is_ours = table.names[column : column + 2] == ["word", "d1"]
    vectors = np.frombuffer(numbers, np.float32).reshape(-1, len(dimensions))
    return tsv_words(words) if is_ours else words, vectors, _is_word_name(table.names[column])


def numbers_columns(labels: list[str], dim: int) -> bool:
    """Say whether a row of these labels and 0, 1, 2... is a header. No real vector counts far."""
    return dim > 7 or all(map(_is_word_name, labels))


def _numbers(cells: list[str]) -> list[float]:
    try:
        return list(map(float, cells))
    except ValueError:
        return [float(cell.replace(",", ".").replace("−", "-")) for cell in cells]


def _is_number(cell: str) -> bool:
    try:
        _numbers([cell])
    except ValueError:
        return False
    return True


def _fits(cells: list[str]) -> bool:
    texts = sum(not _is_number(cell) for cell in cells)
    return len(cells) > max(1, 2 * texts - 1) and texts <= 3


def _is_header(cells: list[str]) -> bool:
    """Say whether a row names its columns, or counts them as pandas does."""
    names = [cell.strip() for cell in cells]
    numbers = [name for name in names if _is_number(name)]
    if not numbers:
        return True
    counted = any(numbers == [str(k + n) for k in range(len(numbers))] for n in (0, 1))
    others = [name for name in names if name not in numbers]
    return counted and bool(others) and numbers_columns(others, len(numbers))


def _is_word_name(name: str) -> bool:
    return is_index_name(name) or name.strip().lower() in _WORD_NAMES


def _columns(table: Table) -> tuple[int, list[int]]:
    """Return the column of words, and those of the dimensions."""
    names, rows = table.names, [cells for _, cells in table.sample]
    places = range(len(names))
    texts = [
        k for k in places if 2 * sum(as_number(r[k]) is None for r in rows if r[k:]) > len(rows)
    ]
    column = find_column(names, *_WORD_NAMES)
    if column is None:
        column = next((k for k in texts if not is_index_name(names[k])), (*texts, 0)[0])
    others = {k for k in places if is_index_name(names[k]) or names[k].lower() in _NOT_DIMENSIONS}
    if table.header is None and all(row[0].strip().isdigit() for row in rows) and column == 1:
        others.add(0)  # It numbers the rows.
    if table.header is not None:
        others |= set(texts)
    dimensions = [k for k in places if k != column and k not in others]
    if not dimensions:
        raise EigenlexError(f"{table.name} has no columns of numbers. Check the file.")
    numbered = [re.fullmatch(r"(\D*)(\d{1,9})\s*", names[k]) for k in dimensions]
    if all(numbered) and len({found[1] for found in numbered if found}) == 1:
        dimensions.sort(key=lambda k: int(re.sub(r"\D", "", names[k])))
    if unused := [names[k] for k in texts if k != column and k in others]:
        warn(f"{table.name}: the words are taken from {names[column]!r}, not {listed(unused)}.")
    return column, dimensions


PROJECTOR_FILES = ("vectors.tsv", "metadata.tsv")
_NUMBERS_NAME = re.compile(r"vec(tor)?s?|tensors?|embeddings?")
_LABELS_NAMES = ("metadata", "meta", "labels", "words", "vocab")
_HEADERS = (*WORD_COLUMNS, "label", "name")


def is_projector(folder: Path) -> bool:
    """Say whether a folder holds both files."""
    return all((folder / name).is_file() for name in PROJECTOR_FILES)


def lacks_words(words: list[str]) -> bool:
    """Say whether what was read as words is the first dimension: numbers, and not whole ids."""
    if len(words) < 2 or any(as_number(word) is None for word in words):
        return False
    return 2 * sum(not word.isdigit() for word in words) >= len(words)


def with_labels(
    path: Path, first: list[str], others: Array, limit: int | None
) -> tuple[list[str], Array]:
    """Return the labels that lie beside a file of numbers, and its rows with their first number."""
    stem = path.name.partition(".")[0]
    stems = [_NUMBERS_NAME.sub(name, stem) for name in _LABELS_NAMES] + [*_LABELS_NAMES]
    files = (path.with_name(f"{name}.{end}") for name in stems for end in ("tsv", "txt"))
    labels = next((file for file in files if file != path and file.is_file()), None)
    if labels is None:
        raise EigenlexError(
            f"{path} holds numbers but no words. Put the words beside it in metadata.tsv, one on"
            " each line; or, if the first numbers are the words, add a header."
        )
    with np.errstate(over="ignore"):
        vectors = np.column_stack([np.array([as_number(n) for n in first], np.float32), others])
    return _labels(labels, len(vectors), cut=len(vectors) == limit), vectors


def read_projector(folder: Path) -> tuple[list[str], Array]:
    """Return the words and vectors of a folder that holds both files."""
    path = folder / PROJECTOR_FILES[0]
    with open_stream(path) as stream:
        lines = [line for line in text_lines(as_utf8(stream), SAVE_AS_UTF8) if line.strip()]
    try:
        vectors = np.loadtxt(lines or ["x"], np.float32, comments=None, ndmin=2)
    except ValueError as error:
        raise EigenlexError(
            f"{path}: expected rows of numbers between tabs ({error}). Correct it."
        ) from None
    return _labels(folder / PROJECTOR_FILES[1], len(vectors)), vectors


def _labels(path: Path, count: int, *, cut: bool = False) -> list[str]:
    """Return `count` labels, or the first so many if the vectors were `cut` short."""
    with open_stream(path) as stream:
        lines = text_lines(as_utf8(stream), SAVE_AS_UTF8)
        rows = [cells for _, cells in line_rows(lines, "\t") if any(cells)]
    column = find_column(rows[0], *_HEADERS) if rows else None
    # The projector wants a header over several columns, and none over one.
    headed = bool(rows) and (len(rows[0]) > 1 or column is not None) and len(rows) != count
    place = (column or 0) if headed else 0
    words = ["".join(cells[place : place + 1]) for cells in rows[headed:]]
    if len(words) < count or (len(words) > count and not cut):
        raise EigenlexError(
            f"{path} has {len(words):,} labels for {count:,} vectors. One column of labels takes"
            " no header, and several take one."
        )
    return tsv_words(words)[:count]
