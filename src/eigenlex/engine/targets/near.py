"""The target of the near contexts: the two words on each side, each place counted apart.

That table N is not square, so what is factored is N·Nᵀ, whose eigenvectors are its singular ones.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.targets import counted
from eigenlex.engine.targets.counted import SparseMatrix, TransformedRows
from eigenlex.engine.targets.kernel import row_sums, transposed
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.counts import ArrayTable, Counts, row_blocks, stack_rows
from eigenlex.model.target import NEAR_CORE
from eigenlex.text.vocabulary import Vocabulary

SIDES = 4
TRANSFORM = Transform("pmi", 1.0, centered=True)


@dataclass(frozen=True, eq=False, repr=False)
class NearTarget:
    """N·E²·Nᵀ over the core words, E being the weights of the columns."""

    vocabulary: Vocabulary
    size: int
    dtype: np.dtype[Any]
    source: TransformedRows
    core: SparseMatrix
    transpose: SparseMatrix
    column_squares: Array
    weights: Array

    def matmat(self, block: Array) -> Array:
        """Return the core times a block."""
        return self.core @ self._to_columns(block)

    def rows(self, ids: Array) -> Array:
        """Return the dense rows of any words."""
        return (self.core @ (self.source.dense(ids) * self.column_squares).T).T

    def project(self, basis: Array, out: Array) -> None:
        """Fill `out` with the rows beyond the core times a basis."""
        self.source.project(self.size, self._to_columns(basis), out)

    def _to_columns(self, block: Array) -> Array:
        columns: Array = self.transpose @ block.astype(self.dtype, copy=False)
        columns *= self.column_squares[:, None]
        return columns


def build_near_target(counts: Counts, threshold: float, power: float) -> NearTarget:
    """Transform near counts as the wide ones are, with damping above `threshold`."""
    table = counts.near
    assert table is not None
    width = table.shape[1]
    damping = counted.damping_factors(counts, threshold)[: max(NEAR_CORE, width // SIDES)]
    size, column_damping = len(damping), np.tile(damping[: width // SIDES], SIDES)
    by_row, blocks = counted.sparse_counts(table, size, column_damping)
    columns = transposed(stack_rows(blocks), width)
    by_column = row_sums(columns, damping)
    scales = [(damping @ by_row * reciprocal(sums)).astype("f4") for sums in (by_column, by_row)]
    turned = [columns[ids[0] : ids[-1] + 1] for ids in row_blocks(ArrayTable(columns, size))]
    core = counted.sparse_target(blocks, reciprocal(by_row), scales[0], TRANSFORM)
    transpose = counted.sparse_target(turned, reciprocal(by_column), scales[1], TRANSFORM)
    squares = (counted.relative_power(column_damping * by_column, power) ** 2).astype(np.float32)
    weights = counted.relative_power(damping * by_row, power)
    source, dtype = TransformedRows(table, TRANSFORM, column_damping, scales[0]), squares.dtype
    return NearTarget(counts.vocabulary, size, dtype, source, core, transpose, squares, weights)
