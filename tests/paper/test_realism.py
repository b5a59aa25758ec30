"""C8 holds on text from the paper's model, and each check fails where its premise does."""

import numpy as np
import pytest

import eigenlex
from eigenlex.paper import realism
from eigenlex.paper.claims import CLAIMS
from eigenlex.paper.harness import Setup
from eigenlex.paper.real_text import RealText
from eigenlex.paper.realism import held_out_families
from eigenlex.paper.theory.joint import JointModel

STRENGTHS = np.linspace(0.75, 0.3, 7)
MODEL = eigenlex.AttributeModel(STRENGTHS)
VALUES = MODEL.values.astype(float)
PMI = VALUES * np.arctanh(STRENGTHS) @ VALUES.T


def text_of(ratios):
    corpus = JointModel(ratios).sample(600_000)
    words = corpus.vocabulary.words
    return RealText(corpus, eigenlex.load_questions([words[:4]]), dim=20)


def judge(ratios):
    with eigenlex.using(threads=1):
        return CLAIMS["C8"].judge(Setup(attributes=6, draws=1, text=text_of(ratios)))


@pytest.fixture
def without_spectrum(monkeypatch):
    """The remarks on the spectrum are slow, and no part of the verdict."""
    monkeypatch.setattr(realism, "_on_the_spectrum", lambda *_: [])


def with_quirks():
    """Each two words also have a liking of their own, which outweighs any one attribute."""
    quirks = np.random.default_rng(0).standard_normal(PMI.shape)
    return np.exp(0.7 * PMI + 0.6 * (quirks + quirks.T))


def adding_in_m():
    return 1 + VALUES * (0.99 * STRENGTHS / STRENGTHS.sum()) @ VALUES.T


def marked_by_other_words():
    """An attribute shows most in the company of other words, as `these` marks a plural."""
    marks = np.kron(np.eye(7), [1, -1]).repeat(8, axis=1)
    company = VALUES * np.linspace(0, 1.5, 7) @ marks
    return np.exp(np.block([[0.4 * PMI, company], [company.T, marks.T @ marks]]))


def test_the_claim_holds_on_the_papers_own_text():
    verdict = judge(np.exp(PMI))
    assert verdict.word == "holds", verdict.findings


def test_held_out_strengths_are_the_planted_ones():
    families = held_out_families(text_of(np.exp(PMI)))
    found = sorted(np.tanh(families.coupling), reverse=True)
    assert found == pytest.approx(STRENGTHS, abs=0.05)


@pytest.mark.parametrize(
    ("world", "broken"), [(with_quirks, 0), (adding_in_m, 1), (marked_by_other_words, 2)]
)
def test_each_check_fails_without_its_premise(without_spectrum, world, broken):
    verdict = judge(world())
    assert verdict.word == "fails", verdict.findings
    assert not verdict.checks[broken].passes, verdict.findings


def test_text_without_families_gets_no_verdict(without_spectrum):
    verdict = judge(np.ones((128, 128)))
    assert verdict.word == "not run"
    assert "0 families" in verdict.not_run
