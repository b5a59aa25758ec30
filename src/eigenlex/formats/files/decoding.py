"""From bytes in any encoding to UTF-8, and from there to lines."""

import codecs
import json
from collections.abc import Callable, Iterator
from itertools import chain

from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import HEAD_BYTES, Stream, UnreadableError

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
        raise UnreadableError(stream.unreadable)
    if stream.sheet:
        return stream
    codec, first = codec_of(stream.head, encoding), next(stream.pieces)
    if not (codec.startswith("utf-") or first.isascii()):  # A folder often holds both kinds.
        from charset_normalizer import from_bytes

        words = first[: first.rfind(b" ")] if len(first) > HEAD_BYTES else first
        found = from_bytes(
            words, cp_isolation=["utf_8", codec], threshold=1e9, preemptive_behaviour=False
        )
        codec = "utf-8" if any(match.encoding == "utf_8" for match in found) else codec
    pieces: Iterator[bytes] = chain([first.removeprefix(codecs.BOM_UTF8)], stream.pieces)
    if not (codec.startswith("utf-8") and errors == "strict"):
        pieces = _recoded(pieces, stream.name, codec, errors, note)
    return stream.holding(pieces)


def is_utf8(head: bytes) -> bool:
    """Say whether the first bytes of a stream are UTF-8."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head, final=len(head) < HEAD_BYTES)
    except UnicodeDecodeError:
        return False
    return True


def whole_lines(stream: Stream, lines_read: Callable[[], int]) -> Iterator[bytes]:
    """Yield pieces that end where a line does, which may be in LF, CR or both."""
    rest = b""
    for piece in stream.pieces:
        if cut := piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1:
            yield b"".join((rest, memoryview(piece)[:cut]))
            rest = piece[cut:]
        elif len(rest := rest + piece) > limits.MAX_LINE_BYTES:
            raise EigenlexError(
                f"{stream.name}, line {lines_read() + 1}: it is over"
                f" {limits.MAX_LINE_BYTES >> 20} MB long. Check that this is the right file."
            )
    yield rest


def byte_lines(stream: Stream) -> Iterator[bytes]:
    """Yield lines with their ends."""
    number = 0
    for piece in whole_lines(stream, lambda: number):  # noqa: B023
        number += len(lines := piece.splitlines(keepends=True))
        yield from lines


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


def _recoded(
    pieces: Iterator[bytes], name: str, codec: str, errors: str, note: Note
) -> Iterator[bytes]:
    line = 1
    try:
        for text in codecs.iterdecode(pieces, codec, errors):
            line += text.count("\n")
            if passed := errors == "replace" and ("\ufffd" in text or "\0" in text):
                note(f"{{}}: passed over bytes that are not text in {codec}.", name)
            yield (text.replace("\0", " ") if passed else text).encode(errors="replace")
    except UnicodeDecodeError as error:
        error.encoding = codec if error.encoding == "charmap" else error.encoding
        raise bad_bytes(name, line, error) from None
    except UnicodeError as error:
        raise EigenlexError(f"{name}: {error}. Try another --encoding.") from None
