"""From a target to its largest eigenpairs. `decompose` picks the solver by the problem's shape.

The solvers are LAPACK, and block Lanczos with full reorthogonalisation and thick restarts. SciPy's
counterpart is `eigsh`, which multiplies by one vector at a time and so runs at the speed of memory,
and which can miss copies of a repeated eigenvalue without a word.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenlex.arrays import Array
from eigenlex.errors import EigenlexError, require_choice, require_number, require_whole, warn
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import Matrix, Target, as_target, dense_core
from eigenlex.runtime.device import module_of, to_host
from eigenlex.runtime.resources import current
from eigenlex.runtime.threads import blas_threads, inner, matmul, report, stage

Operator = Callable[[Array], Array]
"""Multiplies a symmetric matrix by a block of columns."""
ORDERS = ("algebraic", "magnitude")
MAX_SERIAL = 4096
"""Up to this size LAPACK gets one thread, so that its rounding is the same on every run."""
_EVEN = 16
"""A block is well conditioned if its squared singular values are within this factor."""
WIDTH = 64
MAX_RESTARTS = 60
MAX_SMALL = 1024
_ASYMMETRY = 1e-3
"""The largest share of a target that may be antisymmetric. Float32 rounds far less."""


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


def solve_dense(matrix: Array, count: int, order: str = "algebraic") -> Eigenpairs:
    """Return the leading eigenpairs of a symmetric array."""
    with blas_threads(1 if len(matrix) <= MAX_SERIAL else current().threads):
        values, vectors = np.linalg.eigh(matrix)
    kept, lowest = leading(values, count, order), values[: len(values) // 2].astype(float)
    values, vectors = values[kept], fix_signs(np.ascontiguousarray(vectors[:, kept]))
    residuals = np.linalg.norm(matmul(matrix, vectors) - vectors * values, axis=0)
    return Eigenpairs(values.astype(float), vectors, residuals.astype(float), lowest=lowest)


def remove_span(block: Array, basis: Array) -> Array:
    """Subtract from `block` its part in the span of an orthonormal basis; return that part."""
    coefficients = inner(basis, block)
    block -= matmul(basis, coefficients.astype(block.dtype))
    return coefficients


def orthonormalize(block: Array, basis: Array, noise: float, rng: np.random.Generator) -> Array:
    """Return orthonormal columns that span a block which is already orthogonal to `basis`.

    Directions shorter than `noise` are rounding error, as when the matrix has low rank. Random
    ones take their place, so that the search goes on in the rest of the space.
    """
    precision, xp = np.finfo(block.dtype).eps, module_of(block)
    squares, axes = np.linalg.eigh(inner(block, block))
    if squares[0] > max(noise**2, squares[-1] / _EVEN):  # As a rule; its own precision will do.
        return matmul(block, (axes / np.sqrt(squares)).astype(block.dtype))
    for _ in range(8):
        wide = block.astype(float, copy=False)
        squares, axes = np.linalg.eigh(to_host(wide.T @ wide))
        alive = squares > max(noise**2, squares[-1] * 1e-14)
        axes /= np.sqrt(np.where(alive, squares, 1))
        block = (wide @ xp.asarray(axes)).astype(block.dtype)
        if alive.all() and squares[-1] * precision < squares[0] * precision**0.75:
            break
        # Stretching short directions has stretched their error too, so clean them again.
        fresh = rng.standard_normal((len(block), (~alive).sum())) / len(block) ** 0.5
        block[:, xp.asarray(np.flatnonzero(~alive))] = xp.asarray(fresh)
        for _ in range(2):
            remove_span(block, basis)
        noise = 0
    return block


def basis_size(count: int, width: int = WIDTH) -> int:
    """Return how many vectors the search holds before it first looks at the answer."""
    return width * max(6, -(-7 * count // (2 * width)))


class _Search:
    """An orthonormal basis V, the matrix H = VᵀAV, and the block that extends V."""

    def __init__(self, operator: Operator, start: Array, room: int) -> None:
        self.operator = operator
        self.rng = np.random.default_rng(1)
        self.width = start.shape[1]
        self.basis = module_of(start).empty((len(start), room), start.dtype)
        self.projected = np.zeros((room, room))
        self.used = self.passes = 0
        self.noise = 0.0
        self.lowest = np.zeros(0)
        self.block = orthonormalize(start, self.basis[:, :0], 0, self.rng)

    def extend(self) -> None:
        """Fill the basis, a block at a time."""
        recent = 0  # After a restart the new block is coupled to every kept vector.
        while (stop := self.used + self.width) <= self.basis.shape[1]:
            new = slice(self.used, stop)
            self.basis[:, new] = self.block
            image = self.operator(self.block)
            column = np.zeros((stop, self.width))
            column[recent:] = remove_span(image, self.basis[:, recent:stop])
            column += remove_span(image, self.basis[:, :stop])
            self.projected[:stop, new], self.projected[new, :stop] = column, column.T
            scale = float(np.abs(column).max())
            self.noise = max(self.noise, 10 * scale * float(np.finfo(image.dtype).eps))
            self.block = orthonormalize(image, self.basis[:, :stop], self.noise, self.rng)
            recent, self.used, self.passes = self.used, stop, self.passes + 1
            report(stop / self.basis.shape[1])
        self.coupling = inner(self.block, image)

    def ritz(self, count: int, order: str) -> tuple[Array, Array, Array]:
        """Return the best values, their coordinates in the basis, and their residuals."""
        xp, projected = module_of(self.basis), self.projected[: self.used, : self.used]
        values, axes = map(to_host, xp.linalg.eigh(xp.asarray(projected)))
        if len(self.lowest) == 0:  # A restart gives up this end of the spectrum.
            self.lowest = values[: len(values) // 2]
        kept = leading(values, count, order)
        axes = axes[:, kept]
        residuals = np.linalg.norm(self.coupling @ axes[-self.width :], axis=0)
        return values[kept], axes.astype(self.basis.dtype), residuals

    def vectors(self, axes: Array) -> Array:
        """Return the vectors with the given coordinates."""
        return matmul(self.basis[:, : self.used], np.ascontiguousarray(axes))

    def restart(self, values: Array, axes: Array) -> None:
        """Shrink the basis to some Ritz vectors."""
        self.basis[:, : len(values)] = self.vectors(axes)
        self.used = len(values)
        self.projected[: self.used, : self.used] = np.diag(values)


def solve_lanczos(
    operator: Operator,
    size: int,
    dtype: DTypeLike,
    count: int,
    *,
    tolerance: float,
    order: str = "algebraic",
    width: int = WIDTH,
    start: Array | None = None,
    xp: Any = np,
) -> Eigenpairs:
    """Return `count` leading eigenpairs, each with a residual within `tolerance` of its value.

    A block finds at most `width` copies of one eigenvalue; see `may_miss_copies`. `start` holds
    columns that roughly span the answer, if such are known. The operator takes arrays of the
    module `xp`.
    """
    rng = np.random.default_rng(0)
    first = rng.standard_normal((size, width), np.float32).astype(dtype)
    with blas_threads(1):
        if start is not None:
            first = matmul(start, rng.standard_normal((start.shape[1], width))).astype(dtype)
        search = _Search(operator, xp.asarray(first), basis_size(count, width))
        keep = width * -(-(count + count // 2) // width)
        for restarts in range(MAX_RESTARTS + 1):
            search.extend()
            values, axes, residuals = search.ritz(keep, order)
            allowed = np.maximum(tolerance * np.abs(values), 10 * search.noise)
            if (residuals <= allowed)[:count].all():
                break
            if restarts == MAX_RESTARTS:
                warn(
                    f"The solver stopped after {search.passes} passes with a residual of"
                    f" {residuals[:count].max():.3g}. Raise --tolerance or lower --dim."
                )
                break
            search.restart(values, axes)
        vectors = to_host(fix_signs(search.vectors(axes[:, :count])))
    return Eigenpairs(values[:count], vectors, residuals[:count], search.passes, search.lowest)


def may_miss_copies(pairs: Eigenpairs, width: int) -> bool:
    """Say whether some eigenvalue fills a whole block and has smaller ones kept after it."""
    values = pairs.values
    if len(values) <= width:
        return False
    rounding = 100 * np.finfo(pairs.vectors.dtype).eps * np.abs(values).max()
    # A Ritz value is far more exact than its residual: the error goes with its square.
    close = rounding + np.minimum(pairs.residuals, 1e-2 * np.abs(values))
    level = np.abs(values[: 1 - width] - values[width - 1 :]) <= close[width - 1 :]
    return bool((level & (np.abs(values[width - 1 :] - values[-1]) > close[width - 1 :])).any())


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
        options: dict[str, Any] = {"order": order, "tolerance": tolerance, "start": start}
        pairs = solve(multiply, dense, target.size, target.dtype, dim, xp=xp, **options)
        norm = float(np.abs(pairs.values).max())
        if _is_rounding(pairs) and (exact := getattr(target, "unrounded", lambda: None)()):
            return decompose(exact, dim, **options)
        # Rounding goes with the largest eigenvalue of either sign, which may not have been kept.
        if _unconverged(pairs, tolerance, norm).any():
            norm = max(norm, _norm(multiply, xp.asarray(_probe(target, 1))))
        if len(late := np.flatnonzero(_unconverged(pairs, tolerance, norm))):
            first, dtype = late[0], pairs.vectors.dtype
            residual = max(pairs.residuals[first], float(np.finfo(dtype).eps) * norm)
            warn(
                f"{len(late):,} of {len(pairs.values):,} eigenpairs did not converge in {dtype}."
                f" The first is number {first + 1:,}, with the eigenvalue {pairs.values[first]:.3g}"
                f" and a residual of {residual:.2g}. Raise --tolerance or lower --dim."
            )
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
    return np.asarray((residuals > allowed) & (np.maximum(sizes, residuals) > 100 * least))
