"""Test every word for a difference in use between groups of documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, Unpack

import numpy as np

from eigenlex.analysis.comparison.change import Changes
from eigenlex.analysis.comparison.design import ALPHA, DesignSettings, StudyKeywords
from eigenlex.analysis.comparison.findings import Findings, Series
from eigenlex.analysis.comparison.flips import q_values
from eigenlex.analysis.comparison.study import studying
from eigenlex.analysis.comparison.usage import Describer, Usage
from eigenlex.analysis.comparison.uses import CELLS, FAR_WEIGHT, NEAR, WIDE
from eigenlex.analysis.word_sets.lookup import find_words
from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.model.results import INTERVAL, Block, TextTable, dot_plot
from eigenlex.model.settings import ReadKeywords, takes
from eigenlex.runtime.resources import described_by
from eigenlex.runtime.threads import stage
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources

TOP = 10
_AMOUNTS = ("uses", "documents", "clusters")
_COLUMNS = {
    "word": "{word}",
    "change": "{change:.2f}",
    INTERVAL: "{low:.2f} to {high:.2f}",
    "p": "{p:.2g}",
    "q": "{q:.2g}",
    "uses": "{uses:>}",
    "documents": "{documents:>}",
}


@dataclass(frozen=True)
class Change:
    """How far apart the groups' uses lie.

    Attributes:
        change: One minus the cosine between their mean uses, without its bias by frequency. It is
            0 for the same use and 1 for unrelated ones; noise can make it negative.
        low: With `high`, its 95% interval, which is above 0 exactly if p ≤ 0.05.
        p: The chance of so large a change, were there none.
    """

    change: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class WordChange:
    """One word's `Change` beyond the drift, with its false discovery rate `q`.

    `uses`, `documents` and `clusters` say how much each group uses it, by the group's name.
    """

    word: str
    change: float
    low: float
    high: float
    p: float
    q: float
    uses: dict[str, int]
    documents: dict[str, int]
    clusters: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Comparison(Findings):
    """The result of `compare`.

    Attributes:
        drift: The change of the whole style, which is that of the average frequent word; None if
            the groups share too few words to tell.
        words: Every tested word, by falling change beyond that drift. A rare word's change is
            mostly noise, so read `discoveries` first.
        untested: How many words too few clusters use for a test.
    """

    drift: Change | None
    words: tuple[WordChange, ...] = field(repr=False)
    untested: int
    _changes: Changes = field(repr=False, compare=False)
    _top: int | None = field(default=None, repr=False)

    @cached_property
    def discoveries(self) -> tuple[WordChange, ...]:
        """The words with q ≤ 0.05, by the lower end of their change: large and sure ones first."""
        found = (word for word in self.words if word.q <= ALPHA)
        return tuple(sorted(found, key=lambda word: -word.low))

    @property
    def summary(self) -> str:
        """Whether the style differs, and how many words do beyond that, in words."""
        found, style = len(self.discoveries), ""
        if drift := self.drift:
            verdict = "differs" if drift.p <= ALPHA else "is not shown to differ"
            style = (
                f"The style as a whole {verdict}: drift {drift.change:z.3f} ({drift.low:z.3f} to"
                f" {drift.high:.3f}), p = {drift.p:.2g}. "
            )
        verdict = f"{found:,} differ{'s' * (found == 1)}" if found else "none is shown to differ"
        rest = f" Too rare to test: {counted(self.untested, 'other word')}." * bool(self.untested)
        if found > max(len(self.words) / 4, 100):
            usual = np.median([word.change for word in self.discoveries])
            rest += f" So many differ that only large changes stand out; the median is {usual:.2f}."
        tested = counted(len(self.words), "tested word")
        return f"{style}Of {tested}, {verdict} beyond the drift, at q ≤ {ALPHA}.{rest}"

    def usage(self, word: str) -> Usage:
        """Return a word's neighbours and contexts in each group, and its course over them."""
        return self._usages([self._study.vocabulary.words[self._id(word)]])[0]

    def vectors(self, word: str) -> dict[str, Array]:
        """Return a word's mean use in each group that has enough, less the controls and drift."""
        means = self._by_group.group_means(np.array([i := self._id(word)]))[0]
        return {self.groups[g].name: means[g] for g in np.flatnonzero(self._study.uses.counted[i])}

    def _id(self, word: str) -> int:
        ids = np.array([self._study.vocabulary.index(word)])
        self._study.leave_untested(ids, ids[self._changes.counted[ids].sum(axis=1) >= 2])
        return int(ids[0])

    @cached_property
    def _by_group(self) -> Changes:
        return Changes(self._study, self._study.design.periods) if self.trend else self._changes

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self._study, self._by_group)

    def _usages(self, words: Sequence[str]) -> list[Usage]:
        if not words:
            return []
        known = {w.word: (w.change, w.low, w.high) for w in self.words}
        ids = np.array([self._study.vocabulary.ids[word] for word in words])
        with stage("describe"):
            if len(self.groups) == 2 and not self.trend and known.keys() >= set(words):
                courses = np.array([[(0, 0, 0), known[word]] for word in words])
            else:
                courses = self._by_group.courses(ids)
            return self._describer.usages(ids, courses)

    @cached_property
    def _shown(self) -> list[tuple[WordChange, Usage]]:
        """The first of the words that were named, or else of those that differ."""
        rows = self.words[: self._top] if self._named else self.discoveries[: self._top or TOP]
        return list(zip(rows, self._usages([row.word for row in rows]), strict=True))

    def _figure(self) -> tuple[list[str], Series, str]:
        series: Series = {w.word: [(w.change, w.low, w.high)] for w, _ in self._shown}
        if self.groups[0].middle is None:
            return list(series), series, "change"
        series = {u.word: [(g.change, g.low, g.high) for g in u.groups] for _, u in self._shown}
        return list(series), series, "change since the first period with a value"

    def _rows(self) -> Iterator[dict[str, Any]]:
        for word in self.words:
            row = dict(vars(word))
            amounts = {f"{name}_{g}": n for name in _AMOUNTS for g, n in row.pop(name).items()}
            yield row | amounts

    def _json(self) -> dict[str, Any]:
        usages = [usage for _, usage in self._shown]
        return super()._json() | {"words": list(map(vars, self.words)), "usage": usages}

    def _text(self) -> Iterator[Block]:
        yield f"{self.summary}\n"
        rows = [dict(vars(word)) for word, _ in self._shown]
        for row, name in product(rows, _AMOUNTS):
            row[name] = "/".join(map(str, row[name].values()))
        yield TextTable(rows, _COLUMNS)
        width = max(len(group.name) for group in self.groups)
        course = self.groups[0].middle is not None and len(self.groups) > 2
        for word, usage in self._shown:
            yield f"\n{word.word}" + " (not shown to differ)" * (word.q > ALPHA)
            for part in usage.groups:
                lines = [f"like  {', '.join(part.neighbors)}", f"near  {', '.join(part.contexts)}"]
                if course and part.change:
                    lines.append(f"moved {part.change:.2f} ({part.low:.2f} to {part.high:.2f})")
                for k, line in enumerate(lines if part.neighbors else ["too few uses"]):
                    yield f"  {'' if k else part.group:<{width}}  {line}".rstrip()
        yield from [""] * bool(rows)

    def _plot(self) -> str:
        bars = ((w.word, w.change, w.low, w.high) for w in self.discoveries)
        return dot_plot(bars, title="change")


@takes(ReadKeywords)
@described_by(DesignSettings)
def compare(
    source: Sources | Corpus,
    by: str,
    *,
    words: Iterable[str] | None = None,
    **settings: Unpack[StudyKeywords],
) -> Comparison:
    """Test every word for a difference in use between groups or periods, or for a trend.

    Args:
        source: Text with fields: tables, folders, a data frame, dictionaries, or a corpus.
        by: The field that gives the groups. A number or date with over 30 values is a trend.
        words: Test only these words, chosen in advance.
        **settings: The keywords below.
    """
    with studying(source, by, settings) as study, stage("test"):
        uses, spelling = study.uses, study.vocabulary.words
        asked, missing = np.flatnonzero(uses.counts), tuple[str, ...]()
        if words is not None:
            asked, missing = find_words(study.vocabulary, words)
        changes = Changes(study, study.design)
        ids = asked[changes.counted[asked].sum(axis=1) >= 2]
        numbers = changes.of_words(ids) if len(ids) else np.empty((0, 4))
        ids, numbers = ids[kept := ~np.isnan(numbers[:, 0])], numbers[kept]
        if words is not None:
            study.leave_untested(asked, ids)
        elif not len(ids):
            raise EigenlexError(f"No word can be tested: {study.needs}. Add text, or join groups.")
        style = changes.of_style()
    names, numbers = [g.name for g in study.design.groups], np.c_[numbers, q_values(numbers[:, 3])]
    tallies = uses.tallies[ids, :, :CELLS].swapaxes(1, 2).tolist()
    rows = (
        WordChange(spelling[i], *row, *(dict(zip(names, counts, strict=True)) for counts in tally))
        for i, row, tally in zip(ids.tolist(), numbers.tolist(), tallies, strict=True)
    )
    untested = len(asked) - len(ids)
    method = (
        f"The {NEAR} words on each side of a use counted fully, and the others within {WIDE} by"
        f" {FAR_WEIGHT}. The drift of the whole style was found by a ridge regression over the"
        " frequent words, and taken out. A word's change is one minus the cosine between the"
        " groups' mean uses (in a trend, between those two standard deviations apart), with the"
        " products within clusters left out to remove the bias by frequency. Its p-value and 95%"
        " interval come from flipping the signs of the clusters' scores (Hemerik, Goeman and Finos"
        f" 2020; seed {study.seed}). False discovery rates are Benjamini and Hochberg's (1995) over"
        f" the {len(ids):,} tested words{', which were named in advance' * (words is not None)}."
        f" Another {untested:,} were not tested, since {study.needs}."
    )
    return Comparison(
        drift=None if np.isnan(style[0]) else Change(*style.tolist()),
        words=tuple(sorted(rows, key=lambda word: -word.change)),
        untested=untested,
        _changes=changes,
        _named=words is not None,
        **study.facts(method, missing),
    )
