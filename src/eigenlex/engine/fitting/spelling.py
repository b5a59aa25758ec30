"""Spelling that the text confirms: a word's stem tells its topic, and its affixes its grammar.

So the wide part of a vector moves toward the word's other forms, and the near part along its
affixes. Two words are taken for forms of one if they share a stem, their own vectors already agree,
and so do those of the other pairs with the same two affixes. `walks` and `walked` pass. `empire`
and `umpire` do not.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array, reciprocal, row_norms, unit_rows
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.fitting.links import Links, pair_cosines
from eigenlex.engine.fitting.place import mean_direction
from eigenlex.model.search.unseen import FREQUENT_WORDS, word_trust
from eigenlex.runtime.jit import lean_kernel
from eigenlex.runtime.products import RoundedRows
from eigenlex.runtime.simd import prefetch
from eigenlex.runtime.threads import slices, stage, thread_map

MAX_LETTERS = 32
"""A longer word is taken to have no spelling."""
HOLDERS = 16
"""A stem stands for this many words at most, the most frequent."""
RULE_BITS = 22
_CUTS = sorted(((front, back) for front in range(4) for back in range(3 if front else 6)), key=sum)
_ACCENTS = re.compile("[\u0300-\u036f]")
_ODD = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.append(np.uint64(1), np.full(MAX_LETTERS, _ODD)))
SIZES = (-5, -4, -3, -2, -1, 2, 3)
"""The letters of an affix; negative at the end of a word."""
PRIOR = 2.0
"""An affix's mean is shrunk as if a zero vector of this weight had it too."""
_FEWEST = 3


class Letters:
    """Some words without their accents, ready to hash any run of their letters."""

    def __init__(self, words: Sequence[str]) -> None:
        plain = [
            word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))
            for word in words
        ]
        self.lengths = np.fromiter(map(len, plain), np.int64, len(plain))
        self.lengths[self.lengths > MAX_LETTERS] = 0
        width = max(1, self.lengths.max(initial=0))
        codes = np.array(plain, f"<U{width}").view("<u4").reshape(len(plain), width)
        self._sums = np.zeros((width + 1, len(plain)), np.uint64)
        for place in range(width):
            self._sums[place + 1] = (self._sums[place] + codes[:, place]) * _ODD

    def hashes(self, ids: Array, start: Array | int, stop: Array | int) -> Array:
        """Return a number for `word[start:stop]` of each of the words `ids`."""
        before, after = (self._sums.take(end * len(self.lengths) + ids) for end in (start, stop))
        return np.asarray(after - before * _POWERS[np.subtract(stop, start)])

    def affixes(self, size: int) -> tuple[Array, Array]:
        """Return the longer words, and their first `size` letters or, if negative, their last."""
        ids = np.flatnonzero(self.lengths > abs(size))
        ends = self.lengths[ids]
        return ids, self.hashes(ids, 0, size) if size > 0 else self.hashes(ids, ends + size, ends)


class Cuts(NamedTuple):
    """Ways to cut `words`, with a hash of each stem and one of the affixes at both ends.

    A stem has `kept` letters. In all `lost` are cut off, `front` of them before it.
    """

    words: Array
    stems: Array
    affixes: Array
    kept: Array
    front: Array
    lost: Array


def cut(letters: Letters) -> Cuts:
    """Return every cut that leaves three letters at least, and about half of the word."""
    fronts, backs = np.array(_CUTS).T
    shortest = fronts + backs + np.maximum(3, fronts + backs - 1)
    words, kinds = map(np.copy, np.nonzero(letters.lengths[:, None] >= shortest))
    front, back, ends = fronts[kinds], backs[kinds], letters.lengths[words]
    affixes = letters.hashes(words, 0, front) * _POWERS[-1]
    affixes += letters.hashes(words, ends - back, ends)
    affixes = (affixes ^ affixes >> np.uint64(29)) * _ODD  # So that sums of two do not collide.
    sizes = (part.astype(np.uint8) for part in (ends - back - front, front, front + back))
    return Cuts(words, letters.hashes(words, front, ends - back), affixes, *sizes)


class LookAlikes(NamedTuple):
    """Pairs of words that share a stem, each once, by its longest stem.

    `rules` numbers the two affixes, such as -s with -ing, in either order. `likeness` is the stem's
    share of the longer word, and `prefixed` says whether the two begin differently.
    """

    words: Array
    others: Array
    rules: Array
    likeness: Array
    prefixed: Array


class StemIndex:
    """The words that hold each stem."""

    def __init__(self, letters: Letters) -> None:
        cuts = cut(letters)
        order = np.argsort(cuts.stems, kind="stable")
        self._cuts = Cuts(*(column[order] for column in cuts))
        self._size = len(letters.lengths)
        stems = self._cuts.stems
        self._starts = np.flatnonzero(np.diff(stems, prepend=~stems[:1]))
        self._sizes = np.minimum(np.diff(self._starts, append=len(stems)), HOLDERS)
        self._stems = HashIndex(stems[self._starts])

    def look_alikes(self, letters: Letters, first: int, rules: Array | None = None) -> LookAlikes:
        """Pair other words, which count from 0 but have the ids from `first`, with these.

        If the means of the `rules` are known, pairs under a rule of chance are left out.
        """
        found, groups = self._stems.find((cuts := cut(letters)).stems)
        runs = np.array([found, self._starts[groups], self._sizes[groups]])
        out = [np.empty(runs[2].sum(), kind) for kind in (*[np.int64] * 3, np.float32, bool)]
        used = _pair(cuts, self._cuts, runs, first, np.full(self._size, -1), LookAlikes(*out))
        kept = np.arange(used) if rules is None else np.flatnonzero(rules.take(out[2][:used]))
        return LookAlikes(*(column.take(kept) for column in out))


@lean_kernel
def _pair(cuts: Cuts, held: Cuts, runs: Array, first: int, seen: Array, out: LookAlikes) -> int:
    """Pair some cuts each with a run of the `held` ones. A word's longest stems come first."""
    found, starts, sizes, used = runs[0], runs[1], runs[2], np.uint64(0)
    for run, k in enumerate(found):
        coming = starts[run + 8 if run + 8 < len(found) else run]
        prefetch(held.words, coming)
        prefetch(held.affixes, coming)
        word, kept = cuts.words[k], np.float32(cuts.kept[k])
        for at in range(np.uint64(starts[run]), np.uint64(starts[run] + sizes[run])):
            out.words[used], out.others[used] = word, (other := held.words[at])
            out.rules[used] = (cuts.affixes[k] + held.affixes[at]) >> np.uint64(64 - RULE_BITS)
            out.likeness[used] = kept / (kept + np.float32(max(cuts.lost[k], held.lost[at])))
            out.prefixed[used] = cuts.front[k] + held.front[at] > 0
            used += np.uint64((seen[other] != word) & (other != word + first))
            seen[other] = word
    return np.int64(used)  # type: ignore[return-value]


class HashIndex:
    """Sorted, distinct `hashes`, with the first place of each value of their leading bits."""

    def __init__(self, hashes: Array) -> None:
        bits = len(hashes).bit_length() + 1
        self._shift, self.size = np.uint64(64 - bits), len(hashes)
        sizes = np.bincount((hashes >> self._shift).view(np.int64), minlength=1 << bits)
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)
        self._hashes = np.append(hashes, ~np.uint64(0))  # The last ends every search.

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Return the places of those `keys` that are here, and where they are."""
        places = self._firsts.take((keys >> self._shift).view(np.int64)).astype(np.int64)
        met = self._hashes.take(places)
        early = np.flatnonzero(met < keys)
        while len(early):
            places[early] += 1
            met[early] = self._hashes.take(places[early])
            early = early[met[early] < keys[early]]
        found = np.flatnonzero((met == keys) & (places < self.size))
        return found, places[found]


class Affixes:
    """The affixes that several of some words have."""

    def __init__(self, letters: Letters) -> None:
        words, keys = _keys(letters)
        distinct, times = np.unique(keys, return_counts=True)
        self._known = HashIndex(distinct[times >= _FEWEST])
        found, self._places = self._known.find(keys)
        self._words = words[found]

    def means(self, vectors: Array, trust: Array) -> Array:
        """Average the vectors of each one's words, and keep the share that is more than chance."""
        words, places, weights = self._words, self._places, trust[self._words]
        sums = np.zeros((self._known.size, vectors.shape[1]), np.float32)
        Links(places, words, weights).add_product(vectors, sums)
        # Were the words unrelated, the square of their sum would be the sum of their squares.
        chance = np.bincount(places, weights**2 * np.einsum("ij,ij->i", vectors, vectors)[words])
        shares = (1 - chance * reciprocal(np.einsum("ij,ij->i", sums, sums))).clip(0)
        sums *= (shares / (np.bincount(places, weights) + PRIOR)).astype(np.float32)[:, None]
        return sums

    def effects(self, letters: Letters, means: Array) -> Array:
        """Return, for each of any words, the sum of the means of its affixes."""
        summed = np.zeros((len(letters.lengths), means.shape[1]), np.float32)
        words, keys = _keys(letters)
        found, places = self._known.find(keys)
        holders = Links(words[found], places, np.ones(len(found), np.float32))
        return holders.add_product(means, summed)


def _keys(letters: Letters) -> tuple[Array, Array]:
    """Return the word and the hash of every affix."""
    words, hashes = zip(*map(letters.affixes, SIZES), strict=True)
    keys = [part + np.uint64(size > 0) for part, size in zip(hashes, SIZES, strict=True)]
    order = np.argsort(np.concatenate(words), kind="stable")  # So each vector is fetched once.
    return np.concatenate(words)[order], np.concatenate(keys)[order]


MIN_AGREEMENT = 0.04
"""Below this mean cosine between words that share most letters, spelling says nothing of use."""
DOUBTED, CONFIRMED = 0.0, 0.1
"""A pair's weight rises from nothing to all between these cosines, under a usual rule."""
USUAL_RULE = 0.25
"""The mean cosine of the pairs under such a rule."""
RULE_CREDIT = 0.7
"""How much of a rule's lead over that counts toward each of its pairs."""
APART, PEAK, CLOSE = -0.03, 0.3, 0.7
"""The pull is whole at the middle cosine, and nothing at the other two.

Words that the text keeps apart must not become neighbours, and close ones must not merge.
"""
RARE_CREDIT = 0.2
"""Noise hides about this much of the cosine of two very rare words."""
STEM_PRIOR = 0.25
"""A word's pull is shrunk as if a zero vector of this weight were among its forms."""
AFFIX_SHARE = 0.3
"""The weight of the affixes, beside that of the stem."""
_RULE_PRIOR = 2
_PREFIXED = 0.7
_MOST_LETTERS = 0.7
_BLOCK_WORDS = 2048


def word_parts(words: Sequence[str]) -> tuple[StemIndex, Affixes]:
    """Return the stems and the affixes of the frequent words, for which no vector is needed."""
    letters = Letters(words[:FREQUENT_WORDS])
    return StemIndex(letters), Affixes(letters)


def spell(
    draft: Draft, parts: tuple[StemIndex, Affixes], weight: float, *, check: bool
) -> tuple[Draft, float]:
    """Return unit rows with their spelling, and its weight: with `check`, 0 if it says nothing."""
    (stems, affixes), vectors, near = parts, draft.vectors, np.array(draft.near, int)
    words = draft.vocabulary.words
    size, trust = min(len(words), FREQUENT_WORDS), word_trust(draft.vocabulary)
    to_near = np.eye(vectors.shape[1], dtype=np.float32)[near]
    blocks, topics = slices(size, _BLOCK_WORDS), np.empty_like(vectors[:size])
    grammar = np.empty((size, len(near)), np.float32)
    frequent = _Frequent(stems, RoundedRows.empty(*topics.shape), trust)

    def centre(rows: slice) -> None:
        centred = np.subtract(unit_rows(vectors[rows]), mean, out=topics[rows])
        frequent.centred[rows].fill(centred)
        grammar[rows] = centred.take(near, axis=1)
        centred[:, near] = 0

    def beside_forms(k: int) -> Array:
        forms = frequent.forms(pairs[k], rules)[0].averaging(0.01)
        return forms.add_product(grammar, grammar[blocks[k]].copy(), -1)

    def move(rows: slice) -> None:
        block = unit_rows(vectors[rows])
        if rows.start < size:
            met = pairs[rows.start // _BLOCK_WORDS]
        else:
            met = frequent.meet(words[rows], RoundedRows.of(block - mean), rows.start, rules)
        empty = np.einsum("ij,ij->i", block, block) == 0
        frequent.pulls(met, rules, rows.start).add_product(topics, block, weight)
        block += np.float32(weight * AFFIX_SHARE) * affixes.effects(met.letters, means) @ to_near
        block[empty] = 0
        np.divide(block, row_norms(block)[:, None], out=vectors[rows])

    with stage("blend"):
        mean = mean_direction(vectors[:size], trust[:size])
        thread_map(centre, blocks)
        pairs = thread_map(lambda r: frequent.meet(words[r], frequent.centred[r], r.start), blocks)
        if check and frequent.agreement(pairs) < MIN_AGREEMENT:
            return draft, 0.0
        rules = _rule_means(pairs)
        means = affixes.means(np.concatenate(thread_map(beside_forms, range(len(blocks)))), trust)
        thread_map(move, blocks + slices(len(vectors), _BLOCK_WORDS, size))
    # On real text, spelling leaves a cosine's standard error as it was, so halves are only scaled.
    return (draft if draft.near else replace(draft, steps=(*draft.steps, _unit))), weight


def _unit(rows: Array, _ids: Array) -> Array:
    return unit_rows(rows)


@dataclass(frozen=True, eq=False)
class _Pairs:
    """A block of words, their look-alikes among the frequent words, and the cosine of each pair."""

    letters: Letters
    alike: LookAlikes
    cosines: Array


@dataclass(frozen=True, eq=False)
class _Frequent:
    """The stems and the centred vectors of the most frequent words, and the trust of all words."""

    index: StemIndex
    centred: RoundedRows
    trust: Array

    def meet(
        self, words: Sequence[str], centred: RoundedRows, first: int, rules: Array | None = None
    ) -> _Pairs:
        """Pair some words, whose ids run from `first`, with the frequent that look like them."""
        letters = Letters(words)
        alike = self.index.look_alikes(letters, first, rules)
        cosines = pair_cosines(centred, self.centred, alike.words, alike.others)
        return _Pairs(letters, alike, cosines)

    def agreement(self, pairs: list[_Pairs]) -> float:
        """Return the mean cosine of close look-alikes; 1 if there are none, as in Chinese."""
        cosines = np.concatenate([part.cosines for part in pairs])
        each = [self.trust[p.alike.others] * (p.alike.likeness > _MOST_LETTERS) for p in pairs]
        weights = np.concatenate(each)
        return float(np.average(cosines, weights=weights)) if weights.any() else 1.0

    def forms(self, pairs: _Pairs, rules: Array) -> tuple[Links, Array]:
        """Return words by frequent: how sure it is that two are forms of one; and their cosines."""
        means = rules.take(pairs.alike.rules)
        evidence = pairs.cosines + RULE_CREDIT * (means - USUAL_RULE)
        kept = np.flatnonzero((evidence > DOUBTED) & (means > 0))
        alike = LookAlikes(*(column.take(kept) for column in pairs.alike))
        weights = ((evidence[kept] - DOUBTED) / (CONFIRMED - DOUBTED)).clip(0, 1)
        weights *= (means[kept] / USUAL_RULE) ** 0.7 * alike.likeness**1.5
        weights *= self.trust[alike.others]
        weights[alike.prefixed] *= _PREFIXED
        return Links(alike.words, alike.others, weights), pairs.cosines[kept]

    def pulls(self, pairs: _Pairs, rules: Array, first: int) -> Links:
        """Return words, whose ids run from `first`, by frequent: how far each teacher pulls."""
        forms, cosines = self.forms(pairs, rules)
        rarity = 1 - np.maximum(self.trust[first + forms.rows], self.trust[forms.columns])
        rising = ((cosines + RARE_CREDIT * rarity - APART) / (PEAK - APART)).clip(0, 1)
        falling = ((CLOSE - cosines) / (CLOSE - PEAK)).clip(0, 1)
        shares = forms.averaging(STEM_PRIOR).weights
        return Links(forms.rows, forms.columns, shares * rising * falling)


def _rule_means(pairs: list[_Pairs]) -> Array:
    """Return the mean cosine of the pairs under each rule, shrunk where they are few."""
    # Each cosine rides in the low bits of its rule, since sort is far quicker than argsort.
    both = np.concatenate([part.alike.rules << 32 | part.cosines.view(np.uint32) for part in pairs])
    both.sort()
    starts = np.flatnonzero(np.diff(both >> 32, prepend=-1))
    rules, sizes = both[starts] >> 32, np.diff(starts, append=len(both))
    sums = np.add.reduceat(both.astype(np.uint32).view(np.float32), starts, dtype=float)
    means = np.zeros(1 << RULE_BITS, np.float32)
    means[rules] = (sums / (sizes + _RULE_PRIOR)).clip(0)
    return means
