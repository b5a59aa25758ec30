"""Counts to a target: marginals, damping, and the core."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.targets.counted import (
    CountedTarget,
    RoundedMatrix,
    SparseMatrix,
    TransformedRows,
    relative_power,
    require_every_pair,
)
from eigenlex.engine.targets.kernel import dense_row_sums, row_sums, scaled, scatter
from eigenlex.engine.targets.transforms import Transform
from eigenlex.errors import EigenlexError
from eigenlex.model.counts import Counts, require_counts
from eigenlex.model.tables import Rows, SymmetricCounter, Table, row_blocks
from eigenlex.model.target import MAX_DENSE_CORE
from eigenlex.runtime.products import RoundedRows
from eigenlex.runtime.progress import stage
from eigenlex.runtime.threads import slices, thread_map

MAX_DOUBLE_CORE = 1024
"""Counts from text get float64 up to this core, and float32 beyond; expected counts to 4,096."""
LOOSE = 0.2
"""From this tolerance on, the solver's own error is a hundred times that of 16-bit numbers."""
SPARSE = 0.2
"""Below this share of filled cells, sparse 16-bit products are quicker than dense ones."""


def damping_factors(counts: Counts, threshold: float) -> Array:
    """Return min(1, √(t/f) + t/f) for each context, f being its share of the tokens.

    This is the chance that word2vec keeps a token, applied as a weight instead of a lottery.
    """
    if threshold == 0:
        return np.ones(counts.contexts)
    frequencies = counts.vocabulary.counts
    if frequencies is None:  # Counted elsewhere: the row sums stand in.
        ones = np.ones(counts.contexts)
        blocks = row_blocks(counts.wide)
        frequencies = np.concatenate([row_sums(counts.wide.take(ids), ones) for ids in blocks])
    total = counts.origin.tokens if counts.origin else frequencies.sum()
    relative = threshold * total * reciprocal(frequencies[: counts.contexts])
    factors: Array = np.minimum(1, np.sqrt(relative) + relative)
    return factors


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
    # One large ratio would round the rest of its row to zero.
    rounds = (
        tolerance >= LOOSE and table.exact and dtype == np.float32 and transform.name != "ratio"
    )
    with stage("count"):
        is_sparse = size > MAX_DENSE_CORE or (rounds and _filled_share(table) < SPARSE)
        dense = None if is_sparse else _dense_counts(table, dtype)
        if dense is None:
            sums, blocks = _sparse_counts(table, factors)
        else:
            parts = thread_map(lambda rows: dense_row_sums(dense[rows], factors), slices(size, 256))
            sums, blocks = np.concatenate(parts), []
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
            core = _sparse(blocks, roots, transform, rounded=rounds)
        else:
            core = (_rounded if rounds else _dense)(dense, roots, transform)
    weights = relative_power(marginals, frequency_power) if frequency_power else None
    return CountedTarget(counts.vocabulary, source, core, weights)


def _filled_share(table: Table) -> float:
    """Estimate the share of the core's cells that are not zero, from one row in a hundred."""
    size = table.shape[1]
    ids = np.arange(min(50, size // 2), size, 100)
    return len(table.take(ids).values) / (len(ids) * size)


def _dense_counts(table: Table, dtype: DTypeLike) -> Array:
    if dtype == np.float32 and isinstance(table, SymmetricCounter):
        core = table.dense_core()
        if core is not None:
            return core
    size = table.shape[1]
    dense = np.zeros((size, size), dtype)
    blocks = row_blocks(table, 0, size)
    thread_map(lambda ids: scatter(table.take(ids), dense[ids[0] : ids[-1] + 1]), blocks)
    return dense


def _sparse_counts(table: Table, factors: Array) -> tuple[Array, list[Rows]]:
    """Return the row sums of the core, and its blocks of rows."""

    def gather(ids: Array) -> tuple[Array, Rows]:
        rows = table.take(ids)
        kept = Rows(rows.starts, rows.columns.copy(), rows.values.astype(np.float32))
        return row_sums(rows, factors), kept

    sums, blocks = zip(*thread_map(gather, row_blocks(table, 0, len(factors))), strict=True)
    return np.concatenate(sums), list(blocks)


def _dense(core: Array, roots: Array, transform: Transform) -> Array:
    def apply(span: slice) -> None:
        for rows in slices(span.stop, 16, span.start):  # Few enough to stay in the cache.
            core[rows] *= roots[rows, None] * roots
            transform.apply(core[rows])

    thread_map(apply, slices(len(core), 256))
    return core


def _rounded(counts: Array, roots: Array, transform: Transform) -> RoundedMatrix:
    """Round each row into the first half of its own memory, since fresh pages are slow."""
    excess = RoundedRows(counts.view(np.int16), np.empty(len(counts), np.float32))

    def apply(span: slice) -> None:
        for rows in slices(span.stop, 16, span.start):
            ratios = counts[rows] * roots
            ratios *= roots[rows, None]
            excess[rows].fill(transform.excess(ratios))

    thread_map(apply, slices(len(counts), 256))
    return RoundedMatrix(excess, transform.background)


def _sparse(
    blocks: list[Rows], roots: Array, transform: Transform, *, rounded: bool
) -> SparseMatrix:
    edges = np.cumsum([0, *map(len, blocks)])

    def apply(k: int) -> None:
        ratios = scaled(blocks[k], roots[edges[k] : edges[k + 1]].astype(float), roots)
        blocks[k] = blocks[k].with_values(transform.excess(ratios))

    thread_map(apply, range(len(blocks)))
    return SparseMatrix(blocks, transform.background, rounded)
