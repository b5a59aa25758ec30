"""One search, put to the main vectors and then to every resample."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import UnknownWordError
from eigenlex.model.search.intervals import bounds, cosine_bounds
from eigenlex.model.search.matches import Match, Matches, bounded
from eigenlex.model.search.resamples import Resamples
from eigenlex.model.search.rules import Rule, cosines
from eigenlex.model.search.unseen import vector_from_spelling
from eigenlex.model.search.word_vectors import WordVectors, best_ids
from eigenlex.text.vocabulary import Vocabulary

SHORTLIST = 2000
"""How many of the main vectors' best candidates compete in each resample."""
STABLE_TOP = 10
"""A neighbour is stable in a resample where it is among this many nearest."""


@dataclass(frozen=True, eq=False)
class Query(ABC):
    """A search for the words that score highest.

    Attributes:
        model: The main vectors.
        words: The words that are asked about.
        excluded: The ids that may not be answers.
        unseen: Whether an unknown word gets a vector from its spelling.
    """

    model: WordVectors
    words: tuple[str, ...]
    excluded: list[int]
    unseen: bool

    @abstractmethod
    def _scores(self, terms: Array, candidates: Array, norms: Array | None = None) -> Array:
        """Score candidates, whose lengths are `norms`, given the vectors of the words."""

    @abstractmethod
    def _stable_top(self, terms: Array) -> int:
        """Return how many answers are stable in a resample. A word that it lacks is all zero."""

    @abstractmethod
    def _bounds(self, scores: Array, replicates: Array) -> tuple[Array, Array]:
        """Return the ends of each score's interval."""

    def answer(
        self, top: int, candidates: tuple[Array, Array], resamples: Resamples | None
    ) -> Matches:
        """Rank `candidates`, given as vectors and lengths; with intervals, if it can."""
        model = self.model
        vectors = {
            word: model.vector(word, unseen=self.unseen) for word in dict.fromkeys(self.words)
        }
        terms = np.array([vectors[word] for word in self.words])
        scores = self._scores(terms, *candidates)
        found = best_ids(scores, top, [*self.excluded, *model.vocabulary._absent])
        matches = [Match(model.vocabulary.words[i], float(scores[i])) for i in found]
        if resamples is not None and matches:
            extras = self._repeat(resamples, scores, found).tolist()
            matches = [bounded(match, *row) for match, row in zip(matches, extras, strict=True)]
        return Matches(matches, unseen=tuple(word for word in vectors if word not in model))

    def _repeat(self, resamples: Resamples, scores: Array, found: Array) -> Array:
        """Return low, high and stability as columns. A resample cannot rank a word it lacks."""
        pool = np.union1d(best_ids(scores, SHORTLIST, self.excluded), found)
        places = np.searchsorted(pool, found)
        replicates, stays = np.empty((len(resamples), len(found))), np.zeros(len(found))
        for k in range(len(resamples)):
            terms = resampled_words(self.model.vocabulary, resamples, k, self.words)
            candidates = resamples.vectors(k, pool)
            again = self._scores(terms, candidates)
            replicates[k] = again[places]
            if top := self._stable_top(terms):
                absent = np.flatnonzero(~candidates.any(axis=1))
                stays += np.isin(places, best_ids(again, top, absent))
        low, high = self._bounds(scores[found].astype(float), replicates)
        return np.column_stack([low, high, stays / len(resamples)])


@dataclass(frozen=True, eq=False)
class NeighborQuery(Query):
    """Candidates score their cosine with the mean direction of the words."""

    def _scores(self, terms: Array, candidates: Array, norms: Array | None = None) -> Array:
        return cosines(unit_rows(terms).mean(axis=0)[None], candidates, norms).ravel()

    def _stable_top(self, terms: Array) -> int:
        return STABLE_TOP if terms.any() else 0

    def _bounds(self, scores: Array, replicates: Array) -> tuple[Array, Array]:
        return cosine_bounds(scores, replicates)


@dataclass(frozen=True, eq=False)
class AnalogyQuery(Query):
    """The words are a, b and c, and a `rule` scores the candidates."""

    rule: Rule

    def _scores(self, terms: Array, candidates: Array, norms: Array | None = None) -> Array:
        return self.rule.scores(terms, candidates, norms)

    def _stable_top(self, terms: Array) -> int:
        return 1 if terms.any(axis=1).all() else 0

    def _bounds(self, scores: Array, replicates: Array) -> tuple[Array, Array]:
        low, high = (cosine_bounds if self.rule.gives_cosines else bounds)(scores, replicates)
        # Minus a distance is never positive.
        return low, high if self.rule.cosine else np.minimum(high, 0)


def resampled_words(
    vocabulary: Vocabulary, resamples: Resamples, k: int, words: Sequence[str]
) -> Array:
    """Return some words' vectors in one resample, where an unseen word is spelt again."""
    ids = {word: vocabulary.find(word) for word in words}
    rows = {w: resamples.vectors(k, slice(i, i + 1))[0] for w, i in ids.items() if i is not None}
    if unseen := [word for word in ids if word not in rows]:
        vectors = resamples.vectors(k)
        for word in unseen:
            try:
                rows[word] = vector_from_spelling(vocabulary, vectors, word)
            except UnknownWordError:  # The resample lacks every word that is spelt like it.
                rows[word] = np.zeros_like(vectors[0])
    return np.array([rows[word] for word in words])
