"""Co-occurrence counts, and the sparse tables that hand them out a block of rows at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, as_written, require_whole
from eigenlex.formats.count_files import read_counts, write_counts
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.formats.storage.folders import Draft, Stored, creating, opening
from eigenlex.model.settings import Counting
from eigenlex.runtime.threads import report, stage, stream, thread_map
from eigenlex.text.corpus import Origin, origin_from_json
from eigenlex.text.vocabulary import Vocabulary, read_vocabulary, write_vocabulary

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

    def __getitem__(self, rows: slice) -> "Rows":
        starts = self.starts[rows.start : rows.stop + 1]
        cells = slice(starts[0], starts[-1])
        return Rows(starts - starts[0], self.columns[cells], self.values[cells])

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


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """How often each word occurs with each context.

    Attributes:
        vocabulary: The rows. Its first words are also the contexts.
        wide: Private. Words by contexts over the whole window; its top square is symmetric.
        near: Private. Words by near contexts, in a group for each side and distance; or None.
        unit: Private. The value that two adjacent words add to `wide`.
        counting: The settings; None for a matrix that was counted elsewhere.
        origin: The text; None for a matrix that was counted elsewhere.
        path: Where these counts are stored, if they were loaded.
    """

    vocabulary: Vocabulary
    wide: Table
    near: Table | None = None
    unit: int = 1
    counting: Counting | None = None
    origin: Origin | None = None
    path: str | None = None

    def __repr__(self) -> str:
        return f"Counts({len(self.vocabulary):,} words by {self.contexts:,} contexts)"

    @property
    def contexts(self) -> int:
        """The number of context words, which is the size of the core."""
        return self.wide.shape[1]

    @classmethod
    def from_matrix(cls, words: Vocabulary | Sequence[str], matrix: Any) -> "Counts":
        """Wrap a dense or SciPy matrix of words by their first words, with a symmetric top."""
        from scipy import sparse

        vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(list(words))
        try:
            cells = sparse.csr_array(matrix, dtype=np.float64, copy=True)
        except (TypeError, ValueError) as error:
            raise EigenlexError(f"Counts need a matrix of numbers ({error}).") from None
        cells.sum_duplicates()
        cells.eliminate_zeros()
        size = len(vocabulary)
        if cells.ndim != 2 or cells.shape[0] != size or not 0 < cells.shape[1] <= size:
            raise EigenlexError(
                f"A matrix for {size:,} words needs that many rows and no more columns;"
                f" got the shape {cells.shape}."
            )
        if not (np.isfinite(cells.data) & (cells.data > 0)).all():
            raise EigenlexError("Counts must be finite and not negative; the matrix has others.")
        core = cells[: cells.shape[1]]
        if abs(core - core.T).max() > 1e-6 * core.max():
            raise EigenlexError(
                "The matrix is not symmetric. If it holds one triangle, or one side of each window,"
                " add its transpose: `matrix + matrix.T`."
            )
        if len(vocabulary.ids) < size:
            again = next(word for k, word in enumerate(vocabulary) if vocabulary.ids[word] != k)
            raise EigenlexError(f"The word {again!r} has two rows. Add them up, or rename one.")
        rows = Rows(cells.indptr.astype(np.int64), cells.indices.astype(np.uint32), cells.data)
        return cls(vocabulary, ArrayTable(rows, cells.shape[1]))

    @classmethod
    def from_file(cls, path: StrPath) -> "Counts":
        """Read what `export` writes: TSV lines of word, word and count, or a SciPy matrix."""
        with stage("load"):
            words, matrix = read_counts(Path(path))
            try:
                counts = cls.from_matrix(words, matrix)
            except EigenlexError as error:
                raise EigenlexError(f"{path}: {as_written(error)}") from None
        return replace(counts, path=str(Path(path).absolute()))

    def export(self, path: StrPath, format: str | None = None, *, overwrite: bool = False) -> None:
        """Write words by contexts as `tsv`, or as `scipy`, the default for an .npz file."""
        with stage("export"):
            blocks = map(self._scaled, stream(self.wide.take, row_blocks(self.wide)))
            write_counts(path, self.vocabulary.words, blocks, format, overwrite=overwrite)

    def to_scipy(self) -> Any:
        """Return words by contexts as a `csr_array` in which two adjacent words count 1."""
        return self._scaled(stack_rows(thread_map(self.wide.take, row_blocks(self.wide))))

    def _scaled(self, rows: Rows) -> Any:
        return rows.with_values(rows.values / self.unit).to_scipy(self.contexts)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Store the counts as a folder, atomically."""
        fields = {
            "words": len(self.vocabulary),
            "contexts": self.contexts,
            "near_columns": self.near.shape[1] if self.near else 0,
            "unit": self.unit,
            "counting": self.counting and asdict(self.counting),
            "origin": self.origin and asdict(self.origin),
        }
        with stage("count"), creating(path, "counts", fields, overwrite=overwrite) as draft:
            write_vocabulary(self.vocabulary, draft)
            write_table(self.wide, "wide", draft)
            if self.near is not None:
                write_table(self.near, "near", draft)

    @classmethod
    def load(cls, path: StrPath) -> "Counts":
        """Open stored counts as memory maps."""
        with stage("load"), opening(path, "counts") as stored:
            fields, vocabulary = stored.manifest, read_vocabulary(stored)
            words, near = len(vocabulary), fields["near_columns"]
            stored.require(0 < fields["contexts"] <= words, "it has more contexts than words")
            require_whole("its unit", fields["unit"], 1, 2**63)
            return cls(
                vocabulary,
                read_table(stored, "wide", (words, fields["contexts"])),
                read_table(stored, "near", (words, near)) if near else None,
                fields["unit"],
                fields["counting"] and Counting(**fields["counting"]),
                origin_from_json(fields["origin"]),
                str(Path(path).absolute()),
            )


def require_counts(counts: object) -> None:
    """Refuse anything but counts, and say how to get them."""
    if not isinstance(counts, Counts):
        raise EigenlexError(
            f"Expected Counts; got {type(counts).__name__}. Make them with `eigenlex.count(text)`,"
            " `Counts.from_matrix(words, matrix)` or a model's `counts()`."
        )
