"""`axis` and `weat` for each group of a text, side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.analysis.comparison.grouping import Values
from eigenlex.analysis.comparison.permutation import q_values
from eigenlex.analysis.comparison.positions import (
    combined,
    contrast,
    differences,
    find_positions,
    model_study,
)
from eigenlex.analysis.comparison.results import Group, group_table
from eigenlex.analysis.word_sets.axis import POSITION_COLUMNS, Pairs, find_seeds, poles
from eigenlex.analysis.word_sets.lookup import find_words, set_offset
from eigenlex.analysis.word_sets.weat import find_sets
from eigenlex.arrays import unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import INTERVAL, Block, Tabular, TextTable
from eigenlex.model.sketches import dot_plot
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources


@dataclass(frozen=True)
class GroupPosition:
    """A word's position in one group, with its 95% interval over clusters.

    The three are None where too few of the group's clusters use the word. `p` and `q` test whether
    the groups place the word alike, so they are the same in all its rows.
    """

    word: str
    group: str
    position: float | None
    low: float | None
    high: float | None
    uses: int
    p: float
    q: float


@dataclass(frozen=True)
class AxisByGroup(Tabular):
    """The result of `axis_by_group`.

    Attributes:
        words: A row for each word and group.
        baseline: Where each group's average frequent word lies. Positions are taken from there,
            so that a tilt of the group's whole text does not pass for that of a word.
        poles: The first few seed words of the negative side, and those of the positive side.
        groups: The groups, with their sizes.
        missing: The unknown words.
        untested: The words that too few clusters use.
    """

    words: tuple[GroupPosition, ...]
    baseline: dict[str, float]
    poles: tuple[str, str]
    groups: tuple[Group, ...]
    missing: tuple[str, ...]
    untested: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The axis and the baseline, in words."""
        usual = ", ".join(f"{value:+.3f} in {name}" for name, value in self.baseline.items())
        return "Negative is towards {}; positive towards {}.".format(*self.poles) + (
            f" Positions are taken from each group's average frequent word, which lies at {usual}."
        )

    def _rows(self) -> Iterable[Any]:
        return self.words

    def _text(self) -> Iterator[Block]:
        columns = {"word": "{word}", "group": "{group}", **POSITION_COLUMNS, "uses": "{uses:,}"}
        yield from (group_table(self.groups), "")
        yield TextTable(self.words, columns | {"p": "{p:.2g}", "q": "{q:.2g}"})
        yield f"\n{self.summary}"

    def _plot(self) -> str:
        bars = ((f"{w.word}, {w.group}", w.position, w.low, w.high) for w in self.words)
        return dot_plot(bars, title="position")


@dataclass(frozen=True)
class GroupEffect:
    """A group's effect size, with its 95% interval over clusters."""

    group: str
    effect: float
    low: float
    high: float


@dataclass(frozen=True)
class WeatByGroup(Tabular):
    """The result of `weat_by_group`.

    Attributes:
        effects: Each group's effect, in standard deviations of the pooled associations.
        p: The p-value of a difference between those, from permutations of the clusters.
        groups: The groups, with their sizes.
        missing: The unknown words.
        untested: The targets that some group uses too seldom. They are left out of every group.
    """

    effects: tuple[GroupEffect, ...]
    p: float
    groups: tuple[Group, ...]
    missing: tuple[str, ...]
    untested: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The test of a difference, in words."""
        return (
            "An effect is positive if X leans to A and Y to B."
            f" For a difference between the groups, p = {self.p:.2g}."
        )

    def _rows(self) -> Iterable[Any]:
        return [{**vars(effect), "p": self.p} for effect in self.effects]

    def _columns(self) -> dict[str, str]:
        return {
            "group": "{group}",
            "effect": "{effect:+.2f}",
            INTERVAL: "{low:+.2f} to {high:+.2f}",
        }

    def _text(self) -> Iterator[Block]:
        yield from (group_table(self.groups), "", *super()._text())

    def _plot(self) -> str:
        return dot_plot(((e.group, e.effect, e.low, e.high) for e in self.effects), title="effect")


def axis_by_group(
    source: Embedding | Sources | Corpus,
    pairs: Pairs,
    *,
    words: Iterable[str],
    by: str,
    groups: Values = None,
    breaks: Values = None,
    cluster: str | None = None,
    corpus: Sources | Corpus | None = None,
    seed: int = 0,
) -> AxisByGroup:
    """Place words on one axis by each group's uses of them.

    Args:
        source: A model whose text has fields, or its path; or such a text, to train on.
        pairs: The seeds, as for `axis`.
        words: The words to place.
        by: The field that gives the groups.
        groups: As for `compare`.
        breaks: As for `compare`.
        cluster: As for `compare`.
        corpus: The model's text, if it has moved or was in memory.
        seed: The seed of the permutations.
    """
    with model_study(source, corpus, by, groups, breaks, cluster, seed) as (study, vectors):
        seeds, spelling = find_seeds(pairs, study.vocabulary), study.vocabulary.words
        direction = unit_rows(seeds.checked_offsets(vectors).sum(axis=0, keepdims=True))[0]
        asked, missing = find_words(study.vocabulary, words)
        ids, design = study.comparable(asked), study.design
        means, baseline = find_positions(study, vectors, direction, ids)
    p, names = differences(means, design.labels, seed), [group.name for group in design.groups]
    rows = []
    for k, (own_p, q) in enumerate(np.column_stack([p, q_values(p)]).tolist()):
        word, one = ids[k], means.take(np.array([k]))
        for g, name in enumerate(names):
            counted = study.counted[word, g]
            place = contrast(one, np.ones(1), design.labels, g) if counted else (None,) * 3
            position, low, high = place
            uses = int(study.tallies[word, g, 0])
            rows.append(GroupPosition(spelling[word], name, position, low, high, uses, own_p, q))
    usual = dict(zip(names, baseline.tolist(), strict=True))
    untested = tuple(spelling[i] for i in asked if i not in ids)
    unknown = (*seeds.missing, *missing)
    return AxisByGroup(tuple(rows), usual, poles(seeds.names), design.groups, unknown, untested)


def weat_by_group(
    source: Embedding | Sources | Corpus,
    x: Iterable[str],
    y: Iterable[str],
    a: Iterable[str],
    b: Iterable[str],
    *,
    by: str,
    groups: Values = None,
    breaks: Values = None,
    cluster: str | None = None,
    corpus: Sources | Corpus | None = None,
    seed: int = 0,
) -> WeatByGroup:
    """Give the effect of `weat` for each group's uses of the targets, and test for a difference.

    The sets are those of `weat`, and the other arguments those of `axis_by_group`.
    """
    with model_study(source, corpus, by, groups, breaks, cluster, seed) as (study, vectors):
        (*targets, firsts, seconds), missing = find_sets(study.vocabulary, x, y, a, b)
        design, count = study.design, len(study.design.groups)
        kept = [study.comparable(ids, count) for ids in targets]
        direction = set_offset(vectors[seconds], vectors[firsts])
        means, _ = find_positions(study, vectors, direction, np.concatenate(kept))
    if (spread := float(means.pooled().std(ddof=1))) < 1e-9:
        raise EigenlexError("All targets lean alike, so there is no effect size. Check the sets.")
    sizes = np.array(list(map(len, kept)))
    factors = np.repeat([1, -1] / sizes, sizes) / spread
    effects = tuple(
        GroupEffect(group.name, *contrast(means, factors, design.labels, g))
        for g, group in enumerate(design.groups)
    )
    p = float(differences(combined(means, factors), design.labels, seed)[0])
    left = np.setdiff1d(np.concatenate(targets), means.words)
    untested = tuple(study.vocabulary.words[i] for i in left)
    return WeatByGroup(effects, p, design.groups, missing, untested)
