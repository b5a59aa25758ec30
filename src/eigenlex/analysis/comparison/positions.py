"""How far each group's uses of a word lean along one direction, and tests of the difference.

Vectors trained for each group apart are noisier where the group has less text, which shrinks their
cosines and so passes for a difference. Here one space gives the direction. A regression over the
frequent words then tells a word's position from its mean use (as in Khodak and others 2018). It is
linear, so a group's position is a plain mean over clusters, with no bias by the amount of text.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from eigenlex.analysis.comparison.design import MIN_CLUSTERS, Design
from eigenlex.analysis.comparison.flips import ALPHA
from eigenlex.analysis.comparison.regression import Estimates, Regression, satterthwaite
from eigenlex.analysis.comparison.study import Study
from eigenlex.analysis.comparison.uses import Means, pooled
from eigenlex.analysis.comparison.windows import wide_window
from eigenlex.arrays import Array, reciprocal, unit_rows
from eigenlex.errors import EigenlexError
from eigenlex.runtime.threads import blas_threads, inner

_ANCHORS, _ANCHOR_USES = 10_000, 200
_TYPICAL, _TYPICAL_USES = 1000, 1000


class Positions(NamedTuple):
    """Rows of `Estimates`, with a column for each group.

    A trend adds a last column: the rise over the whole range of its number.
    """

    words: Estimates
    baseline: Estimates


def find_positions(study: Study, direction: Array, words: Array) -> Positions:
    """Place each group's uses of some words, and of its average frequent word, as cosines."""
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
        if design.kind != "trend":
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
    return Positions(Estimates(*uses.each(words, window, work)), summed(usual, whole / whole.sum()))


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
    needed = [group.clusters >= MIN_CLUSTERS for group in design.groups]
    needed += [True] * (design.kind == "trend")
    return np.asarray(~np.isnan(found.values[:, needed]).any(axis=1))


def summed(found: Estimates, factors: Array) -> Estimates:
    """Return one row: the sum of factor × row."""
    used = factors != 0
    sums = (
        np.einsum("w,w...->...", factors[used] ** power, column[used])[None]
        for power, column in zip((1, 1, 2, 2), found, strict=True)
    )
    return Estimates(*sums)


def less(one: Estimates, other: Estimates) -> Estimates:
    """Subtract. The errors' parts go too, or they would still hold what was subtracted."""
    signs = (-1, -1, 1, 1)
    return Estimates(*(a + sign * b for a, b, sign in zip(one, other, signs, strict=True)))


def intervals(found: Estimates) -> Array:
    """Return (value, low, high, p) for each estimate, by Student's t."""
    error = np.sqrt(np.square(found.parts).sum(axis=-1)) + 1e-12
    freedom = satterthwaite(found.expected, found.kept)
    half, p = stdtrit(freedom, 1 - ALPHA / 2) * error, stdtr(freedom, -np.abs(found.values) / error)
    return np.stack([found.values, found.values - half, found.values + half, 2 * p], axis=-1)


def differences(found: Estimates, design: Design) -> Array:
    """Return a row (difference, low, high, p, p of any) for each; NaN if there is none.

    The difference is the last group less the first, of those with a value; or a trend's rise.
    """
    rows, known = np.arange(len(found.values)), ~np.isnan(found.values)
    if design.kind == "trend":
        return intervals(found)[:, -1][:, [0, 1, 2, 3, 3]]
    ends = known.shape[1] - 1 - known[:, ::-1].argmax(axis=1), known.argmax(axis=1)
    gaps = intervals(less(*(Estimates(*(column[rows, end] for column in found)) for end in ends)))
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
