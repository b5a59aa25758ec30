"""Targets made from counts. Rows beyond the core are transformed only when they are used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.targets import kernel
from eigenlex.engine.targets.transforms import Transform
from eigenlex.errors import EigenlexError
from eigenlex.model.counts import ArrayTable, Counts, Rows, Table, require_counts, row_blocks
from eigenlex.model.target import MAX_DENSE_CORE
from eigenlex.runtime.cluster import spread_small
from eigenlex.runtime.products import RoundedColumns, RoundedRows
from eigenlex.runtime.threads import matmul, report, slices, stage, stream, thread_map
from eigenlex.text.vocabulary import Vocabulary

MAX_DOUBLE_CORE = 1024
"""Counts from text get float64 up to this core, and float32 beyond; expected counts to 4,096."""
LOOSE = 0.2
"""From this tolerance on, the solver's own error is a hundred times that of 16-bit numbers."""
SPARSE = 0.2
"""Below this share of filled cells, sparse 16-bit products are quicker than dense ones."""


def relative_power(marginals: Array, power: float) -> Array:
    """Return the weights D: each marginal over their mean, to a power."""
    return np.asarray((marginals / (marginals.mean() or 1)) ** power)


@dataclass(frozen=True, eq=False)
class TransformedRows:
    """Any row of a table as target values.

    With counts C and damping d for each column, row sums s = C·d and their damped total Z, the
    ratio is M = Z·C / (s_i·s_j). `column_scales` is Z/s, in the precision of the target. If
    `rounded`, `project` may round its basis to 16 bits.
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
        by_row = reciprocal(kernel.row_sums(rows, self.damping))
        ratios = kernel.scaled(rows, by_row, self.column_scales)
        return rows.with_values(self.transform.excess(ratios))

    def dense(self, ids: Array) -> Array:
        """Return some rows' values."""
        out = np.zeros((len(ids), self.table.shape[1]), self.column_scales.dtype)
        kernel.scatter(self.excess(ids), out)
        out += self.transform.background
        return out

    def project(self, start: int, basis: Array, out: Array) -> None:
        """Fill `out` with the rows from `start` on times a basis."""
        panels = kernel.to_panels(basis, rounded=self.rounded)
        shared = _background_product(self.transform.background, basis)
        blocks = row_blocks(self.table, start)
        placed = spread_small(partial(_project_rows, self, panels, shared), blocks)
        for done, (ids, part) in enumerate(zip(blocks, placed, strict=True), 1):
            out[ids[0] - start : ids[-1] + 1 - start] = part
            report(done / len(blocks))


def _project_rows(source: TransformedRows, panels: Array, shared: Array, ids: Array) -> Array:
    part = np.empty((len(ids), len(shared)), shared.dtype)
    kernel.multiply(source.excess(ids), panels, part)
    part += shared
    return part


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Blocks of sparse rows plus a constant in every cell. `rounded` products take 16 bits."""

    blocks: Sequence[Rows]
    background: float
    rounded: bool = False

    def __matmul__(self, block: Array) -> Array:
        panels = kernel.to_panels(block, rounded=self.rounded)
        edges = np.cumsum([0, *map(len, self.blocks)])
        out = np.empty((edges[-1], block.shape[1]), block.dtype)

        def part(k: int) -> None:
            kernel.multiply(self.blocks[k], panels, out[edges[k] : edges[k + 1]])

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
            kernel.scatter(rows.with_values(rows.values + self.background), out[start:stop])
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
        values: Array = self.excess.values[ids, : len(self.excess)] * self.excess.scales[ids, None]
        values += self.background
        return values


def _background_product(background: float, block: Array) -> Array:
    """Return a row of one constant times a block."""
    return np.asarray(background * block.sum(axis=0, dtype=float), block.dtype)


@dataclass(frozen=True, eq=False, repr=False)
class CountedTarget:
    """A target whose core is held, and whose other rows come from the counts."""

    vocabulary: Vocabulary
    size: int
    dtype: np.dtype[Any]
    source: TransformedRows
    core: Array | RoundedMatrix | SparseMatrix
    weights: Array | None

    def __repr__(self) -> str:
        name = self.source.transform.name
        return f"Target({name} of {len(self.vocabulary):,} words by {self.size:,})"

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


def damping_factors(counts: Counts, threshold: float) -> Array:
    """Return min(1, √(t/f) + t/f) for each context, f being its share of the tokens.

    This is the chance that word2vec keeps a token, applied as a weight instead of a lottery.
    """
    if threshold == 0:
        return np.ones(counts.contexts)
    frequencies = counts.vocabulary.counts
    if frequencies is None:  # Counted elsewhere: the row sums stand in.
        ones, blocks = np.ones(counts.contexts), map(counts.wide.take, row_blocks(counts.wide))
        frequencies = np.concatenate([kernel.row_sums(rows, ones) for rows in blocks])
    total = counts.origin.tokens if counts.origin else frequencies.sum()
    relative = threshold * total * reciprocal(frequencies[: counts.contexts])
    return np.asarray(np.minimum(1, np.sqrt(relative) + relative))


def core_dtype(table: Table) -> np.dtype[Any]:
    """Return the precision in which a table is factored."""
    small = table.shape[1] <= MAX_DOUBLE_CORE * (1 if table.exact else 4)
    return np.dtype(np.float64 if small else np.float32)


def require_pairs(sums: Array) -> None:
    """Refuse a core whose row sums are all zero."""
    if not sums.any():
        raise EigenlexError(
            "No two frequent words share a document, so there is nothing to learn from."
            " Is there one word a line? Each line must be a whole document."
        )


def build_target(
    counts: Counts,
    transform: Transform,
    *,
    damping: float = 0,
    frequency_power: float = 0,
    tolerance: float = 0,
) -> CountedTarget:
    """Transform the ratio M of some counts, with marginals from their (damped) row sums.

    If the solver's `tolerance` is loose, a large core may be rounded to 16 bits.
    """
    require_counts(counts)
    table, size = counts.wide, counts.contexts
    dtype = core_dtype(table)
    factors = damping_factors(counts, damping)
    rounds = tolerance >= LOOSE and table.exact and dtype == np.float32
    rounds &= transform.name != "ratio"  # One large ratio would round the rest of its row to zero.
    with stage("count"):
        is_sparse = size > MAX_DENSE_CORE or (rounds and _filled_share(table) < SPARSE)
        dense = None if is_sparse else _dense_counts(table, dtype)
        if dense is None:
            sums, blocks = sparse_counts(table, size, factors)
        else:
            parts = stream(lambda r: np.einsum("ij,j->i", dense[r], factors), slices(size, 256))
            sums, blocks = np.concatenate(list(parts)), []
    require_pairs(sums)
    if transform.needs_every_pair:
        seen = sum(len(b.values) for b in blocks) if dense is None else int(np.count_nonzero(dense))
        require_every_pair(seen, size * size)
    marginals = factors * sums
    scales = marginals.sum() * reciprocal(sums)
    roots = (np.sqrt(marginals.sum()) * reciprocal(sums)).astype(dtype)
    source = TransformedRows(table, transform, factors, scales.astype(dtype), rounds)
    core: Array | RoundedMatrix | SparseMatrix
    with stage("target"):
        if dense is None:
            core = sparse_target(blocks, roots.astype(float), roots, transform, rounded=rounds)
        else:
            core = (_rounded if rounds else _dense)(dense, roots, transform)
    weights = relative_power(marginals, frequency_power) if frequency_power else None
    return CountedTarget(counts.vocabulary, size, dtype, source, core, weights)


def _filled_share(table: Table) -> float:
    """Estimate the share of the core's cells that are not zero, from one row in a hundred."""
    size = table.shape[1]
    ids = np.arange(min(50, size // 2), size, 100)
    return len(table.take(ids).values) / (len(ids) * size)


def _dense_counts(table: Table, dtype: DTypeLike) -> Array:
    if dtype == np.float32 and hasattr(table, "dense_core"):
        core: Array | None = table.dense_core()
        if core is not None:
            return core
    size = table.shape[1]
    dense = np.zeros((size, size), dtype)
    blocks = row_blocks(table, 0, size)
    thread_map(lambda ids: kernel.scatter(table.take(ids), dense[ids[0] : ids[-1] + 1]), blocks)
    return dense


def sparse_counts(table: Table, size: int, factors: Array) -> tuple[Array, list[Rows]]:
    """Return the damped sums of a table's first rows, and those rows in blocks, as float32."""

    def gather(ids: Array) -> tuple[Array, Rows]:
        rows = table.take(ids)
        kept = Rows(rows.starts, rows.columns.copy(), rows.values.astype(np.float32))
        return kernel.row_sums(rows, factors), kept

    sums, blocks = zip(*thread_map(gather, row_blocks(table, 0, size)), strict=True)
    return np.concatenate(sums), list(blocks)


def _dense(core: Array, roots: Array, transform: Transform) -> Array:
    def apply(span: slice) -> None:
        for rows in slices(span.stop, 16, span.start):  # Few enough to stay in the cache.
            core[rows] *= roots[rows, None] * roots
            transform.apply(core[rows])

    thread_map(apply, slices(len(core), 256))
    return core


def _rounded(counts: Array, roots: Array, transform: Transform) -> RoundedMatrix:
    """Round the counts into the first half of their own memory, and give the rest back."""

    def rounded(rows: slice) -> RoundedRows:
        ratios = counts[rows] * roots
        ratios *= roots[rows, None]
        return RoundedRows.of(transform.excess(ratios))

    size, used, scales = len(counts), 0, []
    for band in stream(rounded, slices(size, 32)):  # Few enough rows to stay in the cache.
        start, used = used, used + band.values.size
        counts.view(np.int16).ravel()[start:used] = band.values.ravel()
        scales.append(band.scales)
    counts.resize(used // 2, refcheck=False)  # No view of it is left.
    excess = RoundedRows(counts.view(np.int16).reshape(size, -1), np.concatenate(scales))
    return RoundedMatrix(excess, transform.background)


def sparse_target(
    blocks: list[Rows], by_row: Array, by_column: Array, transform: Transform, rounded: bool = False
) -> SparseMatrix:
    """Replace blocks of counts by a transform of their ratios, which have two factors."""
    edges = np.cumsum([0, *map(len, blocks)])

    def apply(k: int) -> None:
        ratios = kernel.scaled(blocks[k], by_row[edges[k] : edges[k + 1]], by_column)
        blocks[k] = blocks[k].with_values(transform.excess(ratios))

    thread_map(apply, range(len(blocks)))
    return SparseMatrix(blocks, transform.background, rounded)
