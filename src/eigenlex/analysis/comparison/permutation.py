"""P-values from permuting the groups' labels among the clusters that use a word.

The statistic is the unbiased spread of the groups' mean uses over its standard error. Any statistic
gives an exact test where labels fall at random. This one also stays near its level where one group
merely uses the word more often, or has longer documents.
"""

from collections.abc import Callable

import numpy as np

from eigenlex.analysis.comparison.change import MIN_CLUSTERS
from eigenlex.analysis.comparison.means import Means
from eigenlex.arrays import Array
from eigenlex.runtime.jit import kernel
from eigenlex.runtime.simd import LANES, add_scaled_rows

EXCEEDANCES = 25
"""A word is done once this many permutations, or more in a short list, have matched it."""
_UNSETTLED, _LEAST_Q = 10, 0.01
_BLOCKS, _FEWEST_BLOCKS, _MOST_BLOCKS = 128, 12, 512
_TIE = 1e-4
_LEADING, _FEW_BLOCKS, _POWER_STEPS = 0.2, 12, 8

Permuter = Callable[[Array, int, int], Array]
"""Runs `permute` for some of the words, given by their places, with its `enough` and `limit`."""


def p_values(permuter: Permuter, words: int) -> Array:
    """Return the p-values of the sequential test of Besag and Clifford (1991).

    Most words are done after a few dozen permutations. The rest go on until the limit on
    permutations no longer holds their false discovery rate above 0.01.
    """
    enough = int(np.clip(200_000 // words, EXCEEDANCES, 1000))
    p, waiting, limit = np.ones(words), np.arange(words), 100 * enough
    while True:
        matched, tried = permuter(waiting, enough, limit).T
        p[waiting] = np.where(matched == enough, matched / tried, (matched + 1) / (tried + 1))
        waiting, enough = waiting[matched < _UNSETTLED], EXCEEDANCES
        if not len(waiting) or words <= _LEAST_Q * len(waiting) * limit:
            return p
        limit = int(min(2 / len(waiting), 1) * words / _LEAST_Q) + 1


def q_values(p: Array) -> Array:
    """Return the false discovery rates of Benjamini and Hochberg (1995)."""
    order, q = np.argsort(-p, kind="stable"), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.maximum(q, p)


def permute(means: Means, labels: Array, seed: int, enough: int, limit: int) -> Array:
    """Return for each word how many permutations matched the true labels, out of how many.

    A word stops at `enough` matches or at `limit` permutations, whichever others are tested.
    """
    own, base = labels[means.clusters], np.random.SeedSequence(seed).generate_state(1, np.uint64)
    seeds = means.words.astype(np.uint64) + base
    return _permute_words(means.starts, own, means.weights, means.vectors, seeds, enough, limit)


@kernel
def _permute_words(
    starts: Array,
    labels: Array,
    weights: Array,
    vectors: Array,
    seeds: Array,
    enough: int,
    limit: int,
) -> Array:
    out = np.empty((len(seeds), 2), np.int64)
    for k in range(len(seeds)):
        rows = slice(starts[k], starts[k + 1])
        blocks, groups = _blocks(labels[rows])
        products, totals = _products(blocks, len(groups), weights[rows], vectors[rows])
        if vectors.shape[1] > 1:
            _temper(products)
        out[k] = _permute(products, totals, groups, seeds[k], enough, limit)
    return out


@kernel
def _blocks(labels: Array) -> tuple[Array, Array]:
    """Return each cluster's block, or -1, and each block's group, numbered from 0.

    A permutation costs the square of the clusters. So a frequent word's clusters, which come in
    random order, are joined within groups into blocks of one size. Those are as exchangeable as the
    clusters were, and the test stays exact. A group far larger than another is sampled.
    """
    sizes = np.bincount(labels + 1)[1:]
    sizes[sizes < MIN_CLUSTERS] = 0
    smallest = sizes[sizes > 0].min()
    size = max(1, min((sizes.sum() - 1) // _BLOCKS + 1, smallest // _FEWEST_BLOCKS))
    counts, most = sizes // size, _MOST_BLOCKS
    while np.minimum(counts, most).sum() > _MOST_BLOCKS and most > MIN_CLUSTERS:
        most -= 1
    counts = np.minimum(counts, most)
    firsts, seen = np.cumsum(counts) - counts, np.zeros(len(counts), np.int64)
    blocks = np.full(len(labels), -1)
    for u, g in enumerate(labels):
        if g >= 0 and seen[g] < counts[g] * size:
            blocks[u] = firsts[g] + seen[g] // size
            seen[g] += 1
    return blocks, np.repeat(np.arange(np.count_nonzero(counts)), counts[counts > 0])


@kernel
def _products(blocks: Array, count: int, weights: Array, vectors: Array) -> tuple[Array, Array]:
    """Return the inner products of the blocks' centred sums, below the diagonal, and weights."""
    dim = vectors.shape[1]
    sums, totals = np.zeros((count, dim), np.float32), np.zeros(count)
    for row in np.flatnonzero(blocks >= 0):
        block, weight = blocks[row], np.float32(weights[row])
        totals[block] += weight
        for j in range(dim):
            sums[block, j] += weight * vectors[row, j]
    mean = sums.sum(axis=0) / np.float32(totals.sum())
    products = np.zeros((count, count), np.float32)
    for u in range(count):
        for j in range(dim):
            sums[u, j] -= np.float32(totals[u]) * mean[j]
        for v in range(u):
            product = np.float32(0)
            for j in range(dim):
                product += sums[u, j] * sums[v, j]
            products[u, v] = product
    return products, totals


@kernel
def _temper(products: Array) -> None:
    """Hold the leading eigenvalue of the products down, so that it does not outweigh the rest.

    Clusters often differ in one way above all, such as their era. Labels that follow it by chance
    would then flag every frequent word at once, and it would hide any other difference. This step
    does not see the labels, so the test stays exact.
    """
    count, whole = len(products), products + products.T
    lengths = (whole * whole).sum(axis=1)
    vector, value = whole[lengths.argmax()].copy(), 0.0
    for _ in range(_POWER_STEPS):
        unit = vector / np.float32(np.sqrt((vector * vector).sum()) + 1e-30)
        value = 0.0
        for u in range(count):
            total = np.float32(0)
            for v in range(count):
                total += whole[u, v] * unit[v]
            vector[u] = total
            value += total * unit[u]
    # Among few clusters, a true difference needs the leading eigenvalue to stand out.
    most = np.sqrt(max(_LEADING, (_FEW_BLOCKS / count) ** 2) * max(lengths.sum() - value**2, 0))
    if value > most:
        for u in range(count):
            for v in range(u):
                products[u, v] -= (value - most) * unit[u] * unit[v]


@kernel
def _permute(
    products: Array, weights: Array, groups: Array, state: np.uint64, enough: int, limit: int
) -> tuple[int, int]:
    count, squares = len(groups), products * products
    permutations = np.empty((count, LANES), np.int32)
    for u in range(count):
        permutations[u] = groups[u]
    members = np.empty((groups[-1] + 1, count, LANES), np.float32)
    matched, tried, observed = 0, -1, 0.0
    while True:
        state = _shuffle(permutations, 1 if tried < 0 else 0, state)
        for score in _statistics(products, squares, weights, permutations, members):
            if tried < 0:  # The very first lane holds the true labels.
                observed = score - _TIE * max(1.0, abs(score))
            elif score >= observed:
                matched += 1
            tried += 1
            if matched == enough or tried == limit:
                return matched, tried


@kernel
def _shuffle(permutations: Array, first: int, state: np.uint64) -> np.uint64:
    """Shuffle each column from the `first` on, with SplitMix64 as the source of chance."""
    picks = np.empty(LANES, np.uint64)
    for u in range(len(permutations) - 1, 0, -1):
        for lane in range(LANES):
            z = state + np.uint64(lane + 1) * np.uint64(0x9E3779B97F4A7C15)
            z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            picks[lane] = ((z >> np.uint64(32)) * np.uint64(u + 1)) >> np.uint64(32)
        state += np.uint64(LANES) * np.uint64(0x9E3779B97F4A7C15)
        for lane in range(first, LANES):
            v = picks[lane]
            permutations[u, lane], permutations[v, lane] = (
                permutations[v, lane],
                permutations[u, lane],
            )
    return state


@kernel
def _statistics(
    products: Array, squares: Array, weights: Array, permutations: Array, members: Array
) -> Array:
    """Return Σ c·product / √Σ (c·product)² over pairs of blocks, for each column of labels.

    Across groups c is -1. Within a group of weight W it is W·(total - W) / (W² - Σ weight²).
    """
    groups, count = members.shape[:2]
    ids, sums = np.arange(count), np.zeros((2, groups, LANES), np.float32)
    part, rest = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    held, held_squares = np.zeros((groups, LANES)), np.zeros((groups, LANES))
    for g in range(groups):
        for u in range(count):
            for lane in range(LANES):
                members[g, u, lane] = permutations[u, lane] == g
            for lane in range(LANES):
                held[g, lane] += members[g, u, lane] * weights[u]
                held_squares[g, lane] += members[g, u, lane] * weights[u] ** 2
    everything = np.zeros(2)
    for power, matrix in enumerate((products, squares)):
        for u in range(1, count):
            row = matrix[u, :u]
            rest[:] = whole = row.sum()
            everything[power] += whole
            for g in range(groups - 1):
                part[:] = 0
                add_scaled_rows(part, members[g], ids[:u], row)
                for lane in range(LANES):
                    sums[power, g, lane] += members[g, u, lane] * part[lane]
                    rest[lane] -= part[lane]
            for lane in range(LANES):
                sums[power, groups - 1, lane] += members[groups - 1, u, lane] * rest[lane]
    scores, total = np.empty(LANES), weights.sum()
    for lane in range(LANES):
        spread, variance = -everything[0], everything[1]
        for g in range(groups):
            weight = held[g, lane]
            c = weight * (total - weight) / (weight**2 - held_squares[g, lane])
            spread += (c + 1) * sums[0, g, lane]
            variance += (c * c - 1) * sums[1, g, lane]
        scores[lane] = spread / np.sqrt(variance) if variance > 0 else 0
    return scores
