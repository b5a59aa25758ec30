"""The way into this package: any source as blocks for the scan, or as documents with fields."""

from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, count, groupby, pairwise, repeat
from pathlib import Path

from eigenlex.errors import EigenlexError, as_written
from eigenlex.formats.files import limits, streams
from eigenlex.formats.files.decoding import codec_of
from eigenlex.formats.files.streams import NotTextError, Stream, UnreadableError, open_streams
from eigenlex.runtime.progress import report
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import chain_ahead
from eigenlex.text.account import Notes
from eigenlex.text.conditions import Selection
from eigenlex.text.documents import GROUPING
from eigenlex.text.reading import sources
from eigenlex.text.reading.blocks import Block, joined, last_cut, lines_of, span_blocks
from eigenlex.text.reading.columns import NoTextColumnError
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.delimited import sheet_title, workbook_content
from eigenlex.text.reading.iterables import is_tokens, memory_content
from eigenlex.text.reading.kinds import shared_unit, stream_content
from eigenlex.text.reading.markup import note_markup
from eigenlex.text.reading.metadata import Metadata, is_metadata
from eigenlex.text.reading.parts import EXCLUDED, Part, Source, content_parts
from eigenlex.text.reading.sources import File, Sources, Span, find_paths, list_files, sort_sources
from eigenlex.text.settings import Reading

_IN_MEMORY = "The text"
_NOT_TEXT = "Left out what is not text: {}."
_NO_COLUMN = "Left out {}, which has no clear text column. Name one with --text-column."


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


class Reader:
    """Reads sources once, and keeps what can be judged only when all of them have been read.

    It keeps the named `fields`, or for None all. With `any_tokenizer`, lists of tokens stay as
    they are.

    Attributes:
        paths: The files and folders; empty for text in memory.
        request: How to read, with the warnings so far and what was left out.
        base: The folder in which relative paths start.
        share: How much of the files has been read; None if that is unknown.
    """

    def __init__(
        self,
        sources: Sources,
        reading: Reading,
        fields: Collection[str] | None = (),
        *,
        any_tokenizer: bool = False,
    ) -> None:
        self._first, self._documents = sort_sources(sources)
        self.paths = find_paths(self._first) if self._documents is None else []
        if any_tokenizer and not self.paths and self._first and is_tokens(self._first[0]):
            reading = replace(reading, tokenizer="whitespace")
        self._selection = Selection(reading.where, fields or ())
        every = fields is None or GROUPING in fields
        self.request = Request(reading, Notes(), frozenset(self._selection.asked), every)
        self.base, self._several = Path(), False
        self.share: float | None = None
        self._metadata: Metadata | None = None
        self._unit: str | None = None

    def __iter__(self) -> Iterator[Part]:
        """Yield all the text. Refuse a field that it lacks."""
        if self._documents is None:
            for part in self.parts(self.find()):
                report(self.share)
                yield part
        else:
            content = memory_content(self._first, self._documents, _IN_MEMORY, self.request)
            if self.request.reading.metadata is not None:
                self._open_metadata("", [])
            yield from self._chosen(Source.of(_IN_MEMORY, "", content, {}), content)
        self.finish()

    def find(self) -> list[File]:
        """Return the files to read, and join them to `--metadata`."""
        folder, files = list_files(self.paths)
        if (table := self.request.reading.metadata) is not None:
            files = [file for file in files if not is_metadata(file.path, table)]
            self._open_metadata(folder, [file.name for file in files])
        self._several, self._unit = len(files) > 1, shared_unit(files, self.request.reading)
        return files

    def parts(self, files: Sequence[File]) -> Iterator[Part]:
        """Yield the text of some files in order."""
        *starts, total = accumulate((file.size for file in files), initial=0)
        jobs = ((self._placed(f, start), f.packed) for f, start in zip(files, starts, strict=True))
        for part, place in chain_ahead(jobs, current().threads):
            self.share = place / total if total else None
            yield part

    def in_spans(self, file: File) -> list[File]:
        """Return a file as spans of about a share, or whole if its parts depend on each other."""
        piece = streams.PIECE_BYTES
        step = max(sources.SHARE_BYTES // piece, 1) * piece
        if file.size <= step or not self._is_plain(file.path):
            return [file]
        cuts = [0]
        with file.path.open("rb") as raw:
            for start in range(step - piece, file.size - piece, step):
                raw.seek(start)
                if cut := last_cut(raw.read(piece)):
                    cuts.append(start + cut)
        return [replace(file, span=Span(*ends)) for ends in pairwise([*cuts, file.size])]

    def _is_plain(self, path: Path) -> bool:
        """Say whether a file's bytes go to the scan as they are, with a document on each line."""
        reading = self.request.reading
        if reading.where or reading.markup == "strip" or reading.errors != "strict":
            return False
        if streams.is_packed(path):
            return False
        with streams.open_stream(path) as stream, suppress(EigenlexError):  # Reading it will tell.
            if codec_of(stream.head, reading.encoding) == "utf-8":
                request = Request(reading, Notes())
                content = stream_content(stream, request, self._unit, alone=False)
                is_plain = (content.kind, content.unit) == ("plain text", "line")
                return is_plain and not request.notes.omissions()
        return False

    def absorb(self, other: "Reader") -> None:
        """Take in what a copy has learnt of other files."""
        self.request.notes.absorb(other.request.notes)
        self._selection.absorb(other._selection)
        if self._metadata and other._metadata:
            self._metadata.absorb(other._metadata)

    def finish(self) -> None:
        """Warn of, or refuse, what only the whole text shows."""
        if self._metadata is not None:
            self._metadata.finish(self.request.notes)
        self.request.notes.types.update(self._selection.finish())

    def _open_metadata(self, folder: str, files: Sequence[str]) -> None:
        self._metadata = table = Metadata(self.request, folder, files)
        self._selection.preview(table.columns, table.separator)

    def _placed(self, file: File, start: int) -> Generator[tuple[Part, float], None, None]:
        given = streams.stream_name(file.path)
        path = self.base / file.path if self.base.parts else file.path
        for name, group in _books_together(open_streams(path, limits.FREE_TEXT_BYTES, name=given)):
            first, label = group[0], file.name + name[len(given) :]
            alone = not (first.member or file.found or self._several)
            share = float if first.sheet else first.progress  # A workbook is closed by now.
            try:
                parts = self._parts(group, file, name, label, alone=alone)
            except (NotTextError, NoTextColumnError) as error:
                if alone or not (first.sheet or isinstance(error, NotTextError)):
                    raise
                self._leave_out(error, name, label)
                continue
            yield from ((part, start + share() * file.size) for part in parts)

    def _parts(
        self, group: list[Stream], file: File, name: str, label: str, *, alone: bool
    ) -> Iterable[Part]:
        request, selection = self.request, self._selection
        given = self._metadata.fields_of(label) if self._metadata else {}
        if is_book := group[0].sheet:
            group = [s for s in group if selection.allows({"sheet": sheet_title(s.name)})]
        if not (selection.allows(given) and group):
            request.notes.leave_out("file", EXCLUDED)
            return ()
        if is_book:
            content = workbook_content(group, request)
        else:
            content = stream_content(group[0], request, self._unit, alone=alone)
        if file.span is not None:
            content = replace(content, blocks=span_blocks(group[0], *file.span))
        return self._chosen(Source.of(name, label, content, given, file.share), content)

    def _chosen(self, source: Source, content: Content) -> Iterator[Part]:
        request = self.request
        for part in content_parts(source, content, request, self._selection, self._metadata):
            if request.reading.markup is None and not source.stripped:
                note_markup(part.block, request.reading.tokenizer, request.notes)
            yield part

    def _leave_out(self, error: EigenlexError, name: str, label: str) -> None:
        message = _NOT_TEXT if isinstance(error, NotTextError) else _NO_COLUMN
        if isinstance(error, UnreadableError):
            message = f"Left out a file. {as_written(error).replace(name, '{}')}"
        self.request.notes.add(message, name)
        self.request.notes.leave_out("file", "without text", label)


def _books_together(files: Iterator[Stream]) -> Iterator[tuple[str, list[Stream]]]:
    """Yield each file with its name: as one stream or, for a workbook, as one for each sheet."""
    for book, group in groupby(files, lambda s: s.sheet and s.name.rpartition("/")[0]):
        if book:
            yield book, list(group)
        else:
            yield from ((stream.name, [stream]) for stream in group)


def text_blocks(sources: Sources, reading: Reading, *, quiet: bool = False) -> Iterator[Block]:
    """Yield text with one document a line. Unless `quiet`, issue the warnings."""
    reader = Reader(sources, reading)
    yield from joined(part.block for part in reader)
    if not quiet:
        reader.request.notes.tell()


def read_documents(sources: Sources, reading: Reading) -> Iterator[Document]:
    """Yield every document with all its fields, in the order and numbering of a `Corpus`."""
    reader, numbers = Reader(sources, reading, None), count()
    try:
        for source, parts in groupby(reader, lambda part: part.source):
            for line, fields in _lines(parts):
                whole = line.strip() if source.unit in {"paragraph", "file"} else line
                yield Document(next(numbers), whole, source.label, {**fields, **source.fields})
    finally:
        reader.request.notes.tell()


def _lines(parts: Iterator[Part]) -> Iterator[tuple[str, dict[str, str]]]:
    for plain, alike in groupby(parts, lambda part: part.fields is None):
        if plain:
            yield from zip(lines_of(part.block for part in alike), repeat({}))
            continue
        for part in alike:
            yield from part.records()
