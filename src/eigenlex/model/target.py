"""The matrix that is factored, as an operator, and a user's own matrix as one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError
from eigenlex.runtime.threads import matmul, slices
from eigenlex.text.vocabulary import Vocabulary

MAX_DENSE = 32_768
"""The most words of which a dense square is ever built."""
MAX_DENSE_CORE = 16_384
"""A larger core is kept sparse. Up to here, real text fills enough cells for BLAS to win."""
NEAR_CORE = 4000
"""The words whose near contexts are solved for. Grammar has few patterns, so more add nothing."""
Matrix = Any
"""A NumPy array, a SciPy sparse matrix, or anything that NumPy turns into an array."""


class Target(Protocol):
    """A matrix T of words by core words. Its top square, the core, is symmetric."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The words of all rows."""

    @property
    def size(self) -> int:
        """The number of core words."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the entries."""

    @property
    def weights(self) -> Array | None:
        """The diagonal D if D·T·D is to be factored in place of T, or None."""

    def matmat(self, block: Array) -> Array:
        """Return the core times a block of shape (size, k)."""

    def rows(self, ids: Array) -> Array:
        """Return the dense rows of any words, of shape (len(ids), size)."""

    def project(self, basis: Array, out: Array) -> None:
        """Fill `out` with the rows of the words beyond the core times a (size, k) basis."""


@dataclass(frozen=True, eq=False, repr=False)
class DenseTarget:
    """A target held whole, words by core words: as an array, or as a SciPy `csr_array`."""

    vocabulary: Vocabulary
    matrix: Any
    weights: Array | None = None

    def __repr__(self) -> str:
        return f"DenseTarget({len(self.vocabulary):,} words by {self.size:,})"

    @property
    def size(self) -> int:
        """The number of core words."""
        return int(self.matrix.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the entries."""
        return np.result_type(self.matrix.dtype)

    def matmat(self, block: Array) -> Array:
        """Return the core times a block."""
        whole = len(self.vocabulary) == self.size  # A slice of a sparse matrix is a copy.
        return _times(self.matrix if whole else self.matrix[: self.size], block)

    def rows(self, ids: Array) -> Array:
        """Return a copy of some rows."""
        rows = self.matrix[ids]
        return rows if isinstance(rows, np.ndarray) else rows.toarray()

    def project(self, basis: Array, out: Array) -> None:
        """Fill `out` with the rows beyond the core times a basis."""
        out[:] = _times(self.matrix[self.size :], basis)


def _times(rows: Any, block: Array) -> Array:
    return matmul(rows, block) if isinstance(rows, np.ndarray) else np.asarray(rows @ block)


def is_target(source: object) -> bool:
    """Say whether something is a `Target`, of ours or of the user's making."""
    return hasattr(source, "matmat") and hasattr(source, "vocabulary")


def require_target(target: object) -> None:
    """Refuse anything but a target, and say how to get one."""
    if not is_target(target):
        raise EigenlexError(
            f"Expected a Target; got {type(target).__name__}. Make one with `eigenlex.pmi(counts)`"
            " or a model's `target()`."
        )


def require_dense(size: int, purpose: str) -> None:
    """Refuse a dense square that is too large, with the memory it would take."""
    if size > MAX_DENSE:
        raise EigenlexError(
            f"{purpose} needs a dense matrix of {size:,} by {size:,} words, about"
            f" {8 * size**2 / 1e9:,.0f} GB; the limit is {MAX_DENSE:,} words. Use fewer words."
        )


def dense_core(target: Target, purpose: str = "This") -> Array:
    """Return a copy of the core as an array."""
    require_dense(target.size, purpose)
    return target.rows(np.arange(target.size))


def as_target(source: Target | Matrix, words: Sequence[str] | None = None) -> Target:
    """Return a target as it is, or wrap a matrix of words by their first words.

    Without `words`, a row is named by its number.
    """
    if is_target(source):
        if words is not None:
            raise EigenlexError("A Target has its own words. Pass `words` only with a matrix.")
        return source
    matrix = _as_numbers(source)
    rows, columns = matrix.shape
    if not 0 < columns <= rows:
        raise EigenlexError(
            "The matrix must be square, or have more rows than columns and a symmetric top;"
            f" got the shape {matrix.shape}."
        )
    vocabulary = Vocabulary(list(map(str, range(rows))) if words is None else words)
    if not rows == len(vocabulary) == len(vocabulary.ids):
        raise EigenlexError(
            f"A matrix of {rows:,} rows needs as many different words; got {len(vocabulary):,},"
            f" of which {len(vocabulary.ids):,} differ."
        )
    return DenseTarget(vocabulary, _symmetric(matrix))


def _as_numbers(source: Matrix) -> Matrix:
    """Return a matrix in float32 if it has that precision or less, and else in float64."""
    from scipy import sparse

    matrix: Matrix = np.zeros(0)
    if not hasattr(source, "vocabulary"):  # NumPy would take an Embedding for its vectors.
        with suppress(TypeError, ValueError):
            matrix = sparse.csr_array(source) if sparse.issparse(source) else np.asarray(source)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise EigenlexError(
            f"Expected a Target or a matrix of real numbers; got {type(source).__name__}. Make a"
            " Target with `eigenlex.pmi(counts)` or a model's `target()`."
        )
    single = matrix.dtype in (np.float16, np.float32)
    matrix = matrix.astype(np.float32 if single else np.float64, copy=False)
    if not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        raise EigenlexError(
            "The matrix has entries that are infinite or NaN. If it is a logarithm, add a small"
            " number before taking it."
        )
    return matrix


def _symmetric(matrix: Matrix) -> Matrix:
    """Return a matrix whose top square is symmetric. Only rounding to float32 is averaged away."""
    from scipy import sparse

    size, is_dense = matrix.shape[1], isinstance(matrix, np.ndarray)
    top, largest, worst = matrix[:size], max(matrix.max(), -matrix.min()), 0.0
    for span in slices(size, 256 if is_dense else size):
        gaps = abs(top[span] - top[:, span].T)
        if (worst := max(worst, gaps.max())) > 1e-5 * largest:
            i, j = divmod(int(gaps.argmax()) + span.start * size, size)
            raise EigenlexError(
                f"The matrix is not symmetric: entry ({i}, {j}) is"
                f" {top[i, j]:.6g}, but ({j}, {i}) is {top[j, i]:.6g}. Use"
                " `(matrix + matrix.T) / 2` if that is what you mean."
            )
    if worst <= 10 * np.finfo(matrix.dtype).eps * largest:
        return matrix
    parts = [(top + top.T) / 2, matrix[size:]]
    return np.vstack(parts) if is_dense else sparse.csr_array(sparse.vstack(parts))
