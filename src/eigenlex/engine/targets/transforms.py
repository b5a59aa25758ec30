"""The functions of the ratio M = P(i, j) / (P(i) P(j)) that can be factored.

Each is a constant, its `background`, where M = 0, plus an `excess` on the pairs that were seen.
So the rows of rare words stay sparse.
"""

import math
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import require_choice, require_number
from eigenlex.model.settings import TARGETS


@dataclass(frozen=True)
class Transform:
    """`ratio`: M. `pmi`: log(M + ε). `ppmi`: max(log M, 0). `mstar`: 2(M - 1)/(M + 1).

    `centered` subtracts log(1 + ε) from `pmi`.
    """

    name: str
    epsilon: float = 0.0
    centered: bool = False

    def __post_init__(self) -> None:
        require_choice("--target", self.name, TARGETS)
        require_number("--epsilon", self.epsilon, 0, 1e6)

    @property
    def needs_every_pair(self) -> bool:
        """Whether an unseen pair would be infinite."""
        return self.name == "pmi" and self.epsilon == 0

    @property
    def background(self) -> float:
        """The value of an unseen pair."""
        if self.name == "pmi" and self.epsilon > 0:
            return math.log(self.epsilon) - self.centered * math.log1p(self.epsilon)
        return -2.0 if self.name == "mstar" else 0.0

    def excess(self, ratios: Array) -> Array:
        """Overwrite ratios with their values less the background, and return them."""
        if self.needs_every_pair:
            np.log(ratios, out=ratios)
        elif self.name == "pmi":
            ratios += self.epsilon
            np.log(ratios, out=ratios)
            ratios -= math.log(self.epsilon)
        elif self.name == "ppmi":
            np.log(np.maximum(ratios, 1, out=ratios), out=ratios)
        elif self.name == "mstar":
            ratios /= (ratios + 1) / 4
        return ratios

    def apply(self, ratios: Array) -> Array:
        """Overwrite ratios with their values, and return them."""
        values = self.excess(ratios)
        values += self.background
        return values
