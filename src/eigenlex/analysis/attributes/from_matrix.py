"""Attributes from a PMI matrix, by least squares.

Centring its rows and columns removes every term but Σ γ_k x_k x_kᵀ, x being the centred values. So
its positive eigenvectors span the attributes, whatever words are missing.

An attribute's incidence is plainly its share of the text. If words are missing from the model's
2^d, that share is off by sampling error, while each word's bias still gives the incidence exactly.
So the biases are used wherever they are affine in the attributes, as the model says they are.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from eigenlex.analysis.attributes import unmixing
from eigenlex.analysis.attributes.results import Estimate
from eigenlex.analysis.attributes.unmixing import Request
from eigenlex.arrays import Array
from eigenlex.engine.solvers import Eigenpairs, solve
from eigenlex.errors import EigenlexError
from eigenlex.model.target import DenseTarget, Target, dense_core
from eigenlex.runtime.threads import thread_map
from eigenlex.text.vocabulary import Vocabulary

_MAX_MISFIT = 0.2
"""The standard deviation, about an affine function, up to which biases follow the model."""
_MAX_COUPLED = 0.1
"""The size of cross terms, relative to the couplings, up to which vectors follow the model."""
_LEAST, _MAX_TERM = 1e-6, 50.0
_BLOCK = 512
_MIN_COUPLING = 1e-5
Project = Callable[[Array, Array], None]
"""As `Target.project`."""


def least_gain(words: int) -> float:
    """Return the log-likelihood that a new attribute must add: what its values cost to state.

    There are 2^words ways to choose them, so by a union bound noise passes with a chance of
    about exp(-8).
    """
    return words * float(np.log(2)) + 8


def shares(values: Array, frequencies: Array | None) -> Array:
    """Return the share of +1 among the first words' tokens or, with no frequencies, among them."""
    weights = None if frequencies is None else frequencies[: len(values)]
    share = np.average(values > 0, axis=0, weights=weights) if values.size else np.zeros(0)
    return np.clip(share, _LEAST, 1 - _LEAST)


def from_frequencies(values: Array, couplings: Array, biases: Array, sums: Array) -> Array:
    """Return incidences, given the biases b of log C = b_i + b_j + Σ γ α_i α_j."""
    plain, weights = shares(values, sums), sums / sums.sum()
    slopes = _slopes(values, biases, weights)
    if slopes is None:
        return plain
    alike, unlike = np.exp(couplings), np.exp(-couplings)
    plus, minus = alike * np.exp(2 * slopes) + unlike, alike * np.exp(-2 * slopes) + unlike
    modelled = plus / (plus + minus)
    error = np.sqrt(modelled * (1 - modelled) * (weights @ weights))
    return modelled if (np.abs(modelled - plain) < 5 * error).all() else plain


def from_pmi(values: Array, couplings: Array, biases: Array, frequencies: Array | None) -> Array:
    """Return incidences, given the biases of a PMI: those at which each factor's rows average 1."""
    plain = shares(values, frequencies)
    slopes = _slopes(values, biases, np.full(len(values), 1 / len(values)))
    if slopes is None:
        return plain
    plus, minus = np.expm1(2 * (couplings + slopes)), np.expm1(2 * (couplings - slopes))
    valid = (plus > 0) & (minus > 0)
    return np.where(valid, minus / np.where(valid, plus + minus, 1), plain)


def from_factors(vectors: Array, values: Array) -> tuple[Array, Array] | None:
    """Return couplings and incidences if the vectors factor a model's PMI; else None."""
    if not values.size or np.abs(values.mean(axis=0)).max() > min(0.2, 4 / np.sqrt(len(values))):
        return None  # In the model, half of the words have each value.
    design = np.column_stack([np.ones(len(values)), values])
    inverse = np.linalg.pinv(design.T @ design)
    loadings = inverse @ (design.T @ vectors)
    terms = _completed(loadings @ loadings.T, inverse)
    if terms is None:
        return None
    couplings, slopes = np.diag(terms)[1:], terms[0, 1:]
    crossed = np.linalg.norm(terms[1:, 1:] - np.diag(couplings))
    if crossed > _MAX_COUPLED * np.linalg.norm(couplings) or (np.abs(slopes) >= couplings).any():
        return None
    return couplings, from_pmi(values, couplings, values @ slopes, None)


def _completed(positive: Array, inverse: Array) -> Array | None:
    """Return the terms [[δ, η], [η, γ]] of a PMI from its positive part, which vectors keep.

    The one negative mode is the affine function that they leave out. It gets the weight at which
    the rows of M average 1.
    """
    couplings = np.diag(positive)[1:]
    if not _LEAST < couplings.min() <= np.abs(positive).max() < _MAX_TERM:
        return None
    mode = inverse @ np.linalg.eigh(positive)[1][:, 0]
    missing = np.outer(mode, mode) / max(mode @ mode, 1e-300)
    most = min(_MAX_TERM, 0.999 / max((np.diag(missing)[1:] / couplings).max(), _LEAST))
    if not _excess(positive) > 0 > _excess(positive - most * missing):
        return None
    weight: float = brentq(lambda w: _excess(positive - w * missing), 0, most)
    return np.asarray(positive - weight * missing)


def _excess(terms: Array) -> float:
    """Return how far δ in [[δ, η], [η, γ]] is above the value that normalises M."""
    gamma, eta = np.diag(terms)[1:], terms[0, 1:]
    spread = np.expm1(2 * (gamma + eta)) + np.expm1(2 * (gamma - eta))
    return float(terms[0, 0] - (gamma + np.log(spread / np.expm1(4 * gamma))).sum())


def affine_fit(values: Array, biases: Array, weights: Array) -> tuple[Array, Array]:
    """Regress the biases on the values; return the slopes, and what is left of each bias."""
    design = np.column_stack([values, np.ones(len(values))])
    roots = np.sqrt(weights)
    slopes = np.linalg.lstsq(design * roots[:, None], biases * roots)[0]
    return slopes[:-1], biases - design @ slopes


def _slopes(values: Array, biases: Array, weights: Array) -> Array | None:
    slopes, misses = affine_fit(values, biases, weights)
    return slopes if np.sqrt(weights @ misses**2) < _MAX_MISFIT else None


def from_target(target: Target, request: Request) -> Estimate:
    """Read a target as the PMI or, if every entry is positive, as the ratio M."""
    size = min(target.size, 4096)
    core = np.concatenate([target.rows(ids)[:, :size] for ids in _blocks(size)])
    if not np.isfinite(core).all():
        raise EigenlexError("The target has entries that are not finite. Use a positive epsilon.")
    ratios = core.min() > 0

    def rows(ids: Array) -> Array:
        block = target.rows(ids)[:, :size]
        return np.log(np.maximum(block, 1e-30)) if ratios else block

    core = np.log(core) if ratios else core
    estimate, biases = from_logarithms(target.vocabulary, core, rows, request)
    values, frequencies = estimate.values[:size], target.vocabulary.counts
    return estimate._replace(incidences=from_pmi(values, estimate.couplings, biases, frequencies))


def from_logarithms(
    vocabulary: Vocabulary, core: Array, rows: Callable[[Array], Array], request: Request
) -> tuple[Estimate, Array]:
    """Fit b_i + b_j + Σ γ α_i α_j to the first words' square; return the biases b too."""

    def project(basis: Array, out: Array) -> None:
        for ids in _blocks(len(out)):
            out[ids] = rows(ids + len(core)) @ basis

    estimate = least_squares(DenseTarget(vocabulary, core), request, project)
    values = estimate.values[: len(core)]
    return estimate, core.mean(axis=1) - values @ (estimate.couplings * values.mean(axis=0))


def principal_axes(target: Target, count: int) -> Eigenpairs:
    """Return the leading eigenpairs of a target's core with its rows and columns centred."""

    def multiply(block: Array) -> Array:
        product = target.matmat(block - block.mean(axis=0))
        return np.asarray(product - product.mean(axis=0))

    def dense() -> Array:
        core = dense_core(target)
        core -= core.mean(axis=0)
        core -= core.mean(axis=1, keepdims=True)
        return core

    count = min(count, target.size)
    return solve(multiply, dense, target.size, target.dtype, count, tolerance=0.02)


def principal_coordinates(target: Target, pairs: Eigenpairs, project: Project, dim: int) -> Array:
    """Return every word on the first `dim` principal axes, each scaled by √λ."""
    size = target.size
    coordinates = np.empty((len(target.vocabulary), dim), target.dtype)
    basis = pairs.vectors[:, :dim] / np.sqrt(pairs.values[:dim]).astype(target.dtype)
    if dim:
        coordinates[:size] = target.matmat(basis)
        if len(coordinates) > size:
            project(basis, coordinates[size:])
    return coordinates


def least_squares(target: Target, request: Request, project: Project) -> Estimate:
    """Fit a target's core, and place the other words. The incidences are left to the caller."""
    size = target.size
    pairs = principal_axes(target, request.most)
    total = centred_product(target, target)
    found = int((pairs.values > _noise(pairs.values, total, size)).sum())
    available = int((pairs.values > _MIN_COUPLING * size).sum())
    dim = min(available, max(found, request.count or 0))
    values = scores = coordinates = principal_coordinates(target, pairs, project, dim).astype(float)
    if coordinates.size:  # Two-valued directions if they hold most variance, and else skewed ones.
        core = coordinates[:size] - coordinates[:size].mean(axis=0)
        values = unmixing.two_valued(core, request.rng(), noisy=False)
        if unmixing.hold_most(core, values) and values.shape[1] >= (request.count or 1):
            values, scores = unmixing.settle(coordinates, values)
        else:
            values, scores = unmixing.settle_skewed(coordinates, core, request.count)
    while True:
        couplings, gains = _couplings(target, values[:size], total)
        if request.count or gains.min(initial=np.inf) > least_gain(size):
            break
        values, scores = (np.delete(part, gains.argmin(), axis=1) for part in (values, scores))
    complete = found <= len(couplings) < request.most or not len(couplings)
    return Estimate(values, scores, couplings, np.zeros(0), size, "pmi", complete)


def _noise(eigenvalues: Array, total: float, size: int) -> float:
    """Return the largest eigenvalue that noise could give, were the rest of the matrix noise."""
    # Real eigenvalues are not counted as noise, but at least half of the dimensions always are.
    signal = np.maximum(eigenvalues[: size // 2], 0)
    for kept in range(len(signal), -1, -1):
        rest = max(total - (signal[:kept] ** 2).sum(), 0)
        edge = 2.1 * np.sqrt(rest * size) / max(size - 1 - kept, 1)
        if kept == 0 or signal[kept - 1] > edge:
            break
    return max(edge, _MIN_COUPLING * size)


def centred_product(first: Target, second: Target) -> float:
    """Return the sum over all cells of two cores' product, their rows and columns centred."""
    size = first.size
    means = first.matmat(np.full((size, 1), 1 / size, first.dtype))[:, 0]

    def multiply(ids: Array) -> float:
        rows = first.rows(ids) - (means - means.mean()) - means[ids, None]
        other = rows if second is first else second.rows(ids)
        return float(np.einsum("ij,ij->i", rows, other).sum(dtype=float))

    return sum(thread_map(multiply, _blocks(size)))


def agreement(target: Target, columns: Array) -> Array:
    """Return xᵀTx for each column x, once it is centred."""
    centred = columns - columns.mean(axis=0)
    return np.asarray((centred * target.matmat(centred.astype(target.dtype))).sum(axis=0))


def _couplings(target: Target, values: Array, total: float) -> tuple[Array, Array]:
    """Return γ, and the log-likelihood that each attribute adds if what is left is noise."""
    if not values.size:
        return np.zeros(0), np.zeros(0)
    agreements = agreement(target, values)
    couplings, variances = unmixing.couplings_of(values, agreements)
    left = max(total - couplings @ agreements, 1e-12) / (target.size - 1) ** 2
    gains = couplings**2 / (2 * np.maximum(variances * left, 1e-30))
    return couplings, np.where(couplings > _MIN_COUPLING, gains, 0)


def _blocks(size: int) -> list[Array]:
    return np.split(np.arange(size), range(_BLOCK, size, _BLOCK))
