"""How additive the rows of a relation are, free of counting noise.

A pair (a, b) has the offset o = T[b] - T[a], a vector over all contexts. An analogy is additive
when its two pairs have the same offset. Everything here works on offsets, never on answers.

Rows of the target come from all the data and from each half of it. The halves have independent
counting noise, so the product of something from one half with the same thing from the other
measures its signal alone.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from eigenlex.arrays import Array, reciprocal, unit_rows
from eigenlex.engine.counting.count import count_corpus
from eigenlex.engine.targets.counted import CountedTarget
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.counts import Counts, Table
from eigenlex.model.settings import window_weights
from eigenlex.model.target import Target
from eigenlex.text.corpus import Corpus

PASSAGE = 10_000
"""A long document, which may be the only one, is split into passages of this many tokens."""
_LOG_EVENTS = np.linspace(-16, 16, 2049)
"""The grid of log expected occurrences on which the bias of an estimated cell is tabulated."""
_SUMMED_EVENTS = 160
MIN_RELIABILITY = 0.02
"""Offsets whose halves correlate less than this are taken for noise, however many there are."""
_SHUFFLES = 20_000


class SplitRows(NamedTuple):
    """Rows of shape (n, contexts), from the `whole` data and from its two halves."""

    whole: Array
    first: Array
    second: Array

    def differences(self, pairs: Array) -> "SplitRows":
        """Return row b less row a for each pair (a, b) of row numbers."""
        return SplitRows(*(rows[pairs[:, 1]] - rows[pairs[:, 0]] for rows in self))


class Halves:
    """Hands out rows of a target, with the columns weighted as they are in the fit.

    `half` has the counts around half of the text; without it, each cell is divided at random.
    `method` is then `documents` or `counts`; or `none`, if the counts are not whole numbers.
    """

    def __init__(self, counts: Counts, target: Target, half: Table | None, seed: int) -> None:
        assert isinstance(target, CountedTarget)
        self.counts, self.target, self.half, self.seed = counts, target, half, seed
        self.method = "counts" if half is None else "documents"
        if half is None and not counts.wide.exact:
            values = counts.wide.take(np.arange(min(counts.contexts, 256))).values
            self.method = "counts" if (values == np.rint(values)).all() else "none"
        weights = np.ones(target.size) if target.weights is None else target.weights
        self.weights = weights.astype(target.dtype)
        self._events = np.full(1, float(counts.unit))  # What one occurrence can add to its cell.
        if counting := counts.counting:
            self._events = window_weights(counting.window, counting.weighting).astype(float)
        self._bias = chance_bias(target.source.transform, self._events).astype(target.dtype)

    def fitted(self, ids: Array) -> Array:
        """Return the rows of some words as the fit saw them, with their noise and its bias."""
        return np.asarray(self.target.rows(ids) * self.weights)

    def rows(self, ids: Array) -> SplitRows:
        """Return the rows of some words."""
        whole = _dense(self.counts.wide, ids)
        if self.method == "none":
            return SplitRows(*[self._transformed(whole)] * 3)
        first = self._thinned(whole, ids) if self.half is None else _dense(self.half, ids)
        if self.target.source.transform.needs_every_pair:
            first = first.clip(0.05 * whole, 0.95 * whole)
        return SplitRows(*map(self._transformed, (whole, first, whole - first)))

    def _transformed(self, cells: Array) -> Array:
        source, dtype = self.target.source, self.target.dtype
        sums = cells @ source.damping
        ratios = (cells * reciprocal(sums)[:, None]).astype(dtype) * source.column_scales
        values = source.transform.apply(ratios)
        if self.method != "none":
            # Where on the grid each cell would be, if its word and context were independent.
            step, tiny = _LOG_EVENTS[1] - _LOG_EVENTS[0], 1e-30
            by_row = (np.log(sums / self._events.mean() + tiny) - _LOG_EVENTS[0]) / step + 0.5
            by_column = np.log(reciprocal(source.column_scales) + tiny) / step
            places = by_row.astype(np.float32)[:, None] + by_column.astype(np.float32)
            values -= self._bias[places.clip(0, len(_LOG_EVENTS) - 1).astype(np.intp)]
        values[sums == 0] = 0
        values *= self.weights
        return values

    def _thinned(self, cells: Array, ids: Array) -> Array:
        """Give each occurrence to the first half with chance ½.

        Under a weighted window the number of occurrences in a cell can only be estimated.
        """
        events = self._events
        typical = (events**2).sum() / events.sum()
        first = np.zeros_like(cells)
        for row, word, out in zip(cells, ids, first, strict=True):
            seen = np.flatnonzero(row)
            several = np.maximum(np.rint(row[seen] / typical), 2)
            number = np.where(np.isin(row[seen], events), 1, several).astype(np.int64)
            drawn = np.random.default_rng([self.seed, word]).binomial(number, 0.5)
            out[seen] = row[seen] * drawn / number
        return first


def count_half(corpus: Corpus, counts: Counts, seed: int) -> Table | None:
    """Count the contexts of the words in a random half of the documents."""
    if counts.counting is None:
        return None
    breaks, long = corpus.breaks, np.flatnonzero(np.diff(corpus.breaks) >= 2 * PASSAGE)
    starts = [np.arange(breaks[k], breaks[k + 1] - PASSAGE, PASSAGE) for k in long]
    edges = np.unique(np.concatenate([breaks, *starts]))
    lengths = np.diff(edges, append=len(corpus.ids))
    chosen = (np.random.default_rng(seed).permutation(len(lengths)) % 2).astype(np.uint8)
    counting = replace(counts.counting, near_contexts=0)
    return count_corpus(corpus, counting, np.repeat(chosen, lengths)).wide


def chance_bias(transform: Transform, events: Array) -> Array:
    """Return how far a cell's value lies from that of M = 1 on average, if M is in truth 1.

    Rare words have many empty cells, which makes their rows alike whatever they mean. The result
    is on the grid `_LOG_EVENTS`, for a Poisson number of occurrences that each add one of `events`.
    """
    if transform.needs_every_pair:
        return np.zeros(len(_LOG_EVENTS))
    rng = np.random.default_rng(0)
    spread = np.resize(events, len(events) * -(-256 // len(events))) / events.mean()
    draws = rng.permuted(np.tile(spread, (_SUMMED_EVENTS, 1)), axis=1)
    totals = np.vstack([np.zeros(len(spread)), draws.cumsum(axis=0)])
    numbers = np.arange(len(totals))
    logs = np.arange(_LOG_EVENTS[0], math.log(_SUMMED_EVENTS / 2), 0.2)
    level = transform.apply(np.ones(1))[0]
    bias = [
        np.exp(numbers * log - math.exp(log) - special.gammaln(numbers + 1))
        @ (transform.apply(totals / math.exp(log)).mean(axis=1) - level)
        for log in logs
    ]
    # Beyond the sums, the bias falls with the noise: its variance, or for a kink its root.
    rate = 0.5 if transform.name == "ppmi" else 1
    fading = np.exp(-rate * np.maximum(_LOG_EVENTS - logs[-1], 0))
    return np.asarray(np.interp(_LOG_EVENTS, logs, bias) * fading)


def _dense(table: Table, ids: Array) -> Array:
    rows = table.take(np.asarray(ids, np.int64))
    cells: Array = rows.with_values(rows.values.astype(float)).to_scipy(table.shape[1]).toarray()
    return cells


def has_signal(offsets: SplitRows) -> bool:
    """Say whether the two halves agree on the offsets by more than chance allows."""
    size = _dot(offsets.first, offsets.first) + _dot(offsets.second, offsets.second)
    chance = 5 / (5 + math.sqrt(offsets.whole.size))
    return 2 * _dot(offsets.first, offsets.second) > max(MIN_RELIABILITY, chance) * size


def departure(offsets: SplitRows) -> tuple[float, float, float]:
    """Return the mean of ‖oᵢ - oⱼ‖² over that of ‖oᵢ‖² + ‖oⱼ‖², for offsets that have signal.

    It comes with both means freed of counting noise, and then as the rows stand. The third number
    is the share of ‖oᵢ - oⱼ‖² that is noise.
    """
    whole, first, second = (rows - rows.mean(axis=0) for rows in offsets)
    scale, signal = len(whole) / (len(whole) - 1), max(_dot(first, second), 0)
    size = (_dot(first, first) + _dot(second, second)) / 2
    # A half has twice the noise of the whole (the formula of Spearman and Brown).
    noise = (size - signal) / (size + signal) if size > signal else 0.0
    corrected = min(2.0, scale * signal / _dot(offsets.first, offsets.second))
    return corrected, scale * _dot(whole, whole) / _dot(offsets.whole, offsets.whole), noise


def shared_energy(offsets: Array) -> Array:
    """Return, for each column, the mean product of two different offsets: what they share."""
    pairs = len(offsets)
    offsets = offsets.astype(float)
    return np.asarray((offsets.sum(axis=0) ** 2 - (offsets**2).sum(axis=0)) / (pairs * (pairs - 1)))


def onset(offsets: Array) -> int | None:
    """Return how many leading dimensions hold half of what the offsets of some vectors share."""
    held = np.cumsum(shared_energy(offsets))
    if held[-1] <= 1e-9 * _dot(offsets, offsets) / len(offsets):
        return None
    return int(np.argmax(held >= held[-1] / 2)) + 1


def pairing_score(rows: Array, pairs: Array, rng: np.random.Generator) -> float | None:
    """Say how much better the analogies of true pairs close than those of random pairings.

    `pairs` holds places in `rows`. It is None if they share so many words that none can be judged.
    """
    left, right = np.triu_indices(len(pairs), 1)
    true = np.hstack([pairs[left], pairs[right]])
    sources, targets = rng.integers(len(pairs), size=(2, _SHUFFLES, 2))
    false = np.stack([pairs[sources, 0], pairs[targets, 1]], axis=2)
    codes = np.array([len(rows), 1])
    false = false[~np.isin(false @ codes, pairs @ codes).any(axis=1)].reshape(-1, 4)
    # An analogy needs four different words: a shared word would agree with itself.
    return advantage(rows, *(own[np.diff(np.sort(own)).all(axis=1)] for own in (true, false)))


def advantage(rows: Array, true: Array, false: Array) -> float | None:
    """Compare the gap ‖b - a + c - d‖ between unit rows, for true and for false (a, b, c, d).

    The result is 2·AUC - 1, or 0 if that is negative: 1 when every true analogy closes better
    than every false one, and 0 at chance. Noise widens both gaps alike, and so lowers the result.
    """
    if len(true) == 0 or len(false) == 0:
        return None
    unit, signs = unit_rows(rows.astype(float)), np.array([-1, 1, 1, -1])
    cosines = ((unit @ unit.T)[own[:, :, None], own[:, None]] for own in (true, false))
    good, bad = (np.sort(np.round(among @ signs @ signs, 9)) for among in cosines)
    closer = np.searchsorted(bad, good, "left") + np.searchsorted(bad, good, "right")
    return max(0.0, float(1 - closer.mean() / len(bad)))


def _dot(left: Array, right: Array) -> float:
    return float(np.einsum("ij,ij->i", left, right).sum(dtype=float))
