"""A target in dense blocks of rows, which is what a GPU is fast at.

As much of the core is held as there is room for. Other rows are made again each time they are used.
The code takes NumPy as well as CuPy, and so is tested without a GPU.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.targets import counted
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.counts import Counts, Table
from eigenlex.runtime.device import free_bytes, module_of, to_host
from eigenlex.runtime.threads import report, slices, stage
from eigenlex.text.vocabulary import Vocabulary

BLOCK_CELLS = 1 << 25
_SPARE_BYTES = 32 * BLOCK_CELLS + (1 << 30)
_SOLVER_BYTES = 12_000
"""What the solver's basis takes for each word of the core, at 300 dimensions and more."""


@dataclass(frozen=True, eq=False, repr=False)
class BlockedTarget:
    """The target of `TransformedRows`, with its arrays and the `held` first rows on a device."""

    vocabulary: Vocabulary
    size: int
    dtype: np.dtype[Any]
    table: Table
    transform: Transform
    damping: Array
    column_scales: Array
    held: Array
    weights: Array | None

    @property
    def module(self) -> Any:
        """The module of the arrays that `matmat` multiplies without a copy."""
        return module_of(self.held)

    def matmat(self, block: Array) -> Array:
        """Return the core times a block, where the block is."""
        xp = self.module
        there = xp.asarray(block, self.dtype)
        rest = (self._values(ids) @ there for ids in _blocks(self.table, len(self.held), self.size))
        product: Array = xp.concatenate([self.held @ there, *rest])
        return to_host(product) if isinstance(block, np.ndarray) else product

    def rows(self, ids: Array) -> Array:
        """Return the dense rows of any words."""
        return to_host(self._values(np.asarray(ids, np.int64)))

    def project(self, basis: Array, out: Array) -> None:
        """Fill `out` with the rows beyond the core times a basis."""
        there = self.module.asarray(basis, self.dtype)
        for ids in _blocks(self.table, self.size, len(self.vocabulary)):
            out[ids - self.size] = to_host(self._values(ids) @ there)
            report((ids[-1] + 1 - self.size) / len(out))

    def _values(self, ids: Array) -> Array:
        cells = _dense_counts(self.table, ids, self.module)
        if self.transform.needs_every_pair:
            counted.require_every_pair(int((cells > 0).sum()), cells.size)
        return self.finish(cells.astype(self.dtype), to_host(cells @ self.damping))

    def finish(self, cells: Array, sums: Array) -> Array:
        """Overwrite rows of counts, whose damped sums are given, with their values."""
        cells *= self.module.asarray(reciprocal(sums), self.dtype)[:, None]
        cells *= self.column_scales
        return self.transform.apply(cells)


def build_blocked_target(
    counts: Counts, transform: Transform, xp: Any, *, damping: float, frequency_power: float
) -> BlockedTarget:
    """Build what `build_target` does, with the arrays of the module `xp`."""
    table, size, dtype = counts.wide, counts.contexts, counted.core_dtype(counts.wide)
    factors = counted.damping_factors(counts, damping)
    room = (free_bytes(xp) - _SPARE_BYTES) // size - _SOLVER_BYTES
    held = xp.empty((min(size, max(room // dtype.itemsize, 0)), size), dtype)
    sums, there, seen = np.empty(size), xp.asarray(factors), 0
    with stage("count"):
        for ids in _blocks(table, 0, size):
            cells, kept = _dense_counts(table, ids, xp), held[ids[0] : ids[-1] + 1]
            sums[ids], kept[:] = to_host(cells @ there), cells[: len(kept)]
            seen += int((cells > 0).sum()) if transform.needs_every_pair else 0
            report((ids[-1] + 1) / size)
    counted.require_pairs(sums)
    if transform.needs_every_pair:
        counted.require_every_pair(seen, size * size)
    marginals = factors * sums
    scales = xp.asarray(marginals.sum() * reciprocal(sums), dtype)
    weights = counted.relative_power(marginals, frequency_power) if frequency_power else None
    words = counts.vocabulary
    target = BlockedTarget(words, size, dtype, table, transform, there, scales, held, weights)
    with stage("target"):
        for ids in _blocks(table, 0, len(held)):
            target.finish(held[ids[0] : ids[-1] + 1], sums[ids])
    return target


def _blocks(table: Table, start: int, stop: int) -> Iterator[Array]:
    for span in slices(stop, max(1, BLOCK_CELLS // table.shape[1]), start):
        yield np.arange(span.start, span.stop)


def _dense_counts(table: Table, ids: Array, xp: Any) -> Array:
    if hasattr(table, "dense_rows"):
        return cast(Array, table.dense_rows(ids)).astype(np.float64)
    rows = table.take(ids)
    cells: Array = xp.zeros((len(ids), table.shape[1]))
    lines = np.repeat(np.arange(len(ids), dtype=np.int32), np.diff(rows.starts))
    cells[xp.asarray(lines), xp.asarray(rows.columns)] = xp.asarray(rows.values)
    return cells
