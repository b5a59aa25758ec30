"""Handing each file to the reader of its kind."""

from dataclasses import replace

from eigenlex.formats.files.decoding import as_utf8
from eigenlex.formats.files.streams import Stream
from eigenlex.text.reading import annotated, kinds, markup
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.delimited import table_content
from eigenlex.text.reading.json_files import json_content
from eigenlex.text.reading.kinds import DOUBTFUL_TABLE, GUESSED_TABLE, kind_of
from eigenlex.text.reading.parquet import parquet_content
from eigenlex.text.reading.plain_text import prose_content
from eigenlex.text.reading.wikipedia import wikipedia_content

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
_LARGE_PAGE = (
    "{}: this is too large to parse as one page, and is read as plain text. Split it into pages,"
    " or have the tags of each line removed with --markup=strip."
)
_ODD_NAME = "{}: this looks like a picture, a sound or a program's file, but is read as text."


def stream_content(stream: Stream, request: Request, *, alone: bool) -> Content:
    """Return the documents of one file. Only one that is given `alone` is read against its name."""
    reading, notes = request.reading, request.notes
    if stream.head.startswith(b"PAR1") and b"\0" in stream.head:
        return parquet_content(stream, request)
    if reading.input_format is None and kinds.is_named_otherwise(stream):
        if not alone or b"\0" in stream.head:
            raise kinds.not_text(stream)
        notes.add(_ODD_NAME, stream.name)
    kinds.require_text(stream, reading)
    stream = as_utf8(stream, reading.encoding, reading.errors, notes.add)
    kind = kind_of(stream, reading)
    if kind in _READERS:
        return _READERS[kind](stream, request)
    if kind == GUESSED_TABLE:
        notes.add(_GUESSED, stream.name)
        return table_content(stream, request, guessed=True)
    if kind == DOUBTFUL_TABLE:
        notes.add(_DOUBTFUL, stream.name)
    if kind == "html" and reading.markup != "keep":
        stream, fits = stream.held()
        if fits:
            return _page(markup.page_text(stream), "HTML", request)
        notes.add(_LARGE_PAGE, stream.name)
    if kind == "xml" and reading.markup == "strip":
        return _page(markup.xml_text(stream), "XML", request)
    if kind == "xml" and reading.markup is None:
        notes.add(markup.COUNTED, stream.name)
    return prose_content(stream, request)


def _page(text: Stream, kind: str, request: Request) -> Content:
    content = prose_content(text, request, request.reading.documents or "file")
    return replace(content, kind=kind, stripped=True)
