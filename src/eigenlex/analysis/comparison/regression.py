"""Each word's mean uses, regressed on a design, with the part that every block has in the result.

The weights are those of a model with a random effect for each cluster and each cell. So a cluster
that lies in several groups is mostly compared with itself. They set only the power: all errors are
taken from how the blocks differ, each scaled for its leverage (Bell and McCaffrey 2002).
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import stdtr, stdtrit

from eigenlex.analysis.comparison.design import ALPHA, MIN_FREEDOM, Design, Term
from eigenlex.analysis.comparison.uses import Means
from eigenlex.arrays import Array, reciprocal

CLUSTER_SHARE, CELL_SHARE = 0.1, 0.05
"""How much of the variance of a use is taken to be its cluster's, and its cell's."""
_FIXED = 1e6
"""The variance of clusters that are a control, which leaves no comparison between them."""
_MOST_LEVERAGE = 0.95


class Scores(NamedTuple):
    """What each block adds to the effect on a word, were there none.

    A word has its own contrasts between the groups that use it, which are orthonormal once the
    controls are taken out.

    Attributes:
        values: The scores: (words, contrasts, blocks, dimensions).
        loadings: What an effect of each column of the predictor would add to them: (words,
            contrasts, blocks, columns).
        basis: The contrasts in those columns: (words, columns, contrasts).
        expected: Each block's variance, by the weights: (words, blocks).
        rest: The share of that which the controls leave.
        left: With `right`, the factors of the covariance that taking out the controls puts
            between blocks, less its sign: (words, blocks, any).
        right: The other factor.
        unit: The squared sum of the scores, if all groups lay one apart.
        mean: The word's mean use.
        length: The square of that, less what noise adds to it.
    """

    values: Array
    loadings: Array
    basis: Array
    expected: Array
    rest: Array
    left: Array
    right: Array
    unit: Array
    mean: Array
    length: Array

    def residual(self) -> Array:
        """Return the share of each block's variance that is left once the effect is fitted too."""
        fitted = np.square(times(self.loadings, self.basis)).sum(axis=(1, 3))
        return 1 - _leverage(fitted + self.expected * (1 - self.rest), self.expected)


class Estimates(NamedTuple):
    """Some numbers, and what their errors follow from. Sums of them are sums of all four.

    Attributes:
        values: The estimates, or NaN.
        parts: What each block adds to their error, along one more axis.
        expected: The variance of that, by the weights.
        kept: The same, less what the fit takes away.
    """

    values: Array
    parts: Array
    expected: Array
    kept: Array

    def take(self, places: Any) -> "Estimates":
        """Return some of them."""
        return Estimates(*(column[places] for column in self))

    def summed(self, factors: Array) -> "Estimates":
        """Return one row: the sum of factor × row."""
        used = factors != 0
        sums = (
            np.einsum("w,w...->...", factors[used] ** power, column[used])[None]
            for power, column in zip((1, 1, 2, 2), self, strict=True)
        )
        return Estimates(*sums)

    def less(self, other: "Estimates") -> "Estimates":
        """Subtract. The errors' parts go too, or they would still hold what was subtracted."""
        signs = (-1, -1, 1, 1)
        return Estimates(*(a + sign * b for a, b, sign in zip(self, other, signs, strict=True)))

    def intervals(self) -> Array:
        """Return (value, low, high, p) for each estimate, by Student's t."""
        error = np.sqrt(np.square(self.parts).sum(axis=-1)) + 1e-12
        degrees = satterthwaite(self.expected, self.kept)
        half = stdtrit(degrees, 1 - ALPHA / 2) * error
        p = 2 * stdtr(degrees, -np.abs(self.values) / error)
        return np.stack([self.values, self.values - half, self.values + half, p], axis=-1)


class Regression:
    """The weights of some words' rows. A group that does not count for a word has none."""

    def __init__(self, means: Means, design: Design, counted: Array) -> None:
        self.means, self.design, self.blocks = means, design, int(design.blocks[-1]) + 1
        counts = means.counts * np.take_along_axis(counted, design.labels[means.cells], 1)
        self._own = counts / (1 - CLUSTER_SHARE + CELL_SHARE * (counts - 1))
        firsts = np.diff(design.clusters[means.cells], prepend=-1, axis=1).ravel() != 0
        firsts[:: counts.shape[1]] = True
        self._runs = np.cumsum(firsts) - 1
        self._firsts = np.flatnonzero(firsts)
        variance = _FIXED if design.within else CLUSTER_SHARE
        totals = np.add.reduceat(self._own.ravel(), self._firsts)[self._runs].reshape(counts.shape)
        self._shared = self._own / (totals + 1 / variance)
        self.weights = self._own - self._shared * totals
        self.shares = self.weights * reciprocal(self.weights.sum(axis=1, keepdims=True))

    def columns(self, *terms: Term) -> Array:
        """Return some terms of the design: (words, rows, columns)."""
        return np.concatenate([term.table[term.codes[self.means.cells]] for term in terms], axis=2)

    def weighted(self, columns: Array) -> Array:
        """Multiply by the inverse of the rows' covariance."""
        if self.design.cluster_count == len(self.design.clusters):
            alone: Array = self.weights[:, :, None] * columns
            return alone
        own: Array = self._own[:, :, None] * columns
        sums = np.add.reduceat(own.reshape(-1, own.shape[2]), self._firsts)[self._runs]
        own -= self._shared[:, :, None] * sums.reshape(own.shape)
        return own

    def by_block(self, factors: Array, *values: Array) -> list[Array]:
        """Sum factor × value over each block's rows: (words, factors, blocks, values)."""
        words, _, count = factors.shape
        lines = np.arange(words * count).reshape(words, 1, count) * self.blocks
        lines = lines + self.design.blocks[self.means.cells][:, :, None]
        cells = (factors.ravel(), lines.ravel(), np.arange(0, factors.size + 1, count))
        summing = csc_array(cells, shape=(words * count * self.blocks, factors.size // count))
        sums = (summing.astype(v.dtype, copy=False) @ v.reshape(-1, v.shape[2]) for v in values)
        return [part.reshape(words, count, self.blocks, -1) for part in sums]

    def scores(self) -> Scores:
        """Take the controls out of the predictor and the uses, and multiply what is left."""
        held, tested = self.columns(*self.design.nuisance), self.columns(self.design.predictor)
        vectors, weighted = self.means.vectors, self.weighted(held).swapaxes(1, 2)
        inverse = _inverse(weighted @ held)
        centred = tested - self.shares[:, None] @ tested
        spread = (self.shares[:, None] @ centred**2).sum(axis=(1, 2))
        least = 0.01 * spread / tested.shape[2] + 1e-12
        fitting = inverse @ weighted
        tested -= held @ (fitting @ tested)
        factors = self.weighted(tested)
        information = factors.swapaxes(1, 2) @ tested
        sizes, axes = np.linalg.eigh(information)
        sizes = np.where(sizes > least[:, None], sizes, 0)
        rank = np.count_nonzero(sizes, axis=1).max(initial=1)
        basis = (axes * np.sqrt(reciprocal(sizes))[:, None])[:, :, -rank:]
        values, loadings, left = self.by_block(factors @ basis, vectors, tested, held)
        values -= times(left, fitting.astype(np.float32) @ vectors)
        left, right = (
            side.swapaxes(1, 2).reshape(len(side), self.blocks, -1)
            for side in (left, times(left, inverse))
        )
        expected = np.einsum("wkbc,wck->wb", loadings, basis).clip(0)
        rest = 1 - _leverage((left * right).sum(axis=2), expected)
        unit = (np.trace(information, axis1=1, axis2=2) + information.sum(axis=(1, 2))) / 2
        if self.design.trend:  # Two standard deviations, as between two equal groups.
            unit *= reciprocal(4 * spread)
        mean, squares = (self.shares[:, None].astype(np.float32) @ vectors)[:, 0], self.shares**2
        noise = (squares * np.einsum("wrd,wrd->wr", vectors, vectors)).sum(axis=1)
        length = (np.square(mean).sum(axis=1) - noise) * reciprocal(1 - squares.sum(axis=1))
        return Scores(values, loadings, basis, expected, rest, left, right, unit, mean, length)

    def estimates(self, slopes: Array) -> Estimates:
        """Return each group's mean use along a direction, or for a trend the rise of that."""
        columns, inverse, contrasts = self._full()
        values = (self.means.vectors @ slopes)[:, :, None].astype(float)
        weighted = self.weighted(columns)
        effects = inverse @ (weighted.swapaxes(1, 2) @ values)
        solved = inverse @ contrasts.swapaxes(1, 2)
        parts, cross = self.by_block(weighted @ solved, values - columns @ effects, columns)
        expected = (cross * solved.swapaxes(1, 2)[:, :, None]).sum(axis=3).clip(0)
        rest = 1 - _leverage(((cross @ inverse[:, None]) * cross).sum(axis=3), expected)
        found = (contrasts @ effects)[:, :, 0]
        # The inverse's ridge gives a vast variance to what a word's rows cannot tell.
        variances = (contrasts * solved.swapaxes(1, 2)).sum(axis=2)
        told = variances < 1.01 * expected.sum(axis=2)
        told &= freedom(expected, rest) >= (MIN_FREEDOM if self.design.trend else 2) - 0.5
        parts = parts[..., 0] / np.sqrt(rest)
        return Estimates(np.where(told, found, np.nan), parts, expected, expected * rest)

    def group_means(self) -> Array:
        """Return each group's mean use, with the controls at the word's own mean."""
        columns, inverse, contrasts = self._full()
        factors = contrasts @ inverse @ self.weighted(columns).swapaxes(1, 2)
        means: Array = factors.astype(np.float32) @ self.means.vectors
        return means

    def _full(self) -> tuple[Array, Array, Array]:
        """Return all columns, the inverse of their products, and the sums that are asked for."""
        columns = self.columns(self.design.predictor, *self.design.nuisance)
        inverse = _inverse(self.weighted(columns).swapaxes(1, 2) @ columns)
        if self.design.trend:
            return columns, inverse, np.tile(np.eye(1, columns.shape[2]), (len(columns), 1, 1))
        levels = self.design.predictor.table
        contrasts = np.repeat(self.shares[:, None] @ columns, len(levels), axis=1)
        contrasts[:, :, : levels.shape[1]] = levels
        return columns, inverse, contrasts


def times(blocks: Array, matrices: Array) -> Array:
    """Multiply each word's (contrasts, blocks, columns) by its own matrix."""
    flat = blocks.reshape(len(blocks), -1, blocks.shape[3]).astype(matrices.dtype, copy=False)
    product: Array = flat * matrices if flat.shape[2] == 1 else flat @ matrices
    return product.reshape(*blocks.shape[:3], -1)


def _leverage(fitted: Array, expected: Array) -> Array:
    """Return the share of each block's variance that the fit takes away."""
    shares: Array = (fitted * reciprocal(expected)).clip(0, _MOST_LEVERAGE)
    return shares


def freedom(expected: Array, rest: Array) -> Array:
    """Count the blocks that bear on an estimate, less those that the fit uses up."""
    counts: Array = (rest * (expected > 1e-4 * expected.max(axis=-1, keepdims=True))).sum(axis=-1)
    return counts


def satterthwaite(expected: Array, kept: Array) -> Array:
    """Return the degrees of freedom of a variance, which are fewer where a few blocks decide it."""
    squares = reciprocal(np.square(expected).sum(axis=-1))
    degrees: Array = np.maximum(expected.sum(axis=-1) * kept.sum(axis=-1) * squares, 1)
    return degrees


def _inverse(products: Array) -> Array:
    """Invert with a trace of a ridge, since a word may lack some level of a control."""
    return np.linalg.inv(products + (1e-9 * products + 1e-20) * np.eye(products.shape[1]))
