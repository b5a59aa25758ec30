"""The shape of a spectrum, whatever its scale, and the two accounts that predict one."""

import numpy as np
from scipy import special

from eigenlex.arrays import Array
from eigenlex.paper.experiments.setup import Setup, shared


def isotropic_vectors(words: int, dim: int, *, self_pmi: float = 1.0, seed: int = 0) -> Array:
    """Return W, with PMI = W·Wᵀ: spherical Gaussian rows, each times a bounded random scale.

    `self_pmi` is the mean of the diagonal. The spectrum is one narrow bulk of `dim` eigenvalues.
    """
    rng = np.random.default_rng(seed)
    vectors: Array = rng.standard_normal((words, dim)) * rng.uniform(0.5, 1.5, (words, 1))
    vectors *= np.sqrt(self_pmi * words / (vectors**2).sum())
    return vectors


RIVAL_DIMS = (10, 30, 100, 300)
_RIVAL_WORDS = 1000


def positive(eigenvalues: Array) -> Array:
    """Return the eigenvalues that are above zero by more than rounding."""
    kept: Array = eigenvalues[eigenvalues > 1e-9 * np.abs(eigenvalues).max()]
    return kept


def standard_logs(eigenvalues: Array) -> Array:
    """Return the logarithms of the positive eigenvalues, rising, with mean 0 and variance 1."""
    logs = np.sort(np.log(positive(eigenvalues)))
    standard: Array = (logs - logs.mean()) / (logs.std() or 1)
    return standard


def lognormal_distance(eigenvalues: Array) -> float:
    """Return the Kolmogorov–Smirnov distance of the positive spectrum from its log-normal fit."""
    fitted = special.ndtr(standard_logs(eigenvalues))
    steps = np.linspace(0, 1, len(fitted) + 1)
    return float(max((steps[1:] - fitted).max(), (fitted - steps[:-1]).max()))


def shape_distance(first: Array, second: Array) -> float:
    """Return the Kolmogorov–Smirnov distance between two spectra's `standard_logs`."""
    logs = standard_logs(first), standard_logs(second)
    one, other = (np.searchsorted(x, np.concatenate(logs), "right") / len(x) for x in logs)
    return float(np.abs(one - other).max())


@shared
def model_spectra(setup: Setup, spread: float | None, target: str) -> Array:
    """Return the exact eigenvalues of 50 random models, a row for each."""
    models = [setup.model(spread, seed) for seed in setup.seeds("strengths", 50)]
    return np.array([model.eigenvalues(target) for model in models])


@shared
def rival_spectrum(setup: Setup, dim: int, target: str, draw: int = 0) -> Array:
    """Return the eigenvalues, falling, of M or log M for isotropic vectors of 1,000 words."""
    seed = setup.seeds(f"rival {draw}", 1)[0]
    vectors = isotropic_vectors(_RIVAL_WORDS, dim, seed=seed)
    matrix = np.exp(vectors @ vectors.T) if target == "ratio" else vectors.T @ vectors
    return np.linalg.eigvalsh(matrix)[::-1]


def nearest_rival(setup: Setup, eigenvalues: Array) -> tuple[float, int]:
    """Return the least `shape_distance` of an isotropic M from a spectrum, and its dimension."""
    return min(
        (shape_distance(eigenvalues, rival_spectrum(setup, dim, "ratio")), dim)
        for dim in RIVAL_DIMS
    )
