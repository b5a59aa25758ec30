import numpy as np
import pytest

import eigenlex
from eigenlex.model.target import DenseTarget

SIZE = 1300
RANKS = np.arange(1.0, SIZE + 1)
SPECTRA = {
    "falling": 100 / RANKS**0.7,
    "large negative modes": np.r_[-5000, -300, 100 / RANKS[2:]],
    "low rank": np.r_[9, 7, 5, -20, np.zeros(SIZE - 4)],
    "repeated": np.r_[np.full(10, 8.0), np.full(45, 4.0), 1 / RANKS[55:] ** 0.1],
    "more copies than a block": np.r_[np.full(70, 8.0), 4 / RANKS[70:] ** 0.5 * 8],
    "zero": np.zeros(SIZE),
}


def target_of(matrix, weights=None):
    return DenseTarget(eigenlex.Vocabulary([f"w{i}" for i in range(len(matrix))]), matrix, weights)


@pytest.fixture(scope="module")
def axes():
    return np.linalg.qr(np.random.default_rng(0).standard_normal((SIZE, SIZE)))[0]


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-3), (np.float64, 1e-7)])
def test_lanczos_equals_lapack(axes, name, dtype, error):
    matrix = (axes * SPECTRA[name]) @ axes.T
    spectrum = eigenlex.decompose(target_of(matrix.astype(dtype)), dim=80)
    values, vectors = spectrum.eigenvalues, spectrum.eigenvectors.astype(float)
    assert (spectrum.passes == 0) == (name == "more copies than a block")  # Left to LAPACK.
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1][:80], atol=error)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(80), atol=error / 10)
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    np.testing.assert_allclose(spectrum.residuals, residuals, atol=error)


def test_loose_residuals_are_still_true(axes):
    matrix = (axes / RANKS**0.1) @ axes.T
    spectrum = eigenlex.decompose(target_of(matrix), dim=100, tolerance=0.05)
    vectors, values = spectrum.eigenvectors, spectrum.eigenvalues
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    np.testing.assert_allclose(spectrum.residuals, residuals, atol=1e-10)
    assert 1e-4 < (residuals / values).max() <= 0.05


def test_both_solvers_fix_the_same_signs(axes):
    target = target_of((axes * SPECTRA["falling"]) @ axes.T)
    lanczos, lapack = eigenlex.decompose(target, dim=20), eigenlex.decompose(target, dim=900)
    assert lanczos.passes > lapack.passes == 0
    np.testing.assert_allclose(lanczos.eigenvectors, lapack.eigenvectors[:, :20], atol=1e-7)


@pytest.mark.parametrize(("order", "values"), [("algebraic", [3, 2]), ("magnitude", [-5, 3])])
def test_order(order, values):
    spectrum = eigenlex.decompose(target_of(np.diag([3, 2, 1, -5, 0.5])), dim=2, order=order)
    assert spectrum.eigenvalues.tolist() == values
    assert (spectrum.eigenvectors >= 0).all()


@pytest.mark.parametrize("weighted", [False, True])
def test_projection_recovers_a_low_rank_table(weighted):
    rng = np.random.default_rng(1)
    truth = rng.standard_normal((90, 5))
    target = target_of(truth @ truth[:40].T, rng.random(40) + 0.1 if weighted else None)
    spectrum = eigenlex.decompose(target, dim=8)
    vectors = spectrum.embedding().vectors
    np.testing.assert_allclose(vectors @ vectors.T, truth @ truth.T, atol=1e-6)
    np.testing.assert_allclose(spectrum.embedding(3).vectors, vectors[:, :3])


def test_rounded_products_pass_for_symmetric_under_a_loose_tolerance():
    noise = np.random.default_rng(0).standard_normal((1100, 1100)).astype(np.float32)
    words = eigenlex.Vocabulary([str(k) for k in range(1100)])
    rounded, lopsided = (DenseTarget(words, noise + share * noise.T) for share in (0.99, 0.5))
    assert len(eigenlex.decompose(rounded, 5, tolerance=0.25).eigenvalues) == 5
    for target, tolerance in ((rounded, 1e-3), (lopsided, 0.25)):
        with pytest.raises(eigenlex.EigenlexError, match="not symmetric"):
            eigenlex.decompose(target, 5, tolerance=tolerance)
