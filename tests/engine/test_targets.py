import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import eigenlex
from eigenlex.engine.targets import counted, kernel
from eigenlex.engine.targets.counted import RoundedMatrix, SparseMatrix
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.counts import Rows

FORMULAS = {
    Transform("ratio"): lambda m: m,
    Transform("pmi", 0.01): lambda m: np.log(m + 0.01),
    Transform("pmi", 0.5, centered=True): lambda m: np.log((m + 0.5) / 1.5),
    Transform("ppmi"): lambda m: np.maximum(np.log(m + 1e-300), 0),
    Transform("mstar"): lambda m: 2 * (m - 1) / (m + 1),
}


@pytest.fixture(scope="module")
def counts(topical_text):
    return eigenlex.count(topical_text, contexts=150, window=2)


@pytest.mark.parametrize("transform", FORMULAS, ids=str)
@pytest.mark.parametrize("threshold", [0, 1e-3])
@pytest.mark.parametrize("limit", ["MAX_DENSE_CORE", "MAX_DOUBLE_CORE", None])
def test_every_form_equals_the_formula(counts, transform, threshold, limit, monkeypatch):
    if limit:
        monkeypatch.setattr(counted, limit, 0)
    target = counted.build_target(counts, transform, damping=threshold, frequency_power=0.3)
    shares = counts.vocabulary.counts / counts.origin.tokens
    table = counts.to_scipy().toarray()
    expected, marginals = references.target(table, FORMULAS[transform], shares, threshold)
    block = np.random.default_rng(0).standard_normal((150, 70))
    beyond = np.empty((len(table) - 150, 70), target.dtype)
    target.project(block, beyond)
    close = {"rtol": 1e-4, "atol": 1e-3}
    np.testing.assert_allclose(target.rows(np.arange(len(table))), expected, **close)
    np.testing.assert_allclose(target.matmat(block), expected[:150] @ block, **close)
    np.testing.assert_allclose(beyond, expected[150:] @ block, **close)
    np.testing.assert_allclose(target.weights, (marginals / marginals.mean()) ** 0.3)


@pytest.mark.parametrize("transform", FORMULAS, ids=str)
@pytest.mark.parametrize("size", [149, 150])
@pytest.mark.parametrize(("share", "form"), [(0, RoundedMatrix), (1.1, SparseMatrix)])
def test_only_a_loose_tolerance_rounds_the_target(
    topical_text, transform, size, share, form, monkeypatch
):
    monkeypatch.setattr(counted, "SPARSE", share)
    monkeypatch.setattr(counted, "MAX_DOUBLE_CORE", 0)
    counts = eigenlex.count(topical_text, contexts=size, window=2)
    exact, loose = (counted.build_target(counts, transform, tolerance=t) for t in (0.15, 0.25))
    assert isinstance(exact.core, np.ndarray)
    assert isinstance(loose.core, np.ndarray if transform.name == "ratio" else form)
    table = exact.rows(np.arange(len(counts.vocabulary)))
    block = np.random.default_rng(0).standard_normal((size, 70))
    beyond = np.empty((len(table) - size, 70), np.float32)
    loose.project(block, beyond)
    np.testing.assert_allclose(loose.rows(np.arange(size)), table[:size], atol=1e-3)
    errors = np.vstack([loose.matmat(block), beyond]) - table @ block
    assert np.linalg.norm(errors) < 3e-3 * np.linalg.norm(table @ block)


@given(seed=st.integers(0, 999), power=st.integers(-12, 12))
def test_halved_panels_keep_eight_bits_of_every_number(seed, power):
    rng = np.random.default_rng(seed)
    basis = (rng.standard_normal((9, 100)) * 10.0**power * (rng.random((9, 100)) < 0.8)).astype(
        "f4"
    )
    identity = Rows(np.arange(10), np.arange(9, dtype=np.uint32), np.ones(9, np.float32))
    out = np.empty_like(basis)
    kernel.multiply(identity, kernel.to_panels(basis, rounded=True), out)
    np.testing.assert_allclose(out, basis, rtol=2**-8, atol=2e-20)


@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 20), st.integers(1, 20), st.integers(1, 140)),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_sparse_kernels_equal_scipy(seed, shape, dtype):
    rng, (height, width, dim) = np.random.default_rng(seed), shape
    matrix = sparse.random_array((height, width), density=0.4, rng=rng, dtype=dtype).tocsr()
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)
    basis, out = rng.random((width, dim)).astype(dtype), np.empty((height, dim), dtype)
    left, right = rng.random(height), rng.random(width)
    kernel.multiply(rows, kernel.to_panels(basis), out)
    np.testing.assert_allclose(out, matrix @ basis, rtol=1e-5)
    np.testing.assert_allclose(kernel.row_sums(rows, right), matrix @ right)
    flipped = kernel.transposed(rows, width).to_scipy(height)
    assert np.array_equal(flipped.toarray(), matrix.T.toarray())
    cells = np.zeros((height, width))
    kernel.scatter(rows.with_values(kernel.scaled(rows, left, right)), cells)
    np.testing.assert_allclose(cells, matrix.toarray() * np.outer(left, right))


def test_marginals_are_row_sums():
    counts = eigenlex.count(references.corpus_of("a b c"), window=1)
    assert eigenlex.ppmi(counts).rows([0])[0, 1] == pytest.approx(np.log(2))


def test_epsilon_zero_needs_every_pair():
    with pytest.raises(eigenlex.EigenlexError, match="positive `epsilon`"):
        eigenlex.pmi(eigenlex.count(references.corpus_of("a b c")), epsilon=0)
    full = eigenlex.Counts.from_matrix(["a", "b"], [[3, 1], [1, 3]])
    assert eigenlex.pmi(full, epsilon=0).rows([0])[0] == pytest.approx(np.log([1.5, 0.5]))


def test_a_triangle_is_not_taken_for_counts():
    with pytest.raises(eigenlex.EigenlexError, match="triangle"):
        eigenlex.Counts.from_matrix(["a", "b"], [[0, 1], [0, 0]])


def test_rounding_makes_up_no_dimension():
    text = [f"u{k} g{k % 40} h{k % 7}" for k in range(1500)] * 5
    with pytest.warns(eigenlex.EigenlexWarning, match="dimensions to give"):
        loose, tight = (
            eigenlex.train(text, refine=0, stretch=0, tolerance=t) for t in (0.25, 0.15)
        )
    assert loose.dim == tight.dim < 60
