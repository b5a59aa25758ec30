"""Opening files one after another, and leaving out those that hold no text."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from eigenlex.formats.files import limits
from eigenlex.formats.files.streams import (
    NotTextError,
    Stream,
    open_streams,
    stream_name,
)
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import chain_ahead
from eigenlex.text.reading.columns import NoTextColumnError
from eigenlex.text.reading.content import Content, Request
from eigenlex.text.reading.delimited import sheet_title, workbook_content
from eigenlex.text.reading.dispatch import stream_content
from eigenlex.text.reading.markup import MarkupWatch
from eigenlex.text.reading.metadata import Metadata, is_metadata
from eigenlex.text.reading.parts import EXCLUDED, Part, Source, content_parts
from eigenlex.text.reading.selection import Selection
from eigenlex.text.reading.sources import File, list_files
from eigenlex.text.reading.spans import span_blocks

_NOT_TEXT = "Left out what is not text: {}."
_NO_COLUMN = "Left out {}, which has no clear text column. Name one with --text-column."


class Reader:
    """Reads files, and keeps what can be judged only when all of them have been read.

    Attributes:
        request: How to read.
        base: The folder in which relative paths start.
    """

    def __init__(self, request: Request, selection: Selection) -> None:
        self.request, self.base = request, Path()
        self._selection, self._markup = selection, MarkupWatch(request.reading.tokenizer)
        self._metadata: Metadata | None = None
        self._several = False

    def find(self, paths: Sequence[Path]) -> list[File]:
        """Return the files to read under some paths, and join them to `--metadata`."""
        folder, files = list_files(paths)
        if (table := self.request.reading.metadata) is not None:
            files = [file for file in files if not is_metadata(file.path, table)]
            self._metadata = Metadata(Path(table), folder, [file.name for file in files])
        self._several = len(files) > 1
        return files

    def parts(self, files: Sequence[File]) -> Iterator[tuple[Part, float | None]]:
        """Yield the text in order, with the share of it that has been read."""
        total = sum(file.size for file in files)

        def jobs() -> Iterator[tuple[Generator[tuple[Part, float], None, None], bool]]:
            done = 0
            for file in files:
                yield self._placed(file, done), file.packed
                done += file.size

        for part, place in chain_ahead(jobs(), current().threads):
            yield self._watched(part), place / total if total else None

    def parts_of(self, source: Source, content: Content) -> Iterator[Part]:
        """Yield the parts of a text that is in no file."""
        return map(self._watched, content_parts(source, content, self.request, self._selection))

    def elsewhere(self) -> "Reader":
        """Return a reader to send to a process that works in another folder."""
        other = copy(self)
        other.base = Path.cwd()
        return other

    def absorb(self, other: "Reader") -> None:
        """Take in what such a reader has learnt."""
        self.request.notes.absorb(other.request.notes)
        self._selection.absorb(other._selection)
        self._markup.absorb(other._markup)
        if self._metadata and other._metadata:
            self._metadata.absorb(other._metadata)

    def finish(self) -> None:
        """Warn of, or refuse, what only the whole text shows."""
        if self._metadata is not None:
            self._metadata.finish(self.request.notes)
        self._markup.finish(self.request.notes)
        self._selection.finish()

    def _watched(self, part: Part) -> Part:
        if self.request.reading.markup is None and not part.source.stripped:
            self._markup.add(part.block)
        return part

    def _placed(self, file: File, start: int) -> Generator[tuple[Part, float], None, None]:
        given = stream_name(file.path)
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
                self._leave_out(first, name, label)
                continue
            yield from ((part, start + share() * file.size) for part in parts)

    def _parts(
        self, streams: list[Stream], file: File, name: str, label: str, *, alone: bool
    ) -> Iterable[Part]:
        request, selection = self.request, self._selection
        given = self._metadata.fields_of(label) if self._metadata else {}
        if is_book := streams[0].sheet:
            streams = [s for s in streams if selection.allows({"sheet": sheet_title(s.name)})]
        if not (selection.allows(given) and streams):
            request.notes.leave_out("file", EXCLUDED)
            return ()
        if is_book:
            content = workbook_content(streams, request)
        else:
            content = stream_content(streams[0], request, alone=alone)
        if file.span is not None:
            content = replace(content, blocks=span_blocks(streams[0], file.span))
        source = Source.of(name, label, content, given, file.share)
        return content_parts(source, content, request, selection)

    def _leave_out(self, stream: Stream, name: str, label: str) -> None:
        message = _NO_COLUMN if stream.sheet else _NOT_TEXT
        is_book = stream.suffix.startswith((".xls", ".ods"))
        if stream.unreadable and is_book:  # The cause may be a missing extra.
            message = f"Left out a workbook. {stream.unreadable.replace(name, '{}')}"
        self.request.notes.add(message, name)
        self.request.notes.leave_out("file", "without text", label)
        if self._metadata is not None:
            self._metadata.ignore(label)


def _books_together(streams: Iterator[Stream]) -> Iterator[tuple[str, list[Stream]]]:
    """Yield each file with its name: as one stream or, for a workbook, as one for each sheet."""
    for book, group in groupby(streams, lambda s: s.sheet and s.name.rpartition("/")[0]):
        if book:
            yield book, list(group)
        else:
            yield from ((stream.name, [stream]) for stream in group)
