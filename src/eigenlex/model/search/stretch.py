"""The stretch that a model's vectors carry, kept so that it can be undone."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlex.arrays import Array, row_norms
from eigenlex.runtime.threads import matmul, slices, thread_map

_BLOCK_WORDS = 1024


@dataclass(frozen=True, eq=False)
class Stretch:
    """Each row w became w + weight·w·Rᵀ·R, scaled back to its length.

    R is `directions`, as orthonormal rows over all of the model's dimensions. The rows of a
    truncated model no longer tell w·Rᵀ after the stretch, so it keeps that as `positions`.
    """

    directions: Array
    weight: float
    positions: Array | None = None

    def apply(self, vectors: Array, out: Array | None = None) -> Array:
        """Return stretched rows, in `out` if that is given."""
        return self._moved(vectors, self.weight, out)

    def undo(self, vectors: Array) -> Array:
        """Return rows that point where they did before the stretch."""
        return self._moved(vectors, -self.weight / (1 + self.weight), None)

    def before_truncating(self, vectors: Array) -> "Stretch":
        """Return the stretch for any first columns of `vectors`."""
        if self.positions is not None:
            return self
        return replace(self, positions=matmul(vectors, self.directions.T))

    def _moved(self, vectors: Array, weight: float, out: Array | None) -> Array:
        moved = np.empty(vectors.shape, np.float32) if out is None else out
        back = np.float32(weight) * self.directions[:, : vectors.shape[1]]

        def move(rows: slice) -> None:
            block = vectors[rows]
            along = block @ self.directions.T if self.positions is None else self.positions[rows]
            longer = along @ back
            longer += block
            np.multiply(longer, (row_norms(block) / row_norms(longer))[:, None], out=moved[rows])

        thread_map(move, slices(len(vectors), _BLOCK_WORDS))
        return moved
