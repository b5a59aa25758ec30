"""Compiled loops over sparse rows."""

import numpy as np

from eigenlex.arrays import Array
from eigenlex.model.counts import Rows
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.products import aligned_empty
from eigenlex.runtime.simd import LANES, add_scaled_rows

_TINY = np.float32(1e-20).view(np.uint32)
"""Stands for zero, whose last digits would make it a subnormal number, and slow."""


def row_sums(rows: Rows, weights: Array) -> Array:
    """Return Σⱼ rows[i, j]·weights[j] for each row."""
    sums = np.empty(len(rows))
    given = None if rows.values.dtype.kind == "u" and (weights == 1).all() else weights
    _row_sums(rows.starts, rows.columns, _signed(rows.values), given, sums)
    return sums


def scaled(rows: Rows, by_row: Array, by_column: Array) -> Array:
    """Return the values times a factor for their row and one for their column, in its type."""
    out = np.empty(len(rows.values), by_column.dtype)
    _scaled(rows.starts, rows.columns, _signed(rows.values), by_row, by_column, out)
    return out


def scatter(rows: Rows, out: Array) -> None:
    """Write the values into their cells of a dense array."""
    _scatter(rows.starts, rows.columns, _signed(rows.values), out)


def transposed(rows: Rows, width: int) -> Rows:
    """Return the columns of sparse rows as rows."""
    starts = np.zeros(width + 1, np.int64)
    out = Rows(starts, np.empty_like(rows.columns), np.empty_like(rows.values))
    np.cumsum(np.bincount(rows.columns, minlength=width)[:-1], out=out.starts[2:])
    _transposed(rows.starts, rows.columns, rows.values, out.starts[1:], out.columns, out.values)
    return out


def to_panels(basis: Array, *, rounded: bool = False) -> Array:
    """Cut the columns of a basis into the contiguous, padded panels that `multiply` reads."""
    panels = aligned_empty((-(-basis.shape[1] // LANES), len(basis), LANES), basis.dtype)
    for k, panel in enumerate(panels):
        part = basis[:, k * LANES : (k + 1) * LANES]
        panel[:, : part.shape[1]], panel[:, part.shape[1] :] = part, 0
    return _halved(panels) if rounded else panels


def _halved(panels: Array) -> Array:
    """Round float32 panels to their first 16 bits, so that twice as much stays in the cache.

    A word holds a number of the left half under one of the right half. Read as a float, it is the
    latter, with the former as its last digits.
    """
    left, right = np.split(panels.view(np.uint32), 2, axis=2)
    low = (left + 0x8000) >> 16
    size = np.maximum(right & 0x7FFF_FFFF, _TINY)
    out = aligned_empty(low.shape, np.uint32)
    out[:] = ((size - low + 0x8000) & 0x7FFF_0000) | (right & 0x8000_0000) | low
    return out


def multiply(rows: Rows, panels: Array, out: Array) -> None:
    """Fill `out` with sparse rows times the panels of a basis."""
    product = np.zeros((len(rows), len(panels), LANES), out.dtype)
    _multiply(rows.starts, rows.columns, rows.values, panels, product)
    out[:] = product.reshape(len(rows), len(panels) * LANES)[:, : out.shape[1]]


def _signed(values: Array) -> Array:
    """View counts as signed, which processors turn into floats in one step."""
    return values.view(np.int64) if values.dtype == np.uint64 else values


@lean_kernel
def _row_sums(
    starts: Array, columns: Array, values: Array, weights: Array | None, sums: Array
) -> None:
    for row in range(len(sums)):
        total = 0.0
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[k] if weights is None else values[k] * weights[columns[k]]
        sums[row] = total


@lean_kernel
def _scaled(
    starts: Array, columns: Array, values: Array, by_row: Array, by_column: Array, out: Array
) -> None:
    for row in range(len(by_row)):
        factor = by_row[row]
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            out[k] = values[k] * factor * by_column[columns[k]]


@lean_kernel
def _scatter(starts: Array, columns: Array, values: Array, out: Array) -> None:
    for row in range(len(out)):
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            out[row, columns[k]] = values[k]


@lean_kernel
def _multiply(starts: Array, columns: Array, values: Array, panels: Array, out: Array) -> None:
    for k in range(len(panels)):
        for row in range(len(out)):
            low, high = starts[row], starts[row + 1]
            add_scaled_rows(out[row, k], panels[k], columns[low:high], values[low:high])


@lean_kernel
def _transposed(
    starts: Array, columns: Array, values: Array, cursors: Array, rows: Array, moved: Array
) -> None:
    """Each cursor goes from the start of its column to the end."""
    for row in range(len(starts) - 1):
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            at = np.uint64(cursors[columns[k]])
            rows[at], moved[at] = row, values[k]
            cursors[columns[k]] += 1
