import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eigenlex.arrays import unit_rows
from eigenlex.engine.fitting.links import Links, pair_cosines
from eigenlex.engine.fitting.spelling import HOLDERS, HashIndex, Letters, StemIndex
from eigenlex.runtime.products import RoundedRows


@given(seed=st.integers(0, 999), cells=st.integers(0, 50), dim=st.integers(1, 70))
def test_links_equal_their_dense_matrix(seed, cells, dim):
    rng = np.random.default_rng(seed)
    links = Links(rng.integers(7, size=cells), rng.integers(9, size=cells), rng.random(cells, "f4"))
    left, right = (rng.standard_normal((height, dim), "f4") for height in (7, 9))
    dense = np.zeros((7, 9))
    np.add.at(dense, (links.rows, links.columns), links.weights)
    means = dense @ right / (dense.sum(axis=1, keepdims=True) + 0.5)
    moved = links.averaging(0.5).add_product(right, left.copy(), -2)
    np.testing.assert_allclose(moved, left - 2 * means, atol=1e-5)
    cosines = pair_cosines(RoundedRows.of(left), RoundedRows.of(right), links.rows, links.columns)
    plain = (unit_rows(left) @ unit_rows(right).T)[links.rows, links.columns]
    np.testing.assert_allclose(cosines, plain, atol=1e-4)


hashes = st.integers(0, 20) | st.integers(2**64 - 20, 2**64 - 1) | st.integers(0, 2**64 - 1)


@given(known=st.sets(hashes), keys=st.lists(hashes))
def test_the_index_finds_what_a_list_does(known, keys):
    known, keys = sorted(known), keys + list(known)[:5]
    found = HashIndex(np.array(known, np.uint64)).find(np.array(keys, np.uint64))
    expected = [(k, known.index(key)) for k, key in enumerate(keys) if key in known]
    assert list(zip(*found, strict=True)) == expected


def cuts_of(word):
    """Return each stem of a word, with what stands before it and after it; the longest first."""
    sizes = [(front, back) for front in range(4) for back in range(3 if front else 6)]
    return [
        (word[front : len(word) - back], word[:front], word[len(word) - back :])
        for front, back in sorted(sizes, key=sum)
        if len(word) - front - back >= max(3, front + back - 1)
    ]


@given(
    words=st.lists(st.text("ab", max_size=9), unique=True, max_size=40), known=st.integers(0, 40)
)
def test_look_alikes_are_those_of_a_plain_search(words, known):
    held = [(other, *cut) for other, word in enumerate(words[:known]) for cut in cuts_of(word)]
    first, expected = len(words) // 3, {}
    for k, word in enumerate(words[first:]):
        for stem, *ends in cuts_of(word):
            for other, _, *theirs in [cut for cut in held if cut[1] == stem][:HOLDERS]:
                likeness = len(stem) / max(len(word), len(words[other]))
                rule = tuple(sorted([tuple(ends), tuple(theirs)]))
                if other != first + k:
                    expected.setdefault((k, other), (rule, likeness, bool(ends[0] or theirs[0])))
    found = StemIndex(Letters(words[:known])).look_alikes(Letters(words[first:]), first)
    assert list(zip(found.words, found.others, strict=True)) == list(expected)
    assert np.allclose(found.likeness, [likeness for _, likeness, _ in expected.values()])
    assert found.prefixed.tolist() == [prefixed for *_, prefixed in expected.values()]
    rules = [rule for rule, *_ in expected.values()]
    assert len(set(zip(rules, found.rules, strict=True))) == len(set(rules))
