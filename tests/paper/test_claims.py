"""Each verdict holds in the paper's world, and fails in one where its premise is false.

A world is changed where the experiments get their models and perturbations. The judges stay as
they are. Each case names the checks that must fail, and between them they name every check.
"""

from functools import reduce

import numpy as np
import pytest

import eigenlex
from eigenlex.model.target import DenseTarget
from eigenlex.paper import claims, experiments
from eigenlex.paper.claims import CLAIMS
from eigenlex.paper.experiments import dim_grid, halfway, trace
from eigenlex.paper.harness import UNIFORM, Setup
from eigenlex.paper.perturb import remove_pairs
from eigenlex.paper.real_text import RealText
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.joint import JointModel
from eigenlex.paper.theory.predictions import expected_accuracy, forecast_noise


def judge(name, **settings):
    with eigenlex.using(threads=1):
        return CLAIMS[name].judge(Setup(**{"attributes": 6, "draws": 3, **settings}))


def quirks(patch):
    """Words are more than their attributes: each has a trait of its own, which M also shows."""

    def ratios(model):
        trait = np.random.default_rng(0).standard_normal(model.size)
        return reduce(np.kron, model.factors()) * np.exp(0.6 * np.outer(trait, trait))

    def target(model, *, logarithm):
        return DenseTarget(model.vocabulary, np.log(ratios(model)) if logarithm else ratios(model))

    def joint(model):
        table = ratios(model) * np.outer(model.probabilities, model.probabilities)
        return table / table.sum()

    patch.setattr(AttributeModel, "_target", target)
    patch.setattr(AttributeModel, "joint", property(joint))


def unlike_strengths(patch):
    draw = Setup.model
    patch.setattr(Setup, "model", lambda setup, _, seed, **more: draw(setup, UNIFORM, seed, **more))


def logarithm_for_m(patch):
    patch.setattr(experiments, "model_target", lambda model, *_: model.target("pmi"))


def m_for_logarithm(patch):
    exact = AttributeModel.target
    patch.setattr(AttributeModel, "target", lambda model, *_: exact(model, "ratio"))


def dependent_noise(patch):
    patch.setattr(experiments, "add_noise", experiments.dependent_noise)


def biased_vocabulary(patch):
    draw = experiments.random_words
    patch.setattr(experiments, "random_words", lambda *given, biased: draw(*given, biased=True))


def more_than_the_pairs(patch):
    """What is removed is every pair of words on opposite sides of the attribute."""

    def without(model, attribute):
        side = model.values[:, attribute]
        return remove_pairs(model.target(), np.argwhere(side[:, None] > side), value=2)

    patch.setattr(experiments, "without_relation", without)


BREAKS = {
    "C1": {quirks: {0, 1}, unlike_strengths: {2}},
    "C2": {quirks: {0, 1, 2, 3}},
    "C3": {unlike_strengths: {0, 1}, quirks: {2}, logarithm_for_m: {3}},
    "C4": {dependent_noise: {0, 1, 2}, unlike_strengths: {0}},
    "C5": {dependent_noise: {0, 1}, biased_vocabulary: {2}, more_than_the_pairs: {3}},
    "C6": {biased_vocabulary: {0}, m_for_logarithm: {1, 2}},
    "C7": {more_than_the_pairs: {0, 1}},
}
CASES = [(name, change) for name, changes in BREAKS.items() for change in changes]


@pytest.mark.parametrize("name", BREAKS)
def test_a_claim_holds_under_its_premise(name):
    verdict = judge(name)
    assert verdict.word == "holds", verdict.findings
    assert set().union(*BREAKS[name].values()) == set(range(len(verdict.checks)))


@pytest.mark.parametrize("name", BREAKS)
def test_a_claim_holds_at_the_papers_size(name):
    verdict = judge(name, attributes=8, draws=1, noise=(1,))
    assert verdict.holds, verdict.findings


@pytest.mark.parametrize(("name", "change"), CASES, ids=lambda one: getattr(one, "__name__", one))
def test_a_claim_fails_without_its_premise(monkeypatch, name, change):
    change(monkeypatch)
    verdict = judge(name)
    failed = {k for k, check in enumerate(verdict.checks) if not check.passes}
    assert verdict.word == "fails"
    assert failed >= BREAKS[name][change], verdict.findings


@pytest.mark.parametrize(("shared", "word"), [(True, "holds"), (False, "fails")])
def test_c7_fails_on_text_whose_relation_lies_only_in_its_pairs(shared, word):
    model = AttributeModel([0.5] * 7)
    pairs = np.column_stack([np.arange(0, 64, 4), 64 + np.arange(0, 64, 4)])
    table = model.joint.copy() if shared else np.full((128, 128), 128.0**-2)
    table[pairs, pairs[:, ::-1]] *= 1 if shared else 8
    corpus = JointModel(table, words=model.vocabulary.words).sample(600_000)
    questions = eigenlex.load_questions(np.array(model.vocabulary.words)[pairs].tolist())
    text = RealText(corpus, questions, dim=20)
    assert text.pmi.scores["add"].max() > 0.8
    verdict = judge("C7", text=text)
    assert (verdict.word, len(verdict.checks)) == (word, 3), verdict.findings


@pytest.mark.parametrize(("strength", "papers"), [(0.1, 0.26), (0.5, 0.8), (0.9, 2.4)])
def test_the_limit_under_noise_follows_the_strength_and_the_papers_does_not(strength, papers):
    model = AttributeModel([strength] * 8)
    noisy = [eigenlex.add_noise(model.target(), 0.5, seed=seed) for seed in range(2)]
    found = halfway([trace(model, target, dim_grid(8)) for target in noisy])
    forecast = forecast_noise(model, 0.5)
    assert found / forecast.breakdown == pytest.approx(papers, rel=0.05)
    assert 0.8 < found / forecast.limit < 1


def test_c4_is_headed_by_what_it_tests_and_reports_the_short_form_apart(monkeypatch):
    setup = Setup(attributes=6, draws=1, noise=(0.25, 0.5))
    verdict = CLAIMS["C4"].judge(setup)
    short = [
        found / (6 + more + np.arctanh(strength) * 2 ** (3 + more / 2) / scale)
        for more, strength, scale, found, _ in experiments.breakdowns(setup)
    ]
    factor = max(*short, 1 / min(short))
    assert "2^(d/2)/σ" in CLAIMS["C4"].statement
    assert "2^(d/2)/σ" in verdict.checks[2].what
    assert "γ" not in CLAIMS["C4"].statement
    assert f"factor of {factor:.2f} at worst, which meets" in verdict.remarks[1]
    monkeypatch.setattr(claims, "_MAX_FACTOR", factor - 0.01)
    assert "which misses" in CLAIMS["C4"].judge(setup).remarks[1]


def test_weak_noise_has_no_limit_and_the_weak_attributes_go_first():
    model, dims = AttributeModel([0.2] * 3 + [0.8] * 5), np.array([8, 256])
    assert forecast_noise(AttributeModel([0.5] * 8), 0.1).limit == np.inf
    found = trace(model, eigenlex.add_noise(model.target(), 0.1), dims).accuracy
    predicted = expected_accuracy(model, 0.1, 256, dims)
    assert predicted.tolist() == [1, 10 / 28]
    assert found == pytest.approx(predicted, abs=0.03)
