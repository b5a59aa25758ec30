"""The GPU's array code runs on NumPy everywhere; the tests that need a GPU skip without one."""

import numpy as np
import pytest
import references

import eigenlex
from eigenlex.engine.targets import gpu as gpu_target
from eigenlex.engine.targets.counted import build_target
from eigenlex.engine.targets.transforms import Transform
from eigenlex.runtime.device import device_module


def gpu():
    try:
        with eigenlex.using(device="cuda"):
            return device_module()
    except eigenlex.EigenlexError:
        return None


CUPY = gpu()
needs_gpu = pytest.mark.skipif(CUPY is None, reason="needs CuPy and an NVIDIA GPU")
MODULES = [pytest.param(np, id="numpy"), pytest.param(CUPY, id="cupy", marks=needs_gpu)]


@pytest.mark.parametrize("xp", MODULES)
@pytest.mark.parametrize("held", [0, 70, 150])
@pytest.mark.parametrize("transform", [Transform("pmi", 0.5, True), Transform("mstar")], ids=str)
def test_blocks_equal_the_sparse_target_however_many_fit(
    topical_text, xp, held, transform, monkeypatch
):
    room = gpu_target._SPARE_BYTES + 150 * (gpu_target._SOLVER_BYTES + 8 * held)
    monkeypatch.setattr(gpu_target, "free_bytes", lambda _: room)
    monkeypatch.setattr(gpu_target, "BLOCK_CELLS", 150 * 32)
    counts = eigenlex.count(topical_text, contexts=150, window=2)
    weighting = {"damping": 1e-3, "frequency_power": 0.3}
    ours = gpu_target.build_blocked_target(counts, transform, xp, **weighting)
    plain = build_target(counts, transform, **weighting)
    assert len(ours.held) == held
    ids = np.array([900, 3, 4, 149])
    np.testing.assert_allclose(ours.rows(ids), plain.rows(ids), atol=1e-9)
    np.testing.assert_allclose(ours.matmat(np.eye(150)), plain.rows(np.arange(150)), atol=1e-9)
    vectors = [eigenlex.decompose(t, 8).embedding().vectors for t in (ours, plain)]
    np.testing.assert_allclose(*vectors, atol=1e-6)


@pytest.mark.skipif(CUPY is not None, reason="this machine has a GPU")
def test_an_absent_gpu_is_an_error(cli, topical_text, topical_model, tmp_path):
    cli("train", topical_text, "-o", tmp_path / "m", "--device", "cuda").refused("--device cuda")
    cli("evaluate", topical_model, "--device", "cuda").refused("--device cuda")
    assert not (tmp_path / "m").exists()
    with pytest.raises(eigenlex.EigenlexError, match="cuda"):
        eigenlex.train(topical_text, device="cuda")


@needs_gpu
@pytest.mark.parametrize("contexts", [64, "all"])
def test_the_gpu_counts_exactly(topical_text, contexts, tmp_path):
    here = eigenlex.count(topical_text, contexts=contexts).wide
    with eigenlex.using(device="cuda"):
        there = eigenlex.count(topical_text, contexts=contexts)
        there.save(tmp_path / "counts")
    ids = np.array([7, 8, 2, 1400])
    assert np.array_equal(there.wide.take(ids).values, here.take(ids).values)
    stored = eigenlex.load(tmp_path / "counts").wide
    assert np.array_equal(references.dense(stored), references.dense(here))


@needs_gpu
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_gpu_trains_the_same_vectors(topical_text, preset):
    here, there, again = (
        eigenlex.train(topical_text, preset=preset, contexts=1400, dim=40, device=device).vectors
        for device in ("cpu", "cuda", "cuda")
    )
    np.testing.assert_allclose(there @ there.T, here @ here.T, atol=5e-3)
    assert np.array_equal(there, again)


@needs_gpu
def test_the_gpu_resamples(topical_text):
    here, there = (
        eigenlex.train(topical_text, contexts=300, dim=8, bootstrap=3, device=device)
        .neighbors("t3w0")[0]
        .low
        for device in ("cpu", "cuda")
    )
    assert there == pytest.approx(here, abs=0.01)


@needs_gpu
def test_the_gpu_solves_a_matrix_of_low_rank():
    rng = np.random.default_rng(0)
    factors = rng.random((1500, 5))
    counts = eigenlex.Counts.from_matrix([f"w{k}" for k in range(1500)], factors @ factors.T)
    weighting = {"damping": 0, "frequency_power": 0}
    target = gpu_target.build_blocked_target(counts, Transform("ratio"), CUPY, **weighting)
    expected = np.linalg.eigvalsh(target.rows(np.arange(1500)))[::-1][:20]
    spectrum = eigenlex.decompose(target, 20)
    assert spectrum.passes > 0
    np.testing.assert_allclose(spectrum.eigenvalues, expected, atol=1e-7)


@needs_gpu
@pytest.mark.parametrize("rule", ["add", "mul", "paper"])
def test_the_gpu_gives_the_same_scores(topical_model, rule, tmp_path):
    model = eigenlex.load(topical_model)
    asked = np.random.default_rng(0).choice(model.vocabulary.words, (200, 3)).tolist()
    lines = [" ".join([*q, model.analogy(*q, top=2)[k % 2].word]) for k, q in enumerate(asked)]
    (tmp_path / "questions.txt").write_text("\n".join([": all", *lines]))
    here = eigenlex.evaluate(model, tmp_path / "questions.txt", rule=rule).accuracy
    with eigenlex.using(device="cuda"):
        there = eigenlex.evaluate(model, tmp_path / "questions.txt", rule=rule).accuracy
    assert 0 < here < 1
    assert there == pytest.approx(here, abs=0.006)
