"""Noise, thinning and removal: as operators on any target, and against their predictions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eigenlex
from eigenlex.errors import EigenlexError
from eigenlex.model.target import dense_core
from eigenlex.paper.experiments import halfway, mean_at, noise_angle, noisy_curves, without_relation
from eigenlex.paper.harness import NARROW, Setup
from eigenlex.paper.perturb import add_noise, keep_words, remove_pairs, thin
from eigenlex.paper.theory import predictions
from eigenlex.paper.theory.attributes import AttributeModel

SMALL = AttributeModel([0.2, 0.5, 0.7])


@pytest.fixture(scope="module")
def text_target(topical_text):
    """A target of real counts, with more words than contexts."""
    return eigenlex.pmi(eigenlex.count(topical_text, preset="plain", contexts=300, max_words=420))


def whole(target):
    return target.rows(np.arange(len(target.vocabulary)))


@pytest.mark.parametrize(
    "perturb",
    [
        lambda target: add_noise(target, 0.3),
        lambda target: add_noise(target, 0.3, multiplicative=True),
        lambda target: thin(target, 0.5),
        lambda target: remove_pairs(target, np.array([[0, 5], [7, 7], [2, 400], [350, 400]])),
        lambda target: thin(add_noise(remove_pairs(target, np.array([[1, 2]])), 0.1), 0.7),
    ],
)
def test_a_perturbed_target_is_a_consistent_operator(text_target, perturb):
    before = whole(text_target)
    target = perturb(text_target)
    matrix, size = whole(target), target.size
    block = np.random.default_rng(0).standard_normal((size, 4))
    beyond = np.empty((len(matrix) - size, 4))
    target.project(block, beyond)
    assert_allclose(matrix[:size], matrix[:size].T, atol=1e-9)
    assert_allclose(np.vstack([target.matmat(block), beyond]), matrix @ block, atol=1e-8)
    assert_allclose(whole(perturb(text_target)), matrix, atol=0)
    assert_allclose(whole(text_target), before, atol=0)


def test_removal_and_thinning_change_only_what_they_name(text_target):
    words, expected = text_target.vocabulary.words, whole(text_target)
    kept = keep_words(text_target, [words[400], words[3], words[1]])
    assert_allclose(whole(kept), expected[[1, 3, 400]][:, [1, 3]])
    pairs = [(words[0], words[5]), (words[5], words[0]), (words[2], words[400]), ("no", "such")]
    expected[0, 5] = expected[5, 0] = expected[400, 2] = 0
    assert_allclose(whole(remove_pairs(text_target, pairs)), expected, atol=1e-12)


def test_noise_has_its_scale_and_its_predicted_norm():
    model = AttributeModel([0.5] * 9)
    noise = dense_core(add_noise(model.target(), 2)) - dense_core(model.target())
    assert noise.std() == pytest.approx(2, rel=0.01)
    edge = predictions.forecast_noise(model, 2).edge
    assert np.linalg.norm(noise, 2) == pytest.approx(edge, rel=0.03)
    multiplied = add_noise(model.target("ratio"), 2, multiplicative=True)
    assert_allclose(np.log(dense_core(multiplied)) - dense_core(model.target()), noise, atol=1e-9)


def test_reference_thinning():
    found = eigenlex.decompose(keep_words(SMALL.target(), np.array([0, 1, 2, 4, 7])), 5)
    expected = [4.56647828, 2.48996600, 0.91544411, 0, -2.37981381]
    assert_allclose(found.eigenvalues, expected, atol=1e-8)
    scaled = SMALL.values[[0, 1, 2, 4, 7]] * np.sqrt(SMALL.coefficients().gamma)
    attribute_part = np.linalg.eigvalsh(scaled.T @ scaled)
    assert_allclose(attribute_part, [0.92528765, 2.50572672, 4.66568177], atol=1e-8)


def removed_entry(model, attribute):
    """Return c, the PMI of any two words that differ only in one attribute.

    Zeroing those entries is a change of norm |c|.
    """
    gamma = model.coefficients().gamma
    return float(model.coefficients().delta.sum() + gamma.sum() - 2 * gamma[attribute])


def eigenvalues_after_removal(model, attribute):
    """Return the exact spectrum, falling, with an attribute's pairs zeroed.

    The change is -c times the permutation that flips the attribute. So the Walsh functions stay
    eigenvectors: those that carry the attribute gain c, and the others lose it.
    """
    c, n, d = removed_entry(model, attribute), model.size, model.attributes
    shifts = np.where(np.arange(d) == attribute, c, -c)
    constant = n * model.coefficients().delta.sum() - c
    rest = np.repeat([c, -c], [n // 2 - 1, n // 2 - d])
    return -np.sort(-np.concatenate([n * model.coefficients().gamma + shifts, [constant], rest]))


def test_reference_removal():
    c = 0.71294981
    assert removed_entry(SMALL, 0) == pytest.approx(c)
    expected = [6.22545441, 3.68149935, 2.33481024, c, c, c, -c, -4.72034429]
    assert_allclose(eigenvalues_after_removal(SMALL, 0), expected, atol=1e-8)


@pytest.mark.parametrize("attributes", range(2, 8))
def test_the_spectrum_after_removal_is_exact(attributes):
    model = AttributeModel.random(attributes, seed=attributes, low=0, high=1)
    for k in range(attributes):
        found = eigenlex.decompose(without_relation(model, k), model.size).eigenvalues
        assert_allclose(found, eigenvalues_after_removal(model, k), atol=1e-9)


@pytest.mark.parametrize(
    ("attributes", "scale", "estimate", "bound"),
    [(8, 0.1, 0.0362, 0.225), (8, 1, 0.362, 2.26), (10, 0.1, 0.0203, 0.127), (10, 1, 0.203, 1.27)],
)
def test_reference_angles(attributes, scale, estimate, bound):
    forecast = predictions.forecast_noise(AttributeModel(np.linspace(0.3, 0.7, attributes)), scale)
    assert forecast.angle == pytest.approx(estimate, rel=0.003)
    assert forecast.angle_bound == pytest.approx(
        bound, rel=0.02
    )  # The reference used a drawn norm.
    if attributes == 8:
        assert noise_angle(Setup(draws=2), scale) == pytest.approx(estimate, rel=0.06)


@pytest.mark.parametrize("scale", [0.25, 0.5, 1, 2])
def test_accuracy_halves_near_the_predicted_dimension(scale):
    assert 0.6 < halfway(noisy_curves(Setup(draws=2), NARROW, scale)) / (16 / scale) < 1.5


def test_accuracy_can_be_perfect_with_half_the_attributes_missing():
    curves = noisy_curves(Setup(draws=2), NARROW, 0.1)
    assert mean_at(curves, 4) > 0.95
    assert mean_at(curves, 4, "unspanned") == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: add_noise(SMALL.target(), -1), "scale of the noise"),
        (lambda: add_noise(AttributeModel([0.5] * 16).target(), 1), "GB"),
        (lambda: thin(SMALL.target(), 1.5), "fraction"),
        (lambda: thin(SMALL.target(), 0), "Keep more words"),
        (lambda: remove_pairs(SMALL.target(), np.array([[0, 8]])), "from 0 to 7"),
    ],
)
def test_bad_parameters_are_refused(request_, message):
    with pytest.raises(EigenlexError, match=message):
        request_()
