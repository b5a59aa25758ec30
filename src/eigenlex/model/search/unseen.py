"""A vector for a word outside the vocabulary, from the words that are spelt like it."""

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import UnknownWordError
from eigenlex.text.vocabulary import Vocabulary

GRAM_SIZES = (4, 5, 6)
PRIOR = 1 / 3
"""An n-gram's mean is shrunk as if a zero vector of this weight held it too."""
HALF_TRUSTED = 200
"""A word seen this often counts half as much in a mean as a very frequent one."""
FREQUENT_WORDS = 40_000
"""In the fit's step of spelling, only so many of the most frequent words pull others."""


def grams(word: str) -> list[str]:
    """Return a word's character n-grams, with a space marking each of its ends."""
    marked = f" {word} "
    return [marked[i : i + size] for size in GRAM_SIZES for i in range(len(marked) - size + 1)]


def word_trust(vocabulary: Vocabulary) -> Array:
    """Return a weight from 0 to 1 for each word: a rare word's vector is mostly noise."""
    if vocabulary.counts is None:
        return np.ones(len(vocabulary), np.float32)
    return np.asarray(vocabulary.counts / (vocabulary.counts + HALF_TRUSTED), np.float32)


def vector_from_spelling(vocabulary: Vocabulary, vectors: Array, word: str) -> Array:
    """Return the unit sum of a word's n-grams, each the shrunken mean of the words that hold it."""
    spelt = vocabulary.tokenizer.normalize(word) if vocabulary.tokenizer else word
    marked, trust = [f" {known} " for known in vocabulary], word_trust(vocabulary)
    total = np.zeros(vectors.shape[1])
    for gram in grams(spelt[:100]):
        holders = [i for i, known in enumerate(marked) if gram in known]
        total += trust[holders] @ unit_rows(vectors[holders]) / (trust[holders].sum() + PRIOR)
    if not total.any():
        raise UnknownWordError(word)
    return unit_rows(total[None]).ravel().astype(vectors.dtype)
