"""The binary, correlated and ternary models of Korchinski, Karkada, Bahri and Wyart (2025).

Where the attributes are independent, M is a Kronecker product and log M a sum. The spectrum then
comes from the factors alone: only the eigenvectors grow with the number of words.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import DenseTarget, Target
from eigenlex.paper.theory.base import as_numbers, is_logarithm, one_each, require_each
from eigenlex.paper.theory.grid import MAX_ATTRIBUTES, GridModel, Mode
from eigenlex.text.vocabulary import Vocabulary

_MAX_CELLS, _MAX_SUMS = 1 << 28, 1 << 20
_TIE = 1e-12
_DOUBLE = np.dtype(np.float64)
_MAX_WORDS = 1 << 12
_MAX_SWEEPS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class KroneckerTarget:
    """T(i, j) = Π F_k(i_k, j_k), or the sum if `additive`; the first attribute varies slowest.

    A product with a vector costs n·d for n words and d attributes, where the matrix would cost n².
    """

    vocabulary: Vocabulary
    factors: Sequence[Array]
    additive: bool = False
    weights: Array | None = None
    dtype: np.dtype[Any] = _DOUBLE

    def __repr__(self) -> str:
        return f"KroneckerTarget({self.size:,} words, {len(self.factors)} attributes)"

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.vocabulary)

    def matmat(self, block: Array) -> Array:
        """Return the matrix times a block."""
        block = np.ascontiguousarray(block, np.float64)
        out, before = np.zeros_like(block) if self.additive else block, 1
        for factor in self.factors:
            if self.additive:
                shape = (before, len(factor), -1, block.shape[1])
                out.reshape(shape)[:] += (factor @ block.reshape(shape).sum(axis=(0, 2)))[:, None]
            else:
                out = factor @ out.reshape(before, len(factor), -1)
            before *= len(factor)
        return out.reshape(block.shape)

    def rows(self, ids: Array) -> Array:
        """Return some dense rows."""
        join = np.add if self.additive else np.multiply
        digits = np.unravel_index(np.asarray(ids, np.int64), [len(f) for f in self.factors])
        out = np.full((len(ids), 1), float(join.identity))
        for factor, digit in zip(self.factors[::-1], digits[::-1], strict=True):
            width = len(factor) * out.shape[1]
            out = join(factor[digit][:, :, None], out[:, None, :]).reshape(len(ids), width)
        return out

    def project(self, basis: Array, out: Array) -> None:
        """Do nothing: every word is in the core."""


class ProductModel(GridModel):
    """The closed forms that follow from having one factor for each attribute."""

    @abstractmethod
    def factors(self, *, logarithm: bool = False) -> Array:
        """Return each attribute's factor of M, or its term of the PMI."""

    def spectrum(self, target: str, dim: int) -> Spectrum:
        """Return the leading eigenpairs without a solver; for the PMI, none of its null space."""
        from scipy.linalg import khatri_rao

        operator, logarithm = self.target(target), is_logarithm(target)
        require_whole("--dim", dim, 1, min(self.size, _MAX_CELLS // self.size))
        if logarithm:
            values, vectors = self._pmi_pairs(dim)
        else:
            each, axes = factor_eigenpairs(self.factors())
            values, choices = product_top(each, dim)
            vectors = reduce(khatri_rao, np.take_along_axis(axes, choices.T[:, None], axis=2))
        residuals = np.linalg.norm(operator.matmat(vectors) - vectors * values, axis=0)
        return Spectrum(operator, values, vectors, residuals)

    def thresholds(self, target: str = "pmi") -> Array:
        """Return the dimension from which the analogy of attributes j and k is available.

        That is when the modes of both are kept, however ties fall; the diagonal is for one alone.
        An entry is inf for an attribute of no strength, or past a million or more modes.
        """
        if is_logarithm(target):
            modes = self.modes(target, top=min(self.size, self.attributes * len(self.LEVELS)))
            values = np.array([mode.eigenvalue for mode in modes])
            ranks = np.full(self.attributes, np.inf)
            for mode in modes:
                if mode.attributes and mode.eigenvalue > 0:
                    ranks[mode.attributes] = (values >= mode.eigenvalue * (1 - 1e-12)).sum()
        else:
            values = factor_eigenpairs(self.factors())[0]
            ratios = [row[row > 1e-15][-1] / row[0] if row[1] > 1e-15 else 0 for row in values]
            ranks = product_ranks(values, np.array(ratios))
        return np.asarray(np.maximum.outer(ranks, ranks))

    def ratio_gap(self, a: Array, b: Array, c: Array, d: Array) -> float:
        """Return how far four words, given as attribute values, are from the ratio condition.

        The condition is P(x|b)/P(x|a) = P(x|d)/P(x|c) for every context x. The gap is the largest
        absolute logarithm of the one side over the other, and is 0 when d = b - a + c.
        """
        words = [np.asarray(word) for word in (a, b, c, d)]
        if any(w.shape != (self.attributes,) or not np.isin(w, self.LEVELS).all() for w in words):
            raise EigenlexError(f"Each word needs {self.attributes} values from {self.LEVELS}.")
        levels = (np.array(words)[..., None] == self.LEVELS).argmax(axis=2)
        rows = self.factors(logarithm=True)[np.arange(self.attributes), levels]
        gaps = (rows[1] - rows[0]) - (rows[3] - rows[2])
        return float(max(gaps.max(axis=1).sum(), -gaps.min(axis=1).sum()))

    def _target(self, *, logarithm: bool) -> Target:
        factors = list(self.factors(logarithm=logarithm))
        return KroneckerTarget(self.vocabulary, factors, additive=logarithm)

    def _modes(self, top: int, *, logarithm: bool) -> list[Mode]:
        factors = self.factors(logarithm=logarithm)
        if logarithm:
            return core_modes(sum_core(factors), self.attributes, self.size, top)
        values, choices = product_top(factor_eigenpairs(factors)[0], top)
        carried = (tuple(np.flatnonzero(row).tolist()) for row in choices)
        return [Mode(v, len(k), k) for v, k in zip(values.tolist(), carried, strict=True)]

    def _pmi_pairs(self, dim: int) -> tuple[Array, Array]:
        values, axes = np.linalg.eigh(sum_core(self.factors(logarithm=True)))
        positive = int((values > 1e-15 * np.abs(values).max()).sum())
        require_whole("--dim, which counts positive eigenvalues of the PMI,", dim, 1, positive)
        levels = (self.values[..., None] == self.LEVELS).argmax(axis=2)
        basis = contrasts(len(self.LEVELS))[levels, 1:].reshape(self.size, -1)
        axes = axes[:, ::-1][:, :dim]
        return self.size * values[::-1][:dim], (axes[0] + basis @ axes[1:]) / np.sqrt(self.size)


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
    return np.asarray(columns / np.sqrt((columns**2).mean(axis=0)))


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


class Coefficients(NamedTuple):
    """PMI(i, j) = Σ δ + η·(α_i + α_j) + γ·α_i·α_j, summed over the attributes."""

    delta: Array
    eta: Array
    gamma: Array


@dataclass(frozen=True, eq=False, init=False)
class AttributeModel(ProductModel):
    """Words of d independent attributes, each +1 or -1.

    M = P(i, j) / (P(i) P(j)) is the Kronecker product of [[1 + s, 1 - qs], [1 - qs, 1 + q²s]]
    over the attributes, with q = p/(1 - p).

    Attributes:
        strengths: How much sharing each attribute draws two words together, s.
        incidences: The probability p, at most ½, that each attribute is +1; by default ½.
    """

    strengths: Array
    incidences: Array

    def __init__(
        self,
        strengths: ArrayLike,
        incidences: ArrayLike | None = None,
        *,
        words: Sequence[str] | None = None,
    ) -> None:
        s = as_numbers("strengths", strengths)
        p = one_each("incidences", [0.5] * len(s) if incidences is None else incidences, len(s))
        require_each("incidence", p, (p > 0) & (p <= 0.5), "it must be above 0 and at most 0.5")
        require_each("strength", s, s >= 0, "it must not be negative")
        rule = "it must be at most (1 - p)/p for the incidence p, or a probability is negative"
        require_each("strength", s, s * (p / (1 - p)) <= 1 + 1e-12, rule)
        vars(self).update(strengths=s, incidences=p)
        super().__init__(len(s), words=words)

    @classmethod
    def random(
        cls, attributes: int = 8, *, seed: int = 0, low: float = 0.2, high: float = 0.8
    ) -> "AttributeModel":
        """Return a model whose strengths are uniform between `low` and `high`."""
        require_whole("--attributes", attributes, 1, MAX_ATTRIBUTES)
        require_whole("--seed", seed, 0)
        return cls(np.random.default_rng(seed).uniform(low, high, attributes))

    @property
    def odds(self) -> Array:
        """The odds q = p/(1 - p) of each attribute."""
        return np.asarray(self.incidences / (1 - self.incidences))

    def factors(self, *, logarithm: bool = False) -> Array:
        """Return each attribute's factor of M, or its term of the PMI, of shape (d, 2, 2)."""
        s, q = self.strengths, self.odds
        across = np.maximum(-q * s, -1)
        excess: Array = np.array([[s, across], [across, q * q * s]]).transpose(2, 0, 1)
        if not logarithm:
            return 1 + excess
        rule = "the PMI needs it below (1 - p)/p for the incidence p, or it takes the log of 0"
        require_each("strength", s, q * s < 1 - 1e-15, rule)
        return np.log1p(excess)

    def _joints(self) -> list[Array]:
        shares = np.stack([self.incidences, 1 - self.incidences], axis=1)
        return list(self.factors() * shares[:, :, None] * shares[:, None, :])

    def coefficients(self) -> Coefficients:
        """Return each attribute's δ, η and γ."""
        terms = self.factors(logarithm=True)
        a, b, c = terms[:, 0, 0], terms[:, 0, 1], terms[:, 1, 1]
        return Coefficients((a + 2 * b + c) / 4, (a - c) / 4, (a - 2 * b + c) / 4)


@dataclass(frozen=True, eq=False, init=False)
class CorrelatedModel(GridModel):
    """Binary words with M(i, j) = Π (1 + S_kl α_ik α_jl) over all ordered pairs of attributes.

    Then log M = δ + AΓAᵀ with Γ = artanh S. The rows of this M do not quite average to 1, which
    the paper neglects; `counts` and `sample` have to take their marginals from them.

    Attributes:
        couplings: The symmetric matrix S, with the strengths on its diagonal.
        normalized: Scale the rows and columns of M until they do average to 1.
    """

    couplings: Array
    normalized: bool

    def __init__(
        self, couplings: ArrayLike, *, normalized: bool = False, words: Sequence[str] | None = None
    ) -> None:
        table = as_numbers("couplings", couplings, axes=2)
        if table.shape != table.T.shape or not np.allclose(table, table.T, rtol=0, atol=1e-12):
            raise EigenlexError("couplings must be a square table that equals its transpose.")
        if np.abs(table).max() >= 1:
            worst = table.flat[np.abs(table).argmax()]
            raise EigenlexError(f"Strengths and couplings must be between -1 and 1; got {worst:g}.")
        vars(self).update(couplings=table, normalized=normalized)
        super().__init__(len(table), words=words)

    def _joints(self) -> list[Array]:
        ratios = np.exp(self._logarithms)
        return [ratios / ratios.sum()]

    @cached_property
    def _core(self) -> Array:
        core = np.pad(np.arctanh(self.couplings), (1, 0))
        core[0, 0] = np.log1p(-(self.couplings**2)).sum() / 2
        return core

    @cached_property
    def _logarithms(self) -> Array:
        self._require_words(_MAX_WORDS, "A dense matrix of correlated attributes")
        table: Array = self._core[0, 0] + self.values @ self._core[1:, 1:] @ self.values.T
        if self.normalized:
            shifts = np.log(_balance(np.exp(table)))
            table += np.add.outer(shifts, shifts)
        table.flags.writeable = False
        return table

    def _target(self, *, logarithm: bool) -> Target:
        matrix = self._logarithms if logarithm else np.exp(self._logarithms)
        return DenseTarget(self.vocabulary, matrix)

    def _modes(self, top: int, *, logarithm: bool) -> list[Mode]:
        if logarithm and not self.normalized:
            return core_modes(self._core, self.attributes, self.size, top)
        values = np.linalg.eigvalsh(self._logarithms if logarithm else np.exp(self._logarithms))
        values[np.abs(values) < 1e-13 * np.abs(values).max()] = 0
        return [Mode(value, None) for value in values[::-1][:top].tolist()]


def _balance(ratios: Array) -> Array:
    """Return x such that the rows of diag(x)·M·diag(x) average to 1 (Sinkhorn's scaling)."""
    scales = np.ones(len(ratios))
    for _ in range(_MAX_SWEEPS):
        means = scales * (ratios @ scales) / len(ratios)
        if np.abs(means - 1).max() < 1e-13:
            return scales
        scales /= np.sqrt(means)
    raise EigenlexError("These couplings are too extreme to normalise. Bring them nearer to 0.")


@dataclass(frozen=True, eq=False, init=False)
class TernaryModel(ProductModel):
    """Words of d independent attributes, each +1, -1 or 0 with equal probability.

    A factor of M is 11ᵀ + s·vvᵀ + f·uuᵀ, with v = (1, -1, 0) and u = (1, 1, -2). It has the
    eigenvalues 3, 2s and 6f that the paper gives.

    Attributes:
        strengths: The strength s of the contrast between +1 and -1.
        neutralities: The strength f of the contrast between those two and 0.
    """

    LEVELS: ClassVar[tuple[int, ...]] = (1, -1, 0)
    strengths: Array
    neutralities: Array

    def __init__(
        self, strengths: ArrayLike, neutralities: ArrayLike, *, words: Sequence[str] | None = None
    ) -> None:
        s = as_numbers("strengths", strengths)
        f = one_each("neutralities", neutralities, len(s))
        require_each("neutrality", f, (f >= 0) & (f < 0.5), "it must be at least 0 and below 0.5")
        rule = "it must be at least 0 and below 1 plus the neutrality"
        require_each("strength", s, (s >= 0) & (s < 1 + f), rule)
        vars(self).update(strengths=s, neutralities=f)
        super().__init__(len(s), words=words)

    def factors(self, *, logarithm: bool = False) -> Array:
        """Return each attribute's factor of M, or its term of the PMI, of shape (d, 3, 3)."""
        v, u = (1, -1, 0), (1, 1, -2)
        excess: Array = np.multiply.outer(self.strengths, np.outer(v, v))
        excess += np.multiply.outer(self.neutralities, np.outer(u, u))
        return np.log1p(excess) if logarithm else 1 + excess

    def _joints(self) -> list[Array]:
        return list(self.factors() / 9)
