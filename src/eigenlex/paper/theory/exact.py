"""Spectra of Kronecker products and sums, from their factors alone.

Nothing here grows with the number of words, except the eigenvectors themselves.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from eigenlex.arrays import Array

_MAX_SUMS = 1 << 20
_TIE = 1e-12


@dataclass(frozen=True)
class Mode:
    """An eigenvalue, with the attributes (from 0) that its eigenvector carries.

    `band` is 0 for the constant mode, 1 for an attribute's own, 2 for a pair's, and so on. It is
    None for the null space of the PMI.
    """

    eigenvalue: float
    band: int | None
    attributes: tuple[int, ...] = ()


def factor_eigenpairs(factors: Array) -> tuple[Array, Array]:
    """Return each factor's eigenvalues, falling and never negative, and its eigenvectors."""
    values, vectors = np.linalg.eigh(factors)
    values, vectors = np.maximum(values[:, ::-1], 0), vectors[:, :, ::-1]
    return values, vectors * np.where(vectors[:, :1] < 0, -1, 1)


def product_top(values: Array, top: int) -> tuple[Array, Array]:
    """Return the largest products of one value from each row, and which values they take.

    A product among the largest extends one that was among the largest a row earlier.
    """
    products, steps = np.ones(1), []
    for row in values:
        extended = np.outer(row, products).ravel()
        kept = np.argsort(-extended, kind="stable")[:top]
        steps.append((kept.astype(np.int32), len(products)))
        products = extended[kept]
    choices = np.empty((len(products), len(values)), np.int8)
    places: Array = np.arange(len(products))
    for k, (sources, width) in reversed(list(enumerate(steps))):
        choices[:, k], places = np.divmod(sources[places], width)
    return products, choices


def product_vectors(vectors: Array, choices: Array) -> Array:
    """Return, as columns, the Kronecker products of the chosen eigenvectors of the factors."""
    columns = (factor[:, chosen] for factor, chosen in zip(vectors, choices.T, strict=True))
    return reduce(lambda left, right: (left[:, None] * right).reshape(-1, len(choices)), columns)


def product_ranks(values: Array, ratios: Array) -> Array:
    """Count the products that are at least each ratio times the largest; inf if too many.

    This is a knapsack count over the logarithms, done by meeting in the middle.
    """
    with np.errstate(divide="ignore"):
        costs, budgets = np.log(values[:, :1]) - np.log(values), _TIE - np.log(ratios)
    reach, halves = budgets[np.isfinite(budgets)].max(initial=0), []
    for half in (costs[::2], costs[1::2]):
        sums = np.zeros(1)
        for row in half[np.argsort(half[:, 1])]:
            sums = np.concatenate([sums, *(cost + sums[sums <= reach - cost] for cost in row[1:])])
            if len(sums) > _MAX_SUMS:
                reach = min(reach, np.partition(sums, _MAX_SUMS)[_MAX_SUMS] - _TIE)
                sums = sums[sums <= reach]
        halves.append(np.sort(sums))

    def count(budget: float) -> float:
        second = halves[1][: np.searchsorted(halves[1], budget, "right")]
        return float(np.searchsorted(halves[0], budget - second[::-1], "right").sum())

    return np.array([count(budget) if budget <= reach else np.inf for budget in budgets])


def contrasts(levels: int) -> Array:
    """Return orthogonal columns of mean square 1 over the levels; the first is constant."""
    columns = np.array([[1, 1, 1], [1, -1, 1], [1, 0, -2]], float)[:levels, :levels]
    scaled: Array = columns / np.sqrt((columns**2).mean(axis=0))
    return scaled


def sum_core(terms: Array) -> Array:
    """Return C such that the Kronecker sum of the terms is B·C·Bᵀ, with BᵀB = n·I.

    B holds a constant and each attribute's contrasts. For two levels C is [[δ, ηᵀ], [η, diag γ]].
    """
    from scipy.linalg import block_diag

    levels = terms.shape[1]
    parts = contrasts(levels).T @ terms @ contrasts(levels) / levels**2
    core: Array = block_diag(parts[:, 0, 0].sum(), *parts[:, 1:, 1:])
    core[0, 1:] = core[1:, 0] = parts[:, 0, 1:].ravel()
    return core


def core_modes(core: Array, attributes: int, words: int, top: int) -> list[Mode]:
    """Return the leading modes of B·C·Bᵀ, with the zeros of its null space in their place.

    The columns of B can mix. Each mode is named for one of them, in the best one-to-one match.
    """
    from scipy.optimize import linear_sum_assignment

    values, vectors = np.linalg.eigh(core)
    values[np.abs(values) < 1e-15 * np.abs(values).max()] = 0
    shares = vectors.T**2
    shares[values > 0, 0] = -len(core)  # The constant mode is never a positive one.
    columns = linear_sum_assignment(shares, maximize=True)[1]
    each = (len(core) - 1) // attributes
    modes = [
        Mode(words * float(value), *((1, (int(column - 1) // each,)) if column else (0, ())))
        for value, column in zip(values[::-1], columns[::-1], strict=True)
    ]
    positive = int((values > 0).sum())
    nulls = [Mode(0.0, None)] * min(top, words - len(modes))
    return [*modes[:positive], *nulls, *modes[positive:]][:top]
