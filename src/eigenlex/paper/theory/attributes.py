"""The binary attribute model of Korchinski, Karkada, Bahri and Wyart (2025)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenlex.arrays import Array
from eigenlex.errors import require_whole
from eigenlex.paper.theory.base import as_numbers, one_each, require_each
from eigenlex.paper.theory.grid import MAX_ATTRIBUTES
from eigenlex.paper.theory.product import ProductModel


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
        super().__init__(words=words)

    @classmethod
    def random(
        cls, attributes: int = 8, *, seed: int = 0, low: float = 0.2, high: float = 0.8
    ) -> "AttributeModel":
        """Return a model whose strengths are uniform between `low` and `high`."""
        require_whole("--attributes", attributes, 1, MAX_ATTRIBUTES)
        require_whole("--seed", seed, 0)
        return cls(np.random.default_rng(seed).uniform(low, high, attributes))

    @property
    def attributes(self) -> int:
        """The number of attributes, d."""
        return len(self.strengths)

    @property
    def odds(self) -> Array:
        """The odds q = p/(1 - p) of each attribute."""
        odds: Array = self.incidences / (1 - self.incidences)
        return odds

    def factors(self, *, logarithm: bool = False) -> Array:
        """Return each attribute's factor of M, or its term of the PMI, of shape (d, 2, 2)."""
        s, q = self.strengths, self.odds
        across = np.maximum(-q * s, -1)
        excess: Array = np.array([[s, across], [across, q * q * s]]).transpose(2, 0, 1)
        if not logarithm:
            return 1 + excess
        rule = "the PMI needs it below (1 - p)/p for the incidence p, or it takes the log of 0"
        require_each("strength", s, q * s < 1 - 1e-15, rule)
        terms: Array = np.log1p(excess)
        return terms

    def _joints(self) -> list[Array]:
        """Return each attribute's joint distribution in two words."""
        shares = np.stack([self.incidences, 1 - self.incidences], axis=1)
        return list(self.factors() * shares[:, :, None] * shares[:, None, :])

    def coefficients(self) -> Coefficients:
        """Return each attribute's δ, η and γ."""
        terms = self.factors(logarithm=True)
        a, b, c = terms[:, 0, 0], terms[:, 0, 1], terms[:, 1, 1]
        return Coefficients((a + 2 * b + c) / 4, (a - c) / 4, (a - 2 * b + c) / 4)
