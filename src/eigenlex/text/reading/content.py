"""What each reader is asked for, and what it gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from eigenlex.formats.files.tables import column_key
from eigenlex.text.account import Notes
from eigenlex.text.reading.blocks import Block
from eigenlex.text.settings import Reading

Record = tuple[str, Mapping[str, str]]
"""A document's text, and its fields."""
Batch = tuple[Block, Mapping[str, bytes]]
"""Documents, one a line, and for each field their values, one a line."""


@dataclass(frozen=True)
class Request:
    """How to read. The fields to keep are `every_field`, or those whose `column_key` is listed."""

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
    """The columns of a table, or the fields of records, and the places of those read as `text`."""

    names: Sequence[str] = ()
    text: Sequence[int] = ()
    passed_over: Sequence[int] = ()  # They hold words too, which the user may not mean to lose.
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
    """The documents of one file, which is read as a `kind` with a document in each `unit`."""

    kind: str
    unit: str
    records: Iterable[Record] = ()
    columns: Columns = Columns()
    blocks: Iterable[Block] | None = None  # Plain text comes as these, which nothing decodes.
    stripped: bool = False  # Whether its markup has been removed.
    batches: Iterable[Batch] | None = None  # In place of `records`, where they come in bulk.


def to_column(values: Iterable[str]) -> bytes:
    """Put each value on a line."""
    lines = [value.replace("\n", " ").replace("\r", " ") for value in values]
    return "\n".join([*lines, ""]).encode(errors="replace")


def from_column(column: bytes) -> list[str]:
    """Undo `to_column`, and strip the values."""
    return list(map(str.strip, column.decode(errors="replace").split("\n")[:-1]))
