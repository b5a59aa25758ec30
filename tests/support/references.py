"""Plain, slow versions of the fast code, to hold it to."""

import re
from collections import Counter

import numpy as np

from eigenlex.text.corpus import BREAK, RARE
from eigenlex.text.reading.blocks import Block
from eigenlex.text.settings import Reading
from eigenlex.text.tokenizing.encode import encode


def corpus_of(text, **reading):
    return encode([Block(text.encode() + b"\n", "text", 1)], Reading(**{"min_count": 1, **reading}))


def documents_of(corpus):
    """The corpus as lists of words, with None for a rare one."""
    parts = np.split(corpus.ids, np.flatnonzero(corpus.ids == BREAK))
    words = corpus.vocabulary.words
    return [[None if i == RARE else words[i] for i in part[1:]] for part in parts if len(part) > 1]


def tokenize(text, tokenizer, min_count=1):
    documents = [words for line in re.split("[\r\n]", text) if (words := tokenizer.split(line))]
    seen = Counter(word for document in documents for word in document)
    kept = sorted((w for w in seen if seen[w] >= min_count), key=lambda w: (-seen[w], w))
    masked = [[w if seen[w] >= min_count else None for w in document] for document in documents]
    return kept, [seen[word] for word in kept], masked


def count_at(documents, words, contexts, offset):
    """How often each context stands `offset` places from each word."""
    ids = {word: i for i, word in enumerate(words)}
    table = np.zeros((len(words), contexts), np.int64)
    for document in documents:
        for place, word in enumerate(document):
            if word is not None and 0 <= place + offset < len(document):
                context = ids.get(document[place + offset], contexts)
                if context < contexts:
                    table[ids[word], context] += 1
    return table


def dense(table):
    return table.take(np.arange(table.shape[0])).to_scipy(table.shape[1]).toarray()


def target(counts, function, shares=None, threshold=0):
    """Damp rows and columns, take marginals from the damped rows, and transform the ratio."""
    size = counts.shape[1]
    if threshold:
        keep = np.minimum(1, np.sqrt(threshold / shares) + threshold / shares)
        counts = counts * keep[:, None] * keep[:size]
    marginals = counts.sum(axis=1)
    expected = np.outer(marginals, marginals[:size]) / marginals[:size].sum()
    ratios = np.divide(counts, expected, out=np.zeros(counts.shape), where=counts > 0)
    return function(ratios), marginals[:size]


def answer(vectors, a, b, c, rule, exclude):
    if rule == "paper":
        scores = -np.linalg.norm(vectors - (vectors[b] - vectors[a] + vectors[c]), axis=1)
    else:
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        to_a, to_b, to_c = unit[[a, b, c]] @ unit.T
        product = (1 + to_b) / 2 * (1 + to_c) / 2 / ((1 + to_a) / 2 + 0.001)
        scores = to_b - to_a + to_c if rule == "add" else product
    if exclude:
        scores[[a, b, c]] = -np.inf
    return int(scores.argmax())
