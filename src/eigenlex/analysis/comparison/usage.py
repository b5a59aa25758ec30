"""What sets each group's use of a word apart: its neighbours, its contexts, and its course."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from eigenlex.analysis.comparison.change import Changes
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.uses import WIDE, Uses, columns_around, offsets, pooled
from eigenlex.arrays import Array, unit_rows
from eigenlex.model.results import Tabular
from eigenlex.model.search.word_vectors import best_ids
from eigenlex.runtime.threads import slices, thread_map

SHOWN = 8
_NEAREST, _BATCH = 30, 16
_CANDIDATES, _CANDIDATE_USES = 10_000, 300
_CONTEXT_USES, _CONTEXT_CLUSTERS = 4000, 3
_RARE_SHARE, _COMMON, _ALIKE = 0.02, 0.003, 0.3


@dataclass(frozen=True)
class GroupUsage:
    """One group's use of a word. It is empty where too few of the group's clusters use the word.

    Attributes:
        neighbors: Words that are used as this group uses the word, and less as the others do.
        contexts: The words around it that most set this group's uses apart.
        change: The change from the first group that has enough uses, with its 95% interval.
    """

    group: str
    neighbors: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    change: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Usage(Tabular):
    """A word's use in each group."""

    word: str
    groups: tuple[GroupUsage, ...]

    def _rows(self) -> Iterable[Any]:
        return self.groups

    def _caption(self) -> str:
        return self.word


class Describer:
    """Sets the groups' uses of a word against `profiles`, the mean uses of frequent words."""

    def __init__(self, study: Study, changes: Changes) -> None:
        self.uses, self.spelling, self.changes = study.uses, study.vocabulary.words, changes
        self.candidates = np.flatnonzero(self.uses.counted.any(axis=1))[:_CANDIDATES]
        self.known = np.ascontiguousarray(self.uses.counted[self.candidates].T)
        (means,) = self.uses.each(self.candidates, study.window, pooled, _CANDIDATE_USES)
        self.centre = means.mean(axis=0)
        self.profiles = unit_rows(means - self.centre)

    def usages(self, words: Array, courses: Array) -> list[Usage]:
        """Describe words, given the `Changes.courses` of each."""
        uses, names = self.uses, [group.name for group in self.uses.design.groups]
        means = self.changes.group_means(words) - self.centre

        def describe(span: slice) -> list[Usage]:
            nearness = unit_rows(means[span].reshape(-1, len(self.centre))) @ self.profiles.T
            described = []
            for k, (word, course) in enumerate(zip(words[span], courses[span], strict=True)):
                counted, rows = np.flatnonzero(uses.counted[word]), list(map(GroupUsage, names))
                near = self._neighbors(word, counted, nearness[k * len(names) + counted])
                for g, *found in zip(counted, near, _contexts(uses, word, counted), strict=True):
                    like, around = (tuple(self.spelling[i] for i in ids) for ids in found)
                    moved = () if np.isnan(course[g, 0]) else course[g].tolist()
                    rows[g] = GroupUsage(names[g], like, around, *moved)
                described.append(Usage(self.spelling[word], tuple(rows)))
            return described

        return list(chain.from_iterable(thread_map(describe, slices(len(words), _BATCH))))

    def _neighbors(self, word: int, counted: Array, cosines: Array) -> list[Array]:
        """Among the words nearest to a group's use, and known to it, take those it leads in."""
        candidates, found = self.candidates, []
        for g, cosine, lead in zip(counted, cosines, _leads(cosines), strict=True):
            known = np.flatnonzero(self.known[g] & (candidates != word))
            near = known[best_ids(cosine[known], _NEAREST, ())] if len(known) else known
            best = np.argsort(-(cosine + lead)[near], kind="stable")[:SHOWN]
            found.append(candidates[near[best]])
        return found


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
    keyness *= (spread >= _CONTEXT_CLUSTERS) & (contexts < uses.index.contexts) & (contexts != word)
    best = np.argsort(-keyness, kind="stable")[:, :SHOWN]
    return [contexts[own[row[own] > 0]] for row, own in zip(keyness, best, strict=True)]
