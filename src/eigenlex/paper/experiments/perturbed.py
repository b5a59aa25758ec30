"""The model under noise, thinning and removal: what the figures draw and the claims judge."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenlex.arrays import Array
from eigenlex.engine.solvers.decompose import decompose
from eigenlex.model.target import DenseTarget, Target, dense_core
from eigenlex.paper.experiments.setup import NARROW, UNIFORM, Setup, shared
from eigenlex.paper.experiments.trials import Curve, dim_grid, halfway, trace, trace_spectrum
from eigenlex.paper.perturb import add_noise, keep_words, remove_pairs, thin
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.predictions import (
    NoiseForecast,
    expected_accuracy,
    forecast_noise,
    subspace_angle,
)
from eigenlex.runtime.threads import thread_map

KEPT, SLIGHT_NOISE = 0.15, 0.1
"""The share of words that the paper keeps, and the noise that it adds to them."""
THINNED_MORE = 4
"""How many more attributes than usual a model has if it is to be thinned."""
STRENGTHS = (0.1, 0.3, 0.5, 0.7, 0.9)
"""The strengths at which the limit under noise is measured."""
_MOST_DIMS, _MOST_JUDGED = 256, 160


class Breakdown(NamedTuple):
    """The dimension `found` at which accuracy falls through ½, for attributes of one strength."""

    more: int
    strength: float
    scale: float
    found: float
    forecast: NoiseForecast


def dependent_noise(target: Target, scale: float, *, seed: int) -> Target:
    """Add noise whose entries have that scale too, but which has rank one: a control."""
    noise = np.random.default_rng(seed).standard_normal(target.size)
    return DenseTarget(target.vocabulary, dense_core(target) + scale * np.outer(noise, noise))


@shared
def noisy_curves(
    setup: Setup,
    spread: float | None,
    scale: float,
    *,
    more: int = 0,
    strength: float = 0.5,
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
    for more, strength in [*((0, strength) for strength in STRENGTHS), (2, 0.5)]:
        model = AttributeModel([strength] * (setup.attributes + more))
        for scale in sorted(set(setup.noise)):
            forecast = forecast_noise(model, scale)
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
        return [trace_spectrum(model, spectrum, dims, rule) for rule in rules]

    draws = [both for both in thread_map(one, setup.seeds("thinning", 20)) if both[0].questions]
    return {rule: [both[k] for both in draws] for k, rule in enumerate(rules)}


def thinned_forecast(setup: Setup, dims: Array) -> Array:
    """Predict the mean accuracy of the PMI in `thinned_curves`, by the paper's rule."""
    models = (setup.model(UNIFORM, seed, more=THINNED_MORE) for seed in setup.seeds("thinning", 20))
    each = [expected_accuracy(m, SLIGHT_NOISE, round(KEPT * m.size), dims) for m in models]
    mean: Array = np.mean(each, axis=0)
    return mean


def random_words(model: AttributeModel, count: int, seed: int) -> Target:
    """Return the PMI of so many words, chosen at random."""
    chosen = np.random.default_rng(seed).choice(model.size, count, replace=False)
    return keep_words(model.target("pmi"), chosen)


def biased_words(model: AttributeModel, count: int, seed: int) -> Target:
    """Return the PMI of so many words that all agree in the first attribute: a control."""
    chosen = np.random.default_rng(seed).choice(model.size // 2, count, replace=False)
    return keep_words(model.target("pmi"), chosen)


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


def faint_model(attributes: int) -> AttributeModel:
    """Return the graded model with a first attribute that any removal can drown: a control."""
    return graded_model(attributes, first=0.001)


def attribute_angle(model: AttributeModel, target: Target) -> float:
    """Return ‖sin Θ‖_F between a target's top d eigenvectors and the attributes of its words."""
    found: Array = decompose(target, model.attributes).eigenvectors
    return subspace_angle(model.values_of(target.vocabulary), found)


@shared
def noise_angle(setup: Setup, scale: float, *, dependent: bool = False) -> float:
    """Return the mean `attribute_angle` of the graded model under noise."""
    model, noisy = graded_model(setup.attributes), dependent_noise if dependent else add_noise

    def one(seed: int) -> float:
        return attribute_angle(model, noisy(model.target("pmi"), scale, seed=seed))

    return float(np.mean(thread_map(one, setup.seeds("angles", 5))))
