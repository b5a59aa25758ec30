"""The closed forms, against published reference values and against brute force."""

from functools import reduce
from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import eigenlex
from eigenlex.errors import EigenlexError
from eigenlex.model.target import dense_core
from eigenlex.paper.theory.attributes import AttributeModel, CorrelatedModel, TernaryModel
from eigenlex.paper.theory.score_model import score_model

S, P = (0.2, 0.5, 0.7), (0.5, 0.3, 0.2)
COUPLINGS = [[0.2, 0.1, 0], [0.1, 0.5, 0.05], [0, 0.05, 0.7]]
TARGETS = st.sampled_from(["ratio", "pmi"])
FEWER = settings(max_examples=25)


@st.composite
def models(draw, least=1):
    size = draw(st.integers(least, 5))
    strengths = draw(st.lists(st.floats(0.01, 0.97), min_size=size, max_size=size))
    incidences = draw(st.lists(st.floats(0.05, 0.5), min_size=size, max_size=size))
    return AttributeModel(strengths, incidences)


def brute_force(model, target):
    """M or log M, entry by entry from the definition."""

    def factor(s, p, x, y):
        q = p / (1 - p)
        return 1 + s * (1 if x > 0 else -q) * (1 if y > 0 else -q)

    words = list(product((1, -1), repeat=model.attributes))
    matrix = [
        [np.prod(list(map(factor, model.strengths, model.incidences, a, b))) for b in words]
        for a in words
    ]
    return np.array(matrix) if target == "ratio" else np.log(matrix)


def falling(target):
    return np.linalg.eigvalsh(dense_core(target))[::-1]


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=2e-8)


def embed(model, target, dim):
    return eigenlex.decompose(model.target(target), dim).embedding()


def test_reference_entries():
    model = AttributeModel(S, P)
    close(model.probabilities, [0.03, 0.12, 0.07, 0.28] * 2)
    first = [3.06, 1.485, 1.60285714, 0.77785714, 2.04, 0.99, 1.06857143, 0.51857143]
    close(model.target("ratio").rows(np.array([0]))[0], first)
    factors = [[0.4, 2], [0.48413253, 2.10770421], [0.48401746, 2.25973254]]
    close(np.linalg.eigvalsh(model.factors()), factors)
    delta, eta, gamma = model.coefficients()
    close(delta, [-0.02041100, 0.00275059, 0.04717612])
    close(eta, [0, 0.07940094, 0.12195206])
    close(gamma, [0.20273255, 0.24391264, 0.23954801])


@pytest.mark.parametrize(
    ("incidences", "target", "expected"),
    [
        (P, "ratio", "9.52569558 2.18802005 2.04033126 1.90513912"
                     " .46865719 .43760401 .40806625 .09373144"),
        (P, "pmi", "2.52051395 1.94057982 1.62186043 0 0 0 0 -.35728290"),
        (None, "ratio", "8 5.6 4 2.8 1.6 1.12 .8 .56"),
        (None, "pmi", "6.93840422 4.39444915 1.62186043 0 0 0 0 -4.00739448"),
    ],
)  # fmt: skip
def test_reference_spectra(incidences, target, expected):
    close(AttributeModel(S, incidences).eigenvalues(target), np.array(expected.split(), float))


def test_reference_spectra_of_the_engines_targets():
    counts = AttributeModel(S, P).counts()
    shifted = [2.51614558, 1.92079245, 1.60499267, 0.0043109, 0.00394624, 0.0036792, -0.00088421]
    close(falling(eigenlex.pmi(counts, epsilon=0.01)), [*shifted, -0.28663816])
    star = [2.39911832, 1.88236594, 1.55676985, 0.00141672, -0.01041385, -0.02477259, -0.05770765]
    close(falling(eigenlex.mstar(counts)), [*star, -0.35407573])


def test_reference_ternary_spectra():
    model = TernaryModel([0.2], [0.05])
    close(model.eigenvalues("ratio"), [3, 0.4, 0.3])
    close(model.eigenvalues("pmi"), [0.38566248, 0.28242095, -0.03947477])


def test_reference_correlated_spectra():
    leading = [7.00280430, 4.54762902, 1.40428049]
    loose, exact = CorrelatedModel(COUPLINGS), CorrelatedModel(COUPLINGS, normalized=True)
    close(loose.eigenvalues(), [*leading, 0, 0, 0, 0, -4.10782221])
    close(falling(loose.target()), loose.eigenvalues())
    close(exact.eigenvalues(), [*leading, 0.09183693, 0, 0, 0, -4.15791928])
    means = dense_core(loose.target("ratio")).mean(axis=1)
    assert_allclose([means.min(), means.max()], [0.879501, 1.140156], atol=1e-6)
    close(dense_core(exact.target("ratio")).mean(axis=1), 1)


@given(models(), TARGETS)
def test_operator_and_spectrum_equal_brute_force(model, name):
    matrix, target = brute_force(model, name), model.target(name)
    block = np.random.default_rng(0).standard_normal((model.size, 3))
    close(dense_core(target), matrix)
    close(target.matmat(block), matrix @ block)
    expected = np.linalg.eigvalsh(matrix)[::-1]
    close(model.eigenvalues(name), expected)
    close(model.eigenvalues(name, top=3), expected[:3])
    pairs = model.spectrum(name, model.size if name == "ratio" else model.attributes)
    vectors = pairs.eigenvectors
    close(matrix @ vectors, vectors * pairs.eigenvalues)
    close(vectors.T @ vectors, np.eye(vectors.shape[1]))


@FEWER
@given(models())
def test_coefficients_rebuild_the_pmi_which_has_one_negative_mode(model):
    (delta, eta, gamma), values = model.coefficients(), model.values
    linear = values @ eta
    rebuilt = delta.sum() + linear + linear[:, None] + (values * gamma) @ values.T
    close(rebuilt, brute_force(model, "pmi"))
    assert (model.eigenvalues() > 0).sum() == model.attributes
    assert (model.eigenvalues() < 0).sum() == 1


@FEWER
@given(models())
def test_expected_counts_give_the_model_back_through_the_engine(model):
    ratios, roots = dense_core(eigenlex.ratio(model.counts())), np.sqrt(model.probabilities)
    close(ratios, brute_force(model, "ratio"))
    subsets = reduce(np.kron, [[1, qs] for qs in model.odds * model.strengths])
    close(np.linalg.eigvalsh(ratios * np.outer(roots, roots)), np.sort(subsets))


@given(models(), TARGETS)
def test_a_threshold_is_the_rank_of_the_attributes_own_mode(model, name):
    modes = model.modes(name)
    values = np.array([mode.eigenvalue for mode in modes])
    own = {m.attributes[0]: m.eigenvalue for m in modes if m.band == 1}
    for k, rank in enumerate(model.thresholds(name).diagonal()):
        assert (values > own[k] * (1 + 1e-9)).sum() < rank <= (values > own[k] * (1 - 1e-9)).sum()


def test_an_analogy_is_first_answered_at_its_threshold():
    model = AttributeModel([0.9, 0.8, 0.3])
    a, b, c, d = (model.vocabulary.words[i] for i in (7, 3, 6, 2))
    first = int(model.thresholds("pmi")[0, 2])
    distances = [dict(embed(model, "pmi", dim).analogy(a, b, c, rule="paper")) for dim in (2, 3)]
    assert first == 3
    assert [sum(score > -1e-6 for score in found.values()) for found in distances] == [2, 1]
    assert distances[1][d] > -1e-6
    assert model.thresholds("ratio").diagonal().tolist() == [2, 3, 5]


@FEWER
@given(models(least=2), st.data())
def test_ratio_condition_equals_brute_force(model, data):
    ids = data.draw(st.lists(st.integers(0, model.size - 1), min_size=4, max_size=4))
    a, b, c, d = brute_force(model, "pmi")[ids]
    close(model.ratio_gap(*model.values[ids]), np.abs(b - a - d + c).max())
    question = model.analogies().families[0].questions[0]
    close(model.ratio_gap(*model.values_of([*question[:3], *question.answers])), 0)


@FEWER
@given(models(least=2))
def test_the_pmi_is_exact_at_d_dimensions_for_any_strengths(model):
    vectors = eigenlex.decompose(
        eigenlex.pmi(model.counts(), epsilon=0), model.attributes
    ).embedding()
    score = score_model(vectors, model)
    assert (score.accuracy, score.answered) == (1, comb(model.attributes, 2) * model.size // 4)
    assert max(score.residual, score.unspanned) < 1e-6


def test_ties_share_the_credit_below_d_dimensions():
    model = AttributeModel.random(8)
    scores = [score_model(embed(model, "pmi", dim), model) for dim in (5, 7, 8)]
    close([score.accuracy for score in scores], [1 / 8, 1 / 2, 1])
    close([score.unspanned for score in scores], [3 / 8, 1 / 8, 0])


def test_m_is_perfect_whenever_a_band_is_complete():
    model = AttributeModel(np.random.default_rng(0).normal(0.5, 0.001, 8))
    vectors = embed(model, "ratio", 256)
    score = {dim: score_model(vectors.truncate(dim), model) for dim in (8, 9, 16, 37, 64, 93, 256)}
    assert [score[dim].accuracy for dim in (8, 9, 37, 93, 256)] == [0.5, 1, 1, 1, 0]
    assert all(0.7 < score[dim].accuracy < 0.95 for dim in (16, 64))
    assert score[9].residual < 1e-9 < 0.5 < score[37].residual
    assert score_model(vectors.truncate(64), model, exclude=True).accuracy == 1


@FEWER
@given(st.lists(st.tuples(st.floats(0.05, 0.95), st.floats(0.01, 0.45)), min_size=2, max_size=3))
def test_ternary_closed_forms_and_analogies(parameters):
    model = TernaryModel(*zip(*parameters, strict=True))
    ratios = reduce(np.kron, model.factors())
    close(dense_core(eigenlex.ratio(model.counts())), ratios)
    close(model.eigenvalues("ratio"), np.linalg.eigvalsh(ratios)[::-1])
    close(model.eigenvalues("pmi"), np.linalg.eigvalsh(np.log(ratios))[::-1])
    assert np.count_nonzero(model.eigenvalues("pmi")) == 2 * model.attributes + 1
    assert score_model(embed(model, "pmi", 2 * model.attributes), model).accuracy == 1


def test_normalising_correlated_attributes_bends_their_analogies():
    loose, exact = (CorrelatedModel(COUPLINGS, normalized=flag) for flag in (False, True))
    assert score_model(embed(loose, "pmi", 4), loose).residual < 1e-6
    assert score_model(embed(exact, "pmi", 4), exact).residual > 0.01


def test_forty_attributes_need_nothing_of_their_size():
    strengths = np.linspace(0.6, 0.5, 40)
    modes = AttributeModel(strengths).modes("ratio", top=1000)
    assert [mode.band for mode in modes[:821]] == [0] + [1] * 40 + [2] * 780
    for mode in modes:
        assert mode.eigenvalue == pytest.approx(2**40 * strengths[list(mode.attributes)].prod())
    assert_allclose(AttributeModel(strengths).eigenvalues(top=40), 2**40 * np.arctanh(strengths))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: AttributeModel([]), "list of finite numbers"),
        (lambda: AttributeModel([0.5], words=["a", "a"]), "2 different words"),
        (lambda: AttributeModel([0.5] * 40).target(), "at most 20 attributes"),
        (lambda: AttributeModel([0.5] * 14).counts(), "at most 13 attributes"),
        (lambda: dense_core(AttributeModel([0.5] * 16).target()), "GB"),
        (lambda: AttributeModel(S).spectrum("pmi", 4), "from 1 to 3"),
        (lambda: AttributeModel(S).ratio_gap(*np.zeros((4, 3))), "3 values"),
        (lambda: CorrelatedModel([[0.2, 0.1], [0, 0.2]]), "transpose"),
        (lambda: CorrelatedModel(np.eye(13) / 2).target(), "at most 12 attributes"),
    ],
)
def test_impossible_requests_are_refused(request_, message):
    with pytest.raises(EigenlexError, match=message):
        request_()
