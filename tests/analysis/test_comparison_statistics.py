"""The kernels of `compare`, each against a plain reference."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

import eigenlex
from eigenlex.analysis.comparison.change import _jackknife, measure_change
from eigenlex.analysis.comparison.means import Means, cluster_weights
from eigenlex.analysis.comparison.permutation import _blocks, _temper, p_values, permute, q_values
from eigenlex.analysis.comparison.uses import find_uses
from eigenlex.text.corpus import BREAK, RARE


def noise(rng, words, clusters, dim=8):
    """Means of words that every cluster uses, with unequal weights and variances to match."""
    weights = rng.uniform(1, 3, words * clusters)
    vectors = rng.standard_normal((len(weights), dim)) / np.sqrt(weights)[:, None]
    starts, owners = np.arange(words + 1) * clusters, np.tile(np.arange(clusters), words)
    return Means(np.arange(words), starts, owners, weights, vectors.astype(np.float32))


def p_of(means, labels):
    return p_values(lambda at, *stop: permute(means.take(at), labels, 0, *stop), len(means.words))


@settings(max_examples=15)
@given(seed=st.integers(0, 999), dim=st.sampled_from([3, 70]), most=st.sampled_from([7, 999]))
def test_means_and_tallies_are_those_of_the_documents(seed, dim, most):
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"w{k}" for k in rng.zipf(1.6, rng.integers(1, 30))) for _ in range(40)]
    corpus = eigenlex.read(texts, min_count=2)
    words, clusters = np.arange(len(corpus.vocabulary)), rng.permutation(40) % 10 - 1
    uses = find_uses(corpus, rng.standard_normal((len(words), dim)), clusters, most, seed)
    labels, documents = np.arange(9) % 2, np.split(corpus.ids, corpus.breaks[1:])[:-1]
    ordered = [(clusters[d], d, documents[d][documents[d] != BREAK]) for d in uses.spans]
    tallies = uses.tally(labels, 2)
    for window in (uses.narrow, uses.wide):
        table, reach = np.hstack(window.table), len(window.scales) // 2
        steps = [*range(-1, -reach - 1, -1), *range(1, reach + 1)]
        for word in words[[0, 1, -1]]:
            found = [(c, d, ids, at) for c, d, ids in ordered for at in np.flatnonzero(ids == word)]
            expected = {}
            for cluster, _, ids, at in found[:: len(found) // most + 1]:
                use = np.zeros(table.shape[1])
                for step, first, scale in zip(steps, window.firsts, window.scales, strict=True):
                    if 0 <= at + step < len(ids) and ids[at + step] != RARE:
                        use += scale * table[first + ids[at + step]]
                expected.setdefault(cluster, []).append(use / (np.linalg.norm(use) or 1))
            means = uses.means(np.array([word]), window)
            assert means.clusters.tolist() == list(expected)
            for k, own in enumerate(expected.values()):
                assert means.vectors[k] == pytest.approx(np.mean(own, axis=0), abs=1e-4)
                assert means.weights[k] == pytest.approx(cluster_weights(len(own)))
            for g in (0, 1):
                own = [use for use in found if labels[use[0]] == g]
                sizes = [len(own), *(len({use[k] for use in own}) for k in (1, 0))]
                assert tallies[word, g].tolist() == sizes


def plain_sums(labels, weights, vectors):
    def product(g, h):
        pairs = np.outer(weights * (labels == g), weights * (labels == h))
        np.fill_diagonal(pairs, 0)
        return np.average(vectors @ vectors.T, weights=pairs)

    pairs = list(combinations(set(labels) - {-1}, 2))
    length = sum(product(g, g) + product(h, h) for g, h in pairs)
    return np.array([length - 2 * sum(product(g, h) for g, h in pairs), length])


@settings(max_examples=20)
@given(seed=st.integers(0, 999), sizes=st.lists(st.integers(4, 7), min_size=2, max_size=4))
def test_the_change_and_its_jackknife(seed, sizes):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(range(len(sizes) + 1), [*sizes, 3]))
    means = noise(rng, 1, len(labels))
    found = _jackknife(means.starts, labels, means.weights, means.vectors)[0]
    labels[labels == len(sizes)] = -1  # A group of three does not count.
    covariance = np.zeros((2, 2))
    for g, size in enumerate(sizes):
        without = (np.where(np.arange(len(labels)) == u, -1, labels) for u in range(len(labels)))
        sums = np.array([plain_sums(each, *means[3:]) for each in without])[labels == g]
        covariance += (size - 1) * np.cov(sums.T, bias=True)
    expected = [*plain_sums(labels, *means[3:]), *covariance[np.triu_indices(2)]]
    assert found[:5] == pytest.approx(expected, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("clusters", [20, 200])
@pytest.mark.parametrize("truth", [0, 0.4])
def test_the_change_has_no_bias_by_frequency_and_its_interval_holds(clusters, truth):
    labels, means = np.arange(clusters) % 2, noise(np.random.default_rng(0), 400, clusters, 30)
    centres = 2 * np.array([[1, 0], [1 - truth, np.sqrt(1 - (1 - truth) ** 2)]])
    means.vectors[:, :2] += centres[labels[means.clusters]]
    change, low, high = measure_change(means, labels, 0.1).T
    assert change.mean() == pytest.approx(truth, abs=0.025)
    assert np.mean((low <= truth) & (truth <= high)) > 0.93
    assert np.median(high - low) < 4 / np.sqrt(clusters)


def test_a_mean_without_length_is_not_turned_round_by_a_small_drift():
    labels, means = np.arange(2000) % 2, noise(np.random.default_rng(0), 1, 2000)
    means.vectors[:, 0] += 0.2 * (2 * labels - 1)
    assert measure_change(means, labels, 1e-6)[0, 0] > 1.8
    assert measure_change(means, labels, 1.0)[0, 0] == pytest.approx(0.08, abs=0.02)


def plain_statistic(labels, weights, vectors):
    centred = (vectors - np.average(vectors, axis=0, weights=weights)) * weights[:, None]
    held, squares = np.bincount(labels, weights), np.bincount(labels, weights**2)
    within = (held * (weights.sum() - held) / (held**2 - squares))[labels]
    products = np.tril(centred @ centred.T, -1).astype(np.float32)
    _temper(products)
    terms = np.where(labels == labels[:, None], within, -1) * products
    return terms.sum() / np.linalg.norm(terms)


@pytest.mark.kernel
@pytest.mark.parametrize("sizes", [(4, 4), (4, 6), (4, 4, 4)])
def test_the_kernel_agrees_with_plain_permutations(sizes):
    rng, labels = np.random.default_rng(1), np.repeat(range(len(sizes)), sizes)
    means = noise(rng, 3, len(labels))
    if len(sizes) == 2:
        chosen = combinations(range(len(labels)), sizes[1])
        permutations = [np.isin(range(len(labels)), group).astype(int) for group in chosen]
    else:
        permutations = [rng.permutation(labels) for _ in range(1500)]
    matched, tried = permute(means, labels, 0, 10**6, 20_000).T
    for k in range(3):
        rows = means.take(np.array([k]))[3:]
        scores = np.array([plain_statistic(each, *rows) for each in permutations])
        exact = np.mean(scores >= plain_statistic(labels, *rows) - 1e-6)
        assert matched[k] / tried[k] == pytest.approx(exact, abs=0.012 if sizes[2:] == () else 0.04)


@pytest.mark.parametrize("lead", [0, 9])
def test_only_a_leading_eigenvalue_that_outweighs_the_rest_is_held_down(lead):
    rows = np.random.default_rng(0).standard_normal((100, 64)) * [1 + lead, *[1] * 63]
    products = np.tril(rows @ rows.T, -1).astype(np.float32)
    values, vectors = np.linalg.eigh(products)
    values[-1] = min(values[-1], np.sqrt(0.2 * np.square(values[:-1]).sum()))
    _temper(products)
    assert products == pytest.approx(np.tril(vectors * values @ vectors.T, -1), abs=0.02)


@given(sizes=st.lists(st.sampled_from([2, 4, 30, 200, 3000]), min_size=1, max_size=6))
def test_blocks_are_of_one_size_and_one_group(sizes):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(sizes) + 1), [*sizes, 50]))
    blocks, groups = _blocks(labels)
    counted = np.flatnonzero(np.bincount(labels) >= 4)
    assert len(set(np.bincount(blocks[blocks >= 0]))) == 1
    assert np.array_equal(counted[groups[blocks[blocks >= 0]]], labels[blocks >= 0])
    assert len(groups) <= 512
    assert np.bincount(groups, minlength=len(counted)).min() >= 4


@pytest.mark.parametrize("sizes", [(6, 30), (150, 200), (20, 40, 90)])
def test_p_values_are_uniform_where_groups_differ_only_in_how_much_they_say(sizes):
    rng, labels = np.random.default_rng(2), np.repeat(range(len(sizes)), sizes)
    means = noise(rng, 1000, len(labels))
    scarce = np.where(labels[means.clusters] == 0, 0.2, 1)
    vectors = (means.vectors / np.sqrt(scarce)[:, None]).astype(np.float32)
    means = means._replace(weights=means.weights * scarce, vectors=vectors)
    matched, tried = permute(means, labels, 0, 10, 300).T
    assert 0.03 <= np.mean(matched / tried <= 0.05) <= 0.075


def test_one_sure_word_among_thousands_is_permuted_until_it_is_a_discovery():
    labels, means = np.arange(30) % 2, noise(np.random.default_rng(3), 2000, 30)
    means.vectors[:30] += 3 * labels[:, None]
    p = p_of(means, labels)
    assert np.flatnonzero(q_values(p) <= 0.05).tolist() == [0]
    assert 0.035 < np.mean(p <= 0.05) < 0.065


def test_words_that_are_all_alike_have_no_difference():
    means = noise(np.random.default_rng(0), 1, 12)
    means.vectors[:] = 0
    assert p_of(means, np.arange(12) % 2).tolist() == [1]


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=30))
def test_q_values_are_benjamini_and_hochbergs(p):
    assert q_values(np.array(p)) == pytest.approx(false_discovery_control(p))
