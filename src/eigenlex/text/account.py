"""The account of a reading: how many files were read as what, and what was left out."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from eigenlex.errors import warn

_LOCK = threading.Lock()


@dataclass(frozen=True)
class Input:
    """Files that were read alike: as a `kind` such as CSV, with a document in each `unit`.

    `files` is 0 for text from memory, and `documents` counts empty ones too. The text came from
    `columns`, and `fields` has the type of each field that a setting named.
    """

    kind: str
    unit: str
    columns: tuple[str, ...]
    files: int
    documents: int
    fields: Mapping[str, str] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        what = f"{counted(self.files, 'file')} as {self.kind}" if self.files else self.kind
        columns = " and ".join(map(repr, self.columns))
        what += columns and f", text from {columns}"
        types = "".join(f", {name!r} as a {kind}" for name, kind in self.fields.items())
        return f"{what}: {counted(self.documents, self.unit)}{types}"


@dataclass(frozen=True)
class Omission:
    """A `count` of files, rows or the like that were left out, with the `first` file of them."""

    unit: str
    reason: str
    count: int
    first: str = ""

    def __str__(self) -> str:
        example = f" ({self.first}{', ...' if self.count > 1 else ''})" if self.first else ""
        return f"{counted(self.count, self.unit)} {self.reason}{example}"


@dataclass(frozen=True)
class Account:
    """What became of everything that was given: how it was `read`, and what was `left_out`."""

    read: tuple[Input, ...]
    left_out: tuple[Omission, ...]

    @classmethod
    def of(cls, read: Iterable[Input], left_out: Iterable[Omission]) -> "Account":
        """Add up the entries that are alike."""
        inputs: dict[object, Input] = {}
        for new in read:
            none = replace(new, files=0, documents=0)
            old = inputs.get(key := (new.kind, new.unit, new.columns), none)
            files, documents = old.files + new.files, old.documents + new.documents
            inputs[key] = replace(old, files=files, documents=documents)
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


@dataclass(frozen=True)
class Notes:
    """What a reading has to tell, gathered so that a thousand files make one warning.

    A message has `{}` for the files that it is about. Threads may share the notes.
    """

    types: dict[str, str] = field(default_factory=dict)  # Of the fields that `--where` compared.
    _files: dict[str, set[str]] = field(default_factory=dict)
    _left_out: dict[tuple[str, str], Omission] = field(default_factory=dict)

    def add(self, message: str, file: str) -> None:
        """Note that a message applies to a file."""
        self._files.setdefault(message, set()).add(file)

    def leave_out(self, unit: str, reason: str, name: str = "", count: int = 1) -> None:
        """Count files, columns or documents that give no words, for the closing account."""
        with _LOCK:
            old = self._left_out.get((unit, reason), Omission(unit, reason, 0, name))
            new = Omission(unit, reason, old.count + count, min(old.first, name))
            self._left_out[unit, reason] = new

    def absorb(self, other: "Notes") -> None:
        """Take in the notes on other files."""
        for message, files in other._files.items():
            self._files.setdefault(message, set()).update(files)
        for entry in other._left_out.values():
            self.leave_out(entry.unit, entry.reason, entry.first, entry.count)

    def omissions(self) -> list[Omission]:
        """Return what was left out, in an order that does not depend on the threads."""
        return [entry for _, entry in sorted(self._left_out.items()) if entry.count]

    def tell(self) -> None:
        """Issue each message once, in an order that does not depend on the threads."""
        for message, files in sorted(self._files.items()):
            more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
            warn(message.replace("{}", min(files) + more, 1))


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, in the plural unless it is 1."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
