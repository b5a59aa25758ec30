"""How far apart the groups' mean uses of a word lie, with an interval over clusters.

With m the mean use in each group, the change is Σ|m_g - m_h|² / Σ(|m_g|² + |m_h|²) over all pairs
of groups: one minus the cosine, where the means are equally long. Noise lengthens a mean, so rare
words would always seem to change. Each |m|² therefore leaves out the product of every cluster with
itself, which makes both sums unbiased. A word such as "the" has a mean of almost no length, which
any drift would turn right round. So the means count as at least as long as a typical word's.
"""

import numpy as np

from eigenlex.analysis.comparison.means import Means
from eigenlex.arrays import Array
from eigenlex.model.search.intervals import LEVEL
from eigenlex.runtime.jit import kernel

MIN_CLUSTERS = 4
"""A group counts for a word if this many of its clusters use it. Three against three can be split
in only ten ways, so no p-value could be under 0.1."""
HIGHEST = 2.0


def measure_change(means: Means, labels: Array, typical: float) -> Array:
    """Return a row (change, low, high) for each word, or NaN where fewer than two groups count.

    `labels` has each cluster's group, or -1, and `typical` is the least |m|² that counts. The
    interval comes from the jackknife, by Fieller's formula for a ratio.
    """
    from scipy.special import stdtrit

    sums = _jackknife(means.starts, labels[means.clusters], means.weights, means.vectors)
    apart, length, apart_variance, covariance, length_variance, freedom, terms = sums.T
    t, least = stdtrit(np.maximum(freedom, 1), (1 + LEVEL) / 2), terms * typical
    change = np.clip(apart / np.maximum(length, least), -HIGHEST, HIGHEST)
    low, high = ((apart + sign * t * np.sqrt(apart_variance)) / least for sign in (-1, 1))
    # The change is the nearer to zero of two ratios, and so is each end of its interval.
    a = length**2 - t**2 * length_variance
    b, c = apart * length - t**2 * covariance, apart**2 - t**2 * apart_variance
    half, bounded = np.sqrt(np.maximum(b**2 - a * c, 0)), (a > 0) & (length > 0)
    a = np.where(bounded, a, 1)
    longest = np.maximum(length + t * np.sqrt(length_variance), least)
    low = np.where(bounded, _nearer_zero(low, (b - half) / a), low * least / longest)
    high = np.where(bounded, _nearer_zero(high, (b + half) / a), high)
    ends = low.clip(-HIGHEST, change), high.clip(np.maximum(change, 0), HIGHEST)
    return np.column_stack([change, *ends])


def _nearer_zero(one: Array, other: Array) -> Array:
    return np.where(np.abs(one) < np.abs(other), one, other)


@kernel
def _jackknife(starts: Array, labels: Array, weights: Array, vectors: Array) -> Array:
    """Return each word's two sums, their covariances, degrees of freedom, and terms |m|²."""
    out = np.full((len(starts) - 1, 7), np.nan)
    for k in range(len(out)):
        rows = slice(starts[k], starts[k + 1])
        if starts[k + 1] > starts[k] and labels[rows].max() > 0:
            _one_word(labels[rows], weights[rows], vectors[rows], out[k])
    return out


@kernel
def _one_word(labels: Array, weights: Array, vectors: Array, out: Array) -> None:
    groups, dim = labels.max() + 1, vectors.shape[1]
    sizes, totals, squares = np.zeros(groups), np.zeros(groups), np.zeros(groups)
    sums, selves, own = np.zeros((groups, dim)), np.zeros(groups), np.zeros(len(labels))
    for u in np.flatnonzero(labels >= 0):
        g, weight, square = labels[u], weights[u], np.float32(0)
        for j in range(dim):
            sums[g, j] += weight * vectors[u, j]
            square += vectors[u, j] * vectors[u, j]
        own[u] = weight * weight * square
        sizes[g] += 1
        totals[g] += weight
        squares[g] += weight * weight
        selves[g] += own[u]
    counted = np.flatnonzero(sizes >= MIN_CLUSTERS)
    if len(counted) < 2:
        return
    pairs, everyone = len(counted) - 1, np.zeros(dim)
    for g in counted:
        everyone += sums[g] / totals[g]
    out[:] = 0
    spread = 0.0
    for g in counted:
        total, others = totals[g], everyone - sums[g] / totals[g]
        within, across = (sums[g] * sums[g]).sum() - selves[g], (sums[g] * others).sum()
        length = pairs * within / (total**2 - squares[g])
        out[0] += length - across / total
        out[1] += length
        members = np.flatnonzero(labels == g)
        aparts, lengths = np.empty(len(members)), np.empty(len(members))
        for i, u in enumerate(members):
            inside, outside, rest = 0.0, 0.0, total - weights[u]
            for j in range(dim):
                inside += vectors[u, j] * sums[g, j]
                outside += vectors[u, j] * others[j]
            left = within - 2 * (weights[u] * inside - own[u])
            lengths[i] = pairs * left / (rest**2 - squares[g] + weights[u] ** 2)
            aparts[i] = lengths[i] - 2 * (across - weights[u] * outside) / rest
        aparts -= aparts.mean()
        lengths -= lengths.mean()
        scale = 1 - 1 / len(members)
        variance = scale * (aparts * aparts).sum()
        out[2] += variance
        out[3] += scale * (aparts * lengths).sum()
        out[4] += scale * (lengths * lengths).sum()
        spread += variance**2 / (len(members) - 1)
    out[5] = out[2] ** 2 / (spread + 1e-300)  # Welch and Satterthwaite.
    out[6] = pairs * len(counted)
