"""The way into this package: any source as blocks for the scan, or as documents with fields."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, groupby, repeat
from pathlib import Path

from eigenlex.runtime.progress import report
from eigenlex.text.reading.blocks import Block, joined, lines_of
from eigenlex.text.reading.content import Request
from eigenlex.text.reading.file_warnings import Notes
from eigenlex.text.reading.files import Reader
from eigenlex.text.reading.iterables import memory_content
from eigenlex.text.reading.parts import Part, Source
from eigenlex.text.reading.selection import Selection
from eigenlex.text.reading.sources import Sources, find_paths, sort_sources
from eigenlex.text.settings import Reading

_IN_MEMORY = "The text"


@dataclass(frozen=True)
class Document:
    """One document as it was written, but with spaces for its line ends.

    Attributes:
        number: Its place among the documents, from 0, as in `Corpus.documents`.
        text: Its text.
        file: The file that holds it; empty for text from memory.
        fields: Its fields.
    """

    number: int
    text: str
    file: str
    fields: dict[str, str]


class Text:
    """Sources that are ready to be read, once.

    Attributes:
        paths: The files and folders; empty for text in memory.
        first: The first few documents of text in memory.
        notes: The warnings so far, and what was left out.
        share: How much of the files has been read; None if that is unknown.
    """

    def __init__(self, sources: Sources) -> None:
        first, self._documents = sort_sources(sources)
        self.paths: list[Path] = find_paths(first) if self._documents is None else []
        self.first = [] if self._documents is None else first
        self.notes = Notes()
        self.share: float | None = None

    def reader(self, reading: Reading, fields: Collection[str] | None) -> Reader:
        """Return a reader that keeps the named `fields`, or for None all."""
        selection = Selection(reading.where, fields or ())
        request = Request(reading, self.notes, frozenset(selection.asked), fields is None)
        return Reader(request, selection)

    def advance(self, share: float | None) -> None:
        """Note and report how much of the files has been read."""
        self.share = share
        report(share)

    def parts(self, reading: Reading, fields: Collection[str] | None = ()) -> Iterator[Part]:
        """Yield the text with the named `fields`, or for None with all. Refuse an unknown one."""
        reader = self.reader(reading, fields)
        if self._documents is None:
            for part, share in reader.parts(reader.find(self.paths)):
                self.advance(share)
                yield part
        else:
            content = memory_content(self.first, self._documents, _IN_MEMORY, reader.request)
            yield from reader.parts_of(Source.of(_IN_MEMORY, "", content, {}), content)
        reader.finish()


def text_blocks(sources: Sources, reading: Reading, notes: Notes | None = None) -> Iterator[Block]:
    """Yield text with one document a line. The warnings go to `notes`, or else are issued."""
    text = Text(sources)
    text.notes = text.notes if notes is None else notes
    yield from joined(part.block for part in text.parts(reading))
    if notes is None:
        text.notes.tell()


def read_documents(sources: Sources, reading: Reading) -> Iterator[Document]:
    """Yield every document with all its fields, in the order and numbering of a `Corpus`."""
    text, numbers = Text(sources), count()
    try:
        for source, parts in groupby(text.parts(reading, None), lambda part: part.source):
            for line, fields in _lines(parts):
                whole = line.strip() if source.unit in {"paragraph", "file"} else line
                yield Document(next(numbers), whole, source.label, {**fields, **source.fields})
    finally:
        text.notes.tell()


def _lines(parts: Iterator[Part]) -> Iterator[tuple[str, dict[str, str]]]:
    for plain, alike in groupby(parts, lambda part: part.rows is None):
        if plain:
            yield from zip(lines_of(part.block for part in alike), repeat({}))
            continue
        for part in alike:
            yield from zip(lines_of([part.block]), map(dict, part.rows or ()), strict=True)
