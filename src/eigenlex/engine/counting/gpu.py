"""Counting on a GPU: one thread for each occurrence, adding into dense rows."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.counting.index import Index
from eigenlex.model.tables import Rows, Table, stack_rows
from eigenlex.runtime.device import module_of, to_host
from eigenlex.runtime.threads import slices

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


@functools.cache
def _kernel(cupy: Any) -> Any:
    inputs = "P place, int64 row, raw T text, raw uint64 weights, int32 window, int64 contexts"
    return cupy.ElementwiseKernel(inputs, "raw uint64 cells", _COUNT, "count_wide")


@dataclass(frozen=True, eq=False)
class CardTable:
    """The wide table `host`, counted on the GPU that holds `text` and `weights`."""

    host: Table
    index: Index
    text: Array
    weights: Array
    exact: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        """The number of words and of columns."""
        return self.host.shape

    def costs(self) -> Array:
        """Estimate each row's work."""
        return self.host.costs()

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
