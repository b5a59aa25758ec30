"""Numbers in one file and their labels in another, as the TensorBoard projector takes them."""

import re
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import as_number, tsv_words
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, text_lines
from eigenlex.formats.files.rows import line_rows
from eigenlex.formats.files.streams import open_stream
from eigenlex.formats.files.tables import find_column
from eigenlex.formats.word_lists import WORD_COLUMNS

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
