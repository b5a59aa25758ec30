"""A playground for teaching: every state is computed here, and the page only draws it."""

from typing import Any

import numpy as np
from scipy.linalg import hadamard

from eigenlex.analysis.scoring.answering import Posed, credits
from eigenlex.arrays import Array
from eigenlex.engine.solvers import decompose
from eigenlex.model.search.rules import find_rule
from eigenlex.model.spectrum import Spectrum
from eigenlex.paper.perturb import add_noise
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.score_model import pose_model
from eigenlex.runtime.resources import using
from eigenlex.runtime.threads import silence

ATTRIBUTES = 6
SPREADS = (0.01, 0.08, 0.16, 0.25, 0.35, 0.45)
"""Strengths are evenly spaced within this distance of ½. Were they equal, no basis would lead."""
NOISES = (0.0, 0.1, 0.25, 0.5, 1.0)
DIMS = (*range(1, 13), 14, 16, 19, 22, 26, 32, 42, 57, 64)
CORNERS = ("man", "boy", "king", "prince", "woman", "girl", "queen", "princess")
"""Names for the words that differ only in the three strongest attributes."""

_PURE = 0.7
# Where each direction among the corners points on the page: the three edges, then what bends them.
_VIEW = np.array(
    [[1, 0], [0, 1], [0.5, 0.42], [0.3, -0.3], [-0.25, 0.2], [0.2, 0.25], [-0.15, -0.2]]
)
_VIEW_ORDER = [4, 2, 1, 6, 5, 3, 7]


def playground_states() -> dict[str, Any]:
    """Return what the page draws; `states` is indexed by target, spread and noise."""
    models = [AttributeModel(0.5 + spread * np.linspace(1, -1, ATTRIBUTES)) for spread in SPREADS]
    posed = pose_model(models[0], models[0].vocabulary)[0]
    with silence(), using(threads=1):
        states = {
            name: [[_state(model, name, noise, posed) for noise in NOISES] for model in models]
            for name in ("ratio", "pmi")
        }
    return {
        "strengths": [model.strengths.round(2).tolist() for model in models],
        "noises": NOISES,
        "dims": DIMS,
        "corners": CORNERS,
        "states": states,
    }


def _state(model: AttributeModel, name: str, noise: float, posed: Posed) -> dict[str, Any]:
    target = add_noise(model.target(name), noise, multiplicative=name == "ratio")
    spectrum = decompose(target, model.size)
    vectors, rule = spectrum.embedding().vectors, find_rule("paper")
    earned = (credits(vectors[:, :dim], posed, rule, exclude=rule.exclude) for dim in DIMS)
    apart = np.sqrt(((vectors - vectors[0]) ** 2).cumsum(axis=1))
    corners = vectors[:: model.size // len(CORNERS)]
    return {
        "eigenvalues": spectrum.eigenvalues.round(2).tolist(),
        "bands": _bands(spectrum).tolist(),
        "accuracy": [round(float(credit.mean()), 3) for credit in earned],
        "alike": [int((apart[:, dim - 1] < 1e-5).sum()) for dim in DIMS],
        "cubes": [_cube(corners[:, :dim]) for dim in DIMS],
    }


def _bands(spectrum: Spectrum) -> Array:
    """Return how many attributes each eigenvector multiplies, or -1 if it is mixed or idle."""
    # Walsh function j is the product of the attributes whose bits are set in j.
    size = spectrum.target.size
    energy = (hadamard(size, float) @ spectrum.eigenvectors) ** 2 / size
    orders = np.bitwise_count(np.arange(size))
    shares = np.array([energy[orders == order].sum(axis=0) for order in range(ATTRIBUTES + 1)])
    clear = (shares.max(axis=0) > _PURE) & (np.abs(spectrum.eigenvalues) > 1e-9)
    return np.where(clear, shares.argmax(axis=0), -1)


def _cube(corners: Array) -> list[int]:
    """Project eight vectors linearly onto the page, so that a true parallelogram stays one.

    A view of the edges' directions alone would always show a perfect cube. So the four
    directions in which it can bend are given a place on the page too.
    """
    left, page = corners - corners.mean(axis=0), np.zeros((len(corners), 2))
    for signs, direction in zip(hadamard(len(corners), float)[_VIEW_ORDER], _VIEW, strict=True):
        axis = -signs @ left
        if (length := np.linalg.norm(axis)) > 1e-5:
            along = left @ axis / length
            page += np.outer(along, direction)
            left -= np.outer(along, axis / length)
    extent = max(np.abs(page).max(), 0.5)
    return [round(value) for value in (100 * page / extent).ravel().tolist()]
