"""Planted attributes come back from every kind of data, and noise gives none."""

from dataclasses import replace

import numpy as np
import pytest

import eigenlex
from eigenlex.analysis.attributes import from_counts
from eigenlex.analysis.attributes.from_counts import heed_frequencies
from eigenlex.analysis.attributes.from_source import attributes, tune
from eigenlex.analysis.attributes.results import strengths_of
from eigenlex.model.target import DenseTarget, dense_core
from eigenlex.paper.perturb import add_noise, thin
from eigenlex.paper.studies.recovery import compare, match, planted_model
from eigenlex.paper.theory.attributes import AttributeModel
from eigenlex.text.corpus import shuffled

MODELS = {
    "unequal": AttributeModel([0.2, 0.35, 0.5, 0.65, 0.8, 0.4], [0.5, 0.3, 0.2, 0.4, 0.5, 0.25]),
    "tied": AttributeModel([0.5] * 6),
    "strong": AttributeModel([0.95, 0.9, 0.85, 0.8, 0.3], [0.5, 0.45, 0.5, 0.4, 0.5]),
    "one": AttributeModel([0.4], [0.3]),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def assert_recovered(found, model, within=0.03):
    recovery = compare(found, model)
    assert recovery["count"] == model.attributes
    assert recovery["values"] >= 0.99
    assert recovery["strength_error"] < within
    assert recovery["incidence_error"] < within


def table_of(counts):
    return counts.to_scipy().toarray()


@each_model
@pytest.mark.parametrize("kind", ["pmi", "ratio", "counts"])
def test_exact_data_gives_the_model_exactly(model, kind):
    found = attributes(model.counts() if kind == "counts" else model.target(kind))
    assert_recovered(found, model, within=1e-6)
    assert found.complete
    assert found.strengths == tuple(sorted(found.strengths, reverse=True))
    np.testing.assert_allclose(found.scores, found.values, atol=1e-3)
    np.testing.assert_allclose(found.separations, 1, atol=1e-5)


def test_the_rarer_value_is_plus_one():
    model = AttributeModel([0.8, 0.6, 0.4], [0.2, 0.3, 0.4])
    found = attributes(model.sample(50_000))
    np.testing.assert_array_equal(found.values, model.values_of(found.vocabulary))
    for k, poles in enumerate(found.poles):
        assert set(model.values_of(poles.positive)[:, k]) == {1}
        assert set(model.values_of(poles.negative)[:, k]) == {-1}


@pytest.mark.parametrize("seed", range(3))
def test_noise(seed):
    model = planted_model(8, seed)
    assert_recovered(attributes(add_noise(model.target(), 0.5, seed=seed)), model)


@pytest.mark.parametrize("seed", range(2))
def test_a_thinned_vocabulary(seed):
    model = planted_model(11, seed)
    assert_recovered(attributes(add_noise(thin(model.target(), 0.15, seed=seed), 0.1)), model)


@pytest.mark.parametrize("whole", [False, True])
def test_counts_with_noise_of_their_own(whole):
    model = planted_model(7, 1)
    noisy = dense_core(add_noise(model.target("ratio"), 0.3, multiplicative=True))
    table = 1e12 * noisy * np.outer(model.probabilities, model.probabilities)
    counts = eigenlex.Counts.from_matrix(model.vocabulary, table.round() if whole else table)
    assert_recovered(attributes(counts), model)


@each_model
def test_sampled_text(model):
    found = attributes(model.sample(150_000, seed=3))
    assert found.method == "poisson"
    assert_recovered(found, model)


def test_a_sample_whose_cells_are_mostly_empty():
    model = planted_model(9, 0)
    counts = eigenlex.count(model.sample(100_000), preset="plain")
    assert (table_of(counts) == 0).mean() > 0.5
    assert_recovered(attributes(counts), model)


def test_words_beyond_the_contexts_are_placed_by_their_rows():
    model = planted_model(7, 2)
    found = attributes(model.sample(300_000), contexts=100)
    assert len(found.vocabulary) == 128
    assert_recovered(found, model)


def test_a_target_made_from_counts_is_not_bent_by_its_epsilon():
    model = MODELS["strong"]
    counts = eigenlex.count(model.sample(100_000), preset="plain")
    assert_recovered(attributes(eigenlex.pmi(counts, epsilon=0.5)), model)


def test_frequencies_that_ignore_the_model_do_not_change_the_values():
    model = planted_model(6, 0)
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(size=64))
    expected = table_of(model.counts(1)) * np.outer(rates, rates)
    drawn = rng.poisson(2e5 * expected / expected.sum())
    found = attributes(eigenlex.Counts.from_matrix(model.vocabulary, drawn + drawn.T))
    assert found.count == 6
    assert compare(found, model)["values"] >= 0.99


def test_frequencies_settle_what_contexts_leave_in_doubt():
    model = AttributeModel([0.6, 0.5, 0.4, 0.3, 0.25, 0.2], [0.3, 0.2, 0.35, 0.25, 0.15, 0.4])
    counts = eigenlex.count(model.sample(30_000), preset="plain")
    cells, truth = from_counts._cells(table_of(counts))[0], model.values_of(counts.vocabulary)
    begun = from_counts.start(
        cells, truth.astype(float), model.coefficients().gamma, 0 * cells.sums
    )
    free = from_counts.refine(begun, 0.1)
    assert (heed_frequencies(free).values != truth).sum() < (free.values != truth).sum() / 2


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_samples_have_no_attributes(seed):
    found = attributes(shuffled(planted_model(5 + seed, seed).sample(50_000, seed=seed), seed))
    assert (found.count, found.values.shape[1], found.complete) == (0, 0, True)


@pytest.mark.parametrize("weighting", ["harmonic", "flat"])
def test_long_shuffled_documents_have_no_attributes(topical_text, weighting):
    mixed = shuffled(eigenlex.read(topical_text), 0)
    assert attributes(mixed, contexts=400, weighting=weighting).count == 0


def test_wide_windows_on_little_text_invent_nothing():
    tokens = np.random.default_rng(0).integers(400, size=(3, 2000))
    documents = [[f"w{k}" for k in line] for line in tokens]
    assert attributes(documents, weighting="flat", window=100).count == 0


def test_pure_noise_has_no_attributes():
    words = AttributeModel([0.5] * 8).vocabulary
    assert attributes(add_noise(DenseTarget(words, np.zeros((256, 256))), 1.0)).count == 0
    for dim in (3, 40, 300):
        vectors = np.random.default_rng(dim).normal(size=(256, dim))
        assert attributes(eigenlex.Embedding(words, vectors)).count == 0


@each_model
def test_exact_vectors_in_any_rotation(model):
    vectors = eigenlex.decompose(model.target(), model.attributes).embedding()
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(20, model.attributes)))[0].T
    found = attributes(replace(vectors, vectors=vectors.vectors @ turn))
    assert found.method == "vectors"
    assert_recovered(found, model, within=1e-6)


def test_vectors_that_factor_no_pmi_give_shares_of_the_words():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random((500, 4)) < [0.1, 0.2, 0.3, 0.45], 1, -1)
    vectors = truth @ rng.normal(size=(4, 50)) + rng.normal(size=50) + rng.normal(size=(500, 50))
    words = eigenlex.Vocabulary([f"w{k}" for k in range(500)])
    found = attributes(eigenlex.Embedding(words, vectors))
    assert (found.count, match(truth, found.values)[2]) == (4, 1)
    np.testing.assert_allclose(sorted(found.incidences), (truth > 0).mean(axis=0))


@each_model
@pytest.mark.filterwarnings("ignore:The corpus has only")
def test_products_of_attributes_in_trained_vectors_are_not_counted(model):
    vectors = eigenlex.train(model.sample(200_000), preset="plain")
    found = attributes(vectors, read_as="vectors")
    assert (found.count, compare(found, model)["values"]) == (model.attributes, 1)


def test_topics_are_found_in_text_that_breaks_the_model(topical_text):
    found = attributes(topical_text, contexts=400, held_out=True)
    assert 10 <= found.count <= 12
    topics = [{word.split("w")[0] for word in poles.positive} for poles in found.poles]
    assert sum(len(some) == 1 for some in topics) >= 9
    held = found.held_out
    assert held.shuffled < 0.01 < held.signs < held.low_rank < held.ceiling < 0.9
    assert held.attributes == pytest.approx(held.ceiling, abs=0.03)


def test_a_planted_model_explains_all_that_two_halves_share():
    held = attributes(AttributeModel([0.3] * 5).sample(200_000), held_out=True).held_out
    assert held.count == 5
    assert held.attributes == pytest.approx(held.ceiling, abs=0.03)
    assert held.attributes > held.signs + 0.1


def test_tuning_repairs_wrong_values():
    model = MODELS["unequal"]
    wrong = model.values * np.random.default_rng(0).choice([1.0, -1.0], (64, 6), p=[0.9, 0.1])
    assert (wrong != model.values).sum() > 20
    np.testing.assert_array_equal(tune(wrong, model.target()), model.values)


@pytest.mark.parametrize("kind", ["target", "sample"])
def test_a_smaller_count_keeps_the_strongest(kind):
    model = MODELS["unequal"]
    found = attributes(model.target() if kind == "target" else model.sample(100_000), count=2)
    np.testing.assert_allclose(found.strengths, [0.8, 0.65], atol=0.03)
    assert not found.complete


def test_a_count_that_the_data_cannot_give_is_reported():
    with pytest.warns(eigenlex.EigenlexWarning, match="only 6 attributes to give, not 9"):
        assert attributes(MODELS["tied"].target(), count=9).count == 6


def test_any_number_of_threads_gives_the_same_result():
    counts = eigenlex.count(planted_model(6, 4).sample(50_000), preset="plain")
    with eigenlex.using(threads=1):
        one = attributes(counts)
    with eigenlex.using(threads=3):
        three = attributes(counts)
    assert one.strengths == three.strengths
    np.testing.assert_array_equal(one.scores, three.scores)


def test_strengths_are_the_inverse_of_the_couplings():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.01, 0.5, 200)
    model = AttributeModel(rng.uniform(0, 0.999, 200) * (1 - p) / p, p)
    np.testing.assert_allclose(strengths_of(model.coefficients().gamma, p), model.strengths)


def test_flip_gains_equal_a_plain_refit_of_one_word():
    model = planted_model(4, 0)
    counts = eigenlex.count(model.sample(3000), preset="plain")
    cells, values = (
        from_counts._cells(table_of(counts))[0],
        model.values_of(counts.vocabulary) * 1.0,
    )
    fit = from_counts.start(cells, values, model.coefficients().gamma, np.zeros(16))

    def likelihood(word, own):
        others = np.arange(16) != word
        logits = (fit.biases + values @ (fit.couplings * own))[others]
        return cells.counts[word, others] @ (logits - np.log(np.exp(logits).sum()))

    plain = [
        [likelihood(i, values[i] * flip) - likelihood(i, values[i]) for flip in 1 - 2 * np.eye(4)]
        for i in range(16)
    ]
    np.testing.assert_allclose(from_counts.flip_gains(fit)[0], plain, atol=1e-8)


def test_matching_ignores_order_and_sign_and_charges_for_a_missed_attribute():
    truth = AttributeModel([0.5] * 4).values
    assert match(truth, -truth[:, ::-1])[2] == 1
    assert match(truth, truth[:, :3])[2] == 0.75
    assert match(truth[:, :1], truth[:, 1:])[2] == 0.5
