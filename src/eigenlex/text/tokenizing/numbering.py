"""Numbering the documents as they go by, and keeping their fields and the account of them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, groupby
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.files.tables import column_key
from eigenlex.runtime.jit import lean_kernel
from eigenlex.text.account import Input, Notes
from eigenlex.text.documents import GROUPING, Documents, Field, value_key
from eigenlex.text.field_types import MISSING
from eigenlex.text.reading.blocks import Block, joined
from eigenlex.text.reading.content import FieldColumns
from eigenlex.text.reading.parts import Part, Source
from eigenlex.text.scan import intern

MAX_FIELDS = 200
MAX_FIELD_BYTES = 1 << 26
"""Of the fields that nobody named, only so many are kept, each while it is no larger than this."""
_UNIQUE_AFTER = 50_000
"""A field with a new value for nearly each of so many documents, such as an id, groups none."""
_WAITING_BYTES = 1 << 22
_WHOLE_VALUES = bytes.maketrans(
    b"\n\0 ", b"\0\xfe\xfe"
)  # The scan ends each spelling with a space.
_SPELLINGS = bytes.maketrans(b" \xfe", b"\n ")
_RUN_BYTES, _VALUE_BYTES = 12, 120
_TOO_LARGE = "The field {} is not kept, as it is too large, or one of too many."


class Entry(NamedTuple):
    """A part without its text."""

    source: Source
    documents: int
    fields: FieldColumns | None


class Lines:
    """Tells which lines get a span between two breaks: those with a byte that the scan keeps."""

    def __init__(self, byte_table: bytes) -> None:
        self._table = byte_table
        self._filled, self._begun = bytearray(), False

    @property
    def filled(self) -> Array:
        """For each line, whether it has a span. Ask only after the last block."""
        return np.frombuffer(self._filled, bool)

    def watch(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Pass blocks on, taking note of their lines."""
        table = np.frombuffer(self._table, np.uint8)
        for block in blocks:
            filled = np.zeros(len(block.ends) + 1, bool)
            _filled_lines(np.frombuffer(block.data, np.uint8), block.ends, table, filled)
            self._add(filled)
            yield block

    def absorb(self, later: "Lines") -> None:
        """Take in the lines of the text that follows."""
        self._add(np.append(later.filled, later._begun))

    def _add(self, filled: Array) -> None:
        filled[0] |= self._begun
        self._filled += filled[:-1].data
        self._begun = bool(filled[-1])


@lean_kernel
def _filled_lines(raw: Array, ends: Array, table: Array, filled: Array) -> None:
    """Say of each line, and of what follows the last, whether it holds a byte that is kept."""
    start = 0
    for line in range(len(filled)):
        stop = ends[line] if line < len(ends) else len(raw)
        for at in range(start, stop):
            if table[raw[at]]:
                filled[line] = True
                break
        start = stop + 1


@dataclass
class _Runs:
    """A field that is being filled. Documents that are given no value have the empty one."""

    name: str
    limited: bool = False
    separator: str = ""
    codes: dict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))
    run_codes: "array[int]" = field(default_factory=lambda: array("i"))
    run_ends: "array[int]" = field(default_factory=lambda: array("q"))
    size: int = 0
    waiting: list[bytes] = field(default_factory=list)
    end: int = 0

    def put(self, value: str, start: int, stop: int) -> None:
        """Give one value to the documents from `start` to `stop`."""
        if self.end < start:
            self.put("", self.end, start)
        if stop > self.end:
            self.number()
            if not self.run_codes or self.run_codes[-1] != self.codes[value]:
                self.run_codes.append(self.codes[value])
                self.run_ends.append(stop)
            self.run_ends[-1] = self.end = stop

    def extend(self, column: bytes, start: int, stop: int) -> None:
        """Give a value to each of those documents. The column has one on each line."""
        self.put("", start, start)
        self.waiting.append(column)
        self.end, numbered = stop, self.run_ends[-1] if self.run_ends else 0
        held = sum(map(len, self.waiting))
        most = self.size + held + (stop - numbered) * (_VALUE_BYTES + _RUN_BYTES)
        in_doubt = stop > 4 * numbered + _UNIQUE_AFTER or most > MAX_FIELD_BYTES
        if held > _WAITING_BYTES or (self.limited and in_doubt):
            self.number()

    def number(self) -> None:
        """Number the values that wait. The scan for words finds the distinct ones, far sooner."""
        if not self.waiting:
            return
        # Each value gets a last byte, so that an empty one is found too.
        found = intern(b"".join(self.waiting).replace(b"\n", b"\1\n"), _WHOLE_VALUES)
        spellings = found.spellings.tobytes().translate(_SPELLINGS).decode(errors="replace")
        values, known = spellings.split("\1\n")[:-1], len(self.codes)
        places = np.fromiter(map(self.codes.__getitem__, map(str.strip, values)), np.intc)
        codes = places[found.ids - 1]
        last = np.flatnonzero(np.diff(codes, append=-1))
        self.run_codes.frombytes(codes[last].tobytes())
        self.run_ends.frombytes((last + np.int64(self.end - len(codes) + 1)).tobytes())
        added = (len(self.codes) - known) * (_VALUE_BYTES + len(spellings) // len(values))
        self.size += added + _RUN_BYTES * len(last)
        self.waiting.clear()

    def finished(self, documents: int) -> Field:
        """Return the field. Spellings of one value become one, but for the names of files."""
        self.put("", documents, documents)
        self.number()
        keys = self.codes if self.name == "file" else map(value_key, self.codes)
        places: dict[str, int] = {}
        merged = np.array([places.setdefault(key, len(places)) for key in keys], np.int32)
        spellings = ["" if value in MISSING else value for value in self.codes]
        values = tuple(spellings[k] for k in np.unique(merged, return_index=True)[1])
        codes = merged.astype(np.min_scalar_type(len(values)))[np.asarray(self.run_codes)]
        ends = np.array(self.run_ends, np.int32 if documents < 1 << 31 else np.int64)
        return Field(self.name, values, codes, ends, self.separator)


class Ledger:
    """Builds the table of documents from the parts of a text.

    Args:
        byte_table: That of the tokenizer.
        named: The fields to keep whatever their size. None keeps all, and `GROUPING` among them all
            that group documents, within the limits.
        notes: Takes the warnings.
    """

    def __init__(self, byte_table: bytes, named: Iterable[str] | None, notes: Notes) -> None:
        self._lines, self._notes = Lines(byte_table), notes
        self._named = {*map(column_key, named or ())}
        self._others = named is None or GROUPING in self._named
        self._count = 0
        self._source: Source | None = None
        self._fields: dict[str, _Runs | None] = {}
        self._files, self._cut = _Runs("file"), set[str]()
        self._inputs: dict[tuple[str, str, tuple[str, ...]], list[int]] = {}

    def watch(self, parts: Iterable[Part]) -> Iterator[Block]:
        """Yield the parts' blocks, with the small ones of a share joined, noting the documents."""
        shares = (share for _, share in groupby(parts, lambda part: part.source.share))
        return self._lines.watch(chain.from_iterable(joined(map(self._noted, s)) for s in shares))

    def absorb(self, entries: Sequence[Entry], lines: Lines, *, goes_on: bool) -> None:
        """Take in parts that were read elsewhere. With `goes_on`, their file has been begun."""
        if goes_on and entries:
            self._source = entries[0].source
        for entry in entries:
            self._add(*entry)
        self._lines.absorb(lines)

    def documents(self) -> Documents:
        """Return the table. Ask only after the last part."""
        fields = {runs.name: runs.finished(self._count) for runs in self._fields.values() if runs}
        files = self._files.finished(self._count)
        cut = np.array([name in self._cut for name in files.values], bool)
        return Documents(fields, files, cut, self._lines.filled)

    def inputs(self, documents: Documents) -> list[Input]:
        """Return how many files were read as what. The last entry has the named fields' types."""
        named = (f for f in documents.fields.values() if column_key(f.name) in self._named)
        types = self._notes.types | {field.name: field.type for field in named}
        inputs = [Input(*how, files, lines) for how, (files, lines) in self._inputs.items()]
        return inputs[:-1] + [replace(last, fields=types) for last in inputs[-1:]]

    def _noted(self, part: Part) -> Block:
        self._add(part.source, part.block.count_ends(), part.fields)
        return part.block

    def _add(self, source: Source, documents: int, fields: FieldColumns | None) -> None:
        start, self._count = self._count, self._count + documents
        self._add_source(source, start, is_new=source is not self._source)
        self._source = source
        for name, column in fields.items() if fields and documents else ():
            if name not in source.fields and (runs := self._runs(name, source)):
                runs.extend(column, start, self._count)
                self._limit(runs)

    def _add_source(self, source: Source, start: int, *, is_new: bool) -> None:
        stop = self._count
        tally = self._inputs.setdefault((source.kind, source.unit, source.columns), [0, 0])
        tally[0] += is_new and bool(source.label)
        tally[1] += stop - start
        self._files.put(source.label, start, stop)
        if source.unit in {"line", "paragraph", "sentence"}:
            self._cut.add(source.label)
        for name, value in source.fields.items():
            if runs := self._runs(name, source, always=True):
                runs.put(value, start, stop)

    def _limit(self, runs: _Runs) -> None:
        grouping = GROUPING in self._named
        unique = grouping and len(runs.codes) > max(_UNIQUE_AFTER, 0.99 * runs.end)
        if runs.limited and (unique or runs.size > MAX_FIELD_BYTES):
            self._fields[column_key(runs.name)] = None
            if not grouping:
                self._notes.add(_TOO_LARGE, repr(runs.name))

    def _runs(self, name: str, source: Source, *, always: bool = False) -> _Runs | None:
        """Return the field of a name, which files may spell in several ways; None if not kept."""
        if (key := column_key(name)) not in self._fields:
            limited = not always and key not in self._named
            if limited and not self._others:
                return None
            if limited and len(self._fields) >= MAX_FIELDS:
                if GROUPING not in self._named:
                    self._notes.add(_TOO_LARGE, repr(name))
                return None
            self._fields[key] = _Runs(name, limited, source.separator)
        return self._fields[key]
