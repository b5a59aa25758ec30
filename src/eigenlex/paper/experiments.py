"""The runs on random models that figures draw and claims judge: clean, perturbed, and spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from eigenlex.arrays import Array
from eigenlex.engine.solvers import decompose
from eigenlex.engine.targets import standard
from eigenlex.model.spectrum import Spectrum
from eigenlex.model.target import DenseTarget, Target, dense_core
from eigenlex.paper.harness import NARROW, UNIFORM, Setup, shared
from eigenlex.paper.perturb import add_noise, keep_words, remove_pairs, thin
from eigenlex.paper.theory import predictions
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.grid import GridModel
from eigenlex.paper.theory.score_model import credits_by_dim, pose_model, residuals, unspanned
from eigenlex.runtime.threads import thread_map

TARGET_NAMES = {"ratio": "M", "pmi": "log M", "shifted": "log(M + ε)", "mstar": "M*"}
FAINT_STRENGTH = 0.001
"""An attribute of this strength is drowned by any removal, which makes it a control."""
KEPT, SLIGHT_NOISE = 0.15, 0.1
"""The share of words that the paper keeps, and the noise that it adds to them."""
THINNED_MORE = 4
"""How many more attributes than usual a model has if it is to be thinned."""
_MOST_DIMS, _MOST_JUDGED = 256, 160


@dataclass(frozen=True, eq=False)
class Curve:
    """One target's spectrum, and its scores at each of `dims`; see `ModelScore`.

    Row k of `by_attribute` is the accuracy on the questions that change attribute k.
    """

    eigenvalues: Array
    dims: Array
    questions: int
    accuracy: Array
    by_attribute: Array
    residual: Array
    unspanned: Array

    def at(self, dim: int) -> int:
        """Return the place of a dimension in `dims`."""
        return list(self.dims).index(dim)


def band_ends(attributes: int) -> Array:
    """Return the dimensions at which each band of M is complete: 1, d + 1, and so on."""
    return np.cumsum([comb(attributes, k) for k in range(attributes + 1)])


def dim_grid(attributes: int, most: int | None = None) -> Array:
    """Return every small dimension, larger ones in steps of a tenth or so, and the bands' ends."""
    most = min(most or 2**attributes, 2**attributes)
    ends = band_ends(attributes)
    spread = np.geomspace(1, most, 50).round().astype(int)
    dims = np.unique(np.concatenate([np.arange(attributes + 5), spread, ends, ends - 1]))
    return dims[(dims > 0) & (dims <= most)]


def trace(model: GridModel, given: Target | Spectrum, dims: Array, rule: str = "paper") -> Curve:
    """Solve a target once, unless its full spectrum is given, and score it at each dimension."""
    spectrum = given if isinstance(given, Spectrum) else decompose(given, given.size)
    target = spectrum.target
    vectors = spectrum.embedding(min(int(dims[-1]), target.size)).vectors
    posed, changed = pose_model(model, target.vocabulary)
    places = np.minimum(dims, vectors.shape[1]) - 1
    earned = credits_by_dim(vectors, posed, dims, rule)
    using = (changed[:, :, None] == np.arange(model.attributes)).any(axis=1)
    return Curve(
        spectrum.eigenvalues,
        dims,
        len(changed),
        earned.sum(axis=1) / max(len(changed), 1),
        (earned @ using / np.maximum(using.sum(axis=0), 1)).T,
        residuals(vectors, posed)[places],
        unspanned(vectors, model.values_of(target.vocabulary))[places],
    )


def model_target(model: GridModel, name: str, epsilon: float) -> Target:
    """Return one of `TARGET_NAMES`: exactly, or else from the expected counts."""
    if name in ("ratio", "pmi"):
        return model.target(name)
    counts = model.counts()
    return standard.mstar(counts) if name == "mstar" else standard.pmi(counts, epsilon=epsilon)


@shared
def clean_curves(
    setup: Setup, spread: float | None, name: str, *, more: int = 0, protocol: str = "paper"
) -> list[Curve]:
    """Trace one unperturbed target of 50 random models, the same models for every target."""

    def one(seed: int) -> Curve:
        model = setup.model(spread, seed, more=more)
        target = model_target(model, name, setup.epsilon)
        return trace(model, target, dim_grid(model.attributes), protocol)

    return thread_map(one, setup.seeds("strengths", 50))


def mean(curves: Sequence[Curve], score: str = "accuracy") -> Array:
    """Return the mean of one of the curves' fields over the draws."""
    return np.asarray(np.mean([getattr(curve, score) for curve in curves], axis=0))


def mean_at(curves: Sequence[Curve], dim: int, score: str = "accuracy") -> float:
    """Return that mean at one dimension."""
    return float(mean(curves, score)[curves[0].at(dim)])


def halfway(curves: Sequence[Curve]) -> float:
    """Return the dimension at which the mean accuracy falls through ½ after its peak.

    It is 0 if the accuracy never reaches ½, and inf if it stays there.
    """
    dims, accuracy = curves[0].dims, mean(curves)
    if accuracy.max() < 0.5:
        return 0.0
    below = np.flatnonzero((accuracy < 0.5) & (np.arange(len(dims)) > accuracy.argmax()))
    if not len(below):
        return np.inf
    step = [below[0], below[0] - 1]
    return float(np.interp(0.5, accuracy[step], dims[step]))


class Breakdown(NamedTuple):
    """The dimension `found` at which accuracy falls through ½, for attributes of one strength."""

    more: int
    strength: float
    scale: float
    found: float
    forecast: predictions.NoiseForecast


def dependent_noise(target: Target, scale: float, *, seed: int) -> Target:
    """Add noise whose entries have that scale too, but which has rank one: a control."""
    noise = np.random.default_rng(seed).standard_normal(target.size)
    return DenseTarget(target.vocabulary, dense_core(target) + scale * np.outer(noise, noise))


@shared
def noisy_curves(
    setup: Setup,
    spread: float | None,
    scale: float,
    more: int = 0,
    strength: float = 0.5,
    *,
    dependent: bool = False,
) -> list[Curve]:
    """Trace the PMI of random models whose P(i, j) is multiplied by exp(noise)."""

    def one(seed: int) -> Curve:
        model = setup.model(spread, seed, more=more, strength=strength)
        target = (dependent_noise if dependent else add_noise)(model.target(), scale, seed=seed)
        return trace(model, target, dim_grid(model.attributes, _MOST_DIMS))

    is_papers = more <= 0 and strength == 0.5 and not dependent
    return thread_map(one, setup.seeds("noise", 10 if is_papers else 3))


@shared
def breakdowns(setup: Setup) -> list[Breakdown]:
    """Measure the limit at each strength and scale, and at ½ with two more attributes.

    A case is left out if its predicted limit is below d + 1, or too high to be seen.
    """
    found = []
    for more, strength in [*((0, s) for s in (0.1, 0.3, 0.5, 0.7, 0.9)), (2, 0.5)]:
        model = AttributeModel([strength] * (setup.attributes + more))
        for scale in sorted(set(setup.noise)):
            forecast = predictions.forecast_noise(model, scale)
            if model.attributes + 1 <= forecast.limit <= min(model.size / 2, _MOST_JUDGED):
                curves = noisy_curves(setup, NARROW, scale, more=more, strength=strength)
                half = max(halfway(curves), model.attributes)
                found.append(Breakdown(more, strength, scale, half, forecast))
    return found


@shared
def thinned_curves(setup: Setup, name: str) -> dict[str, list[Curve]]:
    """Trace a target with fewer words and slight noise, by the rules `paper` and `excluded`.

    A draw with no question is left out.
    """
    rules = ("paper", "excluded")

    def one(seed: int) -> list[Curve]:
        model = setup.model(UNIFORM, seed, more=THINNED_MORE)
        target = thin(model.target(name), KEPT, seed=seed)
        target = add_noise(target, SLIGHT_NOISE, seed=seed + 1, multiplicative=name == "ratio")
        spectrum = decompose(target, target.size)
        dims = dim_grid(model.attributes, int(model.size * KEPT / 2))
        return [trace(model, spectrum, dims, rule) for rule in rules]

    draws = [both for both in thread_map(one, setup.seeds("thinning", 20)) if both[0].questions]
    return {rule: [both[k] for both in draws] for k, rule in enumerate(rules)}


def thinned_forecast(setup: Setup, dims: Array) -> Array:
    """Predict the mean accuracy of the PMI in `thinned_curves`, by the paper's rule."""
    models = (setup.model(UNIFORM, seed, more=THINNED_MORE) for seed in setup.seeds("thinning", 20))
    kept = round(KEPT * 2 ** (setup.attributes + THINNED_MORE))
    each = [predictions.expected_accuracy(model, SLIGHT_NOISE, kept, dims) for model in models]
    return np.asarray(np.mean(each, axis=0))


def random_words(model: AttributeModel, count: int, seed: int, *, biased: bool = False) -> Target:
    """Return the PMI of random words. `biased` ones, a control, agree in the first attribute."""
    among = model.size // 2 if biased else model.size
    return keep_words(model.target(), np.random.default_rng(seed).choice(among, count, False))


def thinned_spectra(
    model: AttributeModel, count: int, seeds: Sequence[int], *, biased: bool = False
) -> Array:
    """Return the top d eigenvalues of `random_words`, a row for each seed."""

    def one(seed: int) -> Array:
        target = random_words(model, count, seed, biased=biased)
        return decompose(target, model.attributes).eigenvalues

    return np.array(thread_map(one, seeds))


def without_relation(model: AttributeModel, attribute: int) -> Target:
    """Return the PMI with zeros for all pairs of words that differ only in one attribute."""
    first = np.flatnonzero(model.values[:, attribute] == 1)
    second = first + (model.size >> (attribute + 1))
    return remove_pairs(model.target("pmi"), np.stack([first, second], axis=1))


@shared
def removal_curves(setup: Setup, which: str) -> list[Curve]:
    """Trace the PMI without the pairs of the `strongest` or the `weakest` attribute.

    The one row of `by_attribute` is for that attribute.
    """

    def one(seed: int) -> Curve:
        model = setup.model(UNIFORM, seed)
        removed = int(np.argsort(model.strengths)[-1 if which == "strongest" else 0])
        curve = trace(model, without_relation(model, removed), dim_grid(model.attributes))
        return replace(curve, by_attribute=curve.by_attribute[[removed]])

    return thread_map(one, setup.seeds("removal", 10))


def graded_model(attributes: int, *, first: float = 0.3) -> AttributeModel:
    """Return a model whose strengths rise evenly from 0.3 to 0.7, but for the `first`."""
    return AttributeModel([first, *np.linspace(0.3, 0.7, attributes)[1:]])


def attribute_angle(model: AttributeModel, target: Target) -> float:
    """Return ‖sin Θ‖_F between a target's top d eigenvectors and the attributes of its words."""
    found = decompose(target, model.attributes).eigenvectors
    angles = linalg.subspace_angles(model.values_of(target.vocabulary), found)
    return float(np.linalg.norm(np.sin(angles)))


@shared
def noise_angle(setup: Setup, scale: float, *, dependent: bool = False) -> float:
    """Return the mean `attribute_angle` of the graded model under noise."""
    model, noisy = graded_model(setup.attributes), dependent_noise if dependent else add_noise

    def one(seed: int) -> float:
        return attribute_angle(model, noisy(model.target("pmi"), scale, seed=seed))

    return float(np.mean(thread_map(one, setup.seeds("angles", 5))))


def rank(eigenvalues: Array) -> int:
    """Count the eigenvalues that are not rounding error."""
    return int((np.abs(eigenvalues) > 1e-10 * np.abs(eigenvalues).max()).sum())


def positive(eigenvalues: Array) -> Array:
    """Return the eigenvalues that are above zero by more than rounding."""
    return np.asarray(eigenvalues[eigenvalues > 1e-9 * np.abs(eigenvalues).max()])


def _standard_logs(eigenvalues: Array) -> Array:
    logs = np.log(positive(eigenvalues))
    return np.asarray((logs - logs.mean()) / (logs.std() or 1))


def lognormal_distance(eigenvalues: Array) -> float:
    """Return the Kolmogorov–Smirnov distance of the positive spectrum from its log-normal fit."""
    return float(stats.kstest(_standard_logs(eigenvalues), "norm", method="asymp").statistic)


def shape_distance(first: Array, second: Array) -> float:
    """Return that distance between two positive spectra, each as standardised logarithms."""
    return float(stats.kstest(*map(_standard_logs, (first, second)), method="asymp").statistic)


@shared
def model_spectra(setup: Setup, spread: float | None, target: str) -> Array:
    """Return the exact eigenvalues of 50 random models, a row for each."""
    models = [setup.model(spread, seed) for seed in setup.seeds("strengths", 50)]
    return np.array([model.eigenvalues(target) for model in models])


@shared
def rival_spectrum(setup: Setup, dim: int, target: str) -> Array:
    """Return the eigenvalues, falling, of M or log M in the isotropic model of Arora et al.

    Its PMI is W·Wᵀ, whose diagonal averages 1. The 1,000 rows of W are spherical Gaussian, each
    times a bounded random scale, so the PMI's spectrum is one narrow bulk of `dim` eigenvalues.
    """
    rng, words = np.random.default_rng(setup.seeds("rival 0", 1)[0]), 1000
    vectors = rng.standard_normal((words, dim)) * rng.uniform(0.5, 1.5, (words, 1))
    vectors *= np.sqrt(words / (vectors**2).sum())
    matrix = np.exp(vectors @ vectors.T) if target == "ratio" else vectors.T @ vectors
    return np.linalg.eigvalsh(matrix)[::-1]


def nearest_rival(setup: Setup, eigenvalues: Array) -> tuple[float, int]:
    """Return the least `shape_distance` of an isotropic M from a spectrum, and its dimension."""
    rivals = {dim: rival_spectrum(setup, dim, "ratio") for dim in (10, 30, 100, 300)}
    return min((shape_distance(eigenvalues, rival), dim) for dim, rival in rivals.items())
