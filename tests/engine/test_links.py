import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eigenlex.arrays import unit_rows
from eigenlex.engine.fitting.links import Links, pair_cosines
from eigenlex.engine.fitting.spelling import HashIndex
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
