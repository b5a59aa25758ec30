"""Other tools' vectors, recognised by content and told apart from text."""

import glob
import os
import re
from contextlib import closing
from pathlib import Path
from typing import Any, cast

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_whole, warn
from eigenlex.formats import word2vec
from eigenlex.formats.array_files import array_names, read_arrays
from eigenlex.formats.files import limits
from eigenlex.formats.files.decoding import ERRORS, as_utf8, require_encoding
from eigenlex.formats.files.streams import Stream, open_stream, open_streams
from eigenlex.formats.huggingface import (
    folder_finder,
    hub_finder,
    hub_name,
    is_safetensors,
    read_token_table,
)
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.vector_tables import (
    PROJECTOR_FILES,
    is_projector,
    is_vector_table,
    lacks_words,
    numbers_columns,
    read_projector,
    read_vector_table,
    with_labels,
)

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

    Args:
        path: A file, compressed or not; a model's folder; or its name on the hub.
        limit: Read only this many rows.
        header: Whether a text file starts with its numbers of rows and columns; None to find out.
        encoding: That of the words, if it is not UTF-8.
        errors: With `replace`, bytes that do not decode are spelt as escapes.
    """
    require_choice("--errors", errors, ERRORS)
    require_encoding(encoding)
    if limit is not None:
        require_whole("--limit", limit)
    path = Path(path)
    if not os.path.lexists(path):
        name = hub_name(path)
        words, vectors = read_token_table(hub_finder(name), name)
    elif is_projector(folder := path.parent if path.name in PROJECTOR_FILES else path):
        words, vectors = read_projector(folder)
    elif path.is_dir():
        words, vectors = read_token_table(folder_finder(path), str(path))
    elif "vectors" in array_names(path):
        words, vectors = _read_archive(path)
    else:
        with open_stream(path) as stream:
            if is_safetensors(stream.head):
                words, vectors = read_token_table(folder_finder(path.parent), str(path), path)
            else:
                words, vectors = _read_rows(stream, path, limit, header, encoding, errors)
    return _checked(words[:limit], vectors[:limit], str(path))


def _read_archive(path: Path) -> tuple[list[str], Array]:
    words, (vectors,) = read_arrays(path, "vectors")
    if vectors.ndim != 2 or len(vectors) != len(words) or not vectors.size:
        raise EigenlexError(
            f"{path} has {len(words):,} words, but vectors of the shape {vectors.shape}. Save one"
            " row for each word."
        )
    with np.errstate(over="ignore"):
        return words, vectors.astype(np.float32)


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
    if not headed and is_vector_table(text):
        if errors == "replace":
            text = as_utf8(text, errors="backslashreplace")
        words, vectors, headed = read_vector_table(text, limit, _CONVERT)
    else:
        spellings, vectors = word2vec.read_text(text, limit, header)
        words = _decoded(spellings, "utf-8", errors, stream.name)
        if not headed and words[1:] and all(quoted := list(map(_QUOTED_BY_R.fullmatch, words))):
            words = [found[1].replace('\\"', '"') for found in quoted if found]
    if not headed and lacks_words(words):
        return with_labels(path, words, vectors, limit)
    start = int(not headed and _counts_columns(words, vectors, stream.name))
    return words[start:], vectors[start:]


def _counts_columns(words: list[str], vectors: Array, name: str) -> bool:
    """Say whether the first row is a header that numbers the columns, and warn if it may be."""
    dim, others = vectors.shape[1], vectors[1:100]
    counted = (
        len(others) and dim > 2 and vectors[0].tolist() in ([*range(dim)], [*range(1, dim + 1)])
    )
    if not counted or (others == others.round()).all(axis=1).any():
        return False
    if numbers_columns(words[:1], dim):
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
        return is_projector(path) or any(map(any, tensors))
    if not path.is_file():  # A pipe or a pattern is text; `owner/name` may be a model's name.
        return len(path.parts) == 2 and not (path.parent.exists() or glob.has_magic(str(path)))
    if names := array_names(path):
        return "vectors" in names
    with closing(cast(Any, open_streams(path))) as streams:
        head = next((stream.head for stream in streams), b"")
    # The first line may be a header, and the last may be cut short. UTF-16 pads with zeros.
    lines = [line for line in head.replace(b"\0", b"").splitlines() if line.strip()]
    rows = lines[1:-1][:_SNIFFED_LINES] or lines[1:]
    numeric = bool(rows) and all(_ends_in_numbers(row) for row in rows)
    # Lines of whole numbers that differ in length are documents of ids.
    ragged = b"." not in head and len({len(row.split()) for row in rows}) > 1
    return (numeric and not ragged) or word2vec.is_binary(head) or is_safetensors(head)


def _ends_in_numbers(line: bytes) -> bool:
    """Say whether a line is a word or phrase and then numbers, as a row of vectors is."""
    fields = re.split(rb'[ \t,;"]+', line.strip(b' \t,;"'))
    numbers = [field for field in fields[1:] if _NUMBER.fullmatch(field)]
    return len(numbers) >= max(2, 0.8 * (len(fields) - 1)) and bool(_NUMBER.fullmatch(fields[-1]))
