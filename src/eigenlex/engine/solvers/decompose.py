"""One way in to the solvers, which picks among them by the shape of the problem."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenlex.arrays import Array
from eigenlex.engine.solvers.eigenpairs import (
    ORDERS,
    WIDTH,
    Eigenpairs,
    Operator,
    basis_size,
    may_miss_copies,
    solve_dense,
    solve_lanczos,
)
from eigenlex.errors import EigenlexError, require_choice, require_number, require_whole, warn
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import Matrix, Target, as_target, dense_core
from eigenlex.runtime.device import to_host
from eigenlex.runtime.threads import inner, matmul, stage

MAX_SMALL = 1024
_ASYMMETRY = 1e-3
"""The largest share of a target that may be antisymmetric. Float32 rounds far less."""


def decompose(
    target: Target | Matrix,
    dim: int = 300,
    *,
    words: Sequence[str] | None = None,
    order: str = "algebraic",
    tolerance: float | None = None,
    start: Array | None = None,
) -> Spectrum:
    """Find the `dim` leading eigenpairs of a target's core.

    Args:
        target: The matrix T: a `Target`, or a symmetric NumPy or SciPy matrix. Rows beyond the top
            square are placed by projection. If a target has weights D, then D·T·D is factored.
        dim: The number of eigenpairs, K in the paper.
        words: The words of a matrix's rows; by default, their numbers.
        order: `algebraic` keeps the largest eigenvalues. `magnitude` also keeps large negative
            ones, such as the PMI's constant mode.
        tolerance: The largest residual, as a share of its eigenvalue; by default 1e-4 in
            float32 and 1e-9 in float64. A pair that misses it gives a warning.
        start: The eigenvectors of a like target, to begin from.
    """
    target = as_target(target, words)
    require_whole("--dim", dim)
    require_choice("order", order, ORDERS)
    if dim > target.size:
        raise EigenlexError(
            f"dim is {dim:,}, but the matrix has only {target.size:,} context words."
            " Lower --dim, or add text."
        )
    if tolerance is None:
        tolerance = _usual_tolerance(target.dtype)
    require_number("--tolerance", tolerance, 0, 1)
    weights = np.ones(1) if target.weights is None else target.weights
    column = weights.astype(target.dtype)[:, None]
    xp = getattr(target, "module", np)  # A target on a GPU is solved there.
    scale = xp.asarray(column)

    is_checked = False

    def multiply(block: Array) -> Array:
        nonlocal is_checked
        image: Array = scale * target.matmat(scale * block)
        if not is_checked:
            _require_symmetric(block, image, tolerance)
            is_checked = True
        return image

    def dense() -> Array:
        core = dense_core(target, f"Finding {dim:,} eigenpairs")
        core *= column
        core *= column.T
        probe = _probe(target, 8)
        _require_symmetric(probe, matmul(core, probe), tolerance)
        return core

    with stage("solve"):
        pairs = solve(
            multiply,
            dense,
            target.size,
            target.dtype,
            dim,
            tolerance=tolerance,
            order=order,
            start=start,
            xp=xp,
        )
        norm = float(np.abs(pairs.values).max())
        if _is_rounding(pairs) and (exact := getattr(target, "unrounded", lambda: None)()):
            return decompose(exact, dim, order=order, tolerance=tolerance, start=start)
        # Rounding goes with the largest eigenvalue of either sign, which may not have been kept.
        if _unconverged(pairs, tolerance, norm).any():
            norm = max(norm, _norm(multiply, xp.asarray(_probe(target, 1))))
            _warn_unconverged(pairs, tolerance, norm)
    found = pairs.values, pairs.vectors, pairs.residuals, pairs.passes
    return Spectrum(target, *found, order, _lowest=pairs.lowest)


def solve(
    operator: Operator,
    dense: Callable[[], Array],
    size: int,
    dtype: DTypeLike,
    count: int,
    *,
    tolerance: float,
    order: str = "algebraic",
    start: Array | None = None,
    xp: Any = np,
) -> Eigenpairs:
    """Solve by block Lanczos, with wider blocks while copies may be missing, or by LAPACK."""
    width = WIDTH
    search = partial(solve_lanczos, operator, size, dtype, count, tolerance=tolerance, xp=xp)
    while size > MAX_SMALL and 3 * (basis_size(count, width) + width) <= 2 * size:
        pairs = search(order=order, width=width, start=start)
        if not may_miss_copies(pairs, width):
            return pairs
        width, start = 2 * width, None
    return solve_dense(dense(), count, order)


def _usual_tolerance(dtype: DTypeLike) -> float:
    return 1e-4 if dtype == np.float32 else 1e-9


def _is_rounding(pairs: Eigenpairs) -> bool:
    """Say whether 16-bit rounding could have made up a pair, as it does in a matrix of low rank."""
    sizes = np.abs(pairs.values)
    lowest = 0 if pairs.lowest is None else -pairs.lowest.min(initial=0)
    return bool(sizes.min() < 1e-4 * max(sizes.max(), lowest))


def _probe(target: Target, columns: int) -> Array:
    return np.random.default_rng(0).standard_normal((target.size, columns)).astype(target.dtype)


def _require_symmetric(block: Array, image: Array, tolerance: float) -> None:
    """Refuse a matrix T, given T·B for a random block B: if T is symmetric, so is BᵀT·B."""
    small = inner(block, image)
    if not np.isfinite(small).all():
        raise EigenlexError("The target has entries that are infinite, NaN or too large.")
    # Under a loose tolerance a target may multiply in 16 bits, which errs by a few thousandths.
    if np.abs(small - small.T).max() > max(_ASYMMETRY, tolerance / 5) * np.abs(small).max():
        raise EigenlexError(
            "The target is not symmetric, so it has no such eigenpairs. Average its top square"
            " with its transpose."
        )


def _norm(operator: Operator, column: Array) -> float:
    """Return about the largest size of an eigenvalue, by a few steps of the power method."""
    size = float(np.linalg.norm(to_host(column)))
    for _ in range(4):
        column = operator(column / (size or 1))
        size = float(np.linalg.norm(to_host(column).astype(float)))
    return size


def _unconverged(pairs: Eigenpairs, tolerance: float, norm: float) -> Array:
    """Mark the pairs that miss the tolerance, but for eigenvalues that are zero within rounding.

    Unless more was asked for than is usual, a residual that is only rounding may reach 1%.
    """
    dtype, sizes = pairs.vectors.dtype, np.abs(pairs.values)
    least = float(np.finfo(dtype).eps) * norm
    allowed, residuals = tolerance * sizes, np.maximum(pairs.residuals, least)
    if tolerance >= _usual_tolerance(dtype):
        allowed = np.maximum(allowed, np.minimum(100 * least, sizes / 100))
    marked: Array = (residuals > allowed) & (np.maximum(sizes, residuals) > 100 * least)
    return marked


def _warn_unconverged(pairs: Eigenpairs, tolerance: float, norm: float) -> None:
    if len(late := np.flatnonzero(_unconverged(pairs, tolerance, norm))):
        first, dtype = late[0], pairs.vectors.dtype
        residual = max(pairs.residuals[first], float(np.finfo(dtype).eps) * norm)
        warn(
            f"{len(late):,} of {len(pairs.values):,} eigenpairs did not converge in {dtype}."
            f" The first is number {first + 1:,}, with the eigenvalue {pairs.values[first]:.3g}"
            f" and a residual of {residual:.2g}. Raise --tolerance or lower --dim."
        )
