"""From a file's content to blocks, with the fields of their documents beside them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from eigenlex.formats.files.tables import column_key
from eigenlex.text.reading import markup
from eigenlex.text.reading.blocks import Block, from_records, lines_of
from eigenlex.text.reading.content import Content, Fields, Record, Request
from eigenlex.text.reading.selection import Selection

EXCLUDED = "by --where"
_NO_TABLE = "{}: this is not a table, so --text-column is not used."


@dataclass(frozen=True, eq=False)
class Source:
    """A file as it is read, or the text in memory.

    Attributes:
        name: Its path as the user gave it, for messages.
        label: Its path below the folder that all files share; empty for text in memory.
        kind: What it is read as.
        unit: What a document is in it.
        columns: Where its text comes from.
        fields: The fields that all its documents share. They outrank a document's own.
        stripped: Whether its reader has removed its markup.
        share: The number of the share of the files that it is in.
    """

    name: str
    label: str
    kind: str
    unit: str
    columns: tuple[str, ...]
    fields: Fields
    stripped: bool
    share: int

    @classmethod
    def of(cls, name: str, label: str, content: Content, given: Fields, share: int = 0) -> "Source":
        """Describe a content, with the fields that `--metadata` has given to it."""
        taken = set(map(column_key, (*content.columns.names, *given)))
        place = {"file": label, "folder": label.rpartition("/")[0]} if label else {}
        fields = {name: value for name, value in place.items() if name not in taken} | dict(given)
        how = (content.kind, content.unit, content.columns.text_names)
        return cls(name, label, *how, fields, content.stripped, share)


@dataclass(frozen=True, eq=False)
class Part:
    """A block of one source, with the own fields of each of its lines if they have any."""

    source: Source
    block: Block
    rows: Sequence[Fields] | None = None


def content_parts(
    source: Source, content: Content, request: Request, selection: Selection
) -> Iterator[Part]:
    """Yield the documents that are selected, without their markup if that is asked for."""
    reading = request.reading
    _note_settings(source, content, request)
    selection.learn(filter(None, map(str.strip, (*content.columns.names, *source.fields))))
    records = content.records
    if content.blocks is not None:
        if reading.where and not selection.keeps(source.fields):
            request.notes.leave_out("file", EXCLUDED)
            return
        if reading.markup != "strip" or content.stripped:
            yield from (Part(source, block) for block in content.blocks)
            return
        records = ((line, {}) for line in lines_of(content.blocks))
    elif reading.where:
        records = _selected(records, source, request, selection)
    if reading.markup == "strip":
        records = ((markup.stripped(text), fields) for text, fields in records)
    for block, rows in from_records(records, source.name):
        selection.learn(chain.from_iterable(rows))
        for place in content.columns.passed_over:
            reason = f"of the column {content.columns.names[place]!r}"
            request.notes.leave_out("cell", reason, count=len(rows))
        yield Part(source, block, rows)


def _selected(
    records: Iterable[Record], source: Source, request: Request, selection: Selection
) -> Iterator[Record]:
    dropped = 0
    for text, fields in records:
        if selection.keeps({**fields, **source.fields}):
            yield text, fields
        else:
            dropped += 1
    request.notes.leave_out("document", EXCLUDED, count=dropped)


def _note_settings(source: Source, content: Content, request: Request) -> None:
    """Warn of the settings that this content has no use for, and of text that is passed over."""
    reading, notes, columns = request.reading, request.notes, content.columns
    if reading.text_column is not None and not columns.text:
        notes.add(_NO_TABLE, source.name)
    if reading.documents is not None and content.blocks is None:
        notes.add(
            f"{{}}: each {content.unit} is a document, whatever --documents says.", source.name
        )
    if columns.passed_over:
        others = " or ".join(repr(columns.names[place][:30]) for place in columns.passed_over[:3])
        notes.add(
            f"{{}}: the text is taken from {source.columns[0][:30]!r} alone, and not from {others}."
            " Choose with --text-column.",
            source.name,
        )
