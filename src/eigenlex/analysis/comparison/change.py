"""How far apart the groups' uses of a word lie, beyond the drift of the whole style.

When a style changes, all words' mean uses move: by one shift, and by more that follows from the
mean use itself, as when filler shortens them all. A ridge regression over the frequent words finds
that drift. It is taken out of every block's score, and not only out of their sum, since the errors
would otherwise still hold the style, and no test would reach its level.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from eigenlex.analysis.comparison.design import MIN_CLUSTERS, Design
from eigenlex.analysis.comparison.flips import EXCEEDANCES, Distances, measure, settle
from eigenlex.analysis.comparison.regression import Regression, Scores, times
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.uses import CLUSTERS, Means
from eigenlex.arrays import Array, reciprocal
from eigenlex.runtime.threads import blas_threads

_ANCHORS, _ANCHOR_COLUMNS, _ANCHOR_USES = 2000, 8000, 500
_RIDGE, _SPREAD, _OUTLIER = 60, 0.02, 4
"""The ridge weighs as so many words. True changes add this variance to all words' effects, so that
no few words decide the drift; one that lies so many times the median from it is set aside."""
_SHORTEST = 0.02


class Drift(NamedTuple):
    """The effect that a word's mean use foretells. Each table has a last row for the constant.

    Attributes:
        centre: The mean use of the average frequent word.
        effects: By dimension of the mean use: (dimensions + 1, columns, dimensions).
        parts: What each block adds to their error: (dimensions + 1, columns, blocks, dimensions).
        style: The constant's parts, each scaled for its leverage as in a jackknife.
        length: The squared length of a typical word's mean use.
        word: The word that most clusters use.
    """

    centre: Array
    effects: Array
    parts: Array
    style: Array
    length: float
    word: int

    def of(self, means: Array, table: Array) -> Array:
        """Return the `effects` or the `parts` for words with these mean uses."""
        return np.tensordot(_features(means - self.centre), table, 1)

    def removed(self, scores: Scores) -> Scores:
        """Return the scores of what lies beyond the drift."""
        values = scores.values - times(scores.loadings, self.of(scores.mean, self.effects))
        parts = self.of(scores.mean, self.parts).reshape(*scores.basis.shape[:2], 1, -1)
        whole = scores.loadings.sum(axis=2, keepdims=True)
        values -= times(whole, parts[:, :, 0]).reshape(values.shape)
        return scores._replace(values=values)


class Changes:
    """Measures words under one design. Its results have a row (change, low, high, p) for each.

    `counted` says for each word and group whether it takes part. In a trend all do, or none.
    """

    def __init__(self, study: Study, design: Design) -> None:
        self.uses, self.window, self.seed = study.uses, study.window, study.seed
        self.design, self.counted = design, study.uses.counted
        if design.trend:
            enough = self.uses.tallies[:, :, CLUSTERS].sum(axis=1) >= 2 * MIN_CLUSTERS
            self.counted = np.broadcast_to(enough[:, None], self.counted.shape)
        self.drift = self._find_drift()

    def _find_drift(self) -> Drift:
        """Find it from the frequent words that every group uses; none if there are none."""
        columns = self.design.predictor.table.shape[1]
        words = np.argsort(-self.counted.sum(axis=1), kind="stable")
        words = words[: min(_ANCHORS, _ANCHOR_COLUMNS // columns)]
        most = _ANCHOR_USES * self.uses.max_uses // 10_000
        effects, parts, rests, weights, means, lengths = self.uses.each(
            words, self.window, self._effects, most
        )
        flat, usable = effects.reshape(len(words), -1), weights > 0
        with blas_threads(1):
            centre, solver = _ridge(means, weights)
            if usable.any():
                misses = np.square(flat - _features(means - centre) @ (solver @ flat)).sum(axis=1)
                weights *= misses * weights <= _OUTLIER * np.median((misses * weights)[usable])
                centre, solver = _ridge(means, weights)
            tables = [np.tensordot(solver, table, 1) for table in (effects, parts)]
        style = np.einsum("wb,wcbd->cbd", solver[-1][:, None] / rests.astype("f"), parts)
        length = max(float(np.median(lengths)), _SHORTEST)
        return Drift(centre, tables[0], tables[1], style, length, int(words[weights.argmax()]))

    def of_words(self, words: Array) -> Array:
        """Test words; one that the design leaves too few clusters has NaN."""
        lengths = np.zeros(len(words))

        def run(places: Array, enough: int, limit: int) -> Distances:
            work = partial(self._distances, enough=enough, limit=limit)
            lengths[places], *found = self.uses.each(words[places], self.window, work)
            return Distances(*found)

        found, p = settle(run, len(words))
        return np.column_stack([self._scaled(found, lengths), p])

    def of_style(self) -> Array:
        """Test the drift of the average word, with the blocks weighted as for the commonest."""
        drift, word = self.drift, np.array([self.drift.word])
        means = self.uses.means(word, self.window, self.uses.max_uses)
        with blas_threads(1):
            scores = Regression(means, self.design, self.counted[word]).scores()
            parts = drift.style * scores.residual()[0, :, None].astype("f")
            values = np.tensordot(scores.loadings.sum(axis=2), parts, 1).astype("f")
            values += times(scores.loadings, (drift.effects[-1] - parts.sum(axis=1))[None])
            found = measure(scores._replace(values=values), self.seed, 500, 19_999)
        return np.append(self._scaled(found, 0), (found.matched + 1) / (found.tried + 1))

    def courses(self, words: Array) -> Array:
        """Return each word's change in each group from its first: (words, groups, 3)."""
        groups = np.arange(len(self.design.groups))

        def work(means: Means) -> tuple[Array]:
            counted = self.counted[means.words]
            courses, firsts = np.full((*counted.shape, 3), np.nan), counted.argmax(axis=1)
            courses[range(len(firsts)), firsts] = 0
            for g in groups:
                if (rows := counted[:, g] & (firsts < g)).any():
                    pair = (groups == g) | (groups == firsts[rows, None])
                    own = Means(*(column[rows] for column in means))
                    lengths, *found = self._distances(own, EXCEEDANCES, 399, pair)
                    courses[rows, g] = self._scaled(Distances(*found), lengths)
            return (courses,)

        return self.uses.each(words, self.window, work)[0]

    def group_means(self, words: Array) -> Array:
        """Return each group's mean use, less the drift: (words, groups, dimensions)."""
        predictor, drift = self.design.predictor, self.drift

        def work(means: Means) -> tuple[Array]:
            fit = Regression(means, self.design, self.counted[means.words])
            levels = predictor.table - fit.shares[:, None] @ fit.columns(predictor)
            mean = (fit.shares[:, None].astype(np.float32) @ means.vectors)[:, 0]
            return (fit.group_means() - levels @ drift.of(mean, drift.effects),)

        return self.uses.each(words, self.window, work)[0].astype(np.float32)

    def _distances(
        self, means: Means, enough: int, limit: int, counted: Array | None = None
    ) -> tuple[Array, ...]:
        """Return the squared length of some words' mean uses, and then their `Distances`."""
        counted = self.counted[means.words] if counted is None else counted
        scores = self.drift.removed(Regression(means, self.design, counted).scores())
        return scores.length, *measure(scores, self.seed, enough, limit)

    def _scaled(self, found: Distances, lengths: Array | float) -> Array:
        """Turn squared distances into one minus the cosine between means of equal length.

        A word such as "the" has a mean of almost no length, which anything would turn right round.
        So `lengths` count as at least a typical word's.
        """
        lengths = np.maximum(lengths, self.drift.length)
        return np.column_stack([end / (2 * lengths + np.abs(end) / 2) for end in found[:3]])

    def _effects(self, means: Means) -> tuple[Array, ...]:
        scores = Regression(means, self.design, self.counted[means.words]).scores()
        basis = scores.basis.astype(np.float32)
        effects = basis @ scores.values.sum(axis=2)
        rest = scores.values - times(scores.loadings, effects)
        parts = times(basis[:, :, None], rest.reshape(*rest.shape[:2], -1))
        variances = np.square(basis).sum(axis=1)
        whole = np.count_nonzero(variances, axis=1) == basis.shape[1]
        weights = whole / (variances.mean(axis=1) + _SPREAD)
        parts = parts.reshape(*basis.shape[:2], *rest.shape[2:])
        return effects, parts, scores.residual(), weights, scores.mean, scores.length


def _features(offsets: Array) -> Array:
    return np.pad(offsets, ((0, 0), (0, 1)), constant_values=1)


def _ridge(means: Array, weights: Array) -> tuple[Array, Array]:
    """Return the centre of the means, and the matrix that takes words' effects to the drift's."""
    shares = weights * reciprocal(weights.sum(keepdims=True))
    centre = (shares @ means).astype(np.float32)
    features = _features(means - centre)
    products = (features.T * shares) @ features
    ridge = _RIDGE * np.square(shares).sum() * np.diag(products)[:-1].mean()
    products += np.diag(np.append(np.full(len(centre), ridge), 0) + 1e-12)
    return centre, np.linalg.solve(products, features.T * shares).astype(np.float32)
