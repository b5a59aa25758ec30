"""Which word is whose partner in one family, and how many of those pairs are likely wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.relations.hypercube import third_sides
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.offsets.modes import MIN_PAIRS
from eigenlex.engine.offsets.neighbors import distances, offsets
from eigenlex.runtime.threads import matmul, thread_map

_STEP_WEIGHT, _CLASS_WEIGHT = 0.2, 0.15
"""What a pair loses of its score if it takes no step, and if a word is nothing like its side."""
_FAINT_CLASS = 0.02
"""A side whose mean has this squared length tells little about a word, and counts half."""
_CLOSING = 0.15
"""What a pair gains if two other families join its words: `convert`, `converted`, `conversion`."""
_MAX_GROWTH = 3
"""A family has at most this many pairs for each sure one."""
_ROUNDS = 3
_NONE = np.float32(-9)


class _Cut(NamedTuple):
    """Where a list of pairs ends.

    Attributes:
        share: The most decoys that it may have for each pair.
        worth: It also ends where each further decoy comes with fewer pairs than this.
        lead: The most that a pair's lead over the next in line adds to its score.
    """

    share: float
    worth: float
    lead: float

    def merits(self, scores: Array, rivals: Array) -> Array:
        return np.asarray(scores + np.minimum(scores - rivals, self.lead))

    def size(self, decoys: Array) -> int:
        """Return the length of a list whose first k pairs come with `decoys[k]`."""
        sizes = np.arange(len(decoys))
        return int(np.where(decoys <= self.share * sizes, sizes - self.worth * decoys, 0).argmax())


_ALL, _SURE = _Cut(1 / 3, 1.0, 0.07), _Cut(0.15, 3.0, 0.2)


class Candidates(NamedTuple):
    """Pairs of word ids, and the cosine of the two words of each."""

    pairs: Array
    cosines: Array

    def take(self, places: Array) -> "Candidates":
        """Return some of them."""
        return Candidates(self.pairs[places], self.cosines[places])


@dataclass(frozen=True, eq=False)
class Pairing:
    """The pairs of word ids of one family. No word is in two.

    Attributes:
        ranked: Every pair, the least likely to be false first.
        decoys: For each k from 0, the decoys that score as well as the first k of `ranked`.
        quality: How alike the words of each are, plus how well it lies along the family.
        sure: Those that no other partner comes near.
    """

    ranked: Array
    decoys: Array
    quality: Array
    sure: Array

    def cut(self, false: float = _ALL.share) -> tuple[Array, float]:
        """Return the pairs, best first, of which at most a share are `false`; and that share."""
        size = _ALL._replace(share=false).size(self.decoys)
        order = np.argsort(-self.quality[:size], kind="stable")
        return self.ranked[order], float(self.decoys[size] / max(size, 1))

    @cached_property
    def pairs(self) -> Array:
        """The pairs that the search works with, wherever a user's list is cut."""
        return self.cut()[0]

    @property
    def right(self) -> float:
        """The estimated number of those that are right."""
        return len(self.pairs) * (1 - self.cut()[1])


def direction_of(points: Array, pairs: Array) -> Array:
    """Return the mean of some pairs' unit offsets, as a unit vector."""
    return np.asarray(unit_rows(offsets(points, pairs).sum(axis=0, keepdims=True))[0])


def pair_up(
    points: Array,
    sure: Sequence[Array],
    candidates: Sequence[Candidates],
    *,
    sides: bool = True,
    known: Sequence[Array] = (),
) -> list[Pairing]:
    """Give words their partners in each of some families.

    Args:
        points: A unit row for each word.
        sure: The pairs that each family has so far.
        candidates: The pairs that lie along each family, as (low id, high id).
        sides: Whether words should be like those on their side of the sure pairs. A mode's few
            pairs can all be of one kind, so at first they should not.
        known: All the pairs of each family so far, if those that close a triangle are to gain.
    """
    frames = np.array([_frame(points, pairs) for pairs in sure])
    places = matmul(points, frames.reshape(-1, points.shape[1]).T).reshape(len(points), -1, 4)
    closing = third_sides(known, len(points)) if known else []

    def pairing(k: int) -> Pairing:
        own = np.ascontiguousarray(places[:, k].T)
        pairs, scores, along = _scored(own, sure[k], candidates[k], _CLASS_WEIGHT * sides)
        if closing:
            scores[np.isin(candidates[k].pairs @ [len(points), 1], closing[k])] += _CLOSING
        return _chosen(pairs, scores, along, len(points))

    return thread_map(pairing, range(len(sure)))


def _chosen(pairs: Array, scores: Array, along: Array, words: int) -> Pairing:
    """Match the words, and cut the list where decoys catch up.

    A word's decoy is the partner that it would get if its own were not in the vocabulary. Pairs
    and decoys are ranked alike, by their score and their lead over the next in line.
    """
    won, held = matching(pairs, scores, words)
    winners, rivals = np.flatnonzero(won), []
    for own, other in (pairs.T, pairs.T[::-1]):
        free = ~won & (scores > held[other])
        owners, left = own[free], scores[free]
        best = np.full((2, words), _NONE)  # The highest score of each word, and its next.
        np.maximum.at(best[0], owners, left)
        np.maximum.at(best[1], owners, np.where(left < best[0, owners], left, _NONE))
        rivals.append(best[:, own[won]])
    seconds, thirds = np.stack(rivals, axis=1)

    def ranking(rule: _Cut) -> tuple[Array, Array]:
        merits = rule.merits(scores[won], seconds.max(axis=0))
        order = np.argsort(-merits, kind="stable")
        decoys = np.sort(-rule.merits(seconds, thirds), axis=None)
        return winners[order], np.append(0, np.searchsorted(decoys, -merits[order], "right") / 2)

    sure, decoys = ranking(_SURE)
    sure = sure[: max(_SURE.size(decoys), MIN_PAIRS)]
    kept, decoys = ranking(_ALL)
    kept = kept[: _MAX_GROWTH * len(sure)]
    return Pairing(pairs[kept], decoys[: len(kept) + 1], (scores + along)[kept], pairs[sure])


def matching(pairs: Array, scores: Array, words: int) -> tuple[Array, Array]:
    """Join words that are each other's best, and then those that are left, for a few rounds.

    Return which pairs won, and the score of the pair that holds each word.
    """
    ranks = np.empty(len(scores), np.intp)
    ranks[np.argsort(-scores, kind="stable")] = np.arange(len(scores))
    won, held = np.zeros(len(scores), bool), np.full(words, _NONE)
    left = np.arange(len(scores))
    for _ in range(_ROUNDS):
        best = np.full(words, len(scores))
        for side in pairs[left].T:
            np.minimum.at(best, side, ranks[left])
        winners = left[(best[pairs[left]] == ranks[left, None]).all(axis=1)]
        won[winners], held[pairs[winners]] = True, scores[winners, None]
        left = left[(held[pairs[left]] == _NONE).all(axis=1)]
    return won, held


def _frame(points: Array, sure: Array) -> Array:
    """Return a family's direction, the one across it that its words share, and each side's mean."""
    direction, sides = direction_of(points, sure), points[sure].mean(axis=0)
    middle = sides.mean(axis=0, keepdims=True)
    return np.vstack([direction, unit_rows(middle - (middle @ direction) * direction), sides])


def _scored(
    places: Array, sure: Array, among: Candidates, class_weight: float
) -> tuple[Array, Array, Array]:
    """Return the candidates the right way round, their scores, and their cosines with the family.

    The score is how alike the two words are otherwise: their cosine without the family's direction
    and without what all its words share. It falls if their step is short, or if either is unlike
    the words of its side. `places` holds every word's product with each row of the `_frame`.
    """
    (candidates, cosines), height, plane = among, places[0], places[:2]
    sizes = np.take_along_axis(places[2:], sure.T, 1).mean(axis=1, keepdims=True)
    backwards = height[candidates[:, 1]] < height[candidates[:, 0]]
    pairs = np.where(backwards[:, None], candidates[:, ::-1], candidates)
    (first, second), typical = pairs.T, np.median(np.diff(height[sure]))
    rest = np.sqrt(np.maximum(1 - (plane**2).sum(axis=0), 1e-4))
    shared = (plane[:, first] * plane[:, second]).sum(axis=0)
    alike = (cosines - shared) / rest[first] / rest[second]
    steps = height[second] - height[first]
    unlike = np.maximum(sizes - places[2:], 0) / (sizes + _FAINT_CLASS)
    scores = alike - _STEP_WEIGHT * np.maximum(1 - steps / max(typical, 1e-6), 0)
    scores -= class_weight * (unlike[0, first] + unlike[1, second])
    return pairs, scores.clip(-2, 1).astype(np.float32), steps / distances(cosines)
