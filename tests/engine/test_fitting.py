import numpy as np
import pytest
import references

import eigenlex
from eigenlex.arrays import unit_rows
from eigenlex.engine.fitting import place
from eigenlex.engine.targets import near
from eigenlex.model.settings import PRESETS, for_corpus, near_share


def test_every_truncation_holds_the_share_of_near_columns_that_training_would():
    near_so_far = np.cumsum(place.column_order(250, 50) >= 250)
    assert near_so_far.tolist() == [near_share(dim) for dim in range(1, 301)]


def test_the_near_target_equals_its_formula(topical_text, monkeypatch):
    monkeypatch.setattr(near, "NEAR_CORE", 120)
    counts = eigenlex.count(topical_text, contexts=150, near_contexts=40)
    table = references.dense(counts.near).astype(float)
    rows, columns = table.sum(axis=1), table[:120].sum(axis=0)
    ratios = table * columns.sum() / np.outer(np.maximum(rows, 1), columns)
    values = np.log((ratios + 1) / 2) * (columns / columns.mean()) ** 0.3
    expected, target = values @ values[:120].T, near.build_near_target(counts, 0, 0.3)
    block = np.random.default_rng(0).standard_normal((120, 7))
    beyond = np.empty((len(table) - 120, 7), np.float32)
    target.project(block, beyond)
    close = {"rtol": 1e-3, "atol": 2e-2}
    np.testing.assert_allclose(np.vstack([target.matmat(block), beyond]), expected @ block, **close)
    np.testing.assert_allclose(target.rows(np.array([3, 500])), expected[[3, 500]], **close)


def test_near_contexts_tell_word_order_which_the_window_cannot():
    rng = np.random.default_rng(0)
    pairs = rng.integers(100, size=(30_000, 2))
    text = [f"l{a} mid{(a + b) % 3} r{b}" for a, b in pairs]
    gaps = {}
    for weight in (0, 1):
        model = eigenlex.train(text, dim=40, near_weight=weight, spelling=0)
        left, right = (unit_rows(model[[f"{side}{k}" for k in range(100)]]) for side in "lr")
        gaps[weight] = (left[:50] @ left[50:].T).mean() - (left @ right.T).mean()
    assert gaps[1] > gaps[0] + 0.1


def test_defaults_follow_the_size_and_are_recorded(topical_text):
    def chosen(tokens, words):
        fitting = for_corpus(PRESETS["default"].fitting, tokens, words)
        return fitting.eigenvalue_power, fitting.near_weight

    sizes = [(10**5, 2300), (4 * 10**5, 7000), (16 * 10**5, 17_000), (5 * 10**6, 40_000)]
    assert (np.diff([chosen(*size) for size in sizes], axis=0) < 0).all()
    assert chosen(10**9, 10**6) == (0.25, 0.4)
    assert chosen(10**5, 100) == chosen(*sizes[-1]) == (0.35, 0.4), "few words, each well counted"
    assert for_corpus(PRESETS["plain"].fitting, 10**6) == PRESETS["plain"].fitting
    model = eigenlex.train(topical_text, contexts=200, dim=47)
    used = model.provenance.fitting
    expected = chosen(model.provenance.origin.tokens, len(model))
    assert (used.eigenvalue_power, used.near_weight) == expected
    assert len(model.provenance.eigenvalues) == 47 - 4


def test_counts_without_near_contexts_still_train(topical_text):
    counts = eigenlex.count(topical_text, preset="plain", contexts=200)
    with pytest.warns(eigenlex.EigenlexWarning, match="without near contexts"):
        assert eigenlex.train(counts, dim=47).provenance.fitting.near_weight == 0


@pytest.mark.parametrize(
    ("given", "contexts", "weight"),
    [({"near_weight": 0.5}, 200, 0.5), ({"near_contexts": 50}, 50, 0.4)],
)
def test_either_setting_turns_near_contexts_on(topical_text, given, contexts, weight):
    made = eigenlex.train(topical_text, preset="plain", contexts=200, dim=47, **given).provenance
    assert (made.counting.near_contexts, made.fitting.near_weight) == (contexts, weight)
    assert len(made.eigenvalues) == 47 - 4


@pytest.mark.parametrize("obstacle", [{"dim": 47, "near_contexts": 0}, {"dim": 20}])
def test_a_near_weight_that_cannot_be_used_is_told(topical_text, obstacle):
    with pytest.warns(eigenlex.EigenlexWarning, match="`near_weight` is not used"):
        model = eigenlex.train(topical_text, contexts=200, near_weight=0.5, **obstacle)
    assert model.provenance.fitting.near_weight == 0
