"""Each file to the reader of its kind, which a flag tells, or its suffix, or its first lines."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import limits
from eigenlex.formats.files.decoding import as_utf8, codec_of
from eigenlex.formats.files.streams import (
    NotTextError,
    Stream,
    is_packed,
    open_streams,
    packed_suffix,
)
from eigenlex.formats.files.tables import TABLE_SUFFIXES
from eigenlex.text.account import Notes
from eigenlex.text.reading import annotated, markup
from eigenlex.text.reading.annotated import CUE_TIME
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.delimited import (
    DOUBTFUL_TABLE,
    GUESSED_TABLE,
    table_content,
    table_or_text,
)
from eigenlex.text.reading.plain_text import MANY_FILES, MAX_TEXT_BYTES, prose_content, unit_among
from eigenlex.text.reading.records import (
    ASSIGNMENT,
    BY_LINE_SUFFIXES,
    json_content,
    parquet_content,
)
from eigenlex.text.reading.sources import File
from eigenlex.text.reading.wikipedia import is_dump, wikipedia_content
from eigenlex.text.settings import Reading

_MAGIC = (b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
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
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])
_SAMPLE_BYTES = 1 << 12
_VOTES = 15

_READERS = {
    "csv": table_content,
    "jsonl": json_content,
    "wikipedia": wikipedia_content,
    "doc": annotated.doc_content,
    "conllu": annotated.conllu_content,
    "subtitles": annotated.subtitle_content,
}
_GUESSED = "{}: this is read as a table. Pass --input-format=text to read every line whole."
_DOUBTFUL = (
    "{}: this looks like a table, but every column is read as text. Pass --input-format=csv,"
    " with --text-column to choose the text, or --input-format=text if this is right."
)
_ODD_NAME = "{}: this looks like a picture, a sound or a program's file, but is read as text."


def stream_content(stream: Stream, request: Request, unit: str | None, *, alone: bool) -> Content:
    """Return the documents of one file, by `unit` if it is plain text.

    Only a file that is given `alone` is read against its name.
    """
    reading, notes = request.reading, request.notes
    if stream.head.startswith(b"PAR1") and b"\0" in stream.head:
        return parquet_content(stream, request)
    if document := markup.document_text(stream, notes):
        return _page(*document, request)
    if reading.input_format is None and _is_named_otherwise(stream):
        if not alone or b"\0" in stream.head:
            raise _not_text(stream)
        notes.add(_ODD_NAME, stream.name)
    stream = _decoded(stream, request)
    kind = kind_of(stream, reading)
    if kind in _READERS:
        return _READERS[kind](stream, request)
    if kind == GUESSED_TABLE:
        notes.add(_GUESSED, stream.name)
        return table_content(stream, request, guessed=True)
    if kind == DOUBTFUL_TABLE:
        notes.add(_DOUBTFUL, stream.name)
    if kind in {"html", "xml"} and reading.markup != "keep":
        return _page(kind.upper(), markup.page_text(stream, kind, notes), request)
    return prose_content(stream, request, unit)


def shared_unit(files: Sequence[File], reading: Reading) -> str | None:
    """Return what a document is in all the plain texts among some files; None if there is one.

    A few files vote, drawn evenly from all the bytes, so that a note beside a corpus has no say.
    """
    files = [f for f in files if f.size and packed_suffix(f.name) not in _NOT_PLAIN]
    if reading.documents or not files or not (files[1:] or is_packed(files[0].path)):
        return None
    ends = np.cumsum([file.size for file in files])
    drawn = Counter(np.searchsorted(ends, (np.arange(_VOTES) + 0.5) * ends[-1] / _VOTES).tolist())
    votes: defaultdict[str, float] = defaultdict(float)
    for place, weight in drawn.items():
        texts = list(_plain_texts(files[place], reading))
        if not (files[1:] or texts[1:]):
            return None
        many, total = max(len(files), len(texts)), sum(size for _, size in texts)
        for head, size in texts:
            votes[unit_among(head, size, many)] += weight * size / total
    return max(votes, key=votes.__getitem__, default="file")


def _plain_texts(file: File, reading: Reading) -> Iterator[tuple[bytes, int]]:
    """Yield the start and the size of a plain text, or of the first few in an archive."""
    request, streams = Request(reading, Notes()), open_streams(file.path, limits.FREE_TEXT_BYTES)
    with closing(streams), suppress(EigenlexError):  # A fault is told when the file is read.
        for stream in islice(streams, 2 * MANY_FILES):
            with suppress(NotTextError):
                text = _decoded(stream, request)
                if text.head and not stream.sheet and kind_of(text, reading) == "text":
                    yield text.head, (size := file.size if stream.path else len(next(text.pieces)))
                    if size >= MAX_TEXT_BYTES:
                        return


def _page(kind: str, text: Stream, request: Request) -> Content:
    return replace(prose_content(text, request, "file"), kind=kind, stripped=True)


def _is_named_otherwise(stream: Stream) -> bool:
    """Say whether a file's name or first bytes are those of a format that holds no prose."""
    is_part = stream.suffix in _PART_SUFFIXES and _PAGE_PARTS.search(stream.name) is not None
    by_name = stream.suffix in _SUFFIXES or is_part
    return by_name or _MORE_MAGIC.match(stream.head) is not None


def _decoded(stream: Stream, request: Request) -> Stream:
    """Return a file as UTF-8, or refuse bytes that are no text in any encoding."""
    head, reading = stream.head, request.reading
    is_wide = codec_of(head, reading.encoding).startswith(("utf-16", "utf-32"))
    start = head[:_SAMPLE_BYTES]
    controls = len(start) - len(start.translate(None, _CONTROLS))
    is_binary = head.startswith(_MAGIC) or controls > 1 + len(start) / 50
    if is_binary and not (is_wide or stream.unreadable):
        if (codec := json.detect_encoding(head)) != "utf-8" and stream.suffix in _TEXT_SUFFIXES:
            raise EigenlexError(f"{stream.name} has many zero bytes. Try --encoding={codec}.")
        raise _not_text(stream)
    encoding = reading.encoding or markup.declared_encoding(head)
    return as_utf8(stream, encoding, reading.errors, request.notes.add)


def _not_text(stream: Stream) -> NotTextError:
    return NotTextError(f"{stream.name} is not text. Save it as plain text or as CSV.")


_JSON_SUFFIXES = BY_LINE_SUFFIXES | {".json"}
_BY_SUFFIX = {
    **dict.fromkeys(TABLE_SUFFIXES, "csv"),
    **dict.fromkeys(_JSON_SUFFIXES, "jsonl"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **dict.fromkeys((".conllu", ".conllup"), "conllu"),
}
_TEXT_SUFFIXES = {".txt", ".text", ".md", ".xml", *_BY_SUFFIX}
_NOT_PLAIN = {".xml", ".pdf", ".docx", ".rtf", ".parquet", ".xlsx", *_BY_SUFFIX, *_SUFFIXES}
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_PROLOG = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
_BY_START = {
    "jsonl": _JSON,
    "html": re.compile(_PROLOG + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL),
    "doc": re.compile(rb"""\s*<doc\s+[\w:.-]+=["']""", re.IGNORECASE),
    "xml": re.compile(
        rb"\s*<\?xml\s|" + _PROLOG + rb"<(?:!DOCTYPE\s|TEI[\s>.]|teiCorpus)", re.DOTALL
    ),
    "conllu": re.compile(
        rb"\s*# *global\.columns *=|(?:\s|#[^\r\n]*)*+1(?:-\d+)?(?:\t[^\t\r\n]+){5}\t(?:\d+|_)\t"
    ),
    "subtitles": re.compile(rb"WEBVTT\s|\s*\d+\s+" + CUE_TIME.encode()),
}


def kind_of(stream: Stream, reading: Reading) -> str:
    """Return one of `INPUT_FORMATS`, `wikipedia`, `doc`, `subtitles` or a table in doubt."""
    if reading.input_format is not None:
        return reading.input_format
    kind = "jsonl" if ASSIGNMENT.match(stream.head) else _BY_SUFFIX.get(stream.suffix)
    if kind not in {"csv", "jsonl"} and is_dump(stream.head):
        return "wikipedia"
    if kind == "csv" and (is_dump(stream.head) or _JSON.match(stream.head)):
        kind = None  # No table starts so.
    kind = kind or next((k for k, start in _BY_START.items() if start.match(stream.head)), None)
    return kind or ("xml" if stream.suffix == ".xml" else table_or_text(stream, reading))
