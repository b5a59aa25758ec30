"""Word vectors: look-up, and a search that is put to them and then to every resample."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.errors import EigenlexError, UnknownWordError, require_whole, warn
from eigenlex.model.results import Listing, dot_plot
from eigenlex.model.search.resamples import Resamples, interval, stability
from eigenlex.model.search.rules import Rule, cosines
from eigenlex.model.search.unseen import vector_from_spelling
from eigenlex.text.vocabulary import Vocabulary

OWN_COLUMN = {"own evidence": "{own_share:.0%}"}
Key = str | int
"""A word, or the number of a row."""

_PRECISIONS = (np.float32, np.float64)
SHORTLIST = 2000
"""How many of the main vectors' best candidates compete in each resample."""
STABLE_TOP = 10
"""A neighbour is stable in a resample where it is among this many nearest."""


class _Scored(NamedTuple):
    word: str
    score: float


class Match(_Scored):
    """A word with its score; higher is better. It unpacks as those two, as in gensim.

    Attributes:
        low: With `high`, the score's 95% interval; None without resamples, as is `stability`.
        stability: The chance that a new text of the same size and kind puts a neighbour among
            the ten nearest, or an answer to an analogy first.
        own_share: With a background, the share of the word's vector that the text gave.
    """

    low: float | None = None
    high: float | None = None
    stability: float | None = None
    own_share: float | None = None

    def as_dict(self, score: str = "score") -> dict[str, Any]:
        """Return the fields that are set, with the given name for the score."""
        return {"word": self.word, score: self.score, **vars(self)}

    def __repr__(self) -> str:
        return f"Match({', '.join(f'{name}={value!r}' for name, value in self.as_dict().items())})"


class Matches(Listing[Match]):
    """Matches, best first. `unseen` names the query words whose vectors came from spelling.

    With a background, `own_share` is the share of the query's vectors that the text gave.
    """

    own_share: float | None = None

    def __init__(self, matches: Iterable[Match] = (), *, unseen: tuple[str, ...] = ()) -> None:
        super().__init__(matches)
        self.unseen = unseen

    def _rows(self) -> Iterable[Any]:
        return [match.as_dict() for match in self]

    def _caption(self) -> str:
        return f"{unseen_note(self.unseen)}{own_note(self.own_share, 'the query')}".strip()

    def _plot(self) -> str:
        return dot_plot(((m.word, m.score, m.low, m.high) for m in self), title="score")


def own_note(share: float | None, words: str) -> str:
    """Return a blank and a sentence on how much of some words is the text's; or nothing."""
    if share is None:
        return ""
    return f" The text gave {share:.0%} of the evidence for {words}, and the background the rest."


def unseen_note(words: Iterable[str]) -> str:
    """Say which words were unseen; nothing if none was."""
    listed = ", ".join(map(repr, words))
    return listed and f"Unseen, so placed by spelling alone: {listed}."


def is_key(value: object) -> TypeGuard[Key]:
    """Say whether a value is a word or a row number."""
    return isinstance(value, str | int | np.integer)


@dataclass(frozen=True, eq=False, repr=False)
class WordVectors:
    """One row of `vectors` for each word of the vocabulary, with look-up and search."""

    vocabulary: Vocabulary
    vectors: Array

    def __post_init__(self) -> None:
        if not isinstance(self.vocabulary, Vocabulary):
            object.__setattr__(self, "vocabulary", Vocabulary(self.vocabulary))
        if not (isinstance(self.vectors, np.ndarray) and self.vectors.dtype in _PRECISIONS):
            try:
                object.__setattr__(self, "vectors", np.array(self.vectors, np.float32))
            except (TypeError, ValueError):
                raise EigenlexError(
                    "Vectors must be rows of numbers, all of one length. Pass the words first,"
                    " then these."
                ) from None
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.vocabulary):
            raise EigenlexError(
                f"{len(self.vocabulary):,} words need as many rows of vectors;"
                f" got the shape {self.vectors.shape}."
            )

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __contains__(self, word: object) -> bool:
        if isinstance(word, int | np.integer):
            return str(word) in self.vocabulary.integers or 0 <= int(word) < len(self)
        return word in self.vocabulary

    def __getitem__(self, words: Key | Iterable[Key]) -> Array:
        """Return the vector of a word or of a row number, or the rows of several words."""
        if is_key(words):
            return np.array(self.vectors[self._row(words)])
        if not isinstance(words, Iterable):
            return np.array(self.vectors[words])
        return self.vectors[[self._row(word) for word in words]]

    def _row(self, key: Key) -> int:
        """Return the row of a word. An integer is itself a row, unless it was given as a word."""
        if not isinstance(key, int | np.integer):
            return self.vocabulary.index(key)
        if str(key) in self.vocabulary.integers:
            return self.vocabulary.ids[str(key)]
        if self._holds_ids:
            warn(
                "An integer means a row, but these words are numbers too. To ask for an id, pass"
                " it as a string."
            )
        return range(len(self))[key]

    @cached_property
    def _holds_ids(self) -> bool:
        first = () if self.vocabulary.integers else self.vocabulary.words[:100]
        return 2 * sum(word.isdecimal() for word in first) > len(first)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} words, {self.dim} dimensions)"

    @property
    def dim(self) -> int:
        """The number of dimensions."""
        return int(self.vectors.shape[1])

    def vector(self, word: Key, *, unseen: bool = False) -> Array:
        """Return a word's vector. With `unseen`, an unknown word gets one from its spelling."""
        if unseen and isinstance(word, str) and word not in self:
            return vector_from_spelling(self.vocabulary, self.vectors, word)
        return np.array(self.vectors[self._row(word)])

    def similarity(self, w1: Key, w2: Key, *, unseen: bool = False) -> float:
        """Return the cosine of two words; `unseen` is as in `vector`."""
        return cosine(self.vector(w1, unseen=unseen), self.vector(w2, unseen=unseen))

    def _word_set(self, given: str | Iterable[str], *, unseen: bool) -> tuple[str, ...]:
        """Return each word once, less the unknown ones if others remain."""
        several = isinstance(given, Iterable) and not isinstance(given, str)
        listed: list[Any] = [given] if not several else list(given)
        if isinstance(given, Set):
            listed.sort(key=str)
        if not listed:
            raise EigenlexError("The set of words is empty. Give at least one.")
        ids = {word: self.vocabulary.find(word) for word in self.vocabulary.expanded(listed)}
        known = {i: word for word, i in ids.items() if i is not None}
        missing = [word for word, i in ids.items() if i is None]
        if unseen or not known:
            return (*known.values(), *missing)
        if missing:
            warn(f"Left out, since the vocabulary lacks them: {', '.join(map(repr, missing))}.")
        return tuple(known.values())

    def _candidates(self, max_words: int | None) -> tuple[Array, Array]:
        """Return the vectors of the first `max_words` words, and their lengths."""
        if max_words is not None:
            require_whole("--max-words", max_words)
        return self.vectors[:max_words], self._norms[:max_words]

    @cached_property
    def _norms(self) -> Array:
        return row_norms(self.vectors)

    def _cosines(self, queries: Array, max_words: int | None) -> Array:
        """Return the cosine of each query vector (rows) with each candidate (columns)."""
        return cosines(queries, *self._candidates(max_words))

    def _best(self, scores: Array, top: int, excluded: Iterable[int]) -> Matches:
        """Return the highest scores, with ties in vocabulary order."""
        ids = best_ids(scores, top, [*excluded, *self.vocabulary._absent])
        words, key = self.vocabulary.words, self.vocabulary.key
        return Matches(Match(key(words[i]), float(scores[i])) for i in ids)


def cosine(first: Array, second: Array) -> float:
    """Return the cosine of two vectors: exactly 1 if they are equal, and 0 if one is zero."""
    a, b = first.astype(float), second.astype(float)
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))


def best_ids(scores: Array, top: int, excluded: Iterable[int]) -> Array:
    """Return the places of the `top` highest scores that are not excluded, with ties in order."""
    require_whole("--top", top)
    banned = list(excluded)
    wanted = min(top + len(banned), len(scores))
    ids = np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])
    ranked = ids[np.argsort(-scores[ids], kind="stable")]
    return ranked[~np.isin(ranked, banned)][:top]


@dataclass(frozen=True, eq=False)
class Query:
    """A search for the words that score highest against some `words`, but for the `excluded` ids.

    With the `rule` of an analogy the words are a, b and c. Without one, a candidate scores its
    cosine with their mean direction. With `unseen`, an unknown word gets a vector from spelling.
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

        limits = -1.0, 1.0
        if self.rule and not (self.rule.cosine and self.rule.linear):
            limits = (0.0, np.inf) if self.rule.cosine else (-np.inf, 0.0)  # Minus a distance.
        spread = interval(scores[pool], measure, resamples, np.append(ids, pool), limits)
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
            return vector_from_spelling(vocabulary, rows, word) if place is None else rows[place]
        except UnknownWordError:  # The resample lacks every word that is spelt like it.
            return np.zeros(rows.shape[1], rows.dtype)

    pairs = list(zip(words, found, strict=True))
    return np.arange(len(vocabulary)), lambda rows: np.array([vector(rows, *p) for p in pairs])
