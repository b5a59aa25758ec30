"""The steps that the default adds to the eigenvectors: refining, shrinking and stretching."""

from dataclasses import replace

import numpy as np
import pytest

import eigenlex
from eigenlex.arrays import unit_rows
from eigenlex.engine.fitting import refine
from eigenlex.engine.fitting.fit import fit
from eigenlex.engine.targets.gpu import build_blocked_target
from eigenlex.engine.targets.standard import make_target
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.settings import PRESETS, for_corpus
from eigenlex.paper.theory.attributes import AttributeModel

BARE = replace(PRESETS["default"].fitting, dim=16, refine=3, spelling=0.0, signal_dim=0)


@pytest.fixture(scope="module")
def counts(topical_text):
    return eigenlex.count(topical_text, contexts=600)


def cosines(vectors):
    return unit_rows(vectors) @ unit_rows(vectors).T


def test_the_slopes_are_those_of_the_loss_and_the_steps_lower_it(counts):
    target, k = make_target(counts, BARE), refine.NEGATIVES
    rates = counts.vocabulary.counts[:600] / 400
    ratios = np.exp(target.rows(np.arange(600))) * 1.5 - 0.5
    weights = np.sqrt(np.minimum((ratios + k) * np.outer(rates, rates), refine.FULL_WEIGHT))
    np.fill_diagonal(weights, 0)

    def total(vectors):
        x = vectors.astype(float) @ vectors.T
        both = ratios * np.logaddexp(0, -x) + k * np.logaddexp(0, x)
        return (weights * both / (ratios + k)).sum()

    first, way = np.random.default_rng(0).standard_normal((2, 600, 5), np.float32) / 2
    ours = refine.Loss(target, 0.5, np.log(1.5), rates)
    slopes = ours.plain_slopes(first, np.zeros(600, np.float32))[0][:, :-1]
    change = (total(first - 0.01 * way) - total(first + 0.01 * way)) / 0.02
    assert (slopes * way).sum() == pytest.approx(change, rel=0.01)
    assert total(refine.descend(ours, first, 1)) < total(first)


@pytest.mark.parametrize("refined", [600, 400])
def test_words_beyond_the_refined_ones_land_among_them(counts, refined, monkeypatch):
    monkeypatch.setattr(refine, "MAX_WORDS", refined)
    model = fit(counts, BARE).embedding
    topics = np.array([word.partition("w")[0] for word in model.vocabulary])
    nearest = cosines(model.vectors)[refined:, :refined].argmax(axis=1)
    assert (topics[nearest] == topics[refined:]).mean() > 0.99


def test_a_pair_that_was_removed_does_not_come_back(topical_text):
    """Two corpora that differ in one pair give the same vectors once it is removed from both."""
    counts = eigenlex.count(topical_text, max_words=200)
    target, pair = make_target(counts, BARE), np.array([[150, 199]])
    cells = counts.to_scipy().toarray()
    cells[150, 199] = cells[199, 150] = 100 * cells.max()
    other = eigenlex.Counts.from_matrix(counts.vocabulary, cells)
    removed = eigenlex.remove_pairs(target, pair)
    fitting = replace(BARE, eigenvalue_power=0.25)  # Only one of them knows the size of its text.
    here, there = (fit(c, fitting, target=removed).embedding.vectors for c in (counts, other))
    assert np.array_equal(here, there)
    assert cosines(fit(other, fitting).embedding.vectors)[150, 199] > cosines(here)[150, 199] + 0.1


def test_the_arrays_of_the_gpu_give_the_same_refinement(counts):
    transform = Transform("pmi", 0.5, centered=True)
    blocked = build_blocked_target(counts, transform, np, damping=0, frequency_power=0.15)
    ours, theirs = (fit(counts, BARE, target=t).embedding.vectors for t in (None, blocked))
    np.testing.assert_allclose(cosines(ours), cosines(theirs), atol=0.01)


def test_a_chosen_matrix_is_not_refined(counts, monkeypatch):
    monkeypatch.setattr(eigenlex.model.settings, "REFINED_FROM", (1,))
    monkeypatch.setattr(eigenlex.model.settings, "LEAST_WORDS", 1)
    for chosen, steps in ({}, 1), ({"epsilon": 0.1}, 0), ({"target": "ppmi"}, 0):
        made = eigenlex.train(counts, dim=50, spelling=0, stretch=0, **chosen).provenance
        assert made.fitting.refine == steps
    with pytest.raises(eigenlex.EigenlexError, match="would undo"):
        eigenlex.train(counts, target="ppmi", refine=2)


def test_counts_without_frequencies_are_not_refined():
    with pytest.warns(eigenlex.EigenlexWarning, match="`refine` is not used"):
        model = eigenlex.train(AttributeModel([0.5] * 4).counts(), dim=4, refine=2)
    assert model.provenance.fitting.refine == 0


def test_small_corpora_skip_what_cannot_help_them():
    small, large = (for_corpus(PRESETS["default"].fitting, n, n // 1000) for n in (10**5, 10**8))
    assert (small.refine, small.stretch) == (0, 0)
    assert min(large.refine, large.stretch) > 0


def test_dimensions_of_noise_are_shrunk_and_neighbours_are_purer():
    rng = np.random.default_rng(0)
    own = rng.integers(10, size=(2500, 1))
    kinds = np.where(rng.random((2500, 5)) < 0.5, own, rng.integers(10, size=(2500, 5)))
    baskets = (kinds + 10 * rng.integers(60, size=kinds.shape)).astype(str).tolist()

    def purity(model):
        kinds = np.array(model.vocabulary.words, int) % 10
        return (kinds[np.argsort(-cosines(model.vectors))[:, 1:11]] == kinds[:, None]).mean()

    shrunk, whole = (eigenlex.train(baskets, dim=200, spelling=0, signal_dim=k) for k in (None, 0))
    assert 9 <= shrunk.provenance.fitting.signal_dim < 15
    assert shrunk.dim == 200
    assert shrunk.vectors.any(axis=0).all()
    assert purity(shrunk) > max(0.9, purity(whole) + 0.1)


@pytest.fixture(scope="module")
def stretched():
    """A language in which 150 words have two forms each, told apart by the words around them."""
    rng = np.random.default_rng(0)
    themes = rng.integers(200, size=(150, 12))
    lines = []
    for word, form in zip(
        rng.integers(150, size=12_000), rng.integers(2, size=12_000), strict=True
    ):
        around = [f"c{k}" for k in rng.choice(themes[word], 4)]
        lines.append([*around[:2], f"f{form}{rng.integers(4)}", f"w{word}_{form}", *around[2:]])
    settings = {"dim": 80, "spelling": 0, "bootstrap": 2}
    return [eigenlex.train(lines, stretch=weight, **settings) for weight in (1, 0)]


def test_the_stretch_widens_a_relation_and_axis_undoes_it(stretched):
    pairs = [(f"w{k}_0", f"w{k}_1") for k in range(150)]
    gaps = [np.mean([1 - model.similarity(*pair) for pair in pairs]) for model in stretched]
    assert gaps[0] > 1.3 * gaps[1]
    assert stretched[0].provenance.fitting.stretch == 1
    found = [eigenlex.axis(model, pairs[:5], words=["w9_1"]).words[0] for model in stretched]
    assert found[0].position == pytest.approx(found[1].position, abs=1e-4)


@pytest.mark.parametrize("dim", [80, 30])
def test_the_stretch_is_undone_after_truncating_and_storing(stretched, dim, tmp_path):
    model, plain = (m.truncate(dim) for m in stretched)
    model.save(tmp_path / "model")
    model = eigenlex.load(tmp_path / "model")
    assert not np.allclose(cosines(model.vectors), cosines(plain.vectors), atol=0.05)
    undone = model.unstretched()
    np.testing.assert_allclose(cosines(undone.vectors), cosines(plain.vectors), atol=1e-4)
    for one, other, expected in zip(*(m.resampled() for m in (undone, model, plain)), strict=True):
        np.testing.assert_allclose(
            *(unit_rows(m.vectors) for m in (one, other.unstretched())), atol=1e-4
        )
        assert np.abs(cosines(one.vectors) - cosines(expected.vectors)).mean() < 0.01
