import numpy as np
import pytest
import references
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.engine.counting import index
from eigenlex.engine.counting.kernel import count_square, count_wide
from eigenlex.engine.counting.tables import TextTable
from eigenlex.model.settings import NEAR_OFFSETS, window_weights

documents = st.lists(st.lists(st.integers(0, 90), max_size=60), max_size=8)


@given(
    numbers=documents,
    window=st.integers(1, 20),
    weighting=st.sampled_from(["harmonic", "linear", "flat"]),
    contexts=st.sampled_from([2, 5, 63, 64, "all"]),
    min_count=st.integers(1, 2),
)
def test_the_counter_equals_the_reference(numbers, window, weighting, contexts, min_count):
    text = "\n".join(["a b c b " * 6, *(" ".join(map(str, line)) for line in numbers), "a b"])
    corpus = references.corpus_of(text, min_count=min_count)
    counts = eigenlex.count(
        corpus, window=window, weighting=weighting, contexts=contexts, near_contexts=16
    )
    lines, words = references.documents_of(corpus), corpus.vocabulary.words
    wide = sum(
        int(weight) * references.count_at(lines, words, counts.contexts, side * distance)
        for distance, weight in enumerate(window_weights(window, weighting), 1)
        for side in (-1, 1)
    )
    near = [references.count_at(lines, words, min(16, counts.contexts), k) for k in NEAR_OFFSETS]
    assert np.array_equal(references.dense(counts.wide), wide)
    assert np.array_equal(references.dense(counts.near), np.hstack(near))


@given(numbers=documents, contexts=st.sampled_from([2, 64, 70]), heavy=st.booleans())
def test_the_square_equals_its_rows(numbers, contexts, heavy):
    lines = ["a b a b", *(" ".join(map(str, line)) for line in numbers), "a b " * 9]
    corpus = references.corpus_of("\n".join(lines))
    size = min(contexts, len(corpus.vocabulary))
    indexed = index.build_index(corpus.ids, len(corpus.vocabulary), size)
    weights = np.array([5, 3, 1], np.uint64) * (10**8 + 1 if heavy else 1)  # Heavy: past 32 bits.
    rows = references.dense(TextTable(indexed, size, 6, count_wide, weights))[:size]
    assert np.array_equal(count_square(indexed, weights), rows.astype(np.float32))


def test_any_threads_and_segments_give_the_same_counts(topical_text, monkeypatch):
    def counted(threads):
        with eigenlex.using(threads=threads):
            return eigenlex.count(topical_text, contexts=300).to_scipy()

    one = counted(1)
    monkeypatch.setattr(index, "_SEGMENT_TOKENS", 1)
    assert (counted(3) != one).nnz == 0
    assert (one[:300] != one[:300].T).nnz == 0


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [("harmonic", [1, 1 / 2, 1 / 3]), ("linear", [1, 2 / 3, 1 / 3]), ("flat", [1, 1, 1])],
)
def test_weights_by_distance(weighting, expected):
    counts = eigenlex.count(references.corpus_of("a b c d e"), window=3, weighting=weighting)
    assert counts.to_scipy().toarray()[0] == pytest.approx([0, *expected, 0])


def test_a_word_beside_itself_counts_twice():
    counts = eigenlex.count(references.corpus_of("a a b"), window=1)
    assert counts.to_scipy().toarray().tolist() == [[2, 1], [1, 0]]


def test_more_contexts_than_16_bits_hold():
    text = "\n".join([*(f"w{i:05}" for i in range(69_998)), "y z"])
    counts = eigenlex.count(references.corpus_of(text), preset="plain", contexts="all", window=1)
    assert dict(counts.to_scipy().todok()) == {(69_998, 69_999): 1, (69_999, 69_998): 1}
    with pytest.raises(eigenlex.EigenlexError, match="39 GB"):
        eigenlex.decompose(eigenlex.pmi(counts), dim=60_000)


def test_stored_counts_keep_values_past_32_bits(tmp_path):
    counts = eigenlex.count(references.corpus_of("a b " * 50_000 + "c"), window=1)
    counts.save(tmp_path / "counts")
    loaded = eigenlex.load(tmp_path / "counts")
    assert references.dense(loaded.wide).max() == 99_999 * counts.unit > 2**32
    order = np.array([2, 0, 1])
    assert np.array_equal(loaded.wide.take(order).values, counts.wide.take(order).values)
