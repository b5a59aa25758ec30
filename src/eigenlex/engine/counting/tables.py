"""Tables whose rows are made on request, so that a rare word's row need never be kept.

They are counted from an index, on the processor or on a GPU, or added up from other tables.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.counting import kernel as kernels
from eigenlex.engine.counting.index import Index
from eigenlex.model.counts import Rows, Table, stack_rows
from eigenlex.model.settings import NEAR_OFFSETS, Counting, window_weights
from eigenlex.runtime.cluster import spread_small
from eigenlex.runtime.device import device_module, module_of, to_host
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.threads import report, slices

_TAKE_CELLS = 1 << 23
_COUNT = """
for (int step = -1; step <= 1; step += 2) {
    for (int k = 0; k < window; k++) {
        long long column = text[(long long)place + step * (k + 1)];
        if (column == contexts) break;
        if (column < contexts) atomicAdd(&cells[row * contexts + column], weights[k]);
    }
}
"""
_DENSE_CELLS = 1 << 18


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table counted from an index by a kernel, which looks at `reach` tokens an occurrence."""

    index: Index
    width: int
    reach: int
    kernel: Callable[..., None]
    setting: Array | int
    exact: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        """The number of words and of columns."""
        return len(self.index.starts) - 1, self.width

    def costs(self) -> Array:
        """Estimate each row's work: its entries, and the increments that make them."""
        increments = np.diff(self.index.starts) * self.reach
        return np.asarray(np.minimum(increments // 2, self.width) + increments // 32)

    def take(self, ids: Array) -> Rows:
        """Count the rows of some words."""
        index = self.index
        occurrences = index.starts[ids + 1] - index.starts[ids]
        room = np.minimum(occurrences * self.reach, self.width).sum()
        step = 1 if isinstance(self.setting, int) else 2 * int(self.setting.sum())
        scratch = kernels.new_scratch(self.width, step * int(occurrences.max(initial=0)))
        text = (index.text, index.starts, index.places)
        fill = partial(self.kernel, *text, ids, index.contexts, self.setting, scratch)
        return _filled(fill, len(ids), room)


def _filled(fill: Callable[[tuple[Array, Array, Array]], None], height: int, room: int) -> Rows:
    """Return the rows that a kernel writes, which have at most `room` entries."""
    starts = np.zeros(height + 1, np.int64)
    columns, values = np.empty(room, np.uint32), np.empty(room, np.uint64)
    fill((starts, columns, values))
    return Rows(starts, columns[: starts[-1]], values[: starts[-1]])


@dataclass(frozen=True, eq=False)
class WideTable(TextTable):
    """The table of the whole window, whose setting is the weights."""

    def dense_core(self) -> Array | None:
        """Return the top square as float32, at half the work, if that can be done."""
        return kernels.count_square(self.index, np.asarray(self.setting))


def text_tables(index: Index, counting: Counting) -> dict[str, Table]:
    """Return the `wide` table of an indexed text and, if it is asked for, the `near` one."""
    weights = window_weights(counting.window, counting.weighting)
    whole = index, index.contexts, 2 * counting.window, kernels.count_wide, weights
    wide: Table = WideTable(*whole)
    if (xp := device_module()) is not np:
        wide = CardTable(*whole, text=xp.asarray(index.text), weights=xp.asarray(weights))
    near, sides = counting.near_contexts, len(NEAR_OFFSETS)
    if near == 0:
        return {"wide": wide}
    return {"wide": wide, "near": TextTable(index, sides * near, sides, kernels.count_near, near)}


@cache
def _kernel(cupy: Any) -> Any:
    inputs = "P place, int64 row, raw T text, raw uint64 weights, int32 window, int64 contexts"
    return cupy.ElementwiseKernel(inputs, "raw uint64 cells", _COUNT, "count_wide")


@dataclass(frozen=True, eq=False, kw_only=True)
class CardTable(TextTable):
    """The table of the whole window, counted on the GPU that holds `text` and `weights`."""

    text: Array
    weights: Array

    def dense_rows(self, ids: Array) -> Array:
        """Count the rows of some words into a uint64 array on the GPU."""
        cupy, index = module_of(self.text), self.index
        cells: Array = cupy.zeros((len(ids), index.contexts), np.uint64)
        ends = cupy.asarray(np.cumsum(index.starts[ids + 1] - index.starts[ids]))
        done = 0
        for run in np.split(ids, np.flatnonzero(np.diff(ids) != 1) + 1) if len(ids) else ():
            for span in slices(index.starts[run[-1] + 1], 1 << 26, index.starts[run[0]]):
                places = cupy.asarray(index.places[span])
                rows = cupy.searchsorted(ends, cupy.arange(done, done + len(places)), "right")
                settings = (self.text, self.weights, len(self.weights), index.contexts)
                _kernel(cupy)(places, rows, *settings, cells)
                done += len(places)
        return cells

    def take(self, ids: Array) -> Rows:
        """Count the rows of some words, and bring their entries back."""
        spans = slices(max(len(ids), 1), max(1, _TAKE_CELLS // self.shape[1]))
        return stack_rows([_entries(self.dense_rows(ids[span])) for span in spans])


def _entries(cells: Array) -> Rows:
    rows, columns = cells.nonzero()
    starts = np.searchsorted(to_host(rows), np.arange(len(cells) + 1))
    return Rows(starts, to_host(columns.astype(np.uint32)), to_host(cells[rows, columns]))


@dataclass(frozen=True, eq=False)
class SummedTable:
    """Tables of whole numbers and of one shape. Their sum is exact, in any order."""

    parts: Sequence[Table]
    exact: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return self.parts[0].shape

    def costs(self) -> Array:
        """Return each row's work in all the parts."""
        return np.asarray(sum(part.costs() for part in self.parts))

    def take(self, ids: Array) -> Rows:
        """Add up some rows."""
        stacked, width = stack_rows([part.take(ids) for part in self.parts]), self.shape[1]
        if len(self.parts) == 1 or len(ids) == 0:
            return stacked
        scratch = kernels.new_scratch(width, 2**64 - 1)
        fill = partial(kernels.add_rows, stacked.starts, stacked.columns, stacked.values, scratch)
        return _filled(fill, len(ids), min(len(stacked.values), len(ids) * width))

    def dense_core(self) -> Array:
        """Return the top square as float32. On a cluster, the workers add it up."""
        size = self.shape[1]
        core, bands = np.empty((size, size), np.float32), slices(size, _DENSE_CELLS // size + 1)
        for rows, band in zip(bands, spread_small(partial(_dense_rows, self), bands), strict=True):
            core[rows] = band
            report(rows.stop / size)
        return core


def _dense_rows(table: SummedTable, rows: slice) -> Array:
    ids = np.arange(rows.start, rows.stop)
    total = np.zeros((len(ids), table.shape[1]), np.int64)
    for part in table.parts:
        cells = part.take(ids)
        _add_into(total, cells.starts, cells.columns, cells.values.view(np.int64))
    return total.astype(np.float32)


@lean_kernel
def _add_into(total: Array, starts: Array, columns: Array, values: Array) -> None:
    for row in range(len(total)):
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total[row, columns[k]] += values[k]
