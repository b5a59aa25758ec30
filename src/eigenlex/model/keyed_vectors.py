"""The methods of gensim's `KeyedVectors`, with the arguments and results of gensim 4.4.

gensim's two evaluators, with its results. Our own is `evaluate`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.formats.questions import read_questions
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.search.matches import Match
from eigenlex.model.search.rules import cosines
from eigenlex.model.search.word_vectors import Key, WordVectors, is_key
from eigenlex.runtime.threads import slices, thread_map

Term = Key | Array | tuple[Key | Array, float]
Terms = Key | Array | Iterable[Term] | None

_REBUILD = "Vectors do not change. Make new ones with `eigenlex.Embedding(words, vectors)`."
INSTEAD = {
    **dict.fromkeys(
        ["add_vector", "add_vectors", "intersect_word2vec_format", "resize_vectors"], _REBUILD
    ),
    **dict.fromkeys(["set_vecattr", "allocate_vecattrs", "sort_by_descending_frequency"], _REBUILD),
    **dict.fromkeys(
        ["init_sims", "fill_norms", "norms", "unit_normalize_all", "vectors_norm"],
        "Use `get_normed_vectors()`; queries find the lengths for themselves.",
    ),
    **dict.fromkeys(["index2word", "index2entity"], "Use `index_to_key`."),
    **dict.fromkeys(["wmdistance", "similarity_unseen_docs"], "Use `n_similarity` or `encode`."),
    "vocab": "Use `key_to_index`.",
    "word_vec": "Use `get_vector`.",
    "words_closer_than": "Use `closer_than`.",
    "vectors_for_all": "Use `eigenlex.Embedding(words, model[words])`.",
    "relative_cosine_similarity": "Divide `similarity` by the sum of `most_similar`'s scores.",
}
"""What to use in place of each of gensim's names that we lack."""


def has_index_for(self: WordVectors, key: Key) -> bool:
    """Say whether there is such a word, or such a row."""
    return 0 <= key < len(self) if isinstance(key, int | np.integer) else key in self


def get_index(self: WordVectors, key: Key, default: int | None = None) -> int:
    """Return a word's row; for an unknown word, `default` if there is one."""
    return self._row(key) if default is None or has_index_for(self, key) else default


def get_vector(self: WordVectors, key: Key, norm: bool = False) -> Array:
    """Return a word's vector, of length one if `norm`."""
    return unit_rows(self[[key]]).ravel() if norm else self[key]


def get_vecattr(self: WordVectors, key: Key, attr: str) -> int:
    """Return a word's `count`, which is the only attribute that is kept."""
    if attr != "count" or self.vocabulary.counts is None:
        raise KeyError(f"These vectors keep no {attr!r}. Those that `train` made keep 'count'.")
    return int(self.vocabulary.counts[self._row(key)])


def get_normed_vectors(self: WordVectors) -> Array:
    """Return every vector, scaled to length one."""
    return unit_rows(self.vectors)


def get_mean_vector(
    self: WordVectors,
    keys: Sequence[Key | Array] | Array,
    weights: Sequence[float] | Array | None = None,
    pre_normalize: bool = True,
    post_normalize: bool = False,
    ignore_missing: bool = True,
) -> Array:
    """Return the weighted mean of words or vectors; zero if none of the words is known."""
    shares = np.ones(len(keys)) if weights is None else np.asarray(weights, float)
    if len(keys) == 0 or len(shares) != len(keys):
        raise EigenlexError(
            f"Got {len(keys)} words and {len(shares)} weights. Pass at least one word, and one"
            " weight for each."
        )
    total, weight = np.zeros(self.dim), 0.0
    for key, share in zip(keys, shares, strict=True):
        if not (ignore_missing and is_key(key) and not has_index_for(self, key)):
            total += share * (
                get_vector(self, key, pre_normalize) if is_key(key) else np.array(key)
            )
            weight += abs(share)
    mean = unit_rows(total[None])[0] if post_normalize else total / (weight or 1)
    return np.asarray(mean, self.vectors.dtype)


def most_similar(
    self: WordVectors,
    positive: Terms = None,
    negative: Terms = None,
    topn: int | None = 10,
    restrict_vocab: int | None = None,
    *,
    clip_start: int = 0,
    clip_end: int | None = None,
) -> Any:
    """Rank words by cosine with the positive terms less the negative ones.

    A term is a word, a row number, a vector, or one of these with its weight. With `topn` None,
    the result is an array of every candidate's cosine.
    """
    vectors, weights, ids = _terms(self, positive, negative)
    start, stop = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end or None)
    return _ranked(self, self._cosines(weights[None] @ vectors, stop)[0], topn, ids, start)


def most_similar_cosmul(
    self: WordVectors,
    positive: Terms = None,
    negative: Terms = None,
    topn: int | None = 10,
    restrict_vocab: int | None = None,
) -> Any:
    """Rank words by 3CosMul, with gensim's ε of 1e-6."""
    vectors, weights, ids = _terms(self, positive, negative)
    shifted = (1 + self._cosines(vectors, restrict_vocab)) / 2
    scores = shifted[weights > 0].prod(axis=0) / (shifted[weights < 0].prod(axis=0) + 1e-6)
    return _ranked(self, scores, topn, ids)


def similar_by_word(
    self: WordVectors, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
) -> Any:
    """Rank the other words by cosine with a word."""
    return most_similar(self, [word], None, topn, restrict_vocab)


def similar_by_key(
    self: WordVectors, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
) -> Any:
    """Rank the other words by cosine with a word."""
    return most_similar(self, [key], None, topn, restrict_vocab)


def similar_by_vector(
    self: WordVectors, vector: Array, topn: int | None = 10, restrict_vocab: int | None = None
) -> Any:
    """Rank words by cosine with a vector."""
    return most_similar(self, [np.asarray(vector)], None, topn, restrict_vocab)


def cosine_similarities(vector_1: Array, vectors_all: Array) -> Array:
    """Return the cosine of a vector with each row of a matrix."""
    return cosines(np.asarray(vector_1)[None], np.asarray(vectors_all)).ravel()


def distance(self: WordVectors, w1: Key, w2: Key) -> float:
    """Return one minus the cosine of two words."""
    return 1 - self.similarity(w1, w2)


def distances(
    self: WordVectors, word_or_vector: Key | Array, other_words: Sequence[Key] = ()
) -> Array:
    """Return one minus the cosine with each of the other words; by default, with every word."""
    vector = self[word_or_vector] if is_key(word_or_vector) else word_or_vector
    others = self[other_words] if len(other_words) else self.vectors
    return 1 - cosine_similarities(np.asarray(vector), others)


def n_similarity(self: WordVectors, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
    """Return the cosine between the mean vectors of two lists of words."""
    first, second = (get_mean_vector(self, words, None, False, True) for words in (ws1, ws2))
    return float(first @ second)


def most_similar_to_given(self: WordVectors, key1: Key, keys_list: Sequence[Key]) -> Key:
    """Return the word of a list that is nearest to a word."""
    return max(keys_list, key=lambda key: self.similarity(key1, key))


def closer_than(self: WordVectors, key1: Key, key2: Key) -> list[str]:
    """Return the words that are nearer to the first word than the second is."""
    gaps, own = distances(self, key1), self._row(key1)
    nearer = np.flatnonzero(gaps < gaps[self._row(key2)]).tolist()
    return [self.vocabulary.words[i] for i in nearer if i != own]


def rank(self: WordVectors, key1: Key, key2: Key) -> int:
    """Return the place of the second word among the first one's neighbours, from 1."""
    return len(closer_than(self, key1, key2)) + 1


def rank_by_centrality(
    self: WordVectors, words: Sequence[str], use_norm: bool = True
) -> list[tuple[float, str]]:
    """Return the known words with their products with the mean direction, highest first."""
    if isinstance(words, str):
        raise EigenlexError(f"Pass a list of words, not the one string {words!r:.60}.")
    known = [word for word in words if word in self]
    if not known:
        raise EigenlexError(f"None of {list(words)} is in the vocabulary. Pass known words.")
    vectors = unit_rows(self[known]) if use_norm else self[known]
    scores = vectors @ unit_rows(vectors.mean(axis=0)[None])[0]
    return sorted(zip(scores.tolist(), known, strict=True), reverse=True)


def doesnt_match(self: WordVectors, words: Sequence[str]) -> str:
    """Return the word furthest from the mean of those that are known."""
    return rank_by_centrality(self, words)[-1][1]


def _terms(self: WordVectors, positive: Terms, negative: Terms) -> tuple[Array, Array, list[int]]:
    """Return each term's vector and signed weight, and the ids of those that are words."""
    vectors, weights, ids = [], [], []
    for given, sign in ((positive, 1.0), (negative, -1.0)):
        single = is_key(given) or (isinstance(given, np.ndarray) and given.ndim == 1)
        terms: Any = [] if given is None else [given] if single else given
        for term in terms:
            weighted = isinstance(term, tuple) or (isinstance(term, list) and is_key(term[0]))
            key, weight = term if weighted else (term, sign)
            if is_key(key):
                ids.append(self._row(key))
                key = unit_rows(self.vectors[ids[-1:]])[0]
            if np.shape(key) != (self.dim,):
                raise EigenlexError(f"Expected a word or {self.dim} numbers; got {key!r:.60}.")
            vectors.append(key)
            weights.append(weight)
    if not vectors:
        raise EigenlexError("Give at least one positive or negative word.")
    return np.array(vectors), np.array(weights), ids


def _ranked(
    self: WordVectors, scores: Array, topn: int | None, excluded: list[int], start: int = 0
) -> list[Match] | Array:
    if topn is None:
        return scores[start:]
    return [] if topn < 1 else self._best(scores, topn, [*range(start), *excluded])


_SCORES_AT_ONCE = 1 << 23


def evaluate_word_analogies(
    self: WordVectors,
    analogies: StrPath,
    restrict_vocab: int = 300_000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
) -> tuple[float, list[dict[str, Any]]]:
    """Return the accuracy of 3CosAdd, and each section's `correct` and `incorrect` questions.

    The last section holds them all. A question with an unknown word is skipped, or is incorrect
    with `dummy4unknown`.
    """
    families = read_questions(analogies).quadruples
    if not families:
        raise EigenlexError(f"{analogies} has no lines of four words. Try `eigenlex.evaluate`.")
    fold, rows = _folded(self, restrict_vocab, case_insensitive)
    unit = unit_rows(self.vectors[:restrict_vocab])
    sections: list[dict[str, Any]] = []
    for name, listed in families.items():
        asked = [tuple(map(fold, question[:4])) for question in listed]
        known = [question for question in asked if all(word in rows for word in question)]
        solved = dict(zip(known, _solved(unit, rows, known), strict=True))
        right = [question for question in known if solved[question]]
        wrong = [q for q in (asked if dummy4unknown else known) if not solved.get(q)]
        sections.append({"section": name, "correct": right, "incorrect": wrong})
    right, wrong = ([q for one in sections for q in one[key]] for key in ("correct", "incorrect"))
    sections.append({"section": "Total accuracy", "correct": right, "incorrect": wrong})
    return len(right) / max(len(right) + len(wrong), 1), sections


def evaluate_word_pairs(
    self: WordVectors,
    pairs: StrPath,
    delimiter: str = "\t",  # noqa: ARG001
    encoding: str = "utf8",
    restrict_vocab: int = 300_000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
) -> tuple[Any, Any, float]:
    """Return SciPy's results for Pearson and Spearman, and the percentage of unknown pairs.

    The content, not `delimiter`, tells the separator. A pair with an unknown word is skipped, or
    has a cosine of zero with `dummy4unknown`.
    """
    from scipy import stats

    rated = read_questions(pairs, None if encoding == "utf8" else encoding).ratings
    fold, rows = _folded(self, restrict_vocab, case_insensitive)
    found = [(rows.get(fold(a)), rows.get(fold(b)), rating) for a, b, rating in rated]
    both = [
        (rating, np.dot(*unit_rows(self.vectors[[a[0], b[0]]])))
        for a, b, rating in found
        if a and b
    ]
    unknown = [(rating, 0.0) for a, b, rating in found if not (a and b)]
    if len(both) < 2:
        raise EigenlexError(f"{pairs} has fewer than two rated pairs of known words.")
    ratings, cosines = np.transpose(both + unknown if dummy4unknown else both)
    percent = 100 * len(unknown) / len(rated)
    return stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines), percent


def _folded(
    self: WordVectors, limit: int, case_insensitive: bool
) -> tuple[Callable[[str], str], dict[str, list[int]]]:
    """Return how words are folded, and the rising rows of each folded word."""
    fold: Callable[[str], str] = str.upper if case_insensitive else str
    rows: dict[str, list[int]] = {}
    for row, word in enumerate(self.vocabulary.words[:limit]):
        rows.setdefault(fold(word), []).append(row)
    return fold, rows


def _solved(unit: Array, rows: dict[str, list[int]], asked: list[tuple[str, ...]]) -> list[bool]:
    def solve(span: slice) -> list[bool]:
        a, b, c = (unit[[rows[question[k]][0] for question in asked[span]]] for k in range(3))
        right = []
        for scores, question in zip((b - a + c) @ unit.T, asked[span], strict=True):
            scores[[row for word in question[:3] for row in rows[word]]] = -np.inf
            right.append(int(scores.argmax()) in rows[question[3]])
        return right

    spans = slices(len(asked), max(_SCORES_AT_ONCE // len(unit), 1))
    return [right for part in thread_map(solve, spans) for right in part]
