"""Matrix products in 16-bit integers, for steps that need only three digits.

Each row of the left factor and each column of the right one is scaled to the length `LENGTH` and
rounded. By the Cauchy-Schwarz inequality no sum can then pass 32 bits, so sums are exact. Among n
numbers, rounding moves a row by about √n / 100,000 of its length.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from eigenlex.arrays import Array
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.simd import TILE_COLUMNS, TILE_ROWS, add_tile
from eigenlex.runtime.threads import slices, stream

LENGTH = 32_760.0
_BAND = 16 * TILE_ROWS
_DEPTH = 512
"""The rows, and the pairs of columns, of the left factor that stay in the cache together."""


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return an array that starts on a cache line."""
    size = math.prod(shape)
    room = np.empty(size + 64, dtype)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + size].reshape(shape)


@dataclass(frozen=True, eq=False)
class RoundedColumns:
    """A right factor: `panels` of `TILE_COLUMNS` columns, with each two rows interleaved."""

    panels: Array
    scales: Array

    @classmethod
    def of(cls, matrix: Array) -> "RoundedColumns":
        """Round the columns of a matrix."""
        depth, width = matrix.shape
        panels = aligned_empty((-(-width // TILE_COLUMNS), (depth + 1) // 2, TILE_COLUMNS), "i4")
        scales, factors = np.zeros((2, width), np.float32)
        _round_columns(np.ascontiguousarray(matrix, np.float32), panels, scales, factors)
        return cls(panels, scales)


@dataclass(frozen=True, eq=False)
class RoundedRows:
    """A left factor: row i is `values[i] * scales[i]`.

    `values` may be wider than the matrix. After an odd number of columns comes a zero.
    """

    values: Array
    scales: Array

    @classmethod
    def of(cls, matrix: Array) -> "RoundedRows":
        """Round the rows of a matrix."""
        (rounded := cls.empty(*matrix.shape)).fill(matrix)
        return rounded

    @classmethod
    def empty(cls, height: int, width: int) -> "RoundedRows":
        """Return rows to be filled."""
        return cls(np.empty((height, width + width % 2), np.int16), np.empty(height, np.float32))

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, rows: slice) -> "RoundedRows":
        return RoundedRows(self.values[rows], self.scales[rows])

    def fill(self, matrix: Array) -> None:
        """Overwrite these rows with those of a matrix."""
        _round_rows(np.ascontiguousarray(matrix, np.float32), self.values, self.scales)

    def times(self, right: RoundedColumns, out: Array | None = None) -> Array:
        """Return the float32 product, computed on this thread."""
        assert self.values.shape[1] >= 2 * right.panels.shape[1]  # Kernels check no bounds.
        out = np.empty((len(self), len(right.scales)), np.float32) if out is None else out
        sums = aligned_empty((_BAND, len(right.panels) * TILE_COLUMNS), np.int32)
        _multiply(self.values, self.scales, right.panels, right.scales, sums, out)
        return out

    def __matmul__(self, right: RoundedColumns) -> Array:
        out = np.empty((len(self), len(right.scales)), np.float32)
        bands = slices(len(self), 5 * _BAND)
        list(stream(lambda rows: self[rows].times(right, out[rows]), bands))
        return out


@lean_kernel
def _round_rows(matrix: Array, values: Array, scales: Array) -> None:
    for i in range(len(matrix)):
        squares = np.float32(1e-36)
        for j in range(matrix.shape[1]):
            squares += matrix[i, j] * matrix[i, j]
        scales[i] = np.sqrt(squares) / LENGTH
        factor = np.float32(1) / scales[i]
        values[i, (matrix.shape[1] - 1) | 1] = 0
        for j in range(matrix.shape[1]):
            values[i, j] = np.int32(np.rint(matrix[i, j] * factor))


@lean_kernel
def _round_columns(matrix: Array, panels: Array, scales: Array, factors: Array) -> None:
    depth, width = matrix.shape
    for i in range(depth):
        for j in range(width):
            scales[j] += matrix[i, j] * matrix[i, j]
    for j in range(width):
        scales[j] = np.sqrt(scales[j] + 1e-36) / LENGTH
        factors[j] = 1 / scales[j]
    for pair in range(panels.shape[1]):
        # The last of an odd number of rows stands twice, and meets a zero the second time.
        even, odd = 2 * pair, 2 * pair + (2 * pair + 1 < depth)
        for panel in range(len(panels)):
            first = panel * TILE_COLUMNS
            for k in range(TILE_COLUMNS if first + TILE_COLUMNS < width else width - first):
                at = np.uint64(first + k)
                low = np.int32(np.rint(matrix[even, at] * factors[at]))
                high = np.int32(np.rint(matrix[odd, at] * factors[at]))
                panels[panel, pair, k] = (low & 0xFFFF) | (high << 16)


@lean_kernel
def _multiply(
    left: Array, by_row: Array, panels: Array, by_column: Array, sums: Array, out: Array
) -> None:
    for top in range(0, len(left), _BAND):
        band = left[top : top + _BAND]
        for i in range(_BAND):
            for j in range(sums.shape[1]):
                sums[i, j] = 0
        for first in range(0, panels.shape[1], _DEPTH):
            for k in range(len(panels)):
                panel = panels[k, first : first + _DEPTH]
                for row in range(0, len(band), TILE_ROWS):
                    add_tile(sums, band, panel, row, k * TILE_COLUMNS, 2 * first)
        for i in range(len(band)):
            factor = by_row[top + i]
            for j in range(len(by_column)):
                out[top + i, j] = np.float32(sums[i, j]) * factor * by_column[j]
