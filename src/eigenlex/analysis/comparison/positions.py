"""How far each group's uses of a word lean along one direction of the pooled vectors.

Vectors trained for each group apart are noisier where the group has less text, which shrinks their
cosines and so passes for a difference. Here one model gives the direction. A regression over the
frequent words then tells a word's position from its mean use (as in Khodak and others 2018). It is
linear, so a group's position is a plain mean over clusters, with no bias by the amount of text.

A whole group may lean one way, as modern prose does to "she". So each group's positions are taken
from that of its own average frequent word.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.comparison.grouping import Values
from eigenlex.analysis.comparison.means import Means
from eigenlex.analysis.comparison.permutation import p_values, permute
from eigenlex.analysis.comparison.study import Study, pooled_vectors, prepare, studying
from eigenlex.analysis.comparison.windows import WIDE, plain_window
from eigenlex.arrays import Array, unit_rows
from eigenlex.engine.bootstrap.clusters import cluster_fields
from eigenlex.engine.inputs import input_kind, one_path
from eigenlex.engine.training_data import corpus_of
from eigenlex.errors import EigenlexError
from eigenlex.model.embedding import Embedding
from eigenlex.model.search.intervals import LEVEL
from eigenlex.runtime.threads import blas_threads, inner
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources

_ANCHORS, _ANCHOR_USES, _TYPICAL = 10_000, 200, 1000


class Positions(NamedTuple):
    """The positions of some words in each cluster, less the `baseline` of its group."""

    means: Means
    baseline: Array


@contextmanager
def model_study(
    source: Embedding | Sources | Corpus,
    corpus: Sources | Corpus | None,
    by: str,
    groups: Values,
    breaks: Values,
    cluster: str | None,
    seed: int,
) -> Iterator[tuple[Study, Array]]:
    """Yield a model's text in groups, with its vectors; or a text, with vectors trained on it."""
    vectors = None
    if isinstance(source, Embedding) or input_kind(source, vectors=True) == "vectors":
        model = source if isinstance(source, Embedding) else Embedding.load(one_path(source) or "")
        vectors = model.unstretched().vectors
        source = corpus_of(model, corpus, cluster_fields(cluster, by))
    elif corpus is not None:
        raise EigenlexError("--corpus is a model's text, but text was passed in place of a model.")
    with studying(source, by, groups, breaks, cluster, seed, {}) as (text, design):
        vectors = pooled_vectors(text) if vectors is None else vectors
        yield prepare(source, text, design, seed, vectors), vectors


def find_positions(study: Study, vectors: Array, direction: Array, words: Array) -> Positions:
    """Place each cluster's uses of some words, on the scale of cosines with a direction."""
    uses, labels, groups = study.uses, study.design.labels, len(study.design.groups)
    window, anchors = plain_window(uses.index, uses.vectors, WIDE), np.flatnonzero(uses.counts)
    anchors = anchors[:_ANCHORS]
    features = uses.each(anchors, window, Means.pooled, _ANCHOR_USES)
    with blas_threads(1):
        positions = unit_rows(vectors[anchors]) @ direction
        slopes, intercept = _regress(features, positions, uses.counts[anchors])

    def placed(means: Means) -> Means:
        return means._replace(vectors=(means.vectors @ slopes + intercept)[:, None])

    typical = np.flatnonzero(study.counted.all(axis=1))[:_TYPICAL]
    if not len(typical):
        raise EigenlexError("The groups share no frequent word, so they have no common scale.")
    usual = uses.each(typical, window, lambda means: placed(means).by_group(labels, groups))
    with blas_threads(1):
        means, baseline = placed(uses.means(words, window)), usual.mean(axis=0)
    relative = means.vectors - baseline[labels[means.clusters]]
    return Positions(means._replace(vectors=relative), baseline[:, 0])


def _regress(features: Array, targets: Array, counts: Array) -> tuple[Array, float]:
    """Fit a ridge regression, in which a word counts by the uses that it was measured on."""
    weights = np.minimum(counts, _ANCHOR_USES) / _ANCHOR_USES
    centre, mean = (np.average(values, axis=0, weights=weights) for values in (features, targets))
    weighted = (features - centre) * weights[:, None]
    gram = inner(weighted, features - centre)
    gram += np.eye(len(gram)) * (0.01 * np.trace(gram) / len(gram) + 1e-12)
    slopes = np.linalg.solve(gram, weighted.T @ (targets - mean))
    return slopes.astype(np.float32), float(mean - centre @ slopes)


def contrast(means: Means, factors: Array, labels: Array, group: int) -> tuple[float, float, float]:
    """Return Σ factor × the word's position in a group, with its 95% jackknife interval."""
    from scipy.special import stdtrit

    rows = (labels[means.clusters] == group) & (factors[means.owners] != 0)
    owners, weights, values = means.owners[rows], means.weights[rows], means.vectors[rows, 0]
    totals = np.bincount(owners, weights)[owners]
    centres = np.bincount(owners, weights * values)[owners] / totals
    estimate = float((factors[owners] * weights / totals) @ values)
    moves = factors[owners] * weights * (centres - values) / (totals - weights)
    moves = np.bincount(np.unique(means.clusters[rows], return_inverse=True)[1], moves)
    count = len(moves)
    half = float(stdtrit(count - 1, (1 + LEVEL) / 2) * np.sqrt((count - 1) * moves.var()))
    return estimate, estimate - half, estimate + half


def combined(means: Means, factors: Array) -> Means:
    """Return one row for each cluster: its part in Σ factor × position, about the pooled value."""
    shares = factors[means.owners] * means.weights
    shares /= np.bincount(means.owners, means.weights)[means.owners]
    gaps = (means.vectors - means.pooled()[means.owners])[:, 0]
    clusters, places = np.unique(means.clusters, return_inverse=True)
    weights = np.bincount(places, np.abs(shares))
    values = (np.bincount(places, shares * gaps) / weights).astype(np.float32)
    order = np.random.default_rng(0).permutation(len(clusters))  # The test joins neighbours.
    starts, rows = (
        np.array([0, len(clusters)]),
        (clusters, weights / weights.mean(), values[:, None]),
    )
    return Means(means.words[:1], starts, *(column[order] for column in rows))


def differences(means: Means, labels: Array, seed: int) -> Array:
    """Return for each word the p-value of a difference between the groups' positions."""

    def permuter(places: Array, enough: int, limit: int) -> Array:
        return permute(means.take(places), labels, seed, enough, limit)

    return p_values(permuter, len(means.words))
