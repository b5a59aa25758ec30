"""Cutting a large plain text into spans, which give the very blocks that the whole does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from eigenlex.errors import EigenlexError
from eigenlex.formats.files import streams
from eigenlex.formats.files.decoding import codec_of
from eigenlex.formats.files.streams import Stream, open_stream
from eigenlex.text.reading import sources
from eigenlex.text.reading.blocks import Block, by_line, last_cut
from eigenlex.text.reading.content import Request
from eigenlex.text.reading.dispatch import stream_content
from eigenlex.text.reading.file_warnings import Notes
from eigenlex.text.reading.kinds import kind_of
from eigenlex.text.reading.sources import File, Span
from eigenlex.text.settings import Reading


def in_spans(file: File, reading: Reading) -> list[File]:
    """Return a file as spans of about a share, or whole if its parts depend on each other."""
    piece = streams.PIECE_BYTES
    step = max(sources.SHARE_BYTES // piece, 1) * piece
    if file.size <= step or not _is_plain(file.path, reading):
        return [file]
    cuts = [0]
    with file.path.open("rb") as raw:
        for start in range(step - piece, file.size - piece, step):
            raw.seek(start)
            if cut := last_cut(raw.read(piece)):
                cuts.append(start + cut)
    return [replace(file, span=Span(*ends)) for ends in pairwise([*cuts, file.size])]


def span_blocks(stream: Stream, span: Span) -> Iterator[Block]:
    """Yield the blocks of a span of a file."""
    assert stream.path is not None
    with stream.path.open("rb") as raw:
        is_last, size = raw.seek(0, 2) == span.stop, streams.PIECE_BYTES
        raw.seek(span.start)
        edges = [span.start, *range((-(-span.start // size) + 1) * size, span.stop, size)]
        pieces = (raw.read(stop - start) for start, stop in pairwise([*edges, span.stop]))
        yield from by_line(replace(stream, pieces=pieces), span.line, close=is_last)


def _is_plain(path: Path, reading: Reading) -> bool:
    """Say whether a file's bytes go to the scan as they are, with a document on each line."""
    if reading.where or reading.markup == "strip" or reading.errors != "strict":
        return False
    if streams.is_packed(path):
        return False
    with open_stream(path) as stream, suppress(EigenlexError):  # It is told when it is read.
        if (
            codec_of(stream.head, reading.encoding) == "utf-8"
            and kind_of(stream, reading) == "text"
        ):
            content = stream_content(stream, Request(reading, Notes()), alone=False)
            return content.unit == "line"
    return False
