import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenlex
from eigenlex.arrays import unit_rows
from eigenlex.engine.fitting import spelling
from eigenlex.engine.fitting.draft import Draft


def stems(word):
    word = word.replace("é", "e")
    for front, back in itertools.product(range(4), range(6)):
        stem = word[front : max(len(word) - back, 0)]
        if len(stem) >= max(3, front + back - 1) and (front == 0 or back < 3):
            yield stem


@given(st.lists(st.text("ae😀é", min_size=1, max_size=9), min_size=1, max_size=3, unique=True))
def test_look_alikes_are_the_words_that_share_a_stem(words):
    letters = spelling.Letters(words)
    found = spelling.StemIndex(letters).look_alikes(letters, 0)
    pairs = list(zip(found.words.tolist(), found.others.tolist(), strict=True))
    expected = [
        (i, j)
        for (i, one), (j, other) in itertools.permutations(enumerate(words), 2)
        if set(stems(one)) & set(stems(other))
    ]
    if sum(len(list(stems(word))) for word in words) <= spelling.HOLDERS:
        assert sorted(pairs) == expected
    assert set(pairs) <= set(expected)
    assert len(set(pairs)) == len(pairs)


def language(forms, *, telling=True):
    """Return 300 stems in three forms each. The forms of the first ten only look alike."""
    rng = np.random.default_rng(0)
    roots = ["".join(rng.choice(list("bcdfghklmnpqr"), 6)) for _ in range(300)]
    words = [form.format(root) for root in roots for form in forms]
    shared = np.repeat(rng.standard_normal((300, 300), np.float32), 3, axis=0)
    shared[:30] = 0
    marks = np.tile(rng.standard_normal((3, 300), np.float32), (300, 1))
    vectors = rng.standard_normal((900, 300), np.float32) + telling * (0.7 * shared + 0.3 * marks)
    return eigenlex.Vocabulary(words), unit_rows(vectors)


def spelt(words, vectors):
    parts = spelling.word_parts(words.words)
    return spelling.spell(Draft(words, vectors.copy()), parts, 0.9, check=True)


@pytest.mark.parametrize(
    "forms", [("{}", "{}s", "{}ed"), ("{}", "wa{}", "ki{}"), ("{}en", "{}t", "ge{}t")]
)
@pytest.mark.parametrize("frequent", [900, 601])
def test_forms_draw_together_only_where_the_text_agrees(forms, frequent, monkeypatch):
    monkeypatch.setattr(spelling, "FREQUENT_WORDS", frequent)
    words, before = language(forms)
    after = spelt(words, before)[0].vectors
    gains = (after[::3] * after[1::3]).sum(axis=1) - (before[::3] * before[1::3]).sum(axis=1)
    assert gains[10:200].mean() > 0.2
    assert abs(np.median(gains[:10])) < 0.03
    np.testing.assert_allclose(np.linalg.norm(after, axis=1), 1, atol=1e-5)
    with eigenlex.using(threads=3):
        assert np.array_equal(after, spelt(words, before)[0].vectors)


def test_spelling_that_says_nothing_is_left_out():
    words, before = language(("{}", "{}s", "{}ed"), telling=False)
    draft, weight = spelt(words, before)
    assert weight == 0
    assert np.array_equal(draft.vectors, before)


def test_the_addresses_get_no_neighbours_from_spelling_alone(data):
    model = eigenlex.train(data / "groups/sotu.csv.xz", contexts=3000)
    assert "quality" not in dict(model.neighbors("equality", top=30))
    assert model.similarity("empire", "umpire") < 0.2
    assert model.provenance.fitting.spelling > 0
    assert model.provenance.fitting.signal_dim == 0
