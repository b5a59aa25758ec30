"""Nearest neighbours among many words, by 16-bit products and a compiled scan."""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.products import RoundedColumns, RoundedRows
from eigenlex.runtime.threads import slices, thread_map

_BLOCK_WORDS = 96
_RUN = 32


def rounded_nearest(points: Array, depth: int) -> Array:
    """Return the ids of each unit row's `depth` nearest others, nearest first."""
    columns = RoundedColumns.of(points.T)

    def search(rows: slice) -> Array:
        cosines = RoundedRows.of(points[rows]).times(columns)
        np.fill_diagonal(cosines[:, rows], -np.inf)
        places = np.zeros((len(cosines), depth), np.int64)
        _largest(cosines, np.full(places.shape, -np.inf, np.float32), places)
        return places

    return np.vstack(thread_map(search, slices(len(points), _BLOCK_WORDS)))


@lean_kernel
def _largest(scores: Array, best: Array, places: Array) -> None:
    """Sort each row's largest scores into `best`. Most runs hold none, and are passed over."""
    last = best.shape[1] - 1
    for i in range(len(scores)):
        for first in range(0, scores.shape[1], _RUN):
            run, bar, above = scores[i, first : first + _RUN], best[i, last], 0
            for j in range(len(run)):
                above += run[j] > bar
            for j in range(len(run) if above else 0):
                if run[j] > best[i, last]:
                    k = last
                    while k > 0 and best[i, k - 1] < run[j]:
                        best[i, k], places[i, k] = best[i, k - 1], places[i, k - 1]
                        k -= 1
                    best[i, k], places[i, k] = run[j], first + j
