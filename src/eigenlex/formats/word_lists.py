"""Lists of words or phrases, one a line, in a column of a table, or in a LIWC dictionary."""

import os
import re
from itertools import takewhile
from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import unguarded
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, require_encoding, text_lines
from eigenlex.formats.files.streams import Stream, open_stream
from eigenlex.formats.files.tables import TABLE_SUFFIXES, find_column, listed, read_table
from eigenlex.formats.storage.atomic import StrPath

WORD_COLUMNS = ("word", "words", "token", "tokens", "term", "terms")
"""The usual names of a column of words."""
_COLUMNS = (*WORD_COLUMNS, "phrase", "phrases", "stop_word", "stop_words", "stopword", "stopwords")
_DICTIONARY = re.compile(rb"\s*%[ \t]*[\r\n]\s*\d+[ \t]+\S")
_CATEGORY = re.compile(r"(\d{1,9})\s+([^\t(]+)")
_CONDITION = re.compile(r"(<[^<>]*>|\([^()]*\))\d+")
"""A category that holds only beside some other word, as 131 does in `<of>131/125`."""


def read_lines(path: Path) -> list[str]:
    """Return the lines of a small file of text, with their ends."""
    with open_stream(path) as stream:
        return list(text_lines(as_utf8(stream), SAVE_AS_UTF8))


def list_file(path: StrPath) -> tuple[Path, list[str]]:
    """Return a list's file, and the categories that follow its name, as in `liwc.dic:anger,sad`."""
    file, _, categories = os.fspath(path).rpartition(":")
    if os.path.exists(path) or not os.path.isfile(file):
        return Path(path), []
    return Path(file), [name.strip() for name in categories.split(",")]


def read_word_list(path: StrPath, encoding: str | None = None) -> list[str]:
    """Return the words or phrases of a file, in order and each once.

    Empty lines are skipped, and so are comments, which start with `#` and a blank. `encoding` is
    that of the corpus, so a list in UTF-8 is still read as that.
    """
    file, categories = list_file(path)
    require_encoding(encoding)
    with open_stream(file) as packed:
        too_wide = b"\0" in "a".encode(encoding or "ascii") and b"\0" not in packed.head
        stream = as_utf8(packed, None if too_wide else encoding)
        if b"\0" in stream.head:
            raise EigenlexError(f"{stream.name} is not a list of words. {SAVE_AS_UTF8}")
        if _DICTIONARY.match(stream.head):
            entries = _in_categories(stream, categories)
        elif categories:
            raise EigenlexError(f"{file} is not in LIWC's .dic format, so name no category of it.")
        elif stream.sheet or stream.suffix in TABLE_SUFFIXES:
            entries = _column(stream)
        else:
            entries = list(text_lines(stream, SAVE_AS_UTF8))
    words = [" ".join(entry.split()) for entry in entries]
    words = [word for word in words if word and not word.startswith("# ")]
    if not words:
        raise EigenlexError(f"{path} holds no words. Write one on each line.")
    return list(dict.fromkeys(words))


def _in_categories(stream: Stream, asked: list[str]) -> list[str]:
    """Read LIWC's layout: numbered categories between two lines of `%`, then words with numbers."""
    lines = filter(None, map(str.strip, text_lines(stream, SAVE_AS_UTF8)))
    next(lines)
    heads = (_CATEGORY.match(line) for line in takewhile(lambda line: line != "%", lines))
    numbers = {head[2].strip().casefold(): int(head[1]) for head in heads if head}
    names = [name.casefold() for name in asked] or list(numbers)
    if not numbers.keys() >= set(names) or (not asked and len(names) != 1):
        raise EigenlexError(
            f"{stream.name} has the categories {', '.join(numbers)}. Name one after a colon, as"
            f" in '{stream.name}:{next(iter(numbers), 'NAME')}'."
        )
    wanted, words = {numbers[name] for name in names}, []
    for line in lines:
        word, *codes = re.split(r"\t" if "\t" in line else r" (?=\d+\b)", line, maxsplit=1)
        if wanted & set(map(int, re.findall(r"\d{1,9}", _CONDITION.sub("", "".join(codes))))):
            words.append(word)
    return words


def _column(stream: Stream) -> list[str]:
    table = read_table(
        stream, lambda cells: find_column(cells, *_COLUMNS) is not None, bytes_advice=SAVE_AS_UTF8
    )
    if (column := find_column(table.names, *_COLUMNS)) is not None:
        table.warn_of_titles()
        return [unguarded(cells[column]) for _, cells in table.whole_rows() if cells[column:]]
    rows = [cells for _, cells in table.all_rows()]
    if len(rows) > 1 and len(table.names) > 1 and any(any(cells[1:]) for cells in rows):
        raise EigenlexError(
            f"{table.name} has several columns ({listed(table.names)}). Name one of them 'word'."
        )
    if len(rows) > 1:
        return [unguarded(table.separator.join(filter(None, cells))) for cells in rows]
    return [unguarded(cell) for cells in rows for cell in cells]
