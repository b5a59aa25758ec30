"""The targets of counts: the paper's four by name, and the one that a fit factors."""

from typing import Any

import numpy as np

from eigenlex.engine.targets.counted import build_target
from eigenlex.engine.targets.gpu import build_blocked_target
from eigenlex.engine.targets.transforms import Transform
from eigenlex.model.counts import Counts
from eigenlex.model.settings import Fitting
from eigenlex.model.target import Target


def ratio(counts: Counts) -> Target:
    """Return M = P(i, j) / (P(i) P(j)), with the marginals taken from row sums."""
    return build_target(counts, Transform("ratio"))


def pmi(counts: Counts, *, epsilon: float = 0.01) -> Target:
    """Return log(M + ε). With ε = 0, every pair must have been seen."""
    return build_target(counts, Transform("pmi", epsilon))


def ppmi(counts: Counts) -> Target:
    """Return max(log M, 0)."""
    return build_target(counts, Transform("ppmi"))


def mstar(counts: Counts) -> Target:
    """Return M* = 2(M - 1)/(M + 1), which word2vec factors (Karkada et al. 2025)."""
    return build_target(counts, Transform("mstar"))


def make_target(counts: Counts, fitting: Fitting, xp: Any = np) -> Target:
    """Return the wide matrix that `fitting` would factor, in arrays of the module `xp`."""
    transform = Transform(fitting.target, fitting.epsilon, fitting.centered)
    weighting = {"damping": fitting.damping, "frequency_power": fitting.frequency_power}
    if xp is np:
        return build_target(counts, transform, tolerance=fitting.tolerance, **weighting)
    return build_blocked_target(counts, transform, xp, **weighting)
