"""The sum of several tables, added up as its rows are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.counting.kernel import add_rows
from eigenlex.model.tables import Rows, Table, stack_rows
from eigenlex.runtime.cluster import spread_small
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.progress import report
from eigenlex.runtime.threads import slices

_DENSE_CELLS = 1 << 18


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
        room = min(len(stacked.values), len(ids) * width)
        starts = np.zeros(len(ids) + 1, np.int64)
        columns, values = np.empty(room, np.uint32), np.empty(room, np.uint64)
        add_rows(stacked.starts, stacked.columns, stacked.values, width, (starts, columns, values))
        return Rows(starts, columns[: starts[-1]], values[: starts[-1]])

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
