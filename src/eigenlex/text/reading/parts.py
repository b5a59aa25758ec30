"""From a file's content to blocks, with the fields of their documents beside them."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, compress, islice, repeat
from urllib.parse import unquote

import numpy as np

from eigenlex.formats.files.tables import column_key
from eigenlex.text.conditions import Selection
from eigenlex.text.reading import markup
from eigenlex.text.reading.blocks import Block, from_records, lines_of
from eigenlex.text.reading.boilerplate import without_in
from eigenlex.text.reading.content import (
    Batch,
    Content,
    FieldColumns,
    Fields,
    Record,
    Request,
    from_column,
    to_column,
)
from eigenlex.text.reading.metadata import Metadata

EXCLUDED = "by --where"
_BOOK_LENGTH = 8000
_MAX_NAMES = 1000  # JSON may use its keys as data, with new ones in every record.
_NO_TABLE = "{}: this is not a table, so --text-column is not used."
_PARTITION = re.compile(
    r"(?:^|(?<=[/\\]))(\w[\w .-]*)=(?:__HIVE_DEFAULT_PARTITION__)?([^/\\]*)[/\\]"
)
"""A folder such as `year=2020`, by which Spark and Arrow store a field."""
_BYTES = re.compile(rb"""b(['"])((?:(?!\1)[^\\]|\\['"\\nrt]|\\x[\da-f]{2})*+)\1""")
_ESCAPE = re.compile(
    r"""\\+[nrt]|\\['"/]|(?:\\x[\da-fA-F]{2})+|(?:\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8})+"""
)
_TEX_OR_PATH = re.compile(r"\$\\(?!n\b)|\\[a-z]+[{_^$]|\b[C-Z]:\\|\\(?:times|theta|tau|rho|nu)\b")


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
        separator: That of the table which holds its fields.
    """

    name: str
    label: str
    kind: str
    unit: str
    columns: tuple[str, ...]
    fields: Fields
    stripped: bool
    share: int
    separator: str

    @classmethod
    def of(cls, name: str, label: str, content: Content, given: Fields, share: int = 0) -> "Source":
        """Describe a content, with the fields that `--metadata` has given to it."""
        taken = set(map(column_key, (*content.columns.names, *given)))
        place = {"file": label, "folder": label.rpartition("/")[0]} if label else {}
        place |= {key: unquote(value) for key, value in _PARTITION.findall(name)}
        fields = {key: place[key] for key in place if column_key(key) not in taken} | dict(given)
        how = (content.kind, content.unit, content.columns.text_names)
        return cls(name, label, *how, fields, content.stripped, share, content.columns.separator)


@dataclass(frozen=True, eq=False)
class Part:
    """A block of one source, with the own fields of each of its lines if they have any."""

    source: Source
    block: Block
    fields: FieldColumns | None = None

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield the text and the own fields of each line."""
        fields = {name: from_column(column) for name, column in (self.fields or {}).items()}
        for line, *values in zip(lines_of([self.block]), *fields.values(), strict=True):
            yield line, dict(zip(fields, values, strict=True))


def content_parts(
    source: Source,
    content: Content,
    request: Request,
    selection: Selection,
    metadata: Metadata | None,
) -> Iterator[Part]:
    """Yield the documents that are selected, without their markup if that is asked for."""
    reading = request.reading
    _note_settings(source, content, request)
    selection.learn(filter(None, map(str.strip, (*content.columns.names, *source.fields))))
    batches = content.batches or batched(content.records, source.name, request)
    if metadata is not None:
        if metadata.separator == ";" or not source.separator:
            source = replace(source, separator=metadata.separator)
        batches = metadata.joined(batches, source.label, content)
    if content.blocks is not None:
        if reading.where and not selection.keeps({n: [v] for n, v in source.fields.items()}):
            request.notes.leave_out("file", EXCLUDED)
            return
        if reading.markup != "strip" or content.stripped:
            yield from (Part(source, block) for block in content.blocks)
            return
        batches = batched(zip(lines_of(content.blocks), repeat({})), source.name, request)
    elif reading.where:
        batches = _selected(batches, source, request, selection)
    escaped = content.unit in {"row", "record", "item"} and reading.tokenizer != "whitespace"
    for block, fields in batches:
        selection.learn(fields)
        for place in content.columns.passed_over:
            reason = f"of the column {content.columns.names[place]!r}"
            request.notes.leave_out("cell", reason, count=block.count_ends())
        text = _unescaped(block) if escaped else block
        if reading.markup == "strip":
            text = replace(text, data=to_column(map(markup.stripped, lines_of([text]))))
        yield Part(source, text, fields)


def batched(records: Iterable[Record], source: str, request: Request) -> Iterator[Batch]:
    """Gather records, less any book's licence. One that lacks a field has the empty value."""
    cleaned = (
        (without_in(text, source, request) if len(text) > _BOOK_LENGTH else text, fields)
        for text, fields in records
    )
    for block, rows in from_records(cleaned, source):
        names = islice(dict.fromkeys(chain.from_iterable(rows)), _MAX_NAMES)
        yield block, {name: to_column([row.get(name, "") for row in rows]) for name in names}


def _selected(
    batches: Iterable[Batch], source: Source, request: Request, selection: Selection
) -> Iterator[Batch]:
    """Yield the documents that are kept. Those dated `01/02/2020` wait for a `13/02/2020`."""
    waiting, shared = deque[Batch](), {name: [value] for name, value in source.fields.items()}

    def compared(fields: FieldColumns) -> dict[str, list[str]]:
        return {n: from_column(fields[n]) for n in fields if selection.compares(n)} | shared

    for batch in chain(batches, [None]):
        if batch and waiting:
            selection.preview(compared(batch[1]), source.separator)
        waiting += [batch] if batch else []
        while waiting:
            block, fields = waiting[0]
            if (
                kept := selection.keeps(compared(fields), source.separator, wait=bool(batch))
            ) is None:
                break
            waiting.popleft()
            marks = np.broadcast_to(kept, block.count_ends()).tolist()
            request.notes.leave_out("document", EXCLUDED, count=marks.count(False))
            text, *columns = (
                b"".join(compress(lines.splitlines(keepends=True), marks))
                for lines in (block.data, *fields.values())
            )
            yield replace(block, data=text), dict(zip(fields, columns, strict=True))


def _unescaped(block: Block) -> Block:
    r"""Mend cells that a program saved in its own notation: `b'can\xe2\x80\x99t'`, or `a\nb`."""
    raw, edges = np.frombuffer(data := block.data, np.uint8), np.append(0, block.ends + 1)
    starts = np.flatnonzero(raw[edges[:-1]] == ord("b"))
    lines = starts[np.isin(raw[edges[starts] + 1], tuple(b"'\""))]
    if b"\\" in data:
        lines = np.union1d(lines, np.searchsorted(block.ends, np.flatnonzero(raw == ord("\\"))))
    pieces, done = [], 0
    for start, stop in zip(edges[lines].tolist(), (edges[lines + 1] - 1).tolist(), strict=True):
        if (cell := _plain(data[start:stop])) != data[start:stop]:
            pieces += [data[done:start], re.sub(rb"[\0\n\r]", b" ", cell)]
            done = stop
    return replace(block, data=b"".join([*pieces, data[done:]])) if pieces else block


def _plain(cell: bytes) -> bytes:
    """Undo a cell's escapes, unless some backslash in it is none, as in TeX or a path."""
    if literal := _BYTES.fullmatch(cell.strip()):
        return codecs.escape_decode(literal[2])[0].decode(errors="replace").encode()
    text = cell.decode()
    if _TEX_OR_PATH.search(text) or re.search(r"\\[A-Za-z]", _ESCAPE.sub("", text)):
        return cell
    return _ESCAPE.sub(_character, text).encode(errors="replace")


def _character(escape: re.Match[str]) -> str:
    if (letter := escape[0].lstrip("\\")[0]) not in "xuU":
        return " " if letter.isalpha() else letter
    try:
        text = codecs.decode(escape[0], "unicode-escape")
        if letter != "x":  # JSON writes an emoji as two halves.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.encode("latin-1").decode()
    except UnicodeDecodeError:
        return text if letter == "x" else " "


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
