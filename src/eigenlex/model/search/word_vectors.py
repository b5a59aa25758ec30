"""Word vectors, with look-up and the parts of a search."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np

from eigenlex.arrays import Array, row_norms
from eigenlex.errors import EigenlexError, require_whole, warn
from eigenlex.model.search.matches import Match, Matches
from eigenlex.model.search.rules import cosines
from eigenlex.model.search.unseen import vector_from_spelling
from eigenlex.text.vocabulary import Vocabulary

Key = str | int
"""A word, or the number of a row."""

_PRECISIONS = (np.float32, np.float64)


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
            object.__setattr__(self, "vectors", _as_floats(self.vectors))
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
        rows: Array = self.vectors[[self._row(word) for word in words]]
        return rows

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


def _as_floats(vectors: object) -> Array:
    try:
        return np.array(vectors, np.float32)
    except (TypeError, ValueError):
        raise EigenlexError(
            "Vectors must be rows of numbers, all of one length. Pass the words first, then these."
        ) from None
