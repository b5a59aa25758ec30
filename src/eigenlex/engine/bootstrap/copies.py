"""Documents that repeat another, wholly or nearly, found by MinHash (Broder 1997).

A document's signature has the least hash of its runs of words, under each of several hashes. Two
signatures agree in about the share of runs that the documents have in common.
"""

import numpy as np
from scipy.sparse import coo_array

from eigenlex.arrays import Array
from eigenlex.formats.storage.disk_array import unmapped
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.corpus import RARE, Corpus

HASHES = 32
_BAND, _AGREEMENT = 2, 0.45
"""Documents are compared if a band of hashes agrees, and are copies if this share of all does."""
_UNSET, _PIECE_TOKENS = 0xFFFFFFFF, 1 << 20


def find_originals(corpus: Corpus) -> Array:
    """Return for each span the first that it is a copy of, which for most is itself."""
    signed = signatures(corpus)
    signed[np.diff(corpus.breaks) <= 4] = _UNSET  # Up to three words repeat by chance.
    spans, originals = np.flatnonzero(signed[:, 0] != _UNSET), np.arange(len(signed))

    def matches(band: int) -> Array:
        keys = signed[:, _BAND * band : _BAND * (band + 1)].view(np.uint64)[spans, 0]
        order = np.argsort(keys)
        starts = np.flatnonzero(np.append(True, keys[order[1:]] != keys[order[:-1]]))
        order = spans[order]
        firsts = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
        pairs = np.array([firsts, order])[:, firsts != order]
        return pairs[:, (signed[pairs[0]] == signed[pairs[1]]).mean(axis=1) >= _AGREEMENT]

    if len(spans) < 2 or not (pairs := np.hstack(thread_map(matches, range(HASHES // _BAND)))).size:
        return originals
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(signed),) * 2)
    _, firsts, families = np.unique(connected_components(graph, False)[1], True, True)
    originals = firsts[families]
    return originals


def signatures(corpus: Corpus) -> Array:
    """Return a row of hashes for each span."""
    ids, breaks = unmapped(corpus.ids), corpus.breaks
    signed = np.full((len(breaks) - 1, HASHES), _UNSET, np.uint32)
    factors = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | 1
    run = run_length(corpus)

    def sign(part: slice) -> None:
        own = breaks[part.start : part.stop + 1]
        _sign(ids[own[0] : own[-1]], own - own[0], run, factors, signed[part])

    thread_map(sign, slices(len(signed), _PIECE_TOKENS * len(signed) // int(breaks[-1] + 1) + 1))
    return signed


def run_length(corpus: Corpus) -> int:
    """Return three, or more where words are so few that long documents share runs by chance."""
    shares = np.bincount(np.minimum(corpus.ids[:100_000], len(corpus.vocabulary)))[:-1]
    collision = np.clip(np.square(shares / max(shares.sum(), 1)).sum(), 1e-6, 0.9)
    length = len(corpus.ids) / len(corpus.breaks)
    return int(np.clip(np.ceil(np.log(0.02 / length) / np.log(collision)), 3, 24))


@lean_kernel
def _sign(ids: Array, breaks: Array, run: int, factors: Array, signed: Array) -> None:
    for span in range(len(signed)):
        first, end = breaks[span] + 1, breaks[span + 1]
        size = run if end - first > run else end - first
        for start in range(first, end - size + 1):
            mixed, rare = np.uint64(0), 0
            for place in range(start, start + size):
                mixed = (mixed + np.uint64(ids[place]) + np.uint64(1)) * np.uint64(
                    0x9E3779B97F4A7C15
                )
                mixed ^= mixed >> np.uint64(32)
                rare += ids[place] == RARE
            if 2 * rare < size:  # Rare words share one id, so their runs all look alike.
                for k in range(len(factors)):
                    hashed, least = np.uint32(np.uint32(mixed) * factors[k]), signed[span, k]
                    signed[span, k] = hashed if hashed < least else least
