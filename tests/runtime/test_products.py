import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from eigenlex.runtime import simd
from eigenlex.runtime.products import RoundedColumns, RoundedRows
from eigenlex.runtime.resources import using


def factors(seed, height, depth, width):
    rng = np.random.default_rng(seed)
    left = rng.standard_normal((height, depth)) * 10.0 ** rng.integers(-6, 6, (height, 1))
    right = rng.standard_normal((depth, width)) * 10.0 ** rng.integers(-6, 6, width)
    return left.astype(np.float32), right.astype(np.float32)


@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 200), st.integers(1, 40), st.integers(1, 140)),
)
@example(seed=0, shape=(1000, 2501, 3))
def test_a_product_is_the_plain_one_within_rounding(seed, shape):
    left, right = factors(seed, *shape)
    lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=0))
    product = RoundedRows.of(left) @ RoundedColumns.of(right)
    assert np.abs((product - left.astype(float) @ right) / lengths).max() < 1e-4


@pytest.mark.parametrize("row", [np.ones(16_384), np.eye(1, 7)[0], -np.eye(1, 2)[0], np.zeros(3)])
def test_the_largest_and_the_smallest_sums_are_held(row):
    product = RoundedRows.of(row[None]) @ RoundedColumns.of(np.stack([row, -row], axis=1))
    np.testing.assert_allclose(product, [[row @ row, -row @ row]], rtol=1e-2)


def test_threads_change_no_bit():
    left, right = factors(0, 2000, 30, 70)
    rows, columns = RoundedRows.of(left), RoundedColumns.of(right)
    with using(threads=3):
        assert np.array_equal(rows @ columns, rows.times(columns))


EXACT_SUMS = """
import numpy as np
from eigenlex.runtime import products
from eigenlex.runtime import simd

rng, width = np.random.default_rng(0), simd.TILE_COLUMNS
left, right = (rng.integers(-99, 99, shape, np.int16) for shape in ((13, 1100), (1100, 2 * width)))
panels = right.reshape(550, 2, 2, width).transpose(2, 0, 3, 1).copy().view(np.int32)[..., 0]
rows = products.RoundedRows(left, np.ones(13, np.float32))
product = rows.times(products.RoundedColumns(panels, np.ones(2 * width, np.float32)))
assert np.array_equal(product, left.astype(int) @ right)
print(width)
"""


@pytest.mark.parametrize(("features", "width"), [("", 8), ("+avx2", 16), (None, simd.TILE_COLUMNS)])
def test_every_form_of_the_tile_sums_exactly(features, width):
    if width > simd.TILE_COLUMNS:
        pytest.skip(f"this {platform.machine()} processor has no AVX2")
    chosen = (
        {} if features is None else {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    )
    command = [sys.executable, "-c", EXACT_SUMS]
    assert int(subprocess.check_output(command, env=os.environ | chosen)) == width
