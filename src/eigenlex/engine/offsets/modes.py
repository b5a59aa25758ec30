"""Directions along which the offsets of many close pairs line up.

Each seed is one pair's offset. It moves to the mean of the offsets that agree with it, again and
again (mean shift). Two nulls say how many of them to take, and whether to keep the result:

- *Chance.* Independent offsets would agree somewhere too; see `Chance`.
- *Decoys.* Within a topic, any two words differ along that topic's axes. So the same words are also
  paired with loose neighbours. A true relation has few such pairs along it; a topic has as many.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.offsets import neighbors as space
from eigenlex.runtime.threads import blas_threads, inner, slices, thread_map

_HEAVY_TAILS = 3
"""How many times the variance that their median implies offsets may have, with no family there."""
MIN_PAIRS = 6
CLOSE = 5
"""A pair is close if each of its words is among this many nearest of the other."""
_MAX_DECOYS = 0.55
"""The usual limit on a mode's decoys, for each pair of its better half. A topic has 1 or more."""
_SAME = 0.75
"""Two directions with a higher cosine are taken for one."""
_BLEND = 1.2
_DECOY_WORTH = 2
"""A mode stops growing where each further decoy comes with fewer pairs than this."""
_FRESH_DECOYS = 4
"""The last check draws this many new decoys for each pair, since the search has seen the first."""
_AXES = 16
"""The first coordinates are seeds too: a family of faint pairs can be a principal axis."""
_BLOCK_SEEDS = 64


class Chance:
    """The null in which each offset points its own way, with the covariance that offsets have."""

    def __init__(self, sample: Array, choices: int) -> None:
        """Take the covariance from a `sample` of unit offsets, of `choices` in all."""
        self.scatter = (inner(sample, sample) / len(sample)).astype(np.float32)
        self.dim = max(2.0, 1 / max(float((self.scatter**2).sum()), 1e-9))
        ranks = np.arange(choices)
        self.log_choices = np.append(0, np.log(2 * (choices - ranks) / (ranks + 1)).cumsum())

    def evidence(self, directions: Array, along: Array, cosines: Array, counted: Array) -> Array:
        """Return minus the log of a bound on the chance that any pairs agree as well as these.

        It is their log-likelihood ratio, less what it costs to choose the pairs, to orient them
        and to fit the direction. So it holds however hard we searched. An angle counts by its
        tangent, over the tangent that is usual along its direction.

        `along` has, for each unit direction, the size of every offset's cosine with it. `cosines`
        are the largest of those, falling, and `counted` marks the ones that share no word with an
        earlier one. The result is the evidence of the offsets up to each place.
        """
        usual = ((directions @ self.scatter) * directions).sum(axis=1)
        # Along a two-valued axis most offsets are nil, and the variance is the family's own doing.
        median = np.median(along[:, :: 1 + along.shape[1] // 512], axis=1)
        usual = np.minimum(usual, _HEAVY_TAILS * (median / 0.6745) ** 2).clip(1e-4, 0.999)
        squares = np.minimum(cosines**2, 0.999)
        signal = counted * squares / (1 - squares) * ((1 - usual) / usual / (self.dim - 1))[:, None]
        gain = (self.dim - 1) / 2 * np.log1p(signal).cumsum(axis=1)
        fitting = self.dim / 2 * np.log(math.e * np.maximum(signal.cumsum(axis=1), 1))
        return np.asarray(gain - fitting - self.log_choices[counted.cumsum(axis=1)])


class Step(NamedTuple):
    """A mode takes from `fewest` to `most` pairs, and the best `kept` modes go on."""

    fewest: int
    most: int
    kept: int


@dataclass(frozen=True, eq=False)
class Mode:
    """A unit direction, and the pairs of word ids that lie along it.

    Attributes:
        pairs: Of shape (n, 2), best first. No word is in two.
        evidence: That of `Chance`; above zero, the mode beats chance.
        decoys: The decoys that agree with it as well as its better half does, for each of those.
    """

    direction: Array
    pairs: Array
    evidence: float
    decoys: float

    @property
    def merit(self) -> float:
        """The evidence, less the share that decoys have too."""
        return min(self.evidence, self.evidence * max(1 - self.decoys, 0.01))


def find_modes(
    points: Array,
    neighbors: Array,
    seeds: int,
    steps: Sequence[Step],
    rng: np.random.Generator,
    *,
    close: int = CLOSE,
    beats_decoys: Callable[[Mode], bool] = lambda mode: mode.decoys < _MAX_DECOYS,
    unexplained: Callable[[Array], Array] = lambda pairs: pairs,
) -> list[Mode]:
    """Return the distinct modes that beat both nulls, best first, among the unit rows `points`.

    `neighbors` lists the nearest of each of the first words; the far half of them are loose. The
    words of a pair are among the `close` nearest of each other, and `unexplained` keeps the pairs
    that are still to be searched. The mean shift starts from `seeds` pairs, and takes `steps`.
    """
    with blas_threads(1):
        pairs = unexplained(space.neighbor_pairs(neighbors[:, :close], mutual=True))
        words, depth = rng.choice(pairs.ravel(), (1 + _FRESH_DECOYS) * len(pairs)), len(neighbors.T)
        loose = neighbors[words, rng.integers(depth // 2, depth, len(words))]
        decoys = unexplained(np.stack([words, loose], axis=1))
        if len(pairs) < MIN_PAIRS or len(decoys) < 2:
            return []
        seen = min(len(pairs), len(decoys) // 2)
        pool = _Pool(points, pairs, decoys[:seen])
        axes = np.eye(min(_AXES, points.shape[1]), points.shape[1], dtype=np.float32)
        modes = pool.climb(pool.offsets[rng.permutation(len(pairs))[:seeds]], steps)
        modes += pool.climb(axes, steps[-2:])
        if not (modes := [mode for mode in modes if mode.evidence > 0]):
            return []
        # Each mode's decoys are counted again, among new ones, as if there were one for each pair.
        typical = [alignment_of(points, mode.pairs) for mode in modes]
        cosines = space.step_cosines(points, decoys[seen:], np.array([m.direction for m in modes]))
        counts = (np.abs(cosines) >= typical).mean(axis=0) * len(pairs)
        anew = (replace(m, decoys=2 * n / len(m.pairs)) for m, n in zip(modes, counts, strict=True))
        modes = _without_blends(points, list(filter(beats_decoys, anew)))
        return _distinct(sorted(modes, key=lambda mode: -mode.merit)) if modes else []


def alignment_of(points: Array, pairs: Array) -> float:
    """Return the median cosine of a pair's offset with the mean of the other pairs'."""
    units = space.offsets(points, pairs)
    return float(np.median(np.vecdot(units, unit_rows(units.sum(axis=0) - units))))


def _without_blends(points: Array, modes: list[Mode]) -> list[Mode]:
    """Drop each mode that lies between others, which fit most of its pairs far better."""
    directions = np.array([mode.direction for mode in modes])

    def is_blend(mode: Mode) -> bool:
        units = space.offsets(points, mode.pairs)
        better = np.abs(units @ directions.T).max(axis=1) > _BLEND * (units @ mode.direction)
        return bool(better.mean() > 0.5)

    return [mode for mode in modes if not is_blend(mode)]


class _Pool:
    """Close pairs to search among, and their decoys."""

    def __init__(self, points: Array, pairs: Array, decoys: Array) -> None:
        self.pairs, self.words = pairs, int(pairs.max()) + 1
        self.offsets, self.decoys = space.offsets(points, pairs), space.offsets(points, decoys)
        self.chance = Chance(self.decoys[:8192], len(pairs))

    def climb(self, directions: Array, steps: Sequence[Step]) -> list[Mode]:
        modes: list[Mode] = []
        for step in steps:
            shift = partial(self._shift, step=step, wary=bool(modes))
            blocks = [directions[rows] for rows in slices(len(directions), _BLOCK_SEEDS)]
            moved = [mode for block in thread_map(shift, blocks) for mode in block]
            modes = _distinct(sorted(moved, key=lambda m: -m.merit)[: 3 * step.kept])[: step.kept]
            directions = np.array([mode.direction for mode in modes])
        return modes

    def _shift(self, directions: Array, step: Step, *, wary: bool) -> list[Mode]:
        """Move each direction to the mean of its best pairs; unless `wary`, mind no decoys."""
        along, most = directions @ self.offsets.T, min(step.most, len(self.pairs))
        ids, cosines = space.largest(sizes := np.abs(along), most)
        signs, counted = np.sign(np.take_along_axis(along, ids, 1)), self._first_uses(ids)
        evidence = self.chance.evidence(directions, sizes, cosines, counted)
        decoys = self._decoys_above(directions, cosines) if wary else np.zeros(ids.shape)
        numbers, fewest = counted.cumsum(axis=1), min(step.fewest, max(MIN_PAIRS, self.words // 16))
        allowed = numbers >= np.minimum(fewest, numbers[:, -1:])
        gains = (evidence, np.arange(most) - _DECOY_WORTH * decoys)
        last = np.minimum(*(np.where(allowed, gain, -np.inf).argmax(axis=1) for gain in gains))
        taken = counted & (np.arange(most) <= last[:, None])
        modes = []
        for k, j in enumerate(last):
            own, turns = ids[k, taken[k]], signs[k, taken[k]]
            moved = unit_rows(turns[None] @ self.offsets[own])[0]
            pairs = np.where(turns[:, None] > 0, self.pairs[own], self.pairs[own, ::-1])
            modes.append(Mode(moved, pairs, evidence[k, j], decoys[k, j // 2] / (j // 2 + 1)))
        return modes

    def _first_uses(self, ids: Array) -> Array:
        """Mark the pairs in each row that share no word with an earlier one."""
        places = np.arange(ids.shape[1], dtype=np.int16)[:, None]
        cells = self.pairs[ids] + self.words * np.arange(len(ids))[:, None, None]
        first = np.full(len(ids) * self.words, len(places), np.int16)
        np.minimum.at(first, cells.ravel(), np.broadcast_to(places, cells.shape).ravel())
        return np.asarray((first[cells] == places).all(axis=2))

    def _decoys_above(self, directions: Array, cosines: Array) -> Array:
        """Count the decoys above each cosine, as if there were one for each pair."""
        most = min(cosines.shape[1], len(self.decoys))
        best = space.largest(np.abs(directions @ self.decoys.T), most)[1]
        counts = [np.searchsorted(-row, -limits) for row, limits in zip(best, cosines, strict=True)]
        return np.asarray(np.array(counts) * (len(self.pairs) / len(self.decoys)))


def _distinct(modes: list[Mode]) -> list[Mode]:
    """Drop each mode whose direction is that of an earlier one."""
    directions = np.array([mode.direction for mode in modes])
    repeated, kept = np.zeros(len(modes), bool), []
    for k, alike in enumerate(np.abs(directions @ directions.T) > _SAME):
        if not repeated[k]:
            kept.append(modes[k])
            repeated |= alike
    return kept


_WORDS = 4000
_SEEDS = 1024
_DEPTH = 24
_STEPS = (Step(12, 16, 128), Step(16, 64, 64), Step(16, 256, 48), *[Step(12, 512, 48)] * 2)


def leading_directions(vectors: Array, count: int) -> Array:
    """Return the mean unit offsets of up to `count` families, largest first, as unit rows.

    They are not orthogonal. Only the rows of the most frequent words are searched.
    """
    rows = unit_rows(np.asarray(vectors[:_WORDS], np.float32))
    modes = []
    if len(rows) >= 2 * MIN_PAIRS:
        points = space.centred(rows)
        points = space.viewed(points, space.levelling(*space.principal_axes(points)))
        neighbors = space.nearest(points, _DEPTH)
        modes = find_modes(points, neighbors, _SEEDS, _STEPS, np.random.default_rng(0))
    modes.sort(key=lambda mode: -len(mode.pairs))
    means = [space.offsets(rows, mode.pairs).mean(axis=0) for mode in modes[:count]]
    return unit_rows(np.array(means, np.float32).reshape(-1, rows.shape[1]))
