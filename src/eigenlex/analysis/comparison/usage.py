"""What sets each group's use of a word apart: its neighbours, its contexts, and its course."""

import math

import numpy as np

from eigenlex.analysis.comparison.change import measure_change
from eigenlex.analysis.comparison.means import cluster_weights
from eigenlex.analysis.comparison.results import GroupUsage, Usage
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.windows import WIDE, columns_around
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.search.word_vectors import best_ids
from eigenlex.runtime.threads import slices, thread_map

SHOWN = 8
_NEAREST, _BATCH = 30, 16
_CONTEXT_USES, _CONTEXT_CLUSTERS = 4000, 3
_RARE_SHARE, _COMMON = 0.02, 0.003


def describe_usage(study: Study, words: Array) -> list[Usage]:
    """Return the use in each group of some words, each of which counts in two groups or more."""
    study.profiles  # noqa: B018 - Found once, before the threads ask.
    batches = thread_map(lambda span: _describe(study, words[span]), slices(len(words), _BATCH))
    return [usage for batch in batches for usage in batch]


def _describe(study: Study, words: Array) -> list[Usage]:
    uses, groups, spelling = study.uses, study.design.groups, study.vocabulary.words
    means = uses.means(words, uses.wide).by_group(study.design.labels, len(groups))
    _, centre, profiles = study.profiles
    nearness = unit_rows((means - centre).reshape(-1, len(centre))) @ profiles.T
    described = []
    for k, (word, course) in enumerate(zip(words, _courses(study, words), strict=True)):
        counted = np.flatnonzero(study.counted[word])
        rows = [GroupUsage(group.name) for group in groups]
        lists = (
            _neighbors(study, word, counted, nearness[k * len(groups) + counted]),
            _contexts(study, word, counted),
        )
        for g, *found in zip(counted, *lists, strict=True):
            near, around = (tuple(spelling[i] for i in ids) for ids in found)
            moved = () if np.isnan(course[g, 0]) else course[g].tolist()
            rows[g] = GroupUsage(groups[g].name, near, around, *moved)
        described.append(Usage(spelling[word], tuple(rows)))
    return described


def _courses(study: Study, words: Array) -> Array:
    """Return each word's change in each group from its first: (words, groups, 3)."""
    labels, groups = study.design.labels, len(study.design.groups)
    means, firsts = study.uses.means(words, study.uses.narrow), study.counted[words].argmax(axis=1)
    courses, typical = np.zeros((len(words), groups, 3)), study.uses.typical_length
    for first in np.unique(firsts):
        for g in range(first + 1, groups):
            pair = np.where(labels == first, 0, np.where(labels == g, 1, -1))
            courses[firsts == first, g] = measure_change(means, pair, typical)[firsts == first]
    return courses


def _leads(values: Array) -> Array:
    """Return each row less the mean of the others."""
    leads: Array = values - (values.sum(axis=0) - values) / (len(values) - 1)
    return leads


def _neighbors(study: Study, word: int, counted: Array, cosines: Array) -> list[Array]:
    """Among the words nearest to a group's use, and known to the group, take those it leads in."""
    candidates, found = study.profiles[0], []
    for g, cosine, lead in zip(counted, cosines, _leads(cosines), strict=True):
        known = np.flatnonzero(study.counted[candidates, g] & (candidates != word))
        near = known[best_ids(cosine[known], _NEAREST, ())] if len(known) else known
        found.append(candidates[near[np.argsort(-(cosine + lead)[near], kind="stable")[:SHOWN]]])
    return found


def _contexts(study: Study, word: int, counted: Array) -> list[Array]:
    """Rank the words around a word by their excess in a group, over the root of their share.

    The commonest words of the text are damped, since they stand around any word.
    """
    uses, labels = study.uses, study.design.labels
    places, clusters = uses.places(word, _CONTEXT_USES)
    _, within, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    weights, own = (cluster_weights(sizes) / sizes)[within], labels[clusters]
    weights /= np.bincount(own, weights)[own]
    contexts, cells = np.unique(columns_around(uses.index, places, WIDE), return_inverse=True)
    shape = (len(study.design.groups), len(contexts))
    cells = cells + own[:, None] * len(contexts)
    amounts = np.bincount(cells.flat, np.outer(weights, uses.wide.scales).flat, math.prod(shape))
    pairs = np.sort(cells * len(sizes) + within[:, None], axis=None)
    seen = pairs[np.diff(pairs, prepend=-1) > 0] // len(sizes)
    spread = np.bincount(seen, minlength=math.prod(shape)).reshape(shape)[counted]
    shares = amounts.reshape(shape)[counted]
    keyness = _leads(shares) / np.sqrt(shares.sum(axis=0) + _RARE_SHARE)
    frequencies = uses.counts.take(contexts, mode="clip") / len(uses.index.places)
    keyness /= np.sqrt(1 + frequencies / _COMMON)
    keyness[
        (spread < _CONTEXT_CLUSTERS) | (contexts >= uses.index.contexts) | (contexts == word)
    ] = 0
    return [
        contexts[np.argsort(-row, kind="stable")[: min(SHOWN, (row > 0).sum())]] for row in keyness
    ]
