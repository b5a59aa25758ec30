"""What sets each group's use of a word apart: its neighbours, its contexts, and its course."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlex.analysis.comparison.change import Changes
from eigenlex.analysis.comparison.flips import EXCEEDANCES, Distances
from eigenlex.analysis.comparison.regression import Regression
from eigenlex.analysis.comparison.results import GroupUsage, Usage
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.uses import Means, Uses, pooled
from eigenlex.analysis.comparison.windows import WIDE, columns_around, offsets
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.search.word_vectors import best_ids
from eigenlex.runtime.threads import slices, thread_map

SHOWN = 8
_NEAREST, _BATCH = 30, 16
_CANDIDATES, _CANDIDATE_USES = 10_000, 300
_CONTEXT_USES, _CONTEXT_CLUSTERS = 4000, 3
_RARE_SHARE, _COMMON, _ALIKE = 0.02, 0.003, 0.3


@dataclass(frozen=True, eq=False)
class Describer:
    """Describes words by group. `changes` is for the groups, even in a study of a trend."""

    study: Study
    changes: Changes

    @cached_property
    def profiles(self) -> tuple[Array, Array, Array]:
        """The frequent words, the centre of their mean uses, and those from it at length one."""
        uses = self.study.uses
        words = np.flatnonzero(uses.counted.any(axis=1))[:_CANDIDATES]
        (means,) = uses.each(words, self.study.window, pooled, _CANDIDATE_USES)
        centre = means.mean(axis=0)
        return words, centre, unit_rows(means - centre)

    def group_means(self, words: Array) -> Array:
        """Return each group's mean use, less the drift: (words, groups, dimensions)."""
        design, counted, drift = self.changes.design, self.changes.counted, self.changes.drift

        def work(means: Means) -> tuple[Array]:
            regression = Regression(means, design, counted[means.words])
            levels = design.predictor.table - regression.shares[:, None] @ regression.columns(
                design.predictor
            )
            return (regression.group_means() - levels @ drift.of(regression.mean(), drift.effects),)

        return self.study.uses.each(words, self.study.window, work)[0].astype(np.float32)

    def usages(self, words: Array, changes: Array | None) -> list[Usage]:
        """Describe words. With two groups, `changes` spares measuring their course again."""
        uses, groups = self.study.uses, self.study.design.groups
        spelling, (_, centre, profiles) = self.study.vocabulary.words, self.profiles
        means = self.group_means(words) - centre
        if changes is None:
            (courses,) = uses.each(words, self.study.window, self._courses)
        else:
            courses = np.stack([0 * changes, changes], axis=1)

        def describe(span: slice) -> list[Usage]:
            nearness = unit_rows(means[span].reshape(-1, len(centre))) @ profiles.T
            described = []
            for k, (word, course) in enumerate(zip(words[span], courses[span], strict=True)):
                counted, rows = (
                    np.flatnonzero(uses.counted[word]),
                    [GroupUsage(g.name) for g in groups],
                )
                near = self._neighbors(word, counted, nearness[k * len(groups) + counted])
                for g, *found in zip(counted, near, _contexts(uses, word, counted), strict=True):
                    like, around = (tuple(spelling[i] for i in ids) for ids in found)
                    moved = () if np.isnan(course[g, 0]) else course[g].tolist()
                    rows[g] = GroupUsage(groups[g].name, like, around, *moved)
                described.append(Usage(spelling[word], tuple(rows)))
            return described

        return [
            usage for part in thread_map(describe, slices(len(words), _BATCH)) for usage in part
        ]

    def _courses(self, means: Means) -> tuple[Array]:
        """Return each word's change in each group from its first: (words, groups, 3)."""
        changes, counted = self.changes, self.changes.counted[means.words]
        courses, firsts = np.full((*counted.shape, 3), np.nan), counted.argmax(axis=1)
        groups = np.arange(counted.shape[1])
        courses[range(len(firsts)), firsts] = 0
        for g in groups:
            if (rows := counted[:, g] & (firsts < g)).any():
                pair = (groups == g) | (groups == firsts[rows, None])
                own = Means(*(column[rows] for column in means))
                lengths, *found = changes.distances(own, EXCEEDANCES, 399, pair)
                courses[rows, g] = changes.scaled(Distances(*found), lengths)
        return (courses,)

    def _neighbors(self, word: int, counted: Array, cosines: Array) -> list[Array]:
        """Among the words nearest to a group's use, and known to it, take those it leads in."""
        candidates, found = self.profiles[0], []
        for g, cosine, lead in zip(counted, cosines, _leads(cosines), strict=True):
            known = np.flatnonzero(self._known[g] & (candidates != word))
            near = known[best_ids(cosine[known], _NEAREST, ())] if len(known) else known
            best = np.argsort(-(cosine + lead)[near], kind="stable")[:SHOWN]
            found.append(candidates[near[best]])
        return found

    @cached_property
    def _known(self) -> Array:
        return np.ascontiguousarray(self.study.uses.counted[self.profiles[0]].T)


def _leads(values: Array) -> Array:
    """Return each row less the mean of the others."""
    leads: Array = values - (values.sum(axis=0) - values) / max(len(values) - 1, 1)
    return leads


def _contexts(uses: Uses, word: int, counted: Array) -> list[Array]:
    """Rank the words around a word by their excess in a group, over the root of their share.

    The commonest words of the text are damped, since they stand around any word.
    """
    places, cells = uses.places(word, _CONTEXT_USES)
    own, clusters = uses.design.labels[cells], uses.design.clusters[cells]
    _, within, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    weights = 1 / (1 + _ALIKE * (sizes[within] - 1))
    weights /= np.bincount(own, weights)[own]
    contexts, cells = np.unique(columns_around(uses.index, places, WIDE), return_inverse=True)
    shape, scales = (len(uses.design.groups), len(contexts)), np.abs(offsets(WIDE)) ** -0.5
    cells = cells + own[:, None] * len(contexts)
    amounts = np.bincount(cells.flat, np.outer(weights, scales).flat, math.prod(shape))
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
