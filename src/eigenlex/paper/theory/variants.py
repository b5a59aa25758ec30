"""Attributes that act on each other, and attributes that can also be neutral."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.model.target import DenseTarget, Target
from eigenlex.paper.theory.base import as_numbers, one_each, require_each
from eigenlex.paper.theory.exact import Mode, core_modes
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.product import ProductModel

_MAX_WORDS = 1 << 12
_MAX_SWEEPS = 1000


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
        super().__init__(words=words)

    @property
    def attributes(self) -> int:
        """The number of attributes, d."""
        return len(self.couplings)

    def _joints(self) -> list[Array]:
        """Return the one table P(i, j)."""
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


_POLAR, _NEUTRAL = np.array([1, -1, 0]), np.array([1, 1, -2])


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
        super().__init__(words=words)

    @property
    def attributes(self) -> int:
        """The number of attributes, d."""
        return len(self.strengths)

    def factors(self, *, logarithm: bool = False) -> Array:
        """Return each attribute's factor of M, or its term of the PMI, of shape (d, 3, 3)."""
        excess: Array = np.multiply.outer(self.strengths, np.outer(_POLAR, _POLAR))
        excess += np.multiply.outer(self.neutralities, np.outer(_NEUTRAL, _NEUTRAL))
        return np.log1p(excess) if logarithm else 1 + excess

    def _joints(self) -> list[Array]:
        """Return each attribute's joint distribution in two words."""
        return list(self.factors() / 9)
