"""The methods of gensim's `KeyedVectors`, with the arguments and results of gensim 4.4."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.formats.exporting import write_vectors
from eigenlex.formats.files.decoding import as_utf8, text_lines
from eigenlex.formats.files.streams import open_stream
from eigenlex.formats.questions import read_questions
from eigenlex.formats.storage.atomic import StrPath, replacing
from eigenlex.formats.vectors import read_vectors
from eigenlex.model.search.rules import cosines
from eigenlex.model.search.word_vectors import Key, Match, WordVectors, cosine, is_key
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.vocabulary import Vocabulary

Term = Key | Array | tuple[Key | Array, float]
Terms = Key | Array | Iterable[Term] | None

_SCORES_AT_ONCE = 1 << 23
_INSTEAD = {
    "add_vector add_vectors resize_vectors": "Use `KeyedVectors.load`, whose vectors may change.",
    "intersect_word2vec_format vectors_lockf": "Use `eigenlex.train(text, background=vectors)`.",
    "set_vecattr allocate_vecattrs expandos": "Use `get_vecattr`; only the counts are kept.",
    "init_sims fill_norms norms unit_normalize_all vectors_norm": "Use `get_normed_vectors()`.",
    "vectors_for_all sort_by_descending_frequency": "Use `eigenlex.Embedding(words, wv[words])`.",
    "index2word index2entity": "Use `index_to_key`.",
    "wmdistance similarity_unseen_docs": "Use `n_similarity` or `encode`.",
    "vocab": "Use `key_to_index`.",
    "word_vec": "Use `get_vector`.",
    "words_closer_than": "Use `closer_than`.",
    "relative_cosine_similarity": "Divide `similarity` by the sum of `most_similar`'s scores.",
}
_UNSET: dict[str, Any] = {"indexer": None, "total_vec": None, "prefix": "", "append": False}
_UNSET |= {"sort_attr": "count", "datatype": np.float32, "similarity_function": "most_similar"}
"""gensim's arguments that are taken only at their defaults."""


def lacking(owner: object, name: str, instead: dict[str, str] = _INSTEAD) -> AttributeError:
    """Return the error for one of gensim's names, with what to use in its place."""
    advice = next((text for names, text in instead.items() if name in names.split()), "")
    return AttributeError(f"{type(owner).__name__} has no {name!r}. {advice}".rstrip())


def _refuse(others: dict[str, Any]) -> None:
    for name, value in others.items():
        if name not in _UNSET or value != _UNSET[name]:
            raise TypeError(f"There is no option {name}={value!r:.60} here. Leave it out.")


class GensimMethods(WordVectors):
    """What every `Embedding` answers to under gensim's names."""

    @property
    def wv(self) -> Self:
        """These same vectors."""
        return self

    @property
    def vector_size(self) -> int:
        """The number of dimensions."""
        return self.dim

    @cached_property
    def index_to_key(self) -> list[Any]:
        """The words, in row order."""
        return list(map(self.vocabulary.key, self.vocabulary))

    @cached_property
    def key_to_index(self) -> dict[Any, int]:
        """Each word's row."""
        return {key: row for row, key in enumerate(self.index_to_key)}

    def has_index_for(self, key: Key) -> bool:
        """Say whether there is such a word, or such a row."""
        return key in self

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Return a word's row; for an unknown word, `default` if there is one."""
        return self._row(key) if default is None or self.has_index_for(key) else default

    def get_vector(self, key: Key, norm: bool = False) -> Array:
        """Return a word's vector, of length one if `norm`."""
        return unit_rows(self[[key]]).ravel() if norm else self[key]

    def get_vecattr(self, key: Key, attr: str) -> int:
        """Return a word's `count`, which is the only attribute that is kept."""
        if attr != "count" or self.vocabulary.counts is None:
            raise KeyError(f"These vectors keep no {attr!r}. Use 'count', on trained vectors.")
        return int(self.vocabulary.counts[self._row(key)])

    def get_normed_vectors(self) -> Array:
        """Return every vector, scaled to length one."""
        return unit_rows(self.vectors)

    def get_mean_vector(
        self,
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
            if not (ignore_missing and is_key(key) and not self.has_index_for(key)):
                vector = self.get_vector(key, pre_normalize) if is_key(key) else np.array(key)
                total, weight = total + share * vector, weight + abs(share)
        mean = unit_rows(total[None])[0] if post_normalize else total / (weight or 1)
        return np.asarray(mean, self.vectors.dtype)

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        clip_start: int = 0,
        clip_end: int | None = None,
        indexer: None = None,
    ) -> Any:
        """Rank words by cosine with the positive terms less the negative ones.

        A term is a word, a row number, a vector, or one of these with its weight. With `topn` None,
        the result is an array of every candidate's cosine.
        """
        _refuse({"indexer": indexer})
        vectors, weights, ids = self._terms(positive, negative)
        start, stop = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end or None)
        return self._ranked(self._cosines(weights[None] @ vectors, stop)[0], topn, ids, start)

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Rank words by 3CosMul, with gensim's ε of 1e-6."""
        vectors, weights, ids = self._terms(positive, negative)
        shifted = (1 + self._cosines(vectors, restrict_vocab)) / 2
        scores = shifted[weights > 0].prod(axis=0) / (shifted[weights < 0].prod(axis=0) + 1e-6)
        return self._ranked(scores, topn, ids)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Rank the other words by cosine with a word."""
        return self.most_similar([word], None, topn, restrict_vocab)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Rank the other words by cosine with a word."""
        return self.most_similar([key], None, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Array, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Rank words by cosine with a vector."""
        return self.most_similar([np.asarray(vector)], None, topn, restrict_vocab)

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Array:
        """Return the cosine of a vector with each row of a matrix."""
        return cosines(np.asarray(vector_1)[None], np.asarray(vectors_all)).ravel()

    def distance(self, w1: Key, w2: Key) -> float:
        """Return one minus the cosine of two words."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Key | Array, other_words: Sequence[Key] = ()) -> Array:
        """Return one minus the cosine with each of the other words; by default, with every word."""
        vector = self[word_or_vector] if is_key(word_or_vector) else word_or_vector
        others = self[other_words] if len(other_words) else self.vectors
        return 1 - self.cosine_similarities(np.asarray(vector), others)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
        """Return the cosine between the mean vectors of two lists of words."""
        first, second = (self.get_mean_vector(words, None, False) for words in (ws1, ws2))
        return cosine(first, second)

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Return the word of a list that is nearest to a word."""
        return max(keys_list, key=lambda key: self.similarity(key1, key))

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Return the words that are nearer to the first word than the second is."""
        gaps, own = self.distances(key1), self._row(key1)
        nearer = np.flatnonzero(gaps < gaps[self._row(key2)]).tolist()
        return [self.index_to_key[i] for i in nearer if i != own]

    def rank(self, key1: Key, key2: Key) -> int:
        """Return the place of the second word among the first one's neighbours, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(
        self, words: Sequence[str], use_norm: bool = True
    ) -> list[tuple[float, str]]:
        """Return the known words with their products with the mean direction, highest first."""
        if isinstance(words, str):
            raise EigenlexError(f"Pass a list of words, not the one string {words!r:.60}.")
        if not (known := [word for word in words if word in self]):
            raise EigenlexError(f"None of {list(words)} is in the vocabulary. Pass known words.")
        vectors = unit_rows(self[known]) if use_norm else self[known]
        scores = vectors @ unit_rows(vectors.mean(axis=0)[None])[0]
        return sorted(zip(scores.tolist(), known, strict=True), reverse=True)

    def doesnt_match(self, words: Sequence[str]) -> str:
        """Return the word furthest from the mean of those that are known."""
        return self.rank_by_centrality(words)[-1][1]

    def _terms(self, positive: Terms, negative: Terms) -> tuple[Array, Array, list[int]]:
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
        self, scores: Array, topn: int | None, excluded: list[int], start: int = 0
    ) -> list[Match] | Array:
        if topn is None:
            return scores[start:]
        return [] if topn < 1 else self._best(scores, topn, [*range(start), *excluded])

    def evaluate_word_analogies(
        self,
        analogies: StrPath,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        **others: Any,
    ) -> tuple[float, list[dict[str, Any]]]:
        """Return the accuracy of 3CosAdd, and each section's `correct` and `incorrect` questions.

        The last section holds them all. A question with an unknown word is skipped, or is incorrect
        with `dummy4unknown`.
        """
        _refuse(others)
        if not (families := read_questions(analogies).quadruples):
            raise EigenlexError(f"{analogies} has no lines of four words. Try `eigenlex.evaluate`.")
        fold, rows = self._folded(restrict_vocab, case_insensitive)
        unit = unit_rows(self.vectors[:restrict_vocab])
        sections: list[dict[str, Any]] = []
        for name, listed in families.items():
            asked = [tuple(map(fold, question[:4])) for question in listed]
            known = [question for question in asked if all(word in rows for word in question)]
            solved = dict(zip(known, _solved(unit, rows, known), strict=True))
            right = [question for question in known if solved[question]]
            wrong = [q for q in (asked if dummy4unknown else known) if not solved.get(q)]
            sections.append({"section": name, "correct": right, "incorrect": wrong})
        right = [question for section in sections for question in section["correct"]]
        wrong = [question for section in sections for question in section["incorrect"]]
        sections.append({"section": "Total accuracy", "correct": right, "incorrect": wrong})
        return len(right) / max(len(right) + len(wrong), 1), sections

    def evaluate_word_pairs(
        self,
        pairs: StrPath,
        delimiter: str = "\t",  # noqa: ARG002
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Return SciPy's results for Pearson and Spearman, and the percentage of unknown pairs.

        The content, not `delimiter`, tells the separator. A pair with an unknown word is skipped,
        or has a cosine of zero with `dummy4unknown`.
        """
        from scipy import stats

        rated = read_questions(pairs, None if encoding == "utf8" else encoding).ratings
        fold, rows = self._folded(restrict_vocab, case_insensitive)
        both, unknown = [], []
        for first, second, rating in rated:
            if (a := rows.get(fold(first))) and (b := rows.get(fold(second))):
                both.append((rating, np.dot(*unit_rows(self.vectors[[a[0], b[0]]]))))
            else:
                unknown.append((rating, 0.0))
        if len(both) < 2:
            raise EigenlexError(f"{pairs} has fewer than two rated pairs of known words.")
        ratings, cosines = np.transpose(both + unknown if dummy4unknown else both)
        percent = 100 * len(unknown) / len(rated)
        return stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines), percent

    def _folded(
        self, limit: int, case_insensitive: bool
    ) -> tuple[Callable[[str], str], dict[str, list[int]]]:
        """Return how words are folded, and the rising rows of each folded word."""
        fold: Callable[[str], str] = str.upper if case_insensitive else str
        rows: dict[str, list[int]] = {}
        for row, word in enumerate(self.vocabulary.words[:limit]):
            rows.setdefault(fold(word), []).append(row)
        return fold, rows

    def save_word2vec_format(
        self,
        fname: StrPath,
        fvocab: StrPath | None = None,
        binary: bool = False,
        *,
        write_header: bool = True,
        **others: Any,
    ) -> None:
        """Write word2vec's text or binary format, and the counts to `fvocab`, over any files."""
        _refuse(others)
        if binary and not write_header:
            raise EigenlexError("The binary format cannot be read without its header. Keep that.")
        words = self.vocabulary.words
        counts = [f"{word} {self.get_vecattr(word, 'count')}\n" for word in words] if fvocab else []
        name = "word2vec-binary" if binary else "word2vec" if write_header else "glove"
        write_vectors(fname, words, self.vectors, name, overwrite=True)
        if fvocab:
            with replacing(fvocab) as file:
                file.write("".join(counts).encode())

    @classmethod
    def load_word2vec_format(
        cls,
        fname: StrPath,
        fvocab: StrPath | None = None,
        binary: bool | None = None,  # noqa: ARG003
        encoding: str | None = None,
        unicode_errors: str = "strict",
        limit: int | None = None,
        *,
        no_header: bool | None = None,
        **others: Any,
    ) -> Self:
        """Read another tool's vectors. The content, not `binary`, tells the format.

        With `unicode_errors` of `replace` or `ignore`, bytes that do not decode are spelt as
        escapes, so that no two words merge.
        """
        _refuse(others)
        header = None if no_header is None else not no_header
        errors = "replace" if unicode_errors == "ignore" else unicode_errors
        words, vectors = read_vectors(
            fname, limit=limit, header=header, encoding=encoding, errors=errors
        )
        if not fvocab:
            return cls(vocabulary=Vocabulary(words), vectors=vectors)
        with open_stream(Path(fvocab)) as stream:
            rows = list(map(str.split, text_lines(as_utf8(stream, encoding, "backslashreplace"))))
        uses = {" ".join(row[:-1]): int(row[-1]) for row in rows if row and row[-1].isdecimal()}
        if lost := [word for word in words if word not in uses]:
            raise EigenlexError(f"{fvocab} has no count of {lost[0]!r}. Add it, or drop `fvocab`.")
        counts = np.array([uses[word] for word in words])
        return cls(vocabulary=Vocabulary(words, counts), vectors=vectors)

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> None:
            raise lacking(self, name)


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
