"""`axis` and `weat` by group: how far each group's uses of a word lean along one direction.

Vectors trained for each group apart are noisier where the group has less text, which shrinks their
cosines and so passes for a difference. Here one space gives the direction. A regression over the
frequent words then tells a word's position from its mean use (as in Khodak and others 2018). It is
linear, so a group's position is a plain mean over clusters, with no bias by the amount of text.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import Any, Unpack

import numpy as np
from scipy.special import fdtrc

from eigenlex.analysis.comparison.design import MIN_CLUSTERS, Design, DesignSettings, StudyKeywords
from eigenlex.analysis.comparison.findings import Findings, Series
from eigenlex.analysis.comparison.flips import q_values
from eigenlex.analysis.comparison.regression import Estimates, Regression, satterthwaite
from eigenlex.analysis.comparison.study import Study, studying
from eigenlex.analysis.comparison.uses import USES, WIDE, Means, pooled, wide_window
from eigenlex.analysis.word_sets.axis import POSITION_COLUMNS, Pairs, Seeds, poles
from eigenlex.analysis.word_sets.lookup import find_words, set_offset
from eigenlex.analysis.word_sets.weat import find_sets
from eigenlex.arrays import Array, reciprocal, unit_rows
from eigenlex.errors import EigenlexError, warn
from eigenlex.formats.files.tables import listed
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import INTERVAL, Block, TextTable, dot_plot
from eigenlex.model.settings import ReadKeywords, takes
from eigenlex.runtime.resources import described_by
from eigenlex.runtime.threads import blas_threads, inner, stage
from eigenlex.text.account import counted
from eigenlex.text.corpus import Corpus
from eigenlex.text.reading.sources import Sources

_ANCHORS, _ANCHOR_USES = 10_000, 200
_TYPICAL, _TYPICAL_USES = 1000, 1000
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
        low: With `high` and `p`, its 95% interval and its p-value.
        p_any: That of any difference, which is another only among three groups or more.
    """

    groups: tuple[GroupMean, ...]
    difference: float
    low: float
    high: float
    p: float
    p_any: float

    def _points(self) -> list[Any]:
        return [(mean.position, mean.low, mean.high) for mean in self.groups]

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

    def _overview(self) -> Series:
        """Return the figures of the whole list."""
        raise NotImplementedError

    def _series(self) -> Series:
        words = groupby(self.words, lambda row: row.word)
        return {word: [(row.position, row.low, row.high) for row in rows] for word, rows in words}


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

    def _overview(self) -> Series:
        words = len(self.mean_words)
        mean = {f"mean of {words:,} words": self.mean._points()} if self.mean and words > 1 else {}
        return mean | {"average frequent word": self.baseline_test._points()}

    def _figure(self) -> tuple[list[str], Series, str]:
        return list(self._series()), self._overview() | self._series(), "position"

    def _rows(self) -> Iterable[Any]:
        return self.words

    def _text(self) -> Iterator[Block]:
        columns = {"word": "{word}", "group": "{group}", **POSITION_COLUMNS}
        columns |= {"relative": "{relative:+.3f}", "uses": "{uses:,}"}
        columns |= {"p": "{p:.2g}", "q": "{q:.2g}"}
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
        low: With `high`, its 95% interval.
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

    def _overview(self) -> Series:
        return {"effect size": [(e.effect, e.low, e.high) for e in self.effects]}

    def _figure(self) -> tuple[list[str], Series, str]:
        return list(self._series()), self._overview(), "effect size"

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
        seeds = Seeds(pairs, study.space.vocabulary)
        offsets = seeds.checked_offsets(study.space.vectors)
        direction = unit_rows(offsets.sum(axis=0, keepdims=True))[0]
        asked, missing = find_words(study.vocabulary, words)
        found, baseline = find_positions(study, direction, asked)
    tested = ~np.isnan(differences(found, study.design)[:, 0])
    untested = study.leave_untested(asked, asked[tested])
    whole, means = tested & complete(found, study.design), [None, None]
    if whole.any():
        mean = found.summed(whole / whole.sum())
        means = [_gap(study, each) for each in (mean, mean.less(baseline))]  # type: ignore[misc]
    kept = tuple(study.vocabulary.words[i] for i in asked[whole])
    method = (
        f"The axis was the mean offset of the seed pairs {'; '.join(map(':'.join, seeds.names))}."
        f"{_METHOD} The mean is over the words that every group uses enough:"
        f" {', '.join(kept) or 'none'}."
    )
    return AxisByGroup(
        mean=means[0],
        mean_relative=means[1],
        mean_words=kept,
        poles=poles(seeds.names),
        untested=untested,
        _direction=direction,
        **_placements(study, found, baseline, asked, tested),
        **study.facts(method, (*seeds.missing, *missing), untested),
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
        sets, names, missing = find_sets(study.vocabulary, study.space.vocabulary, x, y, a, b)
        direction = set_offset(study.space.vectors[sets[3]], study.space.vectors[sets[2]])
        found, baseline = find_positions(study, direction, asked := np.concatenate(sets[:2]))
    whole, in_x = complete(found, study.design), np.arange(len(asked)) < len(sets[0])
    sides = whole & in_x, whole & ~in_x
    untested = tuple(study.vocabulary.words[i] for i in asked[~whole])
    if not all(side.any() for side in sides):
        raise EigenlexError(
            f"Cannot compare {listed(untested)}: some group uses each too seldom, and --x and --y"
            " each need a word. Add words or text, or join groups."
        )
    if untested:
        warn(f"Left untested, since some group uses them too seldom: {listed(untested)}.")
    positions = np.nanmean(found.values[whole, : len(study.design.groups)], axis=1)
    if (spread := float(positions.std(ddof=1))) < 1e-9:
        raise EigenlexError("All targets lean alike, so there is no effect size. Check the sets.")
    factors = (sides[0] / sides[0].sum() - sides[1] / sides[1].sum()) / spread
    gap = _gap(study, found.summed(factors))
    told = "; ".join(f"{k}: {', '.join(words)}" for k, words in zip("XYAB", names, strict=True))
    method = (
        f"The sets of the association test (Caliskan, Bryson and Narayanan 2017) were {told}. The"
        f" axis led from the mean of B to that of A.{_METHOD} A group's effect is the mean position"
        " of X less that of Y, over the standard deviation of the targets' mean positions."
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
        **_placements(study, found, baseline, asked, whole),
        **study.facts(method, missing, untested),
    )


def _placements(
    study: Study, found: Estimates, baseline: Estimates, asked: Array, tested: Array
) -> dict[str, Any]:
    """Return the rows of the tested words, and the baseline."""
    own, usual, rows = found.take(tested), _gap(study, baseline), []
    relative = own.less(baseline)
    gaps = differences(relative, study.design)
    numbers = _optional(np.dstack([own.intervals()[:, :, :3], relative.values]))
    tests = np.c_[gaps[:, 4], q_values(gaps[:, 4])].tolist()
    for (k, i), (g, group) in product(enumerate(asked[tested]), enumerate(study.design.groups)):
        values = *numbers[k][g], int(study.uses.tallies[i, g, USES]), *tests[k]
        rows.append(GroupPosition(study.vocabulary.words[i], group.name, *values))
    means = {mean.group: mean.position for mean in usual.groups}
    return {"words": tuple(rows), "baseline": means, "baseline_test": usual, "_differences": gaps}


def _gap(study: Study, found: Estimates) -> Gap:
    numbers = _optional(found.intervals()[0, :, :3])
    means = (GroupMean(group.name, *numbers[g]) for g, group in enumerate(study.design.groups))
    return Gap(tuple(means), *differences(found, study.design)[0].tolist())


def _optional(numbers: Array) -> Any:
    return np.where(np.isnan(numbers), None, numbers).tolist()  # type: ignore[call-overload]


def find_positions(study: Study, direction: Array, words: Array) -> tuple[Estimates, Estimates]:
    """Place each group's uses of some words, and of its average frequent word, as cosines.

    A trend adds a last column: the rise over the whole range of its number.
    """
    uses, design = study.uses, study.design
    window = wide_window(uses.index, study.vectors)
    anchors = np.flatnonzero((uses.counts > 0) & study.vectors.any(axis=1))[:_ANCHORS]
    (features,) = uses.each(anchors, window, pooled, _ANCHOR_USES)
    with blas_threads(1):
        positions = unit_rows(study.vectors[anchors]) @ direction
        slopes, intercept = _regress(features, positions, uses.counts[anchors])

    def work(means: Means) -> Estimates:
        counted = uses.counted[means.words]
        found = Regression(means, design.periods, counted).estimates(slopes)
        found = found._replace(values=np.where(counted, found.values + intercept, np.nan))
        if not design.trend:
            return found
        rise = Regression(means, design, np.ones_like(counted)).estimates(slopes)
        return Estimates(*map(np.hstack, zip(found, rise, strict=True)))

    large = [group.clusters >= MIN_CLUSTERS for group in design.groups]
    typical = np.flatnonzero(uses.counted[:, large].all(axis=1) & (uses.counts > 0))[:_TYPICAL]
    if len(typical):
        most = _TYPICAL_USES * uses.max_uses // 10_000
        usual = Estimates(*uses.each(typical, window, work, most))
    if not len(typical) or not (whole := complete(usual, design)).any():
        raise EigenlexError(
            "The groups share no frequent word that can be placed, so they have no common scale."
            " Add text, join groups, or leave out a control."
        )
    return Estimates(*uses.each(words, window, work)), usual.summed(whole / whole.sum())


def _regress(features: Array, targets: Array, counts: Array) -> tuple[Array, float]:
    """Fit a ridge regression, in which a word counts by the uses that it was measured on."""
    weights = np.minimum(counts, _ANCHOR_USES) / _ANCHOR_USES
    centre, mean = (np.average(values, axis=0, weights=weights) for values in (features, targets))
    weighted = (features - centre) * weights[:, None]
    gram = inner(weighted, features - centre)
    gram += np.eye(len(gram)) * (0.01 * np.trace(gram) / len(gram) + 1e-12)
    slopes = np.linalg.solve(gram, weighted.T @ (targets - mean))
    return slopes.astype(np.float32), float(mean - centre @ slopes)


def complete(found: Estimates, design: Design) -> Array:
    """Say which words have every estimate that the design allows."""
    needed = [group.clusters >= MIN_CLUSTERS for group in design.groups] + [True] * design.trend
    return np.asarray(~np.isnan(found.values[:, needed]).any(axis=1))


def differences(found: Estimates, design: Design) -> Array:
    """Return a row (difference, low, high, p, p of any) for each; NaN if there is none.

    The difference is the last group less the first, of those with a value; or a trend's rise.
    """
    rows, known = np.arange(len(found.values)), ~np.isnan(found.values)
    if design.trend:
        return found.intervals()[:, -1][:, [0, 1, 2, 3, 3]]
    ends = known.shape[1] - 1 - known[:, ::-1].argmax(axis=1), known.argmax(axis=1)
    gaps = Estimates.less(*(found.take((rows, end)) for end in ends)).intervals()
    several = np.where(known.sum(axis=1) > 2, _any_difference(found, known), gaps[:, 3])
    return np.where(known.sum(axis=1, keepdims=True) > 1, np.c_[gaps, several], np.nan)


def _any_difference(found: Estimates, known: Array) -> Array:
    """Return the p-value of the F test of Brunner, Dette and Munk (1997), on weighted groups."""
    weights = known * reciprocal(found.expected.sum(axis=2))
    shares = (weights * reciprocal(weights.sum(axis=1, keepdims=True)))[:, :, None]
    both = np.dstack([np.where(known, found.values, 0), found.parts])
    both = (both - (shares * both).sum(axis=1, keepdims=True)) * np.sqrt(weights)[:, :, None]
    covariance = np.einsum("wgb,whb->wgh", both[:, :, 1:], both[:, :, 1:])
    total = np.einsum("wgg->w", covariance)
    factors = weights[:, :, None] * (1 - shares)
    below = satterthwaite(*((factors * column).sum(axis=1) for column in found[2:]))
    above = total**2 * reciprocal(np.square(covariance).sum(axis=(1, 2)))
    # Noise in the covariance hides degrees of freedom (Huynh and Feldt 1976).
    above = ((below + 1) * above - 2) / np.maximum(below - above, 1e-9)
    above = np.maximum(np.minimum(above, known.sum(axis=1) - 1), 1)
    p: Array = fdtrc(above, below, np.square(both[:, :, 0]).sum(axis=1) * reciprocal(total))
    return p
