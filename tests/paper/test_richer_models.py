"""Trees, the random hierarchy model, polysemy and continuous attributes."""

from itertools import permutations, product

import numpy as np
import pytest

import eigenlex
from eigenlex.model.target import dense_core
from eigenlex.paper.experiments import rank
from eigenlex.paper.studies.richer import departure
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.paper.theory.joint import (
    continuous_model,
    polysemous_model,
    production_rules,
    random_hierarchy_model,
    tree_model,
)

STRENGTHS = [0.7, 0.6, 0.5, 0.4, 0.3]
MODELS = {
    "tree": lambda: tree_model(STRENGTHS),
    "random hierarchy": lambda: random_hierarchy_model(6, 4, 3),
    "polysemy": lambda: polysemous_model(AttributeModel(STRENGTHS, [0.5, 0.3, 0.4, 0.5, 0.3])),
    "months": lambda: continuous_model(6).beside(AttributeModel([0.5, 0.3])),
    "years": lambda: continuous_model(8, periodic=False).beside(AttributeModel([0.5, 0.3])),
}


def pmi_of(model):
    return dense_core(model.target())


def spectrum_of(model):
    return np.linalg.eigvalsh(pmi_of(model))[::-1]


@pytest.mark.parametrize("name", MODELS)
def test_the_three_ways_into_the_engine_agree(name):
    model = MODELS[name]()
    assert model.joint.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.joint, model.joint.T)
    from_counts = dense_core(eigenlex.pmi(model.counts(), epsilon=0))
    np.testing.assert_allclose(from_counts, pmi_of(model), atol=1e-9)
    counts = eigenlex.count(model.sample(100_000, seed=1), preset="plain")
    ids = [model.vocabulary.index(word) for word in counts.vocabulary]
    expected = 200_000 * model.joint[np.ix_(ids, ids)]
    assert 0.7 < ((counts.to_scipy().toarray() - expected) ** 2 / expected).mean() < 1.4


@pytest.mark.parametrize("name", MODELS)
def test_questions_have_four_different_words(name):
    families = list(MODELS[name]().analogies())
    assert families
    for family in families:
        assert {len({q.a, q.b, q.c, *q.answers}) for q in family.questions} == {4}


def test_a_tree_that_shares_everything_is_the_flat_model():
    tree = tree_model(STRENGTHS, sharing=1)
    np.testing.assert_allclose(pmi_of(tree), pmi_of(AttributeModel(STRENGTHS)), atol=1e-12)
    assert rank(spectrum_of(tree)) == 6
    assert departure(pmi_of(tree), tree.questions["levels"]) < 1e-12


def test_a_pure_tree_has_one_eigenvalue_for_each_level_and_no_parallelograms():
    tree, s = tree_model(STRENGTHS), np.array(STRENGTHS)
    # The PMI of two words that part at each level, and last of a word with itself.
    by_level = np.append(0, np.log1p(s).cumsum()) + np.append(np.log1p(-s), 0)
    words = np.array([16, 8, 4, 2, 1, 1])
    haar = [words[k + 1 :] @ by_level[k + 1 :] - words[k] * by_level[k] for k in range(5)]
    expected = np.append(np.repeat(haar, [1, 2, 4, 8, 16]), words @ by_level)
    np.testing.assert_allclose(spectrum_of(tree), np.sort(expected)[::-1], atol=1e-9)
    gaps = [
        departure(pmi_of(tree_model(s, sharing=x)), tree.questions["levels"]) for x in (0, 0.5, 0.9)
    ]
    assert gaps[0] > gaps[1] > gaps[2] > 0.01


def test_the_random_hierarchy_equals_a_count_of_all_its_sentences():
    symbols, synonyms = 3, 2
    rules = production_rules(symbols, synonyms, 3, seed=4)

    def expand(sentence, level):
        for choices in product(range(synonyms), repeat=len(sentence)):
            yield np.concatenate([level[x, r] for x, r in zip(sentence, choices, strict=True)])

    sentences = [[root] for root in range(symbols)]
    for level in rules[:-1]:
        sentences = [longer for sentence in sentences for longer in expand(sentence, level)]
    table = np.zeros((symbols * synonyms,) * 2)
    for sentence, choices in product(sentences, product(range(synonyms), repeat=4)):
        for first, second in permutations(sentence * synonyms + choices, 2):
            table[first, second] += 1
    used = np.ix_(*[table.any(axis=1)] * 2)
    model = random_hierarchy_model(symbols, synonyms, 3, seed=4)
    np.testing.assert_allclose(model.joint, table[used] / table.sum())


def test_synonyms_of_the_random_hierarchy_share_a_row():
    model = random_hierarchy_model(8, 4, 4, seed=1)
    assert rank(spectrum_of(model)) == 8
    assert departure(pmi_of(model), model.questions["synonyms"]) is None
    assert departure(pmi_of(model), model.questions["parts"]) > 0.5


def test_a_polysemous_word_adds_up_its_senses():
    flat = AttributeModel(STRENGTHS, [0.5, 0.3, 0.4, 0.5, 0.3])
    model = polysemous_model(flat, 0.2, senses=3, seed=2)
    order = np.random.default_rng(2).permutation(32)
    merge = np.eye(28)[np.append([0, 0, 0, 1, 1, 1], np.arange(2, 28))].T
    joint = flat.counts(1).to_scipy().toarray()[np.ix_(order, order)] / 2
    np.testing.assert_allclose(model.joint, merge @ joint @ merge.T)
    assert 6 < rank(spectrum_of(model)) <= 6 + 2 * 2
    matrix, asked = pmi_of(model), model.questions
    assert 0 < departure(matrix, asked["one-sense"]) < departure(matrix, asked["many-senses"]) / 3
    assert departure(matrix[:, 2:], asked["one-sense"]) < 1e-12


def test_months_have_the_published_fourier_spectrum():
    values = spectrum_of(continuous_model(12, width=3))
    np.testing.assert_allclose(
        values[:6], np.repeat([1.78661865, 0.61060553, 0.32151274], 2), rtol=1e-7
    )


@pytest.mark.parametrize("periodic", [True, False])
def test_binary_analogies_stay_exact_beside_a_continuous_attribute(periodic):
    model = continuous_model(10, periodic=periodic).beside(AttributeModel([0.6, 0.4], [0.5, 0.3]))
    assert rank(spectrum_of(model)) == 10 + 2
    vectors = eigenlex.decompose(model.target(), 11).embedding()
    score = eigenlex.evaluate(vectors, model.analogies(), rule="paper")
    accuracy = {family.name: family.accuracy for family in score.families}
    assert accuracy["binary"] == 1
    assert accuracy["shift"] < 0.5
    assert departure(pmi_of(model), model.questions["binary"]) < 1e-12


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tree_model([0.5, 1]), "attribute 2 is 1"),
        (lambda: tree_model([0.5] * 40), "limited to 8,192"),
        (lambda: tree_model([0.5], sharing=2), "sharing"),
        (lambda: random_hierarchy_model(4, 5), "synonyms"),
        (lambda: polysemous_model(AttributeModel([0.5] * 30)), "limited to 8,192"),
        (lambda: polysemous_model(AttributeModel([0.5] * 3), 1.5), "share"),
        (lambda: continuous_model(3), "points"),
        (lambda: continuous_model(width=float("nan")), "width"),
        (lambda: random_hierarchy_model(16, 1, 2).target(), "never occur"),
    ],
)
def test_bad_settings_are_refused(build, message):
    with pytest.raises(eigenlex.EigenlexError, match=message):
        build()
