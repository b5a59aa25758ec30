"""What a file of text is. A flag decides, or else a telling suffix, or else its first lines."""

import re
from functools import partial

from eigenlex.errors import EigenlexError
from eigenlex.formats.files.decoding import codec_of, is_utf8
from eigenlex.formats.files.dialects import Dialect, find_start, sniff
from eigenlex.formats.files.streams import NotTextError, Stream
from eigenlex.formats.files.tables import TABLE_SUFFIXES
from eigenlex.text.reading.annotated import CUE_TIME
from eigenlex.text.reading.columns import Samples, clear_column, is_header, is_prose
from eigenlex.text.reading.delimited import by_column
from eigenlex.text.reading.json_files import BY_LINE_SUFFIXES
from eigenlex.text.reading.wikipedia import is_dump
from eigenlex.text.settings import Reading

_MAGIC = (b"%PDF-", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
_MORE_MAGIC = re.compile(
    rb"%!PS|RIFF....(?:WAVE|AVI |WEBP)|FORM....AIF[FC]|OggS\0|ID3[\2-\4]|fLaC\0|....ftyp"
    rb"|SQLite format 3\0|\x93NUMPY|\x7fELF|II\*\0|MM\0\*|P[1-6]\n(?:#.*?\n)?\d+ \d+\n",
    re.DOTALL,
)
_SUFFIXES = frozenset(
    f".{suffix}"
    for kinds in (
        "ai bmp eps gif heic ico jpeg jpg pbm pgm png ppm ps psd svg tif tiff webp xbm xpm",
        "aac aif aiff au avi flac m4a mid mkv mov mp3 mp4 ogg opus pcm wav webm wma wmv",
        "otf ttf woff woff2 dll exe pyc so npy npz pkl rdata rds sav dta sqlite lnk",
    )
    for suffix in kinds.split()
)
_PART_SUFFIXES = {".css", ".js", ".download", ".ini"}
_PAGE_PARTS = re.compile(r"_files[/\\]|(?:^|[/\\])desktop\.ini$")
"""What a browser saves beside a page, and Windows in a folder."""
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def is_named_otherwise(stream: Stream) -> bool:
    """Say whether a file's name or first bytes are those of a format that holds no prose."""
    is_part = stream.suffix in _PART_SUFFIXES and _PAGE_PARTS.search(stream.name) is not None
    by_name = stream.suffix in _SUFFIXES or is_part
    return by_name or _MORE_MAGIC.match(stream.head) is not None


def require_text(stream: Stream, reading: Reading) -> None:
    """Refuse bytes that are no text in any encoding, and UTF-16 that does not say so."""
    head = stream.head
    if not (head.startswith(_MAGIC) or b"\0" in head) and (head.isascii() or is_utf8(head)):
        return
    if codec_of(head, reading.encoding).startswith(("utf-16", "utf-32")):
        return
    for order, zeros, others in (("le", head[1::2], head[::2]), ("be", head[::2], head[1::2])):
        padded = zeros.count(0) > 1 + len(zeros) / 10 and others.count(0) < zeros.count(0) / 20
        if padded and not _has_controls(_beside_zeros(others, zeros)):
            raise EigenlexError(
                f"{stream.name}, line 1: a zero byte beside many letters, as in UTF-16."
                f" Try --encoding=utf-16-{order}."
            )
    if head.startswith(_MAGIC) or _has_controls(head):
        raise not_text(stream)


def not_text(stream: Stream) -> NotTextError:
    """Return the error for a file that is no text."""
    return NotTextError(f"{stream.name} is not text. Save it as plain text or as CSV.")


def _beside_zeros(others: bytes, zeros: bytes) -> bytes:
    return bytes(byte for byte, high in zip(others, zeros, strict=False) if not high)


def _has_controls(data: bytes) -> bool:
    return len(_CONTROL.findall(data)) > 1 + len(data) / 50


GUESSED_TABLE = "guessed table"
"""Rows of tabs under a header with no name that we know."""
DOUBTFUL_TABLE = "doubtful table"
"""Lines that are like a table's, but not enough to leave any of their words out."""

_JSON_SUFFIXES = BY_LINE_SUFFIXES | {".json"}
_BY_SUFFIX = {
    **dict.fromkeys(TABLE_SUFFIXES, "csv"),
    **dict.fromkeys(_JSON_SUFFIXES, "jsonl"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    ".conllu": "conllu",
}
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_PROLOG = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
_BY_START = {
    "jsonl": _JSON,
    "html": re.compile(_PROLOG + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL),
    "doc": re.compile(rb"""\s*<doc\s+[\w:.-]+=["']""", re.IGNORECASE),
    "xml": re.compile(rb"\s*<\?xml\s|" + _PROLOG + rb"<(?:!DOCTYPE\s|TEI[\s>])", re.DOTALL),
    "conllu": re.compile(rb"(?:\s|#[^\r\n]*)*+1(?:-\d+)?(?:\t[^\t\r\n]+){5}\t(?:\d+|_)\t"),
    "subtitles": re.compile(rb"WEBVTT\s|\s*\d+\s+" + CUE_TIME.encode()),
}
_TITLE_ROWS = 10
_SURE_ROWS = 10
_CELL_ENDS = re.compile(r'["\t,;|]')
_BARE_SEPARATOR = re.compile(r"\t|[,;|](?:[^\s\d]|(?<!\d.)\d)")
_NUMBER = re.compile(r"\s*[-+]?\d[\d\s.:/+TZ-]*")


def kind_of(stream: Stream, reading: Reading) -> str:
    """Return one of `INPUT_FORMATS`, `wikipedia`, `doc`, `subtitles` or a table in doubt."""
    if reading.input_format is not None:
        return reading.input_format
    kind = _BY_SUFFIX.get(stream.suffix)
    if kind not in {"csv", "jsonl"} and is_dump(stream.head):
        return "wikipedia"
    if kind == "csv" and (is_dump(stream.head) or _JSON.match(stream.head)):
        kind = None  # No table starts so.
    kind = kind or next((k for k, start in _BY_START.items() if start.match(stream.head)), None)
    return kind or ("xml" if stream.suffix == ".xml" else _table_or_text(stream, reading))


def _table_or_text(stream: Stream, reading: Reading) -> str:
    """Tell a table from prose. Any sentence may have commas, so those alone show nothing."""
    wanted, top = reading.text_column, _top(stream)
    if len(top) < 2 or not (_names_text(top, wanted) or _has_bare_separators(top)):
        return "text"
    names_text = partial(is_header, wanted=wanted)
    dialect = sniff(stream, names_text)
    filled = [row for row in dialect.rows if "".join(row).strip()]
    used = {k for row in filled for k, cell in enumerate(row) if cell.strip()}
    if dialect.width < 2 or len(used) < 2:  # Tabs may only indent.
        return "text"
    start, headed = find_start(filled, dialect, names_text, None)
    rows = filled[start + headed :]
    columns, tabs = by_column(rows, dialect.width), dialect.separator == "\t"
    if dialect.named and rows and _is_regular(dialect):
        header = next((line for line in top if _names_text([line], wanted)), "")
        bare = tabs or f"{dialect.separator} " not in header
        numbered = any(all(map(_NUMBER.fullmatch, cells)) for cells in columns.values() if cells)
        sure = bare or numbered or wanted is not None or len(rows) >= _SURE_ROWS
        return "csv" if sure else "text"
    regular = sum(len(row) == dialect.width for row in rows) / max(len(rows), 1)
    if tabs and regular > 0.9 and _has_text_column(columns, wanted, headed=headed):
        return GUESSED_TABLE
    alike = regular > (0.6 if tabs else 0.9) and _has_bare_separators(top)
    return DOUBTFUL_TABLE if alike and any(map(is_prose, columns.values())) else "text"


def _has_text_column(columns: Samples, wanted: str | None, *, headed: bool) -> bool:
    if wanted is None:
        return headed and clear_column(columns) is not None
    return {*wanted.split(",")} <= {str(place + 1) for place in columns}


def _top(stream: Stream) -> list[str]:
    return stream.head[:2000].decode(errors="replace").splitlines()[:_TITLE_ROWS]


def _names_text(lines: list[str], wanted: str | None) -> bool:
    return any(is_header(_CELL_ENDS.split(line), wanted) for line in lines)


def _has_bare_separators(lines: list[str]) -> bool:
    """Say whether most lines have a separator that no blank follows, as prose does not."""
    filled = [line for line in lines if line.strip()]
    bare = sum(_BARE_SEPARATOR.search(line) is not None for line in filled)
    return bare >= 2 and 2 * bare > len(filled)


def _is_regular(dialect: Dialect) -> bool:
    return dialect.width > 1 and dialect.regular > 0.9
