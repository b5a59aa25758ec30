"""Reading the vector files of word2vec, GloVe and fastText."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import multimode

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.decoding import byte_lines, is_utf8
from eigenlex.formats.files.streams import Stream

Rows = tuple[list[bytes], Array]
_Line = tuple[int, bytes]

_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r\n|\r|\n|\Z)")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_COLUMNS = re.compile(rb'\s*"?(?:word|token|term|[vx]1)"?\s', re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BATCH_NUMBERS = 1 << 18
_MAX_WORD_BYTES = 4 * limits.MAX_WORD_LENGTH
_TITLE_LINES = 5


def is_binary(head: bytes) -> bool:
    """Say whether a file is in word2vec's binary format: a header, then what is not text."""
    if (header := _HEADER.match(head)) is None:
        return False
    body = head[header.end() :]
    numbers = _trailing_numbers(re.split(rb"[\r\n]", body.lstrip(), maxsplit=1)[0].split())
    if numbers >= max(int(header[2]), 2) or (numbers > 8 and b"\0" not in body):
        return False
    if numbers == int(header[2]) and is_utf8(head) and b"\0" not in body:
        return False
    entry = rb"[^ ]++ .{%d}\n?+" % (4 * min(int(header[2]), limits.MAX_DIM))
    fits = re.fullmatch(rb"(?:%s){%d}" % (entry, min(int(header[1]), 9)), body, re.DOTALL)
    return _CONTROL.search(body) is not None or not (numbers or (is_utf8(head) and not fits))


def has_header(head: bytes) -> bool:
    """Say whether a line near the top gives the numbers of words and dimensions."""
    lines = [line for line in head.splitlines() if line.strip()]
    return any(map(_HEADER.fullmatch, lines[:_TITLE_LINES]))


def read_binary(stream: Stream, limit: int | None) -> Rows:
    """Read word2vec's binary format, with or without a newline after each vector."""
    header = _HEADER.match(stream.head)
    assert header is not None
    count, dim = _claimed(header, stream.name)
    words: list[bytes] = []
    numbers, data, start = bytearray(), b"", header.end()
    for piece in stream.pieces:
        data, start = data[start:] + piece, 0 if data else start
        while len(words) != limit:
            space = data.find(b" ", start, start + _MAX_WORD_BYTES)
            if space < 0 and len(data) - start >= _MAX_WORD_BYTES:
                raise EigenlexError(
                    f"{stream.name}, entry {len(words) + 1:,}: no word of up to"
                    f" {limits.MAX_WORD_LENGTH:,} characters starts here. Check the file."
                )
            if space < 0 or space + 1 + 4 * dim > len(data):
                break
            words.append(data[start:space].lstrip(b"\r\n"))
            start = space + 1 + 4 * dim
            numbers += data[space + 1 : start]
        else:
            break
    if len(words) != limit:
        _check_count(count, len(words), stream.name, cut=bool(data[start:].strip()))
    return words, np.frombuffer(numbers, "<f4").reshape(-1, dim)


def read_text(stream: Stream, limit: int | None, header: bool | None) -> Rows:
    """Read lines of a word and its numbers, under a header of two counts or without one."""
    numbered = enumerate(byte_lines(stream), 1)
    filled = ((number, line) for number, line in numbered if line.strip(b" \t\r\n,;"))
    count, dim, lines = _layout(filled, stream, header)
    lines = islice(lines, limit)
    words, numbers = [], bytearray()
    while batch := list(islice(lines, max(_BATCH_NUMBERS // dim, 1))):
        more, vectors = _parse(batch, dim, stream.name)
        words += more
        numbers += vectors.tobytes()
    if len(words) != limit:
        _check_count(count, len(words), stream.name)
    return words, np.frombuffer(numbers, np.float32).reshape(-1, dim)


def _layout(
    lines: Iterator[_Line], stream: Stream, header: bool | None
) -> tuple[int | None, int, Iterator[_Line]]:
    """Return the rows that a header claims, the dimension, and the lines from the first row on."""
    top = list(islice(lines, _TITLE_LINES))
    rows = [line.split() if len(line) <= 64 * limits.MAX_DIM else [] for _, line in top]
    dim = max(multimode(filter(None, map(_trailing_numbers, rows))), default=0)
    for place, ((number, line), row) in enumerate(zip(top, rows, strict=True)):
        if header is not False and (counts := _HEADER.fullmatch(line)):
            if header is None and int(counts[2]) == 1:
                warn(
                    f"{stream.name}: line {number} is taken for a header. If it is a word with one"
                    " number, convert the file with `eigenlex export --no-input-header`."
                )
            return *_claimed(counts, stream.name), chain(top[place + 1 :], lines)
        # A line of which half is numbers is a row, if perhaps a broken one, and not a title.
        is_row = 2 * sum(map(bool, map(_NUMBER.fullmatch, row[1:]))) >= dim
        if is_row and not header and 0 < dim <= limits.MAX_DIM and (dim > 1 or len(row) == 2):
            for above, title in top[:place]:
                if not _COLUMNS.match(title):
                    warn(f"{stream.name}, line {above}: this is taken for a title.")
            return None, dim, chain(top[place:], lines)
    raise EigenlexError(
        f"{stream.name} is not a model or a vector file: its lines are not words with numbers."
        " To make vectors from text, use `eigenlex train`."
    )


def _trailing_numbers(fields: list[bytes]) -> int:
    """Count the numbers that end a row, leaving one field for the word."""
    others = (k for k, field in enumerate(fields[:0:-1]) if not _NUMBER.fullmatch(field))
    return next(others, max(len(fields) - 1, 0))


def _claimed(header: re.Match[bytes], name: str) -> tuple[int, int]:
    count, dim = int(header[1]), int(header[2])
    if count > limits.MAX_WORDS or not 0 < dim <= limits.MAX_DIM:
        raise EigenlexError(
            f"{name}: its header claims {count:,} words of {dim:,} dimensions; the limits are"
            f" {limits.MAX_WORDS:,} words and 1 to {limits.MAX_DIM:,} dimensions. Check the file."
        )
    return count, dim


def _check_count(count: int | None, found: int, name: str, *, cut: bool = False) -> None:
    if cut or count not in {None, found}:
        raise EigenlexError(
            f"{name}: its header states {count:,} words, but it holds {found:,}"
            f"{' and a part of another' * cut}. Get a whole copy, or correct the header."
        )


def _parse(batch: list[_Line], dim: int, name: str) -> Rows:
    """Parse regular rows at once, and any others one by one."""
    words, _, rests = zip(*(line.partition(b" ") for _, line in batch), strict=True)
    with suppress(ValueError):
        if all(words) and all(rest.strip() for rest in rests):
            vectors = np.loadtxt(rests, np.float32, comments=None, ndmin=2, encoding="ascii")
            if vectors.shape == (len(batch), dim) and b"\t" not in b"".join(words):
                return list(words), vectors
    rows = [_row(line, dim, f"{name}, line {number}") for number, line in batch]
    with np.errstate(over="ignore"):
        return [row[0] for row in rows], np.array([row[1] for row in rows], np.float32)


def _row(line: bytes, dim: int, place: str) -> tuple[bytes, list[float]]:
    word, *numbers = line.strip().rsplit(None, dim)
    found = _trailing_numbers([*word.rsplit(None, 1), *numbers])
    if line[:1] == b" " and found == dim - 1 and _NUMBER.fullmatch(word):
        word, numbers, found = b" ", [word, *numbers], dim  # A blank as a word.
    if found != dim or len(numbers) != dim:
        raise EigenlexError(
            f"{place}: expected a word and {dim:,} numbers, but the line ends in"
            f" {'more' if found > dim else found}. Correct or remove it."
        )
    return word, [float(number) for number in numbers]
