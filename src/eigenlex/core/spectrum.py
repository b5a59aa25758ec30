"""Eigenpairs of a target, and the embedding that they give."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.core.embedding import Embedding
from eigenlex.core.target import Target
from eigenlex.errors import require_whole
from eigenlex.runtime.progress import stage


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The leading eigenpairs of a target's core (of D·T·D, if the target has weights).

    Attributes:
        target: What was factored.
        eigenvalues: Signed and in order, of shape (dim,).
        eigenvectors: Unit columns, each with its largest entry positive, of shape (size, dim).
        residuals: ‖Tv - λv‖ for each pair; a true eigenvalue lies at most that far from λ.
        passes: How often the solver multiplied by the core; 0 for LAPACK.
        order: `algebraic` or `magnitude`.
    """

    target: Target
    eigenvalues: Array
    eigenvectors: Array
    residuals: Array
    passes: int = 0
    order: str = "algebraic"

    def __repr__(self) -> str:
        return f"Spectrum({len(self.eigenvalues):,} eigenpairs of {self.target.size:,} words)"

    @property
    def _positive(self) -> int:
        """How many of the eigenvalues are positive, beyond rounding."""
        return int((self.eigenvalues > 1e-6 * np.abs(self.eigenvalues).max()).sum())

    def embedding(self, dim: int | None = None) -> Embedding:
        """Return the word vectors W = V·√λ of the first `dim` pairs, so that W·Wᵀ ≈ T.

        Words beyond the core are placed by projecting their rows. A negative eigenvalue gives a
        column of zeros, unless the order is by magnitude.
        """
        dim = len(self.eigenvalues) if dim is None else dim
        require_whole("dim", dim, 1, len(self.eigenvalues))
        vectors = np.empty((len(self.target.vocabulary), dim), self.target.dtype)
        self._place(vectors, 0.5)
        return Embedding(self.target.vocabulary, vectors)

    def _place(self, out: Array, power: float) -> None:
        """Fill `out`, of shape (words, dim), with the eigenvectors times λ to a power."""
        target, dim = self.target, out.shape[1]
        values, modes = self.eigenvalues[:dim], self.eigenvectors[:, :dim]
        sizes = np.abs(values) if self.order == "magnitude" else np.maximum(values, 0)
        roots = np.where(sizes > 0, sizes**power, 0)
        weights = np.ones((1, 1)) if target.weights is None else target.weights[:, None]
        out[: target.size] = modes * roots * reciprocal(weights)
        if len(out) > target.size:
            # T·D·v = λ·v/D holds in the core, and extends each eigenvector to any other row.
            noise = np.abs(values).max() * np.finfo(target.dtype).eps * 100
            scales = roots * reciprocal(np.where(np.abs(values) > noise, values, 0))
            with stage("project"):
                target.project((modes * weights * scales).astype(target.dtype), out[target.size :])
