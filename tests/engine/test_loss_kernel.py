import math

import numpy as np
import pytest

import eigenlex
from eigenlex.engine.fitting import refine
from eigenlex.engine.fitting.refine import Loss
from eigenlex.engine.targets import counted
from eigenlex.engine.targets.transforms import Transform
from eigenlex.runtime.resources import using


@pytest.mark.kernel
@pytest.mark.parametrize("tolerance", [0, 0.25])
@pytest.mark.parametrize(("epsilon", "centered"), [(0.5, True), (0.01, False)])
@pytest.mark.parametrize(("size", "spread"), [(151, 0.3), (128, 3), (40, 0.3)])
def test_rounded_slopes_are_the_plain_ones(
    topical_text, tolerance, epsilon, centered, size, spread, monkeypatch
):
    monkeypatch.setattr(counted, "MAX_DOUBLE_CORE", 0)
    monkeypatch.setattr(refine, "TILE", 64)
    counts, rng = eigenlex.count(topical_text, contexts=151), np.random.default_rng(size)
    target = counted.build_target(counts, Transform("pmi", epsilon, centered), tolerance=tolerance)
    rates = 30 * rng.random(size) ** 3 * (np.arange(size) != 5)
    loss = Loss(target, epsilon, centered * math.log1p(epsilon), rates)
    point = spread * rng.standard_normal((size, 11), "f4"), rng.standard_normal(size, "f4")
    with using(threads=1):
        slopes, sums = loss.slopes(*point)
    plain, plain_sums = loss.plain_slopes(*point)
    np.testing.assert_allclose(sums, plain_sums, rtol=1e-3)
    assert (
        np.linalg.norm(slopes - plain, axis=1) <= 3e-3 * np.linalg.norm(plain, axis=1) + 1e-9
    ).all()
    with using(threads=3):
        assert np.array_equal(loss.slopes(*point)[0], slopes)
