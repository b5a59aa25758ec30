"""The account of a reading: how many files were read as what, and what was left out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Input:
    """Files that were read alike.

    Attributes:
        kind: What they were read as, such as `plain text` or `CSV`.
        unit: What a document is in them, such as `line` or `row`.
        columns: The columns or fields that the text came from.
        files: How many they are; 0 for text from memory.
        documents: How many documents they gave, empty ones included.
    """

    kind: str
    unit: str
    columns: tuple[str, ...]
    files: int
    documents: int

    def __str__(self) -> str:
        what = f"{counted(self.files, 'file')} as {self.kind}" if self.files else self.kind
        columns = " and ".join(map(repr, self.columns))
        return f"{what}{columns and ', text from '}{columns}: {counted(self.documents, self.unit)}"


@dataclass(frozen=True)
class Omission:
    """Things that were left out for one reason.

    Attributes:
        unit: What they are, such as `file` or `row`.
        reason: Why.
        count: How many.
        first: The first file or column of them, by name; empty if there is none to name.
    """

    unit: str
    reason: str
    count: int
    first: str = ""

    def __str__(self) -> str:
        example = f" ({self.first}{', ...' if self.count > 1 else ''})" if self.first else ""
        return f"{counted(self.count, self.unit)} {self.reason}{example}"


@dataclass(frozen=True)
class Account:
    """What became of everything that was given to read.

    Attributes:
        read: The files, by how they were read.
        left_out: The files, columns and documents that gave no words, by reason.
    """

    read: tuple[Input, ...]
    left_out: tuple[Omission, ...]

    @classmethod
    def of(cls, read: Iterable[Input], left_out: Iterable[Omission]) -> "Account":
        """Add up the entries that are alike."""
        inputs: dict[object, Input] = {}
        for new in read:
            old = inputs.get(key := (new.kind, new.unit, new.columns))
            inputs[key] = new if old is None else _together(old, new)
        omissions: dict[object, Omission] = {}
        for more in left_out:
            first = omissions.get(cause := (more.unit, more.reason), replace(more, count=0))
            omissions[cause] = replace(first, count=first.count + more.count)
        return cls(tuple(inputs.values()), tuple(omissions.values()))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Account":
        """Private. Rebuild an account from a manifest."""
        read = (Input(**{**entry, "columns": tuple(entry["columns"])}) for entry in fields["read"])
        return cls(tuple(read), tuple(Omission(**entry) for entry in fields["left_out"]))


def _together(one: Input, other: Input) -> Input:
    return replace(one, files=one.files + other.files, documents=one.documents + other.documents)


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, in the plural unless it is 1."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
