"""The rows of words in both halves of many splits at once, times the basis of the main fit.

A half is a union of groups of the text, so each group is counted once. A cell of the table then
has a lane for each half. The product is linear, so one serves the difference of two halves.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from eigenlex.arrays import Array, reciprocal
from eigenlex.engine.fitting.draft import Projection
from eigenlex.engine.targets.kernel import row_sums, to_panels
from eigenlex.model.counts import Table, stack_rows
from eigenlex.runtime import simd
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.simd import I32, I64, LANES, helpers, intrinsic, load, prefetch, spread, store

GROUPS, SPLITS = 16, 14
"""The first halves of the splits have the lanes from 0, and the second those from `GROUPS`."""
_TILE = 5
"""So many lanes of a panel fit in the registers. Three tiles hold the splits and their mean."""
_CELLS, _RUN = 4096, 24
"""The cells that stay in the second cache together, and those whose basis is fetched together."""


class Halves:
    """One table of each group of a text, to be projected as the whole text's table was."""

    def __init__(self, tables: Sequence[Table], way: Projection, sides: Array, uses: Array) -> None:
        """`sides` is 1 where a group lies in a lane; `uses` counts each column's word by group."""
        self.tables, self.way, self.sides = tables, way, sides
        shares = uses.T @ sides * reciprocal(uses.sum(axis=0))[:, None]
        sizes = uses.sum(axis=1) @ sides / uses.sum()
        self.scales = (way.column_scales[:, None] * sizes * reciprocal(shares)).astype(np.float32)
        self.panels = to_panels(way.basis.astype(np.float32), rounded=True)
        self.empty = way.offset + way.transform.background * way.basis.sum(axis=0, dtype=float)

    def project(self, ids: Array) -> tuple[Array, Array]:
        """Return the mean vector of all halves, and half of A less B for each split and word."""
        rows, width = stack_rows([table.take(ids) for table in self.tables]), len(self.scales)
        sums = row_sums(rows, self.way.damping).reshape(len(self.tables), -1).T @ self.sides
        weights = (self.sides * reciprocal(sums)[:, None]).astype(np.float32)
        counts = rows.starts, rows.columns, rows.values.view(np.int64)
        ends, slots = np.zeros(len(ids) + 1, np.int64), np.full(width, -1)
        columns = np.empty(_CELLS + width, np.uint32)
        cells = np.empty((_CELLS + width, 2 * GROUPS), np.float32)
        out, first = np.zeros((len(ids), len(self.panels), SPLITS + 1, LANES), np.float32), 0
        while first < len(ids):
            stop = _ratios(counts, first, weights, self.scales, slots, ends, columns, cells)
            self.way.transform.excess(cells[: ends[stop]])
            _multiply(ends[first : stop + 1], columns, cells, self.panels, out[first:stop])
            first = stop
        lanes = out.transpose(2, 0, 1, 3).reshape(SPLITS + 1, len(ids), -1)[..., : len(self.empty)]
        return lanes[SPLITS] + self.empty.astype(np.float32), lanes[:SPLITS]


@lean_kernel
def _ratios(
    counts: tuple[Array, Array, Array],
    row: int,
    weights: Array,
    scales: Array,
    slots: Array,
    ends: Array,
    columns: Array,
    cells: Array,
) -> int:
    """Fill `cells` with M in every lane, for as many rows as fit; return the next row."""
    starts, contexts, values = counts
    used = ends[row] = 0
    while row < len(weights) and used <= _CELLS:
        for group in range(weights.shape[1]):
            stacked, weight = group * len(weights) + row, weights[row, group]
            for k in range(np.uint64(starts[stacked]), np.uint64(starts[stacked + 1])):
                slot = slots[contexts[k]]
                kept = np.float32(slot >= 0)
                slot = slots[contexts[k]] = slot if slot >= 0 else used
                used += slot == used
                columns[np.uint64(slot)] = contexts[k]
                _add_lanes(cells[np.uint64(slot)], kept, weight, np.float32(values[k]))
        for slot in range(np.uint64(ends[row]), np.uint64(used)):
            ahead = np.int64(slot) + 16
            coming = np.int64(columns[ahead if ahead < used else used - 1]) * 2 * GROUPS
            prefetch(scales, coming)
            prefetch(scales, coming + GROUPS)
            slots[columns[slot]] = -1
            _scale_lanes(cells[slot], scales[columns[slot]])
        row += 1
        ends[row] = used
    return row


@lean_kernel
def _multiply(ends: Array, columns: Array, cells: Array, panels: Array, out: Array) -> None:
    for k in range(np.uint64(ends[-1])):
        total = np.float32(0)
        for lane in range(2 * GROUPS):
            total += cells[k, lane]
        for lane in range(GROUPS):
            cells[k, lane] = (cells[k, lane] - cells[k, GROUPS + lane]) * np.float32(0.5)
        cells[k, SPLITS] = total * np.float32(0.5 / GROUPS)
    for k in range(len(panels)):
        for row in range(len(out)):
            for low in range(ends[row], ends[row + 1], _RUN):
                high = min(low + _RUN, ends[row + 1])
                for tile in range((SPLITS + 1) // _TILE):
                    for ahead in range(high + tile, min(high + _RUN, ends[-1]), 3):
                        place = (k * panels.shape[1] + np.int64(columns[ahead])) * (LANES // 2)
                        prefetch(panels, place)
                        prefetch(panels, place + 16)
                    lane = tile * _TILE
                    _add_tile(out[row, k, lane], panels[k], columns[low:high], cells[low, lane:])


_CELL = ir.VectorType(ir.FloatType(), 2 * GROUPS)


@intrinsic
def _add_lanes(_typing: Any, cell: Any, _kept: Any, weights: Any, _count: Any) -> Any:
    """Add `count * weights` to a cell, which is first emptied unless it is `kept`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (
            context.make_array(signature.args[k])(context, builder, args[k]).data for k in (0, 2)
        )
        kept = builder.fcmp_ordered(">", args[1], args[1].type(0))
        old = builder.select(kept, load(builder, target, _CELL), _CELL(None))
        new = builder.fmul(load(builder, source, _CELL), spread(builder, args[3], 2 * GROUPS))
        store(builder, builder.fadd(old, new), target)

    return types.void(cell, types.float32, weights, types.float32), generate


@intrinsic
def _scale_lanes(_typing: Any, cell: Any, scales: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        a, b = (array.data for array in simd.arrays_of(context, builder, signature, args))
        store(builder, builder.fmul(load(builder, a, _CELL), load(builder, b, _CELL)), a)

    return types.void(cell, scales), generate


@intrinsic
def _add_tile(_typing: Any, out: Any, panel: Any, rows: Any, cells: Any) -> Any:
    """Add `Σ cells[k, lane] * panel[rows[k]]` to `out[lane]`, for `_TILE` lanes, in registers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, table, ids, factors = simd.arrays_of(context, builder, signature, args)
        vector = ir.VectorType(ir.FloatType(), LANES)
        firsts = [load(builder, target.data, vector, lane) for lane in range(_TILE)]
        totals = [helpers.alloca_once_value(builder, first) for first in firsts]
        with helpers.for_range(builder, ids.nitems) as loop:
            row = builder.zext(builder.load(builder.gep(ids.data, [loop.index])), I64)
            words = load(builder, table.data, ir.VectorType(I32, LANES // 2), row)
            order = ir.VectorType(I32, LANES)(list(range(LANES)))
            both = builder.shuffle_vector(builder.shl(words, words.type(16)), words, order)
            values = builder.bitcast(both, vector)
            cell = builder.gep(factors.data, [builder.mul(loop.index, I64(2 * GROUPS))])
            for lane, total in enumerate(totals):
                factor = spread(builder, load(builder, cell, ir.FloatType(), lane), LANES)
                product = builder.fmul(values, factor, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for lane, total in enumerate(totals):
            store(builder, builder.load(total), target.data, lane)

    return types.void(out, panel, rows, cells), generate
