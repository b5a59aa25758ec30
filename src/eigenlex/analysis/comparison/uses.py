"""Each use of a word as a vector, averaged within the cells of a design."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.comparison.design import BLOCKS, MIN_CLUSTERS, Design
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.counting.index import SPARE, Index, build_index
from eigenlex.runtime.jit import inlined, lean_kernel
from eigenlex.runtime.simd import LANES, add_scaled_rows, prefetch
from eigenlex.runtime.threads import gram_axes, matmul, slices, thread_map
from eigenlex.text.corpus import BREAK, Corpus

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
    variances, axes = gram_axes(weighted)
    axes *= (variances / (variances.mean() + 1e-30) + 0.05) ** -_WHITENING
    scales = np.where(np.abs(offsets(WIDE)) <= NEAR, 1, FAR_WEIGHT).astype(np.float32)
    return Window(scales, _panels(matmul(rows, axes[:, LANES - 1 :: -1].astype(np.float32))))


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


CONTEXTS = 30_000
USES, DOCUMENTS, CLUSTERS, CELLS = range(4)
_USES_IN_GROUP, _MOST_USES = 5000, 640_000
_BATCH_ROWS, _AHEAD = 12_000, 8


class Means(NamedTuple):
    """The mean use of some words in each cell that has one, padded with rows of no uses.

    Attributes:
        cells: Each row's cell: (words, rows).
        counts: Its number of uses.
        vectors: Its mean use: (words, rows, dimensions).
    """

    words: Array
    cells: Array
    counts: Array
    vectors: Array


def pooled(means: Means) -> tuple[Array]:
    """Return each word's mean use, whatever the design."""
    weights = np.sqrt(means.counts, dtype=np.float32)[:, None]
    return ((weights @ means.vectors)[:, 0] / weights.sum(axis=2),)


class Uses:
    """The documents of a design, laid out with each cell in one piece.

    Attributes:
        spans: The corpus's documents, in the order that they have here.
        document_ends: Where each of those ends, as `ends` says for each cell.
        index: The places of each word, whose numbers are its `counts`.
        max_uses: A word that is used more often is measured on an even sample of its uses.
        tallies: Each word's `USES`, `DOCUMENTS`, `CLUSTERS` and `CELLS` in each group.
        counted: For each word and group, whether enough of the group's clusters use the word.
    """

    def __init__(self, corpus: Corpus, design: Design) -> None:
        kept, words = np.flatnonzero(design.cells >= 0), len(corpus.vocabulary)
        self.design, self.spans = design, kept[np.argsort(design.cells[kept], kind="stable")]
        self.document_ends = np.cumsum(np.diff(corpus.breaks)[self.spans])
        self.ends = self.document_ends[np.cumsum(np.bincount(design.cells[kept])) - 1]
        ids = np.full(self.ends[-1] + 1, BREAK, np.uint32)
        _gather(np.asarray(corpus.ids), corpus.breaks, self.spans, ids)
        self.index = index = build_index(ids, words, min(words, CONTEXTS))
        self.counts = np.diff(index.starts)
        # The sample is so thick that the smallest group keeps thousands of a word's uses.
        tokens = [max(group.tokens, 1) for group in design.groups]
        doublings: int = round(np.log2(sum(tokens) / min(tokens)))
        self.max_uses = min(_USES_IN_GROUP << doublings, _MOST_USES)
        self.tallies = np.zeros((words, len(design.groups), 4), np.int64)
        text = (index.places, self.document_ends, self.ends, design.labels, design.clusters)

        def tally(span: slice) -> None:
            seen = np.empty(len(design.groups), np.int64)
            _tally(index.starts[span.start : span.stop + 1], *text, seen, self.tallies[span])

        thread_map(tally, slices(words, 256))
        self.counted = self.tallies[:, :, CLUSTERS] >= MIN_CLUSTERS

    def places(self, word: int, max_uses: int) -> tuple[Array, Array]:
        """Return the places of an even sample of a word's uses, and the cell of each."""
        places = self.index.places[self.index.starts[word] : self.index.starts[word + 1]]
        places = places[:: len(places) // max_uses + 1]
        return places, np.searchsorted(self.ends, places, "right")

    def each(
        self,
        words: Array,
        window: Window,
        work: Callable[[Means], tuple[Array, ...]],
        max_uses: int | None = None,
    ) -> list[Array]:
        """Do some work on the means of many words, a few of like size at a time, and join it."""
        most, design = max_uses or self.max_uses, self.design
        sizes, cuts = self._rows(words, most), [0]
        order = np.argsort(-sizes, kind="stable")
        columns = sum(term.table.shape[1] for term in design.nuisance)
        fixed = BLOCKS * design.predictor.table.shape[1] + columns**2 // LANES
        while cuts[-1] < len(words):
            rows = sizes[order[cuts[-1]]] * (1 + columns // 16) + fixed
            cuts.append(cuts[-1] + _BATCH_ROWS // rows + 1)
        batches = np.split(words[order], cuts[1:-1])
        parts = thread_map(lambda batch: work(self.means(batch, window, most)), batches)
        return [np.concatenate(part)[np.argsort(order)] for part in zip(*parts, strict=True)]

    def means(self, words: Array, window: Window, max_uses: int) -> Means:
        """Average each word's uses, taken at length one, within each cell."""
        index, shape = self.index, (len(words), self._rows(words, max_uses).max(initial=1))
        vectors = np.zeros((*shape, len(window.table) * LANES), np.float32)
        means = Means(words, np.zeros(shape, np.int64), np.zeros(shape), vectors)
        text = (index.starts, index.places, index.text, self.ends)
        spare = np.zeros(vectors.shape[2], np.float32), np.empty(len(window.scales), np.int64)
        _average(index.contexts, max_uses, *means, *text, *window, *spare)
        return means

    def _rows(self, words: Array, max_uses: int) -> Array:
        counts = self.counts[words]
        sampled = -(-counts // (counts // max_uses + 1))
        rows: Array = np.minimum(self.tallies[words, :, CELLS].sum(axis=1), sampled)
        return rows


@lean_kernel
def _gather(ids: Array, breaks: Array, spans: Array, gathered: Array) -> None:
    end = 0
    for span in spans:
        for place in range(breaks[span], breaks[span + 1]):
            gathered[end] = ids[place]
            end += 1


@inlined
def _piece_at(ends: Array, place: np.int64, piece: np.int64) -> np.int64:
    """Return the piece of the text that holds a place, searching on from an earlier one."""
    step = 1
    while piece + step <= len(ends) and ends[piece + step - 1] <= place:
        piece += step
        step *= 2
    while step > 1:
        step //= 2
        piece += step * (piece + step <= len(ends) and ends[piece + step - 1] <= place)
    return piece


@lean_kernel
def _tally(
    starts: Array,
    places: Array,
    document_ends: Array,
    ends: Array,
    labels: Array,
    clusters: Array,
    seen: Array,
    tallies: Array,
) -> None:
    for k in range(len(tallies)):
        cell, document = np.int64(0), np.int64(0)
        for g in range(len(seen)):
            seen[g] = -1
        for i in range(starts[k], starts[k + 1]):
            place = np.int64(places[i])
            if i == starts[k] or place >= document_ends[document]:
                if i == starts[k] or place >= ends[cell]:
                    cell = _piece_at(ends, place, cell)
                    tallies[k, labels[cell], CELLS] += 1
                    tallies[k, labels[cell], CLUSTERS] += seen[labels[cell]] != clusters[cell]
                    seen[labels[cell]] = clusters[cell]
                document = _piece_at(document_ends, place, document)
                tallies[k, labels[cell], DOCUMENTS] += 1
            tallies[k, labels[cell], USES] += 1


@lean_kernel
def _average(
    stop: int,
    max_uses: int,
    words: Array,
    cells: Array,
    counts: Array,
    vectors: Array,
    starts: Array,
    places: Array,
    text: Array,
    ends: Array,
    scales: Array,
    table: Array,
    use: Array,
    rows: Array,
) -> None:
    reach = len(rows) // 2
    for k in range(len(words)):
        first, end = starts[words[k]], starts[words[k] + 1]
        cell, row, stride = np.int64(0), -1, (end - first) // max_uses + 1
        for i in range(first, end, stride):
            if i + _AHEAD * stride < end:
                prefetch(text, np.int64(places[i + _AHEAD * stride]))
            place = np.int64(places[i])
            if i == first or place >= ends[cell]:
                cell, row = _piece_at(ends, place, cell), row + 1
                cells[k, row] = cell
            for side in range(2):
                column = -1
                for step in range(reach):
                    if column != stop:
                        column = text[np.uint64(place + (2 * side - 1) * (step + 1))]
                    rows[side * reach + step] = column
            for panel in range(len(table)):
                add_scaled_rows(use[panel * LANES :], table[panel], rows, scales)
            square, mean = np.float32(1e-20), vectors[k, row]
            for j in range(len(use)):
                square += use[j] * use[j]
            counts[k, row] += 1
            scale, share = np.float32(1 / math.sqrt(square)), np.float32(1 / counts[k, row])
            for j in range(len(use)):
                mean[j] += share * (scale * use[j] - mean[j])
                use[j] = 0
