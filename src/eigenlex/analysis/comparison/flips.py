"""The sign-flipping score test (Hemerik, Goeman and Finos 2020), and the interval that agrees.

The statistic is the squared sum of the blocks' scores, less each block's product with itself. It
is an unbiased estimate of the squared distance between the groups, however rare the word. Without
a difference each score is as likely as its opposite, which gives the p-value. The same flips give
the interval its distance from zero, so it holds zero exactly when p is over 0.05.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.comparison.design import ALPHA, MIN_FREEDOM
from eigenlex.analysis.comparison.regression import Scores, freedom, satterthwaite, times
from eigenlex.arrays import Array, reciprocal
from eigenlex.runtime.threads import slices

EXCEEDANCES = 25
"""A word is done once this many flips, or more in a short list, have matched it."""
_UNSETTLED, _LEAST_Q = 10, 0.01
_FIRST_FLIPS, _AT_ONCE = 99, 4096
_LEAST_DEGREES = 2.5
"""Where so few blocks decide the statistic, no p-value can reach 0.05."""


class Distances(NamedTuple):
    """For each word, the squared distance between its groups, or NaN where it cannot be tested."""

    value: Array
    low: Array
    high: Array
    matched: Array
    tried: Array


def measure(scores: Scores, seed: int, enough: int, limit: int) -> Distances:
    """Test some words, each until `enough` flips have matched it or `limit` have been tried."""
    words, blocks = len(scores.unit), scores.values.shape[2]
    shares = times(scores.loadings, scores.basis)
    expected, rest = scores.expected, scores.rest
    degrees = satterthwaite(expected, expected * rest)
    flat = scores.values.swapaxes(1, 2).reshape(words, blocks, -1)
    own, total = np.einsum("wbd,wbd->wb", flat, flat) / rest, flat.sum(axis=1)
    square = np.square(total, dtype=float).sum(axis=1)
    observed = square - own.sum(axis=1)
    # Taking out the controls shortens the scores, and makes them lean against each other. To undo
    # the first in full would also lengthen a true difference, and with few blocks then hide it.
    stretch = rest ** (-0.5 * degrees / (degrees + 2))[:, None]
    lengths = (stretch * np.sqrt(own * reciprocal(expected)))[:, :, None]
    scaled = flat * stretch.astype(np.float32)[:, :, None]
    left, right = (
        np.concatenate([scaled, side * lengths], axis=2, dtype=np.float32)
        for side in (scores.left, scores.right)
    )
    products = left @ right.swapaxes(1, 2)
    products[:, range(blocks), range(blocks)] = 0
    testable = (freedom(expected, rest) > MIN_FREEDOM - 0.5) & (degrees > _LEAST_DEGREES)
    matched, tried, critical = flip(
        products, np.where(testable, observed, -np.inf), seed, enough, limit
    )
    # The variance grows with the distance, by how much the blocks differ along it.
    rank = reciprocal(expected.sum(axis=1))
    along = (flat @ total[:, :, None])[:, :, 0] - expected * (square * rank)[:, None]
    growth = 2 * 1.96**2 * (along**2 / rest).sum(axis=1) * reciprocal(square)
    critical, above = critical.clip(0), observed.clip(0)
    half = np.sqrt(critical**2 + growth * (2 * above + growth))
    low = np.where(observed > critical, above**2 - critical**2, 0) * reciprocal(
        above + growth + half
    )
    low = np.where(observed > critical, low, observed - critical)
    # A block's product with itself holds some of a true distance, too.
    kept = (1 - (np.square(shares).sum(axis=(1, 3)) / rest).sum(axis=1) * rank).clip(0.2)
    scale = np.where(testable, reciprocal(kept * scores.unit), np.nan)
    return Distances(observed * scale, low * scale, (above + growth + half) * scale, matched, tried)


def flip(
    products: Array, observed: Array, seed: int, enough: int, limit: int
) -> tuple[Array, Array, Array]:
    """Return how many flips matched each statistic, out of how many, and its critical value.

    That is the value which it must pass for p ≤ 0.05; a long run takes it from its start.
    """
    (words, blocks, _), rng = products.shape, np.random.default_rng(seed)
    matched, tried, critical = np.zeros(words, int), np.zeros(words, int), np.zeros(words)
    waiting, seen, done = np.arange(words), np.empty((words, 0), np.float32), 0
    while len(waiting) and done < limit:
        count = min(max(2 * done + 2, _FIRST_FLIPS), limit - done, _AT_ONCE)
        signs = rng.integers(2, size=(blocks, count), dtype=np.int8) * np.float32(2) - 1
        found, done = np.empty((len(waiting), count), np.float32), done + count
        for part in slices(len(waiting), _AT_ONCE // count):
            sums = products[waiting[part]].reshape(-1, blocks) @ signs
            np.einsum("wbn,bn->wn", sums.reshape(-1, blocks, count), signs, out=found[part])
        matched[waiting] += np.count_nonzero(found >= observed[waiting, None], axis=1)
        tried[waiting], going = done, matched[waiting] < enough
        if seen.shape[1] <= enough / ALPHA:
            seen, place = np.hstack([seen, found]), -int(ALPHA * (done + 1) + 1e-9)
            critical[waiting] = np.partition(seen, place, axis=1)[:, place]
            seen = seen[going]
        waiting = waiting[going]
    return matched, tried, critical


def settle(run: Callable[[Array, int, int], Distances], words: int) -> tuple[Distances, Array]:
    """Return the distances, with the p-values of a sequential test (Besag and Clifford 1991).

    `run` is `measure` for the words at some places. Most are done after a hundred flips. The rest
    go on until the limit on flips no longer holds their false discovery rate above 0.01.
    """
    enough = int(np.clip(50_000 // words, EXCEEDANCES, 500))
    found = run(np.arange(words), enough, limit := 100 * enough - 1)
    p, waiting = (found.matched + 1) / (found.tried + 1), np.flatnonzero(found.matched < _UNSETTLED)
    while len(waiting) and words > _LEAST_Q * len(waiting) * limit:
        limit = int(min(2 / len(waiting), 1) * words / _LEAST_Q) + 1
        again = run(waiting, _UNSETTLED, limit)
        p[waiting] = (again.matched + 1) / (again.tried + 1)
        waiting = waiting[again.matched < _UNSETTLED]
    return found, p


def q_values(p: Array) -> Array:
    """Return the false discovery rates of Benjamini and Hochberg (1995)."""
    order, q = np.argsort(-p, kind="stable"), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.maximum(q, p)
