"""Two ways to turn the words around a use into a vector. Each is a sum of rows from a table.

The narrow window follows a word's sense more than its topic, so it gives the size of a change. The
wide one holds more evidence, so it gives the test and the neighbours.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.counting.index import SPARE, Index
from eigenlex.runtime.simd import LANES
from eigenlex.runtime.threads import blas_threads, matmul, slices, stream

NARROW, WIDE = 2, 10
"""How many words on each side the windows hold."""
_SMOOTHING = 1e-3
"""A context with this share of the tokens counts half (Arora, Liang and Ma 2017)."""
_SAMPLE_WORDS, _SAMPLE_USES = 5000, 24
_SATURATION = 20


class Window(NamedTuple):
    """How to sum a use. The places around it go outwards on the left, and then on the right.

    Attributes:
        firsts: The word in column c of the index, at place k, adds row `firsts[k] + c`.
        scales: The weight of each place.
        table: The rows, in panels of `LANES` dimensions: (panels, rows, `LANES`).
    """

    firsts: Array
    scales: Array
    table: Array


def plain_window(index: Index, vectors: Array, reach: int) -> Window:
    """Sum the vectors of the words within reach, centred, and with frequent words damped."""
    rows = _panels(_centred(index, vectors, _SMOOTHING))
    return Window(np.zeros(2 * reach, np.int64), np.ones(2 * reach, np.float32), rows)


def discriminating_window(index: Index, vectors: Array) -> Window:
    """Take three vectors: of the word before, of the word after, and a weighted sum of the rest.

    They are cut down to the directions in which words differ most from each other, against how
    much the uses of one word vary (Fisher's linear discriminants).
    """
    beside = _centred(index, vectors, 1.0)
    tables = (beside, beside, _centred(index, vectors, _SMOOTHING))
    offsets = _offsets(WIDE)
    parts = np.where(np.abs(offsets) > 1, 2, offsets > 0)
    scales = (np.abs(offsets) ** -0.5).astype(np.float32)

    def stacked(places: Array) -> Array:
        columns = columns_around(index, places, WIDE)
        return np.hstack(
            [_summed(columns[:, parts == k], scales[parts == k], tables[k]) for k in range(3)]
        )

    centres, within = _scatter(index, stacked)
    directions = np.split(_discriminants(centres, within), 3)
    rows = np.vstack([matmul(*pair) for pair in zip(tables, directions, strict=True)])
    return Window(parts * len(beside), scales, _panels(rows))


def columns_around(index: Index, places: Array, reach: int) -> Array:
    """Return the columns around each place; past a document's end, that of a break."""
    columns = index.text.take(places.astype(np.int64)[:, None] + _offsets(reach), mode="clip")
    ended = np.logical_or.accumulate((columns == index.contexts).reshape(-1, 2, reach), axis=2)
    return np.where(ended.reshape(columns.shape), index.contexts, columns).astype(np.int64)


def _offsets(reach: int) -> Array:
    return np.array([*range(-1, -reach - 1, -1), *range(1, reach + 1)])


def _centred(index: Index, vectors: Array, smoothing: float) -> Array:
    """Return a row for each column of the index; zeros for a break, or a word that is too rare."""
    counts = np.diff(index.starts)[: index.contexts]
    shares, unit = counts / counts.sum(), unit_rows(vectors)
    damping = smoothing / (smoothing + shares)
    rows = (unit - np.average(unit, axis=0, weights=damping * shares)) * damping[:, None]
    return np.pad(rows.astype(np.float32), ((0, SPARE + 1), (0, 0)))


def _panels(rows: Array) -> Array:
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % LANES)))
    return np.ascontiguousarray(padded.reshape(len(rows), -1, LANES).swapaxes(0, 1))


def _summed(columns: Array, scales: Array, table: Array) -> Array:
    starts = np.arange(len(columns) + 1) * len(scales)
    cells = (np.tile(scales, len(columns)), columns.ravel(), starts)
    sums: Array = csr_array(cells, shape=(len(columns), len(table))) @ table
    return sums


def _scatter(index: Index, features: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Return the mean uses of frequent words, and the covariance about them, from a sample."""
    counts = np.diff(index.starts)
    words = np.flatnonzero(counts)[:_SAMPLE_WORDS]

    def part(span: slice) -> tuple[Array, Array]:
        ids, steps = words[span, None], (np.arange(_SAMPLE_USES) + 0.5) / _SAMPLE_USES
        places = index.places[index.starts[ids] + (counts[ids] * steps).astype(np.int64)]
        uses = features(places.ravel())
        means = uses.reshape(len(ids), _SAMPLE_USES, -1).mean(axis=1)
        uses -= np.repeat(means, _SAMPLE_USES, axis=0)
        return means, uses.T @ uses

    centres, sums = zip(*stream(part, slices(len(words), 250)), strict=True)
    return np.vstack(centres), np.sum(sums, axis=0, dtype=float) / (len(words) * _SAMPLE_USES)


def _discriminants(centres: Array, within: Array) -> Array:
    with blas_threads(1):
        noises, axes = np.linalg.eigh(within)
        whitening = axes / np.sqrt(noises.clip(0) + 1e-3 * noises.mean() + 1e-12)
        whitened = (centres - centres.mean(axis=0)) @ whitening
        ratios, axes = np.linalg.eigh(whitened.T @ whitened / len(centres))
        ratios, best = ratios[::-1][:LANES].clip(0), whitening @ axes[:, ::-1][:, :LANES]
    # A direction counts by the root of its ratio, but none may drown the rest.
    scaled: Array = (best * np.sqrt(ratios / (1 + _SATURATION * ratios))).astype(np.float32)
    return scaled
