"""Test every word for a difference in use between groups of documents."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np

from eigenlex.analysis.comparison.change import MIN_CLUSTERS, measure_change
from eigenlex.analysis.comparison.grouping import Values
from eigenlex.analysis.comparison.methods import methods_paragraph
from eigenlex.analysis.comparison.permutation import p_values, permute, q_values
from eigenlex.analysis.comparison.results import DISCOVERY, Group, Usage, WordChange, flat
from eigenlex.analysis.comparison.study import Study, prepare, studying
from eigenlex.analysis.comparison.usage import describe_usage
from eigenlex.analysis.comparison.uses import Uses
from eigenlex.analysis.word_sets.lookup import find_words
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.model.keywords import ReadKeywords, takes
from eigenlex.model.results import Tabular
from eigenlex.model.sketches import dot_plot
from eigenlex.runtime.progress import stage
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources


@dataclass(frozen=True)
class Comparison(Tabular):
    """The result of `compare`.

    Attributes:
        by: The field that gave the groups.
        cluster: The field that gave the clusters; None if each document was one.
        groups: The groups, with their sizes.
        words: Every tested word, by falling change. A rare word's change is mostly noise, so read
            `discoveries` first.
        untested: How many words too few clusters use for a test.
        missing: The words that were asked for but are unknown.
        methods: A paragraph for a paper.
    """

    by: str
    cluster: str | None
    groups: tuple[Group, ...]
    words: tuple[WordChange, ...] = field(repr=False)
    untested: int
    missing: tuple[str, ...]
    methods: str = field(repr=False)
    _study: Study = field(repr=False, compare=False)

    @cached_property
    def discoveries(self) -> tuple[WordChange, ...]:
        """The words with q ≤ 0.05, by the lower end of their change: large and sure ones first."""
        found = (word for word in self.words if word.q <= DISCOVERY)
        return tuple(sorted(found, key=lambda word: (-max(word.low, 0), word.p, -word.change)))

    @property
    def summary(self) -> str:
        """How many words were tested and how many differ, in words."""
        found = len(self.discoveries)
        verdict = f"{found:,} differ{'s' * (found == 1)}" if found else "none is shown to differ"
        rest = f" Too rare to test: {counted(self.untested, 'other word')}." * bool(self.untested)
        if found > max(len(self.words) / 4, 100):
            usual = np.median([word.change for word in self.discoveries])
            rest += f" So many differ that only large changes stand out; the median is {usual:.2f}."
        return f"Of {counted(len(self.words), 'tested word')}, {verdict} at q ≤ {DISCOVERY}.{rest}"

    def usage(self, word: str) -> Usage:
        """Return a word's neighbours and contexts in each group, and its course over them."""
        study = self._study
        return describe_usage(study, study.comparable(np.array([study.vocabulary.index(word)])))[0]

    def _usages(self, words: Iterable[WordChange]) -> list[Usage]:
        ids = np.array([self._study.vocabulary.ids[word.word] for word in words], np.int64)
        return describe_usage(self._study, ids) if len(ids) else []

    def _rows(self) -> Iterable[Any]:
        return map(flat, self.words)

    def _plot(self) -> str:
        return dot_plot(
            ((w.word, w.change, w.low, w.high) for w in self.discoveries), title="change"
        )


@takes(ReadKeywords)
def compare(
    source: Sources | Corpus,
    by: str,
    *,
    groups: Values = None,
    breaks: Values = None,
    cluster: str | None = None,
    words: Iterable[str] | None = None,
    seed: int = 0,
    **settings: Unpack[ReadKeywords],
) -> Comparison:
    """Test every word for a difference in use between groups or periods.

    Args:
        source: Text with fields: tables, folders, a data frame, dictionaries, or a corpus.
        by: The field that gives the groups.
        groups: The values to compare, in order; by default all.
        breaks: Cut a number or a date into periods; each break starts one.
        cluster: The field whose documents are not independent, such as the author. By default the
            lines of one file are a cluster; `document` turns that off.
        words: Test only these words, chosen in advance.
        seed: The seed of the permutations.
        **settings: The keywords below.
    """
    with studying(source, by, groups, breaks, cluster, seed, settings) as (corpus, design):
        asked, missing = (None, ()) if words is None else find_words(corpus.vocabulary, words)
        study = prepare(source, corpus, design, seed)
        del corpus
        with stage("test"):
            if asked is None:
                present = int(np.count_nonzero(study.uses.counts))
                ids = np.flatnonzero(study.counted.sum(axis=1) >= 2)
            else:
                present, ids = len(asked), study.comparable(asked)
            ids, numbers = measure_words(study.uses, design.labels, ids, seed)
    names, spelling = [group.name for group in design.groups], study.vocabulary.words
    tallies = study.tallies[ids].swapaxes(1, 2).tolist()
    rows = (
        WordChange(spelling[i], *row, *(dict(zip(names, counts, strict=True)) for counts in tally))
        for i, row, tally in zip(ids.tolist(), numbers.tolist(), tallies, strict=True)
    )
    ranked, untested = tuple(sorted(rows, key=lambda word: -word.change)), present - len(ids)
    methods = methods_paragraph(study, len(ids), untested, asked is not None)
    return Comparison(
        design.by, design.cluster, design.groups, ranked, untested, missing, methods, study
    )


def measure_words(uses: Uses, labels: Array, words: Array, seed: int) -> tuple[Array, Array]:
    """Return the words that can be tested, and for each a row (change, low, high, p, q)."""
    size = partial(measure_change, labels=labels, typical=uses.typical_length)
    sizes = uses.each(words, uses.narrow, size) if len(words) else np.empty((0, 3))
    words, sizes = (values[~np.isnan(sizes[:, 0])] for values in (words, sizes))
    if not len(words):
        raise EigenlexError(
            f"No word can be tested: none is used by {MIN_CLUSTERS} documents or clusters in each"
            " of two groups. Add text, or join groups."
        )

    def permuter(places: Array, enough: int, limit: int) -> Array:
        work = partial(permute, labels=labels, seed=seed, enough=enough, limit=limit)
        return uses.each(words[places], uses.wide, work)

    p = p_values(permuter, len(words))
    return words, np.column_stack([sizes, p, q_values(p)])
