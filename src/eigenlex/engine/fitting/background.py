"""Other vectors behind a small text: each word moves from them toward its own use.

The text's vectors are rotated onto the background's (Procrustes), and each word is a weighted mean
of the two. The constants were chosen on English books, by agreement with more text of their kind.
"""

import os
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.fitting.draft import Draft
from eigenlex.engine.fitting.place import mean_direction
from eigenlex.errors import EigenlexError
from eigenlex.formats.storage.atomic import StrPath
from eigenlex.model.embedding import Embedding, as_embedding
from eigenlex.model.search.unseen import word_trust
from eigenlex.model.settings import DEFAULT_DIM
from eigenlex.runtime.resources import require_memory
from eigenlex.runtime.threads import blas_threads, gram_axes, inner, matmul
from eigenlex.text.vocabulary import Vocabulary

MIN_COUNT = 2
"""The default with a background, which can place words that are too rare for the text alone."""
WORTH = 40
"""A well-trained vector of 300 dimensions weighs as much as this many uses in the text."""
ALIGNED = 0.7
"""This much of a word's own vector lies in the background's columns, and the rest in more columns.

That changes few neighbours, and leaves a classifier the distinctions that only the text makes.
"""
CHECKED_WORDS, COMMON_WORDS, LEAST_SHARED = 1000, 20_000, 0.5
"""Of a text's first words, this share must be among a background's common ones. Being there at all
is not enough: a large English vocabulary holds most German words, with vectors that say "German".
"""


@dataclass(frozen=True, eq=False)
class Background:
    """Vectors to stand behind a text, and the name by which a model records them."""

    model: Embedding
    name: str

    @classmethod
    def open(cls, vectors: Embedding | StrPath) -> "Background":
        """Take vectors in memory, or anything that `load` opens."""
        model = as_embedding(vectors).unstretched()
        if isinstance(vectors, Embedding):
            return cls(model, "vectors in memory")
        return cls(model, os.path.abspath(vectors) if os.path.exists(vectors) else str(vectors))

    def rows(self, vocabulary: Vocabulary) -> tuple[Array, Array]:
        """Return a unit row for each word of a text, and its trust; zeros for a word it lacks."""
        known = self.model.vocabulary
        ids = np.array([-1 if (i := known.find(word)) is None else i for word in vocabulary])
        first, size = ids[:CHECKED_WORDS], len(known)
        shared = first >= 0
        by_frequency = known.counts is not None or (
            shared.any() and np.median(first[shared]) < size / 4
        )
        among = ""
        if by_frequency and size > COMMON_WORDS:
            shared, among = shared & (first < COMMON_WORDS), f" among its first {COMMON_WORDS:,}"
        if shared.mean() < LEAST_SHARED:
            lacking = ", ".join(repr(vocabulary.words[i]) for i in np.flatnonzero(~shared)[:5])
            raise EigenlexError(
                f"The background, {self.name}, has only {shared.sum():,} of the text's"
                f" {len(first):,} most frequent words{among}, and not {lacking}. It seems to be of"
                " another language, or to split words in another way. Pass vectors of the text's"
                " language as --background, or leave that out."
            )
        rows = unit_rows(self.model.vectors[ids].astype(np.float32))
        rows[ids < 0] = 0
        return rows, word_trust(known)[ids] * rows.any(axis=1)


def lean(draft: Draft, background: Background, dim: int | None) -> tuple[Draft, Array]:
    """Return unit rows between the draft's and the background's, and the draft's share of each.

    Each side weighs the root of its uses, as its noise falls. The result has the background's
    columns and then as many as the draft's, unless the number `dim` was asked for.
    """
    vocabulary, own = draft.vocabulary, draft.vectors
    if vocabulary.counts is None:
        raise EigenlexError(
            "--background weighs each word by its uses, which counts from elsewhere do not tell."
            " Train on the text itself."
        )
    size = 12 * len(own) * (background.model.dim + own.shape[1])
    require_memory(size, "The background", words=len(own), fix="lower --max-words or --dim")
    prior, prior_trust = background.rows(vocabulary)
    trust = word_trust(vocabulary)
    prior = _centred(prior, mean_direction(prior, trust * (prior_trust > 0)))
    uses = np.sqrt(vocabulary.counts * own.any(axis=1))
    worth = np.sqrt(WORTH * prior_trust * min(prior.shape[1] / DEFAULT_DIM, 1) ** 0.5)
    shares = np.where(worth > 0, uses / np.maximum(uses + worth, 1e-9), 1).astype(np.float32)
    prior = prior if dim is None else _in_columns(prior, dim)
    mean = mean_direction(own, trust)
    turn = _rotation(_centred(own, mean) * trust[:, None], prior, tilted=dim is None)
    step = partial(_mixed, mean, turn, shares, prior)
    vectors = step(own, np.arange(len(own)))
    return replace(draft, vectors=vectors, near=(), steps=(*draft.steps, step)), shares


def _mixed(mean: Array, turn: Array, shares: Array, prior: Array, rows: Array, ids: Array) -> Array:
    mixed = matmul(_centred(rows, mean), turn) * shares[ids, None]
    mixed[:, : prior.shape[1]] += (1 - shares[ids, None]) * prior[ids]
    return unit_rows(mixed)


def _centred(rows: Array, mean: Array) -> Array:
    """Return directions from the mean. A row of zeros stays one."""
    return unit_rows((unit_rows(rows) - mean) * rows.any(axis=1, keepdims=True))


def _in_columns(rows: Array, dim: int) -> Array:
    """Return rows with `dim` columns: padded with zeros, or on their principal axes."""
    if rows.shape[1] <= dim:
        return np.pad(rows, ((0, 0), (0, dim - rows.shape[1])))
    return unit_rows(matmul(rows, gram_axes(rows)[1][:, :dim].astype(np.float32)))


def _rotation(own: Array, prior: Array, *, tilted: bool) -> Array:
    """Return the map that keeps all angles of `own`, and brings it nearest to `prior`."""
    with blas_threads(1):
        left, _, right = np.linalg.svd(inner(own, prior), full_matrices=False)
        turn = left @ right
        if tilted:
            rest = np.eye(len(left)) - (1 - np.sqrt(1 - ALIGNED**2)) * left @ left.T
            turn = np.hstack([ALIGNED * turn, rest])
    return np.asarray(turn, np.float32)
