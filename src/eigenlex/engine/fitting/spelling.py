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

import numpy as np

from eigenlex.arrays import Array, reciprocal, row_norms, unit_rows
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.fitting.links import Links, pair_cosines
from eigenlex.engine.fitting.place import mean_direction
from eigenlex.model.search.unseen import FREQUENT_WORDS, word_trust
from eigenlex.runtime.products import RoundedRows
from eigenlex.runtime.threads import slices, stage, thread_map

MAX_LETTERS = 32
"""A longer word is taken to have no spelling."""
HOLDERS = 16
"""A stem stands for this many words at most, the most frequent."""
RULE_BITS = 22
_CUTS = [(front, back) for front in range(4) for back in range(3 if front else 6)]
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


@dataclass(frozen=True, eq=False)
class Cuts:
    """Ways to cut `words`, with a hash of each stem and one of the affixes at both ends.

    A stem has `kept` letters. In all `lost` are cut off, `front` of them before it.
    """

    words: Array
    stems: Array
    affixes: Array
    kept: Array
    front: Array
    lost: Array

    def take(self, places: Array) -> "Cuts":
        """Return some of the cuts."""
        return Cuts(*(column[places] for column in vars(self).values()))


def cut(letters: Letters) -> Cuts:
    """Return every cut that leaves three letters at least, and about half of the word."""
    fronts, backs = np.array(_CUTS).T
    shortest = fronts + backs + np.maximum(3, fronts + backs - 1)
    words, kinds = np.nonzero(letters.lengths[:, None] >= shortest)
    front, back, ends = fronts[kinds], backs[kinds], letters.lengths[words]
    affixes = letters.hashes(words, 0, front) * _POWERS[-1]
    affixes += letters.hashes(words, ends - back, ends)
    affixes = (affixes ^ affixes >> np.uint64(29)) * _ODD  # So that sums of two do not collide.
    sizes = (part.astype(np.uint8) for part in (ends - back - front, front, front + back))
    return Cuts(words, letters.hashes(words, front, ends - back), affixes, *sizes)


@dataclass(frozen=True, eq=False)
class LookAlikes:
    """Pairs of words that share a stem, each once, by its longest stem; in order of `words`.

    `rules` numbers the two affixes, such as -s with -ing, in either order. `likeness` is the stem's
    share of the longer word, and `prefixed` says whether the two begin differently.
    """

    words: Array
    others: Array
    rules: Array
    likeness: Array
    prefixed: Array

    def take(self, places: Array) -> "LookAlikes":
        """Return some of the pairs."""
        return LookAlikes(*(column[places] for column in vars(self).values()))


class StemIndex:
    """The words that hold each stem."""

    def __init__(self, letters: Letters) -> None:
        cuts = cut(letters)
        self._cuts = cuts.take(np.argsort(cuts.stems, kind="stable"))
        self._size = len(letters.lengths)
        stems = self._cuts.stems
        self._starts = np.flatnonzero(np.diff(stems, prepend=~stems[:1]))
        self._sizes = np.minimum(np.diff(self._starts, append=len(stems)), HOLDERS)
        self._stems = HashIndex(stems[self._starts])

    def look_alikes(self, letters: Letters, first: int) -> LookAlikes:
        """Pair other words, which count from 0 but have the ids from `first`, with these."""
        cuts = cut(letters)
        found, groups = self._stems.find(cuts.stems)
        order = np.argsort(cuts.lost[found], kind="stable")
        found, groups = found[order], groups[order]
        sizes = self._sizes[groups]
        left = np.repeat(found, sizes)
        right = np.repeat(self._starts[groups] + sizes - sizes.cumsum(), sizes)
        right += np.arange(len(right))
        words, others = cuts.words[left], self._cuts.words[right]
        once = _first_places(words * self._size + others)
        once = once[words[once] + first != others[once]]
        left, right, own = left[once], right[once], self._cuts
        rules = (cuts.affixes[left] + own.affixes[right]) >> np.uint64(64 - RULE_BITS)
        kept, lost = cuts.kept[left], np.maximum(cuts.lost[left], own.lost[right])
        likeness = kept / (kept + lost).astype(np.float32)
        prefixed = cuts.front[left] + own.front[right] > 0
        return LookAlikes(words[once], others[once], rules.view(np.int64), likeness, prefixed)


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


def _first_places(codes: Array) -> Array:
    """Return where each code first stands, as `np.unique` does after a much slower stable sort."""
    bits = len(codes).bit_length()
    marked = np.sort(codes << bits | np.arange(len(codes)))
    return np.asarray(marked[np.diff(marked >> bits, prepend=-1) > 0] & ((1 << bits) - 1))


@dataclass(frozen=True, eq=False)
class Affixes:
    """The hashes of some affixes, and the mean vector of each."""

    keys: HashIndex
    means: Array

    def effects(self, letters: Letters) -> Array:
        """Return, for each word, the sum of the means of its affixes."""
        summed = np.zeros((len(letters.lengths), self.means.shape[1]), np.float32)
        words, keys = _keys(letters)
        found, places = self.keys.find(keys)
        holders = Links(words[found], places, np.ones(len(found), np.float32))
        return holders.add_product(self.means, summed)


def learn_affixes(letters: Letters, vectors: Array, trust: Array) -> Affixes:
    """Average the vectors of each affix's words, and keep the share that is more than chance."""
    words, keys = _keys(letters)
    distinct, times = np.unique(keys, return_counts=True)
    known = HashIndex(distinct[times >= _FEWEST])
    found, places = known.find(keys)
    words, weights = words[found], trust[words[found]]
    sums = np.zeros((known.size, vectors.shape[1]), np.float32)
    Links(places, words, weights).add_product(vectors, sums)
    # Were the words unrelated, the square of their sum would be the sum of their squares.
    chance = np.bincount(places, weights**2 * np.einsum("ij,ij->i", vectors, vectors)[words])
    shares = (1 - chance * reciprocal(np.einsum("ij,ij->i", sums, sums))).clip(0)
    sums *= (shares / (np.bincount(places, weights) + PRIOR)).astype(np.float32)[:, None]
    return Affixes(known, sums)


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
_BLOCK_WORDS = 4096


def spell(draft: Draft, weight: float, *, check: bool) -> tuple[Draft, float]:
    """Return unit rows with their spelling, and its weight: with `check`, 0 if it says nothing."""
    if not weight:
        return draft, 0.0
    vectors, words, near = draft.vectors, draft.vocabulary.words, list(draft.near)
    with stage("blend"):
        trust, letters = word_trust(draft.vocabulary), Letters(words[:FREQUENT_WORDS])
        centred = unit_rows(vectors[:FREQUENT_WORDS])
        mean = mean_direction(centred, trust[:FREQUENT_WORDS])
        centred -= mean
        frequent = _Frequent(StemIndex(letters), RoundedRows.of(centred), trust)
        blocks = slices(len(centred), _BLOCK_WORDS)
        pairs = thread_map(lambda r: frequent.meet(words[r], centred[r], r.start), blocks)
        if check and frequent.agreement(pairs) < MIN_AGREEMENT:
            return draft, 0.0
        rules, grammar, topics = _rule_means(pairs), centred.take(near, axis=1), centred
        topics[:, near] = 0

        def beside_forms(k: int) -> Array:
            forms = frequent.forms(pairs[k], rules)[0].averaging(0.01)
            return forms.add_product(grammar, grammar[blocks[k]].copy(), -1)

        own = np.concatenate(thread_map(beside_forms, range(len(blocks))))
        affixes = learn_affixes(letters, own, trust)

        def move(rows: slice) -> None:
            block = unit_rows(vectors[rows])
            if rows.start < len(topics):
                met = pairs[rows.start // _BLOCK_WORDS]
            else:
                met = frequent.meet(words[rows], block - mean, rows.start, rules)
            empty = np.einsum("ij,ij->i", block, block) == 0
            frequent.pulls(met, rules, rows.start).add_product(topics, block, weight)
            block[:, near] += np.float32(weight * AFFIX_SHARE) * affixes.effects(met.letters)
            block[empty] = 0
            np.divide(block, row_norms(block)[:, None], out=vectors[rows])

        thread_map(move, blocks + slices(len(vectors), _BLOCK_WORDS, len(topics)))
    # On real text, spelling leaves a cosine's standard error as it was, so halves are only scaled.
    return (draft if near else replace(draft, steps=(*draft.steps, _unit))), weight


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
        self, words: Sequence[str], centred: Array, first: int, rules: Array | None = None
    ) -> _Pairs:
        """Pair some words, whose ids run from `first`, with the frequent that look like them."""
        letters = Letters(words)
        alike = self.index.look_alikes(letters, first)
        if rules is not None:  # Most chance pairs fall under no rule, and will have no weight.
            alike = alike.take(np.flatnonzero(rules[alike.rules]))
        cosines = pair_cosines(RoundedRows.of(centred), self.centred, alike.words, alike.others)
        return _Pairs(letters, alike, cosines)

    def agreement(self, pairs: list[_Pairs]) -> float:
        """Return the mean cosine of close look-alikes; 1 if there are none, as in Chinese."""
        cosines = np.concatenate([part.cosines for part in pairs])
        each = [self.trust[p.alike.others] * (p.alike.likeness > _MOST_LETTERS) for p in pairs]
        weights = np.concatenate(each)
        return float(np.average(cosines, weights=weights)) if weights.any() else 1.0

    def forms(self, pairs: _Pairs, rules: Array) -> tuple[Links, Array]:
        """Return words by frequent: how sure it is that two are forms of one; and their cosines."""
        means = rules[pairs.alike.rules]
        evidence = pairs.cosines + RULE_CREDIT * (means - USUAL_RULE)
        kept = np.flatnonzero((evidence > DOUBTED) & (means > 0))
        alike = pairs.alike.take(kept)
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
