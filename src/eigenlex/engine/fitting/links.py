"""Sums and products of vectors over lists of pairs, without the wait for SciPy to load."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.products import LENGTH, RoundedRows
from eigenlex.runtime.simd import prefetch

_AHEAD = 6


@dataclass(frozen=True, eq=False)
class Links:
    """A sparse matrix as a list of its cells: int64 `rows` and `columns`, float32 `weights`."""

    rows: Array
    columns: Array
    weights: Array

    def add_product(self, vectors: Array, out: Array, scale: float = 1) -> Array:
        """Add `scale` times this matrix times `vectors` to `out`, and return that."""
        weights = (scale * self.weights).astype(np.float32, copy=False)
        _add_product(self.rows, self.columns, weights, vectors, out)
        return out

    def averaging(self, prior: float) -> "Links":
        """Divide each row by its sum plus a `prior`."""
        sums = np.bincount(self.rows, self.weights) + prior
        return Links(self.rows, self.columns, (self.weights / sums[self.rows]).astype(np.float32))


def pair_cosines(left: RoundedRows, right: RoundedRows, rows: Array, others: Array) -> Array:
    """Return the cosine of `left[i]` and `right[j]` for each i of `rows` with its j of `others`."""
    cosines = np.empty(len(rows), np.float32)
    _pair_cosines(left.values, right.values, rows, others, cosines)
    return cosines


@inlined
def _fetch_ahead(vectors: Array, ids: Array, k: int) -> None:
    if k + _AHEAD < len(ids):
        for column in range(0, vectors.shape[1], 64 // vectors.itemsize):
            prefetch(vectors, ids[k + _AHEAD] * vectors.shape[1] + column)


@lean_kernel
def _add_product(rows: Array, columns: Array, weights: Array, vectors: Array, out: Array) -> None:
    for k in range(len(rows)):
        _fetch_ahead(vectors, columns, k)
        total, vector, weight = out[rows[k]], vectors[columns[k]], weights[k]
        for j in range(len(total)):
            total[j] += weight * vector[j]


@lean_kernel
def _pair_cosines(left: Array, right: Array, rows: Array, others: Array, out: Array) -> None:
    for k in range(len(rows)):
        _fetch_ahead(right, others, k)
        one, other, total = left[rows[k]], right[others[k]], np.int32(0)
        for j in range(len(one)):
            total = np.int32(total + one[j] * other[j])
        out[k] = total / LENGTH**2
