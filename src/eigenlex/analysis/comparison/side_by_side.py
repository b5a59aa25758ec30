"""`axis` and `weat` for each group of a text, side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Unpack

import numpy as np

from eigenlex.analysis.comparison.findings import Findings
from eigenlex.analysis.comparison.flips import q_values
from eigenlex.analysis.comparison.positions import (
    Positions,
    complete,
    differences,
    find_positions,
    intervals,
    less,
    summed,
)
from eigenlex.analysis.comparison.regression import Estimates
from eigenlex.analysis.comparison.results import Series
from eigenlex.analysis.comparison.study import DesignSettings, Study, StudyKeywords, studying
from eigenlex.analysis.comparison.uses import USES
from eigenlex.analysis.comparison.windows import WIDE
from eigenlex.analysis.word_sets.axis import POSITION_COLUMNS, Pairs, find_seeds, poles
from eigenlex.analysis.word_sets.lookup import find_words, set_offset
from eigenlex.arrays import Array, unit_rows
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.tables import listed
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import INTERVAL, Block, TextTable, dot_plot
from eigenlex.model.settings import ReadKeywords, takes
from eigenlex.runtime.resources import described_by
from eigenlex.runtime.threads import stage
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources

_METHOD = (
    f" A regression over the frequent words predicted a word's cosine with it from the {WIDE} words"
    " on each side of its uses (Khodak and others 2018); applied to one group's uses, it gave the"
    " word's position there. A group's baseline is the mean position of up to 1,000 frequent words."
    " Intervals (95%) and tests use cluster-robust errors with Satterthwaite's degrees of freedom"
    " (Bell and McCaffrey 2002), and false discovery rates are Benjamini and Hochberg's (1995)."
)


@dataclass(frozen=True)
class GroupPosition:
    """A word's position in one group, with its 95% interval, and `relative` to the baseline.

    The four are None where too few of the group's clusters use the word. `p` and `q` test whether
    `relative` is alike in all groups, or has a trend, so they are the same in all a word's rows.
    """

    word: str
    group: str
    position: float | None
    low: float | None
    high: float | None
    relative: float | None
    uses: int
    p: float
    q: float


@dataclass(frozen=True)
class GroupMean:
    """The mean position of some words in one group, with its 95% interval."""

    group: str
    position: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Gap:
    """How the groups differ in the mean position of some words.

    Attributes:
        groups: That mean in each.
        difference: The last group less the first; or a trend's rise over its whole range.
        low: The lower end of its 95% interval.
        high: The upper end.
        p: Its p-value.
        p_any: That of any difference, which is another only among three groups or more.
    """

    groups: tuple[GroupMean, ...]
    difference: float
    low: float
    high: float
    p: float
    p_any: float

    def _series(self, title: str) -> Series:
        return Series(title, [(mean.position, mean.low, mean.high) for mean in self.groups])

    def __str__(self) -> str:
        among = f" (for any difference, {self.p_any:.2g})" * (self.p_any != self.p)
        interval = f"{self.low:+.3f} to {self.high:+.3f}"
        return f"{self.difference:+.3f} ({interval}), p = {self.p:.2g}{among}"


@dataclass(frozen=True, kw_only=True)
class Placements(Findings):
    """Words on one direction, by group.

    Attributes:
        words: A row for each word and group.
        baseline: Where each group's average frequent word lies: the tilt of its whole text.
        baseline_test: How the groups differ in that.
        poles: The first few words of the negative side, and those of the positive side.
        untested: The words that too few clusters use.
    """

    words: tuple[GroupPosition, ...] = field(repr=False)
    baseline: dict[str, float | None]
    baseline_test: Gap
    poles: tuple[str, str]
    untested: tuple[str, ...]
    _direction: Array = field(repr=False, compare=False)
    _differences: Array = field(repr=False, compare=False)

    @property
    def direction(self) -> Array:
        """The axis, as a vector of length one in the study's `space`."""
        return unit_rows(self._direction[None])[0]  # type: ignore[no-any-return]

    @property
    def _contrast(self) -> str:
        first, last = self.groups[0].name, self.groups[-1].name
        return f"Rise over the range of {self.by}" if self.trend else f"{last} less {first}"

    def _overview(self) -> list[Series]:
        """Return the figures of the whole list."""
        raise NotImplementedError

    def _figure(self) -> tuple[list[Series], str]:
        """Return what `--plot` draws, and what its numbers are."""
        return [*self._overview(), *self._series()], "position"

    def _series(self) -> list[Series]:
        count = len(self.groups)
        rows = (self.words[k : k + count] for k in range(0, len(self.words), count))
        return [Series(own[0].word, [(w.position, w.low, w.high) for w in own]) for own in rows]


@dataclass(frozen=True, kw_only=True)
class AxisByGroup(Placements):
    """The result of `axis_by_group`.

    Attributes:
        mean: The mean position of the words that every group uses enough; None if there are none.
        mean_relative: The same, less each group's baseline.
        mean_words: Those words.
    """

    mean: Gap | None
    mean_relative: Gap | None
    mean_words: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The axis, and how the groups differ on it, in words."""
        sides, gaps = "Negative is towards {}; positive towards {}.".format(*self.poles), []
        if self.mean:
            gaps.append(f"{self.mean} for the mean of {counted(len(self.mean_words), 'word')}")
        gaps.append(f"{self.baseline_test} for the baseline, the average frequent word")
        if self.mean:
            gaps.append(f"{self.mean_relative} for the mean relative to the baseline")
        return f"{sides}\n{self._contrast}:\n  " + ";\n  ".join(gaps) + "."

    def _overview(self) -> list[Series]:
        title = f"mean of {counted(len(self.mean_words), 'word')}"
        mean = [self.mean._series(title)] if self.mean and len(self.mean_words) > 1 else []
        return [*mean, self.baseline_test._series("average frequent word")]

    def _rows(self) -> Iterable[Any]:
        return self.words

    def _text(self) -> Iterator[Block]:
        columns = {"word": "{word}", "group": "{group}", **POSITION_COLUMNS}
        columns |= {
            "relative": "{relative:+.3f}",
            "uses": "{uses:,}",
            "p": "{p:.2g}",
            "q": "{q:.2g}",
        }
        gaps = {"(mean)": self.mean, "(baseline)": self.baseline_test}
        means = ({"word": k, **vars(row)} for k, gap in gaps.items() if gap for row in gap.groups)
        yield from (TextTable([*self.words, *means], columns), f"\n{self.summary}")

    def _plot(self) -> str:
        bars = ((f"{w.word}, {w.group}", w.position, w.low, w.high) for w in self.words)
        return dot_plot(bars, title="position")


@dataclass(frozen=True)
class GroupEffect:
    """A group's effect size, with its 95% interval over clusters."""

    group: str
    effect: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, kw_only=True)
class WeatByGroup(Placements):
    """The result of `weat_by_group`. A target that some group uses too seldom is left out of all.

    Attributes:
        effects: Each group's effect, in standard deviations of the pooled associations.
        difference: The last group's less the first's; or a trend's rise over its whole range.
        low: The lower end of its 95% interval.
        high: The upper end.
        p: The p-value of any difference between the effects, or of their trend.
    """

    effects: tuple[GroupEffect, ...]
    difference: float
    low: float
    high: float
    p: float

    @property
    def summary(self) -> str:
        """The test of a difference, in words."""
        tested = "the trend" if self.trend else "a difference between the groups"
        return (
            f"An effect is positive if X leans to A and Y to B. {self._contrast}:"
            f" {self.difference:+.2f} ({self.low:+.2f} to {self.high:+.2f})."
            f" For {tested}, p = {self.p:.2g}."
        )

    def _overview(self) -> list[Series]:
        return [Series("effect size", [(e.effect, e.low, e.high) for e in self.effects])]

    def _figure(self) -> tuple[list[Series], str]:
        return self._overview(), "effect size"

    def _rows(self) -> Iterable[Any]:
        return [{**vars(effect), "p": self.p} for effect in self.effects]

    def _text(self) -> Iterator[Block]:
        columns = {"group": "{group}", "effect": "{effect:+.2f}"}
        yield TextTable(self.effects, columns | {INTERVAL: "{low:+.2f} to {high:+.2f}"})
        yield f"\n{self.summary}"

    def _plot(self) -> str:
        return dot_plot(((e.group, e.effect, e.low, e.high) for e in self.effects), title="effect")


@takes(ReadKeywords)
@described_by(DesignSettings)
def axis_by_group(
    source: Embedding | Sources | Corpus,
    pairs: Pairs,
    *,
    words: Iterable[str],
    by: str,
    corpus: Sources | Corpus | None = None,
    **settings: Unpack[StudyKeywords],
) -> AxisByGroup:
    """Place words on one axis by each group's uses of them.

    Args:
        source: A text with fields, to train on; or a model of such a text, or its path.
        pairs: The seeds, as for `axis`.
        words: The words to place.
        by: The field that gives the groups. A number or date with over 30 values is a trend.
        corpus: The text, unless the vectors are a model that can find its own.
        **settings: The keywords below.
    """
    with studying(source, by, settings, corpus, models=True) as study, stage("test"):
        seeds = find_seeds(pairs, study.space.vocabulary)
        offsets = seeds.checked_offsets(study.space.vectors)
        direction = unit_rows(offsets.sum(axis=0, keepdims=True))[0]
        asked, missing = find_words(study.vocabulary, words)
        found = find_positions(study, direction, asked)
    tested = ~np.isnan(differences(found.words, study.design)[:, 0])
    untested = study.leave_untested(asked, asked[tested])
    whole, means = tested & complete(found.words, study.design), [None, None]
    if whole.any():
        mean = summed(found.words, whole / whole.sum())
        means = [_gap(study, each) for each in (mean, less(mean, found.baseline))]  # type: ignore[misc]
    kept = tuple(study.vocabulary.words[i] for i in asked[whole])
    method = (
        f"The axis was the mean offset of the seed pairs {'; '.join(map(':'.join, seeds.names))}."
        f"{_METHOD} The mean is over the words that every group uses enough:"
        f" {', '.join(kept) or 'none'}.{_not_tested(untested)}"
    )
    return AxisByGroup(
        mean=means[0],
        mean_relative=means[1],
        mean_words=kept,
        poles=poles(seeds.names),
        untested=untested,
        _direction=direction,
        **_placements(study, found, asked, tested),
        **study.facts(method, (*seeds.missing, *missing)),
    )


@takes(ReadKeywords)
@described_by(DesignSettings)
def weat_by_group(
    source: Embedding | Sources | Corpus,
    x: Iterable[str],
    y: Iterable[str],
    a: Iterable[str],
    b: Iterable[str],
    *,
    by: str,
    corpus: Sources | Corpus | None = None,
    **settings: Unpack[StudyKeywords],
) -> WeatByGroup:
    """Give the effect of `weat` for each group's uses of the targets, and test for a difference.

    The sets are those of `weat`, and the other arguments those of `axis_by_group`.
    """
    with studying(source, by, settings, corpus, models=True) as study, stage("test"):
        # Only the targets need be in the text.
        known = (study.vocabulary,) * 2 + (study.space.vocabulary,) * 2
        sets, lacking = zip(
            *map(find_words, known, (x, y, a, b), ("--x", "--y", "--a", "--b")), strict=True
        )
        names = [[words.words[i] for i in ids] for words, ids in zip(known, sets, strict=True)]
        if twice := [word for word, count in Counter(chain(*names)).items() if count > 1]:
            warn(f"Two sets both hold {listed(twice)}, which distorts the test.")
        direction = set_offset(study.space.vectors[sets[3]], study.space.vectors[sets[2]])
        found = find_positions(study, direction, asked := np.concatenate(sets[:2]))
    whole, in_x = complete(found.words, study.design), np.arange(len(asked)) < len(sets[0])
    sides = whole & in_x, whole & ~in_x
    untested = tuple(study.vocabulary.words[i] for i in asked[~whole])
    if not all(side.any() for side in sides):
        raise EigenlexError(
            f"Cannot compare {listed(untested)}: some group uses each too seldom, and --x and --y"
            " each need a word. Add words or text, or join groups."
        )
    if untested:
        warn(f"Left untested, since some group uses them too seldom: {listed(untested)}.")
    weights = np.nan_to_num(1 + 0 * found.words.values[whole, : len(study.design.groups)])
    pooled = np.nansum(found.words.values[whole, : weights.shape[1]], axis=1) / weights.sum(axis=1)
    if (spread := float(pooled.std(ddof=1))) < 1e-9:
        raise EigenlexError("All targets lean alike, so there is no effect size. Check the sets.")
    factors = (sides[0] / sides[0].sum() - sides[1] / sides[1].sum()) / spread
    gap = _gap(study, summed(found.words, factors))
    told = "; ".join(f"{k}: {', '.join(words)}" for k, words in zip("XYAB", names, strict=True))
    method = (
        f"The sets of the association test (Caliskan, Bryson and Narayanan 2017) were {told}. The"
        f" axis led from the mean of B to that of A.{_METHOD} A group's effect is the mean position"
        " of X less that of Y, over the standard deviation of the targets' mean positions."
        f"{_not_tested(untested)}"
    )
    return WeatByGroup(
        effects=tuple(GroupEffect(*vars(mean).values()) for mean in gap.groups),
        difference=gap.difference,
        low=gap.low,
        high=gap.high,
        p=gap.p_any,
        poles=poles([(", ".join(names[3]), ", ".join(names[2]))]),
        untested=untested,
        _direction=direction,
        **_placements(study, found, asked, whole),
        **study.facts(method, tuple(dict.fromkeys(chain(*lacking)))),
    )


def _placements(study: Study, found: Positions, asked: Array, tested: Array) -> dict[str, Any]:
    """Return the rows of the tested words, and the baseline."""
    own = Estimates(*(column[tested] for column in found.words))
    relative, groups = less(own, found.baseline), study.design.groups
    gaps, baseline = differences(relative, study.design), _gap(study, found.baseline)
    numbers = _optional(np.dstack([intervals(own)[:, :, :3], relative.values]))
    tests = np.c_[gaps[:, 4], q_values(gaps[:, 4])].tolist()
    rows = (
        GroupPosition(study.vocabulary.words[i], group.name, *numbers[k][g], uses, *tests[k])  # type: ignore[call-arg]
        for k, i in enumerate(asked[tested])
        for g, (group, uses) in enumerate(
            zip(groups, study.uses.tallies[i, :, USES].tolist(), strict=True)
        )
    )
    usual = {mean.group: mean.position for mean in baseline.groups}
    return {
        "words": tuple(rows),
        "baseline": usual,
        "baseline_test": baseline,
        "_differences": gaps,
    }


def _gap(study: Study, found: Estimates) -> Gap:
    numbers = _optional(intervals(found)[0, :, :3])
    means = (GroupMean(group.name, *numbers[g]) for g, group in enumerate(study.design.groups))
    return Gap(tuple(means), *differences(found, study.design)[0].tolist())


def _optional(numbers: Array) -> Any:
    return np.where(np.isnan(numbers), None, numbers).tolist()  # type: ignore[call-overload]


def _not_tested(words: tuple[str, ...]) -> str:
    return f" Too few clusters used {', '.join(words)} for a test." * bool(words)
