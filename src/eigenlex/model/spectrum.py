"""Eigenpairs of a target, and the embedding that they give."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eigenlex.arrays import Array, reciprocal
from eigenlex.errors import require_whole
from eigenlex.model.embedding import Embedding
from eigenlex.model.results import Tabular, rank_plot
from eigenlex.model.target import Target
from eigenlex.runtime.threads import stage


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Tabular):
    """The leading eigenpairs of a target's core (of D·T·D, if the target has weights).

    Attributes:
        eigenvalues: Signed and in order, of shape (dim,).
        eigenvectors: Unit columns, each with its largest entry positive, of shape (size, dim).
        residuals: ‖Tv - λv‖ for each pair; a true eigenvalue lies at most that far from λ.
        passes: How often the solver multiplied by the core; 0 for LAPACK.
        order: `algebraic` or `magnitude`.
        _lowest: Private. Estimates of the lowest eigenvalues, rising.
    """

    target: Target
    eigenvalues: Array
    eigenvectors: Array
    residuals: Array
    passes: int = 0
    order: str = "algebraic"
    _lowest: Array | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return f"Spectrum({len(self.eigenvalues):,} eigenpairs of {self.target.size:,} words)"

    def embedding(self, dim: int | None = None) -> Embedding:
        """Return the word vectors W = V·√λ of the first `dim` pairs, so that W·Wᵀ ≈ T.

        Words beyond the core are placed by projecting their rows. A negative eigenvalue gives a
        column of zeros, unless the order is by magnitude.
        """
        dim = len(self.eigenvalues) if dim is None else dim
        require_whole("--dim", dim, 1, len(self.eigenvalues))
        vectors = np.empty((len(self.target.vocabulary), dim), self.target.dtype)
        place_words(self, 0.5, vectors)
        return Embedding(self.target.vocabulary, vectors)

    def _rows(self) -> Iterable[Any]:
        pairs = enumerate(zip(self.eigenvalues.tolist(), self.residuals.tolist(), strict=True), 1)
        return [{"rank": k, "eigenvalue": value, "residual": gap} for k, (value, gap) in pairs]

    def _plot(self) -> str:
        return rank_plot(self.eigenvalues, title="eigenvalue")


def positive_count(spectrum: Spectrum) -> int:
    """Return how many of the eigenvalues are positive, beyond rounding."""
    return int((spectrum.eigenvalues > 1e-6 * np.abs(spectrum.eigenvalues).max()).sum())


def place_words(spectrum: Spectrum, power: float, out: Array) -> None:
    """Fill `out`, of shape (words, dim), with W = D⁻¹·V·λ^power."""
    target = spectrum.target
    out[: target.size], basis = core_and_basis(spectrum, power, out.shape[1])
    if len(out) > target.size:
        with stage("project"):
            target.project(basis, out[target.size :])


def core_and_basis(spectrum: Spectrum, power: float, dim: int) -> tuple[Array, Array]:
    """Return the core's rows of W, and the basis that places any word.

    In the core T·D·V = D⁻¹·V·λ, so the row t of any other word goes to t·D·V·λ^(power - 1).
    """
    target, values, modes = spectrum.target, spectrum.eigenvalues[:dim], spectrum.eigenvectors
    sizes = np.abs(values) if spectrum.order == "magnitude" else np.maximum(values, 0)
    powers = np.where(sizes > 0, sizes**power, 0)
    weights = np.ones((1, 1)) if target.weights is None else target.weights[:, None]
    rounding = np.abs(values).max() * np.finfo(target.dtype).eps * 100
    scales = powers * reciprocal(np.where(np.abs(values) > rounding, values, 0))
    basis = (modes[:, :dim] * weights * scales).astype(target.dtype)
    return modes[:, :dim] * powers * reciprocal(weights), basis
