"""From directions to families: they compete for pairs, and one that repeats another joins it.

Directions are sought in ever more of the vocabulary. Frequent words have the cleanest vectors and
offer chance the fewest pairs, so small families show there first.

Each later round finds neighbours anew, with the directions found so far shrunk or stretched.
Shrunk, they bring all the forms of a word close, such as `convert` and `conversion`. Stretched,
they leave close only words of the same form, which differ in something not yet found.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.relations.hypercube import partner_table
from eigenlex.analysis.relations.pairing import Candidates, Pairing, direction_of, pair_up
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.offsets import neighbors as near
from eigenlex.engine.offsets.modes import CLOSE, MIN_PAIRS, Mode, Step, alignment_of, find_modes
from eigenlex.engine.offsets.neighbors import neighbor_pairs, pair_cosines, step_cosines
from eigenlex.runtime.threads import matmul, report, silence, slices, thread_map

SHRINK, STRETCH = 0.3, 3.0


class _Round(NamedTuple):
    words: int | None
    scale: float
    seeds: int
    close: int = CLOSE
    depth: int = 32


_SURVEY_ROUNDS = (
    _Round(3000, 1, 3000),
    _Round(4000, STRETCH, 1000, close=10),
    _Round(7000, SHRINK, 3000),
    _Round(None, SHRINK, 1500, depth=48),
)
_STEPS = (
    Step(12, 16, 256),
    Step(12, 48, 128),
    Step(16, 128, 96),
    Step(16, 512, 64),
    Step(12, 512, 64),
)
_MAX_STRETCHES = 4
"""The stretch is repeated while it finds large families, which can hide others."""
_EXPLAINED = 0.75
"""A mode explains the pairs whose cosine with it is at least this share of its own pairs'."""


class Survey(NamedTuple):
    """The directions that the rounds found, of which several may be of one family.

    `candidates` holds every pair (low id, high id) that may join a family, and `neighbors` each
    word's nearest, with the directions shrunk.
    """

    modes: list[Mode]
    candidates: Array
    neighbors: Array


def survey(points: Array, rng: np.random.Generator) -> Survey:
    """Search some unit rows, which come by falling frequency."""
    modes: list[Mode] = []
    candidates, seek = [], partial(find_modes, steps=_STEPS, rng=rng, beats_decoys=_beats_decoys)
    for number, (words, scale, seeds, close, depth) in enumerate(_SURVEY_ROUNDS, 1):
        with silence():
            for _ in range(_MAX_STRETCHES if scale == STRETCH else 1):
                part = points[:words]
                neighbors = near.nearest(rescaled(part, modes, scale), depth)
                unexplained = partial(_unexplained, points=points, modes=modes)
                found = seek(part, neighbors, seeds, close=close, unexplained=unexplained)
                modes = [*modes, *found]
                candidates.append(neighbor_pairs(neighbors[:, : words and close]))
                if not any(4 * len(mode.pairs) > min(len(part) // 4, 512) for mode in found):
                    break
        report(number / (len(_SURVEY_ROUNDS) + 2))
    return Survey(modes, near.distinct_pairs(np.vstack(candidates)), neighbors)


def rescaled(points: Array, modes: list[Mode], scale: float) -> Array:
    """Return unit rows with the span of the modes scaled; a faint axis of it is scaled less."""
    if not modes:
        return points
    _, sizes, axes = np.linalg.svd([mode.direction for mode in modes], full_matrices=False)
    change = (scale - 1) * np.minimum(2 * sizes**2, 1)
    return unit_rows(points + matmul(matmul(points, axes.T), change[:, None] * axes))


def _beats_decoys(mode: Mode) -> bool:
    """Allow more decoys to a mode of strong pairs; what grows from it is tested again.

    A family within one topic, as gender is among kin, has many: `father:sister` lies along it too.
    """
    return mode.decoys < min(1, 0.4 + mode.evidence / len(mode.pairs) / 25)


def _unexplained(pairs: Array, points: Array, modes: list[Mode]) -> Array:
    if not modes:
        return pairs
    typical = np.array([np.median(near.offsets(points, m.pairs) @ m.direction) for m in modes])
    used = points[: pairs.max(initial=0) + 1]
    cosines = step_cosines(used, pairs, np.array([mode.direction for mode in modes]))
    return np.asarray(pairs[(np.abs(cosines) < _EXPLAINED * typical).all(axis=1)])


_DIRECTIONS, _SUMMED = 64, 16
_SAMPLE_PAIRS = 40_000
_KEPT = 100_000


class RandomDirections:
    """Random directions, each a sum of loose offsets, with the directions that were found shrunk.

    Half are summed within one topic, since a family can drift to that. They are set against the
    close pairs. The others are summed over all topics, and set against all the candidates.
    """

    def __init__(self, points: Array, found: Survey, rng: np.random.Generator) -> None:
        def directions(words: Array) -> Array:
            loose = found.neighbors[words, rng.integers(len(found.neighbors.T), size=words.shape)]
            sums = (points[words] - points[loose]).sum(axis=1)
            return rescaled(unit_rows(sums), found.modes, SHRINK)

        anywhere = rng.integers(len(points), size=(_DIRECTIONS, _SUMMED))
        topical = directions(found.neighbors[anywhere[:, 0], :_SUMMED])
        close = neighbor_pairs(found.neighbors[:, :CLOSE], mutual=True)
        self._points, self._step = points, 1 + len(found.candidates) // _SAMPLE_PAIRS
        self._close = np.sort(np.abs(step_cosines(points, close, topical)), axis=None)[::-1]
        sample = found.candidates[:: self._step]
        cosines = np.abs(step_cosines(points, sample, directions(anywhere))).reshape(1, -1)
        places, self._general = (row[0] for row in near.largest(cosines, min(_KEPT, cosines.size)))
        self._alike = pair_cosines(points, sample)[places // _DIRECTIONS]

    def reached(self, pairs: Array, share: float) -> float:
        """Return the cosine that either kind of direction gives to `share` times as many pairs.

        Only candidates as alike as three quarters of these pairs count.
        """
        count = share * len(pairs) * _DIRECTIONS
        least = np.quantile(pair_cosines(self._points, pairs), 0.25)
        general = self._general[self._alike >= least][int(count / self._step) :]
        return float(max([0, *self._close[int(count) :][:1], *general[:1]]))


_WITHIN = 0.9
"""A mode joins a larger one that would make this share of its pairs."""
_MOSTLY, _ALIKE = 0.5, 0.35
"""The same for a family that has grown, and the cosine that their directions need."""
_PARTLY, _SHARE_AND_COSINE, _CLASHING = 0.15, 0.75, 0.2
"""A smaller share will do if the two add up to this, and few words have another partner there."""


def merged(
    points: Array, families: list[Array], unopposed: list[Array], *, grown: bool
) -> list[Array]:
    """Join each family to a larger one of which it is only a part, as `writer:writers` is.

    Args:
        points: A unit row for each word.
        families: Largest first.
        unopposed: The pairs that each would make if no other family took any.
        grown: Whether they have competed yet. Until then, one relation can pass for another.
    """
    directions = np.array([direction_of(points, pairs) for pairs in families])
    partners, kept = partner_table(unopposed, len(points)), {0: families[0]}
    for k, pairs in enumerate(families[1:], 1):
        shares = (partners[:, pairs[:, 0]] == pairs[:, 1]).mean(axis=1)
        for parent in sorted((j for j in kept if shares[j] > _PARTLY), key=lambda j: -shares[j]):
            cosine = directions[parent] @ directions[k]
            turned = pairs if cosine > 0 else pairs[:, ::-1]
            new = turned[~np.isin(turned, kept[parent]).any(axis=1)]
            mostly = shares[parent] > _MOSTLY
            clashes = len(new) < (1 - _CLASHING) * len(pairs)
            partly = shares[parent] + abs(cosine) > _SHARE_AND_COSINE and not clashes
            if shares[parent] > _WITHIN or (grown and abs(cosine) > _ALIKE and (mostly or partly)):
                kept[parent] = np.vstack([kept[parent], new])
                break
        else:
            kept[k] = pairs
    return list(kept.values())


def without_swaps(families: list[Array]) -> list[Array]:
    """Return the families, largest first, without those that only swap a few words.

    `take:give`, `takes:gives` and `took:gave` share an offset, but are one pair in three forms.
    """
    families, kept = sorted(families, key=len, reverse=True), []
    for pairs in families:
        larger = [other for other in families if len(other) >= 4 * len(pairs)]
        if not larger or _stems(np.sort(pairs[:, 0]), np.vstack(larger)) >= MIN_PAIRS:
            kept.append(pairs)
    return kept


def _stems(words: Array, links: Array) -> float:
    """Return the effective number of groups that some links make of rising word ids."""
    inside = np.searchsorted(words, links[np.isin(links, words).all(axis=1)])
    groups, before = np.arange(len(words)), np.zeros(0, np.intp)
    while not np.array_equal(groups, before):
        before = groups.copy()
        np.minimum.at(groups, inside, before[inside[:, ::-1]])
    sizes = np.bincount(groups)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


_ROUNDS = 4
_STRAYS = 0.2
"""A family's gate lets this many pairs through by chance, for each of its sure ones."""
_CHANCE = 1 / 8
"""Chance is the cosine that a random direction gives to so many pairs for each of a family's."""
_MARGIN = 1.22
"""A family was fitted and a random direction was not, so it must beat chance by this factor."""
_GATES = (0.5, 0.8)
"""The lowest and the highest gate, as shares of a family's alignment."""
_SPREAD = 0.22
"""Nor is a gate further below the alignment than this, or a tight family would drift."""
_BLOCK_PAIRS = 2048


class Family(NamedTuple):
    """A family as word ids.

    Attributes:
        candidates: The pairs that lie along it, and along no other family better.
        gate: The cosine with its direction that a candidate needs.
        alignment: The median cosine of a pair's offset with the mean of the others.
        chance: The alignment that it must exceed.
    """

    pairing: Pairing
    candidates: Array
    gate: float
    alignment: float
    chance: float


def grow(points: Array, found: Survey, rng: np.random.Generator) -> list[Family]:
    """Grow the modes into families, and return those that still beat chance."""
    if not found.modes:
        return []
    field = Candidates(found.candidates, pair_cosines(points, found.candidates))
    sure, chance = [mode.pairs for mode in found.modes], RandomDirections(points, found, rng)
    for number in range(_ROUNDS):
        sure = without_swaps(sure)
        passed = _passing(points, field, sure, chance)[0]
        unopposed = pair_up(points, sure, [field.take(places) for places, _ in passed])
        before = {id(pairs): own for pairs, own in zip(sure, passed, strict=True)}
        after = merged(points, sure, [pairing.pairs for pairing in unopposed], grown=number > 0)
        if joined := [pairs for pairs in after if id(pairs) not in before]:
            before |= zip(map(id, joined), _passing(points, field, joined, chance)[0], strict=True)
        sure, passed = after, [before[id(pairs)] for pairs in after]
        pairings = pair_up(points, sure, _claimed(field, passed), sides=number > 0)
        pairings = [pairing for pairing in pairings if len(pairing.sure) >= MIN_PAIRS]
        if not (sure := [pairing.sure for pairing in pairings]):
            return []
    passed, gates = _passing(points, field, sure, chance)
    owned = _claimed(field, passed)
    pairings = pair_up(points, sure, owned, known=[pairing.pairs for pairing in pairings])
    families = []
    for pairing, among, gate in zip(pairings, owned, gates.tolist(), strict=True):
        if len(pairs := pairing.pairs) >= MIN_PAIRS:
            alignment, reached = alignment_of(points, pairs), chance.reached(pairs, _CHANCE)
            if _odds(alignment) > _MARGIN * _odds(reached):
                families.append(Family(pairing, among.pairs, gate, alignment, reached))
    return families


def _odds(cosine: float) -> float:
    """Return the length along a direction over that across it, which unlike a cosine has no top."""
    return cosine / math.sqrt(max(1 - cosine**2, 1e-9))


def _passing(
    points: Array, field: Candidates, sure: list[Array], chance: RandomDirections
) -> tuple[list[tuple[Array, Array]], Array]:
    """Return the places and steps of the candidates that pass each family's gate, and the gates.

    A gate is the cosine that a candidate needs: the larger a family, the lower it can be.
    """
    alignments = np.array([alignment_of(points, pairs) for pairs in sure])
    gates = np.minimum(_GATES[1] * alignments, [chance.reached(pairs, _STRAYS) for pairs in sure])
    gates = np.max([gates, _GATES[0] * alignments, alignments - _SPREAD], axis=0).clip(0.1)
    directions = np.array([direction_of(points, pairs) for pairs in sure])
    heights = matmul(points, (directions.T / gates).astype(np.float32))

    def check(rows: slice) -> tuple[Array, Array, Array]:
        steps = heights.take(field.pairs[rows, 1], axis=0)
        steps -= heights.take(field.pairs[rows, 0], axis=0)
        np.abs(steps, out=steps)
        cells = np.flatnonzero(steps > near.distances(field.cosines[rows])[:, None])
        places, families = np.divmod(cells, len(gates))
        return rows.start + places, families.astype(np.int16), steps.ravel()[cells]

    blocks = thread_map(check, slices(len(field.pairs), _BLOCK_PAIRS))
    places, families, steps = map(np.concatenate, zip(*blocks, strict=True))
    ends = np.bincount(families, minlength=len(gates)).cumsum()[:-1]
    groups = np.split(np.argsort(families, kind="stable"), ends)
    return [(places[own], steps[own] * gates[k]) for k, own in enumerate(groups)], gates


def _claimed(field: Candidates, passed: list[tuple[Array, Array]]) -> list[Candidates]:
    """Give each candidate to the family along which it takes the longest step."""
    longest, owners = np.zeros(len(field.pairs)), np.full(len(field.pairs), -1)
    for k, (places, steps) in enumerate(passed):
        better = steps > longest[places]
        longest[places[better]], owners[places[better]] = steps[better], k
    return [field.take(places[owners[places] == k]) for k, (places, _) in enumerate(passed)]
