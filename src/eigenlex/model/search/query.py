"""One search, put to the main vectors and then to every resample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import UnknownWordError
from eigenlex.model.search.intervals import interval, stability
from eigenlex.model.search.matches import Match, Matches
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
class Query:
    """A search for the words that score highest.

    Attributes:
        model: The main vectors.
        words: The words that are asked about.
        excluded: The ids that may not be answers.
        unseen: Whether an unknown word gets a vector from its spelling.
        rule: That of an analogy, whose words are a, b and c. Without one, a candidate scores its
            cosine with the mean direction of the words.
    """

    model: WordVectors
    words: tuple[str, ...]
    excluded: list[int]
    unseen: bool
    rule: Rule | None = None

    def _scores(self, terms: Array, candidates: Array, norms: Array | None = None) -> Array:
        """Score candidates, whose lengths are `norms`, given the vectors of the words."""
        if self.rule is not None:
            return self.rule.scores(terms, candidates, norms)
        return cosines(unit_rows(terms).mean(axis=0)[None], candidates, norms).ravel()

    def _stable_top(self, terms: Array) -> int:
        """Return how many answers are stable; 0 if a resample lacks words that are needed."""
        return int(terms.any(axis=1).all() if self.rule else STABLE_TOP * terms.any())

    @property
    def _limits(self) -> tuple[float, float]:
        if self.rule is None or (self.rule.cosine and self.rule.linear):
            return -1.0, 1.0
        return (0.0, np.inf) if self.rule.cosine else (-np.inf, 0.0)  # That is minus a distance.

    def answer(
        self, top: int, candidates: tuple[Array, Array], resamples: Resamples | None
    ) -> Matches:
        """Rank `candidates`, given as vectors and lengths; with intervals, if it can."""
        model = self.model
        vectors = {w: model.vector(w, unseen=self.unseen) for w in dict.fromkeys(self.words)}
        terms = np.array([vectors[word] for word in self.words])
        scores = self._scores(terms, *candidates)
        found = best_ids(scores, top, [*self.excluded, *model.vocabulary._absent])
        matches = [Match(model.vocabulary.words[i], float(scores[i])) for i in found]
        if resamples is not None and matches:
            extras = self._repeat(resamples, scores, found, self._stable_top(terms)).tolist()
            for match, row in zip(matches, extras, strict=True):
                match.low, match.high, match.stability = row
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
        again = np.where(ranked, spread.values, np.nan)
        stays = stability(scores[pool], again, kept, resamples, top)
        return np.column_stack([spread.low, spread.high, stays])[np.searchsorted(pool, found)]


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
