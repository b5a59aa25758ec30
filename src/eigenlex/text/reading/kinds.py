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
from eigenlex.formats.files import limits, streams
from eigenlex.formats.files.decoding import as_utf8, codec_of
from eigenlex.formats.files.streams import NotTextError, Stream
from eigenlex.formats.files.tables import TABLE_SUFFIXES
from eigenlex.text.account import Notes
from eigenlex.text.reading import annotated, delimited, markup, records
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.plain_text import MANY_FILES, MAX_TEXT_BYTES, prose_content, unit_among
from eigenlex.text.reading.sources import File
from eigenlex.text.reading.wikipedia import is_dump, wikipedia_content
from eigenlex.text.settings import Reading

_NO_PROSE = re.compile(
    r"(?i)(?:\.(?:ai|eps|p[bgp]m|ps|svg|x[bp]m|gif|jpe?g|png|tiff?|mp[34]|pcm|wav)"
    r"|_files[/\\].*\.(?:css|js|download)|\bdesktop\.ini)$"
)
"""Pictures and sound, some made of letters; and what browsers and Windows leave in a folder."""
_CONTROLS = bytes([*range(9), *range(14, 26), *range(28, 32)])
_VOTES = 15

_READERS = {
    "csv": delimited.table_content,
    "jsonl": records.json_content,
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
_NOT_TEXT = "{} is not text. Save it as plain text or as CSV."
_ODD_NAME = "{}: this looks like a picture, a sound or a program's file, but is read as text."


def stream_content(stream: Stream, request: Request, unit: str | None, *, alone: bool) -> Content:
    """Return the documents of one file, by `unit` if it is plain text.

    Only a file that is given `alone` is read against its name.
    """
    reading, notes = request.reading, request.notes
    if stream.head.startswith(b"PAR1") and b"\0" in stream.head:
        return records.parquet_content(stream, request)
    if document := markup.document_text(stream, notes):
        return _page(*document, request)
    is_odd = _NO_PROSE.search(stream.name) or stream.head.startswith(b"%!PS")
    if is_odd and reading.input_format is None:
        if not alone or b"\0" in stream.head:
            raise NotTextError(_NOT_TEXT.format(stream.name))
        notes.add(_ODD_NAME, stream.name)
    stream = _decoded(stream, request)
    kind = kind_of(stream, reading)
    if kind in _READERS:
        return _READERS[kind](stream, request)
    if kind == delimited.GUESSED_TABLE:
        notes.add(_GUESSED, stream.name)
        return delimited.table_content(stream, request, guessed=True)
    if kind == delimited.DOUBTFUL_TABLE:
        notes.add(_DOUBTFUL, stream.name)
    if kind in {"html", "xml"} and reading.markup != "keep":
        return _page(kind.upper(), markup.page_text(stream, kind, notes), request)
    return prose_content(stream, request, unit)


def shared_unit(files: Sequence[File], reading: Reading) -> str | None:
    """Return what a document is in all the plain texts among some files; None if there is one.

    A few files vote, drawn evenly from all the bytes, so that a note beside a corpus has no say.
    """
    suffixes = [streams.packed_suffix(file.name) for file in files]
    pages = sum(suffix in _PAGES for suffix in suffixes)
    files = [f for f, end in zip(files, suffixes, strict=True) if end not in _NOT_PLAIN]
    files = [file for file in files if file.size and not _NO_PROSE.search(file.name)]
    several = pages + len(files) > 1
    if reading.documents or not files or not (several or streams.is_packed(files[0].path)):
        return None
    ends = np.cumsum([file.size for file in files])
    drawn = Counter(np.searchsorted(ends, (np.arange(_VOTES) + 0.5) * ends[-1] / _VOTES).tolist())
    votes: defaultdict[str, float] = defaultdict(float)
    for place, weight in drawn.items():
        texts = list(_plain_texts(files[place], reading))
        if not (several or texts[1:]):
            return None
        many, total = max(pages + len(files), len(texts)), sum(size for _, size in texts)
        for head, size in texts:
            votes[unit_among(head, size, many)] += weight * size / total
    return max(votes, key=votes.__getitem__, default=None)


def _plain_texts(file: File, reading: Reading) -> Iterator[tuple[bytes, int]]:
    """Yield the start and the size of a plain text, or of the first few in an archive."""
    request = Request(reading, Notes())
    members = streams.open_streams(file.path, limits.FREE_TEXT_BYTES)
    with closing(members), suppress(EigenlexError):  # A fault is told when the file is read.
        for stream in islice(members, 2 * MANY_FILES):
            with suppress(NotTextError):
                text = _decoded(stream, request)
                if text.head and not stream.sheet and kind_of(text, reading) == "text":
                    yield text.head, (size := file.size if stream.path else len(next(text.pieces)))
                    if size >= MAX_TEXT_BYTES:
                        return


def _page(kind: str, text: Stream, request: Request) -> Content:
    return replace(prose_content(text, request, "file"), kind=kind, stripped=True)


def _decoded(stream: Stream, request: Request) -> Stream:
    """Return a file as UTF-8, or refuse bytes that are no text in any encoding."""
    head, reading = stream.head, request.reading
    is_wide = codec_of(head, reading.encoding).startswith(("utf-16", "utf-32"))
    starts = head[:256], head[:4096]  # The header may be all that gives a format away.
    is_binary = any(len(s.translate(None, _CONTROLS)) < 0.98 * len(s) - 1 for s in starts)
    if is_binary and not (is_wide or stream.unreadable):
        if (codec := json.detect_encoding(head)) != "utf-8" and stream.suffix in _TEXT_SUFFIXES:
            raise EigenlexError(f"{stream.name} has many zero bytes. Try --encoding={codec}.")
        raise NotTextError(_NOT_TEXT.format(stream.name))
    encoding = reading.encoding or markup.declared_encoding(head)
    return as_utf8(stream, encoding, reading.errors, request.notes.add)


_BY_SUFFIX = {
    **dict.fromkeys(TABLE_SUFFIXES, "csv"),
    **dict.fromkeys((*records.BY_LINE_SUFFIXES, ".json"), "jsonl"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **dict.fromkeys((".conllu", ".conllup"), "conllu"),
}
_TEXT_SUFFIXES = {".txt", ".text", ".md", ".xml", *_BY_SUFFIX}
_PAGES = {".xml", ".html", ".htm", ".pdf", ".docx", ".rtf"}
_NOT_PLAIN = {".parquet", ".xlsx", *_PAGES, *_BY_SUFFIX}
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_PROLOG = rb"(?:\s|<\?[^>]*>|<!--.*?-->)*+"
_BY_START = {
    "jsonl": _JSON,
    "html": re.compile(_PROLOG + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.DOTALL),
    "doc": re.compile(rb"""\s*<doc\s+[\w:.-]+=["']""", re.IGNORECASE),
    "xml": re.compile(rb"(?s)\s*<\?xml\s|" + _PROLOG + rb"<(?:!DOCTYPE\s|TEI[\s>.]|teiCorpus)"),
    "conllu": re.compile(
        rb"\s*# *global\.columns *=|(?:\s|#[^\r\n]*)*+1(?:-\d+)?(?:\t[^\t\r\n]+){5}\t(?:\d+|_)\t"
    ),
    "subtitles": re.compile(rb"WEBVTT\s|\s*\d+\s+" + annotated.CUE_TIME.encode()),
}


def kind_of(stream: Stream, reading: Reading) -> str:
    """Return one of `INPUT_FORMATS`, `wikipedia`, `doc`, `subtitles` or a table in doubt."""
    if reading.input_format is not None:
        return reading.input_format
    kind = "jsonl" if records.ASSIGNMENT.match(stream.head) else _BY_SUFFIX.get(stream.suffix)
    if kind not in {"csv", "jsonl"} and is_dump(stream.head):
        return "wikipedia"
    if kind == "csv" and (is_dump(stream.head) or _JSON.match(stream.head)):
        kind = None  # No table starts so.
    kind = kind or next((k for k, start in _BY_START.items() if start.match(stream.head)), None)
    return kind or ("xml" if stream.suffix == ".xml" else delimited.table_or_text(stream, reading))
