"""Other tools' vectors, recognised by content and told apart from text.

A table has a column of words and one for each dimension, or its labels in a second file.
"""

import glob
import os
import re
from array import array
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_whole, warn
from eigenlex.formats import huggingface, word2vec
from eigenlex.formats.array_files import array_names, read_arrays
from eigenlex.formats.files import limits, tables
from eigenlex.formats.files.cells import as_number, tsv_words
from eigenlex.formats.files.decoding import ERRORS, as_utf8, require_encoding
from eigenlex.formats.files.streams import Stream, open_stream, open_streams
from eigenlex.formats.files.tables import Table, WordRows, find_column, is_index_name, listed
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.word_lists import WORD_COLUMNS, read_lines

_PICKLE = "a pickle, which could run code. In gensim, use `save_word2vec_format`, and pass that"
_CONVERT = (
    "Convert the file with `eigenlex export` and either --errors=replace or its --encoding, such"
    " as cp1252."
)
_QUOTED_BY_R = re.compile(r'(?:"?\d+"? )?"(.+)"')
"""A word as `write.table` writes it, perhaps after the number of its row."""
_FOREIGN = {
    b"\xba\x16\x4f\x2f": "a fastText model. Pass the .vec file that comes with it",
    b"\x93NUMPY": "an array without words. In Python, use `Embedding(words, array)`",
    b"version https://git-lfs": "a Git LFS pointer. Get the real file with `git lfs pull`",
    **{bytes([0x80, protocol]): _PICKLE for protocol in range(2, 6)},
}


def read_vectors(
    path: StrPath,
    *,
    limit: int | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    errors: str = "strict",
) -> tuple[list[str], Array]:
    """Return the words and float32 vectors of a vector file or a Hugging Face model.

    `path` may be a model's name on the hub. `header` says whether a text file starts with its
    numbers of rows and columns; None finds out. With `errors` of `replace`, bytes that do not
    decode are spelt as escapes.
    """
    require_choice("--errors", errors, ERRORS)
    require_encoding(encoding)
    if limit is not None:
        require_whole("--limit", limit)
    path = Path(path)
    if not os.path.lexists(path):
        name = huggingface.hub_name(path)
        words, vectors = huggingface.read_token_table(huggingface.hub_finder(name), name)
    elif _is_projector(folder := path.parent if path.name in PROJECTOR_FILES else path):
        words, vectors = _read_projector(folder)
    elif path.is_dir():
        words, vectors = huggingface.read_token_table(huggingface.folder_finder(path), str(path))
    elif "vectors" in array_names(path):
        words, (vectors,) = read_arrays(path, "vectors")
        if vectors.ndim != 2 or len(vectors) != len(words) or not vectors.size:
            raise EigenlexError(
                f"{path} has {len(words):,} words, but vectors of the shape {vectors.shape}. Save"
                " one row for each word."
            )
        with np.errstate(over="ignore"):
            vectors = vectors.astype(np.float32)
    else:
        with open_stream(path) as stream:
            if huggingface.is_safetensors(stream.head):
                words, vectors = huggingface.read_token_table(
                    huggingface.folder_finder(path.parent), str(path), path
                )
            else:
                words, vectors = _read_rows(stream, path, limit, header, encoding, errors)
    return _checked(words[:limit], vectors[:limit], str(path))


def _read_rows(
    stream: Stream,
    path: Path,
    limit: int | None,
    header: bool | None,
    encoding: str | None,
    errors: str,
) -> tuple[list[str], Array]:
    for magic, what in _FOREIGN.items():
        if stream.head.startswith(magic):
            raise EigenlexError(f"{stream.name} is {what}.")
    if word2vec.is_binary(stream.head):
        spellings, vectors = word2vec.read_binary(stream, limit)
        return _decoded(spellings, encoding or "utf-8", errors, stream.name), vectors
    text = as_utf8(stream, encoding, errors if encoding else "strict")
    headed = word2vec.has_header(text.head) if header is None else header
    blanks = headed or _GLOVE_ROW.match(text.head)  # They part a word from its numbers.
    if not blanks and tables.sniff(text, words=WordRows(_fits)).regular > 0.5:
        if errors == "replace":
            text = as_utf8(text, errors="backslashreplace")
        words, vectors, headed = _read_table(text, limit)
    else:
        spellings, vectors = word2vec.read_text(text, limit, header)
        words = _decoded(spellings, "utf-8", errors, stream.name)
        if not headed and words[1:] and all(quoted := list(map(_QUOTED_BY_R.fullmatch, words))):
            words = [found[1].replace('\\"', '"') for found in quoted if found]
    numeric = not headed and words[1:] and all(as_number(word) is not None for word in words)
    if numeric and 2 * sum(map(str.isdigit, words)) <= len(words):  # The first dimension, not ids.
        return _with_labels(path, words, vectors, limit)
    start = int(not headed and _counts_columns(words, vectors, stream.name))
    return words[start:], vectors[start:]


def _counts_columns(words: list[str], vectors: Array, name: str) -> bool:
    """Say whether the first row is a header that numbers the columns, and warn if it may be."""
    dim, others = vectors.shape[1], vectors[1:100]
    counted = len(others) and vectors[0].tolist() in ([*range(dim)], [*range(1, dim + 1)])
    if dim <= 2 or not counted or (others == others.round()).all(axis=1).any():
        return False
    if _numbers_columns(words[:1], dim):
        return True
    warn(f"{name}: {words[0]!r} is read as a word. If its row names the columns, call it 'word'.")
    return False


def _decoded(spellings: list[bytes], encoding: str, errors: str, name: str) -> list[str]:
    words, escaped = [], 0
    for entry, spelling in enumerate(spellings, 1):
        try:
            words.append(spelling.decode(encoding))
        except UnicodeError:
            if errors == "strict":
                raise EigenlexError(
                    f"{name}, entry {entry:,}: {spelling[:50]!r} is not {encoding.upper()}."
                    f" {_CONVERT}"
                ) from None
            words.append(spelling.decode(encoding, "backslashreplace"))
            escaped += 1
    if escaped:
        warn(f"{name}: {escaped:,} words are not {encoding.upper()}; they are spelt with escapes.")
    return words


def _checked(words: list[str], vectors: Array, name: str) -> tuple[list[str], Array]:
    """Refuse rows that cannot be used, and keep the first of those that share a word."""
    if not words:
        raise EigenlexError(f"{name} holds no vectors. Check the file.")
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(vectors.sum(axis=1, dtype=np.float64))
    first: dict[str, int] = {}
    for row, (word, usable) in enumerate(zip(words, finite.tolist(), strict=True)):
        if not usable or len(word) > limits.MAX_WORD_LENGTH:
            long = f"is over {limits.MAX_WORD_LENGTH:,} characters long"
            problem = long if usable else "has a number that is not finite"
            raise EigenlexError(f"{name}, entry {row + 1:,}: {word[:50]!r} {problem}. Remove it.")
        first.setdefault(word, row)
    if len(first) == len(words):
        return words, vectors
    again = next(word for row, word in enumerate(words) if first[word] != row)
    warn(f"{name}: left out {len(words) - len(first):,} later rows of a word, such as {again!r}.")
    return list(first), vectors[list(first.values())]


_NUMBER = re.compile(rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_SNIFFED_LINES = 5


def holds_vectors(path: Path) -> bool:
    """Tell vectors from text, without using up a pipe."""
    if path.is_dir():
        tensors = (path.glob(pattern) for pattern in ("*.safetensors", "*/*.safetensors"))
        return _is_projector(path) or any(map(any, tensors))
    if not path.is_file():  # A pipe or a pattern is text; `owner/name` may be a model's name.
        return len(path.parts) == 2 and not (path.parent.exists() or glob.has_magic(str(path)))
    if names := array_names(path):
        return "vectors" in names
    with closing(open_streams(path)) as streams:
        head = next((stream.head for stream in streams), b"")
    # The first line may be a header, and the last may be cut short. UTF-16 pads with zeros.
    lines = [line for line in head.replace(b"\0", b"").splitlines() if line.strip()]
    rows = lines[1:-1][:_SNIFFED_LINES] or lines[1:]
    numeric = bool(rows) and all(_ends_in_numbers(row) for row in rows)
    # Lines of whole numbers that differ in length are documents of ids.
    ragged = b"." not in head and len({len(row.split()) for row in rows}) > 1
    return (numeric and not ragged) or word2vec.is_binary(head) or huggingface.is_safetensors(head)


def _ends_in_numbers(line: bytes) -> bool:
    """Say whether a line is a word or phrase and then numbers, as a row of vectors is."""
    fields = re.split(rb'[ \t,;"]+', line.strip(b' \t,;"'))
    numbers = [field for field in fields[1:] if _NUMBER.fullmatch(field)]
    return len(numbers) >= max(2, 0.8 * (len(fields) - 1)) and bool(_NUMBER.fullmatch(fields[-1]))


_WORD_NAMES = (*WORD_COLUMNS, "label", "name", "key", "item", "lemma", "vocab")
_NOT_DIMENSIONS = ("count", "counts", "freq", "frequency", "rank")
_GLOVE_ROW = re.compile(rb"(?:[,;|] \S+|\S+ -?[\d.]{10,14}(?:e\S+)?)\r?\n")
"""With one number, `a, 0.5` is a table, unless it lacks a word or has the digits that we write."""


def _read_table(stream: Stream, limit: int | None) -> tuple[list[str], Array, bool]:
    """Return a table's words, its vectors, and whether a header names the column of words."""
    table = tables.read_table(stream, _is_header, words=WordRows(_fits), bytes_advice=_CONVERT)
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


def _numbers_columns(labels: list[str], dim: int) -> bool:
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
    if not (numbers := [name for name in names if _is_number(name)]):
        return True
    counted = any(numbers == [str(k + n) for k in range(len(numbers))] for n in (0, 1))
    others = [name for name in names if name not in numbers]
    return counted and bool(others) and _numbers_columns(others, len(numbers))


def _is_word_name(name: str) -> bool:
    return is_index_name(name) or name.strip().lower() in _WORD_NAMES


def _columns(table: Table) -> tuple[int, list[int]]:
    """Return the column of words, and those of the dimensions."""
    names, rows = table.names, [cells for _, cells in table.sample]
    places = range(len(names))
    texts = [
        k for k in places if 2 * sum(as_number(r[k]) is None for r in rows if r[k:]) > len(rows)
    ]
    if (column := find_column(names, *_WORD_NAMES)) is None:
        column = next((k for k in texts if not is_index_name(names[k])), (*texts, 0)[0])
    others = {k for k in places if is_index_name(names[k]) or names[k].lower() in _NOT_DIMENSIONS}
    if table.header is None and all(row[0].strip().isdigit() for row in rows) and column == 1:
        others.add(0)  # It numbers the rows.
    if table.header is not None:
        others |= set(texts)
    if not (dimensions := [k for k in places if k != column and k not in others]):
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


def _is_projector(folder: Path) -> bool:
    """Say whether a folder holds both files."""
    return all((folder / name).is_file() for name in PROJECTOR_FILES)


def _with_labels(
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


def _read_projector(folder: Path) -> tuple[list[str], Array]:
    """Return the words and vectors of a folder that holds both files."""
    path = folder / PROJECTOR_FILES[0]
    lines = [line for line in read_lines(path) if line.strip()]
    try:
        vectors = np.loadtxt(lines or ["x"], np.float32, comments=None, ndmin=2)
    except ValueError as error:
        raise EigenlexError(
            f"{path}: expected rows of numbers between tabs ({error}). Correct it."
        ) from None
    return _labels(folder / PROJECTOR_FILES[1], len(vectors)), vectors


def _labels(path: Path, count: int, *, cut: bool = False) -> list[str]:
    """Return `count` labels, or the first so many if the vectors were `cut` short."""
    rows = [cells for _, cells in tables.line_rows(iter(read_lines(path)), "\t") if any(cells)]
    column = find_column(rows[0], *WORD_COLUMNS, "label", "name") if rows else None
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
