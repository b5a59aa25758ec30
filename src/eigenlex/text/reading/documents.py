"""The way into this package: any source as blocks for the scan, or as documents with fields."""

import re
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, compress, count, groupby, repeat
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from eigenlex.errors import as_written
from eigenlex.formats.files import limits, streams
from eigenlex.formats.files.streams import NotTextError, Stream, UnreadableError, open_streams
from eigenlex.formats.files.tables import column_key
from eigenlex.runtime import resources, threads
from eigenlex.text.account import Notes
from eigenlex.text.documents import GROUPING, Selection
from eigenlex.text.reading import markup, rows, sources
from eigenlex.text.reading.blocks import Block, joined, lines_of, span_blocks
from eigenlex.text.reading.content import Batch, Content, Request, from_column, to_column
from eigenlex.text.reading.metadata import Metadata, is_metadata
from eigenlex.text.reading.sources import File, Sources
from eigenlex.text.settings import Reading

Fields = Mapping[str, str]
Named = Collection[str] | None
_EXCLUDED = "by --where"
_PARTITION = re.compile(r"(?<![^/\\])(\w[\w .-]*)=(?:__HIVE_DEFAULT_PARTITION__)?([^/\\]*)[/\\]")
"""A folder such as `year=2020`, by which Spark and Arrow store a field."""
_NOT_TEXT = "Left out what is not text: {}."
_MARKUP = (
    "{}: the text holds HTML or XML, some of which counts as words. Pass --markup=strip to remove"
    " it all, or --markup=keep if it belongs to the text."
)
_NO_COLUMN = "Left out {}, which has no clear text column. Name one with --text-column."


@dataclass(frozen=True)
class Document:
    """A document as written, but with spaces for line ends; numbered as in `Corpus.documents`."""

    number: int
    text: str
    file: str
    fields: dict[str, str]


@dataclass(frozen=True, eq=False)
class Source:
    """A file, labelled by its path below the folder that all share; or the text in memory."""

    label: str
    kind: str
    unit: str
    columns: tuple[str, ...]
    fields: Fields  # All its documents have these, which outrank their own.
    share: int  # The number of its share of the files.
    separator: str  # That of the table which holds its fields.


class Part(NamedTuple):
    """A block of one source, with the own fields of its lines unless it is plain text."""

    source: Source
    block: Block
    fields: Mapping[str, bytes] | None = None


Parts = Iterator[Part]


class Reader:
    """Reads sources once, and keeps what can be judged only when all of them have been read.

    It keeps the named `fields`, or for None all. With `any_tokenizer`, lists of tokens stay as they
    are. Relative `paths` start in `base`, and `share` is how much of them has been read, if known.
    """

    def __init__(
        self, text: Sources, reading: Reading, fields: Named = (), *, any_tokenizer: bool = False
    ) -> None:
        self._first, self._documents = sources.sort_sources(text)
        self.paths = sources.find_paths(self._first) if self._documents is None else []
        if any_tokenizer and not self.paths and self._first and rows.is_tokens(self._first[0]):
            reading = replace(reading, tokenizer="whitespace")
        self._selection = Selection(reading.where, fields or ())
        every = fields is None or GROUPING in fields
        self.request = Request(reading, Notes(), frozenset(self._selection.asked), every)
        self.base, self._several = Path(), False
        self.share: float | None = None
        self._metadata: Metadata | None = None
        self.unit: str | None = None

    def __iter__(self) -> Iterator[Part]:
        """Yield all the text. Refuse a field that it lacks."""
        if self._documents is None:
            for part in self.parts(self.find()):
                threads.report(self.share)
                yield part
        else:
            content = rows.memory_content(self._first, self._documents, self.request)
            self.find()
            yield from self._chosen(content, rows.IN_MEMORY, "", {}, 0)
        self.finish()

    def find(self) -> list[File]:
        """Return the files to read, and join them to `--metadata`."""
        folder, files = sources.list_files(self.paths)
        if (table := self.request.reading.metadata) is not None:
            files = [file for file in files if not is_metadata(file.path, table)]
            self._metadata = Metadata(self.request, folder, [file.name for file in files])
            self._selection.judge(self._metadata.columns, self._metadata.separator, wait=True)
        self._several, self.unit = len(files) > 1, sources.shared_unit(files, self.request.reading)
        return files

    def parts(self, files: Sequence[File]) -> Iterator[Part]:
        """Yield the text of some files in order."""
        *starts, total = accumulate((file.size for file in files), initial=0)
        jobs = ((self._placed(f, start), f.packed) for f, start in zip(files, starts, strict=True))
        for part, place in threads.chain_ahead(jobs, resources.current().threads):
            self.share = place / total if total else None
            yield part

    def absorb(self, other: "Reader") -> None:
        """Take in what a copy has learnt of other files."""
        self.request.notes.absorb(other.request.notes)
        self._selection.absorb(other._selection)
        if self._metadata and other._metadata:
            self._metadata.absorb(other._metadata)

    def finish(self) -> None:
        """Warn of, or refuse, what only the whole text shows."""
        if self._metadata is not None:
            self._metadata.finish()
        self.request.notes.types.update(self._selection.finish())

    def _placed(self, file: File, start: int) -> Generator[tuple[Part, float], None, None]:
        """Yield the parts of a file, each with the bytes that have been read by then."""
        given, notes = streams.stream_name(file.path), self.request.notes
        members = open_streams(self.base / file.path, limits.FREE_TEXT_BYTES, name=given)
        for name, (first, *others) in _by_file(members):
            label = file.name + name[len(given) :]
            alone = not (first.member or file.found or self._several)
            share = float if first.sheet else first.progress  # A workbook is closed by now.
            try:
                parts = self._parts([first, *others], file, name, label, alone)
            except (NotTextError, rows.NoTextColumnError) as error:
                if alone or not (first.sheet or isinstance(error, NotTextError)):
                    raise
                message = _NOT_TEXT if isinstance(error, NotTextError) else _NO_COLUMN
                if isinstance(error, UnreadableError):
                    message = f"Left out a file. {as_written(error).replace(name, '{}')}"
                notes.add(message, name)
                notes.leave_out("file", "without text", label)
                continue
            yield from ((part, start + share() * file.size) for part in parts)

    def _parts(self, group: list[Stream], file: File, name: str, label: str, alone: bool) -> Parts:
        request, selection = self.request, self._selection
        given = self._metadata.fields_of(label) if self._metadata else {}
        if group[0].sheet:
            group = [s for s in group if selection.allows({"sheet": s.name.rpartition("/")[2]})]
        if not (selection.allows(given) and group):
            request.notes.leave_out("file", _EXCLUDED)
            return iter(())
        if group[0].sheet:
            content = rows.workbook_content(group, request)
        else:
            content = sources.stream_content(group[0], request, self.unit, alone=alone)
        if file.span is not None:
            content = replace(content, blocks=span_blocks(group[0], *file.span))
        return self._chosen(content, name, label, given, file.share)

    def _chosen(self, content: Content, name: str, label: str, given: Fields, share: int) -> Parts:
        """Yield the documents that are selected. `given` is their file's row of `--metadata`."""
        request, reading = self.request, self.request.reading
        columns, metadata = content.columns, self._metadata
        _note_settings(content, name, request)
        taken = set(map(column_key, (*columns.names, *given)))
        place = {"file": label, "folder": label.rpartition("/")[0]} if label else {}
        place |= {key: unquote(value) for key, value in _PARTITION.findall(name)}
        fields = {key: place[key] for key in place if column_key(key) not in taken} | dict(given)
        self._selection.learn(filter(None, map(str.strip, (*columns.names, *fields))))
        separator = columns.separator
        if metadata and (metadata.separator == ";" or not separator):
            separator = metadata.separator
        how = content.kind, content.unit, columns.text_names
        source = Source(label, *how, fields, share, separator)
        if metadata and not given and content.blocks is not None:
            metadata.lack(label)
        if content.blocks is None:
            batches = content.batches or rows.batched(content.records, name, request)
            batches = metadata.joined(batches, label) if metadata and not given else batches
            parts = self._rows(content, source, batches)
        elif reading.where and not self._selection.keeps({n: [v] for n, v in fields.items()}):
            request.notes.leave_out("file", _EXCLUDED)
            parts = iter(())
        elif reading.markup == "strip" and not content.stripped:
            lines = zip(lines_of(content.blocks), repeat(dict[str, str]()))
            parts = self._rows(content, source, rows.batched(lines, name, request))
        else:
            parts = (Part(source, block) for block in content.blocks)
        for part in parts:
            unasked = not (reading.markup or content.stripped)
            if unasked and markup.holds_markup(part.block.data, much=True):
                request.notes.add(_MARKUP, part.block.source)
            yield part

    def _rows(self, content: Content, source: Source, batches: Iterable[Batch]) -> Parts:
        reading, notes, columns = self.request.reading, self.request.notes, content.columns
        if reading.where and content.blocks is None:
            batches = self._selected(batches, source)
        escaped = content.unit in {"row", "record", "item"} and reading.tokenizer != "whitespace"
        for block, fields in batches:
            self._selection.learn(fields)
            for place in columns.passed_over:
                reason = f"of the column {columns.names[place]!r}"
                notes.leave_out("cell", reason, count=block.count_ends())
            text = markup.mended(block, notes, tags=not reading.markup) if escaped else block
            if reading.markup == "strip":
                text = replace(text, data=to_column(map(markup.stripped, lines_of([text]))))
            yield Part(source, text, fields)

    def _selected(self, batches: Iterable[Batch], source: Source) -> Iterator[Batch]:
        """Yield the documents that are kept. Those dated `01/02/2020` wait for a `13/02/2020`."""
        waiting, selection, separator = deque[Batch](), self._selection, source.separator

        def compared(fields: Mapping[str, bytes]) -> dict[str, list[str]]:
            own = {n: from_column(fields[n]) for n in fields if column_key(n) in selection.tests}
            return own | {name: [value] for name, value in source.fields.items()}

        for batch in chain(batches, [None]):
            if batch and waiting:
                selection.judge(compared(batch[1]), separator, wait=True)
            waiting += [batch] if batch else []
            while waiting:
                kept = selection.keeps(compared(waiting[0][1]), separator, wait=bool(batch))
                if kept is None:
                    break
                block, fields = waiting.popleft()
                marks = np.broadcast_to(kept, block.count_ends()).tolist()
                self.request.notes.leave_out("document", _EXCLUDED, count=marks.count(False))
                text, *columns = (
                    b"".join(compress(lines.splitlines(keepends=True), marks))
                    for lines in (block.data, *fields.values())
                )
                yield replace(block, data=text), dict(zip(fields, columns, strict=True))


def _by_file(files: Iterator[Stream]) -> Iterator[tuple[str, list[Stream]]]:
    """Yield each file with its name: as one stream or, for a workbook, as one for each sheet."""
    for book, group in groupby(files, lambda s: s.sheet and s.name.rpartition("/")[0]):
        if book:
            yield book, list(group)
        else:
            yield from ((stream.name, [stream]) for stream in group)


def _note_settings(content: Content, name: str, request: Request) -> None:
    """Warn of the settings that this content has no use for, and of text that is passed over."""
    reading, notes, columns = request.reading, request.notes, content.columns
    if reading.text_column is not None and not columns.text:
        notes.add("{}: this is not a table, so --text-column is not used.", name)
    if reading.documents is not None and content.blocks is None:
        notes.add(f"{{}}: each {content.unit} is a document, whatever --documents says.", name)
    if others := [repr(columns.names[place][:30]) for place in columns.passed_over[:3]]:
        taken = f"{columns.text_names[0][:30]!r} alone, and not from {' or '.join(others)}"
        notes.add(f"{{}}: the text is taken from {taken}. Choose with --text-column.", name)


def text_blocks(text: Sources, reading: Reading, *, quiet: bool = False) -> Iterator[Block]:
    """Yield text with one document a line. Unless `quiet`, issue the warnings."""
    reader = Reader(text, reading)
    yield from joined(part.block for part in reader)
    if not quiet:
        reader.request.notes.tell()


def read_documents(text: Sources, reading: Reading) -> Iterator[Document]:
    """Yield every document with all its fields, in the order and numbering of a `Corpus`."""
    reader, numbers = Reader(text, reading, None), count()
    try:
        # The parts of plain text, which have no fields, stay together: a line may span two.
        for (source, own, _), run in groupby(reader, lambda p: (p.source, p.fields, id(p.fields))):
            columns = {name: from_column(column) for name, column in (own or {}).items()}
            for k, line in enumerate(lines_of(part.block for part in run)):
                fields = {name: cells[k] for name, cells in columns.items()}
                whole = line.strip() if source.unit in {"paragraph", "file"} else line
                yield Document(next(numbers), whole, source.label, {**fields, **source.fields})
    finally:
        reader.request.notes.tell()
