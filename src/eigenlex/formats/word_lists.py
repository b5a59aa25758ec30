"""Lists of words or phrases, one a line or in a column of a table."""

from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.cells import unguarded
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, text_lines
from eigenlex.formats.files.streams import Stream, open_stream
from eigenlex.formats.files.tables import TABLE_SUFFIXES, find_column, listed, read_table
from eigenlex.formats.storage.atomic import StrPath

WORD_COLUMNS = ("word", "words", "token", "tokens", "term", "terms")
"""The usual names of a column of words."""
_COLUMNS = (*WORD_COLUMNS, "phrase", "phrases", "stop_word", "stop_words", "stopword", "stopwords")


def read_word_list(path: StrPath) -> list[str]:
    """Return the words or phrases of a file, in order and each once.

    Empty lines are skipped, and so are comments, which start with `#` and a blank.
    """
    with open_stream(Path(path)) as packed:
        stream = as_utf8(packed)
        if b"\0" in stream.head:
            raise EigenlexError(f"{stream.name} is not a list of words. {SAVE_AS_UTF8}")
        is_table = stream.sheet or stream.suffix in TABLE_SUFFIXES
        entries = _column(stream) if is_table else text_lines(stream, SAVE_AS_UTF8)
        words = [" ".join(entry.split()) for entry in entries]
    words = [word for word in words if word and not word.startswith("# ")]
    if not words:
        raise EigenlexError(f"{path} holds no words. Write one on each line.")
    return list(dict.fromkeys(words))


def _column(stream: Stream) -> list[str]:
    table = read_table(
        stream, lambda cells: find_column(cells, *_COLUMNS) is not None, bytes_advice=SAVE_AS_UTF8
    )
    column = find_column(table.names, *_COLUMNS)
    if column is not None:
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
