"""Two ways to turn the words around a use into a vector. Each is a sum of rows from a table."""

from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.counting.index import SPARE, Index
from eigenlex.runtime.simd import LANES
from eigenlex.runtime.threads import blas_threads, inner, matmul

NEAR, WIDE, FAR_WEIGHT = 2, 10, 0.15
"""How many words on each side are near, how many count at all, and what the others weigh."""
_SMOOTHING = 1e-3
"""A context with this share of the tokens counts half (Arora, Liang and Ma 2017)."""
_WHITENING = 0.35


class Window(NamedTuple):
    """How to sum a use.

    Attributes:
        scales: The weight of each place around it: outwards on the left, and then on the right.
        table: A row for each column of the index, in panels: (panels, rows, `LANES`).
    """

    scales: Array
    table: Array


def sense_window(index: Index, vectors: Array) -> Window:
    """Weigh the nearest words most, which follow a word's sense more than its topic.

    Only the leading principal axes are kept, and they are partly evened out: otherwise the noise
    of the first few would drown the rest.
    """
    rows, counts = _centred(index, vectors), np.diff(index.starts)[: index.contexts, None]
    weighted = rows[: index.contexts] * np.sqrt(counts / counts.sum(), dtype=np.float32)
    with blas_threads(1):
        variances, axes = np.linalg.eigh(inner(weighted, weighted))
    axes *= (variances / (variances.mean() + 1e-30) + 0.05) ** -_WHITENING
    scales = np.where(np.abs(offsets(WIDE)) <= NEAR, 1, FAR_WEIGHT).astype(np.float32)
    return Window(scales, _panels(matmul(rows, axes[:, -LANES:].astype(np.float32))))


def wide_window(index: Index, vectors: Array) -> Window:
    """Weigh all words within reach alike, which gives the company that a word keeps."""
    return Window(np.ones(2 * WIDE, np.float32), _panels(_centred(index, vectors)))


def columns_around(index: Index, places: Array, reach: int) -> Array:
    """Return the columns around each place; past a document's end, that of a break."""
    columns = index.text.take(places.astype(np.int64)[:, None] + offsets(reach), mode="clip")
    ended = np.logical_or.accumulate((columns == index.contexts).reshape(-1, 2, reach), axis=2)
    return np.where(ended.reshape(columns.shape), index.contexts, columns).astype(np.int64)


def use_vectors(index: Index, places: Array, window: Window) -> Array:
    """Return the use at each of a few places, at length one."""
    around = window.table[:, columns_around(index, places, len(window.scales) // 2)]
    return unit_rows(np.hstack(list(window.scales @ around)))


def offsets(reach: int) -> Array:
    """Return the places around a use, in the order of a window's."""
    return np.array([*range(-1, -reach - 1, -1), *range(1, reach + 1)])


def _centred(index: Index, vectors: Array) -> Array:
    """Return a row for each column of the index; zeros for a break, or a word without a vector."""
    counts, unit = np.diff(index.starts)[: index.contexts], unit_rows(vectors[: index.contexts])
    damping = unit.any(axis=1) * _SMOOTHING / (_SMOOTHING + counts / counts.sum())
    rows = (unit - np.average(unit, axis=0, weights=damping * counts + 1e-30)) * damping[:, None]
    return np.pad(rows.astype(np.float32), ((0, SPARE + 1), (0, 0)))


def _panels(rows: Array) -> Array:
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % LANES)))
    return np.ascontiguousarray(padded.reshape(len(rows), -1, LANES).swapaxes(0, 1))
