"""A document's vector: the sum of its words' rows of `word_table`, scaled to length one.

The constants were chosen on STS Benchmark's dev set, Banking77's training set, and books.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from eigenlex.arrays import Array, row_norms, unit_rows
from eigenlex.errors import EigenlexError, warn
from eigenlex.runtime.threads import gram_axes, matmul, slices, stream
from eigenlex.text.tokenizer import Tokenizer
from eigenlex.text.vocabulary import Vocabulary

COMMON, TIMES_AVERAGE = 1e-4, 10
"""A word counts for less above this share of the tokens, and this many times the average share."""
_SAMPLE_WORDS = 30_000
_MOST_VARIANCE = 12
"""An axis's variance, over the mean, is held below this. Otherwise a model with a few strong
topics would lose them to the noise of its weak axes."""
_RIDGE, _FEW_WORDS = 0.4, 4000
"""The second, over the words, adds to the ridge: few words have their meaning in the wide axes."""


def word_table(vocabulary: Vocabulary, vectors: Array) -> Array:
    """Return each word's direction, with the length √(a/(a + frequency)).

    The directions along which most of a text lies say little about any one document, so each
    principal axis is first divided by its variance, plus a ridge.
    """
    shares, words = word_shares(vocabulary), len(vectors)
    common = max(COMMON, TIMES_AVERAGE / words)
    lengths = np.sqrt(common / (common + shares))
    vectors = vectors.astype(np.float32, copy=False)
    sample = unit_rows(vectors[:_SAMPLE_WORDS]) * (lengths * shares**0.5)[:_SAMPLE_WORDS, None]
    variances, axes = gram_axes(sample)
    held = np.minimum(variances / (variances.mean() or 1), _MOST_VARIANCE)
    whitening = matmul(axes / (held + _RIDGE + _FEW_WORDS / words), axes.T)
    table = matmul(vectors, whitening.astype(np.float32))
    table *= (lengths / row_norms(table))[:, None]
    return table


def word_shares(vocabulary: Vocabulary) -> Array:
    """Return each word's frequency; without counts, by Zipf's law, as most files list by it."""
    counts = vocabulary.counts
    if counts is None:
        # Words half a file apart, since locales differ on neighbours, and ties are by spelling too.
        words, half = vocabulary.words, len(vocabulary) // 2
        pairs = zip(words[:half], words[half:], strict=False)
        rising = [(a <= b, a.lower() <= b.lower()) for a, b in pairs]
        flat = half == 0 or np.mean(rising, axis=0).max() > 0.95
        counts = np.ones(len(vocabulary)) if flat else 1 / np.arange(2, len(vocabulary) + 2)
    return np.asarray((counts / (counts.sum() or 1)).astype(np.float32))


Texts = str | Iterable[str | Iterable[str] | None]
"""One text, or documents: each a string, a list of tokens, or None for a missing one."""

BATCH_CHARACTERS = 1 << 22
_BATCH_DOCUMENTS = 1 << 15
_COMPILED_CHARACTERS = 1 << 15  # A smaller batch, such as a query, does not wait for Numba.
_SUMMED_ROWS = 1 << 12
_LEAST_KNOWN = 0.5


class Encoded(NamedTuple):
    """The vectors of some documents, the id of each token or -1, and where each document starts."""

    vectors: Array
    ids: Array
    starts: Array


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns documents into vectors, by a model's words and through its tokenizer."""

    vocabulary: Vocabulary
    vectors: Array

    @cached_property
    def table(self) -> Array:
        """What each word adds to a document."""
        return word_table(self.vocabulary, self.vectors)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The model's own; the default one for another tool's vectors."""
        return self.vocabulary.tokenizer or Tokenizer()

    @cached_property
    def lowers(self) -> bool:
        """Whether text is lower-cased first, since the tokenizer keeps case and no word has any."""
        return self.tokenizer.kind == "whitespace" and all(w == w.lower() for w in self.vocabulary)

    @cached_property
    def ids(self) -> Mapping[str, int]:
        """The row of each word, as the tokenizer spells it."""
        if self.vocabulary.tokenizer is not None:
            return self.vocabulary.ids
        spellings = dict.fromkeys(map(self.tokenizer.normalize, self.vocabulary))
        return {w: i for w in spellings if (i := self.vocabulary.find(w)) is not None}

    def encode(self, texts: Texts) -> Array:
        """Return a row for each document, or one vector for one string."""
        if isinstance(texts, str):
            return self.encode([texts]).ravel()
        # A loop over a data frame would give the names of its columns.
        if not _is_list(texts) or hasattr(texts, "columns"):
            verb = " Read files with `eigenlex.encode`." if isinstance(texts, os.PathLike) else ""
            raise EigenlexError(
                f"Expected a text, or a list or column of them; got {type(texts).__name__}.{verb}"
            )
        parts = list(self.batches(texts))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def batches(self, documents: Iterable[object]) -> Iterator[Array]:
        """Yield the vectors of documents a batch at a time."""
        return (part.vectors for part in self.encoded(documents, self.ids))

    def encoded(self, documents: Iterable[object], ids: Mapping[str, int]) -> Iterator[Encoded]:
        """Yield batches, then warn if few words were known. `ids` may go on beyond the model's."""
        tokens, known, words = 0, 0, len(self.table)  # Made here, and not by each batch.
        for part in stream(partial(self._encoded, ids), self._batched(documents)):
            tokens += len(part.ids)
            known += int(np.count_nonzero((part.ids >= 0) & (part.ids < words)))
            yield part
        if known < _LEAST_KNOWN * tokens:
            warn(
                f"The vectors know {known:,} of the text's {tokens:,} tokens, and the rest are left"
                " out. Check that the text is of their language, and is split as theirs was."
            )

    def _batched(self, documents: Iterable[object]) -> Iterator[list[str | list[str]]]:
        """Yield at least one batch."""
        batch: list[str | list[str]] = []
        size = 0
        for number, given in enumerate(documents, 1):
            if size >= BATCH_CHARACTERS or number % _BATCH_DOCUMENTS == 0:
                yield batch
                batch, size = [], 0
            document = given if isinstance(given, str) else self._listed(number, given)
            batch.append(document)
            size += len(document)
        yield batch

    def _listed(self, number: int, document: object) -> str | list[str]:
        """Return tokens as a text. Without the vectors' own tokenizer, they stay as they are."""
        if not isinstance(document, Iterable) and str(document) in {"None", "nan", "<NA>"}:
            return ""
        if _is_list(document):
            tokens = [str(t) if isinstance(t, int | np.integer) else t for t in document]
            if all(isinstance(token, str) for token in tokens):
                return " ".join(tokens) if self.vocabulary.tokenizer or not tokens else tokens
        raise EigenlexError(
            f"Document {number:,} is {document!r:.60}. Pass each document as a string, or as a"
            " list of strings."
        )

    def _encoded(self, ids: Mapping[str, int], batch: list[str | list[str]]) -> Encoded:
        texts = [text.lower() if self.lowers else text for text in batch if isinstance(text, str)]
        plain = len(texts) == len(batch) and self.tokenizer.phrases is None
        if plain and sum(map(len, texts)) >= _COMPILED_CHARACTERS:
            from eigenlex.model.encoding.kernel import numbered, summed

            found, starts = numbered(texts, self.tokenizer, ids)
            return Encoded(unit_rows(summed(found, starts, self.table)), found, starts)
        split, find = iter(self.tokenizer.split_each(texts)), self.vocabulary.find
        each = [
            list(map(ids.get, next(split)) if isinstance(d, str) else map(find, d)) for d in batch
        ]
        found = np.array([-1 if i is None else i for i in chain.from_iterable(each)], np.int32)
        starts = np.cumsum([0, *map(len, each)])
        sums = np.zeros((len(batch), self.table.shape[1]), np.float32)
        for k, (start, stop) in enumerate(pairwise(starts.tolist())):
            for part in slices(stop, _SUMMED_ROWS, start):
                rows = found[part]
                sums[k] += self.table[rows[(rows >= 0) & (rows < len(self.table))]].sum(axis=0)
        return Encoded(unit_rows(sums), found, starts)


def _is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, bytes | Mapping)
