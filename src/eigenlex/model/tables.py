"""Sparse tables of counts, handed out a block of rows at a time, and their stored form."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.formats.storage.folders import Draft, Stored
from eigenlex.runtime.threads import report, stream

BLOCK_ENTRIES = 1 << 19
"""About how many entries a block of rows holds: few enough to stay in the cache."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Compressed sparse rows: int64 `starts`, uint32 `columns` rising in each row, `values`.

    Counts from text are uint64; others are float64.
    """

    starts: Array
    columns: Array
    values: Array

    def __len__(self) -> int:
        return len(self.starts) - 1

    def with_values(self, values: Array) -> "Rows":
        """Return the same cells with other values."""
        return replace(self, values=values)

    def to_scipy(self, width: int) -> Any:
        """Return a `scipy.sparse.csr_array`."""
        from scipy import sparse

        return sparse.csr_array((self.values, self.columns, self.starts), (len(self), width))


def stack_rows(blocks: list[Rows]) -> Rows:
    """Join blocks of rows, one under the other."""
    lengths = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)])
    return Rows(
        np.cumsum(lengths, dtype=np.int64),
        np.concatenate([block.columns for block in blocks]),
        np.concatenate([block.values for block in blocks]),
    )


class Table(Protocol):
    """Words by contexts. Rows may be counted only when they are asked for.

    One with a faster way to its top square has `dense_core`, and one on a GPU `dense_rows`.
    """

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""

    @property
    def exact(self) -> bool:
        """Whether the values are whole numbers, in fixed point."""

    def costs(self) -> Array:
        """Estimate the work of each row, in entries."""

    def take(self, ids: Array) -> Rows:
        """Return the rows of the given int64 ids, in that order."""


def row_blocks(table: Table, start: int = 0, stop: int | None = None) -> list[Array]:
    """Divide a range of rows into blocks of ids: the unit of threading."""
    work = np.cumsum(table.costs()[start:stop] + 64) // BLOCK_ENTRIES
    edges = [0, *(np.flatnonzero(np.diff(work)) + 1), len(work)]
    return [np.arange(start + low, start + high) for low, high in pairwise(edges) if high > low]


@dataclass(frozen=True, eq=False)
class ArrayTable:
    """A table held in arrays.

    Those of a stored one stay on the disk, as `DiskArray`s of any integer width. Its whole numbers
    take 32 bits; the few that need more are listed apart, as `large` at the entries `large_at`.
    """

    rows: Rows
    width: int
    large_at: Array | None = None
    large: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return len(self.rows.starts) - 1, self.width

    @property
    def exact(self) -> bool:
        """Whether the values are whole numbers."""
        return self.rows.values.dtype.kind == "u"

    def costs(self) -> Array:
        """Return the number of entries in each row."""
        return np.diff(self.rows.starts[:])

    def take(self, ids: Array) -> Rows:
        """Return a copy of the given rows."""
        runs = np.split(ids, np.flatnonzero(np.diff(ids) != 1) + 1)
        blocks = [self._run(run[0], run[-1] + 1) if len(run) else self._run(0, 0) for run in runs]
        return blocks[0] if len(blocks) == 1 else stack_rows(blocks)

    def _run(self, start: int, stop: int) -> Rows:
        starts = self.rows.starts[start : stop + 1]
        low, high = starts[0], starts[-1]
        values = self.rows.values[low:high].astype(np.uint64 if self.exact else np.float64)
        if self.large is not None and self.large_at is not None:
            inside = slice(*np.searchsorted(self.large_at, [low, high]))
            values[self.large_at[inside] - low] = self.large[inside]
        columns = self.rows.columns[low:high]
        if columns.max(initial=0) >= self.width:  # Kernels do no bounds checks.
            where = getattr(self.rows.columns, "path", "The table")
            raise EigenlexError(f"{where} is damaged: it names a context that does not exist.")
        return Rows(starts - low, columns.astype(np.uint32), values)


def write_table(table: Table, name: str, draft: Draft) -> None:
    """Write a table block by block, so that it is never whole in memory."""
    starts = draft.growing(f"{name}_starts", np.int64)
    columns = draft.growing(f"{name}_columns", np.uint16 if table.shape[1] <= 2**16 else np.uint32)
    values = draft.growing(f"{name}_values", np.uint32 if table.exact else np.float64)
    large_at = draft.growing(f"{name}_large_at", np.int64)
    large = draft.growing(f"{name}_large", np.uint64)
    starts.append(np.zeros(1))

    def narrowed(ids: Array) -> tuple[Rows, Array, Array]:
        rows = table.take(ids)
        over = np.flatnonzero(rows.values >= 2**32) if table.exact else np.zeros(0, np.int64)
        cells = rows.columns.astype(columns.dtype), rows.values.astype(values.dtype)
        return Rows(rows.starts, *cells), over, rows.values[over]

    blocks, entries = row_blocks(table), 0
    for done, (rows, over, whole) in enumerate(stream(narrowed, blocks), 1):
        starts.append(rows.starts[1:] + entries)
        columns.append(rows.columns)
        values.append(rows.values)
        large_at.append(over + entries)
        large.append(whole)
        entries += len(rows.values)
        report(done / len(blocks))


def read_table(
    stored: Stored, name: str, shape: tuple[int, int], *, verify: bool = True
) -> ArrayTable:
    """Open a stored table; its rows are read when they are asked for."""
    starts, columns, values, large_at, large = (
        stored.array(f"{name}_{part}", verify=verify)
        for part in ("starts", "columns", "values", "large_at", "large")
    )
    stored.require(
        starts.dtype == np.int64
        and starts.shape == (shape[0] + 1,)
        and starts[0] == 0
        and (np.diff(starts) >= 0).all()
        and columns.shape == values.shape == (starts[-1],)
        and columns.dtype.kind == "u"
        and large_at.shape == large.shape,
        f"the {name} counts do not fit {shape[0]:,} words by {shape[1]:,} contexts",
    )
    parts: Any = map(unmapped, (starts, columns, values))
    return ArrayTable(Rows(*parts), shape[1], np.array(large_at), np.array(large))
