"""Each use of a word as a vector, averaged within clusters. Nothing here knows the groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlex.analysis.comparison.kernels import average_uses, gather, tally_uses
from eigenlex.analysis.comparison.means import Means, cluster_weights
from eigenlex.analysis.comparison.windows import NARROW, Window, discriminating_window, plain_window
from eigenlex.arrays import Array
from eigenlex.engine.counting.index import Index, build_index
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.corpus import Corpus

CONTEXTS = 30_000
_BATCH_USES = 20_000
_TYPICAL_WORDS, _TYPICAL_USES, _SHORTEST = 2000, 200, 0.02


@dataclass(frozen=True, eq=False)
class Uses:
    """A text with each cluster in one piece.

    Attributes:
        index: The places of each word.
        order: The clusters as they follow each other in the text, which is at random.
        ends: Where each of those ends.
        spans: The corpus's documents, in the order that they have here.
        vectors: The vectors of the words that are contexts.
        max_uses: A word that is used more often is measured on an even sample of its uses.
    """

    index: Index
    order: Array
    ends: Array
    spans: Array
    vectors: Array
    max_uses: int

    @cached_property
    def counts(self) -> Array:
        """How often each word is used."""
        return np.diff(self.index.starts)

    @cached_property
    def narrow(self) -> Window:
        """The window for the size of a change."""
        return plain_window(self.index, self.vectors, NARROW)

    @cached_property
    def wide(self) -> Window:
        """The window for the test and the neighbours."""
        return discriminating_window(self.index, self.vectors)

    @cached_property
    def typical_length(self) -> float:
        """The median squared length of a frequent word's mean use in the narrow window."""
        words = np.flatnonzero(self.counts)[:_TYPICAL_WORDS]
        lengths = self.each(words, self.narrow, Means.squared_lengths, _TYPICAL_USES)
        return max(float(np.median(lengths)), _SHORTEST) if len(lengths) else _SHORTEST

    def places(self, word: int, max_uses: int) -> tuple[Array, Array]:
        """Return the places of an even sample of a word's uses, and the cluster of each."""
        places = self.index.places[self.index.starts[word] : self.index.starts[word + 1]]
        places = places[:: len(places) // max_uses + 1]
        return places, self.order[np.searchsorted(self.ends, places, "right")]

    def spans_at(self, places: Array) -> Array:
        """Return which of the corpus's documents holds each place."""
        spans: Array = self.spans[np.searchsorted(self._document_ends, places, "right")]
        return spans

    @cached_property
    def _document_ends(self) -> Array:
        return np.flatnonzero(self.index.text == self.index.contexts)[1:]

    def batches(self, words: Array, max_uses: int | None = None) -> list[Array]:
        """Cut a list of words into pieces of like work."""
        pieces = np.cumsum(np.minimum(self.counts[words], max_uses or self.max_uses)) // _BATCH_USES
        return np.split(words, np.flatnonzero(np.diff(pieces)) + 1)

    def each(
        self,
        words: Array,
        window: Window,
        work: Callable[[Means], Array],
        max_uses: int | None = None,
    ) -> Array:
        """Do some work on the means of many words, a few at a time, and join the results."""
        batches = self.batches(words, max_uses)
        return np.concatenate(thread_map(lambda w: work(self.means(w, window, max_uses)), batches))

    def means(self, words: Array, window: Window, max_uses: int | None = None) -> Means:
        """Average each word's uses, taken at length one, within each cluster."""
        index, most = self.index, max_uses or self.max_uses
        room = int(np.minimum(self.counts[words], min(len(self.order), most)).sum())
        text = (index.starts, index.places, index.text, index.contexts, self.ends)
        starts, pieces, counts, vectors = average_uses(words, *text, *window, most, room)
        return Means(words, starts, self.order[pieces], cluster_weights(counts), vectors)

    def tally(self, labels: Array, groups: int) -> Array:
        """Count each word's uses, documents and clusters in each group: (words, groups, 3)."""
        index, own = self.index, labels[self.order]
        text = (index.places, self._document_ends, self.ends)
        return np.concatenate(
            thread_map(
                lambda s: tally_uses(index.starts[s.start : s.stop + 1], *text, own, groups),
                slices(len(self.counts), 64),
            )
        )


def find_uses(corpus: Corpus, vectors: Array, clusters: Array, max_uses: int, seed: int) -> Uses:
    """Lay out a corpus by cluster. `clusters` has one for each document, or -1 to leave it out."""
    order = np.random.default_rng(seed).permutation(clusters.max() + 1)
    kept = np.flatnonzero(clusters >= 0)
    pieces = np.argsort(order)[clusters[kept]]
    documents = kept[np.argsort(pieces, kind="stable")]
    lengths = np.bincount(pieces, np.diff(corpus.breaks)[kept], len(order)).astype(np.int64)
    ids = gather(np.asarray(corpus.ids), corpus.breaks, documents, int(lengths.sum()) + 1)
    index = build_index(ids, len(vectors), min(len(vectors), CONTEXTS))
    return Uses(index, order, np.cumsum(lengths), documents, np.array(vectors[:CONTEXTS]), max_uses)
