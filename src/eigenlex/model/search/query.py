"""One search, put to the main vectors and then to every resample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import UnknownWordError
from eigenlex.model.search.intervals import interval, stability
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
        """Return how many answers are stable; 0 if a resample lacks words that are needed."""

    @property
    def _limits(self) -> tuple[float, float]:
        return -1.0, 1.0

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
            extras = self._repeat(resamples, scores, found, self._stable_top(terms)).tolist()
            matches = [bounded(match, *row) for match, row in zip(matches, extras, strict=True)]
        return Matches(matches, unseen=tuple(word for word in vectors if word not in model))

    def _repeat(self, resamples: Resamples, scores: Array, found: Array, top: int) -> Array:
        """Return low, high and stability as columns. A resample cannot rank a word it lacks."""
        pool = np.union1d(best_ids(scores, SHORTLIST, self.excluded), found)
        ids, terms_in = needed_words(self.model.vocabulary, self.words)
        ranked = []

        def measure(rows: Array) -> Array:
            terms, candidates = terms_in(rows[: len(ids)]), rows[len(ids) :]
            ranked.append(candidates.any(axis=1) & bool(self._stable_top(terms)))
            return self._scores(terms, candidates)

        spread = interval(scores[pool], measure, resamples, np.append(ids, pool), self._limits)
        kept = resamples.reliability(ids).mean() * resamples.reliability(pool)
        stays = stability(
            scores[pool], np.where(ranked, spread.values, np.nan), kept, resamples, top
        )
        return np.column_stack([spread.low, spread.high, stays])[np.searchsorted(pool, found)]


@dataclass(frozen=True, eq=False)
class NeighborQuery(Query):
    """Candidates score their cosine with the mean direction of the words."""

    def _scores(self, terms: Array, candidates: Array, norms: Array | None = None) -> Array:
        return cosines(unit_rows(terms).mean(axis=0)[None], candidates, norms).ravel()

    def _stable_top(self, terms: Array) -> int:
        return STABLE_TOP if terms.any() else 0


@dataclass(frozen=True, eq=False)
class AnalogyQuery(Query):
    """The words are a, b and c, and a `rule` scores the candidates."""

    rule: Rule

    def _scores(self, terms: Array, candidates: Array, norms: Array | None = None) -> Array:
        return self.rule.scores(terms, candidates, norms)

    def _stable_top(self, terms: Array) -> int:
        return 1 if terms.any(axis=1).all() else 0

    @property
    def _limits(self) -> tuple[float, float]:
        if not self.rule.cosine:
            return -np.inf, 0.0  # Minus a distance is never positive.
        return (-1.0, 1.0) if self.rule.linear else (0.0, np.inf)


def needed_words(
    vocabulary: Vocabulary, words: Sequence[str]
) -> tuple[Array, Callable[[Array], Array]]:
    """Return the ids that some words need, and the way from the rows of those to their vectors.

    An unseen word needs all, since it is spelt again in each resample.
    """
    found = list(map(vocabulary.find, words))
    if None not in found:
        return np.array(found), np.asarray

    def vector(rows: Array, word: str, place: int | None) -> Array:
        try:
            own = vector_from_spelling(vocabulary, rows, word) if place is None else rows[place]
        except UnknownWordError:  # The resample lacks every word that is spelt like it.
            return np.zeros(rows.shape[1], rows.dtype)
        return own

    pairs = list(zip(words, found, strict=True))
    return np.arange(len(vocabulary)), lambda rows: np.array([vector(rows, *p) for p in pairs])
