"""The kernels and the statistics of a study, each against a plain reference."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, ttest_ind

import eigenlex
from eigenlex.analysis.comparison.design import Design, Term, find_design
from eigenlex.analysis.comparison.flips import flip, measure, q_values, settle
from eigenlex.analysis.comparison.regression import CELL_SHARE, CLUSTER_SHARE, Regression
from eigenlex.analysis.comparison.side_by_side import differences
from eigenlex.analysis.comparison.uses import (
    Means,
    Uses,
    offsets,
    sense_window,
    use_vectors,
    wide_window,
)
from eigenlex.engine.bootstrap.clusters import find_clusters
from eigenlex.engine.bootstrap.copies import HASHES, run_length, signatures
from eigenlex.errors import suppress_warnings
from eigenlex.text.corpus import RARE


def zipf_texts(rng, count):
    return [" ".join(f"w{k}" for k in rng.zipf(1.3, rng.integers(1, 30))) for _ in range(count)]


def documents_of(corpus):
    return [ids[1:] for ids in np.split(corpus.ids, corpus.breaks[1:])[:-1]]


@settings(max_examples=10, deadline=None)
@given(seed=st.integers(0, 999), dim=st.sampled_from([3, 70]), most=st.sampled_from([7, 999]))
def test_means_and_tallies_are_those_of_the_documents(seed, dim, most):
    rng = np.random.default_rng(seed)
    rows = [{"g": k % 3, "c": k // 7, "text": x} for k, x in enumerate(zipf_texts(rng, 70))]
    corpus = eigenlex.read(rows, min_count=2, text_column="text")
    with suppress_warnings():
        design = find_design(corpus, "g", groups=[0, 1], cluster="c")
    uses, documents = Uses(corpus, design), documents_of(corpus)
    vectors = rng.standard_normal((len(corpus.vocabulary), dim))
    for window in (sense_window(uses.index, vectors), wide_window(uses.index, vectors)):
        table, steps = np.hstack(window.table), offsets(len(window.scales) // 2)
        for word in (0, 1, 5):
            found = [(d, at) for d in uses.spans for at in np.flatnonzero(documents[d] == word)]
            sample, expected = (
                found[:: len(found) // most + 1],
                np.zeros((len(found), table.shape[1])),
            )
            for k, (d, at) in enumerate(sample):
                for place, scale in zip(at + steps, window.scales, strict=True):
                    if 0 <= place < len(documents[d]) and documents[d][place] != RARE:
                        expected[k] += scale * table[documents[d][place]]
                expected[k] /= np.linalg.norm(expected[k]) or 1
            expected, cells = expected[: len(sample)], design.cells[[d for d, _ in sample]]
            each = use_vectors(uses.index, uses.places(word, most)[0], window)
            assert each == pytest.approx(expected, abs=1e-4)
            means = uses.means(np.array([word]), window, most)
            for row, cell in enumerate(np.unique(cells)):
                assert (means.cells[0, row], means.counts[0, row]) == (cell, np.sum(cells == cell))
                assert means.vectors[0, row] == pytest.approx(
                    expected[cells == cell].mean(0), abs=1e-4
                )
            for g in (0, 1):
                own = [d for d, _ in found if design.labels[design.cells[d]] == g]
                kinds = (own, design.clusters[design.cells[own]], design.cells[own])
                assert uses.tallies[word, g].tolist() == [len(own), *(len(set(k)) for k in kinds)]


@settings(max_examples=10, deadline=None)
@given(seed=st.integers(0, 999))
def test_signatures_are_the_least_hashes_of_the_runs(seed):
    corpus = eigenlex.read(zipf_texts(np.random.default_rng(seed), 30), min_count=2)
    factors = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | 1
    for ids, signature in zip(documents_of(corpus), signatures(corpus), strict=True):
        size, least = min(run_length(corpus), len(ids)), np.full(HASHES, 2**32 - 1, np.uint32)
        for run in np.lib.stride_tricks.sliding_window_view(ids, size).tolist():
            mixed = 0
            for word in run:
                mixed = (mixed + word + 1) * 0x9E3779B97F4A7C15 % 2**64
                mixed ^= mixed >> 32
            if 2 * run.count(RARE) < size:
                least = np.minimum(least, factors * np.uint32(mixed % 2**32))
        assert signature.tolist() == least.tolist()


def test_the_widest_alike_field_is_found_but_no_label_or_search_term():
    rng, rows = np.random.default_rng(0), []
    for author, book in product(range(12), range(3)):
        habits = np.random.default_rng(author).random(200) + np.random.default_rng(
            [author, book]
        ).random(200)
        for _ in range(6):
            term, words = (
                f"t{rng.integers(9)}",
                rng.choice(200, 300, p=habits**2 / (habits**2).sum()),
            )
            text = " ".join(f"w{k}" for k in words) + f" {term}" * 30
            rows.append(
                {
                    "side": author % 2,
                    "pen": author,
                    "book": f"{author}.{book}x",
                    "term": term,
                    "text": text,
                }
            )
    corpus = eigenlex.read(rows, text_column="text")
    found = [
        find_clusters(corpus, None, skip=skip).field for skip in ([], ["pen"], ["pen", "book"])
    ]
    assert found == ["pen", "book", None]
    assert find_clusters(corpus, "document").field is None


def test_a_speaker_is_found_in_short_rows_but_no_field_that_only_follows_the_group():
    rng, rows = np.random.default_rng(0), []
    styles = rng.random((2, 300)) + 0.5
    for speaker in range(12):
        habits = styles[speaker % 2] * (1 + 1.5 * rng.random(300))
        for words in rng.choice(300, (300, 8), p=habits / habits.sum()):
            side, text = speaker % 2, " ".join(f"w{k}" for k in words)
            batch = f"{side}-{rng.integers(5)}x"
            rows.append({"side": side, "pen": speaker, "batch": batch, "text": text})
    corpus, labels = eigenlex.read(rows, text_column="text"), np.array([r["side"] for r in rows])
    found = [find_clusters(corpus, None, labels, skip).field for skip in ([], ["pen"])]
    assert found == ["pen", None]


def noise(rng, words, labels, clusters=None, control=None, dim=16):
    """Return a regression of words that every cell uses, with errors that fit the weights."""
    cells = np.arange(len(labels))
    clusters = cells if clusters is None else clusters
    held = np.ones((len(cells), 1)) if control is None else np.c_[np.ones(len(cells)), control]
    terms = Term(labels, np.eye(labels.max() + 1)[:, 1:]), (Term(cells, held),)
    blocks = clusters * min(64, clusters.max() + 1) // (clusters.max() + 1)
    design = Design("g", False, "c", (), 0, (), (), cells, labels, clusters, blocks, *terms)
    counts = rng.integers(1, 4, (words, len(cells))).astype(float)
    vectors = rng.standard_normal((*counts.shape, dim)) / np.sqrt(counts)[:, :, None]
    vectors += 0.3 * rng.standard_normal(vectors.shape)[:, clusters]
    if control is not None:
        vectors += 5 * control.sum(axis=1)[:, None]
    means = Means(np.arange(words), np.tile(cells, (words, 1)), counts, vectors.astype(np.float32))
    return Regression(means, design, np.ones((words, labels.max() + 1), bool))


def test_the_scores_add_up_to_generalised_least_squares():
    rng, clusters = np.random.default_rng(0), np.arange(30) // 3
    labels, control = rng.permutation(30) % 3, rng.standard_normal((30, 2))
    fit = noise(rng, 1, labels, clusters, control)
    own = CELL_SHARE + (1 - CLUSTER_SHARE - CELL_SHARE) / fit.means.counts[0]
    inverse = np.linalg.inv(np.diag(own) + CLUSTER_SHARE * (clusters == clusters[:, None]))
    columns = np.c_[np.eye(3)[labels], control]
    effects = np.linalg.solve(
        columns.T @ inverse @ columns, columns.T @ inverse @ fit.means.vectors[0]
    )
    scores, expected = fit.scores(), effects[1:3] - effects[0]
    assert scores.basis[0] @ scores.values[0].sum(axis=1) == pytest.approx(expected, abs=1e-4)
    means = fit.group_means()[0]
    assert means[1:] - means[0] == pytest.approx(expected, abs=1e-4)


DESIGNS = {
    "two groups": lambda rng: (np.arange(16) % 2,),
    "three, uneven": lambda rng: (np.repeat(range(3), [6, 20, 90]),),
    "within clusters": lambda rng: (np.arange(40) % 2, np.arange(40) // 2),
    "a confounder": lambda rng: (
        k := np.arange(30) % 2,
        None,
        rng.standard_normal((30, 3)) + k[:, None],
    ),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_every_design_holds_its_level(name):
    rng = np.random.default_rng(1)
    fit = noise(rng, 1000, *DESIGNS[name](rng))
    found = measure(fit.scores(), 0, 25, 399)
    p = (found.matched + 1) / (found.tried + 1)
    assert 0.03 <= np.mean(p <= 0.05) <= 0.07
    assert np.array_equal(p <= 0.05, found.low > 0)
    along = differences(fit.estimates(np.eye(16, dtype=np.float32)[0]), fit.design)
    assert np.mean(along[:, 3:] <= 0.05, axis=0) == pytest.approx([0.05, 0.05], abs=0.022)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_distance_has_no_bias_and_its_interval_holds(name):
    rng = np.random.default_rng(2)
    labels, *rest = DESIGNS[name](rng)
    fit = noise(rng, 300, labels, *rest)
    fit.means.vectors[:, :, :3] += np.eye(3, dtype=np.float32)[labels]
    found = measure(fit.scores(), 0, 25, 199)
    assert found.value.mean() == pytest.approx(2, abs=0.25)
    assert np.mean((found.low <= 2) & (found.high >= 2)) > 0.92


def test_equal_clusters_give_students_test():
    labels = np.arange(20) % 2
    fit = noise(np.random.default_rng(0), 1, labels, dim=1)
    means = fit.means._replace(counts=np.ones((1, 20)))
    found = Regression(means, fit.design, np.ones((1, 2), bool)).estimates(np.ones(1, np.float32))
    test = ttest_ind(*(means.vectors[0, labels == g, 0] for g in (1, 0)))
    expected = [*test.confidence_interval(), test.pvalue]
    assert differences(found, fit.design)[0, 1:4] == pytest.approx(expected, rel=1e-4)


def test_a_residual_keeps_what_its_groups_mean_leaves():
    labels = np.repeat([0, 1], [4, 12])
    sizes = np.bincount(labels)[labels]
    means = Means(np.arange(1), np.arange(16)[None], np.ones((1, 16)), np.ones((1, 16, 2), "f"))
    design = noise(np.random.default_rng(0), 1, labels).design
    scores = Regression(means, design, np.ones((1, 2), bool)).scores()
    np.testing.assert_allclose(scores.residual()[0], 1 - 1 / sizes, rtol=1e-5)


def test_flips_agree_with_all_signs():
    scores = np.random.default_rng(0).standard_normal((3, 9, 4)).astype(np.float32)
    products = scores @ scores.swapaxes(1, 2) * (1 - np.eye(9, dtype=np.float32))
    signs, observed = np.array(list(product([1, -1], repeat=9))), np.array([-5.0, 5, 15])
    every = np.einsum("nu,wuv,nv->wn", signs, products, signs)
    matched, tried, critical = flip(products, observed, 0, 10**6, 19_999)
    assert matched / tried == pytest.approx(np.mean(every >= observed[:, None], axis=1), abs=0.012)
    assert np.mean(every > critical[:, None], axis=1) == pytest.approx([0.05] * 3, abs=0.012)


def test_one_sure_word_among_many_is_flipped_until_it_is_a_discovery():
    labels = np.arange(30) % 2
    fit = noise(np.random.default_rng(3), 1000, labels)
    fit.means.vectors[0] += 3 * labels[:, None]
    scores = fit.scores()
    _, p = settle(lambda at, *stop: measure(scores._make(x[at] for x in scores), 0, *stop), 1000)
    assert np.flatnonzero(q_values(p) <= 0.05).tolist() == [0]


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=30))
def test_q_values_are_benjamini_and_hochbergs(p):
    assert q_values(np.array(p)) == pytest.approx(false_discovery_control(p))
