"""From bytes in any encoding to UTF-8, and from there to lines."""

import codecs
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import HEAD_BYTES, NotTextError, Stream, peeked

Note = Callable[[str, str], None]
"""Takes a warning, with `{}` for a file's name, and that name."""

ERRORS = ("strict", "replace")
SAVE_AS_UTF8 = "Save the file as UTF-8."
_NAME_THE_ENCODING = (
    "Name the file's encoding, as in --encoding=cp1252 for Western Europe, cp1251 for Cyrillic or"
    " gb18030 for Chinese; or pass --errors=replace to pass over such bytes."
)


def require_encoding(encoding: str | None) -> None:
    """Refuse a name that is not that of a text encoding."""
    try:
        "a".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError, ValueError):
        raise EigenlexError(
            f"There is no encoding {encoding!r}. Use a name such as cp1252, utf-16-le or gb18030."
        ) from None


def codec_of(head: bytes, encoding: str | None = None) -> str:
    """Return the encoding that a byte-order mark names, or else `encoding`, or else UTF-8."""
    marked = json.detect_encoding(head)  # Without a mark, its answer names a byte order or UTF-8.
    if marked in {"utf-8-sig", "utf-16", "utf-32"}:
        return marked
    return codecs.lookup(encoding or "utf-8").name


def tell(message: str, file: str) -> None:
    """Issue a note at once."""
    warn(message.replace("{}", file, 1))


def as_utf8(
    stream: Stream, encoding: str | None = None, errors: str = "strict", note: Note = tell
) -> Stream:
    """Return a stream's text as UTF-8. A byte-order mark, or valid UTF-8, outranks `encoding`.

    What is UTF-8 already passes through unchecked: the check is cheaper where it is parsed.
    """
    if stream.unreadable:
        raise NotTextError(stream.unreadable)
    if stream.sheet:
        return stream
    codec = codec_of(stream.head, encoding)
    pieces: Iterator[bytes]
    if codec == "utf-8" and errors == "strict":
        return stream
    if codec == "utf-8-sig" and errors == "strict":
        pieces = chain([next(stream.pieces).removeprefix(codecs.BOM_UTF8)], stream.pieces)
    else:
        pieces = _recoded(stream, codec, errors, note)
    head, whole = peeked(pieces)
    return replace(stream, head=head, pieces=whole)


def is_utf8(head: bytes) -> bool:
    """Say whether the first bytes of a stream are UTF-8."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head, final=len(head) < HEAD_BYTES)
    except UnicodeDecodeError:
        return False
    return True


def byte_lines(stream: Stream) -> Iterator[bytes]:
    """Yield lines with their ends, which may be LF, CR or both."""
    rest, number = b"", 1
    for piece in stream.pieces:
        *lines, rest = (rest + piece).splitlines(keepends=True) or [b""]
        number += len(lines)
        if len(rest) > limits.MAX_LINE_BYTES:
            raise EigenlexError(
                f"{stream.name}, line {number}: it is over {limits.MAX_LINE_BYTES >> 20} MB long."
                " Check that this is the right file."
            )
        yield from lines
    if rest:
        yield rest


def text_lines(stream: Stream, advice: str | None = None) -> Iterator[str]:
    """Yield the lines of UTF-8 with their ends. `advice` replaces the usual one on bad bytes."""
    for number, line in enumerate(byte_lines(stream), 1):
        try:
            yield line.decode()
        except UnicodeDecodeError as error:
            raise bad_bytes(stream.name, number, error, advice) from None


def bad_bytes(
    name: str, line: int, error: UnicodeDecodeError, advice: str | None = None
) -> EigenlexError:
    """Return the error for bytes that do not decode, in data that starts at `line`."""
    data, start = error.object, error.start
    before = data[:start].decode(error.encoding, "replace")
    line += before.count("\n") or before.count("\r")
    problem = f"the byte 0x{data[start]:02X} is not {error.encoding.upper()}"
    return EigenlexError(f"{name}, line {line}: {problem}. {advice or _NAME_THE_ENCODING}")


def _recoded(stream: Stream, codec: str, errors: str, note: Note) -> Iterator[bytes]:
    decoder, line = codecs.getincrementaldecoder(codec)(errors), 1
    undecided = not codec.startswith("utf-")
    for piece in chain(stream.pieces, [None]):
        if undecided and piece and not piece.isascii():  # A folder often holds both kinds.
            undecided = False
            if is_utf8(piece):
                note(f"{{}}: this is UTF-8, and is read as that, not as {codec}.", stream.name)
                decoder = codecs.getincrementaldecoder(codec := "utf-8")(errors)
        try:
            text = decoder.decode(piece or b"", final=piece is None)
        except UnicodeDecodeError as error:
            error.encoding = codec if error.encoding == "charmap" else error.encoding
            raise bad_bytes(stream.name, line, error) from None
        except UnicodeError as error:
            raise EigenlexError(f"{stream.name}: {error}. Try another --encoding.") from None
        line += text.count("\n")
        if errors == "replace" and ("\ufffd" in text or "\0" in text):
            note(f"{{}}: passed over bytes that are not text in {codec}.", stream.name)
            text = text.replace("\0", " ")
        yield text.encode(errors="replace")
