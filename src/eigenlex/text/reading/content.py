"""What each reader is asked for, and what it gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from eigenlex.formats.files.tables import column_key
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block
from eigenlex.text.settings import Reading

Fields = Mapping[str, str]
Record = tuple[str, Fields]
"""A document's text, and its fields."""
FieldColumns = Mapping[str, bytes]
"""For each field, the values of some documents, one a line."""
Batch = tuple[Block, FieldColumns]
"""Documents, one a line, and their fields."""


@dataclass(frozen=True)
class Request:
    """How to read.

    Attributes:
        reading: The settings.
        notes: Takes the warnings, and what is left out.
        fields: The `column_key` of each field to keep.
        every_field: Also keep all others.
    """

    reading: Reading
    notes: Notes
    fields: frozenset[str] = frozenset()
    every_field: bool = False

    def wants(self, field: str, *, is_text: bool = False) -> bool:
        """Say whether to keep a field. The text itself is one only if it is named."""
        every = self.every_field or self.reading.metadata is not None  # Any may join the two.
        return (every and not is_text) or column_key(field) in self.fields


@dataclass(frozen=True)
class Columns:
    """The columns of a table, or the fields of records.

    Attributes:
        names: Their names.
        text: The places of those that are read as text.
        passed_over: The places of others that hold words, which the user may not have meant.
        separator: What stood between them, if they were text.
    """

    names: Sequence[str] = ()
    text: Sequence[int] = ()
    passed_over: Sequence[int] = ()
    separator: str = ""

    @property
    def text_names(self) -> tuple[str, ...]:
        """The names of the text columns."""
        return tuple(self.names[place] for place in self.text)

    def fields(self, request: Request) -> dict[str, int]:
        """Return the place of each field to keep."""
        kept: dict[str, int] = {}
        for place, name in enumerate(self.names):
            if name.strip() and request.wants(name, is_text=place in self.text):
                kept.setdefault(name.strip(), place)
        return kept


@dataclass(frozen=True)
class Content:
    """The documents of one file, as records, as batches or, for plain text, as blocks.

    Attributes:
        kind: What the file is read as.
        unit: What a document is in it.
        records: Its documents, with the fields that were asked for.
        columns: The columns of the records.
        blocks: Its documents, one a line, if it has no records. This path decodes nothing.
        stripped: Whether its markup has been removed.
        batches: Its documents and their fields in bulk, in place of records.
    """

    kind: str
    unit: str
    records: Iterable[Record] = ()
    columns: Columns = Columns()
    blocks: Iterable[Block] | None = None
    stripped: bool = False
    batches: Iterable[Batch] | None = None


def to_column(values: Iterable[str]) -> bytes:
    """Put each value on a line."""
    lines = [value.replace("\n", " ").replace("\r", " ") for value in values]
    return "\n".join([*lines, ""]).encode(errors="replace")


def from_column(column: bytes) -> list[str]:
    """Undo `to_column`, and strip the values."""
    return list(map(str.strip, column.decode(errors="replace").split("\n")[:-1]))
