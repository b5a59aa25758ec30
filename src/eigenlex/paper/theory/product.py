"""Models whose attributes are independent, so that M is a Kronecker product."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_whole
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import Target
from eigenlex.paper.theory import exact
from eigenlex.paper.theory.base import is_logarithm
from eigenlex.paper.theory.grid import GridModel
from eigenlex.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class KroneckerTarget:
    """T(i, j) = Π F_k(i_k, j_k), or the sum if `additive`; the first attribute varies slowest.

    A product with a vector costs n·d for n words and d attributes, where the matrix would cost n².
    """

    vocabulary: Vocabulary
    factors: Sequence[Array]
    additive: bool = False
    weights: Array | None = None

    def __repr__(self) -> str:
        return f"KroneckerTarget({self.size:,} words, {len(self.factors)} attributes)"

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.vocabulary)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the entries."""
        return np.dtype(np.float64)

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


_MAX_CELLS = 1 << 28


@dataclass(frozen=True, eq=False)
class ProductModel(GridModel):
    """The closed forms that follow from having one factor for each attribute."""

    @abstractmethod
    def factors(self, *, logarithm: bool = False) -> Array:
        """Return each attribute's factor of M, or its term of the PMI."""

    def spectrum(self, target: str, dim: int) -> Spectrum:
        """Return the leading eigenpairs without a solver; for the PMI, none of its null space."""
        operator = self.target(target)
        logarithm = is_logarithm(target)
        require_whole("--dim", dim, 1, min(self.size, _MAX_CELLS // self.size))
        values, vectors = self._pmi_pairs(dim) if logarithm else self._ratio_pairs(dim)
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
            values = exact.factor_eigenpairs(self.factors())[0]
            ratios = [row[row > 1e-15][-1] / row[0] if row[1] > 1e-15 else 0 for row in values]
            ranks = exact.product_ranks(values, np.array(ratios))
        both: Array = np.maximum.outer(ranks, ranks)
        return both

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

    def _modes(self, top: int, *, logarithm: bool) -> list[exact.Mode]:
        factors = self.factors(logarithm=logarithm)
        if logarithm:
            return exact.core_modes(exact.sum_core(factors), self.attributes, self.size, top)
        values, choices = exact.product_top(exact.factor_eigenpairs(factors)[0], top)
        carried = (tuple(np.flatnonzero(row).tolist()) for row in choices)
        return [exact.Mode(v, len(k), k) for v, k in zip(values.tolist(), carried, strict=True)]

    def _ratio_pairs(self, dim: int) -> tuple[Array, Array]:
        values, vectors = exact.factor_eigenpairs(self.factors())
        products, choices = exact.product_top(values, dim)
        return products, exact.product_vectors(vectors, choices)

    def _pmi_pairs(self, dim: int) -> tuple[Array, Array]:
        values, axes = np.linalg.eigh(exact.sum_core(self.factors(logarithm=True)))
        positive = int((values > 1e-15 * np.abs(values).max()).sum())
        require_whole("--dim, which counts positive eigenvalues of the PMI,", dim, 1, positive)
        levels = (self.values[..., None] == self.LEVELS).argmax(axis=2)
        basis = exact.contrasts(len(self.LEVELS))[levels, 1:].reshape(self.size, -1)
        axes = axes[:, ::-1][:, :dim]
        return self.size * values[::-1][:dim], (axes[0] + basis @ axes[1:]) / np.sqrt(self.size)
