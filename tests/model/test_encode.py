"""Documents as vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.arrays import unit_rows
from eigenlex.model.encoding import encoder, kernel
from eigenlex.text.tokenizer import Tokenizer

pytestmark = pytest.mark.filterwarnings("error::eigenlex.EigenlexWarning")
PIECES = [*" \n\r\0.'-\"#é我—Iא😂", "a", "b ", "The ", "don’t", "www.a", "x" * 30]


@pytest.fixture(scope="module")
def model(topical_model):
    return eigenlex.load(topical_model)


@given(
    texts=st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), min_size=1),
    kind=st.sampled_from(["words", "social", "letters", "whitespace", "characters"]),
    language=st.sampled_from([None, "tr", "fr"]),
)
def test_the_kernel_equals_the_reference(texts, kind, language):
    tokenizer = Tokenizer(kind, language)
    split = [tokenizer.split(text.replace("\0", " ")) for text in texts]
    known = sorted({word for words in split for word in words})[::2]
    ids = {word: i for i, word in enumerate(known)}
    table = np.random.default_rng(0).standard_normal((len(ids) + 1, 20), np.float32)
    rows = [[ids[word] for word in words if word in ids] for words in split]
    found, starts = kernel.numbered(texts, tokenizer, ids)
    sums = kernel.summed(found, starts, table)
    np.testing.assert_allclose(sums, [table[part].sum(axis=0) for part in rows], atol=1e-5)
    assert found.tolist() == [ids.get(word, -1) for words in split for word in words]
    assert np.diff(starts).tolist() == list(map(len, split))


def test_a_document_is_the_same_alone_in_a_batch_and_on_any_threads(
    model, topical_text, monkeypatch
):
    texts = topical_text.read_text().upper().splitlines()[:200]
    monkeypatch.setattr(encoder, "BATCH_CHARACTERS", 50_000)
    with eigenlex.using(threads=1):
        together = model.encode(iter(texts))
    with eigenlex.using(threads=3):
        assert np.array_equal(
            eigenlex.Embedding(model.vocabulary, model.vectors).encode(texts), together
        )
    assert (together.shape, together.dtype) == ((200, 16), np.float32)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose([model.encode(text) for text in texts], together, atol=1e-6)


def test_every_document_keeps_its_row(model):
    rows = model.encode(
        ["t0w0, T0W1!", "", None, float("nan"), "zzz", ["t0w0", "t0w1"], "t1w0\nt1w1"]
    )
    assert rows.any(axis=1).tolist() == [True, False, False, False, False, True, True]
    assert np.array_equal(rows[0], rows[5])
    assert model.encode([]).shape == (0, 16)


def test_a_frequent_word_counts_for_less():
    words = ["the", "cat", *(f"w{k}" for k in range(998))]
    vocabulary = eigenlex.Vocabulary(words, [9001] + [1] * 999, Tokenizer())
    the, cat, _ = eigenlex.Embedding(vocabulary, np.eye(3)[[0, 1] + [2] * 998]).encode("the cat")
    common = 10 / len(words)
    assert the / cat == pytest.approx(np.sqrt((common + 1e-4) / (common + 0.9001)), rel=1e-4)


def test_short_documents_find_their_topic(topical_text):
    model = eigenlex.train(topical_text, preset="plain", dim=200)
    rng, topics = np.random.default_rng(0), np.arange(240) % 12
    rows = model.encode([[f"t{t}w{k}" for k in rng.integers(100, size=8)] for t in topics])
    nearest = np.argsort(-(rows @ rows.T), axis=1)[:, 1:11]
    assert (topics[nearest] == topics[:, None]).mean() > 0.95


def test_a_small_vocabulary_keeps_its_meaning():
    rng = np.random.default_rng(0)
    vectors = np.eye(15)[np.arange(36) % 6] + 0.15 * rng.standard_normal((36, 15))
    rows = eigenlex.Embedding([f"w{k}" for k in range(36)], vectors).encode(["w0", "w6", "w1"])
    own = unit_rows(vectors[[0, 6, 1]])
    np.testing.assert_allclose(rows @ rows.T, own @ own.T, atol=0.1)


def test_the_models_own_tokenizer_finds_the_words():
    tokenizer = Tokenizer("social", phrases=["new york"])
    vocabulary = eigenlex.Vocabulary(["new", "york", "new_york", "#nyc"], [1] * 4, tokenizer)
    rows = eigenlex.Embedding(vocabulary, np.eye(4)).encode(["New York", "new, york", "#NYC www.a"])
    np.testing.assert_allclose(
        rows, unit_rows(np.array([[0, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 1]])), atol=1e-6
    )


def test_other_tools_vectors_are_found_in_any_case_and_by_their_tokens():
    model = eigenlex.Embedding(["Paris", "SKU-1", "void", "7"], np.diag([1, 2, 0, 3]))
    rows = model.encode(["PARIS, paris.", ["SKU-1"], [7, "void"]])
    np.testing.assert_allclose(rows, np.eye(4)[[0, 1, 3]], atol=1e-6)


def test_a_text_of_unknown_words_draws_a_warning(model):
    with pytest.warns(eigenlex.EigenlexWarning, match="know 1 of the text's 4 tokens"):
        model.encode(["une autre langue", "t0w0"])


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [
        ({"a": "b"}, "got dict"),
        (5, "got int"),
        (["a", 5], "Document 2 is 5"),
        ([[1.5]], "Document 1"),
    ],
)
def test_what_is_not_text_is_refused(model, texts, phrase):
    with pytest.raises(eigenlex.EigenlexError, match=phrase):
        model.encode(texts)
