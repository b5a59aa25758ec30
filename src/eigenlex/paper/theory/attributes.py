"""The binary, correlated and ternary models of Korchinski, Karkada, Bahri and Wyart (2025)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.model.target import DenseTarget, Target
from eigenlex.paper.theory.base import as_numbers, one_each, require_each
from eigenlex.paper.theory.grid import MAX_ATTRIBUTES, GridModel, Mode
from eigenlex.paper.theory.product import ProductModel, core_modes

_MAX_WORDS = 1 << 12
_MAX_SWEEPS = 1000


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
