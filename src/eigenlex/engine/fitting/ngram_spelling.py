"""Pull each word toward the words that are spelt like it.

A word's pull is the sum of its n-grams' means. There are more n-grams than words, so the pulls are
made for one panel of columns at a time. If the budget has no room to keep them until their lengths
are known, they are made a second time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.fitting.place import BLOCK_ROWS, mean_direction
from eigenlex.engine.targets.kernel import empty_panels, multiply_into, transposed
from eigenlex.model.search.unseen import GRAM_SIZES, PRIOR, word_trust
from eigenlex.model.tables import Rows
from eigenlex.runtime.memory import resident_bytes
from eigenlex.runtime.progress import stage
from eigenlex.runtime.resources import current
from eigenlex.runtime.simd import LANES
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.vocabulary import Vocabulary

_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Grams:
    """The map from vectors to the sum, for each word, of the mean vectors of its n-grams.

    Attributes:
        means: N-grams by words, for the n-grams that several words hold.
        holders: Words by those n-grams, all ones.
        alone: The weight that a word gives itself through n-grams that it alone holds.
        own: The weight that it gives itself through all of them.
    """

    means: Rows
    holders: Rows
    alone: Array
    own: Array


def find_grams(words: Sequence[str], trust: Array) -> Grams:
    """Group words by n-gram. A word counts in a mean by its `trust`."""
    bits = np.uint64(len(words).bit_length())
    keys = np.sort(_keys(words, bits))
    hashes = keys >> bits
    owners = (keys - (hashes << bits)).astype(np.uint32)
    starts = np.flatnonzero(np.diff(hashes, prepend=~hashes[:1]))
    sizes, shares = np.diff(starts, append=len(keys)), trust[owners]
    shares /= np.repeat(np.add.reduceat(shares, starts) + np.float32(PRIOR), sizes)
    shared = np.repeat(sizes > 1, sizes)
    means = Rows(np.cumsum(np.append(0, sizes[sizes > 1])), owners[shared], shares[shared])
    return Grams(
        means,
        transposed(means.with_values(np.ones_like(means.values)), len(words)),
        np.bincount(owners[~shared], shares[~shared], len(words)).astype(np.float32),
        np.bincount(owners, shares, len(words)).astype(np.float32),
    )


def _keys(words: Sequence[str], bits: np.uint64) -> Array:
    """Return, for each n-gram of each word, its hash above `bits` bits that name the word."""
    text = f" {' '.join(words)} ".encode("utf-32-le", "surrogatepass")
    letters = np.frombuffer(text, "<u4").astype(np.uint64)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    # A word owns the space before it, and its letters; the space after it is the next word's.
    owners = np.repeat(np.arange(len(words), dtype=np.uint64), lengths + 1)
    room = np.repeat(np.cumsum(lengths + 1) + 1, lengths + 1) - np.arange(len(owners))
    keys, hashes = [], np.zeros(len(owners), np.uint64)
    for size in range(1, max(GRAM_SIZES) + 1):
        hashes[: len(letters[size - 1 :])] += letters[size - 1 :][: len(hashes)]
        hashes *= _ODD
        if size in GRAM_SIZES:
            keys.append((hashes >> bits << bits | owners)[room >= size])
    return np.concatenate(keys)


MIN_AGREEMENT = 0.05
"""Below this mean cosine between a word and its look-alikes, spelling says nothing of use."""
_SAMPLE = 4096


def spell(draft: Draft, *, check: bool) -> Draft:
    """Add spelling to a draft. With `check`, leave it out where it says nothing."""
    if not (weight := draft.fitting.spelling):
        return draft
    with stage("blend"):
        used = add_spelling(draft.vectors, draft.vocabulary, weight, check=check)
    return draft if used else draft.having(spelling=0.0)


def add_spelling(vectors: Array, vocabulary: Vocabulary, weight: float, *, check: bool) -> bool:
    """Add `weight` times its unit pull to each unit row, and normalise again; all in place.

    With `check`, first see whether a word's look-alikes predict it. If they do not, as with
    codes or made-up names, change nothing and return False.
    """
    trust = word_trust(vocabulary)
    grams = find_grams(vocabulary.words, trust)
    if len(grams.means) == 0:
        return False
    blocks = slices(len(vectors), 4 * BLOCK_ROWS)
    lengths = np.concatenate(thread_map(lambda rows: row_norms(vectors[rows]), blocks))
    means = empty_panels(1, len(grams.means), np.float32)[0]
    pulls = _Pulls(vectors, lengths, mean_direction(vectors, trust), grams, means)
    has_room = current().budget - resident_bytes() > means.nbytes + 3 * vectors.nbytes
    panels = empty_panels(len(pulls.spans) if has_room else 1, len(vectors), np.float32)

    sample = np.flatnonzero(np.diff(grams.holders.starts))
    sample = sample[:: 1 + len(sample) // _SAMPLE]
    squares, sampled = np.zeros(len(vectors)), []
    for panel in pulls.fill(panels):
        squares += np.concatenate(thread_map(partial(_squares, panel), blocks))
        sampled.append(panel[sample])
    if check and pulls.agreement(sample, np.hstack(sampled), trust) < MIN_AGREEMENT:
        return False

    # A row keeps its length for now, so that later panels are read as they were the first time.
    scales = (weight * lengths / np.sqrt(np.where(squares > 0, squares, 1))).astype(np.float32)

    def add(span: slice, panel: Array, rows: slice) -> None:
        vectors[rows, span] += panel[rows, : span.stop - span.start] * scales[rows, None]

    for span, panel in zip(pulls.spans, panels if has_room else pulls.fill(panels), strict=True):
        thread_map(partial(add, span, panel), blocks)
    thread_map(
        lambda r: np.divide(vectors[r], row_norms(vectors[r])[:, None], out=vectors[r]), blocks
    )
    return True


@dataclass(frozen=True, eq=False)
class _Pulls:
    """The pulls of `vectors / lengths - mean`, with room for one panel of the n-grams' means."""

    vectors: Array
    lengths: Array
    mean: Array
    grams: Grams
    means: Array

    @property
    def spans(self) -> list[slice]:
        """The columns of each panel."""
        return slices(len(self.mean), LANES)

    def fill(self, panels: Array) -> Iterator[Array]:
        """Yield the pulls of each span in turn. Too few panels are used again."""
        words = slices(len(self.vectors), 4 * BLOCK_ROWS)
        for span, panel in zip(self.spans, cycle(panels)):
            thread_map(partial(self._centre, span, panel), words)
            thread_map(partial(self._average, panel), slices(len(self.means), 4 * BLOCK_ROWS))
            thread_map(partial(self._collect, panel), words)
            yield panel

    def agreement(self, ids: Array, pulls: Array, trust: Array) -> float:
        """Return the mean cosine of some words with the part of their pulls that others give."""
        centred = unit_rows(self.vectors[ids]) - self.mean
        others = pulls[:, : len(self.mean)] - self.grams.own[ids, None] * centred
        cosines = (unit_rows(centred) * unit_rows(others)).sum(axis=1)
        return float((cosines * trust[ids]).sum() / max(trust[ids].sum(), 1e-30))

    def _centre(self, span: slice, panel: Array, rows: slice) -> None:
        part, width = panel[rows], span.stop - span.start
        np.divide(self.vectors[rows, span], self.lengths[rows, None], out=part[:, :width])
        part[:, :width] -= self.mean[span]
        part[:, width:] = 0

    def _average(self, panel: Array, rows: slice) -> None:
        self.means[rows] = 0
        multiply_into(_part(self.grams.means, rows), panel, self.means[rows])

    def _collect(self, panel: Array, rows: slice) -> None:
        panel[rows] *= self.grams.alone[rows, None]
        multiply_into(_part(self.grams.holders, rows), self.means, panel[rows])


def _squares(panel: Array, rows: slice) -> Array:
    squares: Array = np.einsum("ij,ij->i", panel[rows], panel[rows])
    return squares


def _part(rows: Rows, span: slice) -> Rows:
    return Rows(rows.starts[span.start : span.stop + 1], rows.columns, rows.values)
