"""Attributes from a PMI matrix, by least squares.

Centring its rows and columns removes every term but Σ γ_k x_k x_kᵀ, x being the centred values. So
its positive eigenvectors span the attributes, whatever words are missing.

An attribute's incidence is plainly its share of the text. If words are missing from the model's
2^d, that share is off by sampling error, while each word's bias still gives the incidence exactly.
So the biases are used wherever they are affine in the attributes, as the model says they are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from eigenlex.analysis.attributes.results import Estimate
from eigenlex.analysis.attributes.unmixing import (
    Request,
    couplings_of,
    hold_most,
    settle,
    skewed,
    two_valued,
)
from eigenlex.arrays import Array
from eigenlex.engine.counting.window import window_weights
from eigenlex.engine.solvers.decompose import solve
from eigenlex.engine.solvers.eigenpairs import Eigenpairs
from eigenlex.errors import EigenlexError
from eigenlex.model.counts import Counts
from eigenlex.model.target import DenseTarget, Target, dense_core
from eigenlex.runtime.threads import slices, thread_map
from eigenlex.text.vocabulary import Vocabulary


def least_gain(words: int) -> float:
    """Return the log-likelihood that a new attribute must add: what its values cost to state.

    There are 2^words ways to choose them, so by a union bound noise passes with a chance of
    about exp(-8).
    """
    return words * float(np.log(2)) + 8


@dataclass(frozen=True)
class Chance:
    """How the counts of random text differ from independent Poisson draws.

    Attributes:
        dispersion: A cell's variance over its mean. It is below 1 if far pairs count for less.
        crowding: The weight of a token's contexts beyond the first, over the number of tokens.
    """

    dispersion: float = 1.0
    crowding: float = 0.0

    @classmethod
    def of(cls, counts: Counts) -> "Chance":
        """Work it out from the window and the documents' mean length, where they are known."""
        if counts.counting is None or counts.origin is None:
            return cls()
        weights = window_weights(counts.counting.window, counts.counting.weighting) / counts.unit
        length = max(2, counts.origin.tokens / counts.origin.documents)
        pairs = np.maximum(length - 1 - np.arange(len(weights)), 0)
        contexts = 2 * pairs @ weights / length
        return cls(pairs @ weights**2 / (pairs @ weights), (contexts - 1) / counts.origin.tokens)

    def least_gain(self, words: int) -> float:
        """Return the log-likelihood that a new attribute of so many words must add.

        The words of one window all meet each other, so the noise is a sample covariance's, whose
        largest eigenvalue grows as the windows become few.
        """
        inflation = self.dispersion * (1 + (words * self.crowding) ** 0.5) ** 2
        return least_gain(words) * max(1.0, inflation)


_MAX_MISFIT = 0.2
"""The standard deviation, about an affine function, up to which biases follow the model."""
_MAX_COUPLED = 0.1
"""The size of cross terms, relative to the couplings, up to which vectors follow the model."""
_LEAST, _MAX_TERM = 1e-6, 50.0


def shares(values: Array, frequencies: Array | None) -> Array:
    """Return the share of +1 among the tokens or, with no frequencies, among the words."""
    share = np.average(values > 0, axis=0, weights=frequencies) if values.size else np.zeros(0)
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
    terms: Array = positive - brentq(lambda w: _excess(positive - w * missing), 0, most) * missing
    return terms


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


_BLOCK = 512
_MIN_COUPLING = 1e-5


def from_target(target: Target, request: Request) -> Estimate:
    """Read a target as the PMI or, if every entry is positive, as the ratio M."""
    size = min(target.size, 4096)
    core = np.concatenate([target.rows(_ids(part))[:, :size] for part in slices(size, _BLOCK)])
    if not np.isfinite(core).all():
        raise EigenlexError("The target has entries that are not finite. Use a positive epsilon.")
    ratios = core.min() > 0

    def rows(ids: Array) -> Array:
        block = target.rows(ids)[:, :size]
        return np.log(np.maximum(block, 1e-30)) if ratios else block

    core = np.log(core) if ratios else core
    estimate, biases = from_logarithms(target.vocabulary, core, rows, request)
    frequencies = target.vocabulary.counts
    frequencies = None if frequencies is None else frequencies[:size]
    incidences = from_pmi(estimate.values[:size], estimate.couplings, biases, frequencies)
    return replace(estimate, incidences=incidences)


def from_logarithms(
    vocabulary: Vocabulary, core: Array, rows: Callable[[Array], Array], request: Request
) -> tuple[Estimate, Array]:
    """Fit b_i + b_j + Σ γ α_i α_j to the first words' square; return the biases b too."""
    square = DenseTarget(vocabulary, core)

    def project(basis: Array, out: Array) -> None:
        for part in slices(len(out), _BLOCK):
            out[part] = rows(_ids(part) + len(core)) @ basis

    estimate = _fit(square, project, request)
    values = estimate.values[: len(core)]
    return estimate, core.mean(axis=1) - values @ (estimate.couplings * values.mean(axis=0))


def from_smoothed(target: Target, request: Request) -> Estimate:
    """Fit a target of real text, leaving its rare words' rows sparse."""
    return _fit(target, target.project, request)


def principal_axes(target: Target, count: int) -> Eigenpairs:
    """Return the leading eigenpairs of a target's core with its rows and columns centred."""

    def multiply(block: Array) -> Array:
        product = target.matmat(block - block.mean(axis=0))
        centred: Array = product - product.mean(axis=0)
        return centred

    def dense() -> Array:
        core = dense_core(target)
        core -= core.mean(axis=0)
        core -= core.mean(axis=1, keepdims=True)
        return core

    count = min(count, target.size)
    return solve(multiply, dense, target.size, target.dtype, count, tolerance=0.02)


def principal_coordinates(
    target: Target, pairs: Eigenpairs, project: Callable[[Array, Array], None], dim: int
) -> Array:
    """Return every word on the first `dim` principal axes, each scaled by √λ."""
    size = target.size
    coordinates = np.empty((len(target.vocabulary), dim), target.dtype)
    basis = pairs.vectors[:, :dim] / np.sqrt(pairs.values[:dim]).astype(target.dtype)
    if dim:
        coordinates[:size] = target.matmat(basis)
        if len(coordinates) > size:
            project(basis, coordinates[size:])
    return coordinates


def _fit(target: Target, project: Callable[[Array, Array], None], request: Request) -> Estimate:
    size = target.size
    pairs = principal_axes(target, request.most)
    total = centred_product(target, target)
    noise = _noise(pairs.values, total, size)
    found = int((pairs.values > noise).sum())
    available = int((pairs.values > _MIN_COUPLING * size).sum())
    dim = min(available, max(found, request.count or 0))
    coordinates = principal_coordinates(target, pairs, project, dim)
    values, scores = _unmix(coordinates.astype(float), size, request)
    while True:
        couplings, gains = _couplings(target, values[:size], total)
        if request.count or gains.min(initial=np.inf) > least_gain(size):
            break
        values, scores = (np.delete(part, gains.argmin(), axis=1) for part in (values, scores))
    frequencies = target.vocabulary.counts
    incidences = shares(values[:size], None if frequencies is None else frequencies[:size])
    complete = found <= len(couplings) < request.most or not len(couplings)
    return Estimate(values, scores, couplings, incidences, size, "pmi", complete)


def _unmix(coordinates: Array, size: int, request: Request) -> tuple[Array, Array]:
    """Take two-valued directions if they hold most of the variance, and else skewed ones."""
    if not coordinates.size:
        return coordinates, coordinates
    core = coordinates[:size] - coordinates[:size].mean(axis=0)
    values = two_valued(core, request.rng(), noisy=False)
    if hold_most(core, values) and values.shape[1] >= (request.count or 1):
        return settle(coordinates, values, steps=10)
    return settle(coordinates[:, : request.count], skewed(core[:, : request.count]), steps=1)


def _noise(eigenvalues: Array, total: float, size: int) -> float:
    """Return the largest eigenvalue that noise could give, were the rest of the matrix noise."""
    # Real eigenvalues are not counted as noise, but at least half of the dimensions always are.
    signal = np.maximum(eigenvalues[: size // 2], 0)
    edge = 0.0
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

    def multiply(part: slice) -> float:
        rows = first.rows(_ids(part)) - (means - means.mean()) - means[part, None]
        other = rows if second is first else second.rows(_ids(part))
        return float(np.einsum("ij,ij->i", rows, other).sum(dtype=float))

    return sum(thread_map(multiply, slices(size, _BLOCK)))


def agreement(target: Target, columns: Array) -> Array:
    """Return xᵀTx for each column x, once it is centred."""
    centred = columns - columns.mean(axis=0)
    sums: Array = (centred * target.matmat(centred.astype(target.dtype))).sum(axis=0)
    return sums


def _couplings(target: Target, values: Array, total: float) -> tuple[Array, Array]:
    """Return γ, and the log-likelihood that each attribute adds if what is left is noise."""
    if not values.size:
        return np.zeros(0), np.zeros(0)
    agreements = agreement(target, values)
    couplings, variances = couplings_of(values, agreements)
    left = max(total - couplings @ agreements, 1e-12) / (target.size - 1) ** 2
    gains = couplings**2 / (2 * np.maximum(variances * left, 1e-30))
    return couplings, np.where(couplings > _MIN_COUPLING, gains, 0)


def _ids(part: slice) -> Array:
    return np.arange(part.start, part.stop)
