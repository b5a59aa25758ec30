"""Targets made from counts. Rows beyond the core are transformed only when they are used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.targets.kernel import multiply, row_sums, scaled, scatter, to_panels
from eigenlex.engine.targets.transforms import Transform
from eigenlex.errors import EigenlexError
from eigenlex.model.tables import ArrayTable, Rows, Table, row_blocks
from eigenlex.runtime.cluster import spread_small
from eigenlex.runtime.products import RoundedColumns, RoundedRows
from eigenlex.runtime.progress import report
from eigenlex.runtime.threads import matmul, stream, thread_map
from eigenlex.text.vocabulary import Vocabulary


def relative_power(marginals: Array, power: float) -> Array:
    """Return the weights D: each marginal over their mean, to a power."""
    weights: Array = (marginals / (marginals.mean() or 1)) ** power
    return weights


@dataclass(frozen=True, eq=False)
class TransformedRows:
    """Any row of a table as target values.

    With damping d, row sums s = C·d and their damped total Z, the ratio is M = Z·C / (s_i·s_j).

    Attributes:
        table: The counts C.
        transform: The function of M.
        damping: d, for each column.
        column_scales: Z/s for each column, in the precision of the target.
        rounded: Whether `project` may round its basis to 16 bits.
    """

    table: Table
    transform: Transform
    damping: Array
    column_scales: Array
    rounded: bool = False

    def excess(self, ids: Array) -> Rows:
        """Return some rows' values less the background."""
        rows = self.table.take(ids)
        if self.transform.needs_every_pair:
            require_every_pair(len(rows.values), len(ids) * self.table.shape[1])
        ratios = scaled(rows, reciprocal(row_sums(rows, self.damping)), self.column_scales)
        return rows.with_values(self.transform.excess(ratios))

    def dense(self, ids: Array) -> Array:
        """Return some rows' values."""
        out = np.zeros((len(ids), self.table.shape[1]), self.column_scales.dtype)
        scatter(self.excess(ids), out)
        out += self.transform.background
        return out

    def project(self, start: int, basis: Array, out: Array) -> None:
        """Fill `out` with the rows from `start` on times a basis."""
        panels = to_panels(basis, rounded=self.rounded)
        shared = _background_product(self.transform.background, basis)
        blocks = row_blocks(self.table, start)
        placed = spread_small(partial(_project_rows, self, panels, shared), blocks)
        for done, (ids, part) in enumerate(zip(blocks, placed, strict=True), 1):
            out[ids[0] - start : ids[-1] + 1 - start] = part
            report(done / len(blocks))


def _project_rows(source: TransformedRows, panels: Array, shared: Array, ids: Array) -> Array:
    part = np.empty((len(ids), len(shared)), shared.dtype)
    multiply(source.excess(ids), panels, part)
    part += shared
    return part


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Blocks of sparse rows, plus one constant in every cell.

    If `rounded`, products round the block to 16 bits.
    """

    blocks: Sequence[Rows]
    background: float
    rounded: bool = False

    def __matmul__(self, block: Array) -> Array:
        panels = to_panels(block, rounded=self.rounded)
        edges = np.cumsum([0, *map(len, self.blocks)])
        out = np.empty((edges[-1], block.shape[1]), block.dtype)

        def part(k: int) -> None:
            multiply(self.blocks[k], panels, out[edges[k] : edges[k + 1]])

        list(stream(part, range(len(self.blocks))))
        out += _background_product(self.background, block)
        return out

    def __getitem__(self, ids: Array) -> Array:
        """Return some rows of a square matrix."""
        edges = np.cumsum([0, *map(len, self.blocks)])
        out = np.full((len(ids), edges[-1]), self.background, self.blocks[0].values.dtype)
        owners = np.searchsorted(edges, ids, "right") - 1
        for start, stop in pairwise(np.flatnonzero(np.diff(owners, prepend=-1, append=-1))):
            k = owners[start]
            rows = ArrayTable(self.blocks[k], edges[-1]).take(ids[start:stop] - edges[k])
            scatter(rows.with_values(rows.values + self.background), out[start:stop])
        return out


@dataclass(frozen=True, eq=False)
class RoundedMatrix:
    """A square of 16-bit rows, plus one constant in every cell."""

    excess: RoundedRows
    background: float

    def __matmul__(self, block: Array) -> Array:
        out = self.excess @ RoundedColumns.of(block)
        out += _background_product(self.background, block)
        return out

    def __getitem__(self, ids: Array) -> Array:
        excess = self.excess
        values: Array = excess.values[ids, : len(excess)] * excess.scales[ids, None]
        values += self.background
        return values


def _background_product(background: float, block: Array) -> Array:
    """Return a row of one constant times a block."""
    product: Array = (background * block.sum(axis=0, dtype=float)).astype(block.dtype)
    return product


@dataclass(frozen=True, eq=False, repr=False)
class CountedTarget:
    """A target whose core is held, and whose other rows come from the counts."""

    vocabulary: Vocabulary
    source: TransformedRows
    core: Array | RoundedMatrix | SparseMatrix
    weights: Array | None

    def __repr__(self) -> str:
        name = self.source.transform.name
        return f"Target({name} of {len(self.vocabulary):,} words by {self.size:,})"

    @property
    def size(self) -> int:
        """The number of core words."""
        return self.source.table.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the entries."""
        return self.source.column_scales.dtype

    def unrounded(self) -> "CountedTarget | None":
        """Return the same target in full precision, or None if it has that already."""
        if not self.source.rounded:
            return None
        source = replace(self.source, rounded=False)
        blocks = thread_map(source.excess, row_blocks(source.table, 0, self.size))
        return replace(self, source=source, core=SparseMatrix(blocks, source.transform.background))

    def matmat(self, block: Array) -> Array:
        """Return the core times a block."""
        block = block.astype(self.dtype, copy=False)
        return matmul(self.core, block) if isinstance(self.core, np.ndarray) else self.core @ block

    def rows(self, ids: Array) -> Array:
        """Return the dense rows of any words."""
        ids = np.asarray(ids, np.int64)
        if ids.max(initial=0) < self.size:
            return self.core[ids]
        return self.source.dense(ids)

    def project(self, basis: Array, out: Array) -> None:
        """Fill `out` with the rows beyond the core times a basis."""
        self.source.project(self.size, basis.astype(self.dtype, copy=False), out)


def require_every_pair(seen: int, cells: int) -> None:
    """Refuse the logarithm of a table with empty cells."""
    if seen < cells:
        raise EigenlexError(
            "With epsilon 0, a pair that never occurs has a PMI of minus infinity, and these"
            " counts have such pairs. Pass a positive --epsilon, such as 0.01."
        )
