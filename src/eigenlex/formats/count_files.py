"""Co-occurrence counts as TSV lines of word, word and count, or as a SciPy matrix with words."""

import re
from array import array
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

from eigenlex.errors import EigenlexError, require_choice, warn
from eigenlex.formats.array_files import array_names, read_arrays, write_arrays
from eigenlex.formats.exporting import FOREIGN_SUFFIXES, exporting
from eigenlex.formats.files import limits, streams
from eigenlex.formats.files.cells import tsv_cell, tsv_words
from eigenlex.formats.files.decoding import SAVE_AS_UTF8, as_utf8, codec_of
from eigenlex.formats.files.streams import Stream, open_stream, open_streams, packed_suffix
from eigenlex.formats.files.tables import Table, WordRows, is_index_name, listed, read_table
from eigenlex.formats.storage.atomic import StrPath

COUNT_FORMATS = ("tsv", "scipy")
_NUMBER = re.compile(r" *[-+]?[\d.,]+(?:[eE][-+]?\d+)? *")
_DECIMAL_COMMA = re.compile(r"(?<=^0),|,(?!\d{3}\b)")  # `1,234` is ambiguous, and is refused.
_COUNT_NAME = re.compile(r" *(n|x|.*(count|freq|weight|value|occur).*) *", re.IGNORECASE)
_WORD_NAME = re.compile(r" *((word|term|w)[ _]?[12ab]?|target|context) *", re.IGNORECASE)
_CONTEXT_NAME = re.compile(r" *(context|col(umn)?|.*[2b]) *", re.IGNORECASE)
_MATRIX_PARTS = ("data", "indices", "indptr", "shape")
_TITLE_LINES = 3
_MAX_CELL = 2 * limits.MAX_WORD_LENGTH  # With its escapes.


def is_count_file(path: Path) -> bool:
    """Say whether a file holds counts, and not text."""
    if "indptr" in array_names(path):
        return True
    with closing(open_streams(path)) as members:
        stream = next(members, None)
    if stream is None:
        return False
    text = stream.head.decode(codec_of(stream.head), "replace")
    if len(stream.head) == streams.HEAD_BYTES:  # The last line is cut short.
        text = text[: max(text.rfind("\n"), text.rfind("\r"), 0)]
    table = _table(replace(stream, head=text.encode(), pieces=iter([text.encode()])))
    if (places := _columns(table)) is None or len(table.titles) > _TITLE_LINES:
        return False
    whole = (row for _, row in table.sample if max(places) < len(row) <= len(table.names))
    cells = [row for row in map(itemgetter(*places), whole) if _NUMBER.fullmatch(row[2])]
    first = next((k for k, (_, row) in enumerate(table.sample) if _fits(row)), 0)
    if len(cells) < 0.9 * (len(table.sample) - min(first, _TITLE_LINES)):
        return False
    # A table of an id, a sentence and a score has the same shape, but longer cells with spaces.
    spaces = sum(word.strip().count(" ") for row in cells for word in row[:2])
    shared = {row[0].strip() for row in cells} & {row[1].strip() for row in cells}
    size = sum(len(word.encode()) for row in cells for word in row[:2])
    bare = len(places) == len(table.names) and spaces < len(cells) / 2
    return size < 40 * len(cells) and (bool(shared) or bare)


def _table(stream: Stream) -> Table:
    return read_table(stream, _is_header, words=WordRows(_fits), bytes_advice=SAVE_AS_UTF8)


def _fits(cells: list[str]) -> bool:
    return len(cells) > 2 and any(map(_NUMBER.fullmatch, cells))


def _is_header(cells: list[str]) -> bool:
    return not _fits(cells) and any(map(_COUNT_NAME.fullmatch, cells))


def _columns(table: Table) -> tuple[int, int, int] | None:
    """Return the places of the word, its context and the count, if the table shows them."""
    names = table.names
    if table.header is None:
        return (0, 1, 2) if len(names) == 3 else None
    places = [k for k, name in enumerate(names) if len(names) == 3 or not is_index_name(name)]
    if not (counts := [k for k in places if _COUNT_NAME.fullmatch(names[k])]):
        return None
    rows = [cells for _, cells in table.sample if len(cells) > max(counts)]
    count = max(reversed(counts), key=lambda k: sum(bool(_NUMBER.fullmatch(r[k])) for r in rows))
    words = [k for k in places if k != count]
    if len(words) > 2:
        words = [k for k in words if _WORD_NAME.fullmatch(names[k])]
    if len(words) != 2:
        return None
    word, context = sorted(words, key=lambda k: bool(_CONTEXT_NAME.fullmatch(names[k])))
    return word, context, count


def read_counts(path: Path) -> tuple[list[str], Any]:
    """Return words, and a sparse matrix of them by the first of them."""
    from scipy import sparse

    if "indptr" in array_names(path):
        words, (*parts, shape) = read_arrays(path, *_MATRIX_PARTS)
        try:
            matrix = sparse.csr_array(tuple(parts), shape=tuple(shape))
            matrix.check_format(full_check=True)
        except (ValueError, TypeError, OverflowError) as error:
            raise EigenlexError(
                f"{path} is not a matrix in CSR form ({error}). In Python, use"
                " `Counts.from_matrix(words, matrix)`."
            ) from error
        return words, matrix
    with open_stream(path) as stream:
        words, cells = _read_cells(as_utf8(stream))
    apart = cells - sparse.diags_array(cells.diagonal())
    if apart.count_nonzero() and not apart.multiply(apart.T).count_nonzero():
        warn(f"{path} lists each pair in one order only, so the other order is filled in.")
        cells = (cells + apart.T).tocsr()
    totals, is_context = cells.sum(axis=1).tolist(), (cells.sum(axis=0) > 0).tolist()
    order = sorted(range(len(words)), key=lambda k: (not is_context[k], -totals[k], words[k]))
    return [words[k] for k in order], cells[order][:, order[: sum(is_context)]]


def write_counts(
    path: StrPath, words: Sequence[str], blocks: Iterable[Any], form: str | None, *, overwrite: bool
) -> None:
    """Write blocks of CSR rows: as lines, or as `scipy.sparse.load_npz` reads, with the words."""
    from scipy import sparse

    form = form or count_format_for(path)
    require_choice("The format of counts", form, COUNT_FORMATS)
    with exporting(path, overwrite=overwrite) as file:
        if form == "scipy":
            matrix = sparse.vstack(list(blocks), "csr")
            parts = {name: getattr(matrix, name) for name in _MATRIX_PARTS}
            write_arrays(file, words, format=b"csr", _is_array=True, **parts)
            return
        cells = [tsv_cell(word) for word in words]
        rows = ((block, slice(*ends)) for block in blocks for ends in pairwise(block.indptr))
        for word, (block, span) in zip(cells, rows, strict=True):
            row = zip(block.indices[span].tolist(), block.data[span].tolist(), strict=True)
            file.write("".join([f"{word}\t{cells[k]}\t{n:.15g}\n" for k, n in row]).encode())


def _read_cells(stream: Stream) -> tuple[list[str], Any]:
    from scipy import sparse

    ids: dict[str, int] = {}
    rows, columns, counts = array("i"), array("i"), array("d")
    table = _table(stream)
    table.warn_of_titles()
    places = _columns(table)
    if places is None and table.header:
        advice = "Name them word, context and count."
        raise EigenlexError(f"{table.name} has the columns {listed(table.names)}. {advice}")
    take, width = itemgetter(*places or (0, 1, 2)), len(table.names) if places else 3
    for line, row in table.rows:
        try:
            word, context, text = take(row) if len(row) <= width else ("", "", "")
            count = float(text if "," not in text else _DECIMAL_COMMA.sub(".", text))
        except (ValueError, IndexError):
            word, context, count = "", "", -1.0
        fits = 0 < len(word) <= _MAX_CELL and 0 < len(context) <= _MAX_CELL
        if not (fits and 0 <= count < 1e30):
            raise EigenlexError(
                f"{table.place(line)}: expected two words and a count that is not"
                f" negative, but found {table.separator.join(row)[:80]!r}. Correct or remove it."
            )
        if count:
            rows.append(ids.setdefault(word.strip(" "), len(ids)))
            columns.append(ids.setdefault(context.strip(" "), len(ids)))
            counts.append(count)
    if not counts:
        raise EigenlexError(f"{stream.name} holds no counts. Check the file.")
    cells = sparse.coo_array((counts, (rows, columns)), shape=(len(ids), len(ids)))
    return tsv_words(list(ids)), cells.tocsr()


def count_format_for(path: StrPath) -> str:
    """Return the format of counts that a file's ending stands for."""
    if (suffix := packed_suffix(Path(path).name)) in {*FOREIGN_SUFFIXES, ".bin", ".csv"} - {".tsv"}:
        raise EigenlexError(f"{path}: counts are not written as {suffix}. Use .tsv or .npz.")
    return "scipy" if suffix == ".npz" else "tsv"
