"""Numbering the documents as they go by, and keeping their fields and the account of them."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.formats.files.tables import column_key
from eigenlex.runtime.jit import lean_kernel
from eigenlex.text.account import Input
from eigenlex.text.documents import Documents, Field, value_key
from eigenlex.text.field_types import MISSING
from eigenlex.text.reading.blocks import Block, joined
from eigenlex.text.reading.content import Fields
from eigenlex.text.reading.file_warnings import Notes
from eigenlex.text.reading.parts import Part, Source

MAX_FIELDS = 200
MAX_FIELD_BYTES = 1 << 26
"""Of the fields that nobody named, only so many are kept, each while it is no larger than this."""
_RUN_BYTES, _VALUE_BYTES = 12, 120
_TOO_LARGE = "The field {} is not kept, as it is too large, or one of too many."


class Entry(NamedTuple):
    """A part without its text."""

    source: Source
    documents: int
    rows: Sequence[Fields] | None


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
    codes: dict[str, int] = field(default_factory=dict)
    run_codes: "array[int]" = field(default_factory=lambda: array("i"))
    run_ends: "array[int]" = field(default_factory=lambda: array("q"))
    size: int = 0

    def put(self, value: str, start: int, stop: int) -> None:
        end = self.run_ends[-1] if self.run_ends else 0
        if end < start:
            self.put("", end, start)
        if stop <= max(start, end):
            return
        if (code := self.codes.get(value)) is None:
            code = self.codes[value] = len(self.codes)
            self.size += len(value) + _VALUE_BYTES
        if self.run_codes and self.run_codes[-1] == code:
            self.run_ends[-1] = stop
        else:
            self.run_codes.append(code)
            self.run_ends.append(stop)
            self.size += _RUN_BYTES

    def finished(self, documents: int) -> Field:
        """Return the field. Spellings of one value become one, but for the names of files."""
        self.put("", documents, documents)
        keys = self.codes if self.name == "file" else map(value_key, self.codes)
        places: dict[str, int] = {}
        merged = np.array([places.setdefault(key, len(places)) for key in keys], np.int32)
        spellings = ["" if value in MISSING else value for value in self.codes]
        values = tuple(spellings[k] for k in np.unique(merged, return_index=True)[1])
        return Field(self.name, values, merged[np.array(self.run_codes)], np.array(self.run_ends))


class Ledger:
    """Builds the table of documents from the parts of a text.

    Args:
        byte_table: That of the tokenizer.
        named: The fields to keep whatever their size; None for all, within the limits.
        notes: Takes the warnings.
    """

    def __init__(self, byte_table: bytes, named: Iterable[str] | None, notes: Notes) -> None:
        self._lines, self._notes = Lines(byte_table), notes
        self._named = None if named is None else {*map(column_key, named)}
        self._count = 0
        self._source: Source | None = None
        self._fields: dict[str, _Runs | None] = {}
        self._spelt: dict[str, _Runs | None] = {}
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
        count = self._count
        fields = {runs.name: runs.finished(count) for runs in self._fields.values() if runs}
        files = self._files.finished(count)
        cut = np.array([name in self._cut for name in files.values], bool)
        return Documents(fields, files, cut, self._lines.filled)

    def inputs(self) -> list[Input]:
        """Return how many files were read as what."""
        return [Input(*how, files, documents) for how, (files, documents) in self._inputs.items()]

    def _noted(self, part: Part) -> Block:
        self._add(part.source, part.block.count_ends(), part.rows)
        return part.block

    def _add(self, source: Source, documents: int, rows: Sequence[Fields] | None) -> None:
        start, self._count = self._count, self._count + documents
        self._add_source(source, start, is_new=source is not self._source)
        self._source = source
        if rows and self._named != set():
            self._add_rows(rows, start)

    def _add_source(self, source: Source, start: int, *, is_new: bool) -> None:
        stop = self._count
        tally = self._inputs.setdefault((source.kind, source.unit, source.columns), [0, 0])
        tally[0] += is_new and bool(source.label)
        tally[1] += stop - start
        self._files.put(source.label, start, stop)
        if source.unit in {"line", "paragraph", "sentence"}:
            self._cut.add(source.label)
        for name, value in source.fields.items():
            if runs := self._spelt.get(name) or self._runs(name, always=True):
                runs.put(value, start, stop)

    def _add_rows(self, rows: Iterable[Fields], start: int) -> None:
        for number, row in enumerate(rows, start):
            for name, value in row.items():
                if runs := self._spelt.get(name) or self._runs(name):
                    runs.put(value, number, number + 1)
        for key, runs in self._fields.items():
            if runs and runs.limited and runs.size > MAX_FIELD_BYTES:
                self._notes.add(_TOO_LARGE, repr(runs.name))
                self._fields[key] = None
                self._spelt.clear()

    def _runs(self, name: str, *, always: bool = False) -> _Runs | None:
        """Return the field of a name, which files may spell in several ways; None if not kept."""
        key = column_key(name)
        if key not in self._fields:
            if not always and self._named is not None and key not in self._named:
                return None
            if not always and len(self._fields) >= MAX_FIELDS:
                self._notes.add(_TOO_LARGE, repr(name))
                return None
            self._fields[key] = _Runs(name, limited=not always and self._named is None)
        self._spelt[name] = self._fields[key]
        return self._fields[key]
