"""What every solver takes and returns, and LAPACK for small matrices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.runtime.device import to_host
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import blas_threads, matmul

Operator = Callable[[Array], Array]
"""Multiplies a symmetric matrix by a block of columns."""
ORDERS = ("algebraic", "magnitude")


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    """Eigenvalues in order, their eigenvectors as columns, residual norms, and products used.

    `lowest` holds the other end of the spectrum, rising, as far as the same work has found it.
    """

    values: Array
    vectors: Array
    residuals: Array
    passes: int = 0
    lowest: Array | None = None


def leading(values: Array, count: int, order: str) -> Array:
    """Return the places of the `count` largest values, algebraically or by magnitude."""
    return np.argsort(-(np.abs(values) if order == "magnitude" else values), kind="stable")[:count]


def fix_signs(vectors: Array) -> Array:
    """Flip each column so that its largest entry is positive; near ties go to the first."""
    highest, lowest = vectors.max(axis=0), vectors.min(axis=0)
    signs, bar = np.sign(highest + lowest), np.maximum(highest, -lowest) * (1 - 1e-4)
    for k in np.flatnonzero(to_host(np.minimum(highest, -lowest) >= bar)).tolist():
        signs[k] = np.sign(vectors[np.argmax(np.abs(vectors[:, k]) >= bar[k]), k])
    fixed: Array = vectors * signs
    return fixed


MAX_SERIAL = 4096
"""Up to this size LAPACK gets one thread, so that its rounding is the same on every run."""


def solve_dense(matrix: Array, count: int, order: str = "algebraic") -> Eigenpairs:
    """Return the leading eigenpairs of a symmetric array."""
    with blas_threads(1 if len(matrix) <= MAX_SERIAL else current().threads):
        values, vectors = np.linalg.eigh(matrix)
    kept, lowest = leading(values, count, order), values[: len(values) // 2].astype(float)
    values, vectors = values[kept], fix_signs(np.ascontiguousarray(vectors[:, kept]))
    residuals = np.linalg.norm(matmul(matrix, vectors) - vectors * values, axis=0)
    return Eigenpairs(values.astype(float), vectors, residuals.astype(float), lowest=lowest)
