"""What theory expects of each perturbation of the PMI, for attributes of incidence ½."""

from dataclasses import dataclass

import numpy as np

from eigenlex.arrays import Array
from eigenlex.paper.theory.attributes import AttributeModel


@dataclass(frozen=True)
class NoiseForecast:
    """The effects of independent noise of scale σ on n words.

    Attributes:
        edge: Its norm, 2σ√n. By Weyl's inequality no eigenvalue moves farther.
        breakdown: The paper's dimension √n/σ near which analogies fail.
        limit: That dimension for the weakest attribute, by `noise_power`. It is inf if all the
            noise is too weak to outweigh the attribute.
        short_limit: d + γ√n/σ, which `limit` nears for K far below n and small ρ.
        angle: ‖sin Θ‖_F between the old and the new attribute subspace, to first order.
        angle_bound: The Davis–Kahan bound on it, in the form of Yu, Wang and Samworth (2015),
            which needs only the unperturbed gap.
    """

    edge: float
    breakdown: float
    limit: float
    short_limit: float
    angle: float
    angle_bound: float


def forecast_noise(model: AttributeModel, scale: float) -> NoiseForecast:
    """Predict what `add_noise` does to the model's PMI."""
    n, d, gamma = model.size, model.attributes, model.coefficients().gamma
    edge, papers = 2 * scale * n**0.5, n**0.5 / scale
    dims, power = noise_power(model, scale, n)
    limit = float(np.interp(2 * gamma.min(), power, dims, right=np.inf))
    angle = scale * np.sqrt((n - d) * ((n * gamma) ** -2.0).sum())
    bound = 2 * d**0.5 * edge / (n * gamma.min())
    return NoiseForecast(edge, papers, limit, d + gamma.min() * papers, angle, bound)


def noise_power(model: AttributeModel, scale: float, words: int) -> tuple[Array, Array]:
    """Return rising dimensions from d, and at each the squared length v of a vector's noise.

    An attribute's own dimension adds γρ²(1 + ρ²), with ρ = σ/(γ√n) up to 1, where the noise has
    swallowed it. Each further dimension adds its eigenvalue over n, by the semicircle law.
    """
    unit = scale / np.sqrt(words)
    rho = unit / np.maximum(model.coefficients().gamma, unit)
    phi = np.linspace(0, np.pi / 2, 513)  # The last eigenvalue kept is 2σ√n·cos φ.
    dims = model.attributes + words * (phi - np.sin(phi) * np.cos(phi)) / np.pi
    return dims, unit * ((rho + rho**3).sum() + 4 * words * np.sin(phi) ** 3 / (3 * np.pi))


def expected_accuracy(model: AttributeModel, scale: float, words: int, dims: Array) -> Array:
    """Predict the accuracy by the paper's rule on so many words, at dimensions of d or more.

    The squared distance from b - a + c is 4v to the answer, but 4γ + 2v to the query word that
    differs from it in one attribute. So a question is answered while both its γ exceed v/2.
    Other words can win only by chance, which is left out, so this is an upper estimate.
    """
    power = np.interp(dims, *noise_power(model, scale, words))
    strong, d = (2 * model.coefficients().gamma[:, None] > power).sum(axis=0), model.attributes
    return np.asarray(strong * (strong - 1) / (d * (d - 1)))


def marchenko_pastur(attributes: int, words: int) -> tuple[float, float]:
    """Return the range of an attribute's eigenvalue, over m·γ, on m random words."""
    root = float(np.sqrt(attributes / words))
    return max(0, 1 - root) ** 2, (1 + root) ** 2
