"""A researcher's own matrix, function of M, or joint distribution."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import eigenlex
from eigenlex.engine import solvers
from eigenlex.model.target import DenseTarget, dense_core
from eigenlex.paper.perturb import map_entries
from eigenlex.paper.theory.joint import JointModel

pytestmark = pytest.mark.filterwarnings("error")
WORDS = ["queen", "king", "woman", "man"]
ROYAL = eigenlex.AttributeModel([0.5, 0.3], words=WORDS)


def symmetric(size, density=0.02):
    half = sparse.random(size, size, density=density, random_state=0)
    return sparse.csr_array(half + half.T + sparse.diags(50 / np.arange(1, size + 1)))


def wrapped(matrix):
    return DenseTarget(eigenlex.Vocabulary(list(map(str, range(len(matrix))))), matrix)


@pytest.mark.parametrize("size", [60, 1100])
def test_numpy_and_scipy_matrices_give_their_eigenvalues(size):
    matrix = symmetric(size)
    dense = matrix.toarray()
    expected = np.linalg.eigvalsh(dense)[::-1][:5]
    for given in (dense, dense.astype(np.float32), matrix, sparse.coo_matrix(matrix)):
        assert_allclose(eigenlex.decompose(given, 5).eigenvalues, expected, rtol=1e-5)
    assert (dense == matrix.toarray()).all()


@pytest.mark.parametrize("form", [np.array, sparse.csc_array, np.ndarray.tolist])
def test_words_name_the_rows_and_extra_rows_are_projected(form):
    truth = np.array([[2, 1], [1, 0], [0, 3], [1, 1]])
    vectors = eigenlex.decompose(form(truth @ truth[:3].T), 2, words=WORDS).embedding()
    assert_allclose(vectors[WORDS] @ vectors[WORDS].T, truth @ truth.T, atol=1e-9)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_one_asymmetric_entry_is_named(form):
    matrix = symmetric(300).toarray()
    matrix[270, 290] += 1e-5  # Rounding, which gives no warning either.
    assert eigenlex.decompose(form(matrix), 200).residuals.max() < 1e-10
    matrix[270, 290] += 0.01
    with pytest.raises(eigenlex.EigenlexError, match=r"not symmetric: entry \(270, 290\)"):
        eigenlex.decompose(form(matrix), 3)


@pytest.mark.parametrize("size", [60, 1100])
def test_a_target_is_refused_by_either_solver_if_asymmetric_or_not_finite(size):
    matrix = symmetric(size).toarray()
    with pytest.raises(eigenlex.EigenlexError, match="not symmetric"):
        eigenlex.decompose(wrapped(np.triu(matrix)), 3)
    matrix[3, 3] = np.nan
    with pytest.raises(eigenlex.EigenlexError, match="NaN"):
        eigenlex.decompose(wrapped(matrix), 3)


@pytest.mark.parametrize(
    ("matrix", "words", "phrase"),
    [
        (np.ones((2, 3)), None, "square"),
        (np.ones(4), None, "real numbers"),
        (np.eye(2) * 1j, None, "real numbers"),
        ([[1, 2], [2]], None, "real numbers"),
        (ROYAL.counts(), None, "eigenlex.pmi"),
        (eigenlex.Embedding(WORDS, np.eye(4)), None, "got Embedding"),
        (np.diag([1, -np.inf]), None, "infinite"),
        (np.eye(2), ["a"], "as many different words"),
        (np.eye(2), ["a", "a"], "1 differ"),
        (ROYAL.target(), WORDS, "its own words"),
    ],
)
def test_what_is_no_such_matrix_is_refused(matrix, words, phrase):
    with pytest.raises(eigenlex.EigenlexError, match=phrase):
        eigenlex.decompose(matrix, 1, words=words)


def test_an_unconverged_pair_warns_whatever_stopped_the_solver(monkeypatch):
    matrix = symmetric(1100).astype(np.float32)
    with pytest.warns(eigenlex.EigenlexWarning, match="3 of 3 eigenpairs did not converge"):
        eigenlex.decompose(matrix, 3, tolerance=1e-9)
    with pytest.warns(eigenlex.EigenlexWarning, match="did not converge in float32"):
        eigenlex.decompose(matrix[:50, :50], 3, tolerance=1e-9)
    with pytest.warns(eigenlex.EigenlexWarning, match="did not converge"):
        eigenlex.decompose(matrix.toarray() + np.float32(200), 30)  # One mode swamps the rest.
    monkeypatch.setattr(solvers, "MAX_RESTARTS", 0)
    with warnings.catch_warnings(record=True, action="always") as told:
        eigenlex.decompose(matrix, 60)
    assert any("did not converge" in str(one.message) for one in told)


@pytest.mark.parametrize("size", [60, 1100])
def test_zeros_beside_a_large_negative_eigenvalue_give_no_warning(size):
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((size, 2)))[0]
    found = eigenlex.decompose((axes * [1, -1e5]) @ axes.T, 5).eigenvalues
    assert_allclose(found, [1, 0, 0, 0, 0], atol=1e-8)


def test_a_function_of_m_equals_the_target_of_that_name(topical_text):
    counts = eigenlex.count(topical_text, preset="plain", contexts=100)
    own = map_entries(eigenlex.ratio(counts), lambda m: 2 * (m - 1) / (m + 1))
    ours, theirs = (eigenlex.decompose(t, 6).embedding() for t in (eigenlex.mstar(counts), own))
    assert len(theirs) > 1000
    assert_allclose(theirs.vectors, ours.vectors, atol=1e-9)
    assert_allclose(
        dense_core(map_entries(ROYAL.target("ratio"), np.log)), dense_core(ROYAL.target())
    )


@pytest.mark.parametrize(
    ("function", "phrase"),
    [(np.log, "-inf for the entry 0"), (np.sum, "each entry"), ("log", "Expected a function")],
)
def test_a_bad_function_is_refused(function, phrase):
    with pytest.raises(eigenlex.EigenlexError, match=phrase):
        map_entries(np.eye(3), function)


@pytest.mark.parametrize(
    "questions",
    [[(3, 2, 1, 0)], {"sex": np.array([[3, 2, 1, 0]])}, [("man", "woman", "king", "queen")]],
)
def test_any_table_is_sampled_and_scored(questions):
    model = JointModel(sparse.csr_array(70 * ROYAL.joint), questions, words=WORDS)
    assert_allclose(model.joint, ROYAL.joint)
    counts = eigenlex.count(model.sample(100_000), preset="plain")
    order = [counts.vocabulary.index(word) for word in WORDS]
    seen = counts.to_scipy().toarray()[np.ix_(order, order)]
    assert_allclose(seen / seen.sum(), ROYAL.joint, atol=0.003)
    spectrum = eigenlex.decompose(eigenlex.pmi(counts), 2)
    score = eigenlex.score_model(spectrum.embedding(), model, corners=4)
    assert (score.accuracy, score.answered, score.unspanned) == (1, 4, None)
    assert score.residual < 0.05


@pytest.mark.parametrize(
    ("table", "questions", "phrase"),
    [
        ([[1, 2], [3, 1]], None, "not symmetric"),
        ([[1, -1], [-1, 1]], None, "negative"),
        ([[1, 0], [0, 0]], None, "Row 1"),
        (np.ones((3, 2)), None, "square"),
        (np.ones((4, 4)), [(0, 1, 2, 4)], "from 0 to 3"),
        (np.ones((4, 4)), [(0, 1, 2)], "four word ids"),
        (np.ones((4, 4)), [WORDS], "'queen', which is not a word"),
    ],
)
def test_a_bad_table_or_question_is_refused(table, questions, phrase):
    with pytest.raises(eigenlex.EigenlexError, match=phrase):
        JointModel(table, questions)


def test_a_tree_is_scored_as_evaluate_scores_it():
    model = eigenlex.tree_model([0.6, 0.5, 0.4, 0.3], sharing=0.5)
    vectors = eigenlex.decompose(model.target(), 9).embedding()
    expected = eigenlex.evaluate(vectors, model.analogies(), rule="paper").accuracy
    assert 0 < eigenlex.score_model(vectors, model).accuracy == expected < 1
    with pytest.raises(eigenlex.EigenlexError, match="no analogies"):
        eigenlex.score_model(vectors, JointModel(model.joint))


def test_the_corner_matters_only_with_unequal_incidences():
    def accuracies(incidence):
        model = eigenlex.AttributeModel(np.linspace(0.3, 0.8, 6), [incidence] * 6)
        vectors = model.spectrum("ratio", 20).embedding()
        return [eigenlex.score_model(vectors, model, corners=k).accuracy for k in (1, 4)]

    assert accuracies(0.3) == pytest.approx([0.633, 0.814], abs=1e-3)
    one, four = accuracies(0.5)
    assert 0 < one == pytest.approx(four)
